//===- Window.cpp - Pooling and resizing ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Window.h"

#include "Rules.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tflite;

LogicalResult Window::place(SourceOp &op, ArrayRef<int64_t> image,
                            schema::Padding mode) {
  if (mode != schema::Padding::SAME && mode != schema::Padding::VALID)
    return op.emitError() << "unknown padding " << static_cast<int>(mode);
  SmallVector<int64_t> padded(image);
  for (int axis : {0, 1}) {
    int64_t extent = image[axis + 1], stride = strides[axis];
    if (size[axis] < 1 || stride < 1 || dilations[axis] < 1)
      return op.emitError() << "window " << formatShape(size) << ", strides "
                            << formatShape(strides) << " and dilations "
                            << formatShape(dilations) << " must be positive";
    int64_t span = ((size[axis] - 1) * dilations[axis]) + 1;
    int64_t covered = mode == schema::Padding::SAME ? 1 : span;
    if (extent < covered)
      return op.emitError() << "a window of " << span
                            << " does not fit a dimension of " << extent;
    steps[axis] = ((extent - covered) / stride) + 1;
    int64_t total =
        std::max<int64_t>(((steps[axis] - 1) * stride) + span - extent, 0);
    padding[axis] = total / 2;
    padding[axis + 2] = total - padding[axis];
    padded[axis + 1] += total;
  }
  return checkShape(op.loc, padded);
}

template <bool IsAverage>
static LogicalResult translatePool(SourceOp &op) {
  const auto &options = op.getOptions<schema::Pool2DOptions>();
  const Operand &input = op.getInput(0);
  ArrayRef<int64_t> shape = input.getShape();
  Window window = {{options.filter_height(), options.filter_width()},
                   {options.stride_h(), options.stride_w()}};
  if (failed(op.checkRank(0, 4)) ||
      failed(window.place(op, shape, options.padding())))
    return failure();
  auto type = RankedTensorType::get(
      {shape[0], window.steps[0], window.steps[1], shape[3]},
      input.getElementType());
  Value result;
  if (IsAverage) {
    Parameters from = op.createParameters(*input.tensor);
    Parameters to = op.createParameters(op.getOutput());
    result = AvgPoolOp::create(
        op.builder, op.loc, type, input.value, from.scale, from.zeroPoint,
        to.scale, to.zeroPoint, op.getConvention(), window.size, window.strides,
        window.dilations, window.padding);
  } else {
    result =
        MaxPoolOp::create(op.builder, op.loc, type, input.value, window.size,
                          window.strides, window.dilations, window.padding);
  }
  return op.defineActivated(result, options.fused_activation_function());
}

static LogicalResult defineResize(SourceOp &op, ResizeMode mode,
                                  Coordinates coordinates) {
  FailureOr<SmallVector<int64_t>> size = op.getInts(1);
  if (failed(size) || failed(op.checkRank(0, 4)))
    return failure();
  if (size->size() != 2 || (*size)[0] < 1 || (*size)[1] < 1)
    return op.emitError() << formatShape(*size) << " is not a height and width";
  RankedTensorType type = getTensorType(op.getValue(0));
  SmallVector<int64_t> shape(type.getShape());
  llvm::copy(*size, &shape[1]);
  if (failed(checkShape(op.loc, shape)))
    return failure();
  return op.define(Value(ResizeOp::create(
      op.builder, op.loc, type.clone(shape), op.getValue(0), mode, coordinates,
      Convention::TFLite, "NHWC", nullptr)));
}

template <typename Options>
static LogicalResult translateResize(SourceOp &op) {
  constexpr bool kIsBilinear =
      std::is_same_v<Options, schema::ResizeBilinearOptions>;
  const auto &options = op.getOptions<Options>();
  if (options.align_corners() && options.half_pixel_centers())
    return op.emitError()
           << "align_corners and half_pixel_centers exclude each other";
  if (options.align_corners())
    return defineResize(
        op, kIsBilinear ? ResizeMode::Bilinear : ResizeMode::NearestHalfUp,
        Coordinates::AlignCorners);
  Coordinates halfPixel =
      kIsBilinear ? Coordinates::HalfPixel : Coordinates::ShiftedHalfPixel;
  return defineResize(
      op, kIsBilinear ? ResizeMode::Bilinear : ResizeMode::NearestFloor,
      options.half_pixel_centers() ? halfPixel : Coordinates::Asymmetric);
}

ArrayRef<Rule> tflite::getWindowRules() {
  static constexpr Rule kRules[] = {
      {"AVERAGE_POOL_2D", translatePool<true>, kReal},
      {"MAX_POOL_2D", translatePool<false>, kReal},
      {"RESIZE_BILINEAR", translateResize<schema::ResizeBilinearOptions>, kReal,
       2},
      {"RESIZE_NEAREST_NEIGHBOR",
       translateResize<schema::ResizeNearestNeighborOptions>, kReal, 2}};
  return kRules;
}
