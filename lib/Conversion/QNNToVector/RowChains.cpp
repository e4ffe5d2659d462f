//===- RowChains.cpp - Ops that treat each row alone ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RowChains.h"

#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::qnn;

/// More than a layer norm has, and few enough to search from every region.
static constexpr size_t kMostOps = 16;

static bool isReduction(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  return generic && generic.getNumReductionLoops() != 0 &&
         generic.getNumDpsInputs() == 1;
}

/// Whether each row of the user needs only the same row of `use`.
static bool readsOwnRow(OpOperand &use, const Size &length,
                        SizeAnalysis &sizes) {
  Operation *user = use.getOwner();
  if (!isa<FusedOp>(user->getParentOp()))
    return use.getOperandNumber() == 0;
  auto generic = dyn_cast<linalg::GenericOp>(user);
  if (generic ? !generic.isDpsInput(&use) : use.getOperandNumber() != 0)
    return false;
  Sizes own = sizes.get(use.get()),
        whole = sizes.get(user->getParentOp()->getResult(0));
  if (!own.empty() && own.back() == 1 && !whole.empty() &&
      whole.back() == length)
    own.back() = length;
  return own == whole;
}

SmallVector<Operation *> tuned::findRowChain(FusedOp last,
                                             SizeAnalysis &sizes) {
  Sizes shape = sizes.get(last);
  if (last.getAnchor() || shape.size() < 2 || shape.back() == 1)
    return {};
  Size length = shape.back(), rows = shape.dropBack(1).getProduct();
  auto hasRows = [&](Value tensor) {
    Sizes own = sizes.get(tensor);
    return !own.empty() && own.back() == length &&
           own.dropBack(1).getProduct() == rows;
  };
  SetVector<Operation *> chain;
  auto mayJoin = [&](Operation *op) {
    if (!op || op->getBlock() != last->getBlock() || op->getNumResults() != 1 ||
        !isa<RankedTensorType>(op->getResultTypes().front()))
      return false;
    Value result = op->getResult(0);
    auto fused = dyn_cast<FusedOp>(op);
    return (isReshape(op) || (fused && !fused.getAnchor()) ||
            (isReduction(op) && hasRows(op->getOperand(0)))) &&
           (hasRows(result) || sizes.get(result).getProduct() == rows) &&
           llvm::all_of(result.getUses(), [&](OpOperand &use) {
             return chain.contains(op->getBlock()->findAncestorOpInBlock(
                        *use.getOwner())) &&
                    readsOwnRow(use, length, sizes);
           });
  };

  // An op is looked at again whenever one of its users joins.
  chain.insert(last);
  for (size_t i = 0; i < chain.size() && chain.size() < kMostOps; ++i) {
    SetVector<Value> inputs(chain[i]->operand_begin(), chain[i]->operand_end());
    getUsedValuesDefinedAbove(chain[i]->getRegions(), inputs);
    for (Value input : inputs)
      if (mayJoin(input.getDefiningOp()))
        chain.insert(input.getDefiningOp());
  }
  if (llvm::none_of(chain, isReduction))
    return {};
  // Each joined after all of its users.
  return {chain.rbegin(), chain.rend()};
}
