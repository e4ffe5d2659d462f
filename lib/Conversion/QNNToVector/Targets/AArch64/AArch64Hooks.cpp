//===- AArch64Hooks.cpp - NEON, dotprod and i8mm --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HostFeatures.h"
#include "IDRegisters.h"
#include "Targets/Builtin.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

static constexpr int64_t kRegisterBits = 128;

static constexpr StringLiteral kLongMultiply = "smull";
static constexpr StringLiteral kMultiplyByLane = "smlal";
static constexpr StringLiteral kDotProduct = "sdot";
static constexpr StringLiteral kMatrixMultiply = "smmla";

namespace {
class AArch64Hooks : public TargetHooks {
public:
  explicit AArch64Hooks(const Target &target)
      : hasDotProduct(target.hasFeature("dotprod")),
        hasMatrixMultiply(target.hasFeature("i8mm")) {
    machine.registers = 32;
    machine.secondCacheBytesPerCycle = 16;
    machine.hasUnalignedScalars = !target.hasFeature("strict-align");
  }

  Dot getDot(Type input) const override;
  Value dot(VectorBuilder &b, const Dot &dot, Value accumulator,
            Value activations, Value weights) const override;
  Dot getMatrixDot(Type input, int64_t rows) const override;
  Dot getByteDot(MLIRContext *context) const override {
    Dot dot = getDot(IntegerType::get(context, 8));
    dot.stepsPerLoad = kRegisterBits / dot.stepBits;
    return dot;
  }
  Dot getBlockDot(MLIRContext *context, int64_t) const override {
    return getByteDot(context);
  }
  void multiplyStep(VectorBuilder &b, const Dot &dot,
                    MutableArrayRef<Value> sums,
                    function_ref<Value(size_t)> getRow, int64_t step,
                    ArrayRef<Value> columns) const override;
  void rearrangeSums(VectorBuilder &b, const Dot &dot,
                     MutableArrayRef<Value> sums, int64_t rows) const override;
  bool prefersProvenRescale(Rounding rounding) const override {
    return rounding != Rounding::Twice && rounding != Rounding::Float;
  }
  Value multiplyHighRounded(VectorBuilder &b, Value lhs,
                            Value rhs) const override;
  Value rescaleTwice(VectorBuilder &b, Value input,
                     const TwiceConstants &constants) const override;
  Value roundToInt(VectorBuilder &b, Value input,
                   bool isBounded) const override;
  Value narrow(VectorBuilder &b, Value input, Value zeroPoint,
               Type type) const override;
  Value lookup(VectorBuilder &b, Value indices,
               const Array &table) const override;

private:
  bool hasDotProduct;
  bool hasMatrixMultiply;
};
} // namespace

static unsigned getElementBits(Value vector) {
  return getElementTypeOrSelf(vector).getIntOrFloatBitWidth();
}

static Value call(VectorBuilder &b, StringRef name, Type result,
                  ValueRange operands) {
  return b.intrinsic("llvm.aarch64.neon." + name, result, operands);
}

/// Applies an instruction to each register of the operands. It keeps the number
/// of lanes, and gives integers of `resultBits` bits.
static Value callOnLanes(VectorBuilder &b, StringRef name, unsigned resultBits,
                         ArrayRef<Value> operands) {
  int64_t lanes = kRegisterBits / getElementBits(operands.front());
  auto type = VectorType::get(lanes, b.getIntegerType(resultBits));
  return b.mapParts(operands, lanes, [&](ArrayRef<Value> parts) {
    return call(b, name, type, parts);
  });
}

//===----------------------------------------------------------------------===//
// Multiplication
//===----------------------------------------------------------------------===//

Dot AArch64Hooks::getDot(Type input) const {
  if (input.isF32())
    return TargetHooks::getDot(input);
  unsigned bits = input.getIntOrFloatBitWidth();
  Type activation = IntegerType::get(input.getContext(), bits);
  if (bits == 8 && hasDotProduct)
    return {kDotProduct.str(), activation, 0.5, 2, 0};
  return {kLongMultiply.str(), activation, bits == 8 ? 3.0 : 2.0, 2, 2};
}

Value AArch64Hooks::dot(VectorBuilder &b, const Dot &dot, Value accumulator,
                        Value activations, Value weights) const {
  if (dot.isFloat())
    return TargetHooks::dot(b, dot, accumulator, activations, weights);
  Type type = accumulator.getType();
  if (dot.name == kDotProduct)
    return call(b, kDotProduct, type, {accumulator, weights, activations});

  int64_t half = getLanes(weights) / 2;
  auto wide = VectorType::get(half, b.getIntegerType(kRegisterBits / half));
  auto multiplyHalf = [&](int64_t first) {
    Value products = call(
        b, kLongMultiply, wide,
        {b.slice(activations, first, half), b.slice(weights, first, half)});
    // The sum of two products of -128 does not fit 16 bits.
    return wide == type ? products : call(b, "saddlp", type, products);
  };
  return b.add(accumulator,
               call(b, "addp", type, {multiplyHalf(0), multiplyHalf(half)}));
}

