//===- TargetHooks.h - What a target supplies -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_CONVERSION_QNNTOVECTOR_TARGETHOOKS_H
#define QNN_CONVERSION_QNNTOVECTOR_TARGETHOOKS_H

#include "QNN/Conversion/QNNToVector/VectorBuilder.h"

#include "QNN/Dialect/QNN/IR/QNN.h"
#include "QNN/Support/Target.h"

#include <memory>

namespace mlir::qnn::tuned {

/// The figures from which kernels choose their tiles.
struct Machine {
  /// The 32-bit lanes of a vector register, and the number of such registers.
  int64_t lanes = 4;
  int64_t registers = 16;
  double opsPerCycle = 2;
  double loadsPerCycle = 2;
  int64_t firstCacheBytes = 32 << 10;
  double secondCacheBytesPerCycle = 24;
  /// Whether a 32-bit scalar may be loaded from any address.
  bool hasUnalignedScalars = false;
  /// Whether a prefetch in each step of a tile is nearly free.
  bool prefetches = false;
  /// Whether moving part of a register costs more than moving all of it.
  bool hasOnlyWholeRegisters = false;
  /// Whether a `ProvenFloatRescale` is the cheapest rescale.
  bool prefersFloatRescale = false;
  /// Whether the core runs so far out of order that loops and loads cost next
  /// to nothing beside the dots, and that one tile's epilogue hides in the next
  /// tile, if that is small.
  bool runsFarAhead = false;
  /// Addresses `firstCacheBytes / firstCacheWays` apart share a set. With 0,
  /// plans take no account of sets.
  int64_t firstCacheWays = 0;
  /// Weights beyond this size come from the last-level cache for every band.
  int64_t secondCacheBytes = 384 << 10;
  double lastCacheBytesPerCycle = 5;
  /// Whether bytes count for more than the last few cycles: constants stay
  /// narrow, and layers stream unasked.
  bool savesMemory = false;
  /// Whether a shift is slow unless all lanes have the same count.
  bool hasOnlyUniformShifts = false;

  int64_t getVectorBytes() const { return 4 * lanes; }
};

/// An instruction that adds, to each 32-bit lane, the products of the
/// activations and weights that lie in that lane.
struct Dot {
  std::string name;
  /// i8, ui8, i16 or f32. The weights have the same width, and are signed.
  Type activation;
  /// Cycles between two independent dots, and between two dependent ones.
  double cycles = 1;
  double latency = 4;
  /// Registers that it needs beside its operands.
  int64_t temporaries = 0;
  /// Whether it is exact only for the weights that `splitWeights` leaves.
  bool isLimited = false;
  /// If not 0, the steps of a run go two at a time through `dotTwice`, and one
  /// that goes alone takes this many cycles.
  double loneCycles = 0;

  // The rest is for the matrix kernel, whose step multiplies `getDepth()`
  // activations of each row by as many weights of each channel.

  /// The steps whose activations come in one load: a power of two.
  int64_t stepsPerLoad = 1;
  /// The bits of activations in a step. Over 32 needs `multiplyStep`.
  int64_t stepBits = 32;
  /// A tile's rows are a multiple of this.
  int64_t rows = 1;
  /// The cycles that a step spends on each row beside its dots and its load.
  double rowCycles = 0;
  /// Whether the weights are unsigned after all. It needs `multiplyStep`.
  bool hasUnsignedWeights = false;
  /// Whether it adds to 16-bit lanes, which hold 32 products by 4-bit weights.
  /// `widenSums` then finishes.
  bool hasNarrowSums = false;

