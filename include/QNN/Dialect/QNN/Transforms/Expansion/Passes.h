//===- Passes.h - Passes that spell out arithmetic ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_TRANSFORMS_EXPANSION_PASSES_H
#define QNN_DIALECT_QNN_TRANSFORMS_EXPANSION_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir {
class RewritePatternSet;
} // namespace mlir

namespace mlir::qnn {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "QNN/Dialect/QNN/Transforms/Expansion/Passes.h.inc"

/// The patterns of the passes of the same names.
void populateExpandPatterns(RewritePatternSet &patterns, bool useTables = true);
void populateExpandZeroPointsPatterns(RewritePatternSet &patterns,
                                      int64_t dotWidth = 1);
void populateApproximateMathPatterns(RewritePatternSet &patterns);
void populateEmulateFmaPatterns(RewritePatternSet &patterns);
void populateInlineFusedPatterns(RewritePatternSet &patterns);

/// Runs `qnn-expand` on the ops under `root`, with an error for each op that
/// cannot be expanded.
LogicalResult expandToPrimitives(Operation *root, bool useTables = true);

} // namespace mlir::qnn

#endif // QNN_DIALECT_QNN_TRANSFORMS_EXPANSION_PASSES_H
