//===- FoldQDQ.cpp - Fold QDQ patterns into integer ops -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GraphUtils.h"
#include "QDQ.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "QNN/Dialect/QNN/Transforms/Graph/Passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::qnn {
#define GEN_PASS_DEF_FOLDQDQPASS
#include "QNN/Dialect/QNN/Transforms/Graph/Passes.h.inc"
} // namespace mlir::qnn

using namespace mlir;
using namespace mlir::qnn;

void qnn::populateFoldQDQPatterns(RewritePatternSet &patterns, bool roundBias) {
  populateExactQDQPatterns(patterns);
  populateQDQContractionPatterns(patterns, roundBias);
  populateQDQLinalgPatterns(patterns);
  populateQDQElementwisePatterns(patterns);
}

static bool isDequantizedUpToMovement(Value value) {
  while (Operation *op = value.getDefiningOp()) {
    OpOperand *moved = getMovedOperand(op);
    if (!moved)
      return isa<DequantizeOp>(op);
    value = moved->get();
  }
  return false;
}

/// Whether `root` follows ONNX, and is not in its integer-operator form.
static bool isQDQModel(Operation *root) {
  bool hasIntegerOperator = false;
  bool hasQDQContraction = false;
  for (Operation *op : collectGraphOps(root)) {
    auto convention = op->getAttrOfType<ConventionAttr>("convention");
    if (convention && convention.getValue() != Convention::ONNX)
      return false;
    if (isa<ContractionInterface>(op))
      hasQDQContraction |= isDequantizedUpToMovement(op->getOperand(1));
    hasIntegerOperator |= (isa<ContractionInterface>(op) || convention) &&
                          !isa<ResizeOp>(op) &&
                          getElementTypeOrSelf(op->getOperand(0)).isInteger();
  }
  return hasQDQContraction || !hasIntegerOperator;
}

static bool computesInFloat(Operation *op) {
  auto isFloatTensor = [](Type type) {
    return isa<TensorType>(type) && isa<FloatType>(getElementTypeOrSelf(type));
  };
  auto blocks = dyn_cast<BlockDenseOp>(op);
  return llvm::any_of(op->getResultTypes(), isFloatTensor) &&
         !(blocks && blocks.sumsIntegers()) &&
         !isa<BlockGatherOp, DequantizeOp, DynamicQuantizeOp, linalg::FillOp>(
             op) &&
         (isa<MaxPoolOp, ResizeOp>(op) || !getMovedOperand(op)) &&
         (isa<tensor::ConcatOp, tensor::PadOp>(op) ||
          !isa<tensor::TensorDialect>(op->getDialect()));
}

/// The ops that will do float work at run time.
static SmallVector<Operation *> findFloatOps(Operation *root) {
  DenseSet<Operation *> tabled = findTabledOps(root);
  DenseSet<Operation *> constant;
  SmallVector<Operation *> result;
  for (Operation *op : collectGraphOps(root)) {
    SetVector<Value> inputs(op->operand_begin(), op->operand_end());
    getUsedValuesDefinedAbove(op->getRegions(), inputs);
    if (llvm::all_of(inputs, [&](Value input) {
          return constant.contains(input.getDefiningOp());
        }))
      constant.insert(op);
    else if (computesInFloat(op) && !tabled.contains(op))
      result.push_back(op);
  }
  return result;
}

namespace {

/// Asks the patterns, which no longer apply, why they do not.
class Explainer : RewriterBase::Listener {
public:
  explicit Explainer(const FrozenRewritePatternSet &patterns)
      : applicator(patterns) {
    applicator.applyDefaultCostModel();
  }

  std::string explain(Operation *op) {
    reason = isa<BiasAddOp>(op)
                 ? "its input is not an accumulator, or its bias "
                   "is no whole number of that one's steps"
                 : "it has no integer form";
    PatternRewriter rewriter(op->getContext());
    rewriter.setListener(this);
    (void)applicator.matchAndRewrite(op, rewriter);
    return reason;
  }

private:
  void notifyMatchFailure(Location loc,
                          function_ref<void(Diagnostic &)> describe) override {
    Diagnostic diagnostic(loc, DiagnosticSeverity::Remark);
    describe(diagnostic);
    reason = diagnostic.str();
  }

  PatternApplicator applicator;
  std::string reason;
};

struct FoldQDQPass : qnn::impl::FoldQDQPassBase<FoldQDQPass> {
  using Base::Base;
  void runOnOperation() override;
  void report(const FrozenRewritePatternSet &patterns, bool isLiteral);
};

} // namespace

void FoldQDQPass::report(const FrozenRewritePatternSet &patterns,
                         bool isLiteral) {
  Explainer explainer(patterns);
  for (Operation *op : findFloatOps(getOperation())) {
    (strict ? emitError(op->getLoc()) : emitRemark(op->getLoc()))
        << "'" << op->getName() << "' stays in float: "
        << (isLiteral ? "the model's float ops keep their literal meaning"
                      : explainer.explain(op));
    if (strict)
      signalPassFailure();
  }
}

void FoldQDQPass::runOnOperation() {
  bool isLiteral = scope == QDQScope::Exact || (scope == QDQScope::QDQModels &&
                                                !isQDQModel(getOperation()));
  RewritePatternSet patterns(&getContext());
  if (isLiteral)
    populateExactQDQPatterns(patterns);
  else
    populateFoldQDQPatterns(patterns, roundBias);
  FrozenRewritePatternSet frozen(std::move(patterns));
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().enableFolding(false).enableConstantCSE(false);
  config.setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  config.setMaxIterations(GreedyRewriteConfig::kNoLimit);
  if (failed(applyPatternsGreedily(getOperation(), frozen, config)))
    return signalPassFailure();
  if (remarks || strict)
    report(frozen, isLiteral);
}
