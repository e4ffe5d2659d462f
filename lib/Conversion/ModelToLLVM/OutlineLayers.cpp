//===- OutlineLayers.cpp - One function for each layer --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Buffers.h"
#include "QNN/Conversion/Common/FunctionPool.h"
#include "QNN/Conversion/Common/KernelCall.h"
#include "QNN/Conversion/ModelToLLVM/Passes.h"
#include "QNN/Dialect/QNN/IR/Interfaces.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::qnn {
#define GEN_PASS_DEF_QNNOUTLINELAYERSPASS
#include "QNN/Conversion/ModelToLLVM/Passes.h.inc"
} // namespace mlir::qnn

using namespace mlir;
using namespace mlir::qnn;

static bool isLayer(Operation *op) {
  if (!isa<linalg::LinalgOp, memref::CopyOp, LoopLikeOpInterface>(op) ||
      op->getNumResults() != 0)
    return false;
  WalkResult result = op->walk([](Operation *nested) {
    return isa<memref::AllocOp, func::CallOp, cf::AssertOp>(nested)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  return !result.wasInterrupted();
}

static int64_t countMacs(Operation *op) {
  auto layer = dyn_cast<linalg::LinalgOp>(op);
  if (!layer || layer.getNumReductionLoops() == 0 || layer.hasDynamicShape() ||
      llvm::none_of(*layer.getBlock(), [](Operation &nested) {
        return isa<arith::MulIOp, arith::MulFOp, math::FmaOp>(nested);
      }))
    return 0;
  return multiplySizes(layer.getStaticLoopRanges());
}

namespace {
/// What a layer takes from outside. Views are made again inside its function,
/// so that the arguments are whole buffers, which never overlap.
struct Captures {
  explicit Captures(Operation *layer) {
    llvm::SetVector<Value> used(layer->operand_begin(), layer->operand_end());
    getUsedValuesDefinedAbove(layer->getRegions(), used);
    for (Value value : used)
      add(value);
  }

  void add(Value value) {
    Operation *op = value.getDefiningOp();
    if (!op || !isViewOrConstant(op)) {
      arguments.insert(value);
    } else if (!repeated.contains(op)) {
      for (Value operand : op->getOperands())
        add(operand);
      repeated.insert(op);
    }
  }

  llvm::SetVector<Value> arguments;
  llvm::SetVector<Operation *> repeated;
};

} // namespace

static func::FuncOp createFunction(Operation *layer, const Captures &captures) {
  OpBuilder builder(layer->getContext());
  ValueRange arguments = captures.arguments.getArrayRef();
  auto function =
      func::FuncOp::create(layer->getLoc(), "layer",
                           builder.getFunctionType(arguments.getTypes(), {}));
  function.setPrivate();
  KernelInfo{layer->getName().getStringRef(), /*isTuned=*/false,
             countMacs(layer)}
      .write(function);

  builder.setInsertionPointToStart(function.addEntryBlock());
  IRMapping mapping;
  mapping.map(arguments, function.getArguments());
  for (Operation *op : captures.repeated)
    builder.clone(*op, mapping);
  builder.clone(*layer, mapping);
  func::ReturnOp::create(builder, layer->getLoc());
  return function;
}

static void outline(Operation *layer, FunctionPool &pool) {
  Captures captures(layer);
  func::FuncOp function = pool.intern(createFunction(layer, captures),
                                      "layer." + Twine(pool.size()));
  OpBuilder builder(layer);
  func::CallOp::create(builder, layer->getLoc(), function,
                       captures.arguments.getArrayRef());
  layer->erase();
  for (Operation *op : llvm::reverse(captures.repeated))
    if (op->use_empty())
      op->erase();
}

namespace {
struct OutlineLayersPass
    : qnn::impl::QNNOutlineLayersPassBase<OutlineLayersPass> {
  void runOnOperation() override {
    func::FuncOp model = findModel(getOperation());
    if (!model)
      return signalPassFailure();
    SmallVector<Operation *> layers;
    model.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!isLayer(op))
        return WalkResult::advance();
      layers.push_back(op);
      return WalkResult::skip();
    });
    FunctionPool pool(getOperation());
    for (Operation *layer : layers)
      outline(layer, pool);
  }
};
} // namespace
