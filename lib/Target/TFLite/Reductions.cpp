//===- Reductions.cpp - Ops that combine along axes -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FixedPointMath.h"
#include "Loops.h"
#include "Rules.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tflite;

static bool keepsDims(SourceOp &op) {
  return op.getOptions<schema::ReducerOptions>().keep_dims();
}

/// The axes in operand 1: counted from the front, sorted, and each once.
static FailureOr<SmallVector<int64_t>> getAxes(SourceOp &op) {
  FailureOr<SmallVector<int64_t>> axes = op.getInts(1);
  int64_t rank = op.getInput(0).getRank();
  if (failed(axes))
    return failure();
  if (rank == 0)
    return SmallVector<int64_t>();
  for (int64_t &axis : *axes) {
    if (failed(checkAxis(op.loc, axis, rank)))
      return failure();
    axis = normalizeAxis(axis, rank);
  }
  llvm::sort(*axes);
  axes->erase(llvm::unique(*axes), axes->end());
  return axes;
}

static FailureOr<Value> reduce(SourceOp &op, Value input, Reduction kind) {
  FailureOr<SmallVector<int64_t>> axes = getAxes(op);
  if (failed(axes))
    return failure();
  return emitReduce(op.builder, op.loc, input, kind, *axes, keepsDims(op));
}

template <Reduction Kind>
static LogicalResult translateReduce(SourceOp &op) {
  if (failed(op.checkNoRescaling()))
    return failure();
  return op.define(reduce(op, op.getValue(0), Kind));
}

static LogicalResult translateSum(SourceOp &op) {
  const Operand &input = op.getInput(0);
  if (!input.isQuantized())
    return translateReduce<Reduction::Sum>(op);
  FailureOr<Value> sum = reduce(op, createCentered(op, input), Reduction::Sum);
  if (failed(sum))
    return failure();
  double scale = op.getQuantization(*input.tensor).scale;
  Quantization output = op.getQuantization(op.getOutput());
  return op.define(createRescale(op, *sum, scale / output.scale,
                                 input.getElementType(), output.zeroPoint));
}

static LogicalResult translateMean(SourceOp &op) {
  const Operand &input = op.getInput(0);
  FailureOr<SmallVector<int64_t>> axes = getAxes(op);
  if (failed(axes))
    return failure();
  SmallVector<int64_t> kept, shape;
  for (auto [axis, size] : llvm::enumerate(input.getShape())) {
    bool isReduced = llvm::is_contained(*axes, static_cast<int64_t>(axis));
    kept.push_back(isReduced ? 1 : size);
    if (!isReduced || keepsDims(op))
      shape.push_back(kept.back());
  }
  Value value = input.value;
  // The mean over no axis still rescales.
  if (axes->empty()) {
    kept = {1, getTensorType(value).getNumElements()};
    value = createReshape(op.builder, op.loc, value, kept);
    axes->push_back(0);
  }
  Parameters from = op.createParameters(*input.tensor);
  Parameters to = op.createParameters(op.getOutput());
  Value mean = MeanOp::create(
      op.builder, op.loc, getTensorType(value).clone(kept), value, from.scale,
      from.zeroPoint, to.scale, to.zeroPoint, op.getConvention(), *axes);
  return op.define(createReshape(op.builder, op.loc, mean, shape));
}

template <Reduction Kind>
static LogicalResult translateArgReduce(SourceOp &op) {
  FailureOr<int64_t> axis = op.getInt(1);
  if (failed(axis))
    return failure();
  return op.define(emitArgReduce(op.builder, op.loc, op.getValue(0), Kind,
                                 *axis, op.getOutput().elementType));
}

static LogicalResult translateTopK(SourceOp &op) {
  const Operand &input = op.getInput(0);
  FailureOr<int64_t> count = op.getInt(1);
  if (failed(count))
    return failure();
  if (input.getRank() == 0 || *count < 1 || *count > input.getShape().back())
    return op.emitError() << "cannot take " << *count << " elements of shape "
                          << formatShape(input.getShape());
  Value indices = createTopIndices(op, input.value, *count);
  if (failed(op.define(
          emitGatherElements(op.builder, op.loc, input.value, indices, -1))))
    return failure();
  return op.define(
      emitCast(op.builder, op.loc, indices, op.getOutput(1).elementType), 1);
}

static LogicalResult translateCumsum(SourceOp &op) {
  const auto &options = op.getOptions<schema::CumsumOptions>();
  const Operand &input = op.getInput(0);
  FailureOr<int64_t> axis = op.getInt(1);
  if (succeeded(axis))
    axis = checkAxis(op.loc, *axis, input.getRank());
  if (failed(axis))
    return failure();
  if (llvm::is_contained(input.getShape(), 0))
    return op.define(input.value);
  SmallVector<int64_t> shape(input.getShape());
  int64_t length = std::exchange(shape[*axis], 1);
  Type type = input.getElementType();
  Value initial[] = {
      emitSplat(op.builder, op.loc, RankedTensorType::get(shape, type), 0),
      createEmpty(op, input.getShape(), type)};
  auto addStep = [&](Value index, ValueRange state) {
    if (options.reverse())
      index = (length - 1 - Scalar(op.builder, index)).materialize(op.builder);
    Value sum =
        createFormula(op, type,
                      {state[0], emitExtractStep(op.builder, op.loc,
                                                 input.value, *axis, index)},
                      [](ArrayRef<Scalar> x) { return x[0] + x[1]; });
    return SmallVector<Value>{
        sum,
        emitInsertStep(op.builder, op.loc, options.exclusive() ? state[0] : sum,
                       state[1], *axis, index)};
  };
  return op.define(createLoop(op, length, initial, addStep)[1]);
}

