//===- X86Hooks.cpp - SSE2, AVX2, AVX-512 and VNNI ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CPUID.h"
#include "Targets/Builtin.h"
#include "X87.h"

#include "QNN/Dialect/QNN/IR/TensorData.h"
#include "QNN/Support/ModelInfo.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

namespace {
class X86Hooks : public TargetHooks {
public:
  X86Hooks(const Target &target, bool emulateDot) : emulateDot(emulateDot) {
    bool has512 =
        target.hasFeature("avx512bw") && target.hasFeature("avx512vl");
    machine.lanes = has512 ? 16 : target.hasFeature("avx2") ? 8 : 4;
    machine.registers = has512 ? 32 : 16;
    machine.opsPerCycle = has512 ? 2 : 3;
    machine.hasUnalignedScalars = true;
    machine.prefetches = true;
    machine.firstCacheWays = 8;
    machine.runsFarAhead = has512;
    if (has512) {
      machine.secondCacheBytesPerCycle = 48;
      machine.secondCacheBytes = 768 << 10;
      // Only AMD has SSE4a. Its last cache is far faster than a Xeon's.
      if (target.hasFeature("sse4a"))
        machine.lastCacheBytesPerCycle = 16;
    }
    machine.prefersFloatRescale = target.hasFeature("fma");
    hasVNNI = target.hasFeature(has512 ? "avx512vnni" : "avxvnni");
    hasByteShuffle = target.hasFeature("ssse3");
    hasBytePermute = has512 && target.hasFeature("avx512vbmi") && !emulateDot;
    instructionLanes = emulateDot ? 4 : machine.lanes;
  }

  Dot getDot(Type input) const override;
  SmallVector<Dot, 2> getLimitedDots(MLIRContext *context) const override;
  void splitWeights(const Dot &dot, MutableArrayRef<int8_t> weights,
                    ArrayRef<int8_t> joined,
                    std::vector<int8_t> &excess) const override;
  Value dot(VectorBuilder &b, const Dot &dot, Value accumulator,
            Value activations, Value weights) const override;
  Value dotTwice(VectorBuilder &b, const Dot &dot, Value accumulator,
                 std::array<Value, 2> activations,
                 std::array<Value, 2> weights) const override;
  Dot getByteDot(MLIRContext *context) const override;
  Dot getBlockDot(MLIRContext *context, int64_t bits) const override;
  Value widenSums(VectorBuilder &b, Value sums) const override {
    return call(b, "pmadd.wd", 32, sums, b.like(sums, 1));
  }
  Value interleave(VectorBuilder &b, ArrayRef<Value> rows) const override;
  bool prefersProvenRescale(Rounding rounding) const override {
    return rounding != Rounding::Float;
  }
  Value multiplyHigh(VectorBuilder &b, Value lhs, Value rhs) const override;
  Value multiplyHighRounded(VectorBuilder &b, Value lhs,
                            Value rhs) const override;
  Value roundToInt(VectorBuilder &b, Value input,
                   bool isBounded) const override;
  Value narrow(VectorBuilder &b, Value input, Value zeroPoint,
               Type type) const override;
  Value lookup(VectorBuilder &b, Value indices,
               const Array &table) const override;

private:
  /// Calls the register-wide form of an SSE2 integer instruction.
  Value call(VectorBuilder &b, StringRef name, unsigned resultBits, Value lhs,
             Value rhs) const;
  Value lookupByPermutes(VectorBuilder &b, Value indices,
                         const Array &table) const;
  Value lookupByShuffles(VectorBuilder &b, Value indices,
                         const Array &table) const;

  bool emulateDot;
  /// The host may have narrower registers than an emulated target. Wide
  /// instructions treat each 16 bytes alike, so SSE's can stand in for them.
  int64_t instructionLanes;
  bool hasVNNI;
  bool hasByteShuffle;
  bool hasBytePermute;
};
} // namespace

