//===- Gather.cpp - Reads at computed positions ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "QNN/Target/Import/Emitters.h"
#include "QNN/Target/Import/Limits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::qnn;

Value qnn::emitGenerate(OpBuilder &builder, Location loc, RankedTensorType type,
                        IndexedBuilder body) {
  if (type.getNumElements() == 0)
    return emitSplat(builder, loc, type, 0);
  Value init = tensor::EmptyOp::create(builder, loc, type.getShape(),
                                       getSignless(type.getElementType()));
  auto generic = linalg::GenericOp::create(
      builder, loc, init.getType(), ValueRange(), init,
      builder.getMultiDimIdentityMap(type.getRank()),
      SmallVector<utils::IteratorType>(type.getRank(),
                                       utils::IteratorType::parallel),
      [&](OpBuilder &b, Location loc, ValueRange) {
        SmallVector<Value> indices;
        for (int64_t dimension : llvm::seq(type.getRank()))
          indices.push_back(linalg::IndexOp::create(b, loc, dimension));
        linalg::YieldOp::create(b, loc, body(b, loc, indices));
      });
  return createBitcast(builder, loc, generic.getResult(0),
                       type.getElementType());
}

/// Checks indices whose i-th element selects from `extents[i % size]`.
static LogicalResult checkIndices(Location loc, Value indices,
                                  ArrayRef<int64_t> extents) {
  RankedTensorType type = getTensorType(indices);
  if (!type.getElementType().isSignlessInteger() ||
      type.getElementTypeBitWidth() < 8)
    return emitError(loc) << "indices must be signed integers, not " << type;
  if (type.getNumElements() != 0 && llvm::is_contained(extents, 0))
    return emitError(loc) << "cannot gather from an empty dimension";
  std::optional<TensorData> constant = matchConstant(indices);
  for (int64_t i = 0; constant && i < constant->size(); ++i) {
    int64_t index = constant->getInt(i), extent = extents[i % extents.size()];
    if (index < -extent || index >= extent)
      return emitError(loc) << "index " << index
                            << " is out of range for a dimension of " << extent;
  }
  return success();
}

/// Reads `indices` at `position`, and brings the value inside `extent`.
static Value readIndex(OpBuilder &b, Location loc, Value indices,
                       ValueRange position, int64_t extent) {
  Value index = tensor::ExtractOp::create(b, loc, indices, position);
  if (index.getType().getIntOrFloatBitWidth() < 32)
    index = arith::ExtSIOp::create(b, loc, b.getI32Type(), index);
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIntOp::create(b, loc, index.getType(), value);
  };
  Value zero = constant(0);
  Value isNegative =
      arith::CmpIOp::create(b, loc, arith::CmpIPredicate::slt, index, zero);
  index = arith::SelectOp::create(
      b, loc, isNegative,
      arith::AddIOp::create(b, loc, index, constant(extent)), index);
  index = arith::MaxSIOp::create(b, loc, index, zero);
  index = arith::MinSIOp::create(b, loc, index, constant(extent - 1));
  return arith::IndexCastOp::create(b, loc, b.getIndexType(), index);
}

using PositionBuilder =
    function_ref<SmallVector<Value>(OpBuilder &, ValueRange)>;

/// A tensor of `shape` that reads `input` wherever `getPosition` says.
static FailureOr<Value> createReader(OpBuilder &builder, Location loc,
                                     Value input, ArrayRef<int64_t> shape,
                                     PositionBuilder getPosition) {
  if (failed(checkShape(loc, shape)))
    return failure();
  RankedTensorType type = getTensorType(input).clone(shape);
  Value source =
      createBitcast(builder, loc, input, getSignless(type.getElementType()));
  return emitGenerate(
      builder, loc, type, [&](OpBuilder &b, Location loc, ValueRange at) {
        return tensor::ExtractOp::create(b, loc, source, getPosition(b, at));
      });
}

static LogicalResult refuseShapes(Location loc, Value input, Value indices) {
  return emitError(loc) << "indices of shape "
                        << formatShape(getTensorType(indices).getShape())
                        << " do not fit an input of shape "
                        << formatShape(getTensorType(input).getShape());
}

