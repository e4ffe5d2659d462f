//===- Scan.h - Loops along a sequence ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_ONNX_SCAN_H
#define QNN_LIB_TARGET_ONNX_SCAN_H

#include "NodeContext.h"

namespace mlir::qnn::onnx {

using ScanState = SmallVector<Value>;

/// Gives the next state from a position, of `index` type, and the current one.
using ScanBody = function_ref<FailureOr<ScanState>(Value, ValueRange)>;

struct ScanResult {
  /// The first state value after each step, stacked by position.
  Value history;
  ScanState state;
};

/// An `scf.for` over `length` positions, from the last if `isReversed`.
FailureOr<ScanResult> emitScan(NodeContext &node, int64_t length,
                               bool isReversed, ValueRange initial,
                               ScanBody body);

/// `sequence[position]`.
Value emitElementAt(NodeContext &node, Value sequence, Value position);

} // namespace mlir::qnn::onnx

#endif // QNN_LIB_TARGET_ONNX_SCAN_H
