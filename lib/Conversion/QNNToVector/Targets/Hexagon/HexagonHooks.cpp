//===- HexagonHooks.cpp - Hooks for 128-byte HVX --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HVX.h"
#include "Hexagon.h"
#include "Targets/Builtin.h"

#include "QNN/Dialect/QNN/IR/TensorData.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

using hvx::call;
using hvx::kBytes;
using hvx::kWords;
using Values = VectorBuilder::Values;

namespace {
class HexagonHooks : public TargetHooks {
public:
  HexagonHooks() {
    machine.lanes = kWords;
    machine.registers = 32;
    machine.opsPerCycle = 2.5;
    // Vectors come straight from the second-level cache.
    machine.firstCacheBytes = 512 << 10;
    machine.secondCacheBytesPerCycle = kBytes;
    machine.hasOnlyWholeRegisters = true;
  }

  bool canVectorize(Operation *op) const override;
  Dot getDot(Type input) const override;
  Value dot(VectorBuilder &b, const Dot &dot, Value accumulator,
            Value activations, Value weights) const override;
  Dot getMatrixDot(Type input, int64_t rows) const override;
  void multiplyStep(VectorBuilder &b, const Dot &dot,
                    MutableArrayRef<Value> sums,
                    function_ref<Value(size_t)> getRow, int64_t step,
                    ArrayRef<Value> columns) const override;
  Value interleave(VectorBuilder &b, ArrayRef<Value> rows) const override;
  Value multiplyHigh(VectorBuilder &b, Value lhs, Value rhs) const override;
  Value multiplyHighRounded(VectorBuilder &b, Value lhs,
                            Value rhs) const override;
  Value rescaleOnce(VectorBuilder &b, Rounding rounding, Value input,
                    Value multiplier, Value shift) const override;
  Value rescaleFloat(VectorBuilder &b, Value input, Value multiplier,
                     const FloatRescaleFacts &facts) const override;
  Value roundToInt(VectorBuilder &b, Value input,
                   bool isBounded) const override;
  Value narrow(VectorBuilder &b, Value input, Value zeroPoint,
               Type type) const override;
  Value lookup(VectorBuilder &b, Value indices,
               const Array &table) const override;
  Value loadPieces(VectorBuilder &b, const Array &array,
                   ArrayRef<Piece> pieces) const override;
  void storeLanes(VectorBuilder &b, const Array &array, const Index &index,
                  Value vector, int64_t first, int64_t count) const override;
  Value moveLanes(VectorBuilder &b, Value vector,
                  ArrayRef<int64_t> sources) const override;
};
} // namespace

static Value scalar(VectorBuilder &b, int64_t value) {
  return b.constant(b.getI32Type(), value);
}

/// Whether registers hold the elements of `type`. For f32 they hold the bits,
/// on which the back end then computes with integer instructions.
static bool fitsLanes(Type type) {
  Type element = getElementTypeOrSelf(type);
  return element.isF32() ||
         (element.isInteger() &&
          llvm::is_contained({1U, 8U, 16U, 32U},
                             element.getIntOrFloatBitWidth()));
}

static bool hasLaneTypes(Operation *op) {
  return llvm::all_of(op->getOperandTypes(), fitsLanes) &&
         llvm::all_of(op->getResultTypes(), fitsLanes);
}

static bool isLaneArithmetic(Operation &op) {
  return hasLaneTypes(&op) && !isa<arith::RemFOp>(op) &&
         (isa<arith::ArithDialect>(op.getDialect()) ||
          isa<math::AbsFOp, math::AbsIOp, math::CeilOp, math::CopySignOp,
              math::CountLeadingZerosOp, math::FloorOp, math::FmaOp,
              math::RoundEvenOp, math::RoundOp, math::SqrtOp, math::TruncOp>(
              op));
}

