//===- ContractionRules.cpp - Convolutions and matrix products ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "DynamicRange.h"
#include "ModelImporter.h"
#include "Window.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tflite;

namespace {
/// What all contractions share: zero points, bias, requantization, activation.
class Layer {
public:
  /// The bias is the input after the others.
  explicit Layer(TFLiteOp &op, size_t inputIndex = 0)
      : op(op), biasIndex(std::max<size_t>(inputIndex, 1) + 1),
        input(op.input(inputIndex)), weights(op.input(1)),
        bias(op.input(biasIndex)), source(op.getTensor(inputIndex)),
        filter(op.getTensor(1)), isDynamic(isDynamicRange(input, weights)) {}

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

  FailureOr<RankedTensorType>
  getAccumulatorType(ArrayRef<int64_t> shape) const {
    return op.getResultType(shape, accumulatorType);
  }

  /// The accumulator, of `type`, that `convolve` makes from its own type, an
  /// input and the input's zero point. A float input is quantized image by
  /// image for dynamic range.
  Value convolveImages(RankedTensorType type, bool isAsymmetric,
                       bool scalesInTurn,
                       function_ref<Value(Type, Value, Value)> convolve);

  /// Adds the bias and, unless the output is a float, requantizes. `precision`
  /// is TensorFlow's: LiteRT's is always double.
  FailureOr<Value> finish(Value accumulator, Precision precision,
                          Convention convention = Convention::TFLite);
  /// Convolutions multiply their scales in f32 only on uint8.
  FailureOr<Value> finishConvolution(Value accumulator,
                                     schema::Activation activation);

  TFLiteOp &op;
  size_t biasIndex;
  Value input, weights, bias;
  const Tensor &source, &filter;
  Parameters inputParameters, weightParameters;
  bool isDynamic;
  DynamicWeights dynamicWeights;

private:
  LogicalResult checkTypes();

  Type accumulatorType;
};
} // namespace

LogicalResult Layer::checkTypes() {
  bool isWide = elementOf(input).isInteger(16);
  if (elementOf(weights) != elementOf(input) && !isDynamic &&
      !(isWide && elementOf(weights).isSignlessInteger(8)))
    return op.error() << "cannot apply " << getTypeName(filter.fileType)
                      << " weights to " << getTypeName(source.fileType);
  if (isFloat(input) != op.getOutput().elementType.isF32())
    return op.error() << "cannot make " << getTypeName(op.getOutput().fileType)
                      << " from " << getTypeName(source.fileType);
  if (isDynamic && failed(op.checkFixed(1)))
    return failure();
  if (llvm::is_contained(shapeOf(weights), 0))
    return op.error() << "the weights are empty";
  return success();
}

LogicalResult Layer::prepare(int64_t channelAxis, schema::TensorType biasType) {
  if (failed(checkTypes()))
    return failure();
  if (filter.blocks && !isDynamic)
    return op.error() << "blockwise weights need a float input";
  if (isDynamic && !filter.blocks) {
    FailureOr<DynamicWeights> found = getDynamicWeights(op, 1, channelAxis);
    if (failed(found))
      return failure();
    dynamicWeights = *found;
    weights = found->values;
  }
  if (isFloat(input)) {
    accumulatorType = elementOf(input);
    return success();
  }
  if (bias)
    biasType = op.getTensor(biasIndex).fileType;
  bool isWide =
      elementOf(input).isInteger(16) && biasType != schema::TensorType::INT32;
  accumulatorType = op.builder.getIntegerType(isWide ? 64 : 32);

  if (filter.scales.size() > 1 && (filter.quantizedAxis != channelAxis ||
                                   filter.elementType.isUnsignedInteger()))
    return op.error() << "only int8 weights may have several scales, and "
                         "only one per output channel";
  inputParameters = op.createParameters(source);
  weightParameters = op.createChannelParameters(filter);
  if (matchUniformInt(weightParameters.zeroPoint) == 0)
    weightParameters.zeroPoint = nullptr;
  return failure(op.hasFailed());
}

LogicalResult Layer::checkSymmetricWeights() {
  if (weightParameters.zeroPoint)
    return op.error() << "int8 weights must have zero point 0";
  return success();
}

LogicalResult Layer::checkBiasScale() {
  // TFLite's own tolerance, in steps of the output.
  constexpr double kTolerance = 0.02;
  if (isFloat(input) || !bias || op.getTensor(biasIndex).scales.size() != 1)
    return success();
  double product = double{op.getQuantization(source).scale} *
                   op.getQuantization(filter).scale;
  double scale = op.getTensor(biasIndex).scales.front();
  double step = op.getQuantization(op.getOutput()).scale;
  if (op.hasFailed() || std::abs(scale - product) / step <= kTolerance)
    return failure(op.hasFailed());
  return op.error() << "the bias has scale " << scale
                    << ", but the input's and the weights' multiply to "
                    << product;
}