Value X86Hooks::call(VectorBuilder &b, StringRef name, unsigned resultBits,
                     Value lhs, Value rhs) const {
  StringRef longName = llvm::StringSwitch<StringRef>(name)
                           .Case("pmadd.wd", "pmaddw.d")
                           .Case("pmadd.ub.sw", "pmaddubs.w")
                           .Default(name);
  bool isSSSE3 = name == "pshuf.b" || name == "pmadd.ub.sw";
  std::string fullName;
  if (instructionLanes == 16)
    fullName = ("avx512." + longName + ".512").str();
  else if (instructionLanes == 8)
    fullName = ("avx2." + name).str();
  else
    fullName = ((isSSSE3 ? "ssse3." : "sse2.") + name +
                (name == "pmadd.wd" ? "" : ".128"))
                   .str();
  auto type = VectorType::get(instructionLanes * 32 / resultBits,
                              b.getIntegerType(resultBits));
  int64_t lanes = getLanes(lhs) * instructionLanes / machine.lanes;
  SmallVector<Value> parts;
  for (int64_t first = 0; first < getLanes(lhs); first += lanes) {
    Value left = b.slice(lhs, first, lanes);
    parts.push_back(b.intrinsic("llvm.x86." + fullName, type,
                                {left, b.slice(rhs, first, lanes)}));
  }
  return b.concat(parts);
}

Dot X86Hooks::getDot(Type input) const {
  if (input.isF32())
    return TargetHooks::getDot(input);
  MLIRContext *context = input.getContext();

  if (!hasVNNI)
    return {"vpmaddwd", IntegerType::get(context, 16), 2 / machine.opsPerCycle,
            1, 1};
  if (input.getIntOrFloatBitWidth() == 16)
    return {"vpdpwssd", IntegerType::get(context, 16), 0.5, 5, 0};
  return {"vpdpbusd", IntegerType::get(context, 8, IntegerType::Unsigned), 0.5,
          5, 0};
}

SmallVector<Dot, 2> X86Hooks::getLimitedDots(MLIRContext *context) const {
  if (hasVNNI || !hasByteShuffle)
    return {};
  Type byte = IntegerType::get(context, 8, IntegerType::Unsigned);
  double alone = 3.3 / machine.opsPerCycle, joined = 2.7 / machine.opsPerCycle;
  return {{"vpmaddubsw", byte, alone, 1, 2, /*isLimited=*/true},
          {"vpmaddubsw+vpaddw", byte, joined, 1, 2, /*isLimited=*/true,
           /*loneCycles=*/1.3 * joined}};
}

Dot X86Hooks::getByteDot(MLIRContext *context) const {
  Type byte = IntegerType::get(context, 8, IntegerType::Unsigned);
  if (hasVNNI)
    return getDot(byte);
  // Both operands are split into their even and odd bytes.
  return {"2vpmaddwd", byte, 5.5 / machine.opsPerCycle, 2, 5};
}

Dot X86Hooks::getBlockDot(MLIRContext *context, int64_t bits) const {
  Dot dot = getDot(IntegerType::get(context, 8));
  dot.hasNarrowSums = !hasVNNI && hasByteShuffle && bits <= 4;
  if (dot.hasNarrowSums)
    dot.name = "vpmaddubsw";
  if (hasVNNI || dot.hasNarrowSums) {
    dot.activation = IntegerType::get(context, 8);
    dot.hasUnsignedWeights = true;
  }
  return dot;
}

/// Whether products by `weights` may pass the 16 bits in which they are summed,
/// where 255 * 128 just fits.
static bool maySaturate(ArrayRef<int8_t> weights) {
  int64_t positive = 0, negative = 0;
  for (int8_t weight : weights)
    (weight > 0 ? positive : negative) += weight;
  return positive > 128 || negative < -128;
}

