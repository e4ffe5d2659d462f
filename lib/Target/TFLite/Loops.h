//===- Loops.h - Loops over one axis of a tensor --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_TFLITE_LOOPS_H
#define QNN_LIB_TARGET_TFLITE_LOOPS_H

#include "SourceOp.h"

namespace mlir::qnn::tflite {

using LoopBody = function_ref<SmallVector<Value>(Value, ValueRange)>;

/// Runs `body` on each index below `count`, and on the values that it gave
/// last.
SmallVector<Value> createLoop(SourceOp &op, int64_t count, ValueRange initial,
                              LoopBody body);

/// A tensor for a loop to fill.
Value createEmpty(SourceOp &op, ArrayRef<int64_t> shape, Type elementType);

/// The i32 tensor 0, 1, ..., `count - 1`.
Value createIota(SourceOp &op, int64_t count);

/// The i32 positions of the `count` largest elements along the last axis, in
/// decreasing order, and of equal ones the first. Elements have at most 32
/// bits, and `count` is from 1 to the axis's size.
Value createTopIndices(SourceOp &op, Value input, int64_t count);

} // namespace mlir::qnn::tflite

#endif // QNN_LIB_TARGET_TFLITE_LOOPS_H
