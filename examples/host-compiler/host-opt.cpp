//===- host-opt.cpp - Lowers a host's op through qnn ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Conversion/QNNToLinalg/Passes.h"
#include "QNN/Dialect/QNN/IR/QNN.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

#include "HostDialect.h.inc"
#define GET_OP_CLASSES
#include "HostOps.h.inc"

#include "HostDialect.cpp.inc"
#define GET_OP_CLASSES
#include "HostOps.cpp.inc"

using namespace mlir;

void host::HostDialect::initialize() { addOperations<LayerOp>(); }

static LogicalResult lowerLayer(host::LayerOp op, PatternRewriter &rewriter) {
  Location loc = op.getLoc();
  // Scales and zero points are operands, from any dialect's constants.
  auto scalar = [&](TypedAttr value) -> Value {
    auto type = RankedTensorType::get({}, value.getType());
    return arith::ConstantOp::create(
        rewriter, loc, DenseElementsAttr::get(type, Attribute(value)));
  };
  Value zero = scalar(rewriter.getI32IntegerAttr(0));
  Value one = scalar(rewriter.getF32FloatAttr(1));
  Value sums = qnn::DenseOp::create(rewriter, loc,
                                    op.getType().clone(rewriter.getI32Type()),
                                    op.getInput(), op.getWeights(), zero, zero);
  Value bytes = qnn::RequantizeOp::create(
      rewriter, loc, op.getType(), sums, scalar(op.getScaleAttr()), zero,
      /*weight_scale=*/Value(), one, zero, op.getConvention());
  rewriter.replaceOpWithNewOp<qnn::ClampOp>(op, bytes, /*min=*/0, /*max=*/127);
  return success();
}

namespace {
struct HostToQNNPass : PassWrapper<HostToQNNPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(HostToQNNPass)

  StringRef getArgument() const override { return "convert-host-to-qnn"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, qnn::QNNDialect>();
  }

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add(lowerLayer);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace

static void buildHostPipeline(OpPassManager &pm) {
  pm.addPass(std::make_unique<HostToQNNPass>());
  pm.addPass(qnn::createConvertQNNToLinalgPass());
  pm.addPass(qnn::createQNNStripSignednessPass());
  // From here on there is only upstream MLIR.
  if (failed(parsePassPipeline(
          "convert-elementwise-to-linalg,"
          "one-shot-bufferize{bufferize-function-boundaries},"
          "convert-linalg-to-loops,expand-strided-metadata,lower-affine,"
          "convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts",
          pm)))
    llvm::report_fatal_error("an upstream pass is missing");
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registry.insert<host::HostDialect, qnn::QNNDialect>();
  registerAllPasses();
  PassRegistration<HostToQNNPass>();
  PassPipelineRegistration<>("host-pipeline", "Lower the host dialect to LLVM",
                             buildHostPipeline);
  return asMainReturnCode(
      MlirOptMain(argc, argv, "A host compiler\n", registry));
}