Dot AArch64Hooks::getMatrixDot(Type input, int64_t rows) const {
  Dot dot = getDot(input);
  if (dot.name == kLongMultiply) {
    dot = {kMultiplyByLane.str(), IntegerType::get(input.getContext(), 16), 1,
           2, 0};
    dot.stepBits = 16;
  } else if (dot.name == kDotProduct && hasMatrixMultiply && rows > 1) {
    dot.name = kMatrixMultiply;
    dot.stepBits = 64;
    dot.rows = 2;
    dot.rowCycles = 0.25;
  }
  // Each of these can take one operand from a part of a register.
  dot.stepsPerLoad = kRegisterBits / dot.stepBits;
  // LLVM starts a step's loads early, and would spill a tile that just fits.
  dot.temporaries = 2;
  return dot;
}

/// Joins the 64-bit halves number `half` of `lhs` and `rhs`.
static Value zipHalves(VectorBuilder &b, Value lhs, Value rhs, int64_t half) {
  Type element = getElementTypeOrSelf(lhs);
  lhs = b.bitcast(lhs, b.getI64Type());
  rhs = b.bitcast(rhs, b.getI64Type());
  int64_t lanes = getLanes(lhs);
  return b.bitcast(
      b.shuffle(lhs, rhs, 2, [&](int64_t i) { return half + i * lanes; }),
      element);
}

/// A register of sums holds two rows of two channels. It takes the place of the
/// upper row for a column's first two channels, and of the lower for the rest.
static void multiplyMatrices(VectorBuilder &b, MutableArrayRef<Value> sums,
                             function_ref<Value(size_t)> getRow, int64_t step,
                             ArrayRef<Value> columns) {
  SmallVector<Value> pairs;
  for (size_t row = 0; row < sums.size() / columns.size(); row += 2) {
    Value upper = getRow(row);
    pairs.push_back(zipHalves(b, upper, getRow(row + 1), step));
  }
  for (auto [column, weights] : llvm::enumerate(columns)) {
    for (auto [half, channels] : llvm::enumerate(b.split(weights, 16))) {
      for (auto [pair, activations] : llvm::enumerate(pairs)) {
        Value &sum = sums[(2 * pair + half) * columns.size() + column];
        sum = call(b, kMatrixMultiply, sum.getType(),
                   {sum, activations, channels});
      }
    }
  }
}

void AArch64Hooks::multiplyStep(VectorBuilder &b, const Dot &dot,
                                MutableArrayRef<Value> sums,
                                function_ref<Value(size_t)> getRow,
                                int64_t step, ArrayRef<Value> columns) const {
  if (dot.name == kMatrixMultiply)
    return multiplyMatrices(b, sums, getRow, step, columns);

  // LLVM folds a repeated lane into the instruction that uses it.
  Type piece = dot.isFloat() ? dot.activation : b.getIntegerType(dot.stepBits);
  Value *sum = sums.begin();
  for (size_t i = 0; sum != sums.end(); ++i) {
    Value row = b.bitcast(getRow(i), piece);
    row = b.shuffle(row, row, machine.lanes, [&](int64_t) { return step; });
    row = b.bitcast(row, dot.getOperandType());
    for (Value column : columns) {
      *sum = dot.name == kMultiplyByLane
                 ? b.add(*sum,
                         call(b, kLongMultiply, sum->getType(), {column, row}))
                 : this->dot(b, dot, *sum, row, column);
      ++sum;
    }
  }
}

void AArch64Hooks::rearrangeSums(VectorBuilder &b, const Dot &dot,
                                 MutableArrayRef<Value> sums,
                                 int64_t rows) const {
  if (dot.name != kMatrixMultiply)
    return;
  size_t columns = sums.size() / rows;
  for (size_t first = 0; first < sums.size(); first += 2 * columns) {
    for (size_t i = first; i < first + columns; ++i) {
      Value upper = sums[i], lower = sums[i + columns];
      sums[i] = zipHalves(b, upper, lower, 0);
      sums[i + columns] = zipHalves(b, upper, lower, 1);
    }
  }
}

//===----------------------------------------------------------------------===//
// Rounding and tables
//===----------------------------------------------------------------------===//

Value AArch64Hooks::multiplyHighRounded(VectorBuilder &b, Value lhs,
                                        Value rhs) const {
  return callOnLanes(b, "sqrdmulh", 32, {lhs, rhs});
}

Value AArch64Hooks::rescaleTwice(VectorBuilder &b, Value input,
                                 const TwiceConstants &constants) const {
  return rescaleByRoundingShift(
      b, input, constants, [&](Value value, Value count) {
        return call(b, "srshl", count.getType(), {value, count});
      });
}

