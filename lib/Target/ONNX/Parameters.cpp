//===- Parameters.cpp - Scales and zero points ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Parameters.h"

#include "GraphImporter.h"
#include "QNN/Target/Import/Emitters.h"
#include "QNN/Target/Import/Limits.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

Value onnx::widenZeroPoint(NodeContext &node, Value zeroPoint) {
  Type i32 = node.builder.getI32Type();
  if (!zeroPoint || elementOf(zeroPoint) == i32)
    return zeroPoint;
  if (Value wide = node.getState().wideZeroPoints.lookup(zeroPoint))
    return wide;
  std::optional<TensorData> narrow = node.tryConstant(zeroPoint);
  if (!narrow)
    return emitCast(node.builder, node.loc, zeroPoint, i32);
  TensorData wide = TensorData::zeros(narrow->getType().clone(i32));
  for (int64_t i = 0; i < wide.size(); ++i)
    wide.setInt(i, narrow->getInt(i));
  return node.constant(wide);
}

FailureOr<Value> onnx::shapeParameter(NodeContext &node, Value parameter,
                                      int64_t channels) {
  if (!parameter)
    return parameter;
  // PyTorch writes some parameters as small computations.
  parameter = node.fold(parameter);
  if (sizeOf(parameter) == 1)
    return node.reshape(parameter, {});
  if (sizeOf(parameter) == channels)
    return node.reshape(parameter, {channels});
  InFlightDiagnostic error = node.error();
  error << "a " << (elementOf(parameter).isF32() ? "scale" : "zero point")
        << " of shape " << formatShape(shapeOf(parameter))
        << " must have one element";
  if (channels != 1)
    error << " or " << channels;
  return error;
}

FailureOr<Value> onnx::getZeroPoint(NodeContext &node, size_t index,
                                    int64_t channels) {
  return shapeParameter(node, widenZeroPoint(node, node.input(index)),
                        channels);
}

FailureOr<Parameters> onnx::getParameters(NodeContext &node, size_t index,
                                          int64_t channels) {
  FailureOr<Value> scale = shapeParameter(node, node.input(index), channels);
  if (failed(scale))
    return failure();
  FailureOr<Value> zeroPoint = getZeroPoint(node, index + 1, channels);
  if (failed(zeroPoint))
    return failure();
  if (!*zeroPoint)
    zeroPoint = createIntParameter(node.builder, node.loc, 0);
  return Parameters{*scale, *zeroPoint};
}

Type onnx::getOutputElement(NodeContext &node, size_t index) {
  return elementOf(node.input(node.input(index) ? index : 0));
}

Value onnx::noteParameters(NodeContext &node, Value value,
                           const Parameters &parameters) {
  if (!parameters.scale || sizeOf(parameters.scale) != 1)
    return value;
  std::optional<float> scale = matchUniformFloat(parameters.scale);
  std::optional<int64_t> zeroPoint = matchUniformInt(parameters.zeroPoint);
  if (scale && zeroPoint)
    node.getState().quantization.try_emplace(
        value, KnownQuantization{*scale, static_cast<int32_t>(*zeroPoint)});
  return value;
}

Value onnx::emitRequantize(NodeContext &node, Value accumulator,
                           Value inputScale, Value weightScale,
                           const Parameters &output, Type element,
                           int64_t axis) {
  Value zero = createIntParameter(node.builder, node.loc, 0);
  return node.create<RequantizeOp>(
      getTensorType(accumulator).clone(element), accumulator, inputScale, zero,
      weightScale, output.scale, output.zeroPoint, Convention::ONNX, axis);
}

DynamicQuantizeOp onnx::emitDynamicQuantize(NodeContext &node, Value input) {
  OpBuilder &builder = node.builder;
  return node.create<DynamicQuantizeOp>(
      getTensorType(input).clone(builder.getIntegerType(8, /*isSigned=*/false)),
      RankedTensorType::get({}, builder.getF32Type()),
      RankedTensorType::get({}, builder.getI32Type()), input);
}

RealOperands RealOperands::ofFloat(NodeContext &node) {
  return {node.input(0), {}, {}, {}, elementOf(node.input(0))};
}

FailureOr<RealOperands> RealOperands::ofQLinear(NodeContext &node) {
  FailureOr<Parameters> from = getParameters(node, 1);
  if (failed(from))
    return failure();
  FailureOr<Parameters> to = getParameters(node, 3);
  if (failed(to))
    return failure();
  return RealOperands{
      noteParameters(node, node.input(0), *from), *from, *to,
      ConventionAttr::get(node.builder.getContext(), Convention::ONNX),
      getOutputElement(node, 4)};
}
