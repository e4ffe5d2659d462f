//===- NormalizationRules.cpp - Normalizations ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arithmetic.h"
#include "MatMul.h"
#include "Rules.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

static constexpr float kDefaultEpsilon = 1e-5F;
/// The default of ONNX Runtime's fused ops.
static constexpr float kFusedEpsilon = 1e-12F;

/// `sqrt(variance + epsilon)`.
static Value emitDeviation(NodeContext &node, Value variance, float epsilon) {
  Value shifted =
      emitBinary(node, Binary::Add, variance,
                 emitScalar(node, node.getFloat("epsilon", epsilon)));
  return emitActivation(node, ActivationKind::Sqrt, shifted);
}

/// The root mean square of `x` over the axes from `firstAxis` on.
static Value emitSpread(NodeContext &node, Value x, int64_t firstAxis,
                        float epsilon) {
  Value squares = emitBinary(node, Binary::Mul, x, x);
  return emitDeviation(
      node, emitMean(node, squares, getAxisRange(firstAxis, rankOf(x))),
      epsilon);
}

namespace {
struct Standardized {
  Value result;
  Value mean;
  Value deviation;
};
} // namespace

static Standardized emitStandardized(NodeContext &node, Value x,
                                     int64_t firstAxis,
                                     float epsilon = kDefaultEpsilon) {
  // Statistics are computed in f32 whatever this says.
  node.ignore({"stash_type"});
  Value mean = emitMean(node, x, getAxisRange(firstAxis, rankOf(x)));
  Value centred = emitBinary(node, Binary::Sub, x, mean);
  Value deviation = emitSpread(node, centred, firstAxis, epsilon);
  return {emitBinary(node, Binary::Div, centred, deviation), mean, deviation};
}

/// `x * gain + bias` with NumPy's broadcasting. `bias` may be null.
static FailureOr<Value> emitAffine(NodeContext &node, Value x, Value gain,
                                   Value bias) {
  if (failed(node.getBroadcastShape({x, gain, bias ? bias : gain})))
    return failure();
  Value scaled = emitBinary(node, Binary::Mul, x, gain);
  return bias ? emitBinary(node, Binary::Add, scaled, bias) : scaled;
}

static Value emitChannelAffine(NodeContext &node, Value x, Value gain,
                               Value bias) {
  Value scaled = emitBinary(node, Binary::Mul, x, {gain, 1});
  return emitBinary(node, Binary::Add, scaled, {bias, 1});
}

/// Checks that every input after the first has one value per index of axis 1.
static LogicalResult checkChannelVectors(NodeContext &node, Value x) {
  if (rankOf(x) < 2)
    return node.error() << "the input has no channel dimension";
  for (Value vector : node.getInputs().drop_front())
    if (shapeOf(vector) != shapeOf(x).slice(1, 1))
      return node.error() << "a parameter of shape "
                          << formatShape(shapeOf(vector)) << " does not fit "
                          << shapeOf(x)[1] << " channels";
  return success();
}

static FailureOr<Value> importBatchNormalization(NodeContext &node) {
  node.ignore({"momentum", "spatial"});
  if (node.getFlag("training_mode"))
    return node.error() << "training mode is not supported";
  if (failed(checkChannelVectors(node, node.input(0))))
    return failure();
  // ONNX Runtime's order of operations.
  Value deviation = emitDeviation(node, node.input(4), kDefaultEpsilon);
  Value inverse = emitBinary(node, Binary::Div, emitScalar(node, 1), deviation);
  Value gain = emitBinary(node, Binary::Mul, inverse, node.input(1));
  Value bias = emitBinary(node, Binary::Sub, node.input(2),
                          emitBinary(node, Binary::Mul, node.input(3), gain));
  return emitChannelAffine(node, node.input(0), gain, bias);
}

static FailureOr<Value> importInstanceNormalization(NodeContext &node) {
  Value x = node.input(0);
  if (failed(checkChannelVectors(node, x)))
    return failure();
  return emitChannelAffine(node, emitStandardized(node, x, 2).result,
                           node.input(1), node.input(2));
}

static FailureOr<Value> importGroupNormalization(NodeContext &node) {
  Value x = node.input(0);
  int64_t groups = node.getInt("num_groups", 0);
  if (rankOf(x) < 2 || groups <= 0 || groups > shapeOf(x)[1] ||
      shapeOf(x)[1] % groups != 0)
    return node.error() << "num_groups must divide the channels";
  Value grouped =
      node.reshape(x, {shapeOf(x)[0], groups,
                       llvm::product_of(shapeOf(x).drop_front()) / groups});
  Value result = emitStandardized(node, grouped, 2).result;
  // Before opset 21 the parameters are per group.
  if (node.getOpset() >= 21)
    result = node.reshape(result, shapeOf(x));
  if (failed(checkChannelVectors(node, result)))
    return failure();
  return node.reshape(
      emitChannelAffine(node, result, node.input(1), node.input(2)),
      shapeOf(x));
}