Value AArch64Hooks::roundToInt(VectorBuilder &b, Value input,
                               bool isBounded) const {
  // The conversion saturates, but gives 0 for NaN. fmaxnm would let a
  // signalling NaN through.
  if (!isBounded) {
    Value low = b.like(input, -(1 << 23));
    input =
        b.select(b.emit<arith::CmpFOp>(arith::CmpFPredicate::OGT, input, low),
                 input, low);
  }
  return callOnLanes(b, "fcvtns", 32, input);
}

Value AArch64Hooks::narrow(VectorBuilder &b, Value input, Value zeroPoint,
                           Type type) const {
  unsigned bits = type.getIntOrFloatBitWidth();
  if (bits != 8 && bits != 16)
    return TargetHooks::narrow(b, input, zeroPoint, type);
  if (bits == 8)
    input = callOnLanes(b, "sqxtn", 16, input);
  if (zeroPoint)
    input =
        callOnLanes(b, "sqadd", 2 * bits,
                    {input, b.convert(zeroPoint, b.getIntegerType(2 * bits))});
  return callOnLanes(b, type.isUnsignedInteger() ? "sqxtun" : "sqxtn", bits,
                     input);
}

Value AArch64Hooks::lookup(VectorBuilder &b, Value indices,
                           const Array &table) const {
  if (!table.element.isInteger(8) || getElementBits(indices) != 8)
    return TargetHooks::lookup(b, indices, table);
  // An instruction sees 64 entries, and tbx skips an index that is beyond them.
  int64_t bytes = machine.getVectorBytes();
  return b.mapParts(indices, bytes, [&](ArrayRef<Value> parts) {
    Value result;
    for (int64_t first = 0; first < 256; first += 4 * bytes) {
      SmallVector<Value> operands;
      if (result)
        operands.push_back(result);
      for (int64_t i = 0; i < 4; ++i)
        operands.push_back(b.load(table, first + i * bytes, bytes));
      operands.push_back(
          b.emit<arith::XOrIOp>(parts[0], b.like(parts[0], first)));
      result = call(b, result ? "tbx4" : "tbl4", parts[0].getType(), operands);
    }
    return result;
  });
}

static Emulator getEmulator(const Target &target) {
  // A named target runs on a processor with nothing to spare, so that an
  // instruction beyond its features faults. One with variants heeds QEMU_CPU.
  StringRef cpu = llvm::StringSwitch<StringRef>(target.name)
                      .Case("aarch64", "cortex-a53")
                      .Case("aarch64-dotprod", "cortex-a76")
                      .Default(target.variants.empty() ? "max" : "");
  return {"qemu-aarch64", cpu, {"svc #0", "={x0},{x8},{x0},{x1},{x2}"}};
}

TargetDefinition qnn::defineAArch64() {
  const char *triple = "aarch64-unknown-linux-gnu";
  TargetDefinition aarch64;
  aarch64.names = {
      {"aarch64", triple, "generic", "+neon"},
      {"aarch64-dotprod", triple, "generic", "+v8.2a,+neon,+dotprod"},
      {"aarch64-i8mm", triple, "generic", "+v8.2a,+neon,+dotprod,+i8mm"}};
  std::vector<TargetVariant> variants = {
      {"i8mm", "generic", "+neon,+dotprod,+i8mm", "", 1},
      {"dotprod", "generic", "+neon,+dotprod", "", 1},
      {"neon", "generic", "+neon", "dotprod", 2}};
  aarch64.names.insert(
      aarch64.names.end(),
      {{"aarch64-any", triple, "generic", "+neon", variants},
       {"android-arm64", "aarch64-unknown-linux-android21", "generic", "+neon",
        variants},
       {"ios-arm64", "arm64-apple-ios12.0", "apple-a7", ""},
       {"macos-arm64", "arm64-apple-macosx11.0", "apple-m1", ""},
       {"windows-arm64", "aarch64-pc-windows-msvc", "generic", "+neon"}});
  aarch64.emitProcessorCheck = checkIDRegisters;
  aarch64.architectures = {llvm::Triple::aarch64};
  // Android, Apple and Windows keep x18 to themselves, and an object for Linux
  // may end up on Android.
  aarch64.getPlatformFeatures = [](const Target &) { return "+reserve-x18"; };
  aarch64.detectHostFeatures = [](llvm::StringMap<bool> &features) {
    askSystemForDots([&](const char *name, bool has) { features[name] = has; });
  };
  aarch64.createHooks = [](const Target &target, bool) {
    return target.hasFeature("neon") ? std::make_unique<AArch64Hooks>(target)
                                     : nullptr;
  };
  aarch64.getEmulator = getEmulator;
  return aarch64;
}
