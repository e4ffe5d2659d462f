//===- Arithmetic.cpp - Ops with several broadcast operands ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FixedPointMath.h"
#include "Rules.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tflite;
using schema::Activation;

static LogicalResult checkBinary(SourceOp &op) {
  return success(succeeded(op.checkSameType(0, 1)) &&
                 succeeded(op.getBroadcastShape({0, 1})));
}

/// Applies `formula` to the stored values of operands 0 and 1.
static LogicalResult definePlain(SourceOp &op, Formula formula,
                                 Activation activation = Activation::NONE) {
  if (failed(checkBinary(op)))
    return failure();
  return op.defineActivated(createFormula(op, op.getInput(0).getElementType(),
                                          {op.getValue(0), op.getValue(1)},
                                          formula),
                            activation);
}

/// `Op` on quantized operands, and `formula` on others.
template <typename Op>
static LogicalResult defineBinary(SourceOp &op, Formula formula,
                                  Activation activation) {
  if (!op.getInput(0).isQuantized())
    return definePlain(op, formula, activation);
  FailureOr<SmallVector<int64_t>> shape = op.getBroadcastShape({0, 1});
  if (failed(shape) || failed(op.checkSameType(0, 1)))
    return failure();
  op.getQuantization(op.getOutput());
  Parameters lhs = op.createParameters(*op.getInput(0).tensor);
  Parameters rhs = op.createParameters(*op.getInput(1).tensor);
  Parameters output = op.createParameters(op.getOutput());
  if (op.hasFailed())
    return failure();
  Value result = Op::create(op.builder, op.loc, op.getResultType(*shape),
                            op.getValue(0), op.getValue(1), lhs.scale,
                            lhs.zeroPoint, rhs.scale, rhs.zeroPoint,
                            output.scale, output.zeroPoint, Convention::TFLite);
  return op.defineActivated(result, activation);
}

/// How far to shift each int16 operand right, if all scales are powers of two
/// and all zero points are 0.
static std::optional<std::array<int, 2>> getPowerOfTwoShifts(SourceOp &op) {
  if (!op.getInput(0).getElementType().isInteger(16))
    return std::nullopt;
  for (const Operand &operand : llvm::concat<Operand>(op.inputs, op.results))
    if (operand && op.getQuantization(*operand.tensor).zeroPoint != 0)
      return std::nullopt;
  std::optional<int> lhs = op.getScaleExponent(*op.getInput(0).tensor);
  std::optional<int> rhs = op.getScaleExponent(*op.getInput(1).tensor);
  std::optional<int> output = op.getScaleExponent(op.getOutput());
  if (!lhs || !rhs || !output)
    return std::nullopt;
  return {{*output - *lhs, *output - *rhs}};
}

template <typename Op, typename Options, typename Combine>
static LogicalResult translateAddOrSub(SourceOp &op) {
  const auto &options = op.getOptions<Options>();
  Activation activation = options.fused_activation_function();
  std::optional<std::array<int, 2>> shifts;
  if (op.hasOptions<Options>() && options.pot_scale_int16())
    shifts = getPowerOfTwoShifts(op);
  if (!shifts)
    return defineBinary<Op>(
        op, [](ArrayRef<Scalar> x) { return Combine()(x[0], x[1]); },
        activation);
  auto [least, greatest] = std::minmax((*shifts)[0], (*shifts)[1]);
  if (least != 0 || greatest > 31)
    return op.emitError() << "with pot_scale_int16, one operand must have the "
                             "output's scale and the other no larger one";
  return definePlain(
      op,
      [&](ArrayRef<Scalar> x) {
        Scalar lhs = shiftRightAway(x[0].to(kI32), (*shifts)[0]);
        Scalar rhs = shiftRightAway(x[1].to(kI32), (*shifts)[1]);
        return clamp(Combine()(lhs, rhs), INT16_MIN, INT16_MAX);
      },
      activation);
}

static LogicalResult translateMul(SourceOp &op) {
  return defineBinary<MulOp>(
      op, [](ArrayRef<Scalar> x) { return x[0] * x[1]; },
      op.getOptions<schema::MulOptions>().fused_activation_function());
}

static LogicalResult translatePRelu(SourceOp &op) {
  return defineBinary<PReluOp>(
      op,
      [](ArrayRef<Scalar> x) {
        Scalar scaled = x[0] * x[1];
        return select(x[0] >= 0, x[0], scaled);
      },
      Activation::NONE);
}

