//===- HexagonRuntime.cpp - Library functions, inside the object ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Hexagon.h"
#include "QNN/Support/SoftArithmetic.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsHexagon.h"
#include "llvm/IR/Module.h"

using namespace llvm;
namespace hexagon = mlir::qnn::hexagon;
using hexagon::kVectorBytes;
using mlir::qnn::Bits;
using mlir::qnn::getHelper;
using mlir::qnn::SoftFloat;
using mlir::qnn::when;

namespace {
/// The back end calls these functions by name. It passes floats in the same
/// registers as integers, so they are defined on bits.
class Runtime {
public:
  Runtime(Module &module, bool hasVectors)
      : module(module), context(module.getContext()), hasVectors(hasVectors) {}

  void defineWhatMayBeCalledFor(const Instruction &instruction);

private:
  void define(const Twine &name, unsigned resultBits, unsigned operandBits,
              unsigned operands, function_ref<Bits(ArrayRef<Bits>)> body);
  void defineDivisions(unsigned bits);
  void defineConversion(StringRef name, const fltSemantics &from,
                        const fltSemantics &to);
  void defineShortFloats(Type *type);
  void defineExtremes(bool isDouble);
  void defineMemoryFunction(StringRef name, bool isFill);
  void defineMove();

  Module &module;
  LLVMContext &context;
  bool hasVectors;
};
} // namespace

void Runtime::define(const Twine &name, unsigned resultBits,
                     unsigned operandBits, unsigned operands,
                     function_ref<Bits(ArrayRef<Bits>)> body) {
  SmallVector<Type *> types(operands, IntegerType::get(context, operandBits));
  getHelper(
      module, name,
      FunctionType::get(IntegerType::get(context, resultBits), types, false),
      [&](ArrayRef<Bits> arguments) { return body(arguments).get(); });
}

/// All four, since the back end may turn one kind into another.
void Runtime::defineDivisions(unsigned bits) {
  for (StringRef kind : {"div", "mod", "udiv", "umod"})
    define("__hexagon_" + kind + (bits == 64 ? "di3" : "si3"), bits, bits, 2,
           [&](ArrayRef<Bits> x) {
             auto [quotient, remainder] =
                 divideIntegers(x[0], x[1], !kind.starts_with("u"));
             return kind.ends_with("div") ? quotient : remainder;
           });
}

void Runtime::defineConversion(StringRef name, const fltSemantics &from,
                               const fltSemantics &to) {
  unsigned bits = std::max(APFloat::semanticsSizeInBits(from), 32U);
  define(name, 32, bits, 1, [&](ArrayRef<Bits> x) {
    return SoftFloat(to).convertFrom(SoftFloat(from), x[0]).resize(32);
  });
}

void Runtime::defineShortFloats(Type *type) {
  const fltSemantics &narrow = type->getFltSemantics();
  bool isHalf = type->isHalfTy();
  if (isHalf)
    defineConversion("__extendhfsf2", narrow, APFloat::IEEEsingle());
  defineConversion(isHalf ? "__truncsfhf2" : "__truncsfbf2",
                   APFloat::IEEEsingle(), narrow);
  defineConversion(isHalf ? "__truncdfhf2" : "__truncdfbf2",
                   APFloat::IEEEdouble(), narrow);
}

/// Short floats use those of f32.
void Runtime::defineExtremes(bool isDouble) {
  unsigned bits = isDouble ? 64 : 32;
  SoftFloat format(isDouble ? APFloat::IEEEdouble() : APFloat::IEEEsingle());
  for (StringRef name : {"fmax", "fmin"})
    define(name + (isDouble ? "" : "f"), bits, bits, 2, [&](ArrayRef<Bits> x) {
      return format.choose(x[0], x[1], name == "fmax", /*propagateNaN=*/false);
    });
}

/// Moves one `type` at `offset`, or stores `from` if it is no pointer.
static void moveAt(Type *type, Value *to, Value *from, const Bits &offset) {
  IRBuilderBase &builder = offset.getBuilder();
  if (from->getType()->isPointerTy())
    from = builder.CreateAlignedLoad(
        type, builder.CreatePtrAdd(from, offset.get()), Align(1));
  builder.CreateAlignedStore(from, builder.CreatePtrAdd(to, offset.get()),
                             Align(1));
}

/// Loads only the one or two aligned blocks that hold the `count` bytes.
static Value *loadPrefix(Type *type, Value *from, const Bits &count) {
  IRBuilderBase &builder = count.getBuilder();
  Bits start(builder, builder.CreatePtrToInt(from, builder.getInt32Ty()));
  auto loadBlock = [&](const Bits &address) {
    Value *block = builder.CreateIntToPtr((address & -kVectorBytes).get(),
                                          from->getType());
    return builder.CreateAlignedLoad(type, block, Align(kVectorBytes));
  };
  return builder.CreateIntrinsic(
      Intrinsic::hexagon_V6_valignb_128B,
      {loadBlock(start + count - 1), loadBlock(start), start.get()});
}

static void moveRegisters(Value *to, Value *from, const Bits &count) {
  IRBuilderBase &builder = count.getBuilder();
  Type *type = FixedVectorType::get(builder.getInt32Ty(), kVectorBytes / 4);
  bool isFill = !from->getType()->isPointerTy();
  if (isFill)
    from = builder.CreateBitCast(builder.CreateVectorSplat(kVectorBytes, from),
                                 type);
  when((count - 1).isBelow(kVectorBytes - 1), [&] {
    Value *bytes = isFill ? from : loadPrefix(type, from, count);
    hexagon::storePrefix(builder, to, bytes, count.get());
  });
  when(~count.isBelow(kVectorBytes), [&] {
    repeat(count.shiftUnsigned(Log2_32(kVectorBytes)), {},
           [&](Bits i) { moveAt(type, to, from, i * kVectorBytes); });
    moveAt(type, to, from, count - kVectorBytes);
  });
}