/// Moves out one of each pair of neighbours that may saturate, and then each
/// pair that may do so together with the pair that it joins.
void X86Hooks::splitWeights(const Dot &, MutableArrayRef<int8_t> weights,
                            ArrayRef<int8_t> joined,
                            std::vector<int8_t> &excess) const {
  auto moveOut = [&](size_t count, auto isExcess) {
    size_t start = excess.size();
    for (size_t pair = 0; pair < weights.size(); pair += 2) {
      if (!isExcess(pair))
        continue;
      excess.resize(start + weights.size());
      for (size_t i = pair; i < pair + count; ++i)
        excess[start + i] = std::exchange(weights[i], 0);
    }
  };
  moveOut(1, [&](size_t i) { return maySaturate(weights.slice(i, 2)); });
  if (!joined.empty())
    moveOut(2, [&](size_t i) {
      return maySaturate(
          {joined[i], joined[i + 1], weights[i], weights[i + 1]});
    });
}

Value X86Hooks::dot(VectorBuilder &b, const Dot &dot, Value accumulator,
                    Value activations, Value weights) const {
  if (dot.hasNarrowSums)
    return b.add(accumulator, call(b, "pmadd.ub.sw", 16, weights, activations));
  if (dot.hasUnsignedWeights)
    return this->dot(b, getDot(dot.activation), accumulator,
                     /*activations=*/weights, /*weights=*/activations);
  if (dot.isFloat() || (hasVNNI && emulateDot))
    return TargetHooks::dot(b, dot, accumulator, activations, weights);
  if (dot.isLimited) {
    activations = call(b, "pmadd.ub.sw", 16, activations, weights);
    weights = b.like(activations, 1);
  } else if (!hasVNNI && dot.getDepth() == 4) {
    Value x = b.bitcast(activations, b.getI16Type());
    Value w = b.bitcast(weights, b.getI16Type());
    Value even = b.emit<arith::AndIOp>(x, b.like(x, 0xff));
    accumulator = b.add(accumulator, call(b, "pmadd.wd", 32, even,
                                          b.shiftRight(b.shiftLeft(w, 8), 8)));
    activations = b.emit<arith::ShRUIOp>(x, b.like(x, 8));
    weights = b.shiftRight(w, 8);
  }
  if (!hasVNNI)
    return b.add(accumulator, call(b, "pmadd.wd", 32, activations, weights));
  return b.intrinsic(
      "llvm.x86.avx512." + dot.name + "." + Twine(32 * machine.lanes),
      accumulator.getType(), {accumulator, activations, weights});
}

Value X86Hooks::dotTwice(VectorBuilder &b, const Dot &, Value accumulator,
                         std::array<Value, 2> activations,
                         std::array<Value, 2> weights) const {
  Value sums = call(b, "pmadd.ub.sw", 16, activations[0], weights[0]);
  sums = b.add(sums, call(b, "pmadd.ub.sw", 16, activations[1], weights[1]));
  return b.add(accumulator, widenSums(b, sums));
}

/// Interleaves the low or high halves of each 16 bytes, as punpck does.
static Value unpack(VectorBuilder &b, Value lhs, Value rhs, unsigned bits,
                    bool high) {
  lhs = b.bitcast(lhs, b.getIntegerType(bits));
  rhs = b.bitcast(rhs, b.getIntegerType(bits));
  int64_t lanes = getLanes(lhs), block = 128 / bits;
  return b.shuffle(lhs, rhs, lanes, [&](int64_t i) {
    return i / block * block + i % block / 2 + (high ? block / 2 : 0) +
           i % 2 * lanes;
  });
}

/// Transposes the `columns`-wide matrix of `bits`-bit pieces in a register.
static Value transposePieces(VectorBuilder &b, Value vector, unsigned bits,
                             int64_t columns) {
  Value pieces = b.bitcast(vector, b.getIntegerType(bits));
  int64_t rows = getLanes(pieces) / columns;
  return b.shuffle(pieces, pieces, getLanes(pieces),
                   [&](int64_t i) { return i % rows * columns + i / rows; });
}

