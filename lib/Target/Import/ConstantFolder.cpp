//===- ConstantFolder.cpp - Folds shape computations ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Dialect/QNN/IR/QNN.h"
#include "QNN/Interpreter/Interpreter.h"
#include "QNN/Target/Import/Limits.h"
#include "QNN/Target/Import/ModelBuilder.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::qnn;

std::optional<int64_t> ConstantFolder::getCost(Value value) {
  int64_t cost = 0;
  llvm::SetVector<Value> needed;
  needed.insert(value);
  for (size_t next = 0; next < needed.size(); ++next) {
    Operation *op = needed[next].getDefiningOp();
    if (!op || unfoldable.contains(needed[next]))
      return std::nullopt;
    if (op->hasTrait<OpTrait::ConstantLike>())
      continue;
    // The work of these is not bounded by the size of their result.
    if (isa<LoopLikeOpInterface, CompoundInterface, ContractionInterface,
            WindowInterface>(op))
      return std::nullopt;
    for (Type type : op->getResultTypes()) {
      auto tensor = dyn_cast<RankedTensorType>(type);
      if (!tensor)
        continue;
      std::optional<int64_t> count = countElements(tensor.getShape());
      if (!count || *count > maxElements)
        return std::nullopt;
      cost += *count;
    }
    // A reduction reads much more than it writes.
    if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op)) {
      std::optional<int64_t> steps =
          countElements(linalgOp.getStaticLoopRanges());
      if (!steps || *steps > kMaxFoldedElements)
        return std::nullopt;
      cost += linalgOp.getNumReductionLoops() ? *steps : 0;
    }
    needed.insert_range(op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), needed);
  }
  return cost;
}

Value ConstantFolder::fold(OpBuilder &builder, Value value) {
  if (value.getDefiningOp<ConstantOp>())
    return value;
  std::optional<int64_t> cost = getCost(value);
  if (cost && totalCost + *cost <= kMaxTotalFoldedElements) {
    totalCost += *cost;
    if (std::optional<TensorData> data = evaluate(value))
      return createConstant(builder, value.getLoc(), *data);
  }
  unfoldable.insert(value);
  return value;
}
