//===- Contractions.cpp - Convolutions and matrix products ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ModelImporter.h"
#include "Window.h"

#include <cmath>

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tflite;

namespace {
/// What all contractions share: zero points, bias, requantization, activation.
class Layer {
public:
  Layer(SourceOp &op, size_t inputIndex, size_t biasIndex)
      : op(op), input(op.getInput(inputIndex)), weights(op.getInput(1)),
        bias(op.getInput(biasIndex)) {}

  /// Checks the types, and creates the parameters. Weights may have one scale
  /// per channel of `channelAxis`.
  LogicalResult
  prepare(int64_t channelAxis,
          schema::TensorType biasType = schema::TensorType::FLOAT32);
  /// For kernels that ignore the zero point of int8 weights.
  LogicalResult checkSymmetricWeights();
  /// The bias is added as it is stored. Where the weights have one scale,
  /// TFLite demands that the bias's be close to the accumulator's.
  LogicalResult checkBiasScale();

  FailureOr<RankedTensorType> getAccumulatorType(ArrayRef<int64_t> shape) const;
  /// Adds the bias and, unless the output is a float, requantizes.
  FailureOr<Value> finish(Value accumulator, Precision precision,
                          Convention convention = Convention::TFLite);
  /// Convolutions multiply their scales in f32 only on uint8.
  LogicalResult finishConvolution(Value accumulator,
                                  schema::Activation activation);

  SourceOp &op;
  const Operand &input, &weights, &bias;
  Parameters inputParameters, weightParameters;

private:
  LogicalResult checkTypes();

  Type accumulatorType;
};
} // namespace

LogicalResult Layer::checkTypes() {
  if (input.isFloat() && weights.isQuantized())
    return op.emitError()
           << "float activations with quantized weights (dynamic-range "
              "quantization) are not supported; convert the model with a "
              "representative dataset, to make it all integer";
  bool isWide = input.getElementType().isInteger(16);
  if (weights.getElementType() != input.getElementType() &&
      !(isWide && weights.getElementType().isSignlessInteger(8)))
    return op.emitError() << "cannot apply "
                          << getTypeName(weights.tensor->fileType)
                          << " weights to "
                          << getTypeName(input.tensor->fileType);
  if (input.isFloat() != op.getOutput().elementType.isF32())
    return op.emitError() << "cannot make "
                          << getTypeName(op.getOutput().fileType) << " from "
                          << getTypeName(input.tensor->fileType);
  if (llvm::is_contained(weights.getShape(), 0))
    return op.emitError() << "the weights are empty";
  return success();
}

LogicalResult Layer::prepare(int64_t channelAxis, schema::TensorType biasType) {
  if (failed(checkTypes()))
    return failure();
  if (input.isFloat()) {
    accumulatorType = input.getElementType();
    return success();
  }
  if (bias)
    biasType = bias.tensor->fileType;
  bool isWide = input.getElementType().isInteger(16) &&
                biasType != schema::TensorType::INT32;
  accumulatorType = op.builder.getIntegerType(isWide ? 64 : 32);

  const Tensor &filter = *weights.tensor;
  if (filter.scales.size() > 1 && (filter.quantizedAxis != channelAxis ||
                                   filter.elementType.isUnsignedInteger()))
    return op.emitError() << "only int8 weights may have several scales, and "
                             "only one per output channel";
  inputParameters = op.createParameters(*input.tensor);
  weightParameters = op.createChannelParameters(filter);
  if (matchUniformInt(weightParameters.zeroPoint) == 0)
    weightParameters.zeroPoint = nullptr;
  return failure(op.hasFailed());
}

LogicalResult Layer::checkSymmetricWeights() {
  if (weightParameters.zeroPoint)
    return op.emitError() << "int8 weights must have zero point 0";
  return success();
}

LogicalResult Layer::checkBiasScale() {
  // TFLite's own tolerance, in steps of the output.
  constexpr double kTolerance = 0.02;
  if (input.isFloat() || !bias || bias.tensor->scales.size() != 1)
    return success();
  double product = double{op.getQuantization(*input.tensor).scale} *
                   op.getQuantization(*weights.tensor).scale;
  double scale = bias.tensor->scales.front();
  double step = op.getQuantization(op.getOutput()).scale;
  if (op.hasFailed() || std::abs(scale - product) / step <= kTolerance)
    return failure(op.hasFailed());
  return op.emitError() << "the bias has scale " << scale
                        << ", but the input's and the weights' multiply to "
                        << product;
}

FailureOr<RankedTensorType>
Layer::getAccumulatorType(ArrayRef<int64_t> shape) const {
  if (failed(checkShape(op.loc, shape)))
    return failure();
  return RankedTensorType::get(shape, accumulatorType);
}