Value X86Hooks::interleave(VectorBuilder &b, ArrayRef<Value> rows) const {
  if (rows.size() != 4 || getLanes(rows.front()) != machine.getVectorBytes())
    return TargetHooks::interleave(b, rows);
  // Unpacking stays within 16 bytes, so first move each word to its block.
  SmallVector<Value> words = llvm::map_to_vector(rows, [&](Value row) {
    return transposePieces(b, row, 32, machine.lanes / 4);
  });
  SmallVector<Value> quads;
  for (bool high : {false, true}) {
    Value front = unpack(b, words[0], words[1], 8, high);
    Value back = unpack(b, words[2], words[3], 8, high);
    for (bool upper : {false, true})
      quads.push_back(
          b.bitcast(unpack(b, front, back, 16, upper), b.getI8Type()));
  }
  return b.concat(quads);
}

/// The 64-bit products of the even or odd lanes, in the form of vpmul(u)dq.
static Value multiplyLanes(VectorBuilder &b, Value lhs, Value rhs, bool odd,
                           bool isUnsigned) {
  auto extend = [&](Value vector) {
    if (odd)
      vector = b.shuffle(vector, vector, getLanes(vector),
                         [](int64_t i) { return i | 1; });
    Value wide = b.bitcast(vector, b.getI64Type());
    return isUnsigned ? b.emit<arith::AndIOp>(wide, b.like(wide, UINT32_MAX))
                      : b.shiftRight(b.shiftLeft(wide, 32), 32);
  };
  lhs = extend(lhs);
  return b.mul(lhs, extend(rhs));
}

static Value joinHighHalves(VectorBuilder &b, Value even, Value odd) {
  even = b.bitcast(even, b.getI32Type());
  int64_t lanes = getLanes(even);
  return b.shuffle(even, b.bitcast(odd, b.getI32Type()), lanes,
                   [&](int64_t i) { return (i | 1) + i % 2 * lanes; });
}

Value X86Hooks::multiplyHigh(VectorBuilder &b, Value lhs, Value rhs) const {
  return b.mapParts({lhs, rhs}, machine.lanes, [&](ArrayRef<Value> parts) {
    Value even = multiplyLanes(b, parts[0], parts[1], false, true);
    return joinHighHalves(b, even,
                          multiplyLanes(b, parts[0], parts[1], true, true));
  });
}

Value X86Hooks::multiplyHighRounded(VectorBuilder &b, Value lhs,
                                    Value rhs) const {
  return b.mapParts({lhs, rhs}, machine.lanes, [&](ArrayRef<Value> parts) {
    auto multiply = [&](bool odd) {
      Value product = multiplyLanes(b, parts[0], parts[1], odd, false);
      return b.shiftLeft(b.add(product, b.like(product, 1 << 30)), 1);
    };
    Value even = multiply(false);
    return joinHighHalves(b, even, multiply(true));
  });
}

Value X86Hooks::roundToInt(VectorBuilder &b, Value input,
                           bool isBounded) const {
  // The conversion gives INT32_MIN for NaN and for anything too large.
  if (!isBounded) {
    Value high = b.like(input, 1 << 22);
    input =
        b.select(b.emit<arith::CmpFOp>(arith::CmpFPredicate::OLT, high, input),
                 high, input);
  }
  auto type = VectorType::get(instructionLanes, b.getI32Type());
  return b.mapParts(input, instructionLanes, [&](ArrayRef<Value> parts) {
    if (instructionLanes < 16)
      return b.intrinsic(instructionLanes == 8 ? "llvm.x86.avx.cvt.ps2dq.256"
                                               : "llvm.x86.sse2.cvtps2dq",
                         type, parts);
    constexpr int kCurrentRoundingMode = 4;
    return b.intrinsic("llvm.x86.avx512.mask.cvtps2dq.512", type,
                       {parts[0], b.constant(type, 0),
                        b.constant(b.getI16Type(), -1),
                        b.constant(b.getI32Type(), kCurrentRoundingMode)});
  });
}

