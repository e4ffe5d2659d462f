//===- OutlineLayers.cpp - One function for each layer --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Buffers.h"
#include "QNN/Conversion/Common/KernelABI.h"
#include "QNN/Conversion/ModelToLLVM/Passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Transforms/RegionUtils.h"

#include <unordered_map>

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
    return isa<memref::AllocOp, func::CallOp>(nested) ? WalkResult::interrupt()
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
  uint64_t macs = 1;
  for (int64_t range : layer.getStaticLoopRanges())
    macs = llvm::SaturatingMultiply<uint64_t>(macs, range);
  return static_cast<int64_t>(std::min<uint64_t>(macs, INT64_MAX));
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
    if (!op || !(isa<ViewLikeOpInterface>(op) ||
                 op->hasTrait<OpTrait::ConstantLike>())) {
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

class Outliner {
public:
  explicit Outliner(ModuleOp module) : symbols(module) {}

  void outline(Operation *layer) {
    Captures captures(layer);
    func::FuncOp function = intern(createFunction(layer, captures));
    OpBuilder builder(layer);
    func::CallOp::create(builder, layer->getLoc(), function,
                         captures.arguments.getArrayRef());
    layer->erase();
    for (Operation *op : llvm::reverse(captures.repeated))
      if (op->use_empty())
        op->erase();
  }

private:
  func::FuncOp createFunction(Operation *layer, const Captures &captures) {
    OpBuilder builder(layer->getContext());
    ValueRange arguments = captures.arguments.getArrayRef();
    auto function = func::FuncOp::create(
        layer->getLoc(), ("layer." + Twine(functions.size())).str(),
        builder.getFunctionType(arguments.getTypes(), {}));
    function.setPrivate();
    function->setAttr(kOutlinedAttr, layer->getName().getIdentifier());
    if (int64_t macs = countMacs(layer))
      function->setAttr(kernel_abi::kMacsAttr, builder.getI64IntegerAttr(macs));

    builder.setInsertionPointToStart(function.addEntryBlock());
    IRMapping mapping;
    mapping.map(arguments, function.getArguments());
    for (Operation *op : captures.repeated)
      builder.clone(*op, mapping);
    builder.clone(*layer, mapping);
    func::ReturnOp::create(builder, layer->getLoc());
    return function;
  }

  /// Adds `function` to the module, or erases it in favour of an equal one.
  func::FuncOp intern(func::FuncOp function) {
    llvm::hash_code hash = hash_value(function.getFunctionType());
    function.getBody().walk([&](Operation *op) {
      hash = llvm::hash_combine(hash,
                                OperationEquivalence::computeHash(
                                    op, OperationEquivalence::ignoreHashValue,
                                    OperationEquivalence::ignoreHashValue,
                                    OperationEquivalence::IgnoreLocations));
    });
    for (auto &entry : llvm::make_range(functions.equal_range(hash))) {
      if (OperationEquivalence::isRegionEquivalentTo(
              &entry.second.getBody(), &function.getBody(),
              OperationEquivalence::IgnoreLocations)) {
        function.erase();
        return entry.second;
      }
    }
    symbols.insert(function);
    functions.emplace(hash, function);
    return function;
  }

  SymbolTable symbols;
  std::unordered_multimap<size_t, func::FuncOp> functions;
};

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
    Outliner outliner(getOperation());
    for (Operation *layer : layers)
      outliner.outline(layer);
  }
};
} // namespace
