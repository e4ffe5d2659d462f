//===- TensorOps.cpp - Ops of the tensor dialect --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ScalarProgram.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::interpreter;

using Result = FailureOr<TensorData>;

static Shape getIndices(ValueRange values, const Frame &frame) {
  return frame.getIndices(SmallVector<OpFoldResult>(values));
}

/// A tensor for the result of `op`, whose type lacks `dynamicSizes`.
static Result allocate(Operation *op, ValueRange dynamicSizes,
                       const Frame &frame) {
  Value result = op->getResult(0);
  return frame.allocate(
      result, frame.getIndices(getMixedValues(getTensorType(result).getShape(),
                                              dynamicSizes, op->getContext())));
}

static Result makeScalar(Value result, int64_t bits, const Frame &frame) {
  Result scalar = frame.allocate(result, {});
  if (succeeded(scalar))
    scalar->setInt(0, bits);
  return scalar;
}

//===----------------------------------------------------------------------===//
// New tensors and single elements
//===----------------------------------------------------------------------===//

/// Sets the elements at which `isWanted` holds to what `body` yields there.
static LogicalResult generate(Block &body, TensorData &result, Frame &frame,
                              function_ref<bool(ArrayRef<int64_t>)> isWanted) {
  ScalarProgram program(body, frame);
  View view = View::dense(result.getShape());
  return tryEachPosition(result.getShape(), [&](ArrayRef<int64_t> position) {
    if (!isWanted(position))
      return success();
    for (auto [axis, index] : llvm::enumerate(position))
      program.setArgument(axis, index);
    if (failed(program.run(position)))
      return failure();
    writeBits(result, view.locate(position), program.getResult(0));
    return success();
  });
}

static Result run(tensor::GenerateOp op, Frame &frame) {
  Result result = allocate(op, op.getDynamicExtents(), frame);
  if (failed(result) || failed(generate(op.getBody().front(), *result, frame,
                                        [](auto) { return true; })))
    return failure();
  return result;
}

static Result run(tensor::EmptyOp op, Frame &frame) {
  return allocate(op, op.getDynamicSizes(), frame);
}

static Result run(tensor::SplatOp op, Frame &frame) {
  Result result = allocate(op, op.getDynamicSizes(), frame);
  if (succeeded(result))
    fill(*result, frame.get(op.getInput()));
  return result;
}

static Result run(tensor::FromElementsOp op, Frame &frame) {
  Result result = allocate(op, {}, frame);
  for (int64_t i = 0; succeeded(result) && i < result->size(); ++i)
    result->setInt(i, frame.get(op.getElements()[i]).getInt(0));
  return result;
}

static Result run(tensor::ExtractOp op, Frame &frame) {
  TensorData source = frame.get(op.getTensor());
  FailureOr<int64_t> index =
      locateElement(op, source, getIndices(op.getIndices(), frame), frame);
  if (failed(index))
    return failure();
  return makeScalar(op, source.getInt(*index), frame);
}

static Result run(tensor::InsertOp op, Frame &frame) {
  TensorData result = duplicate(frame.get(op.getDest()));
  FailureOr<int64_t> index =
      locateElement(op, result, getIndices(op.getIndices(), frame), frame);
  if (failed(index))
    return failure();
  result.setInt(*index, frame.get(op.getScalar()).getInt(0));
  return result;
}

static Result run(tensor::DimOp op, Frame &frame) {
  ArrayRef<int64_t> shape = frame.get(op.getSource()).getShape();
  auto axis = static_cast<size_t>(frame.getIndex(op.getIndex()));
  if (axis >= shape.size())
    return frame.emitError(op) << "asks for an axis that does not exist";
  return makeScalar(op, shape[axis], frame);
}

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

/// The first operand of `op` with another shape.
static Result reshape(Operation *op, ArrayRef<int64_t> shape,
                      const Frame &frame) {
  TensorData source = frame.get(op->getOperand(0));
  uint64_t count = 1;
  for (int64_t size : shape)
    count = llvm::SaturatingMultiply<uint64_t>(count, size);
  RankedTensorType type = getTensorType(op->getResult(0));
  if (count != static_cast<uint64_t>(source.size()) ||
      llvm::any_of(shape, [](int64_t size) { return size < 0; }) ||
      failed(verifyCompatibleShape(shape, type.getShape())))
    return frame.emitError(op) << "cannot view " << source.getType() << " as "
                               << type << " with sizes [" << shape << "]";
  return source.viewAs(type.clone(shape));
}

static Result run(tensor::ReshapeOp op, Frame &frame) {
  TensorData sizes = frame.get(op.getShape());
  Shape shape;
  for (int64_t i = 0; i < sizes.size(); ++i)
    shape.push_back(sizes.getInt(i));
  return reshape(op, shape, frame);
}

static Result run(tensor::ExpandShapeOp op, Frame &frame) {
  return reshape(op, frame.getIndices(op.getMixedOutputShape()), frame);
}

static Result run(tensor::CollapseShapeOp op, Frame &frame) {
  ArrayRef<int64_t> source = frame.get(op.getSrc()).getShape();
  Shape shape;
  for (const ReassociationIndices &group : op.getReassociationIndices())
    shape.push_back(
        ShapedType::getNumElements(source.slice(group.front(), group.size())));
  return reshape(op, shape, frame);
}

static Result run(tensor::CastOp op, Frame &frame) {
  return reshape(op, frame.get(op.getSource()).getShape(), frame);
}

