//===- AttentionRules.cpp - ONNX Runtime's fused attention ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Heads.h"
#include "MatMul.h"
#include "Rules.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

static Value hideFuture(ONNXOp &op, Value scores) {
  Value positions =
      emitIota(op, op.builder.getI64Type(), op.sizesOf(scores).takeBack(1));
  Value isPast = emitCompare(op, Compare::AtMost, positions,
                             op.reshape(positions, {sizeOf(positions), 1}));
  return emitSelect(op, isPast, scores,
                    emitScalar(op, std::numeric_limits<float>::lowest()));
}

/// The queries, keys and values, each split into heads.
static FailureOr<SmallVector<Value>> splitProjection(ONNXOp &op,
                                                     Value projected) {
  ArrayRef<int64_t> shape = shapeOf(projected);
  int64_t heads = op.getInt("num_heads", 0);
  if (shape.size() != 3 || heads < 1)
    return op.error() << "needs an input of rank 3, and num_heads";
  Shape widths = op.getInts("qkv_hidden_sizes", Shape(3, shape[2] / 3));
  if (widths.size() != 3 || llvm::any_of(widths, [&](int64_t width) {
        return width < 1 || width % heads != 0;
      }))
    return op.error() << "num_heads must divide the three hidden sizes";
  auto parts = emitSplit(op.builder, op.loc, projected, 2, widths);
  if (succeeded(parts))
    for (Value &part : *parts)
      part = *splitHeads(op, part, heads);
  return parts;
}

static FailureOr<Value> emitAttention(ONNXOp &op, FailureOr<Value> projected,
                                      Value mask, Value scoreBias = {}) {
  if (succeeded(projected))
    projected = emitMatrixBias(op, *projected, op.input(2));
  if (failed(projected))
    return failure();
  if (op.getFlag("do_rotary"))
    return op.error() << "do_rotary is not supported";
  FailureOr<SmallVector<Value>> heads = splitProjection(op, *projected);
  if (failed(heads))
    return failure();
  FailureOr<Value> scores =
      emitMatMul(op, (*heads)[0], swapLastAxes(op, (*heads)[1]));
  if (failed(scores))
    return failure();
  op.ignore({"mask_filter_value"});
  scores = emitMatrixBias(
      op, emitScaled(op, *scores, getScoreScale(op, (*heads)[0])), scoreBias);
  if (failed(scores))
    return failure();
  if (mask) {
    FailureOr<Value> penalties = emitPenalties(op, mask, op.sizesOf(*scores));
    if (failed(penalties))
      return failure();
    scores = emitBinary(op, Binary::Add, *scores, *penalties);
  }
  if (op.getStrictFlag("unidirectional"))
    scores = hideFuture(op, *scores);

  Value weights = RealOperands{*scores}.create<SoftmaxOp>(op, shapeOf(*scores),
                                                          -1, APFloat(1.0F));
  FailureOr<Value> mixed = emitMatMul(op, weights, (*heads)[2]);
  return failed(mixed) ? mixed : joinHeads(op, *mixed);
}

static FailureOr<Value> importAttention(ONNXOp &op) {
  if (op.input(4))
    return op.error() << "a past state is not supported";
  return emitAttention(op, emitMatMul(op, op.input(0), op.input(1)),
                       op.input(3), op.input(5));
}

static FailureOr<Value> importQAttention(ONNXOp &op) {
  if (op.input(8))
    return op.error() << "a past state is not supported";
  return emitAttention(op,
                       emitScaledMatMul(op, op.input(0), op.input(3),
                                        op.input(6), op.input(1), op.input(4),
                                        op.input(7)),
                       op.input(5));
}

ArrayRef<Rule> onnx::getAttentionRules() {
  static constexpr Rule kRules[] = {
      {"com.microsoft.Attention", "FFfiff??", importAttention},
      {"com.microsoft.QAttention", "QQFSSiqqf??", importQAttention},
  };
  return kRules;
}
