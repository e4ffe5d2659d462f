//===- PoolingRules.cpp - Pools -------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arithmetic.h"
#include "Parameters.h"
#include "Rules.h"
#include "Window.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

static FailureOr<Window> readPoolWindow(NodeContext &node) {
  FailureOr<Window> window = Window::read(
      node, node.input(0), node.getInts("kernel_shape"),
      node.getFlag("channels_last"), node.getStrictFlag("ceil_mode"));
  if (failed(window))
    return failure();
  // A window that lies wholly in the padding would have no value.
  for (size_t side = 0; side < 4; ++side)
    if (window->declaredPadding[side] >
        (window->kernel[side % 2] - 1) * window->dilations[side % 2])
      return node.error() << "the padding must be smaller than the window";
  return window;
}

static FailureOr<RankedTensorType> getPooledType(NodeContext &node,
                                                 const Window &window) {
  int64_t channels = shapeOf(window.image)[window.getChannelAxis()];
  return node.getResultType(window.getResultShape(channels),
                            elementOf(window.image));
}

static FailureOr<Value> importMaxPool(NodeContext &node) {
  node.ignore({"storage_order"});
  FailureOr<Window> window = readPoolWindow(node);
  if (failed(window))
    return failure();
  FailureOr<RankedTensorType> type = getPooledType(node, *window);
  if (failed(type))
    return failure();
  return window->restoreRank(
      node, node.create<MaxPoolOp>(*type, window->image, window->kernel,
                                   window->strides, window->dilations,
                                   window->padding, window->getLayout()));
}

static FailureOr<Value> importAveragePool(NodeContext &node,
                                          RealOperands operands) {
  FailureOr<Window> window = readPoolWindow(node);
  if (failed(window))
    return failure();
  FailureOr<RankedTensorType> type = getPooledType(node, *window);
  if (failed(type))
    return failure();
  Shape counted =
      node.getFlag("count_include_pad") ? window->declaredPadding : Shape(4, 0);
  operands.input = window->image;
  return window->restoreRank(
      node, operands.create<AvgPoolOp>(node, type->getShape(), window->kernel,
                                       window->strides, window->dilations,
                                       window->padding, window->getLayout(),
                                       counted));
}

static FailureOr<Shape> getSpatialAxes(NodeContext &node) {
  int64_t rank = rankOf(node.input(0));
  if (rank < 3)
    return node.error() << "the input must have a spatial dimension, not shape "
                        << formatShape(shapeOf(node.input(0)));
  return node.getFlag("channels_last") ? getAxisRange(1, rank - 1)
                                       : getAxisRange(2, rank);
}

static FailureOr<Value> importGlobalAveragePool(NodeContext &node,
                                                RealOperands operands) {
  FailureOr<Shape> axes = getSpatialAxes(node);
  if (failed(axes))
    return failure();
  return operands.create<MeanOp>(
      node, getReducedShape(shapeOf(operands.input), *axes), *axes);
}

static FailureOr<Value> importGlobalMaxPool(NodeContext &node) {
  FailureOr<Shape> axes = getSpatialAxes(node);
  if (failed(axes))
    return failure();
  return emitReduce(node.builder, node.loc, node.input(0), Reduction::Max,
                    *axes, /*keepDims=*/true);
}

ArrayRef<Rule> onnx::getPoolingRules() {
  static constexpr Rule kRules[] = {
      {"AveragePool", "F", importFloat<importAveragePool>},
      {"GlobalAveragePool", "F", importFloat<importGlobalAveragePool>},
      {"GlobalMaxPool", "F", importGlobalMaxPool},
      {"MaxPool", "N", importMaxPool},
      {"com.microsoft.QLinearAveragePool", "QStSt",
       importQLinear<importAveragePool>},
      {"com.microsoft.QLinearGlobalAveragePool", "QStSt",
       importQLinear<importGlobalAveragePool>},
  };
  return kRules;
}