Value Layer::convolveImages(RankedTensorType type, bool isAsymmetric,
                            bool scalesInTurn,
                            function_ref<Value(Type, Value, Value)> convolve) {
  if (!isDynamic)
    return convolve(type, input, inputParameters.zeroPoint);
  Shape shape(type.getShape());
  int64_t batch = std::exchange(shape.front(), 1);
  auto convolveOne = [&](Value image) {
    DynamicInput stored = quantizeInput(op, image, 0, isAsymmetric);
    Value sums =
        convolve(type.clone(shape, op.builder.getI32Type()), stored.values,
                 isAsymmetric ? op.reshape(stored.zeroPoint, {}) : Value());
    return scaleSums(op, sums, stored, dynamicWeights, scalesInTurn);
  };
  if (batch == 1)
    return convolveOne(input);
  auto convolveAt = [&](Value index, ValueRange) {
    return SmallVector<Value>{
        convolveOne(emitExtractStep(op.builder, op.loc, input, 0, index))};
  };
  // The result's open sizes are those of one image's, which is then dead code.
  Sizes sizes = type.getShape();
  if (ShapedType::isDynamicShape(shape))
    sizes =
        op.sizesOf(convolveAt(Size(0).materialize(op.builder, op.loc), {})[0]);
  sizes[0] = op.sizesOf(input)[0];
  return emitScan(op, type.getElementType(), sizes, 0, {}, convolveAt)->back();
}

FailureOr<Value> Layer::finish(Value accumulator, Precision precision,
                               Convention convention) {
  OpBuilder &builder = op.builder;
  RankedTensorType type = getTensorType(accumulator);
  if (bias) {
    int64_t channels = type.getShape().back();
    if (elementOf(bias) != accumulatorType || sizeOf(bias) != channels)
      return op.error() << "the bias must be " << type.clone({channels})
                        << ", not " << bias.getType();
    accumulator =
        op.create<BiasAddOp>(type, accumulator, op.reshape(bias, channels));
  }
  if (isFloat(input))
    return accumulator;
  if (op.getOutput().fileType != source.fileType ||
      (elementOf(weights).isInteger(16) &&
       !accumulator.getDefiningOp<BatchMatMulOp>()))
    op.warnOfMissingKernel(source, filter);
  if (op.importer.getOptions().useLiteRTRounding)
    precision = Precision::Double;
  Parameters output = op.createParameters(op.getOutput());
  return op
      .create<RequantizeOp>(
          op.getOutputType(type.getShape()), accumulator, inputParameters.scale,
          createIntParameter(builder, op.loc, 0), weightParameters.scale,
          output.scale, output.zeroPoint, convention,
          /*axis=*/-1, precision)
      .getResult();
}

FailureOr<Value> Layer::finishConvolution(Value accumulator,
                                          schema::Activation activation) {
  bool isUnsigned = elementOf(input).isUnsignedInteger();
  if (failed(isUnsigned ? checkBiasScale() : checkSymmetricWeights()))
    return failure();
  FailureOr<Value> result = finish(
      accumulator, isUnsigned ? Precision::SingleProduct : Precision::Double);
  return op.applyActivation(result, activation);
}

template <typename Options>
static FailureOr<Value> importConvolution(TFLiteOp &op) {
  constexpr bool kIsDepthwise =
      std::is_same_v<Options, schema::DepthwiseConv2DOptions>;
  constexpr int64_t kOutputAxis = kIsDepthwise ? 3 : 0;
  const auto &options = op.getOptions<Options>();
  Layer layer(op);
  schema::TensorType biasType =
      op.getOptions<schema::Conv2DOptions>().quantized_bias_type();
  if (failed(op.checkRank(0, 4)) || failed(op.checkRank(1, 4)) ||
      failed(layer.prepare(kOutputAxis, biasType)))
    return failure();
  ArrayRef<int64_t> image = shapeOf(layer.input);
  ArrayRef<int64_t> kernel = shapeOf(layer.weights);
  Window window = {{kernel[1], kernel[2]},
                   {options.stride_h(), options.stride_w()},
                   {options.dilation_h_factor(), options.dilation_w_factor()}};
  if (failed(op.checkFixed(0, 3)) ||
      failed(window.place(op, op.sizesOf(layer.input), options.padding())))
    return failure();
  int64_t groupSize = kernel[3 - kOutputAxis], groups = image[3] / groupSize;
  if (groups == 0 || image[3] % groupSize != 0 ||
      kernel[kOutputAxis] % groups != 0 || (kIsDepthwise && groupSize != 1))
    return op.error() << "weights of shape " << formatShape(kernel)
                      << " do not fit " << image[3] << " input channels";
  FailureOr<RankedTensorType> type = layer.getAccumulatorType(
      {image[0], window.steps[0], window.steps[1], kernel[kOutputAxis]});
  if (failed(type))
    return failure();
  // For dynamic range, TFLite has one kernel for a single scale and a single
  // group, and another for the rest.
  bool isPerChannel =
      kIsDepthwise || groups != 1 || !llvm::all_equal(layer.filter.scales);
  Value accumulator = layer.convolveImages(
      *type, isPerChannel, isPerChannel && !kIsDepthwise,
      [&](Type sums, Value input, Value zeroPoint) {
        input = window.padImage(op, input, [&] {
          return zeroPoint
                     ? emitCast(op.builder, op.loc, zeroPoint, elementOf(input))
                     : emitScalar(op, 0, elementOf(input));
        });
        return op.create<Conv2DOp>(
            sums, input, layer.weights, zeroPoint,
            layer.weightParameters.zeroPoint, window.strides, window.dilations,
            window.padding, groups, "NHWC", kIsDepthwise ? "IHWO" : "OHWI");
      });
  return layer.finishConvolution(accumulator,
                                 options.fused_activation_function());
}

