//===- LaunchLoops.cpp - Plain parallel kernels ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Launch.h"

#include "QNN/Conversion/QNNToGPU/Passes.h"
#include "QNN/Dialect/QNN/IR/Interfaces.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::qnn {
#define GEN_PASS_DEF_QNNLAUNCHLOOPSPASS
#include "QNN/Conversion/QNNToGPU/Passes.h.inc"
} // namespace mlir::qnn

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::to_gpu;

/// One thread does this much in about the time that a launch takes.
static constexpr int64_t kMostSerialPoints = 1024;

static bool isSerialWork(Operation *loop) {
  if (!isa<LoopLikeOpInterface>(loop) || loop->getNumResults() != 0)
    return false;
  auto needsHost = [](Operation *op) {
    if (auto nest = dyn_cast<linalg::LinalgOp>(op))
      return nest.hasDynamicShape() ||
             multiplySizes(nest.getStaticLoopRanges()) > kMostSerialPoints;
    return isa<CallOpInterface, memref::AllocOp, cf::AssertOp, gpu::LaunchOp>(
        op);
  };
  return !loop->walk([&](Operation *op) {
                return needsHost(op) ? WalkResult::interrupt()
                                     : WalkResult::advance();
              })
              .wasInterrupted();
}

static void launchInOneThread(Operation *op) {
  LaunchBuilder builder(op->getLoc(), OpBuilder(op));
  builder.launch(1, 1, {}, [&](gpu::LaunchOp) {
    builder.clone(*op)->walk([](linalg::LinalgOp nest) {
      IRRewriter rewriter(nest);
      if (succeeded(linalg::linalgOpToLoops(rewriter, nest)))
        nest.erase();
    });
  });
  op->erase();
}

/// Whether each output element belongs to one point of the parallel loops.
static bool hasOwnOutputs(linalg::LinalgOp op) {
  return llvm::all_of(op.getDpsInitsMutable(), [&](OpOperand &output) {
    AffineMap map = op.getMatchingIndexingMap(&output);
    return map.isProjectedPermutation(/*allowZeroInResults=*/true) &&
           llvm::all_of(llvm::enumerate(op.getIteratorTypesArray(),
                                        op.getStaticLoopRanges()),
                        [&](auto loop) {
                          auto [number, iterator, range] = loop;
                          return range == 1 ||
                                 map.isFunctionOfDim(number) ==
                                     linalg::isParallelIterator(iterator);
                        });
  });
}

static void launchInParallel(linalg::LinalgOp op) {
  LaunchBuilder b(op.getLoc(), OpBuilder(op));
  // Each kind of loop has one step in the places of the other.
  SmallVector<Scalar> parallel, serial;
  for (auto [range, iterator] : llvm::zip_equal(
           op.createLoopRanges(b, op.getLoc()), op.getIteratorTypesArray())) {
    std::optional<int64_t> fixed = getConstantIntValue(range.size);
    Scalar extent = fixed ? Scalar(*fixed) : b.wrap(cast<Value>(range.size));
    parallel.push_back(linalg::isParallelIterator(iterator) ? extent : 1);
    serial.push_back(linalg::isParallelIterator(iterator) ? 1 : extent);
  }
  auto load = [&](OpOperand &operand, ValueRange point) -> Value {
    if (op.isScalar(&operand))
      return operand.get();
    return memref::LoadOp::create(b, operand.get(), b.locate(operand, point));
  };
  b.launchForEach(parallel, [&](Scalars own) {
    Values first = b.toValues(own), results;
    for (OpOperand &output : op.getDpsInitsMutable())
      results.push_back(load(output, first));
    results = b.loop(serial, results, [&](Scalars step, const Values &sofar) {
      Values point, elements;
      for (auto [outer, inner] : llvm::zip_equal(own, step))
        point.append(b.toValues(outer + inner));
      for (OpOperand *input : op.getDpsInputOperands())
        elements.push_back(load(*input, point));
      elements.append(sofar);
      return b.computePoint(op, point, elements);
    });
    for (auto [output, result] :
         llvm::zip_equal(op.getDpsInitsMutable(), results))
      memref::StoreOp::create(b, result, output.get(), b.locate(output, first));
  });
  op.erase();
}

namespace {
struct LaunchLoopsPass : qnn::impl::QNNLaunchLoopsPassBase<LaunchLoopsPass> {
  void runOnOperation() override {
    getOperation()->walk([](memref::CopyOp copy) {
      if (llvm::all_of(copy->getOperandTypes(), llvm::IsaPred<MemRefType>))
        IRRewriter(copy).replaceOpWithNewOp<linalg::CopyOp>(
            copy, copy.getSource(), copy.getTarget());
    });
    bool isBufferized = true;
    getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isa<gpu::LaunchOp, gpu::GPUModuleOp>(op))
        return WalkResult::skip();
      auto nest = dyn_cast<linalg::LinalgOp>(op);
      if (nest && !nest.hasPureBufferSemantics()) {
        op->emitError("only an op on buffers can be launched; bufferize first");
        isBufferized = false;
      } else if (nest && hasOwnOutputs(nest)) {
        launchInParallel(nest);
      } else if (nest || isSerialWork(op)) {
        launchInOneThread(op);
      } else {
        return WalkResult::advance();
      }
      return WalkResult::skip();
    });
    if (!isBufferized)
      signalPassFailure();
  }
};
} // namespace
