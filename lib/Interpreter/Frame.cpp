//===- Frame.cpp - The values of one running function ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Frame.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::interpreter;

static constexpr uint64_t kMaxTensorBytes = uint64_t{1} << 31;
static constexpr int64_t kMaxFoldedIterations = 1 << 20;

bool interpreter::isSupportedElement(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return llvm::isPowerOf2_32(integer.getWidth()) && integer.getWidth() <= 64;
  return type.isIndex() || type.isF32() || type.isF64();
}

Tensors Frame::get(ValueRange range) const {
  return llvm::to_vector(
      llvm::map_range(range, [&](Value value) { return get(value); }));
}

int64_t Frame::getIndex(OpFoldResult index) const {
  if (auto value = dyn_cast<Value>(index))
    return get(value).getInt(0);
  return cast<IntegerAttr>(cast<Attribute>(index)).getInt();
}

Shape Frame::getIndices(ArrayRef<OpFoldResult> indices) const {
  return llvm::map_to_vector(
      indices, [&](OpFoldResult index) { return getIndex(index); });
}

void Frame::set(ValueRange range, ArrayRef<TensorData> data) {
  for (auto [value, elements] : llvm::zip_equal(range, data))
    set(value, elements);
}

InFlightDiagnostic Frame::emitError(Operation *op) const {
  // Operation::emitOpError would print the op, with all its weights.
  InFlightDiagnostic error = mlir::emitError(op->getLoc());
  if (run.purpose == Purpose::Folding)
    error.abandon();
  error << "'" << op->getName() << "' op ";
  return error;
}

InFlightDiagnostic Frame::emitUnsupported(Operation *op) const {
  return emitError(op) << "is not supported by the interpreter";
}

LogicalResult Frame::countIteration() {
  return success(run.purpose == Purpose::Running ||
                 ++run.iterations <= kMaxFoldedIterations);
}

static LogicalResult checkSize(const Frame &frame, Value result,
                               ArrayRef<int64_t> shape) {
  uint64_t bytes = getElementBytes(getElementTypeOrSelf(result));
  for (int64_t size : shape) {
    if (size < 0)
      return frame.emitError(result.getDefiningOp()) << "has a negative size";
    bytes = llvm::SaturatingMultiply<uint64_t>(bytes, size ? size : 1);
  }
  if (bytes > kMaxTensorBytes)
    return frame.emitError(result.getDefiningOp())
           << "has a result above the interpreter's limit of 2 GiB";
  return success();
}

FailureOr<TensorData> Frame::allocate(Value result,
                                      ArrayRef<int64_t> shape) const {
  if (failed(checkSize(*this, result, shape)))
    return failure();
  return TensorData::zeros(
      RankedTensorType::get(shape, getElementTypeOrSelf(result)));
}

static LogicalResult executeConstant(Operation *op, Frame &frame) {
  Value result = op->getResult(0);
  Attribute attribute;
  if (!matchPattern(op, m_Constant(&attribute)))
    return frame.emitUnsupported(op);
  if (isa<IntegerAttr, FloatAttr>(attribute))
    attribute = DenseElementsAttr::get(
        RankedTensorType::get({}, result.getType()), attribute);
  auto splat = dyn_cast<SplatElementsAttr>(attribute);
  if (splat && failed(checkSize(frame, result, splat.getType().getShape())))
    return failure();
  std::optional<TensorData> data = TensorData::fromAttribute(attribute);
  if (!data)
    return frame.emitError(op) << "has no elements that can be read";
  frame.set(result, *data);
  return success();
}

LogicalResult Frame::execute(Operation *op) {
  for (Type type : op->getResultTypes()) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!isSupportedElement(tensor ? tensor.getElementType() : type))
      return emitUnsupported(op) << " on " << type;
  }
  if (op->hasTrait<OpTrait::ConstantLike>())
    return executeConstant(op, *this);
  if (isa<FusedOp>(op))
    return executeControlFlowOp(op, *this);
  auto *executor =
      StringSwitch<decltype(&executeQNNOp)>(op->getName().getDialectNamespace())
          .Case("qnn", executeQNNOp)
          .Case("tensor", executeTensorOp)
          .Case("linalg", executeLinalgOp)
          .Case("affine", executeAffineOp)
          .Cases({"arith", "math"}, executeElementwiseOp)
          .Default(executeControlFlowOp);
  return executor(op, *this);
}

FailureOr<Tensors> Frame::execute(Region &region,
                                  ArrayRef<TensorData> arguments) {
  if (!region.hasOneBlock())
    return emitError(region.getParentOp())
           << "needs a body of one block to be interpreted";
  Block &block = region.front();
  set(block.getArguments(), arguments);
  for (Operation &op : block.without_terminator()) {
    if (failed(execute(&op)))
      return failure();
    // Most activations have one use; freeing them bounds a network's memory.
    for (Value operand : op.getOperands())
      if (operand.hasOneUse() && operand.getParentBlock() == &block)
        values.erase(operand);
  }
  return get(block.getTerminator()->getOperands());
}