  int64_t getDepth() const {
    return stepBits / activation.getIntOrFloatBitWidth();
  }
  bool joinsSteps() const { return loneCycles != 0; }
  bool isFloat() const { return activation.isF32(); }
  Type getOperandType() const;
  Type getAccumulatorType() const;
};

/// An instruction that adds, to one scalar, the products of `depth`
/// neighbouring activations and as many signed bytes of weights.
struct ScalarDot {
  std::string name;
  /// i8, ui8 or i16.
  Type activation;
  int64_t depth = 1;
  /// If not empty, the place of each weight among the bytes of a step.
  SmallVector<int64_t, 4> places = {};
  /// The results that one instruction of an epilogue works on.
  int64_t lanes = 1;
  /// The tiles whose operands and sums fit the registers, as rows and channels.
  SmallVector<std::pair<int64_t, int64_t>> tiles = {{2, 2}, {1, 4}};
  /// The instructions of a step: for each sum, each row and each channel.
  double perSum = 1, perRow = 1, perChannel = 1;
  /// Whether a masked load is cheap, so that a short last step is still one.
  bool masksLoads = false;
};

/// The constants of a `qnn.rescale twice`, as i32 vectors.
struct TwiceConstants {
  Value multiplier;
  /// Null when no lane shifts that way.
  Value leftShift;
  Value rightShift;
  /// `2^rightShift - 1`.
  Value remainderMask;
  /// If not, all negative results saturate alike, and may be rounded either
  /// way.
  bool keepsNegatives = true;
};

/// What is known at compile time about a `qnn.rescale float`.
struct FloatRescaleFacts {
  /// Whether the product stays below 2^22 in magnitude.
  bool isBounded = false;
  /// Whether all multipliers are finite and not negative.
  bool isOrdinary = false;
  /// Whether an input that f32 cannot hold may escape saturation.
  bool mayRoundInput = true;
};

/// A run of consecutive elements of an array.
struct Piece {
  Index index;
  int64_t lanes = 0;
};

/// The small steps in which targets differ. The defaults are plain vector code
/// that is right on any target. Vectors may have any number of lanes unless a
/// hook says otherwise.
class TargetHooks {
public:
  /// With `emulateDot`, `dot` keeps its default, which is its definition.
  static std::unique_ptr<TargetHooks> create(const Target &target,
                                             bool emulateDot);

  explicit TargetHooks(Machine machine = {}) : machine(machine) {}
  virtual ~TargetHooks() = default;

  const Machine &getMachine() const { return machine; }

  /// Whether kernels beat plain loops at `op`, an anchor or an elementwise op.
  virtual bool canVectorize(Operation *op) const { return true; }

  /// The dot for activations of type `input`: 8 or 16 bits, or f32.
  virtual Dot getDot(Type input) const;

  /// Faster dots for 8-bit activations, each of which `isLimited`.
  virtual SmallVector<Dot, 2> getLimitedDots(MLIRContext *) const { return {}; }

  /// Takes from a register of `weights` what a limited dot would get wrong, and
  /// appends it to `excess` in whole registers, which become extra steps.
  /// `joined` is empty, or the weights of the first of two joined steps.
  virtual void splitWeights(const Dot &dot, MutableArrayRef<int8_t> weights,
                            ArrayRef<int8_t> joined,
                            std::vector<int8_t> &excess) const {}

  /// All three are one register.
  virtual Value dot(VectorBuilder &b, const Dot &dot, Value accumulator,
                    Value activations, Value weights) const;

  /// The two steps of a dot that `joinsSteps`.
  virtual Value dotTwice(VectorBuilder &b, const Dot &dot, Value accumulator,
                         std::array<Value, 2> activations,
                         std::array<Value, 2> weights) const {
    accumulator = this->dot(b, dot, accumulator, activations[0], weights[0]);
    return this->dot(b, dot, accumulator, activations[1], weights[1]);
  }

  /// The dot for a matrix kernel whose result has `rows` rows in each batch.
  virtual Dot getMatrixDot(Type input, int64_t rows) const {
    return getDot(input);
  }

  /// A dot of four bytes to a step, even if it is slower than the others, so
  /// that a variant can read weights that were packed for one.
  virtual Dot getByteDot(MLIRContext *context) const {
    return getDot(IntegerType::get(context, 8));
  }

  /// The dot, of 32-bit steps, for i8 activations and unsigned weights of
  /// `bits` bits.
  virtual Dot getBlockDot(MLIRContext *context, int64_t bits) const {
    return getDot(IntegerType::get(context, 8));
  }
  /// Adds each pair of i16 lanes, to one of i32.
  virtual Value widenSums(VectorBuilder &b, Value sums) const;
  /// Adds one step to a tile's `sums`, which are [row][column]. `getRow` gives
  /// the activations of a row's load, of which step number `step` is meant; it
  /// loads them when first asked. Each of `columns` has the weights of one
  /// register's channels.
  virtual void multiplyStep(VectorBuilder &b, const Dot &dot,
                            MutableArrayRef<Value> sums,
                            function_ref<Value(size_t)> getRow, int64_t step,
                            ArrayRef<Value> columns) const;