Value X86Hooks::narrow(VectorBuilder &b, Value input, Value zeroPoint,
                       Type type) const {
  if (type.getIntOrFloatBitWidth() != 8)
    return TargetHooks::narrow(b, input, zeroPoint, type);
  SmallVector<Value> operands{input};
  if (zeroPoint)
    operands.push_back(zeroPoint);
  int64_t lanes = machine.lanes;
  return b.mapParts(operands, 4 * lanes, [&](ArrayRef<Value> parts) {
    auto packWords = [&](Value vector, int64_t first) {
      Value lhs = b.slice(vector, first, lanes);
      return call(b, "packssdw", 16, lhs,
                  b.slice(vector, first + lanes, lanes));
    };
    SmallVector<Value> halves;
    for (int64_t first : {int64_t{0}, 2 * lanes}) {
      Value half = packWords(parts[0], first);
      if (zeroPoint)
        half = b.intrinsic("llvm.sadd.sat", half.getType(),
                           {half, packWords(parts[1], first)});
      halves.push_back(half);
    }
    Value bytes = call(b, type.isUnsignedInteger() ? "packuswb" : "packsswb", 8,
                       halves[0], halves[1]);
    return b.bitcast(transposePieces(b, bytes, 32, 4), b.getI8Type());
  });
}

Value X86Hooks::lookupByPermutes(VectorBuilder &b, Value indices,
                                 const Array &table) const {
  auto lookupHalf = [&](int64_t first) {
    return b.intrinsic(
        "llvm.x86.avx512.vpermi2var.qi.512", indices.getType(),
        {b.load(table, first, 64), indices, b.load(table, first + 64, 64)});
  };
  Value lower = lookupHalf(0), upper = lookupHalf(128);
  return b.select(b.isLess(indices, b.like(indices, 0)), upper, lower);
}

Value X86Hooks::lookupByShuffles(VectorBuilder &b, Value indices,
                                 const Array &table) const {
  // A shuffle gives zero for an index with its top bit set, so rows 8 apart
  // merge with an or. The other three bits then choose among 8 candidates.
  auto shuffleRow = [&](int64_t row, Value selector) {
    Value entries = b.load(table, 16 * row, 16);
    entries = b.shuffle(entries, entries, getLanes(indices),
                        [](int64_t i) { return i % 16; });
    return call(b, "pshuf.b", 8, entries, selector);
  };
  Value flipped = b.emit<arith::XOrIOp>(indices, b.like(indices, 0x80));
  auto choose = [&](auto &self, int64_t row, int64_t rows) -> Value {
    if (rows == 1) {
      Value lower = shuffleRow(row, indices);
      return b.emit<arith::OrIOp>(lower, shuffleRow(row + 8, flipped));
    }
    Value lower = self(self, row, rows / 2);
    Value upper = self(self, row + rows / 2, rows / 2);
    Value moved = b.bitcast(b.shiftLeft(b.bitcast(indices, b.getI16Type()),
                                        4 - llvm::Log2_64(rows)),
                            b.getI8Type());
    return b.select(b.isLess(moved, b.like(moved, 0)), upper, lower);
  };
  return choose(choose, 0, 8);
}

Value X86Hooks::lookup(VectorBuilder &b, Value indices,
                       const Array &table) const {
  if (!hasByteShuffle || !table.element.isInteger(8) ||
      !getElementTypeOrSelf(indices).isInteger(8))
    return TargetHooks::lookup(b, indices, table);
  return b.mapParts(
      indices, machine.getVectorBytes(), [&](ArrayRef<Value> parts) {
        return hasBytePermute ? lookupByPermutes(b, parts[0], table)
                              : lookupByShuffles(b, parts[0], table);
      });
}