static LogicalResult translateAddN(SourceOp &op) {
  Value sum = op.getValue(0);
  RankedTensorType type = getTensorType(sum);
  for (size_t i : llvm::seq<size_t>(1, op.inputs.size())) {
    if (failed(op.checkOperand(i, type.getShape(), type.getElementType())))
      return failure();
    sum = createFormula(op, type.getElementType(), {sum, op.getValue(i)},
                        [](ArrayRef<Scalar> x) { return x[0] + x[1]; });
  }
  return op.define(sum);
}

/// A quotient that cannot trap: an integer divided by 0 gives itself, where
/// TFLite stops with an error, and the one overflow wraps.
static Scalar divide(const Scalar &lhs, const Scalar &rhs) {
  if (lhs.getType().isFloat())
    return lhs / rhs;
  Scalar isSafe = rhs != 0;
  Scalar isOrdinary = rhs != -1;
  Scalar quotient = lhs / select(isSafe & isOrdinary, rhs, 1);
  return select(isOrdinary, quotient, -lhs);
}

static Scalar getRemainder(const Scalar &lhs, const Scalar &rhs) {
  return lhs - divide(lhs, rhs) * rhs;
}

/// Whether a division that truncated rounded up.
static Scalar wasRoundedUp(const Scalar &remainder, const Scalar &divisor) {
  Scalar isInexact = remainder != 0;
  return isInexact & ((remainder ^ divisor) < 0);
}

static LogicalResult translateDiv(SourceOp &op) {
  Activation activation =
      op.getOptions<schema::DivOptions>().fused_activation_function();
  if (!op.getInput(0).isQuantized())
    return definePlain(
        op, [](ArrayRef<Scalar> x) { return divide(x[0], x[1]); }, activation);
  Quantization lhs = op.getQuantization(*op.getInput(0).tensor);
  Quantization rhs = op.getQuantization(*op.getInput(1).tensor);
  Quantization output = op.getQuantization(op.getOutput());
  std::pair<int64_t, int64_t> range =
      getIntegerRange(op.getInput(0).getElementType());
  return definePlain(
      op,
      [&](ArrayRef<Scalar> x) {
        Scalar dividend = x[0].to(kI32) - lhs.zeroPoint;
        Scalar quotient =
            divideFixedPoint(dividend, x[1].to(kI32) - rhs.zeroPoint,
                             lhs.scale / (rhs.scale * output.scale));
        return minimum(maximum(quotient + output.zeroPoint, range.first),
                       range.second);
      },
      activation);
}

static Scalar floorDiv(ArrayRef<Scalar> x) {
  Scalar quotient = divide(x[0], x[1]);
  Scalar isHigh = wasRoundedUp(getRemainder(x[0], x[1]), x[1]);
  return select(isHigh, quotient - 1, quotient);
}

static LogicalResult translateFloorDiv(SourceOp &op) {
  if (!op.getInput(0).isFloat())
    return definePlain(op, floorDiv);
  // TFLite divides in double, which can fall on the other side of an integer.
  return definePlain(op, [&](ArrayRef<Scalar> x) {
    Scalar lhs = x[0].to(kF64);
    return applyOp<math::FloorOp>(op, lhs / x[1].to(kF64));
  });
}

static LogicalResult translatePow(SourceOp &op) {
  return definePlain(op, [&](ArrayRef<Scalar> x) {
    return applyOp<math::PowFOp>(op, x[0], x[1]);
  });
}

static Scalar floorMod(ArrayRef<Scalar> x) {
  Scalar remainder = getRemainder(x[0], x[1]);
  Scalar isHigh = wasRoundedUp(remainder, x[1]);
  return select(isHigh, remainder + x[1], remainder);
}

static Scalar larger(ArrayRef<Scalar> x) {
  return select(x[0] > x[1], x[0], x[1]);
}
static Scalar smaller(ArrayRef<Scalar> x) {
  return select(x[0] < x[1], x[0], x[1]);
}
static Scalar logicalAnd(ArrayRef<Scalar> x) { return x[0] & x[1]; }
static Scalar logicalOr(ArrayRef<Scalar> x) { return x[0] | x[1]; }

static Scalar squaredDifference(ArrayRef<Scalar> x) {
  Scalar difference = x[0] - x[1];
  return difference * difference;
}

template <Scalar (*Function)(ArrayRef<Scalar>)>
static LogicalResult translatePlain(SourceOp &op) {
  return definePlain(op, Function);
}

/// An operand as i32, in units of `unit / 2^shift`.
static Value createInUnits(SourceOp &op, size_t index, int shift, double unit) {
  const Operand &input = op.getInput(index);
  return createRescale(op, createCentered(op, input, shift),
                       op.getQuantization(*input.tensor).scale / unit,
                       op.builder.getI32Type());
}

