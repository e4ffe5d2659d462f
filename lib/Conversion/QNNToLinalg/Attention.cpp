//===- Attention.cpp - Attention ------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "QNN/Dialect/QNN/Emit/TensorBuilder.h"
#include "QNN/Dialect/QNN/Emit/Transformer.h"

using namespace mlir;
using namespace mlir::qnn;

namespace {
/// Its loops are the batch, the group, the head within it and the query, and
/// then two of a key and a channel.
class AttentionLowering {
public:
  AttentionLowering(TensorBuilder &builder, AttentionOp op)
      : builder(builder), op(op), steps(builder.getSize(op.getQueries(), 2)),
        count(builder.getSize(op.getKeys(), 2)) {}

  Value run();

private:
  /// `value` if the query of the loops around sees `key`, or else `otherwise`.
  Scalar ifSeen(const Scalar &key, const Scalar &value,
                const Scalar &otherwise);
  Scalar readMask(Value mask, Scalars at);

  TensorBuilder &builder;
  AttentionOp op;
  Scalar steps, count;
};
} // namespace

Scalar AttentionLowering::ifSeen(const Scalar &key, const Scalar &value,
                                 const Scalar &otherwise) {
  auto read = [&](Value list) {
    return builder.extract(list, builder.getLoopIndex(0)).to(kIndex);
  };
  Scalar first = op.getPositions() ? read(op.getPositions()) : count - steps;
  Scalar distance = key - (first + builder.getLoopIndex(3));
  Scalar result = value;
  if (op.getLengths())
    result = select(key < read(op.getLengths()), result, otherwise);
  if (std::optional<int64_t> before = op.getBefore())
    result = select(distance >= -*before, result, otherwise);
  if (std::optional<int64_t> after = op.getAfter())
    result = select(distance <= *after, result, otherwise);
  return result;
}

Scalar AttentionLowering::readMask(Value mask, Scalars at) {
  SmallVector<Scalar> indices{at[0], at[1] * op.getGroupSize() + at[2], at[3],
                              at[4]};
  for (auto [index, size] : llvm::zip(indices, getTensorType(mask).getShape()))
    if (size == 1)
      index = 0;
  return builder.extract(mask, indices);
}

Value AttentionLowering::run() {
  Type f32 = builder.getF32Type();
  AffineExpr b, g, h, s, i, j;
  bindDims(op.getContext(), b, g, h, s, i, j);
  Value queries =
      builder.split(op.getQueries(), 1, op.getKeys().getType().getDimSize(1));
  SmallVector<Scalar> sizes = builder.getSizes(queries);

  sizes.back() = count;
  Value products = builder.generic(
      {{queries, {b, g, h, s, i}}, {op.getKeys(), {b, g, j, i}}},
      {builder.fill(f32, sizes, 0), {b, g, h, s, j}},
      [](Scalars x) { return x[2] + x[0] * x[1]; });
  Value scores = builder.generate(f32, sizes, [&](Scalars at) {
    Scalar score = adjustScore(op, builder.extract(products, at),
                               [&](Value mask) { return readMask(mask, at); });
    return ifSeen(at.back(), score, -INFINITY);
  });

  Value largest = builder.reduce(f32, scores, 4, -INFINITY,
                                 [](Scalars x) { return maximum(x[1], x[0]); });
  Value raised = builder.map(f32, {scores, largest},
                             [](Scalars x) { return raiseScore(x[0], x[1]); });
  Value weights =
      builder.map(f32, {raised, builder.sum(f32, raised, 4), largest},
                  [&](Scalars x) { return weighScore(op, x[0], x[1], x[2]); });

  sizes.back() = op.getType().getDimSize(3);
  Value result = builder.generic(
      {{weights, {b, g, h, s, i}}, {op.getValues(), {b, g, i, j}}},
      {builder.fill(f32, sizes, 0), {b, g, h, s, j}}, [&](Scalars x) {
        Scalar sum = x[2] + x[0] * x[1];
        return ifSeen(builder.getLoopIndex(4), sum, x[2]);
      });
  return builder.join(result, 1, 2);
}

void to_linalg::populateAttentionPatterns(RewritePatternSet &patterns) {
  addLowering<AttentionOp>(patterns,
                           [](TensorBuilder &builder, AttentionOp op) {
                             return AttentionLowering(builder, op).run();
                           });
}