FailureOr<Value> Layer::finish(Value accumulator, Precision precision,
                               Convention convention) {
  OpBuilder &builder = op.builder;
  RankedTensorType type = getTensorType(accumulator);
  if (bias) {
    int64_t channels = type.getShape().back();
    if (bias.getElementType() != accumulatorType ||
        countElements(bias.getShape()) != channels)
      return op.emitError() << "the bias must be " << type.clone({channels})
                            << ", not " << bias.value.getType();
    accumulator =
        BiasAddOp::create(builder, op.loc, type, accumulator,
                          createReshape(builder, op.loc, bias.value, channels));
  }
  if (input.isFloat())
    return accumulator;
  Parameters output = op.createParameters(op.getOutput());
  return Value(RequantizeOp::create(
      builder, op.loc, op.getResultType(type.getShape()), accumulator,
      inputParameters.scale, createIntParameter(builder, op.loc, 0),
      weightParameters.scale, output.scale, output.zeroPoint, convention,
      /*axis=*/-1, precision));
}

LogicalResult Layer::finishConvolution(Value accumulator,
                                       schema::Activation activation) {
  bool isUnsigned = input.getElementType().isUnsignedInteger();
  if (failed(isUnsigned ? checkBiasScale() : checkSymmetricWeights()))
    return failure();
  FailureOr<Value> result = finish(
      accumulator, isUnsigned ? Precision::SingleProduct : Precision::Double);
  return failed(result) ? failure() : op.defineActivated(*result, activation);
}

template <typename Options>
static LogicalResult translateConvolution(SourceOp &op) {
  constexpr bool kIsDepthwise =
      std::is_same_v<Options, schema::DepthwiseConv2DOptions>;
  constexpr int64_t kOutputAxis = kIsDepthwise ? 3 : 0;
  const auto &options = op.getOptions<Options>();
  Layer layer(op, /*inputIndex=*/0, /*biasIndex=*/2);
  schema::TensorType biasType =
      op.getOptions<schema::Conv2DOptions>().quantized_bias_type();
  if (failed(op.checkRank(0, 4)) || failed(op.checkRank(1, 4)) ||
      failed(layer.prepare(kOutputAxis, biasType)))
    return failure();
  ArrayRef<int64_t> image = layer.input.getShape();
  ArrayRef<int64_t> kernel = layer.weights.getShape();
  Window window = {{kernel[1], kernel[2]},
                   {options.stride_h(), options.stride_w()},
                   {options.dilation_h_factor(), options.dilation_w_factor()}};
  if (failed(window.place(op, image, options.padding())))
    return failure();
  int64_t groupSize = kernel[3 - kOutputAxis], groups = image[3] / groupSize;
  if (groups == 0 || image[3] % groupSize != 0 ||
      kernel[kOutputAxis] % groups != 0 || (kIsDepthwise && groupSize != 1))
    return op.emitError() << "weights of shape " << formatShape(kernel)
                          << " do not fit " << image[3] << " input channels";
  FailureOr<RankedTensorType> type = layer.getAccumulatorType(
      {image[0], window.steps[0], window.steps[1], kernel[kOutputAxis]});
  if (failed(type))
    return failure();
  Value accumulator = Conv2DOp::create(
      op.builder, op.loc, *type, layer.input.value, layer.weights.value,
      layer.inputParameters.zeroPoint, layer.weightParameters.zeroPoint,
      window.strides, window.dilations, window.padding, groups, "NHWC",
      kIsDepthwise ? "IHWO" : "OHWI");
  return layer.finishConvolution(accumulator,
                                 options.fused_activation_function());
}

static LogicalResult translateTransposeConv(SourceOp &op) {
  const auto &options = op.getOptions<schema::TransposeConvOptions>();
  Layer layer(op, /*inputIndex=*/2, /*biasIndex=*/3);
  FailureOr<SmallVector<int64_t>> shape = op.getInts(0);
  if (failed(shape) || failed(op.checkRank(1, 4)) ||
      failed(op.checkRank(2, 4)) ||
      failed(layer.prepare(0, options.quantized_bias_type())))
    return failure();
  ArrayRef<int64_t> image = layer.input.getShape();
  ArrayRef<int64_t> kernel = layer.weights.getShape();
  if (shape->size() != 4)
    return op.emitError() << "the output must have rank 4";
  FailureOr<RankedTensorType> type = layer.getAccumulatorType(*shape);
  // The padding is that of the convolution which this op undoes.
  Window window = {{kernel[1], kernel[2]},
                   {options.stride_h(), options.stride_w()}};
  if (failed(type) || failed(window.place(op, *shape, options.padding())))
    return failure();
  Pair extra;
  for (int axis : {0, 1}) {
    int64_t reach =
        ((image[axis + 1] - 1) * window.strides[axis]) + window.size[axis];
    int64_t excess = reach - window.padding[axis] - (*shape)[axis + 1];
    window.padding[axis + 2] = std::max<int64_t>(excess, 0);
    extra[axis] = std::max<int64_t>(-excess, 0);
  }
  Value accumulator = Conv2DTransposeOp::create(
      op.builder, op.loc, *type, layer.input.value, layer.weights.value,
      layer.inputParameters.zeroPoint, layer.weightParameters.zeroPoint,
      window.strides, window.dilations, window.padding, /*groups=*/1, "NHWC",
      "OHWI", extra);
  return layer.finishConvolution(accumulator,
                                 options.fused_activation_function());
}

