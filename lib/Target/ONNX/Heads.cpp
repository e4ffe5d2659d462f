//===- Heads.cpp - What the rules for attention share ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Heads.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

FailureOr<Value> onnx::splitHeads(ONNXOp &op, Value tensor, int64_t heads) {
  ArrayRef<int64_t> shape = shapeOf(tensor);
  if (shape.size() == 4 && shape[1] > 0 && shape[3] > 0)
    return tensor;
  if (shape.size() != 3 || heads < 1 || shape[2] < 1 || shape[2] % heads != 0)
    return op.error() << "cannot split shape " << formatShape(shape) << " into "
                      << heads << " heads of a fixed size";
  Sizes sizes = op.sizesOf(tensor);
  return createTranspose(
      op.builder, op.loc,
      op.reshape(tensor, {sizes[0], sizes[1], heads, shape[2] / heads}),
      {0, 2, 1, 3});
}

Value onnx::joinHeads(ONNXOp &op, Value heads) {
  Sizes sizes = op.sizesOf(heads);
  return op.reshape(createTranspose(op.builder, op.loc, heads, {0, 2, 1, 3}),
                    {sizes[0], sizes[2], sizes[1] * sizes[3]});
}

float onnx::getScoreScale(ONNXOp &op, Value queries) {
  float scale = op.getFloat("scale", 0);
  return scale != 0
             ? scale
             : 1 / std::sqrt(static_cast<float>(shapeOf(queries).back()));
}

FailureOr<Value> onnx::emitPenalties(ONNXOp &op, Value mask,
                                     const Sizes &scores) {
  Type i64 = op.builder.getI64Type();
  mask = emitCast(op.builder, op.loc, mask, i64);
  Sizes shape = op.sizesOf(mask), wanted{scores[0]};
  if (shape.size() > 1)
    llvm::append_range(wanted, scores.takeBack(shape.size() == 2 ? 1 : 2));
  if (failed(verifyCompatibleShape(shape.getStatic(), wanted.getStatic())))
    return op.error() << "a mask of shape " << formatShape(shapeOf(mask))
                      << " is not supported";
  shape.insert(shape.begin() + 1, 4 - shape.size(), 1);
  Value isVisible =
      rankOf(mask) == 1
          ? emitCompare(op, Compare::Less,
                        emitIota(op, i64, scores.takeBack(1)),
                        op.reshape(mask, shape))
          : emitCompare(op, Compare::Greater, op.reshape(mask, shape),
                        emitScalar(op, 0, i64));
  Value zero = emitScalar(op, 0);
  return emitSelect(op, isVisible, zero,
                    emitScalar(op, op.getFloat("mask_filter_value", -10000)));
}

Value onnx::emitPositions(ONNXOp &op, Value starts, const Size &steps) {
  Value column = op.reshape(starts, {op.sizesOf(starts).getProduct(), 1});
  return emitBinary(op, Binary::Add, column,
                    emitIota(op, elementOf(starts), {steps}));
}

/// `heads` has only the channels that turn.
static Value rotatePairs(ONNXOp &op, Value heads, Value cosines, Value sines,
                         bool isInterleaved) {
  Sizes sizes = op.sizesOf(heads), paired = sizes.dropBack(1);
  int64_t pairs = shapeOf(cosines).back();
  paired.append({isInterleaved ? pairs : 2, isInterleaved ? 2 : pairs});
  Value source = op.reshape(heads, paired);
  size_t sideAxis = isInterleaved ? 4 : 3, pairAxis = isInterleaved ? 3 : 4;
  auto rotate = [&](OpBuilder &, Location, ValueRange at) {
    auto read = [&](Value tensor, ValueRange indices) {
      return Scalar(op.builder, op.create<tensor::ExtractOp>(tensor, indices));
    };
    Scalar side(op.builder, at[sideAxis]);
    SmallVector<Value> other(at), angle{at[0], at[2], at[pairAxis]};
    other[sideAxis] = (1 - side).materialize(op.builder);
    if (shapeOf(cosines)[0] == 1)
      angle[0] = Size(0).materialize(op.builder, op.loc);
    Scalar own = read(source, at);
    own = own * read(cosines, angle);
    Scalar crossed = read(source, other);
    crossed = crossed * read(sines, angle);
    return (own + select(side == 0, -crossed, crossed)).materialize(op.builder);
  };
  return op.reshape(
      emitGenerate(op.builder, op.loc, elementOf(heads), paired, rotate),
      sizes);
}

FailureOr<Value> onnx::emitRotation(ONNXOp &op, Value heads, Value cosines,
                                    Value sines, Value positions,
                                    bool isInterleaved) {
  if (cosines.getType() != sines.getType() ||
      rankOf(cosines) != (positions ? 2 : 3) ||
      (positions && rankOf(positions) != 2))
    return op.error() << "the cosines and sines must have one shape, of rank 2 "
                         "with positions of rank 2, or else of rank 3";
  for (Value *table : {&cosines, &sines}) {
    FailureOr<Value> rows =
        positions ? emitGather(op.builder, op.loc, *table, positions, 0)
                  : *table;
    if (failed(rows))
      return failure();
    *table = *rows;
    Sizes own = op.sizesOf(*table), wanted = op.sizesOf(heads);
    for (const auto &[size, full] :
         {std::pair(own[0] == 1 ? wanted[0] : own[0], wanted[0]),
          std::pair(own[1], wanted[2])})
      if (failed(op.require(SizeCondition::equal(size, full),
                            "the positions do not fit the input")))
        return failure();
  }
  int64_t size = shapeOf(heads)[3], pairs = shapeOf(cosines).back();
  if (pairs < 1 || 2 * pairs > size)
    return op.error() << "cannot turn " << formatShape(pairs)
                      << " pairs of channels in heads of " << size;
  if (2 * pairs == size)
    return rotatePairs(op, heads, cosines, sines, isInterleaved);
  auto parts =
      emitSplit(op.builder, op.loc, heads, 3, {2 * pairs, size - 2 * pairs});
  if (failed(parts))
    return failure();
  parts->front() =
      rotatePairs(op, parts->front(), cosines, sines, isInterleaved);
  return emitConcat(op.builder, op.loc, *parts, 3);
}