  /// Takes the sums of a tile to the order in which `multiplyStep` keeps them,
  /// and when called again, back.
  virtual void rearrangeSums(VectorBuilder &b, const Dot &dot,
                             MutableArrayRef<Value> sums, int64_t rows) const {}

  /// For 8-bit or 16-bit activations, on a core whose sums are best kept in
  /// scalars. It then gets the `direct` and `taps` kernels.
  virtual std::optional<ScalarDot> getScalarDot(Type input) const {
    return std::nullopt;
  }
  /// `sum` is an i32, and the others are vectors of `dot.depth` lanes.
  virtual Value scalarDot(VectorBuilder &b, const ScalarDot &dot, Value sum,
                          Value activations, Value weights) const;

  /// Lane `i * rows.size() + j` of the result is lane `i` of `rows[j]`.
  virtual Value interleave(VectorBuilder &b, ArrayRef<Value> rows) const;

  /// Whether a `ProvenRescale` is cheaper than this rounding's own formula.
  virtual bool prefersProvenRescale(Rounding rounding) const;

  /// The upper half of the unsigned products of i32 lanes, with `lhs` below
  /// 2^31 and `rhs` even.
  virtual Value multiplyHigh(VectorBuilder &b, Value lhs, Value rhs) const;

  /// `(lhs * rhs + 2^30) >> 31` for i32 lanes, with `rhs` not negative.
  virtual Value multiplyHighRounded(VectorBuilder &b, Value lhs,
                                    Value rhs) const;

  virtual Value rescaleTwice(VectorBuilder &b, Value input,
                             const TwiceConstants &constants) const;

  /// The product of i32 lanes, shifted with one rounding: `upward`, `away` or
  /// `floor`. The result is i64, or saturated to i32.
  virtual Value rescaleOnce(VectorBuilder &b, Rounding rounding, Value input,
                            Value multiplier, Value shift) const;

  /// `rne(f32(float(input) * multiplier))` for i32 lanes. Beyond 2^17 in
  /// magnitude, any result that large with the right sign will do.
  virtual Value rescaleFloat(VectorBuilder &b, Value input, Value multiplier,
                             const FloatRescaleFacts &facts) const;

  /// Rounds f32 to i32, ties to even. Beyond 2^22 in magnitude, any result that
  /// large with the right sign will do; NaN counts as negative. With
  /// `isBounded`, neither occurs.
  virtual Value roundToInt(VectorBuilder &b, Value input, bool isBounded) const;

  /// Saturates the sum of i32 `input` and `zeroPoint` to `type`, which has at
  /// most 16 bits. The zero point is null, or lies within `type`.
  virtual Value narrow(VectorBuilder &b, Value input, Value zeroPoint,
                       Type type) const;

  /// Looks up unsigned `indices` in a table with an entry for each.
  virtual Value lookup(VectorBuilder &b, Value indices,
                       const Array &table) const;

  /// Loads the pieces as one vector. It may read a register past each.
  virtual Value loadPieces(VectorBuilder &b, const Array &array,
                           ArrayRef<Piece> pieces) const;

  /// Stores `count` lanes of `vector` from `first` on, and no other byte.
  virtual void storeLanes(VectorBuilder &b, const Array &array,
                          const Index &index, Value vector, int64_t first,
                          int64_t count) const;

  /// Opens or closes gaps: lane i is lane `sources[i]`, or anything for -1 and
  /// past their end. The sources never fall.
  virtual Value moveLanes(VectorBuilder &b, Value vector,
                          ArrayRef<int64_t> sources) const;

protected:
  /// `rescaleTwice` by an instruction that shifts one register to the left, or
  /// for a negative count to the right, with ties upward.
  Value rescaleByRoundingShift(VectorBuilder &b, Value input,
                               const TwiceConstants &constants,
                               function_ref<Value(Value, Value)> shift) const;

  Machine machine;
};

} // namespace mlir::qnn::tuned

#endif // QNN_CONVERSION_QNNTOVECTOR_TARGETHOOKS_H
