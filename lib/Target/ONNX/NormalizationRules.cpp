//===- NormalizationRules.cpp - Normalizations ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "MatMul.h"
#include "Rules.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

static constexpr float kDefaultEpsilon = 1e-5F;
/// The default of ONNX Runtime's fused ops.
static constexpr float kFusedEpsilon = 1e-12F;

/// `sqrt(variance + epsilon)`.
static Value emitDeviation(ONNXOp &op, Value variance, float epsilon) {
  Value shifted = emitBinary(op, Binary::Add, variance,
                             emitScalar(op, op.getFloat("epsilon", epsilon)));
  return emitActivation(op, ActivationKind::Sqrt, shifted);
}

/// The root mean square of `x` over the axes from `firstAxis` on.
static Value emitSpread(ONNXOp &op, Value x, int64_t firstAxis, float epsilon) {
  Value squares = emitBinary(op, Binary::Mul, x, x);
  return emitDeviation(
      op, emitMean(op, squares, getAxisRange(firstAxis, rankOf(x))), epsilon);
}

namespace {
struct Standardized {
  Value result;
  Value mean;
  Value deviation;
};
} // namespace

static Standardized emitStandardized(ONNXOp &op, Value x, int64_t firstAxis,
                                     float epsilon = kDefaultEpsilon) {
  // Statistics are computed in f32 whatever this says.
  op.ignore({"stash_type"});
  Value mean = emitMean(op, x, getAxisRange(firstAxis, rankOf(x)));
  Value centred = emitBinary(op, Binary::Sub, x, mean);
  Value deviation = emitSpread(op, centred, firstAxis, epsilon);
  return {emitBinary(op, Binary::Div, centred, deviation), mean, deviation};
}

/// `x * gain + bias` with NumPy's broadcasting. `bias` may be null.
static FailureOr<Value> emitAffine(ONNXOp &op, Value x, Value gain,
                                   Value bias) {
  if (failed(op.getBroadcastShape({x, gain, bias ? bias : gain})))
    return failure();
  Value scaled = emitBinary(op, Binary::Mul, x, gain);
  return bias ? emitBinary(op, Binary::Add, scaled, bias) : scaled;
}

static Value emitChannelAffine(ONNXOp &op, Value x, Value gain, Value bias) {
  Value scaled = emitBinary(op, Binary::Mul, x, {gain, 1});
  return emitBinary(op, Binary::Add, scaled, {bias, 1});
}

/// Checks that every input after the first has one value per index of axis 1.
static LogicalResult checkChannelVectors(ONNXOp &op, Value x) {
  if (rankOf(x) < 2)
    return op.error() << "the input has no channel dimension";
  for (Value vector : op.getInputs().drop_front())
    if (shapeOf(vector) != shapeOf(x).slice(1, 1))
      return op.error() << "a parameter of shape "
                        << formatShape(shapeOf(vector)) << " does not fit "
                        << shapeOf(x)[1] << " channels";
  return success();
}

static FailureOr<Value> importBatchNormalization(ONNXOp &op) {
  op.ignore({"momentum", "spatial"});
  // Before opset 14, asking for the statistics is what turns training on.
  if (op.getFlag("training_mode") ||
      (op.getOpset() < 14 && op.hasOptionalOutputs()))
    return op.error() << "training mode is not supported";
  if (failed(checkChannelVectors(op, op.input(0))))
    return failure();
  // ONNX Runtime's order of operations.
  Value deviation = emitDeviation(op, op.input(4), kDefaultEpsilon);
  Value inverse = emitBinary(op, Binary::Div, emitScalar(op, 1), deviation);
  Value gain = emitBinary(op, Binary::Mul, inverse, op.input(1));
  Value bias = emitBinary(op, Binary::Sub, op.input(2),
                          emitBinary(op, Binary::Mul, op.input(3), gain));
  return emitChannelAffine(op, op.input(0), gain, bias);
}

static FailureOr<Value> importInstanceNormalization(ONNXOp &op) {
  Value x = op.input(0);
  if (failed(checkChannelVectors(op, x)))
    return failure();
  return emitChannelAffine(op, emitStandardized(op, x, 2).result, op.input(1),
                           op.input(2));
}