FailureOr<Value> qnn::emitGather(OpBuilder &builder, Location loc, Value input,
                                 Value indices, int64_t axis,
                                 int64_t batchDims) {
  ArrayRef<int64_t> from = getTensorType(input).getShape();
  RankedTensorType indexType = getTensorType(indices);
  FailureOr<int64_t> checked =
      checkAxis(loc, axis, getTensorType(input).getRank());
  if (failed(checked) || failed(checkIndices(loc, indices, from[*checked])))
    return failure();
  axis = *checked;
  batchDims = normalizeAxis(batchDims, indexType.getRank());
  if (batchDims < 0 || batchDims > std::min(axis, indexType.getRank()) ||
      from.take_front(batchDims) != indexType.getShape().take_front(batchDims))
    return refuseShapes(loc, input, indices);
  ArrayRef<int64_t> picked = indexType.getShape().drop_front(batchDims);
  SmallVector<int64_t> shape(from.take_front(axis));
  llvm::append_range(shape, picked);
  llvm::append_range(shape, from.drop_front(axis + 1));

  // One constant index is a slice, which needs no arithmetic to run.
  std::optional<TensorData> constant = matchConstant(indices);
  if (constant && constant->size() == 1) {
    SmallVector<SliceRange> ranges = getWholeRanges(from);
    ranges[axis] = {normalizeAxis(constant->getInt(0), from[axis]), 1};
    return emitReshape(builder, loc, *emitSlice(builder, loc, input, ranges),
                       shape);
  }
  return createReader(
      builder, loc, input, shape, [&](OpBuilder &b, ValueRange at) {
        SmallVector<Value> where(at.take_front(batchDims));
        llvm::append_range(where, at.slice(axis, picked.size()));
        SmallVector<Value> position(at.take_front(axis));
        position.push_back(readIndex(b, loc, indices, where, from[axis]));
        llvm::append_range(position, at.drop_front(axis + picked.size()));
        return position;
      });
}

FailureOr<Value> qnn::emitGatherND(OpBuilder &builder, Location loc,
                                   Value input, Value indices,
                                   int64_t batchDims) {
  RankedTensorType type = getTensorType(input);
  ArrayRef<int64_t> from = type.getShape();
  ArrayRef<int64_t> indexShape = getTensorType(indices).getShape();
  if (batchDims < 0 || batchDims >= getTensorType(indices).getRank() ||
      indexShape.back() < 1 || batchDims + indexShape.back() > type.getRank() ||
      from.take_front(batchDims) != indexShape.take_front(batchDims))
    return refuseShapes(loc, input, indices);
  ArrayRef<int64_t> extents = from.slice(batchDims, indexShape.back());
  if (failed(checkIndices(loc, indices, extents)))
    return failure();
  size_t outerRank = indexShape.size() - 1;
  SmallVector<int64_t> shape(indexShape.drop_back());
  llvm::append_range(shape, from.drop_front(batchDims + extents.size()));
  return createReader(
      builder, loc, input, shape, [&](OpBuilder &b, ValueRange at) {
        SmallVector<Value> position(at.take_front(batchDims));
        for (int64_t i : llvm::seq(indexShape.back())) {
          SmallVector<Value> where(at.take_front(outerRank));
          where.push_back(arith::ConstantIndexOp::create(b, loc, i));
          position.push_back(readIndex(b, loc, indices, where, extents[i]));
        }
        llvm::append_range(position, at.drop_front(outerRank));
        return position;
      });
}

FailureOr<Value> qnn::emitGatherElements(OpBuilder &builder, Location loc,
                                         Value input, Value indices,
                                         int64_t axis) {
  RankedTensorType type = getTensorType(input);
  ArrayRef<int64_t> from = type.getShape();
  ArrayRef<int64_t> shape = getTensorType(indices).getShape();
  FailureOr<int64_t> checked = checkAxis(loc, axis, type.getRank());
  if (failed(checked) || failed(checkIndices(loc, indices, from[*checked])))
    return failure();
  axis = *checked;
  if (shape.size() != from.size() ||
      llvm::any_of(llvm::seq(type.getRank()),
                   [&](int64_t i) { return i != axis && shape[i] > from[i]; }))
    return refuseShapes(loc, input, indices);
  return createReader(
      builder, loc, input, shape, [&](OpBuilder &b, ValueRange at) {
        SmallVector<Value> position(at);
        position[axis] = readIndex(b, loc, indices, at, from[axis]);
        return position;
      });
}