/// Reduces the last axis, and keeps it.
static Value reduceRows(SourceOp &op, Value input, Reduction kind) {
  return *emitReduce(op.builder, op.loc, input, kind, -1, /*keepDims=*/true);
}

static LogicalResult translateL2Normalization(SourceOp &op) {
  const Operand &input = op.getInput(0);
  if (failed(checkAxis(op.loc, -1, input.getRank())))
    return failure();
  Value centered = input.isFloat() ? input.value : createCentered(op, input);
  Value squares =
      createFormula(op, getTensorType(centered).getElementType(), centered,
                    [](ArrayRef<Scalar> x) { return x[0] * x[0]; });
  Value sum = reduceRows(op, squares, Reduction::Sum);
  Type type = input.getElementType();
  if (input.isFloat())
    return op.define(
        createFormula(op, type, {centered, sum}, [](ArrayRef<Scalar> x) {
          constexpr double kEpsilon = 1e-6;
          return x[0] / maximum(squareRoot(x[1]), kEpsilon);
        }));

  // The output's scale is 1/128. uint8 multiplies by 128 before the product;
  // int8 takes it from the shift, which rounds differently.
  constexpr int kOutputBits = 7;
  bool isUnsigned = type.isUnsignedInteger();
  if (failed(op.checkFixedOutput({1.0F / 128, isUnsigned ? 128 : 0})))
    return failure();
  RuntimeMultiplier inverse = createInverseSqrt(op, sum);
  return op.define(createFormula(
      op, type, {centered, inverse.multiplier, inverse.shift},
      [&](ArrayRef<Scalar> x) {
        Scalar right = isUnsigned ? x[2] : maximum(x[2] - kOutputBits, 0);
        Scalar left = right - x[2] + kOutputBits;
        Scalar result = shiftRightAway(multiplyHigh(x[0] << left, x[1]), right);
        return clamp(result, INT8_MIN, INT8_MAX) + (isUnsigned ? 128 : 0);
      }));
}

static LogicalResult translateLogSoftmax(SourceOp &op) {
  if (failed(checkAxis(op.loc, -1, op.getInput(0).getRank())))
    return failure();
  if (op.getInput(0).isQuantized()) {
    bool isUnsigned = op.getInput(0).getElementType().isUnsignedInteger();
    if (failed(op.checkFixedOutput({1.0F / 16, isUnsigned ? 255 : 127})))
      return failure();
    return op.define(createQuantizedLogSoftmax(op));
  }
  auto subtract = [&](Value lhs, Value rhs) {
    return createFormula(op, op.builder.getF32Type(), {lhs, rhs},
                         [](ArrayRef<Scalar> x) { return x[0] - x[1]; });
  };
  Value input = op.getValue(0);
  Value shifted = subtract(input, reduceRows(op, input, Reduction::Max));
  Value sum = reduceRows(
      op,
      createFloatActivation(op.builder, op.loc, shifted, ActivationKind::Exp),
      Reduction::Sum);
  return op.define(
      subtract(shifted, createFloatActivation(op.builder, op.loc, sum,
                                              ActivationKind::Log)));
}

ArrayRef<Rule> tflite::getReductionRules() {
  static constexpr Rule kRules[] = {
      {"ARG_MAX", translateArgReduce<Reduction::Max>, kAnyType, 2},
      {"ARG_MIN", translateArgReduce<Reduction::Min>, kAnyType, 2},
      {"CUMSUM", translateCumsum, kFloat | kPlainInt, 2},
      {"L2_NORMALIZATION", translateL2Normalization, kFloat | kInt8 | kUInt8},
      {"LOG_SOFTMAX", translateLogSoftmax, kFloat | kInt8 | kUInt8},
      {"MEAN", translateMean, kReal, 2},
      {"REDUCE_ALL", translateReduce<Reduction::Min>, kBoolean, 2},
      {"REDUCE_ANY", translateReduce<Reduction::Max>, kBoolean, 2},
      {"REDUCE_MAX", translateReduce<Reduction::Max>, kNumber, 2},
      {"REDUCE_MIN", translateReduce<Reduction::Min>, kNumber, 2},
      {"REDUCE_PROD", translateReduce<Reduction::Product>, kFloat | kPlainInt,
       2},
      {"SUM", translateSum, kNumber, 2},
      {"TOPK_V2", translateTopK, kReal | getTypeBit(schema::TensorType::INT32),
       2, 0, 2}};
  return kRules;
}
