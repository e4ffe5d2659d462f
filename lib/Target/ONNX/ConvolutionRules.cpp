//===- ConvolutionRules.cpp - Convolutions --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Parameters.h"
#include "Rules.h"
#include "Window.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

namespace {
struct Convolution {
  Window window;
  Value accumulator;
};

/// The positions of the inputs that differ between the ops. Any other position
/// stands for an absent input.
struct ConvolutionInputs {
  static constexpr size_t kAbsent = SIZE_MAX;

  size_t weights;
  size_t bias = kAbsent;
  size_t inputZeroPoint = kAbsent;
  size_t weightZeroPoint = kAbsent;
};
} // namespace

/// The weights' spatial sizes, checked against the input and the attributes.
static FailureOr<Shape> getKernel(NodeContext &node, Value weights) {
  if (failed(checkImageRank(node, node.input(0))))
    return failure();
  if (rankOf(weights) != rankOf(node.input(0)))
    return node.error() << "the weights must have the input's rank, not shape "
                        << formatShape(shapeOf(weights));
  Shape kernel(shapeOf(weights).drop_front(2));
  if (node.getInts("kernel_shape", kernel) != kernel)
    return node.error() << "kernel_shape disagrees with weights of shape "
                        << formatShape(shapeOf(weights));
  return kernel;
}

static Value reshapeWeights(NodeContext &node, Value weights,
                            const Window &window) {
  return node.reshape(weights, {shapeOf(weights)[0], shapeOf(weights)[1],
                                window.kernel[0], window.kernel[1]});
}

static FailureOr<Value> addBias(NodeContext &node, Value accumulator,
                                Value bias, int64_t axis) {
  if (!bias)
    return accumulator;
  int64_t channels = shapeOf(accumulator)[axis];
  if (sizeOf(bias) != channels || elementOf(bias) != elementOf(accumulator))
    return node.error() << "the bias must be " << channels << " values of "
                        << elementOf(accumulator) << ", not " << bias.getType();
  return node
      .create<BiasAddOp>(accumulator.getType(), accumulator,
                         node.reshape(bias, {channels}), axis)
      .getResult();
}

static LogicalResult checkGroups(NodeContext &node, int64_t groups,
                                 Value weights, bool fitsInput) {
  if (groups > 0 && shapeOf(weights)[0] % groups == 0 && fitsInput)
    return success();
  return node.error() << "weights of shape " << formatShape(shapeOf(weights))
                      << " in " << groups
                      << " groups do not fit an input of shape "
                      << formatShape(shapeOf(node.input(0)));
}

static FailureOr<Convolution> emitConvolution(NodeContext &node,
                                              const ConvolutionInputs &inputs) {
  Value weights = node.input(inputs.weights);
  FailureOr<Shape> kernel = getKernel(node, weights);
  if (failed(kernel))
    return failure();
  FailureOr<Window> window =
      Window::read(node, node.input(0), *kernel, node.getFlag("channels_last"));
  if (failed(window))
    return failure();
  int64_t axis = window->getChannelAxis(), groups = node.getInt("group", 1);
  int64_t depth = shapeOf(window->image)[axis], filters = shapeOf(weights)[0];
  if (failed(checkGroups(node, groups, weights,
                         groups > 0 && groups <= depth &&
                             shapeOf(weights)[1] * groups == depth)))
    return failure();

  Type element = elementOf(weights).isF32() ? elementOf(weights)
                                            : node.builder.getI32Type();
  auto type = node.getResultType(window->getResultShape(filters), element);
  auto inputZeroPoint = getZeroPoint(node, inputs.inputZeroPoint);
  auto weightZeroPoint = getZeroPoint(node, inputs.weightZeroPoint, filters);
  if (failed(type) || failed(inputZeroPoint) || failed(weightZeroPoint))
    return failure();
  Value sum = node.create<Conv2DOp>(
      *type, window->image, reshapeWeights(node, weights, *window),
      *inputZeroPoint, *weightZeroPoint, window->strides, window->dilations,
      window->padding, groups, window->getLayout(), "OIHW");
  FailureOr<Value> biased = addBias(node, sum, node.input(inputs.bias), axis);
  if (failed(biased))
    return failure();
  return Convolution{*window, *biased};
}

static FailureOr<Value> importUnscaled(NodeContext &node,
                                       const ConvolutionInputs &inputs) {
  FailureOr<Convolution> convolution = emitConvolution(node, inputs);
  if (failed(convolution))
    return failure();
  return convolution->window.restoreRank(node, convolution->accumulator);
}

static FailureOr<Value> importConv(NodeContext &node) {
  return importUnscaled(node, {1, 2});
}

static FailureOr<Value> importConvInteger(NodeContext &node) {
  return importUnscaled(node, {1, ConvolutionInputs::kAbsent, 2, 3});
}

static FailureOr<Value> importQLinearConv(NodeContext &node) {
  FailureOr<Convolution> convolution = emitConvolution(node, {3, 8, 2, 5});
  if (failed(convolution))
    return failure();
  auto input = getParameters(node, 1);
  auto weightScale =
      shapeParameter(node, node.input(4), shapeOf(node.input(3))[0]);
  auto output = getParameters(node, 6);
  if (failed(input) || failed(weightScale) || failed(output))
    return failure();
  noteParameters(node, node.input(0), *input);
  const Window &window = convolution->window;
  Value result = emitRequantize(
      node, convolution->accumulator, input->scale, *weightScale, *output,
      getOutputElement(node, 7), window.getChannelAxis());
  return noteParameters(node, window.restoreRank(node, result), *output);
}

static FailureOr<Value> importConvTranspose(NodeContext &node) {
  Value weights = node.input(1);
  FailureOr<Shape> kernel = getKernel(node, weights);
  if (failed(kernel))
    return failure();
  auto window = Window::readTransposed(node, node.input(0), *kernel);
  if (failed(window))
    return failure();
  int64_t groups = node.getInt("group", 1), depth = shapeOf(window->image)[1];
  if (failed(checkGroups(node, groups, weights,
                         groups <= depth && shapeOf(weights)[0] == depth)))
    return failure();
  auto type = node.getResultType(
      window->getResultShape(shapeOf(weights)[1] * groups), elementOf(weights));
  if (failed(type))
    return failure();
  Value sum = node.create<Conv2DTransposeOp>(
      *type, window->image, reshapeWeights(node, weights, *window), Value(),
      Value(), window->strides, window->dilations, window->padding, groups,
      "NCHW", "IOHW", window->outputPadding);
  FailureOr<Value> biased = addBias(node, sum, node.input(2), 1);
  if (failed(biased))
    return failure();
  return window->restoreRank(node, *biased);
}

ArrayRef<Rule> onnx::getConvolutionRules() {
  static constexpr Rule kRules[] = {
      {"Conv", "FFf", importConv},
      {"ConvInteger", "QQqq", importConvInteger},
      {"ConvTranspose", "FFf", importConvTranspose},
      {"QLinearConv", "QStQStSqi", importQLinearConv},
      {"com.microsoft.QLinearConv", "QStQStSqi", importQLinearConv},
  };
  return kRules;
}