static void useWholeRegisters(llvm::Module &module, const Target &target) {
  for (llvm::Function &function : module) {
    if (function.empty())
      continue;
    // LLVM otherwise spills registers across cache lines.
    if (target.hasFeature("avx") && !function.hasFnAttribute(kPlainLoopsAttr))
      function.addFnAttr(llvm::Attribute::getWithStackAlignment(
          module.getContext(),
          llvm::Align(target.hasFeature("avx512f") ? 64 : 32)));
    if (target.hasFeature("avx512f")) {
      function.addFnAttr("prefer-vector-width", "512");
      function.addFnAttr("min-legal-vector-width", "512");
    }
  }
}

/// Windows grows a stack one page at a time, so a large frame first calls this
/// with its size in rax. Only Microsoft's runtime has it by that name.
static void defineStackProbe(llvm::Module &module) {
  auto *type = llvm::FunctionType::get(
      llvm::Type::getVoidTy(module.getContext()), false);
  auto *probe = llvm::Function::Create(type, llvm::GlobalValue::InternalLinkage,
                                       "__chkstk", module);
  probe->addFnAttr(llvm::Attribute::Naked);
  llvm::IRBuilder<> builder(
      llvm::BasicBlock::Create(module.getContext(), "", probe));
  builder.CreateCall(llvm::InlineAsm::get(
      type,
      "movq %rsp, %r10; movq %rsp, %r11; subq %rax, %r11;"
      "1: subq $$4096, %r10; testb $$0, (%r10); cmpq %r11, %r10; ja 1b; retq",
      "", /*hasSideEffects=*/true));
  builder.CreateUnreachable();
}

TargetDefinition qnn::defineX86() {
  const char *triple = "x86_64-unknown-linux-gnu";
  TargetDefinition x86;
  x86.names = {{"x86-64", triple, "x86-64", ""},
               {"x86-64-avx2", triple, "x86-64-v3", ""},
               {"x86-64-avxvnni", triple, "x86-64-v3", "+avxvnni"},
               {"x86-64-avx512vnni", triple, "x86-64-v4", "+avx512vnni"}};
  // The commoner a processor, the less it gives up to share weights.
  std::vector<TargetVariant> variants = {
      {"avx512vnni", "x86-64-v4", "+avx512vnni", "", 1},
      {"avxvnni", "x86-64-v3", "+avxvnni", "avx512vnni", 1.5},
      {"avx2", "x86-64-v3", "", "avx512vnni", 1.1},
      {"sse2", "x86-64", "", "avx512vnni", 2}};
  for (auto [name, system] :
       {std::pair("x86-64-any", triple),
        {"android-x86-64", "x86_64-unknown-linux-android21"},
        {"macos-x86-64", "x86_64-apple-macosx10.13"},
        {"windows-x86-64", "x86_64-pc-windows-msvc"}})
    x86.names.push_back({name, system, "x86-64", "", variants});
  x86.emitProcessorCheck = checkCPUID;
  x86.architectures = {llvm::Triple::x86_64, llvm::Triple::x86};
  x86.createHooks = [](const Target &target, bool emulateDot) {
    return target.triple.isArch64Bit()
               ? std::make_unique<X86Hooks>(target, emulateDot)
               : nullptr;
  };
  x86.canEmulateDot = true;
  x86.beforeOptimization = useWholeRegisters;
  x86.afterOptimization = [](llvm::Module &module, const Target &target) {
    if (!target.hasFeature("sse2"))
      roundX87Results(module);
    if (target.triple.isWindowsMSVCEnvironment() && target.triple.isArch64Bit())
      defineStackProbe(module);
  };
  x86.getEmulator = [](const Target &target) -> std::optional<Emulator> {
    if (target.triple.isArch64Bit())
      return std::nullopt;
    return {{"qemu-i386",
             "max",
             {"int $$0x80", "={ax},{ax},{bx},{cx},{dx}", 3, 4, 1}}};
  };
  return x86;
}
