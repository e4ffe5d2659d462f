//===- QuantizationRules.cpp - Conversions and QLinear arithmetic ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arithmetic.h"
#include "GraphImporter.h"
#include "Parameters.h"
#include "Rules.h"
#include "Tensors.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

namespace {
/// The parameters of QuantizeLinear and DequantizeLinear.
struct LinearParameters : Parameters {
  int64_t axis = -1;
  int64_t blockSize = 0;
};
} // namespace

static FailureOr<LinearParameters>
getBlockedParameters(NodeContext &node, int64_t axis, int64_t blockSize) {
  Value scale = node.input(1), zeroPoint = widenZeroPoint(node, node.input(2));
  Shape blocks(shapeOf(node.input(0)));
  blockSize = std::min(blockSize, std::max<int64_t>(blocks[axis], 1));
  blocks[axis] = llvm::divideCeilSigned(blocks[axis], blockSize);
  for (Value parameter : {scale, zeroPoint})
    if (parameter && shapeOf(parameter) != ArrayRef(blocks))
      return node.error() << "blocks of " << blockSize
                          << " need parameters of shape " << formatShape(blocks)
                          << ", not " << formatShape(shapeOf(parameter));
  if (!zeroPoint)
    zeroPoint =
        emitSplat(node.builder, node.loc,
                  RankedTensorType::get(blocks, node.builder.getI32Type()), 0);
  return LinearParameters{{scale, zeroPoint}, axis, blockSize};
}

static FailureOr<LinearParameters> getLinearParameters(NodeContext &node) {
  int64_t axis = node.getInt("axis", 1), channels = 1;
  int64_t blockSize = node.getInt("block_size", 0);
  if (blockSize < 0)
    return node.error() << "block_size is negative";
  if (sizeOf(node.input(1)) == 1) {
    axis = -1;
  } else {
    FailureOr<int64_t> checked =
        checkAxis(node.loc, axis, rankOf(node.input(0)));
    if (failed(checked))
      return failure();
    axis = *checked;
    if (blockSize > 0)
      return getBlockedParameters(node, axis, blockSize);
    channels = shapeOf(node.input(0))[axis];
  }
  // Only blocked formats keep a sign, or a block of zeros, in the scale.
  if (failed(node.checkScaleValues(node.input(1))))
    return failure();
  FailureOr<Parameters> parameters = getParameters(node, 1, channels);
  if (failed(parameters))
    return failure();
  return LinearParameters{*parameters, axis};
}

/// The type that an attribute names, or `fallback` if it is absent or 0.
static FailureOr<Type> getTypeAttribute(NodeContext &node, StringRef name,
                                        Type fallback) {
  auto type = static_cast<DataType>(node.getInt(name, 0));
  if (type == DataType::Undefined)
    return fallback;
  return getElementType(node.loc, type);
}

static LogicalResult checkFloatAttribute(NodeContext &node, StringRef name) {
  auto type = static_cast<DataType>(node.getInt(name, 0));
  if (type == DataType::Undefined || type == DataType::Float)
    return success();
  return node.error() << name << " must be float32";
}

static LogicalResult checkStorageType(NodeContext &node, Type type) {
  if (type.isInteger(4) || type.isInteger(8) || type.isInteger(16) ||
      type.isSignlessInteger(32))
    return success();
  return node.error() << type << " is not a quantized type";
}

static FailureOr<Value> importQuantizeLinear(NodeContext &node) {
  // Only 8-bit floats may do other than saturate.
  node.ignore({"saturate"});
  FailureOr<Type> element = getTypeAttribute(
      node, "output_dtype", node.builder.getIntegerType(8, /*isSigned=*/false));
  if (failed(element) || failed(checkFloatAttribute(node, "precision")))
    return failure();
  if (node.input(2))
    element = elementOf(node.input(2));
  if (failed(checkStorageType(node, *element)))
    return failure();
  FailureOr<LinearParameters> to = getLinearParameters(node);
  if (failed(to))
    return failure();
  Value input =
      emitCast(node.builder, node.loc, node.input(0), elementOf(to->scale));
  return noteParameters(
      node,
      node.create<QuantizeOp>(getTensorType(input).clone(*element), input,
                              to->scale, to->zeroPoint, Convention::ONNX,
                              to->axis, to->blockSize),
      *to);
}

static FailureOr<Value> importDequantizeLinear(NodeContext &node) {
  Value input = node.input(0);
  if (failed(checkStorageType(node, elementOf(input))) ||
      failed(checkFloatAttribute(node, "output_dtype")))
    return failure();
  FailureOr<LinearParameters> from = getLinearParameters(node);
  if (failed(from))
    return failure();
  noteParameters(node, input, *from);
  return node
      .create<DequantizeOp>(getTensorType(input).clone(elementOf(from->scale)),
                            input, from->scale, from->zeroPoint, from->axis,
                            from->blockSize)
      .getResult();
}