bool HexagonHooks::canVectorize(Operation *op) const {
  auto getBits = [](Value value) {
    return getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  };
  // Saturating to 32 bits takes wider lanes, unless the value is in an i32.
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case([](ContractionInterface product) {
        return !getElementTypeOrSelf(product.getInput()).isF32();
      })
      .Case([](CompoundInterface) { return false; })
      .Case([&](LookupOp lookup) {
        return getBits(lookup.getInput()) == 8 && getBits(lookup) == 8;
      })
      .Case([&](NarrowOp narrow) {
        return hasLaneTypes(op) &&
               (getBits(narrow) <= 16 ||
                !getElementTypeOrSelf(narrow.getInput()).isF32());
      })
      .Case([&](RescaleOp rescale) {
        Rounding rounding = rescale.getRounding();
        return hasLaneTypes(op) &&
               (getBits(rescale) <= 16 || rounding == Rounding::Twice ||
                (rounding != Rounding::Float &&
                 matchUniformInt(rescale.getOutputZeroPoint()) == 0));
      })
      .Case([&](linalg::GenericOp generic) {
        return hasLaneTypes(op) &&
               llvm::all_of(generic.getBody()->without_terminator(),
                            isLaneArithmetic);
      })
      .Default(hasLaneTypes);
}

//===----------------------------------------------------------------------===//
// Dots
//===----------------------------------------------------------------------===//

Dot HexagonHooks::getDot(Type input) const {
  if (input.getIntOrFloatBitWidth() == 8)
    return {"vrmpy", input, 1, 2, 0};
  return {"vdmpy", IntegerType::get(input.getContext(), 16), 1, 2, 1};
}

Value HexagonHooks::dot(VectorBuilder &b, const Dot &dot, Value accumulator,
                        Value activations, Value weights) const {
  // The accumulating form saturates, where sums must wrap.
  if (dot.getDepth() == 2)
    return b.add(accumulator, call(b, "vdmpyhvsat", {activations, weights}));
  return call(
      b, dot.activation.isUnsignedInteger() ? "vrmpybusv.acc" : "vrmpybv.acc",
      {accumulator, activations, weights});
}

/// A packet holds two dots with a scalar operand, but one of two vectors.
Dot HexagonHooks::getMatrixDot(Type input, int64_t) const {
  Dot dot = getDot(input);
  if (dot.getDepth() == 4) {
    dot.cycles = 0.5;
    dot.hasUnsignedWeights = true;
  }
  return dot;
}

void HexagonHooks::multiplyStep(VectorBuilder &b, const Dot &dot,
                                MutableArrayRef<Value> sums,
                                function_ref<Value(size_t)> getRow,
                                int64_t step, ArrayRef<Value> columns) const {
  if (!dot.hasUnsignedWeights)
    return TargetHooks::multiplyStep(b, dot, sums, getRow, step, columns);
  StringRef name =
      dot.activation.isUnsignedInteger() ? "vrmpyub.acc" : "vrmpybus.acc";
  Value *sum = sums.begin();
  for (size_t row = 0; sum != sums.end(); ++row) {
    Value word = b.extract(b.bitcast(getRow(row), b.getI32Type()), step);
    for (Value column : columns) {
      *sum = call(b, name, {*sum, column, word});
      ++sum;
    }
  }
}

/// Alternates pieces of `bytes` bytes from two runs of registers.
static Values alternate(VectorBuilder &b, ArrayRef<Value> lhs,
                        ArrayRef<Value> rhs, int64_t bytes) {
  Values zipped;
  for (auto [even, odd] : llvm::zip_equal(lhs, rhs)) {
    Value pair = call(b, "vshuffvdd", {odd, even, scalar(b, -bytes)}, 2);
    zipped.append({call(b, "lo", pair), call(b, "hi", pair)});
  }
  return zipped;
}

Value HexagonHooks::interleave(VectorBuilder &b, ArrayRef<Value> rows) const {
  Type element = getElementTypeOrSelf(rows.front());
  int64_t bytes = getElementBytes(element);
  if (getLanes(rows.front()) * bytes != kBytes || rows.size() < 2)
    return TargetHooks::interleave(b, rows);
  Values words = alternate(b, rows[0], rows[1], bytes);
  if (rows.size() == 4)
    words =
        alternate(b, words, alternate(b, rows[2], rows[3], bytes), 2 * bytes);
  return b.bitcast(b.concat(words), element);
}

//===----------------------------------------------------------------------===//
// Rescales
//===----------------------------------------------------------------------===//

/// The products shifted right by 31, finished by the instruction `name`.
static Value multiplyFractions(VectorBuilder &b, StringRef name, Value lhs,
                               Value rhs) {
  return b.mapParts({lhs, rhs}, kWords, [&](ArrayRef<Value> parts) {
    return call(b, name, {call(b, "vmpyewuh", parts), parts[0], parts[1]});
  });
}

