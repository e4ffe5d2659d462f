//===- TransformerOps.cpp - Packed weights and attention ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Checks.h"
#include "QNN/Dialect/QNN/IR/SizeAnalysis.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::checks;

static LogicalResult verifyFixedChannels(Operation *op) {
  if (ShapedType::isDynamic(getTensorType(op->getResult(0)).getShape().back()))
    return op->emitOpError("needs a result whose last size is fixed");
  return success();
}

//===----------------------------------------------------------------------===//
// Packed weights
//===----------------------------------------------------------------------===//

template <typename Adaptor>
static LogicalResult checkBlocks(Adaptor op, int64_t depth,
                                 EmitErrorFn emitError) {
  ShapeRef weights = op.getWeights();
  if (!llvm::is_contained({2, 4, 8}, op.getBits()))
    return emitError() << "bits must be 2, 4 or 8, but is " << op.getBits();
  if (weights.size() != 2 || ShapedType::isDynamicShape(weights) ||
      ShapedType::isDynamic(depth))
    return emitError() << "needs fixed sizes for the weights and their rows";
  if (failed(checkSizes("depth", depth, 1, emitError)) ||
      failed(checkSizes("block size", op.getBlockSize(), 1, emitError)))
    return failure();
  if (weights[1] * 8 < depth * op.getBits())
    return emitError() << "rows of " << weights[1] << " bytes cannot hold "
                       << depth << " weights of " << op.getBits() << " bits";
  Shape blocks{weights[0], llvm::divideCeilSigned(depth, op.getBlockSize())};
  for (ShapeRef shape : {op.getScales(), op.getZeroPoints()})
    if (!shape.empty() && shape != ShapeRef(blocks))
      return emitError() << "scales and zero points must have shape "
                         << formatShape(blocks) << ", not "
                         << formatShape(shape);
  return success();
}

/// The rows of a block op's result are those of its input.
static SizePairs pairRows(Operation *op, SizeAnalysis &sizes) {
  SizePairs pairs;
  for (auto [own, given] : llvm::zip(sizes.get(op->getResult(0)).dropBack(1),
                                     sizes.get(op->getOperand(0))))
    pairs.emplace_back(own, given);
  return pairs;
}

FailureOr<Shape> BlockDenseOp::inferShape(GenericAdaptor<OperandShapes> op,
                                          EmitErrorFn emitError) {
  Shape shape(op.getInput());
  if (shape.empty())
    return emitError() << "needs an input of rank 1 or more";
  if (failed(checkBlocks(op, shape.back(), emitError)))
    return failure();
  shape.back() = op.getWeights().front();
  return shape;
}

LogicalResult BlockDenseOp::verify() {
  if (getRoundInput() && !getElementTypeOrSelf(getInput()).isF32())
    return emitOpError("only rounds an input of f32");
  if (sumsIntegers() && getZeroPoints() &&
      getElementTypeOrSelf(getZeroPoints()).isF32())
    return emitOpError("takes no f32 zero points where it sums integers");
  return verifyFixedChannels(*this);
}

SizePairs BlockDenseOp::pairSizes(SizeAnalysis &sizes) {
  return pairRows(*this, sizes);
}

Size BlockDenseOp::countProducts(SizeAnalysis &sizes) {
  return sizes.get(getResult()).getProduct() * getDepth();
}

FailureOr<Shape> BlockGatherOp::inferShape(GenericAdaptor<OperandShapes> op,
                                           EmitErrorFn emitError) {
  if (failed(checkBlocks(op, op.getDepth(), emitError)) ||
      failed(checkSizes("rows", op.getWeights().front(), 1, emitError)))
    return failure();
  Shape shape(op.getInput());
  shape.push_back(op.getDepth());
  return shape;
}

LogicalResult BlockGatherOp::verify() { return verifyFixedChannels(*this); }

OpFoldResult BlockGatherOp::reifySize(OpBuilder &builder, int64_t dimension) {
  return tensor::getMixedSize(builder, getLoc(), getInput(), dimension);
}

