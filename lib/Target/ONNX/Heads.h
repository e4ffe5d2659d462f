//===- Heads.h - What the rules for attention share -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_ONNX_HEADS_H
#define QNN_LIB_TARGET_ONNX_HEADS_H

#include "ONNXOp.h"

namespace mlir::qnn::onnx {

/// From `[batch, steps, heads * size]` to `[batch, heads, steps, size]`. A
/// tensor of rank 4 is that already.
FailureOr<Value> splitHeads(ONNXOp &op, Value tensor, int64_t heads);
/// The way back.
Value joinHeads(ONNXOp &op, Value heads);

/// The op's `scale`, or else one over the root of the size of `queries`.
float getScoreScale(ONNXOp &op, Value queries);

/// What to add to `scores`, of these four sizes, for ONNX Runtime's `mask`.
/// That holds the sequences' lengths, or is zero at hidden keys or at hidden
/// pairs of a query and a key.
FailureOr<Value> emitPenalties(ONNXOp &op, Value mask, const Sizes &scores);

/// `[batch, steps]`: each of `starts`, or the only one, and the numbers after
/// it.
Value emitPositions(ONNXOp &op, Value starts, const Size &steps);

/// Turns pairs of the first channels of `heads` by the angles whose `cosines`
/// and `sines` are `[batch or 1, steps, pairs]`, or are the rows of such tables
/// at `positions`. A pair is two neighbours, or lies in two halves.
FailureOr<Value> emitRotation(ONNXOp &op, Value heads, Value cosines,
                              Value sines, Value positions, bool isInterleaved);

} // namespace mlir::qnn::onnx

#endif // QNN_LIB_TARGET_ONNX_HEADS_H