static FailureOr<Value> importGroupNormalization(ONNXOp &op) {
  Value x = op.input(0);
  int64_t groups = op.getInt("num_groups", 0);
  if (rankOf(x) < 2 || groups <= 0 || groups > shapeOf(x)[1] ||
      shapeOf(x)[1] % groups != 0)
    return op.error() << "num_groups must divide the channels";
  Sizes sizes = op.sizesOf(x);
  Value grouped = op.reshape(
      x, {sizes[0], groups, sizes.dropFront(1).getProduct().floorDiv(groups)});
  Value result = emitStandardized(op, grouped, 2).result;
  // Before opset 21 the parameters are per group.
  if (op.getOpset() >= 21)
    result = op.reshape(result, sizes);
  if (failed(checkChannelVectors(op, result)))
    return failure();
  return op.reshape(emitChannelAffine(op, result, op.input(1), op.input(2)),
                    sizes);
}

static FailureOr<Value> importLayerNormalization(ONNXOp &op) {
  Value x = op.input(0);
  auto axis = checkAxis(op.loc, op.getInt("axis", -1), rankOf(x));
  if (failed(axis))
    return failure();
  Standardized standardized = emitStandardized(op, x, *axis);
  op.setOutputFormat(1, nullptr);
  op.setOutputFormat(2, nullptr);
  op.setOutput(1, standardized.mean);
  op.setOutput(2, emitBinary(op, Binary::Div, emitScalar(op, 1),
                             standardized.deviation));
  return emitAffine(op, standardized.result, op.input(1), op.input(2));
}

static FailureOr<Value> importRMSNormalization(ONNXOp &op) {
  op.ignore({"stash_type"});
  Value x = op.input(0);
  auto axis = checkAxis(op.loc, op.getInt("axis", -1), rankOf(x));
  if (failed(axis))
    return failure();
  Value spread = emitSpread(op, x, *axis, kDefaultEpsilon);
  return emitAffine(op, emitBinary(op, Binary::Div, x, spread), op.input(1),
                    Value());
}

/// The sum of inputs 0, 1 and `bias`, which is also output 3.
static FailureOr<Value> emitSkipSum(ONNXOp &op, size_t bias) {
  FailureOr<Value> sum = emitMatrixBias(op, op.input(0), op.input(1));
  if (succeeded(sum))
    sum = emitMatrixBias(op, *sum, op.input(bias));
  if (failed(sum) || failed(checkAxis(op.loc, -1, rankOf(*sum))))
    return failure();
  op.setOutput(3, *sum);
  return sum;
}

static FailureOr<Value> importSkipRMSNormalization(ONNXOp &op) {
  FailureOr<Value> sum = emitSkipSum(op, 3);
  if (failed(sum))
    return failure();
  Value spread = emitSpread(op, *sum, rankOf(*sum) - 1, kFusedEpsilon);
  return emitAffine(op, emitBinary(op, Binary::Div, *sum, spread), op.input(2),
                    Value());
}

static FailureOr<Value> importSkipLayerNormalization(ONNXOp &op) {
  FailureOr<Value> sum = emitSkipSum(op, 4);
  if (failed(sum))
    return failure();
  Value result =
      emitStandardized(op, *sum, rankOf(*sum) - 1, kFusedEpsilon).result;
  return emitAffine(op, result, op.input(2), op.input(3));
}

/// `toReal` gives the floats for some elements of an input from 2 to 6.
static FailureOr<Value>
emitEmbedding(ONNXOp &op, Value positions,
              function_ref<Value(size_t, Value)> toReal) {
  Value tokens = op.input(0), mask = op.input(7);
  if (rankOf(tokens) != 2 || !op.input(1) != !op.input(4))
    return op.error()
           << "needs tokens of rank 2, and segments with their table";
  if (!positions)
    positions =
        emitIota(op, op.builder.getI64Type(), op.sizesOf(tokens).takeBack(1));
  FailureOr<Value> sum = Value();
  for (auto [i, indices] :
       llvm::enumerate(std::array{tokens, positions, op.input(1)})) {
    if (!indices || failed(sum))
      break;
    auto rows = emitGather(op.builder, op.loc, op.input(2 + i), indices, 0);
    if (failed(rows))
      return failure();
    Value real = toReal(2 + i, *rows);
    sum = *sum ? emitMatrixBias(op, *sum, real) : real;
  }
  if (mask)
    mask = emitFormula(op, elementOf(mask), mask,
                       [](Scalars x) { return x[0] == 1; });
  FailureOr<Value> lengths =
      mask ? emitReduce(op.builder, op.loc, mask, Reduction::Sum, 1,
                        /*keepDims=*/false)
           : emitFilled(op, elementOf(tokens), op.sizesOf(tokens).takeFront(1),
                        0);
  if (failed(sum) || failed(lengths))
    return failure();
  op.setOutput(1, *lengths);
  op.setOutput(2, *sum);
  Value result = emitStandardized(op, *sum, 2, kFusedEpsilon).result;
  Value gain = toReal(5, op.input(5));
  return emitAffine(op, result, gain, toReal(6, op.input(6)));
}