static FailureOr<Value> importTransposeConv(TFLiteOp &op) {
  const auto &options = op.getOptions<schema::TransposeConvOptions>();
  Layer layer(op, /*inputIndex=*/2);
  FailureOr<Sizes> shape = op.getSizeList(0);
  if (failed(shape) || failed(op.checkRank(1, 4)) || failed(op.checkFixed(1)) ||
      failed(op.checkRank(2, 4)) ||
      failed(layer.prepare(0, options.quantized_bias_type())))
    return failure();
  Sizes image = op.sizesOf(layer.input);
  ArrayRef<int64_t> kernel = shapeOf(layer.weights);
  if (shape->size() != 4 || shape->front() != image.front())
    return op.error() << "the output must have rank 4, and the input's batch";
  FailureOr<RankedTensorType> type =
      layer.getAccumulatorType(shape->getStatic());
  // The padding is that of the convolution which this op undoes.
  Window window = {{kernel[1], kernel[2]},
                   {options.stride_h(), options.stride_w()}};
  if (failed(type) || failed(window.place(op, *shape, options.padding())))
    return failure();
  Pair extra;
  for (int axis : {0, 1}) {
    Size reach =
        ((image[axis + 1] - 1) * window.strides[axis]) + window.size[axis];
    int64_t excess =
        (reach - window.padding[axis] - (*shape)[axis + 1]).getStatic();
    if (ShapedType::isDynamic(excess) || window.openLow.isOpen())
      return op.refuseOpenSize(2, axis + 1)
             << ", unless the output's is the stride times it, plus a constant";
    window.padding[axis + 2] = std::max<int64_t>(excess, 0);
    extra[axis] = std::max<int64_t>(-excess, 0);
  }
  Value accumulator = layer.convolveImages(
      *type, /*isAsymmetric=*/true, /*scalesInTurn=*/true,
      [&](Type sums, Value input, Value zeroPoint) {
        return op.create<Conv2DTransposeOp>(
            sums, input, layer.weights, zeroPoint,
            layer.weightParameters.zeroPoint, window.strides, window.dilations,
            window.padding, /*groups=*/1, "NHWC", "OHWI", extra);
      });
  return layer.finishConvolution(accumulator,
                                 options.fused_activation_function());
}

static FailureOr<Value> importFullyConnected(TFLiteOp &op) {
  const auto &options = op.getOptions<schema::FullyConnectedOptions>();
  if (options.weights_format() != 0)
    return op.error() << "shuffled weights are not supported";
  Layer layer(op);
  if (failed(op.checkRank(1, 2)) ||
      failed(layer.prepare(0, options.quantized_bias_type())))
    return failure();
  int64_t units = shapeOf(layer.weights)[0];
  int64_t depth = shapeOf(layer.weights)[1];
  bool keepsShape = options.keep_num_dims() && rankOf(layer.input) >= 2;
  FailureOr<Value> rows =
      keepsShape ? layer.input : reshapeInput(op, {-1, depth});
  if (failed(rows))
    return failure();
  Shape shape(shapeOf(*rows));
  shape.back() = units;
  FailureOr<RankedTensorType> type = layer.getAccumulatorType(shape);
  if (failed(type))
    return failure();
  FailureOr<Value> accumulator;
  if (layer.filter.blocks)
    accumulator = createBlockDense(op, *rows);
  else if (layer.isDynamic)
    accumulator = createDynamicDense(op, *rows, layer.dynamicWeights,
                                     options.asymmetric_quantize_inputs());
  else
    accumulator = op.create<DenseOp>(*type, *rows, layer.weights,
                                     layer.inputParameters.zeroPoint,
                                     layer.weightParameters.zeroPoint)
                      .getResult();
  if (failed(accumulator))
    return failure();

  bool isLiteRT = op.importer.getOptions().useLiteRTRounding;
  bool isPerChannel = layer.filter.scales.size() > 1;
  if (failed(isPerChannel ? layer.checkSymmetricWeights()
                          : layer.checkBiasScale()))
    return failure();
  FailureOr<Value> result = layer.finish(
      *accumulator, isPerChannel ? Precision::Double : Precision::SingleProduct,
      isLiteRT ? Convention::LiteRT : Convention::TFLite);
  if (succeeded(result) && options.keep_num_dims() && !keepsShape)
    result = emitReshape(op.builder, op.loc, *result, units);
  return op.applyActivation(result, options.fused_activation_function());
}