static FailureOr<Value> importLayerNormalization(NodeContext &node) {
  Value x = node.input(0);
  auto axis = checkAxis(node.loc, node.getInt("axis", -1), rankOf(x));
  if (failed(axis))
    return failure();
  Standardized standardized = emitStandardized(node, x, *axis);
  node.setOutput(1, standardized.mean);
  node.setOutput(2, emitBinary(node, Binary::Div, emitScalar(node, 1),
                               standardized.deviation));
  return emitAffine(node, standardized.result, node.input(1), node.input(2));
}

static FailureOr<Value> importRMSNormalization(NodeContext &node) {
  node.ignore({"stash_type"});
  Value x = node.input(0);
  auto axis = checkAxis(node.loc, node.getInt("axis", -1), rankOf(x));
  if (failed(axis))
    return failure();
  Value spread = emitSpread(node, x, *axis, kDefaultEpsilon);
  return emitAffine(node, emitBinary(node, Binary::Div, x, spread),
                    node.input(1), Value());
}

static FailureOr<Value> importSkipLayerNormalization(NodeContext &node) {
  FailureOr<Value> sum = emitMatrixBias(node, node.input(0), node.input(1));
  if (succeeded(sum))
    sum = emitMatrixBias(node, *sum, node.input(4));
  if (failed(sum) || failed(checkAxis(node.loc, -1, rankOf(*sum))))
    return failure();
  node.setOutput(3, *sum);
  Value result =
      emitStandardized(node, *sum, rankOf(*sum) - 1, kFusedEpsilon).result;
  return emitAffine(node, result, node.input(2), node.input(3));
}

static FailureOr<Value> importEmbedLayerNormalization(NodeContext &node) {
  node.ignore({"mask_index_type"});
  Value tokens = node.input(0), mask = node.input(7);
  if (rankOf(tokens) != 2 || !node.input(1) != !node.input(4))
    return node.error()
           << "needs tokens of rank 2, and segments with their table";
  auto addRows = [&](FailureOr<Value> sum, Value table,
                     Value indices) -> FailureOr<Value> {
    if (failed(sum) || !table)
      return sum;
    auto rows = emitGather(node.builder, node.loc, table, indices, 0);
    return failed(rows) ? rows : emitMatrixBias(node, *sum, *rows);
  };
  Value positions =
      node.input(8) ? node.input(8) : emitIota(node, shapeOf(tokens)[1]);
  auto sum = emitGather(node.builder, node.loc, node.input(2), tokens, 0);
  sum = addRows(addRows(sum, node.input(3), positions), node.input(4),
                node.input(1));
  FailureOr<Value> lengths =
      mask
          ? emitReduce(node.builder, node.loc, mask, Reduction::Sum, 1,
                       /*keepDims=*/false)
          : emitSplat(node.builder, node.loc,
                      getTensorType(tokens).clone(shapeOf(tokens).take_front()),
                      0);
  if (failed(sum) || failed(lengths))
    return failure();
  node.setOutput(1, *lengths);
  node.setOutput(2, *sum);
  Value result = emitStandardized(node, *sum, 2, kFusedEpsilon).result;
  return emitAffine(node, result, node.input(5), node.input(6));
}

static FailureOr<Value> importLRN(NodeContext &node) {
  Value x = node.input(0);
  int64_t size = node.getInt("size", 0);
  if (rankOf(x) < 2 || size < 1 || size > kMaxTensorElements)
    return node.error() << "needs channels and a positive size";
  // A window along the channels is a pool on an image with those as its rows.
  ArrayRef<int64_t> shape = shapeOf(x);
  Value squares = node.reshape(
      emitBinary(node, Binary::Mul, x, x),
      {shape[0], shape[1], 1, llvm::product_of(shape.drop_front(2))});
  Shape padding = {(size - 1) / 2, 0, size / 2, 0};
  Value mean = node.create<AvgPoolOp>(
      squares.getType(), squares, Value(), Value(), Value(), Value(),
      ConventionAttr(), Shape{size, 1}, Shape{1, 1}, Shape{1, 1}, padding,
      "NHWC", padding);
  Value scaled = emitScaled(node, node.reshape(mean, shape),
                            node.getFloat("alpha", 1e-4F));
  Value base = emitBinary(node, Binary::Add, scaled,
                          emitScalar(node, node.getFloat("bias", 1)));
  Value exponent =
      emitScaled(node, emitActivation(node, ActivationKind::Log, base),
                 -node.getFloat("beta", 0.75F));
  return emitBinary(node, Binary::Mul, x,
                    emitActivation(node, ActivationKind::Exp, exponent));
}

ArrayRef<Rule> onnx::getNormalizationRules() {
  static constexpr Rule kRules[] = {
      {"BatchNormalization", "FFFFF", importBatchNormalization},
      {"GroupNormalization", "FFF", importGroupNormalization},
      {"InstanceNormalization", "FFF", importInstanceNormalization},
      {"LRN", "F", importLRN},
      {"LayerNormalization", "FFf", importLayerNormalization},
      {"RMSNormalization", "FF", importRMSNormalization},
      {"SimplifiedLayerNormalization", "FF", importRMSNormalization},
      {"com.microsoft.EmbedLayerNormalization", "IiFFfFFii",
       importEmbedLayerNormalization},
      {"com.microsoft.SkipLayerNormalization", "FFFff",
       importSkipLayerNormalization},
  };
  return kRules;
}
