//===- FuseLinalg.cpp - Fusion of elementwise linalg ops ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Conversion/ModelToLLVM/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::qnn {
#define GEN_PASS_DEF_QNNFUSELINALGPASS
#include "QNN/Conversion/ModelToLLVM/Passes.h.inc"
} // namespace mlir::qnn

using namespace mlir;

/// Each fusion copies both bodies, so an unbounded chain takes quadratic time.
static constexpr unsigned kMaxBodyOps = 128;

static bool isWorthFusing(OpOperand *operand) {
  auto producer = operand->get().getDefiningOp<linalg::LinalgOp>();
  auto consumer = cast<linalg::LinalgOp>(operand->getOwner());
  if (!producer || !producer->hasOneUse())
    return false;
  auto isSmall = [](linalg::LinalgOp op) {
    return llvm::hasNItemsOrLess(*op.getBlock(), kMaxBodyOps);
  };
  // Any other map reads an element several times.
  return consumer.getMatchingIndexingMap(operand).isPermutation() &&
         isSmall(producer) && isSmall(consumer);
}

namespace {
struct FuseLinalgPass : qnn::impl::QNNFuseLinalgPassBase<FuseLinalgPass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    linalg::populateElementwiseOpsFusionPatterns(patterns, isWorthFusing);
    FrozenRewritePatternSet frozen(std::move(patterns));
    // Kernels are large and hold nothing to fuse.
    llvm::SetVector<Operation *> scopes;
    getOperation()->walk([&](linalg::GenericOp generic) {
      scopes.insert(
          generic->getParentWithTrait<OpTrait::IsIsolatedFromAbove>());
    });
    for (Operation *scope : scopes)
      (void)applyPatternsGreedily(
          scope, frozen, GreedyRewriteConfig().setUseTopDownTraversal());
  }
};
} // namespace