static Result run(tensor::BitcastOp op, Frame &frame) {
  TensorData source = frame.get(op.getSource());
  TensorData result =
      source.viewAs(source.getType().clone(op.getType().getElementType()));
  if (result.getType().getElementTypeBitWidth() >= 8)
    return result;
  // The spare bits of each byte follow the signedness.
  result = duplicate(result);
  for (int64_t i = 0; i < result.size(); ++i)
    result.setInt(i, result.getInt(i));
  return result;
}

//===----------------------------------------------------------------------===//
// Slices
//===----------------------------------------------------------------------===//

/// The part of `whole` that `op` names, or an error if it lies outside.
static FailureOr<View> getSlice(OffsetSizeAndStrideOpInterface op,
                                const TensorData &whole, const Frame &frame) {
  View view = View::dense(whole.getShape());
  for (auto [stride, extent, offset, size, step] :
       llvm::zip(view.strides, whole.getShape(),
                 frame.getIndices(op.getMixedOffsets()),
                 frame.getIndices(op.getMixedSizes()),
                 frame.getIndices(op.getMixedStrides()))) {
    if (size == 0)
      continue;
    int64_t last = 0;
    if (size < 0 || llvm::MulOverflow(size - 1, step, last) ||
        llvm::AddOverflow(last, offset, last) || std::min(offset, last) < 0 ||
        std::max(offset, last) >= extent)
      return frame.emitError(op)
             << "slice of " << size << " from " << offset << " in steps of "
             << step << " is out of range for size " << extent;
    view.offset += offset * stride;
    stride *= size == 1 ? 0 : step;
  }
  return view;
}

static Shape dropAxes(ArrayRef<int64_t> shape,
                      const llvm::SmallBitVector &dropped) {
  Shape result;
  for (auto [axis, size] : llvm::enumerate(shape))
    if (!dropped[axis])
      result.push_back(size);
  return result;
}

static Result run(tensor::ExtractSliceOp op, Frame &frame) {
  TensorData source = frame.get(op.getSource());
  FailureOr<View> slice = getSlice(op, source, frame);
  if (failed(slice))
    return failure();
  Shape sizes = frame.getIndices(op.getMixedSizes());
  Result result = frame.allocate(op, dropAxes(sizes, op.getDroppedDims()));
  if (succeeded(result))
    copyElements(sizes, source, *slice, *result, View::dense(sizes));
  return result;
}

static Result run(tensor::InsertSliceOp op, Frame &frame) {
  TensorData source = frame.get(op.getSource());
  TensorData result = duplicate(frame.get(op.getDest()));
  FailureOr<View> slice = getSlice(op, result, frame);
  if (failed(slice))
    return failure();
  Shape sizes = frame.getIndices(op.getMixedSizes());
  if (source.getShape() != ArrayRef(dropAxes(sizes, op.getDroppedDims())))
    return frame.emitError(op)
           << "got a source of another shape than the slice";
  copyElements(sizes, source, View::dense(sizes), result, *slice);
  return result;
}

static Result run(tensor::ConcatOp op, Frame &frame) {
  Tensors inputs = frame.get(op.getInputs());
  Shape shape(inputs.front().getShape());
  int64_t length = 0;
  for (const TensorData &input : inputs) {
    shape[op.getDim()] = input.getShape()[op.getDim()];
    if (input.getShape() != ArrayRef(shape))
      return frame.emitError(op) << "got operands of different shapes";
    length += shape[op.getDim()];
  }
  shape[op.getDim()] = length;
  Result result = frame.allocate(op, shape);
  if (succeeded(result))
    concatenate(inputs, static_cast<int64_t>(op.getDim()), *result);
  return result;
}

static Result run(tensor::PadOp op, Frame &frame) {
  TensorData source = frame.get(op.getSource());
  Shape low = frame.getIndices(op.getMixedLowPad());
  Shape high = frame.getIndices(op.getMixedHighPad());
  Shape shape(source.getShape());
  for (auto [size, before, after] : llvm::zip(shape, low, high)) {
    if (std::min(before, after) < 0 || std::max(before, after) > INT32_MAX)
      return frame.emitError(op) << "got padding that is out of range";
    size += before + after;
  }
  auto isPadding = [&](ArrayRef<int64_t> position) {
    for (size_t i = 0; i < position.size(); ++i)
      if (position[i] < low[i] || position[i] >= shape[i] - high[i])
        return true;
    return false;
  };
  Result result = frame.allocate(op, shape);
  if (failed(result) ||
      failed(generate(op.getRegion().front(), *result, frame, isPadding)))
    return failure();
  insertAt(source, low, *result);
  return result;
}

LogicalResult interpreter::executeTensorOp(Operation *op, Frame &frame) {
  for (Value operand : op->getOperands()) {
    auto type = dyn_cast<RankedTensorType>(operand.getType());
    if (type && type.getRank() != frame.get(operand).getType().getRank() &&
        !isa<tensor::BitcastOp, tensor::ReshapeOp>(op))
      return frame.emitError(op) << "got an operand of the wrong rank";
  }
  Result result =
      TypeSwitch<Operation *, Result>(op)
          .Case<tensor::BitcastOp, tensor::CastOp, tensor::CollapseShapeOp,
                tensor::ConcatOp, tensor::DimOp, tensor::EmptyOp,
                tensor::ExpandShapeOp, tensor::ExtractOp,
                tensor::ExtractSliceOp, tensor::FromElementsOp,
                tensor::GenerateOp, tensor::InsertOp, tensor::InsertSliceOp,
                tensor::PadOp, tensor::ReshapeOp, tensor::SplatOp>(
              [&](auto concrete) { return run(concrete, frame); })
          .Default([&](Operation *) { return frame.emitUnsupported(op); });
  if (failed(result))
    return failure();
  frame.set(op->getResult(0), *result);
  return success();
}
