//===- QNNToGPU.cpp - Lowers qnn to the gpu dialect -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Product.h"

#include "QNN/Conversion/QNNToGPU/Passes.h"
#include "QNN/Conversion/QNNToLinalg/Passes.h"
#include "QNN/Dialect/QNN/Emit/Windows.h"
#include "QNN/Dialect/QNN/Transforms/Expansion/Passes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::qnn {
#define GEN_PASS_DEF_CONVERTQNNTOGPUPASS
#include "QNN/Conversion/QNNToGPU/Passes.h.inc"
} // namespace mlir::qnn

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::to_gpu;

namespace {
struct ConvertQNNToGPUPass
    : qnn::impl::ConvertQNNToGPUPassBase<ConvertQNNToGPUPass> {
  using Base::Base;

  void convert(ContractionInterface op, FunctionPool &pool) {
    Product product(op);
    DeviceKernel kernel(op);
    StringRef obstacle = findObstacleToTiles(product);
    if (remarks && !obstacle.empty())
      emitRemark(op.getLoc(), "no tiled kernel: " + obstacle);
    std::string plan = obstacle.empty() ? emitTiledKernel(kernel, product)
                                        : emitDirectKernel(kernel, product);
    std::string description =
        llvm::formatv("product {0}x{1}x{2} {3}", product.rows,
                      product.taps * product.channels,
                      product.batches * product.columns, plan);
    KernelInfo info{description, /*isTuned=*/true, op.getMultiplyAccumulates()};
    info.readsExactly = true;
    kernel.finish(pool, info);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    RewritePatternSet preparation(&getContext()), patterns(&getContext());
    populateInlineFusedPatterns(preparation);
    addLowering<Conv2DTransposeOp>(preparation, convertToConvolution);
    populateQNNToLinalgPatterns(patterns);
    FrozenRewritePatternSet toLinalg(std::move(patterns));
    if (failed(expandToPrimitives(module, useTables)) ||
        failed(rewriteOpsOf<QNNDialect>(module, std::move(preparation))))
      return signalPassFailure();

    // The kernels take their epilogues from the other ops' linalg forms.
    SmallVector<Operation *> others;
    SmallVector<ContractionInterface> products;
    module.walk([&](Operation *op) {
      if (isa_and_present<QNNDialect>(op->getDialect()) &&
          !isa<ContractionInterface, ConstantOp>(op))
        others.push_back(op);
    });
    if (failed(rewriteOps(others, toLinalg)))
      return signalPassFailure();
    module.walk([&](ContractionInterface op) { products.push_back(op); });

    DenseMap<Operation *, FunctionPool> pools;
    for (ContractionInterface op : products) {
      Operation *scope = SymbolTable::getNearestSymbolTable(op);
      if (scope && isFixedAndNotEmpty(op.getType()) &&
          llvm::all_of(op->getOperandTypes(), isFixedAndNotEmpty))
        convert(op, pools.try_emplace(scope, scope).first->second);
      else if (remarks)
        emitRemark(op.getLoc(), "no tiled kernel: a size is open or 0");
    }
    // Laying constant weights out leaves the ops that were folded.
    module.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
      if (isa_and_present<QNNDialect, tensor::TensorDialect,
                          linalg::LinalgDialect>(op->getDialect()) &&
          isOpTriviallyDead(op))
        op->erase();
    });
    if (failed(rewriteOpsOf<QNNDialect>(module, toLinalg)))
      signalPassFailure();
  }
};
} // namespace
