//===- LastPosition.h - An output's last row alone ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_DRIVER_LASTPOSITION_H
#define QNN_LIB_DRIVER_LASTPOSITION_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::qnn {

/// Cuts the output called `name` to its last row, along its last axis but one.
/// Ops that treat each row alone, and serve nothing else, then compute no
/// other.
LogicalResult keepLastPosition(func::FuncOp model, StringRef name);

} // namespace mlir::qnn

#endif // QNN_LIB_DRIVER_LASTPOSITION_H
