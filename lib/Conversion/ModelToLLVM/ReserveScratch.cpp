//===- ReserveScratch.cpp - Scratch for each thread -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Buffers.h"
#include "QNN/Conversion/Common/KernelABI.h"
#include "QNN/Conversion/ModelToLLVM/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::qnn {
#define GEN_PASS_DEF_QNNRESERVESCRATCHPASS
#include "QNN/Conversion/ModelToLLVM/Passes.h.inc"
} // namespace mlir::qnn

using namespace mlir;
using namespace mlir::qnn;

/// The scratch of a call that runs all `tasks`; null for any other call.
static memref::AllocOp matchScratch(func::CallOp call, int64_t tasks) {
  ValueRange last =
      call.getOperands().take_back(std::min<size_t>(call.getNumOperands(), 3));
  APInt end;
  if (last.size() != 3 || !matchPattern(last[1], m_Zero()) ||
      !matchPattern(last[2], m_ConstantInt(&end)) || end != tasks ||
      !last[2].getType().isInteger(32))
    return nullptr;
  auto scratch = last[0].getDefiningOp<memref::AllocOp>();
  bool isPrivate = scratch && scratch->hasOneUse() &&
                   scratch.getType().hasStaticShape() &&
                   scratch.getType().getElementType().isInteger(8);
  return isPrivate ? scratch : nullptr;
}

static void reserve(Operation *kernel, ArrayRef<memref::AllocOp> scratches,
                    int64_t slices) {
  IRRewriter rewriter(kernel->getContext());
  for (memref::AllocOp scratch : scratches) {
    MemRefType type = scratch.getType();
    auto sliceBytes = static_cast<int64_t>(
        llvm::alignTo(type.getNumElements(), kernel_abi::kAlignment));
    kernel->setAttr(kSlicesAttr, rewriter.getI64IntegerAttr(slices));
    kernel->setAttr(kSliceBytesAttr, rewriter.getI64IntegerAttr(sliceBytes));
    rewriter.setInsertionPoint(scratch);
    Value all = memref::AllocOp::create(
        rewriter, scratch.getLoc(),
        MemRefType::get({slices * sliceBytes}, rewriter.getI8Type()));
    rewriter.replaceOp(scratch,
                       createView(rewriter, scratch.getLoc(), type, all, 0));
  }
}

namespace {
struct ReserveScratchPass
    : qnn::impl::QNNReserveScratchPassBase<ReserveScratchPass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp model = findModel(getOperation());
    if (!model)
      return signalPassFailure();
    SymbolTable symbols(getOperation());
    llvm::MapVector<Operation *, SmallVector<memref::AllocOp>> scratches;
    model.walk([&](func::CallOp call) {
      Operation *kernel = symbols.lookup(call.getCallee());
      if (int64_t tasks = getIntAttribute(kernel, kernel_abi::kTasksAttr))
        scratches[kernel].push_back(matchScratch(call, tasks));
    });
    for (auto &[kernel, allocs] : scratches) {
      int64_t cost = getIntAttribute(kernel, kernel_abi::kCostAttr);
      int64_t slices = std::min<int64_t>(
          {maxThreads, getIntAttribute(kernel, kernel_abi::kTasksAttr),
           cost / std::max<int64_t>(minCycles, 1)});
      if (slices > 1 && !llvm::is_contained(allocs, memref::AllocOp()))
        reserve(kernel, allocs, slices);
    }
  }
};
} // namespace