Value HexagonHooks::multiplyHigh(VectorBuilder &b, Value lhs, Value rhs) const {
  return multiplyFractions(b, "vmpyowh.sacc", lhs,
                           b.emit<arith::ShRUIOp>(rhs, b.like(rhs, 1)));
}

Value HexagonHooks::multiplyHighRounded(VectorBuilder &b, Value lhs,
                                        Value rhs) const {
  return multiplyFractions(b, "vmpyowh.rnd.sacc", lhs, rhs);
}

Value HexagonHooks::rescaleOnce(VectorBuilder &b, Rounding rounding,
                                Value input, Value multiplier,
                                Value shift) const {
  return b.mapParts(
      {input, multiplier, shift}, kWords, [&](ArrayRef<Value> parts) {
        return hvx::rescaleOnce(b, rounding, parts[0], parts[1], parts[2]);
      });
}

Value HexagonHooks::rescaleFloat(VectorBuilder &b, Value input,
                                 Value multiplier,
                                 const FloatRescaleFacts &facts) const {
  if (!facts.isOrdinary)
    return TargetHooks::rescaleFloat(b, input, multiplier, facts);
  return b.mapParts({input, b.bitcast(multiplier, b.getI32Type())}, kWords,
                    [&](ArrayRef<Value> parts) {
                      return hvx::rescaleFloat(b, parts[0], parts[1],
                                               facts.mayRoundInput);
                    });
}

Value HexagonHooks::roundToInt(VectorBuilder &b, Value input, bool) const {
  Value bits = b.bitcast(input, b.getI32Type());
  auto number = [&](int64_t value) { return b.like(bits, value); };
  Value magnitude = b.emit<arith::AndIOp>(bits, number(INT32_MAX));
  Value significand = b.emit<arith::OrIOp>(
      b.emit<arith::AndIOp>(bits, number((1 << 23) - 1)), number(1 << 23));
  Value shift = b.sub(number(127 + 23), b.shiftRight(magnitude, 23));
  shift = b.clamp(shift, number(1), number(31));
  Value isOdd = b.emit<arith::AndIOp>(
      b.emit<arith::ShRSIOp>(significand, shift), number(1));
  Value belowHalf =
      b.emit<arith::ShRUIOp>(number(INT32_MAX), b.sub(number(32), shift));
  Value size = b.emit<arith::ShRSIOp>(
      b.add(b.add(significand, isOdd), belowHalf), shift);
  // The bits of NaN and of negative numbers lie above those of infinity.
  Value isNegative =
      b.emit<arith::CmpIOp>(arith::CmpIPredicate::ugt, bits, number(255 << 23));
  return b.select(isNegative, b.sub(number(0), size), size);
}

/// Packs each two registers into one. A last single one is repeated.
static Values pack(VectorBuilder &b, StringRef name, ArrayRef<Value> parts) {
  Values packed;
  for (size_t i = 0; i < parts.size(); i += 2)
    packed.push_back(
        call(b, name, {parts[std::min(i + 1, parts.size() - 1)], parts[i]}));
  return packed;
}

Value HexagonHooks::narrow(VectorBuilder &b, Value input, Value zeroPoint,
                           Type type) const {
  unsigned bits = type.getIntOrFloatBitWidth();
  if (bits < 8 || getLanes(input) % kWords != 0)
    return TargetHooks::narrow(b, input, zeroPoint, type);
  Values parts = b.split(input, kWords);
  for (size_t i = 0; zeroPoint && i < parts.size(); ++i)
    parts[i] =
        call(b, "vaddwsat",
             {parts[i],
              b.slice(zeroPoint, static_cast<int64_t>(i) * kWords, kWords)});
  bool isUnsigned = type.isUnsignedInteger();
  parts =
      pack(b, bits == 16 && isUnsigned ? "vpackwuh.sat" : "vpackwh.sat", parts);
  if (bits == 8)
    parts = pack(b, isUnsigned ? "vpackhub.sat" : "vpackhb.sat", parts);
  return b.slice(b.bitcast(b.concat(parts), getSignless(type)), 0,
                 getLanes(input));
}

//===----------------------------------------------------------------------===//
// Tables and memory
//===----------------------------------------------------------------------===//

