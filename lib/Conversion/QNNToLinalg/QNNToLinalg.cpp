//===- QNNToLinalg.cpp - The portable lowering ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "QNN/Conversion/QNNToLinalg/Passes.h"
#include "QNN/Dialect/QNN/Transforms/Expansion/Passes.h"

namespace mlir::qnn {
#define GEN_PASS_DEF_CONVERTQNNTOLINALGPASS
#include "QNN/Conversion/QNNToLinalg/Passes.h.inc"
} // namespace mlir::qnn

using namespace mlir;
using namespace mlir::qnn;

void qnn::populateQNNToLinalgPatterns(RewritePatternSet &patterns) {
  populateInlineFusedPatterns(patterns);
  to_linalg::populateAttentionPatterns(patterns);
  to_linalg::populateBlockWeightsPatterns(patterns);
  to_linalg::populateContractionPatterns(patterns);
  to_linalg::populatePrimitivePatterns(patterns);
}

namespace {
struct QNNToLinalgPass
    : qnn::impl::ConvertQNNToLinalgPassBase<QNNToLinalgPass> {
  using Base::Base;

  void runOnOperation() override {
    RewritePatternSet preparation(&getContext());
    populateInlineFusedPatterns(preparation);
    if (expandZeroPoints)
      populateExpandZeroPointsPatterns(preparation, dotWidth);
    RewritePatternSet lowering(&getContext());
    populateQNNToLinalgPatterns(lowering);

    Operation *root = getOperation();
    if (failed(expandToPrimitives(root, useTables)) ||
        failed(rewriteOpsOf<QNNDialect>(root, std::move(preparation))) ||
        failed(rewriteOpsOf<QNNDialect>(root, std::move(lowering))))
      signalPassFailure();
  }
};
} // namespace
