//===- LastPosition.cpp - An output's last row alone ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LastPosition.h"

#include "QNN/Dialect/QNN/IR/QNN.h"
#include "QNN/Dialect/QNN/IR/SizeAnalysis.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "QNN/Target/Import/Emitters.h"
#include "QNN/Target/Import/ImportOptions.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace mlir::qnn;

/// The operands from whose same row each row of `op` comes, if that is all that
/// it needs of the rows. Otherwise none.
static SmallVector<OpOperand *> getRowOperands(Operation *op) {
  int64_t rank = getTensorType(op->getResult(0)).getRank();
  auto isLast = [&](int64_t axis) {
    return normalizeAxis(axis, rank) == rank - 1;
  };
  SmallVector<OpOperand *> operands;
  if (isElementwiseGeneric(op)) {
    for (OpOperand &use : op->getOpOperands()) {
      AffineMap map = cast<linalg::GenericOp>(op).getMatchingIndexingMap(&use);
      std::optional<unsigned> axis =
          map.getResultPosition(getAffineDimExpr(rank - 2, op->getContext()));
      if (axis && *axis + 2 != map.getNumResults())
        return {};
      if (axis)
        operands.push_back(&use);
    }
    return operands;
  }
  auto mean = dyn_cast<MeanOp>(op);
  auto unary = dyn_cast<ElementwiseInterface>(op);
  auto product = dyn_cast<ContractionInterface>(op);
  Value zeroPoint = product ? product.getInputZeroPoint() : Value();
  if (isa<BlockDenseOp>(op) || (mean && llvm::all_of(mean.getAxes(), isLast)) ||
      (unary && unary.getNumDataOperands() == 1 && unary.getBlockSize() == 0 &&
       isLast(unary.getAxis())) ||
      (product && product.getWeights().getType().getRank() == 2 &&
       (!zeroPoint || getTensorType(zeroPoint).getRank() == 0)))
    operands.push_back(&op->getOpOperand(0));
  return operands;
}

LogicalResult qnn::keepLastPosition(func::FuncOp model, StringRef name) {
  Operation *terminator = model.front().getTerminator();
  auto *output =
      llvm::find_if(terminator->getOpOperands(), [&](OpOperand &use) {
        auto answers = [&](StringRef key) {
          auto own = model.getResultAttrOfType<StringAttr>(
              use.getOperandNumber(), key);
          return own ? own == name
                     : name ==
                           "output" + std::to_string(use.getOperandNumber());
        };
        return answers(QNNDialect::kNameAttr) || answers(kAliasAttr);
      });
  auto error = [&] {
    return emitError(model->getParentOp()->getLoc(), "last position: ");
  };
  if (output == terminator->getOpOperands().end())
    return error() << "the model has no output named '" << name << "'";
  auto type = dyn_cast<RankedTensorType>(output->get().getType());
  if (!type || type.getRank() < 2 || type.getShape().end()[-2] == 0)
    return error() << "output '" << name << "' has no rows";

  resolveSizes(model);
  SizeAnalysis sizes(model);
  // The uses that are to get the last row of what they have now.
  DenseSet<OpOperand *> pending{output};
  SetVector<Operation *> narrowed;
  for (Operation &op : llvm::reverse(model.front())) {
    auto isSettled = [&](OpOperand &use) {
      return pending.contains(&use) || isOpTriviallyDead(use.getOwner());
    };
    if (op.getNumResults() != 1 || !llvm::all_of(op.getUses(), isSettled) ||
        llvm::none_of(op.getUses(),
                      [&](OpOperand &use) { return pending.contains(&use); }))
      continue;
    SmallVector<OpOperand *> operands = getRowOperands(&op);
    pending.insert_range(operands);
    if (!operands.empty())
      narrowed.insert(&op);
  }

  DenseMap<Value, Value> lastRows;
  auto getLastRow = [&](OpBuilder &builder, Value tensor) {
    if (Value known = lastRows.lookup(tensor))
      return known;
    SmallVector<OpenRange, 4> ranges = getOpenRanges(sizes.get(tensor));
    ranges.end()[-2] = {ranges.end()[-2].size - 1, 1};
    return lastRows[tensor] =
               *emitOpenSlice(builder, tensor.getLoc(), tensor, ranges);
  };
  for (Operation *op : llvm::reverse(narrowed)) {
    OpBuilder builder(op);
    SmallVector<Value> operands(op->getOperands());
    for (OpOperand *use : getRowOperands(op))
      operands[use->getOperandNumber()] = getLastRow(builder, use->get());
    Operation *copy = builder.clone(*op);
    copy->setOperands(operands);
    Value result = lastRows[op->getResult(0)] = copy->getResult(0);
    SmallVector<int64_t> shape(getTensorType(result).getShape());
    shape.end()[-2] = 1;
    result.setType(getTensorType(result).clone(shape));
  }
  OpBuilder builder(terminator);
  output->set(getLastRow(builder, output->get()));
  model.setType(builder.getFunctionType(model.getArgumentTypes(),
                                        terminator->getOperandTypes()));
  return success();
}