Value HexagonHooks::lookup(VectorBuilder &b, Value indices,
                           const Array &table) const {
  // Each vlut32 covers 32 entries, of a register whose halves are interleaved.
  std::array<Value, 2> halves{
      call(b, "vshuffb", b.load(table, 0, kBytes)),
      call(b, "vshuffb", b.load(table, kBytes, kBytes))};
  int64_t lanes = getLanes(indices);
  Values found = b.split(indices, kBytes);
  for (Value &part : found) {
    Value entries = call(b, "vlutvvb", {part, halves[0], scalar(b, 0)});
    for (int64_t i = 1; i < 8; ++i)
      entries = call(b, "vlutvvb.oracc",
                     {entries, part, halves[i / 4], scalar(b, i)});
    part = b.bitcast(entries, b.getI8Type());
  }
  return b.slice(b.concat(found), 0, lanes);
}

Value HexagonHooks::loadPieces(VectorBuilder &b, const Array &array,
                               ArrayRef<Piece> pieces) const {
  int64_t size = getElementBytes(array.element), width = kBytes / size;
  // `current` ends with the `filled` lanes that its register has so far.
  Values registers;
  Value current;
  int64_t filled = 0, total = 0;
  auto shiftIn = [&](Value next, int64_t count) {
    if (count < width)
      next = b.bitcast(
          call(b, "valignb",
               {next, filled ? current : next, scalar(b, count * size)}),
          array.element);
    current = next;
    filled = (filled + count) % width;
    if (filled == 0)
      registers.push_back(current);
  };
  SmallVector<Piece> runs;
  for (const Piece &piece : pieces) {
    if (runs.empty() || !(piece.index == runs.back().index + runs.back().lanes))
      runs.push_back({piece.index, 0});
    runs.back().lanes += piece.lanes;
  }
  for (const Piece &piece : runs) {
    for (int64_t done = 0, count; done < piece.lanes; done += count) {
      count = std::min(piece.lanes - done, width - filled);
      bool isLast = &piece == &runs.back() && done + count == piece.lanes;
      shiftIn(b.load(array, piece.index + done, width),
              isLast ? width - filled : count);
    }
    total += piece.lanes;
  }
  return b.slice(b.concat(registers), 0, total);
}

/// The bytes of `vector` as registers. LLVM has no 64-bit lanes, so those of a
/// sign extension are built here.
static Values getRegisters(VectorBuilder &b, Value vector) {
  auto extension = vector.getDefiningOp<arith::ExtSIOp>();
  if (extension && getElementTypeOrSelf(vector).isInteger(64)) {
    Value low = b.convert(extension.getIn(), b.getI32Type());
    Values signs = b.split(b.shiftRight(low, 31), kWords);
    return alternate(b, b.split(low, kWords), signs, 4);
  }
  return b.split(vector,
                 kBytes / getElementBytes(getElementTypeOrSelf(vector)));
}

void HexagonHooks::storeLanes(VectorBuilder &b, const Array &array,
                              const Index &index, Value vector, int64_t first,
                              int64_t count) const {
  int64_t size = getElementBytes(array.element), width = kBytes / size;
  Values registers = getRegisters(b, vector);
  for (int64_t done = 0, lanes; done < count; done += lanes) {
    int64_t lane = (first + done) % width;
    lanes = std::min(count - done, width - lane);
    Value part = registers[(first + done) / width];
    if (lane != 0)
      part = call(b, "vror", {part, scalar(b, lane * size)});
    part = b.bitcast(part, array.element);
    if (lanes == width) {
      b.store(array, index + done, part);
      continue;
    }
    part = b.bitcast(part, getElementTypeOrSelf(array.memref));
    SmallVector<bool> isStored(getLanes(part));
    std::fill_n(isStored.begin(), lanes * getLanes(part) / width, true);
    Value mask = b.emit<arith::ConstantOp>(b.getBoolVectorAttr(isStored));
    vector::MaskedStoreOp::create(
        b, array.memref, b.getAddress(array, index + done), mask, part);
  }
}