void Runtime::defineMemoryFunction(StringRef name, bool isFill) {
  Type *pointer = PointerType::getUnqual(context);
  Type *word = Type::getInt32Ty(context);
  auto *type = FunctionType::get(
      pointer, {pointer, isFill ? word : pointer, word}, false);
  getHelper(module, name, type, [&](ArrayRef<Bits> x) {
    Value *to = x[0].get(), *from = (isFill ? x[1].resize(8) : x[1]).get();
    if (hasVectors)
      moveRegisters(to, from, x[2]);
    else
      when(x[2] != 0, [&] {
        repeat(x[2], {},
               [&](Bits i) { moveAt(Type::getInt8Ty(context), to, from, i); });
      });
    return to;
  });
}

void Runtime::defineMove() {
  Type *pointer = PointerType::getUnqual(context);
  auto *type = FunctionType::get(
      pointer, {pointer, pointer, Type::getInt32Ty(context)}, false);
  getHelper(module, "memmove", type, [&](ArrayRef<Bits> x) {
    Bits isForward = x[0].isBelow(x[1]), last = x[2] - 1;
    when(x[2] != 0, [&] {
      repeat(x[2], {}, [&](Bits i) {
        moveAt(Type::getInt8Ty(context), x[0].get(), x[1].get(),
               (last - i).unless(isForward, i));
      });
    });
    return x[0].get();
  });
}

void Runtime::defineWhatMayBeCalledFor(const Instruction &instruction) {
  Type *type = instruction.getType()->getScalarType();
  auto *call = dyn_cast<IntrinsicInst>(&instruction);
  SoftFloat f64(APFloat::IEEEdouble());
  if (instruction.isIntDivRem()) {
    // A wide division whose operands are known to be small becomes narrow.
    defineDivisions(32);
    if (type->getIntegerBitWidth() > 32)
      defineDivisions(64);
  } else if (isa<MemSetInst>(instruction)) {
    defineMemoryFunction("memset", /*isFill=*/true);
  } else if (isa<MemTransferInst>(instruction)) {
    defineMemoryFunction("memcpy", /*isFill=*/false);
    defineMemoryFunction(
        "__hexagon_memcpy_likely_aligned_min32bytes_mult8bytes",
        /*isFill=*/false);
    if (isa<MemMoveInst>(instruction))
      defineMove();
  } else if (call && call->getIntrinsicID() == Intrinsic::sqrt) {
    bool isDouble = type->isDoubleTy();
    unsigned bits = isDouble ? 64 : 32;
    SoftFloat format = isDouble ? f64 : SoftFloat(APFloat::IEEEsingle());
    define(isDouble ? "sqrt" : "__hexagon_sqrtf", bits, bits, 1,
           [&](ArrayRef<Bits> x) { return format.takeSquareRoot(x[0]); });
  } else if (call && is_contained({Intrinsic::maxnum, Intrinsic::minnum},
                                  call->getIntrinsicID())) {
    defineExtremes(type->isDoubleTy());
  } else if (type->isDoubleTy() && call &&
             call->getIntrinsicID() == Intrinsic::fma) {
    define("fma", 64, 64, 3,
           [&](ArrayRef<Bits> x) { return f64.multiplyAdd(x[0], x[1], x[2]); });
  } else if (type->isDoubleTy() &&
             instruction.getOpcode() == Instruction::FMul) {
    define("__hexagon_muldf3", 64, 64, 2,
           [&](ArrayRef<Bits> x) { return f64.multiply(x[0], x[1]); });
  } else if (type->isDoubleTy() &&
             instruction.getOpcode() == Instruction::FDiv) {
    define("__hexagon_divdf3", 64, 64, 2,
           [&](ArrayRef<Bits> x) { return f64.divide(x[0], x[1]); });
  }
  if (type->is16bitFPTy())
    defineShortFloats(type);
}

void hexagon::defineRuntime(Module &module, bool hasVectors) {
  SmallVector<Function *> functions(make_pointer_range(module));
  Runtime runtime(module, hasVectors);
  for (Function *function : functions)
    for (Instruction &instruction : instructions(*function))
      runtime.defineWhatMayBeCalledFor(instruction);
}

void hexagon::protectFloatSelects(Module &module) {
  for (Function &function : module) {
    for (Instruction &instruction : instructions(function)) {
      auto *select = dyn_cast<SelectInst>(&instruction);
      auto *compare =
          select ? dyn_cast<FCmpInst>(select->getCondition()) : nullptr;
      if (!compare || !select->getType()->isFloatingPointTy() ||
          !is_contained(compare->operands(), select->getTrueValue()) ||
          !is_contained(compare->operands(), select->getFalseValue()))
        continue;
      llvm::Type *type = select->getType();
      InlineAsm *copy = InlineAsm::get(
          llvm::FunctionType::get(type, type, /*isVarArg=*/false), "", "=r,0",
          /*hasSideEffects=*/false);
      select->setTrueValue(
          IRBuilder<>(select).CreateCall(copy, select->getTrueValue()));
    }
  }
}