static FailureOr<Value> importDynamicQuantizeLinear(NodeContext &node) {
  DynamicQuantizeOp op = emitDynamicQuantize(node, node.input(0));
  Value zeroPoint = emitCast(node.builder, node.loc, op.getZeroPoint(),
                             elementOf(op.getResult()));
  node.getState().wideZeroPoints[zeroPoint] = op.getZeroPoint();
  node.setOutput(1, op.getScale());
  node.setOutput(2, zeroPoint);
  return op.getResult();
}

/// The tensor at input `index`, with the parameters that follow it.
static FailureOr<std::pair<Value, Parameters>> getOperand(NodeContext &node,
                                                          size_t index) {
  FailureOr<Parameters> parameters = getParameters(node, index + 1);
  if (failed(parameters))
    return failure();
  return std::pair(noteParameters(node, node.input(index), *parameters),
                   *parameters);
}

/// Whether `value` is broadcast along the innermost axis of `shape` that is
/// longer than 1.
static bool isInnermostBroadcast(Value value, ArrayRef<int64_t> shape) {
  for (auto [own, full] :
       llvm::zip(llvm::reverse(shapeOf(value)), llvm::reverse(shape)))
    if (full != 1)
      return own == 1;
  return true;
}

template <typename OpTy>
static FailureOr<Value> importQLinearBinary(NodeContext &node) {
  auto shape = node.getBroadcastShape({node.input(0), node.input(3)});
  auto lhs = getOperand(node, 0), rhs = getOperand(node, 3);
  auto output = getParameters(node, 6);
  if (failed(shape) || failed(lhs) || failed(rhs) || failed(output))
    return failure();
  // ONNX Runtime's kernel can broadcast only its second operand, and its sum
  // depends on their order.
  if (isInnermostBroadcast(lhs->first, *shape))
    std::swap(lhs, rhs);
  return noteParameters(
      node,
      node.create<OpTy>(getTensorType(lhs->first).clone(*shape), lhs->first,
                        rhs->first, lhs->second.scale, lhs->second.zeroPoint,
                        rhs->second.scale, rhs->second.zeroPoint, output->scale,
                        output->zeroPoint, Convention::ONNX),
      *output);
}

static FailureOr<Value> importQLinearConcat(NodeContext &node) {
  SmallVector<Value> inputs, scales, zeroPoints;
  for (size_t index = 2; index < node.getInputs().size(); index += 3) {
    auto operand = getOperand(node, index);
    if (failed(operand))
      return failure();
    inputs.push_back(operand->first);
    scales.push_back(operand->second.scale);
    zeroPoints.push_back(operand->second.zeroPoint);
  }
  int64_t axis = node.getInt("axis", 0);
  auto shape = getConcatShape(node.loc, inputs, axis);
  auto output = getParameters(node, 0);
  if (failed(shape) || failed(output))
    return failure();
  return noteParameters(
      node,
      node.create<ConcatenateOp>(getTensorType(inputs[0]).clone(*shape), inputs,
                                 scales, zeroPoints, output->scale,
                                 output->zeroPoint, Convention::ONNX,
                                 normalizeAxis(axis, rankOf(inputs[0]))),
      *output);
}

static FailureOr<Value> importQLinearWhere(NodeContext &node) {
  auto lhs = getOperand(node, 1), rhs = getOperand(node, 4);
  auto output = getParameters(node, 7);
  if (failed(lhs) || failed(rhs) || failed(output) ||
      failed(node.getBroadcastShape({node.input(0), lhs->first, rhs->first})))
    return failure();
  auto rescale = [&](Value value, const Parameters &from) -> Value {
    Value real = node.create<DequantizeOp>(
        getTensorType(value).clone(elementOf(from.scale)), value, from.scale,
        from.zeroPoint);
    return node.create<QuantizeOp>(value.getType(), real, output->scale,
                                   output->zeroPoint, Convention::ONNX);
  };
  Value then = rescale(lhs->first, lhs->second);
  Value otherwise = rescale(rhs->first, rhs->second);
  return noteParameters(node, emitSelect(node, node.input(0), then, otherwise),
                        *output);
}

ArrayRef<Rule> onnx::getQuantizationRules() {
  static constexpr Rule kRules[] = {
      {"DequantizeLinear", "AFt", importDequantizeLinear},
      {"DynamicQuantizeLinear", "F", importDynamicQuantizeLinear},
      {"QuantizeLinear", "NSa", importQuantizeLinear},
      {"com.microsoft.DequantizeLinear", "AFt", importDequantizeLinear},
      {"com.microsoft.QLinearAdd", "QStTStSt", importQLinearBinary<AddOp>},
      {"com.microsoft.QLinearConcat", "SQTST*TST", importQLinearConcat},
      {"com.microsoft.QLinearMul", "QStTStSt", importQLinearBinary<MulOp>},
      {"com.microsoft.QLinearWhere", "BQSTTSTST", importQLinearWhere},
      {"com.microsoft.QuantizeLinear", "NSa", importQuantizeLinear},
  };
  return kRules;
}
