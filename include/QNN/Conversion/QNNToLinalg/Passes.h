//===- Passes.h - The portable lowering -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_CONVERSION_QNNTOLINALG_PASSES_H
#define QNN_CONVERSION_QNNTOLINALG_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir {
class RewritePatternSet;
} // namespace mlir

namespace mlir::qnn {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "QNN/Conversion/QNNToLinalg/Passes.h.inc"

/// Lowers the ops that `populateExpandPatterns` leaves.
void populateQNNToLinalgPatterns(RewritePatternSet &patterns);

} // namespace mlir::qnn

#endif // QNN_CONVERSION_QNNTOLINALG_PASSES_H
