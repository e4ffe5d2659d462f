//===- QNNToVector.cpp - The tuned lowering -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Conversion/QNNToVector/Passes.h"

#include "Concatenations.h"
#include "Skeletons.h"
#include "TransposingKernels.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::qnn {
#define GEN_PASS_DEF_CONVERTQNNTOVECTORPASS
#include "QNN/Conversion/QNNToVector/Passes.h.inc"
} // namespace mlir::qnn

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

static Operation *findAnchor(FusedOp fused) {
  for (Operation &op : fused.getRegion().front())
    if (isa<Conv2DOp, Conv2DTransposeOp, DenseOp, BatchMatMulOp, MaxPoolOp,
            SumPoolOp>(op))
      return &op;
  return nullptr;
}

static KernelSummary emitContraction(Kernel &kernel,
                                     const Contraction &contraction,
                                     Epilogue &epilogue) {
  if (isDepthwise(contraction, epilogue))
    return emitDepthwiseKernel(kernel, contraction, epilogue);
  MatrixPlan plan =
      planMatrix(contraction, kernel.getHooks(), epilogue.countInstructions());
  return plan.isWinograd()
             ? emitWinogradKernel(kernel, contraction, plan, epilogue)
             : emitMatrixKernel(kernel, contraction, plan, epilogue);
}

/// Replaces `fused` by a kernel, or says why not and changes nothing.
static llvm::Error convert(FusedOp fused, const TargetHooks &hooks,
                           KernelLibrary &library,
                           Concatenations &concatenations) {
  Operation *anchor = findAnchor(fused);
  if (std::optional<std::string> obstacle =
          Epilogue::findObstacle(fused, anchor, hooks))
    return llvm::createStringError(*obstacle);

  std::optional<Contraction> contraction;
  if (isa_and_present<MaxPoolOp, SumPoolOp>(anchor)) {
    auto maxPool = dyn_cast<MaxPoolOp>(anchor);
    if ((maxPool ? maxPool.getLayout() : cast<SumPoolOp>(anchor).getLayout()) !=
        "NHWC")
      return llvm::createStringError("its layout is not NHWC");
  } else if (anchor) {
    if (llvm::Error error = Contraction::describe(anchor).moveInto(contraction))
      return error;
  }

  // The depthwise kernel needs an output without gaps.
  bool isGrouped = contraction && contraction->groups > 1;
  Kernel kernel(fused->getResult(0), hooks,
                isGrouped ? std::nullopt
                          : concatenations.claim(fused, hooks.getMachine()));
  Epilogue epilogue(kernel, fused, anchor);
  kernel.finish(library, contraction
                             ? emitContraction(kernel, *contraction, epilogue)
                         : anchor ? emitPoolKernel(kernel, anchor, epilogue)
                                  : emitElementwiseKernel(kernel, epilogue));
  return llvm::Error::success();
}

static void inlineBody(RewriterBase &rewriter, FusedOp fused) {
  Block &body = fused.getRegion().front();
  Operation *yield = body.getTerminator();
  rewriter.inlineBlockBefore(&body, fused);
  rewriter.replaceOp(fused, yield->getOperands());
  rewriter.eraseOp(yield);
}

namespace {
struct ConvertQNNToVectorPass
    : qnn::impl::ConvertQNNToVectorPassBase<ConvertQNNToVectorPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    llvm::Expected<Target> parsed = Target::parse(target);
    if (!parsed) {
      module.emitError(llvm::toString(parsed.takeError()));
      return signalPassFailure();
    }
    std::unique_ptr<TargetHooks> hooks =
        TargetHooks::create(*parsed, emulateDot);

    SmallVector<FusedOp> regions;
    module.walk([&](FusedOp fused) { regions.push_back(fused); });
    llvm::MapVector<Operation *, std::unique_ptr<KernelLibrary>> libraries;
    auto getLibrary = [&](Operation *op) -> KernelLibrary & {
      Operation *symbolTable = SymbolTable::getNearestSymbolTable(op);
      std::unique_ptr<KernelLibrary> &library = libraries[symbolTable];
      if (!library)
        library = std::make_unique<KernelLibrary>(symbolTable);
      return *library;
    };
    Concatenations concatenations;
    IRRewriter rewriter(&getContext());
    for (FusedOp fused : regions) {
      std::optional<std::string> obstacle =
          Epilogue::shorten(fused, findAnchor(fused), *hooks);
      if (obstacle && remarks)
        emitRemark(fused.getLoc()) << "the kernel ends early: " << *obstacle;
      if (llvm::Error error =
              SymbolTable::getNearestSymbolTable(fused)
                  ? convert(fused, *hooks, getLibrary(fused), concatenations)
                  : llvm::createStringError(
                        "an unknown op around it may hide symbols")) {
        std::string reason = llvm::toString(std::move(error));
        if (remarks)
          emitRemark(fused.getLoc()) << "no tuned kernel: " << reason;
        inlineBody(rewriter, fused);
      }
    }
    concatenations.finish();
    // These kernels read small pieces from any address.
    if (hooks->getMachine().hasUnalignedScalars) {
      module.walk([&](Operation *op) {
        if (!SymbolTable::getNearestSymbolTable(op))
          return;
        if (auto generic = dyn_cast<linalg::GenericOp>(op))
          convertRowReduction(generic, *hooks, getLibrary(op));
        else if (auto transpose = dyn_cast<linalg::TransposeOp>(op))
          convertTranspose(transpose, *hooks, getLibrary(op));
      });
    }
    // The unpacked weights and the parameters are left without users.
    module.walk([](ConstantOp constant) {
      if (constant.use_empty())
        constant.erase();
    });
  }
};
} // namespace
