//===- AttentionRules.cpp - ONNX Runtime's fused attention ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arithmetic.h"
#include "MatMul.h"
#include "Rules.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;
using arith::CmpIPredicate;

/// Adds a large negative number to the scores that `mask` hides. It holds the
/// sequences' lengths, or is zero at hidden keys or pairs of a query and a key.
static FailureOr<Value> applyMask(NodeContext &node, Value scores, Value mask,
                                  float penalty) {
  int64_t batch = shapeOf(scores)[0], length = shapeOf(scores)[3];
  Type i64 = node.builder.getI64Type();
  mask = emitCast(node.builder, node.loc, mask, i64);
  Shape shape(shapeOf(mask));
  Value isVisible;
  if (shape == Shape{batch})
    isVisible =
        emitIndexCompare(node, CmpIPredicate::slt, emitIota(node, length),
                         node.reshape(mask, {batch, 1, 1, 1}));
  else if (shape == Shape{batch, length} ||
           shape == Shape{batch, length, length})
    isVisible = emitIndexCompare(
        node, CmpIPredicate::sgt,
        node.reshape(mask, {batch, 1, shape.size() == 3 ? length : 1, length}),
        emitScalar(node, 0, i64));
  else
    return node.error() << "a mask of shape " << formatShape(shape)
                        << " is not supported";
  Value zero = emitScalar(node, 0);
  return emitBinary(
      node, Binary::Add, scores,
      emitSelect(node, isVisible, zero, emitScalar(node, penalty)));
}

static Value hideFuture(NodeContext &node, Value scores) {
  Value positions = emitIota(node, shapeOf(scores)[3]);
  Value isPast =
      emitIndexCompare(node, CmpIPredicate::sle, positions,
                       node.reshape(positions, {sizeOf(positions), 1}));
  return emitSelect(node, isPast, scores,
                    emitScalar(node, std::numeric_limits<float>::lowest()));
}

/// The queries, keys and values of each head, in the layouts in which they are
/// multiplied.
static FailureOr<SmallVector<Value>> splitHeads(NodeContext &node,
                                                Value projected) {
  ArrayRef<int64_t> shape = shapeOf(projected);
  int64_t heads = node.getInt("num_heads", 0);
  if (shape.size() != 3 || heads < 1)
    return node.error() << "needs an input of rank 3, and num_heads";
  Shape widths = node.getInts("qkv_hidden_sizes", Shape(3, shape[2] / 3));
  if (widths.size() != 3 || llvm::any_of(widths, [&](int64_t width) {
        return width < 1 || width % heads != 0;
      }))
    return node.error() << "num_heads must divide the three hidden sizes";
  auto parts = emitSplit(node.builder, node.loc, projected, 2, widths);
  if (failed(parts))
    return failure();
  for (auto [index, part] : llvm::enumerate(*parts))
    part = createTranspose(
        node.builder, node.loc,
        node.reshape(part, {shape[0], shape[1], heads, widths[index] / heads}),
        index == 1 ? Shape{0, 2, 3, 1} : Shape{0, 2, 1, 3});
  return parts;
}

static FailureOr<Value> emitAttention(NodeContext &node,
                                      FailureOr<Value> projected, Value mask,
                                      Value scoreBias = {}) {
  if (succeeded(projected))
    projected = emitMatrixBias(node, *projected, node.input(2));
  if (failed(projected))
    return failure();
  if (node.getFlag("do_rotary"))
    return node.error() << "do_rotary is not supported";
  FailureOr<SmallVector<Value>> heads = splitHeads(node, *projected);
  if (failed(heads))
    return failure();
  FailureOr<Value> scores = emitMatMul(node, (*heads)[0], (*heads)[1]);
  if (failed(scores))
    return failure();
  float scale = node.getFloat("scale", 0);
  if (scale == 0)
    scale = 1 / std::sqrt(static_cast<float>(shapeOf((*heads)[0])[3]));
  float penalty = node.getFloat("mask_filter_value", -10000);
  scores = emitMatrixBias(node, emitScaled(node, *scores, scale), scoreBias);
  if (succeeded(scores) && mask)
    scores = applyMask(node, *scores, mask, penalty);
  if (failed(scores))
    return failure();
  if (node.getStrictFlag("unidirectional"))
    scores = hideFuture(node, *scores);

  Value weights = node.create<SoftmaxOp>(scores->getType(), *scores, Value(),
                                         Value(), Value(), Value(),
                                         ConventionAttr(), -1, APFloat(1.0F));
  FailureOr<Value> mixed = emitMatMul(node, weights, (*heads)[2]);
  if (failed(mixed))
    return failure();
  ArrayRef<int64_t> shape = shapeOf(*mixed);
  return node.reshape(
      createTranspose(node.builder, node.loc, *mixed, {0, 2, 1, 3}),
      {shape[0], shape[2], shape[1] * shape[3]});
}

static FailureOr<Value> importAttention(NodeContext &node) {
  if (node.input(4))
    return node.error() << "a past state is not supported";
  return emitAttention(node, emitMatMul(node, node.input(0), node.input(1)),
                       node.input(3), node.input(5));
}

static FailureOr<Value> importQAttention(NodeContext &node) {
  if (node.input(8))
    return node.error() << "a past state is not supported";
  return emitAttention(node,
                       emitScaledMatMul(node, node.input(0), node.input(3),
                                        node.input(6), node.input(1),
                                        node.input(4), node.input(7)),
                       node.input(5));
}

ArrayRef<Rule> onnx::getAttentionRules() {
  static constexpr Rule kRules[] = {
      {"com.microsoft.Attention", "FFfiff", importAttention},
      {"com.microsoft.QAttention", "QQFSSiqqf", importQAttention},
  };
  return kRules;
}