static LogicalResult translateFullyConnected(SourceOp &op) {
  const auto &options = op.getOptions<schema::FullyConnectedOptions>();
  if (options.weights_format() != 0)
    return op.emitError() << "shuffled weights are not supported";
  Layer layer(op, /*inputIndex=*/0, /*biasIndex=*/2);
  if (failed(op.checkRank(1, 2)) ||
      failed(layer.prepare(0, options.quantized_bias_type())))
    return failure();
  int64_t units = layer.weights.getShape()[0];
  int64_t depth = layer.weights.getShape()[1];
  bool keepsShape = options.keep_num_dims() && layer.input.getRank() >= 2;
  FailureOr<Value> rows =
      keepsShape
          ? layer.input.value
          : emitReshape(op.builder, op.loc, layer.input.value, {-1, depth});
  if (failed(rows))
    return failure();
  SmallVector<int64_t> shape(getTensorType(*rows).getShape());
  shape.back() = units;
  FailureOr<RankedTensorType> type = layer.getAccumulatorType(shape);
  if (failed(type))
    return failure();
  Value accumulator = DenseOp::create(
      op.builder, op.loc, *type, *rows, layer.weights.value,
      layer.inputParameters.zeroPoint, layer.weightParameters.zeroPoint);

  bool isLiteRT = op.importer.getOptions().useLiteRTRounding;
  bool isPerChannel = layer.weights.tensor->scales.size() > 1;
  if (failed(isPerChannel ? layer.checkSymmetricWeights()
                          : layer.checkBiasScale()))
    return failure();
  FailureOr<Value> result = layer.finish(
      accumulator,
      isLiteRT || isPerChannel ? Precision::Double : Precision::SingleProduct,
      isLiteRT ? Convention::LiteRT : Convention::TFLite);
  if (succeeded(result) && options.keep_num_dims() && !keepsShape)
    result = emitReshape(op.builder, op.loc, *result, units);
  if (failed(result))
    return failure();
  return op.defineActivated(*result, options.fused_activation_function());
}

static Value swapLastAxes(SourceOp &op, Value matrices) {
  auto permutation =
      llvm::to_vector(llvm::seq(getTensorType(matrices).getRank()));
  std::reverse(permutation.end() - 2, permutation.end());
  return createTranspose(op.builder, op.loc, matrices, permutation);
}

static LogicalResult translateBatchMatMul(SourceOp &op) {
  const auto &options = op.getOptions<schema::BatchMatMulOptions>();
  Layer layer(op, /*inputIndex=*/0, /*biasIndex=*/op.inputs.size());
  if (layer.input.getRank() < 2 || layer.weights.getRank() < 2)
    return op.emitError() << "operands must have rank 2 or more";
  if (layer.weights.isQuantized() && !layer.input.isFloat())
    op.getQuantization(*layer.weights.tensor);
  if (op.hasFailed() || failed(layer.prepare(0)))
    return failure();
  Value lhs = layer.input.value, rhs = layer.weights.value;
  lhs = options.adj_x() ? swapLastAxes(op, lhs) : lhs;
  rhs = options.adj_y() ? swapLastAxes(op, rhs) : rhs;
  ArrayRef<int64_t> left = getTensorType(lhs).getShape();
  ArrayRef<int64_t> right = getTensorType(rhs).getShape();
  std::optional<SmallVector<int64_t>> shape =
      broadcastShapes({left.drop_back(2), right.drop_back(2)});
  if (!shape)
    return op.emitError() << "cannot multiply " << formatShape(left) << " by "
                          << formatShape(right);
  shape->append({left[left.size() - 2], right.back()});
  FailureOr<RankedTensorType> type = layer.getAccumulatorType(*shape);
  if (failed(type))
    return failure();
  Value accumulator = BatchMatMulOp::create(op.builder, op.loc, *type, lhs, rhs,
                                            layer.inputParameters.zeroPoint,
                                            layer.weightParameters.zeroPoint);
  if (op.getOutput().fileType == schema::TensorType::INT32)
    return op.define(accumulator);
  return op.define(layer.finish(accumulator, Precision::SingleProduct));
}

ArrayRef<Rule> tflite::getContractionRules() {
  static constexpr Rule kRules[] = {
      {"BATCH_MATMUL", translateBatchMatMul, kFloat | kInt8 | kInt16, 2},
      {"CONV_2D", translateConvolution<schema::Conv2DOptions>, kReal, {2, 3}},
      {"DEPTHWISE_CONV_2D",
       translateConvolution<schema::DepthwiseConv2DOptions>,
       kReal,
       {2, 3}},
      {"FULLY_CONNECTED", translateFullyConnected, kReal, {2, 3}},
      {"TRANSPOSE_CONV", translateTransposeConv, kReal, {3, 4}, 2}};
  return kRules;
}