SizePairs BlockGatherOp::pairSizes(SizeAnalysis &sizes) {
  return pairRows(*this, sizes);
}

Size BlockGatherOp::countProducts(SizeAnalysis &) { return 0; }

//===----------------------------------------------------------------------===//
// Attention
//===----------------------------------------------------------------------===//

void AttentionOp::build(OpBuilder &builder, OperationState &state,
                        Value queries, Value keys, Value values) {
  Shape shape(getTensorType(queries).getShape());
  shape.back() = getTensorType(values).getShape().back();
  build(builder, state, getTensorType(queries).clone(shape), queries, keys,
        values, Value(), Value(), Value(), Value(), IntegerAttr(),
        IntegerAttr(), FloatAttr(), FloatAttr(), FloatAttr(), FloatAttr(),
        UnitAttr(), UnitAttr());
}

FailureOr<Shape> AttentionOp::inferShape(GenericAdaptor<OperandShapes> op,
                                         EmitErrorFn emitError) {
  ShapeRef queries = op.getQueries(), keys = op.getKeys(),
           values = op.getValues();
  if (queries.size() != 4 || keys.size() != 4 || values.size() != 4)
    return emitError() << "needs queries, keys and values of rank 4";
  if (std::min({queries[1], queries[3], keys[1], values[3]}) < 1)
    return emitError() << "needs heads whose number and sizes are fixed, and "
                          "not 0";
  if (!areCompatible(queries[0], keys[0]) || queries[1] % keys[1] != 0 ||
      queries[3] != keys[3] ||
      failed(verifyCompatibleShape(keys.drop_back(), values.drop_back())))
    return emitError() << "queries " << formatShape(queries) << ", keys "
                       << formatShape(keys) << " and values "
                       << formatShape(values) << " do not fit each other";
  Shape scores{queries[0], queries[1], queries[2], keys[2]};
  for (ShapeRef mask : {op.getKeep(), op.getMask()})
    for (auto [own, full] : llvm::zip(mask, scores))
      if (own != 1 && !areCompatible(own, full))
        return emitError() << "cannot broadcast a mask of " << formatShape(mask)
                           << " to the scores, " << formatShape(scores);
  for (ShapeRef list : {op.getPositions(), op.getLengths()})
    if (!list.empty() && !areCompatible(list[0], queries[0]))
      return emitError() << "needs positions and lengths for " << queries[0]
                         << " batches, not " << list[0];
  scores.back() = values[3];
  return scores;
}

LogicalResult AttentionOp::verify() {
  for (std::optional<int64_t> reach : {getBefore(), getAfter()})
    if (reach && (*reach < 0 || *reach > kMaxReach))
      return emitOpError("before and after must be from 0 to ") << kMaxReach;
  if (!getSoftcap().isFinite() || getSoftcap().isNegative())
    return emitOpError("softcap must be finite, and not negative");
  return verifyFixedChannels(*this);
}

SizePairs AttentionOp::pairSizes(SizeAnalysis &sizes) {
  Sizes scores = sizes.get(getQueries()), keys = sizes.get(getKeys());
  scores.back() = keys[2];
  SizePairs pairs{{keys[0], scores[0]}};
  auto pair = [&](Value tensor, const Sizes &wanted, bool broadcasts = false) {
    for (auto [own, full] :
         llvm::zip(tensor ? sizes.get(tensor) : Sizes(), wanted))
      if (!broadcasts || own != 1)
        pairs.emplace_back(own, full);
  };
  pair(getResult(), scores.dropBack(1));
  pair(getValues(), keys.dropBack(1));
  pair(getKeep(), scores, /*broadcasts=*/true);
  pair(getMask(), scores, /*broadcasts=*/true);
  pair(getPositions(), scores);
  pair(getLengths(), scores);
  return pairs;
}

Size AttentionOp::countProducts(SizeAnalysis &sizes) {
  Sizes keys = sizes.get(getKeys());
  return sizes.get(getQueries()).dropBack(1).getProduct() * keys[2] *
         (keys[3] + sizes.get(getValues())[3]);
}