static FailureOr<Value> importEmbedLayerNormalization(ONNXOp &op) {
  op.ignore({"mask_index_type"});
  return emitEmbedding(op, op.input(8),
                       [](size_t, Value real) { return real; });
}

static FailureOr<Value> importQEmbedLayerNormalization(ONNXOp &op) {
  return emitEmbedding(op, Value(), [&](size_t index, Value stored) {
    Type f32 = op.builder.getF32Type();
    Value scale = op.input(index + 6), zeroPoint = op.input(index + 11);
    if (!scale || !zeroPoint || sizeOf(scale) != 1 || sizeOf(zeroPoint) != 1) {
      op.error() << "input " << index << " needs one scale and zero point";
      return emitCast(op.builder, op.loc, stored, f32);
    }
    return emitFormula(
        op, f32, {stored, op.reshape(zeroPoint, {}), op.reshape(scale, {})},
        [](Scalars x) {
          return (x[0].to(kI32) - x[1].to(kI32)).to(kF32) * x[2];
        });
  });
}

static FailureOr<Value> importMeanVarianceNormalization(ONNXOp &op) {
  Value x = op.input(0);
  FailureOr<Shape> axes =
      normalizeAxes(op, op.getInts("axes", {0, 2, 3}), rankOf(x));
  if (failed(axes))
    return failure();
  Value centred = emitBinary(op, Binary::Sub, x, emitMean(op, x, *axes));
  Value variance =
      emitMean(op, emitBinary(op, Binary::Mul, centred, centred), *axes);
  return emitFormula(op, elementOf(x), {centred, variance}, [](Scalars in) {
    return in[0] / (squareRoot(in[1]) + 1e-9F);
  });
}

static FailureOr<Value> importLRN(ONNXOp &op) {
  Value x = op.input(0);
  int64_t size = op.getInt("size", 0);
  if (rankOf(x) < 2 || size < 1 || size > kMaxTensorElements)
    return op.error() << "needs channels and a positive size";
  // A window along the channels is a pool on an image with those as its rows.
  ArrayRef<int64_t> shape = shapeOf(x);
  Value squares = op.reshape(
      emitBinary(op, Binary::Mul, x, x),
      {shape[0], shape[1], 1, llvm::product_of(shape.drop_front(2))});
  Shape padding = {(size - 1) / 2, 0, size / 2, 0};
  Value mean = RealOperands{squares}.create<AvgPoolOp>(
      op, shapeOf(squares), Shape{size, 1}, Shape{1, 1}, Shape{1, 1}, padding,
      "NHWC", padding);
  Value scaled =
      emitScaled(op, op.reshape(mean, shape), op.getFloat("alpha", 1e-4F));
  Value base = emitBinary(op, Binary::Add, scaled,
                          emitScalar(op, op.getFloat("bias", 1)));
  Value exponent = emitScaled(op, emitActivation(op, ActivationKind::Log, base),
                              -op.getFloat("beta", 0.75F));
  return emitBinary(op, Binary::Mul, x,
                    emitActivation(op, ActivationKind::Exp, exponent));
}

ArrayRef<Rule> onnx::getNormalizationRules() {
  static constexpr Rule kRules[] = {
      {"BatchNormalization", "FFFFF?", importBatchNormalization},
      {"GroupNormalization", "FFF?", importGroupNormalization},
      {"InstanceNormalization", "FFF?", importInstanceNormalization},
      {"LRN", "F", importLRN},
      {"LayerNormalization", "FFf?", importLayerNormalization},
      {"MeanVarianceNormalization", "F?", importMeanVarianceNormalization},
      {"RMSNormalization", "FF?", importRMSNormalization},
      {"SimplifiedLayerNormalization", "FF?", importRMSNormalization},
      {"com.microsoft.EmbedLayerNormalization", "IiFFfFFii??",
       importEmbedLayerNormalization},
      {"com.microsoft.QEmbedLayerNormalization", "IiQTtTTiFFfFFTTtTT??",
       importQEmbedLayerNormalization},
      {"com.microsoft.SkipSimplifiedLayerNormalization", "FFFf??",
       importSkipRMSNormalization},
      {"com.microsoft.SkipLayerNormalization", "FFFff??",
       importSkipLayerNormalization},
  };
  return kRules;
}