static Value createDynamicMatMul(TFLiteOp &op, RankedTensorType type, Value lhs,
                                 const DynamicWeights &rhs, bool isAsymmetric) {
  if (rankOf(rhs.values) == 2)
    return createDynamicDense(
        op, lhs, {swapLastAxes(op, rhs.values), rhs.scales}, isAsymmetric);
  Type i32 = op.builder.getI32Type();
  DynamicInput input = quantizeInput(op, lhs, rankOf(lhs) - 1, isAsymmetric);
  Value sums = op.create<BatchMatMulOp>(type.clone(i32), input.values,
                                        rhs.values, Value(), Value());
  if (isAsymmetric) {
    Value columns = TensorBuilder(op.loc, op.builder)
                        .sum(i32, rhs.values, rankOf(rhs.values) - 2);
    sums = emitFormula(op, i32, {sums, input.zeroPoint, columns},
                       [](Scalars x) { return x[0] - x[1] * x[2]; });
  }
  return scaleSums(op, sums, input, rhs);
}

static FailureOr<Value> importBatchMatMul(TFLiteOp &op) {
  const auto &options = op.getOptions<schema::BatchMatMulOptions>();
  Layer layer(op);
  if (rankOf(layer.input) < 2 || rankOf(layer.weights) < 2)
    return op.error() << "the inputs must have rank 2 or more";
  if (isQuantized(layer.weights) && !isFloat(layer.input))
    op.getQuantization(layer.filter);
  if (op.hasFailed() ||
      failed(layer.prepare(rankOf(layer.weights) - (options.adj_y() ? 2 : 1))))
    return failure();
  Value lhs = layer.input, rhs = layer.weights;
  lhs = options.adj_x() ? swapLastAxes(op, lhs) : lhs;
  rhs = options.adj_y() ? swapLastAxes(op, rhs) : rhs;
  ArrayRef<int64_t> left = shapeOf(lhs);
  ArrayRef<int64_t> right = shapeOf(rhs);
  FailureOr<Shape> shape =
      op.getBroadcastShape(left.drop_back(2), right.drop_back(2));
  if (failed(shape))
    return failure();
  if (failed(verifyCompatibleShape(left.back(), right[right.size() - 2])))
    return op.error() << "cannot multiply " << formatShape(left) << " by "
                      << formatShape(right);
  shape->append({left[left.size() - 2], right.back()});
  FailureOr<RankedTensorType> type = layer.getAccumulatorType(*shape);
  if (failed(type))
    return failure();
  if (layer.isDynamic)
    return createDynamicMatMul(op, *type, lhs,
                               {rhs, layer.dynamicWeights.scales},
                               options.asymmetric_quantize_inputs());
  Value accumulator =
      op.create<BatchMatMulOp>(*type, lhs, rhs, layer.inputParameters.zeroPoint,
                               layer.weightParameters.zeroPoint);
  if (op.getOutput().fileType == schema::TensorType::INT32) {
    if (matchUniformInt(layer.inputParameters.zeroPoint) != 0 ||
        layer.weightParameters.zeroPoint)
      return op.error()
             << "with an int32 output the zero points must be 0: some of "
                "TFLite's kernels subtract them, and some do not";
    return accumulator;
  }
  return layer.finish(accumulator, Precision::SingleProduct);
}

ArrayRef<Rule> tflite::getContractionRules() {
  static constexpr Rule kRules[] = {
      {"BATCH_MATMUL", "DA??", importBatchMatMul, kFloat | kInt8 | kInt16},
      {"CONV_2D", "DAa?", importConvolution<schema::Conv2DOptions>, kReal},
      {"DEPTHWISE_CONV_2D", "DAa?",
       importConvolution<schema::DepthwiseConv2DOptions>, kReal},
      {"FULLY_CONNECTED", "DAa?", importFullyConnected, kReal | kBlockwise},
      {"TRANSPOSE_CONV", "AADa??", importTransposeConv, kReal}};
  return kRules;
}