static LogicalResult translateSquaredDifference(SourceOp &op) {
  if (!op.getInput(0).isQuantized())
    return definePlain(op, squaredDifference);
  if (failed(checkBinary(op)))
    return failure();
  constexpr int kShift = 7;
  float lhsScale = op.getQuantization(*op.getInput(0).tensor).scale;
  float rhsScale = op.getQuantization(*op.getInput(1).tensor).scale;
  Quantization output = op.getQuantization(op.getOutput());
  double unit = 2.0 * std::max(lhsScale, rhsScale);
  Value square = createFormula(
      op, op.builder.getI32Type(),
      {createInUnits(op, 0, kShift, unit), createInUnits(op, 1, kShift, unit)},
      squaredDifference);
  return op.define(createRescale(
      op, square, unit * unit / std::ldexp(double{output.scale}, 2 * kShift),
      op.getInput(0).getElementType(), output.zeroPoint));
}

template <typename Compare>
static LogicalResult translateComparison(SourceOp &op) {
  if (failed(checkBinary(op)))
    return failure();
  constexpr int kShift = 8;
  Value operands[] = {op.getValue(0), op.getValue(1)};
  if (op.getInput(0).getElementType().isInteger(8))
    for (size_t i : {0, 1})
      operands[i] = createInUnits(op, i, kShift, 1);
  return op.define(
      createFormula(op, op.builder.getI1Type(), operands,
                    [](ArrayRef<Scalar> x) { return Compare()(x[0], x[1]); }));
}

template <bool IsLegacy>
static LogicalResult translateSelect(SourceOp &op) {
  Operand &condition = op.inputs.front();
  if (!condition.getElementType().isInteger(1))
    return op.emitError() << "the condition must be bool";
  // SELECT lines a vector up with the first dimension, not the last.
  if (IsLegacy && condition.getRank() == 1 && op.getInput(1).getRank() > 1) {
    SmallVector<int64_t> shape(op.getInput(1).getRank(), 1);
    shape.front() = condition.getShape().front();
    condition.value = createReshape(op.builder, op.loc, condition.value, shape);
  }
  if (failed(op.checkSameType(1, 2)) || failed(op.getBroadcastShape({0, 1, 2})))
    return failure();
  return op.define(createFormula(
      op, op.getInput(1).getElementType(),
      {condition.value, op.getValue(1), op.getValue(2)},
      [](ArrayRef<Scalar> x) { return select(x[0], x[1], x[2]); }));
}

ArrayRef<Rule> tflite::getArithmeticRules() {
  constexpr TypeSet kPlain = kFloat | kPlainInt;
  constexpr TypeSet kOrdered = kPlain | kInt8 | kUInt8;
  static constexpr Rule kRules[] = {
      {"ADD", translateAddOrSub<AddOp, schema::AddOptions, std::plus<>>,
       kNumber, 2},
      {"ADD_N", translateAddN, kPlain, {1, kVariadic}},
      {"DIV", translateDiv, kPlain | kInt8 | kUInt8, 2},
      {"EQUAL", translateComparison<std::equal_to<>>, kOrdered | kBoolean, 2},
      {"FLOOR_DIV", translateFloorDiv, kPlain, 2},
      {"FLOOR_MOD", translatePlain<floorMod>, kPlainInt, 2},
      {"GREATER", translateComparison<std::greater<>>, kOrdered, 2},
      {"GREATER_EQUAL", translateComparison<std::greater_equal<>>, kOrdered, 2},
      {"LESS", translateComparison<std::less<>>, kOrdered, 2},
      {"LESS_EQUAL", translateComparison<std::less_equal<>>, kOrdered, 2},
      {"LOGICAL_AND", translatePlain<logicalAnd>, kBoolean, 2},
      {"LOGICAL_OR", translatePlain<logicalOr>, kBoolean, 2},
      {"MAXIMUM", translatePlain<larger>, kNumber, 2},
      {"MINIMUM", translatePlain<smaller>, kNumber, 2},
      {"MUL", translateMul, kNumber, 2},
      {"NOT_EQUAL", translateComparison<std::not_equal_to<>>,
       kOrdered | kBoolean, 2},
      {"POW", translatePow, kFloat, 2},
      {"PRELU", translatePRelu, kFloat | kInt8 | kUInt8, 2},
      {"SELECT", translateSelect<true>, kAnyType, 3, 1},
      {"SELECT_V2", translateSelect<false>, kAnyType, 3, 1},
      {"SQUARED_DIFFERENCE", translateSquaredDifference, kPlain | kInt8, 2},
      {"SUB", translateAddOrSub<SubOp, schema::SubOptions, std::minus<>>,
       kNumber, 2}};
  return kRules;
}