/// The control bytes that take each byte `sources[i]` to place i. In each stage
/// of the network, a place keeps its byte or takes that of the place whose
/// number differs in one bit: `vrdelta` goes up the bits, and `vdelta` down.
static std::optional<SmallVector<int8_t>> route(ArrayRef<int64_t> sources,
                                                bool goesUp) {
  SmallVector<int8_t> controls(kBytes), taken(kBytes);
  for (int64_t bit = 1; bit < kBytes; bit *= 2) {
    int64_t settled = goesUp ? 2 * bit - 1 : -bit;
    for (int64_t to : llvm::seq<int64_t>(sources.size())) {
      if (sources[to] < 0)
        continue;
      int64_t place = (to & settled) | (sources[to] & ~settled);
      int64_t control = (to ^ sources[to]) & bit;
      if ((taken[place] & bit) != 0 && (controls[place] & bit) != control)
        return std::nullopt;
      taken[place] = static_cast<int8_t>(taken[place] | bit);
      controls[place] = static_cast<int8_t>(controls[place] | control);
    }
  }
  return controls;
}

/// LLVM builds many of these shuffles byte by byte.
Value HexagonHooks::moveLanes(VectorBuilder &b, Value vector,
                              ArrayRef<int64_t> sources) const {
  Type element = getElementTypeOrSelf(vector);
  int64_t size = getElementBytes(element), width = kBytes / size;
  Values registers = getRegisters(b, vector), moved;
  // Each register of the result takes from several, and chooses among them.
  for (size_t first = 0; first < sources.size(); first += width) {
    ArrayRef<int64_t> part = sources.drop_front(first).take_front(width);
    Value merged;
    for (int64_t number : llvm::seq<int64_t>(registers.size())) {
      SmallVector<int64_t> bytes(kBytes, -1);
      for (int64_t i : llvm::seq<int64_t>(part.size() * size))
        if (part[i / size] >= 0 && part[i / size] / width == number)
          bytes[i] = part[i / size] % width * size + i % size;
      auto isTaken =
          llvm::map_to_vector(bytes, [](int64_t i) { return i >= 0; });
      if (!llvm::is_contained(isTaken, true))
        continue;
      auto closing = route(bytes, /*goesUp=*/true);
      auto controls = closing ? closing : route(bytes, /*goesUp=*/false);
      if (!controls)
        return TargetHooks::moveLanes(b, vector, sources);
      Value network = b.emit<arith::ConstantOp>(DenseElementsAttr::get(
          VectorType::get(kBytes, b.getI8Type()), ArrayRef(*controls)));
      Value own = b.bitcast(
          call(b, closing ? "vrdelta" : "vdelta", {registers[number], network}),
          b.getI8Type());
      merged = merged ? b.select(b.emit<arith::ConstantOp>(
                                     b.getBoolVectorAttr(isTaken)),
                                 own, merged)
                      : own;
    }
    moved.push_back(merged ? b.bitcast(merged, b.getI32Type()) : moved.back());
  }
  return b.bitcast(b.concat(moved), element);
}

static Emulator getEmulator(const Target &target) {
  Emulator qemu{"qemu-hexagon", "", {"trap0(#1)", "={r0},{r6},{r0},{r1},{r2}"}};
  if (target.hasFeature("hvx-length128b"))
    qemu.copyBytes = 128;
  // qemu 7.2 refuses a later version's program by its label alone.
  if (target.hasFeature("v68"))
    qemu.cpu = "v67";
  qemu.countUnit = "packets";
  qemu.trapsOnMisalignedScalars = true;
  return qemu;
}

TargetDefinition qnn::defineHexagon() {
  TargetDefinition dsp;
  for (std::string version : {"v66", "v68", "v69", "v71", "v73", "v75", "v79"})
    dsp.names.push_back({"hexagon-" + version, "hexagon-unknown-linux-musl",
                         "hexagon" + version,
                         "+hvx" + version + ",+hvx-length128b"});
  dsp.architectures = {llvm::Triple::hexagon};
  // lld cannot link Hexagon's small-data relocations. From v68 on, LLVM would
  // put floats in HVX's own format, which does not round as IEEE's.
  dsp.getPlatformFeatures = [](const Target &) {
    return "-small-data,-hvx-qfloat";
  };
  dsp.createHooks = [](const Target &target, bool) {
    return target.hasHVX() ? std::make_unique<HexagonHooks>() : nullptr;
  };
  dsp.beforeOptimization = [](llvm::Module &module, const Target &target) {
    if (target.hasHVX())
      hexagon::legalizeVectors(module);
  };
  dsp.afterOptimization = [](llvm::Module &module, const Target &target) {
    hexagon::protectFloatSelects(module);
    hexagon::defineRuntime(module, target.hasHVX());
  };
  dsp.getEmulator = getEmulator;
  dsp.emulatesFloats = true;
  return dsp;
}
