//===- Passes.h - The bridge to TOSA --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_CONVERSION_QNNTOTOSA_PASSES_H
#define QNN_CONVERSION_QNNTOTOSA_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir {
class RewritePatternSet;
} // namespace mlir

namespace mlir::qnn {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "QNN/Conversion/QNNToTosa/Passes.h.inc"

/// Converts the primitives and the upstream integer ops that
/// `populateExpandPatterns` leaves, where TOSA has the same bits.
void populateQNNToTosaPatterns(RewritePatternSet &patterns);

} // namespace mlir::qnn

#endif // QNN_CONVERSION_QNNTOTOSA_PASSES_H
