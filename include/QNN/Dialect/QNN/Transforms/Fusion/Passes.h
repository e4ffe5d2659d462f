//===- Passes.h - Steps before tuned kernels ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_TRANSFORMS_FUSION_PASSES_H
#define QNN_DIALECT_QNN_TRANSFORMS_FUSION_PASSES_H

#include "mlir/IR/PatternMatch.h"
#include "mlir/Pass/Pass.h"

namespace mlir::qnn {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "QNN/Dialect/QNN/Transforms/Fusion/Passes.h.inc"

/// The patterns of `qnn-cheapen`.
void populateCheapenPatterns(RewritePatternSet &patterns);

/// What `qnn-fuse` does to one block.
void fuseOps(RewriterBase &rewriter, Block &block);

} // namespace mlir::qnn

#endif // QNN_DIALECT_QNN_TRANSFORMS_FUSION_PASSES_H
