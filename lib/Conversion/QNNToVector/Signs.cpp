//===- Signs.cpp - Stores bytes with the sign that dots take --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Signs.h"

#include "QNN/Dialect/QNN/IR/TensorData.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

static bool isOneByteValue(Value zeroPoint, Type type) {
  std::optional<int64_t> value = matchUniformInt(zeroPoint);
  auto [least, greatest] = getIntegerRange(type);
  return value && least <= *value && *value <= greatest;
}

/// Whether the op that makes `bytes` can make them 128 more or less for free.
static bool canMove(Value bytes) {
  Type type = getElementTypeOrSelf(bytes);
  return bytes.hasOneUse() && bytes.getDefiningOp() &&
         isa<FusedOp>(bytes.getDefiningOp()->getParentOp()) &&
         llvm::TypeSwitch<Operation *, bool>(bytes.getDefiningOp())
             .Case([](ClampOp op) { return canMove(op.getInput()); })
             .Case([&](RescaleOp op) {
               return isOneByteValue(op.getOutputZeroPoint(), type);
             })
             .Case([](LookupOp op) {
               return matchConstant(op.getTable()).has_value();
             })
             .Default(false);
}

static void moveZeroPoint(MutableOperandRange zeroPoint, int64_t shift) {
  Operation *fused = zeroPoint.getOwner()->getParentOp();
  int64_t value =
      matchUniformInt(zeroPoint.empty() ? Value() : zeroPoint[0].get())
          .value_or(0);
  OpBuilder builder(fused);
  zeroPoint.assign(createIntParameter(builder, fused->getLoc(),
                                      static_cast<int32_t>(value + shift)));
}

static void setElementType(Value tensor, Type type) {
  tensor.setType(cast<RankedTensorType>(tensor.getType()).clone(type));
}

static void moveBytes(Value bytes, Type type, int64_t shift) {
  setElementType(bytes, type);
  if (auto clamp = bytes.getDefiningOp<ClampOp>()) {
    clamp.setMin(clamp.getMin() + shift);
    clamp.setMax(clamp.getMax() + shift);
    return moveBytes(clamp.getInput(), type, shift);
  }
  if (auto rescale = bytes.getDefiningOp<RescaleOp>())
    return moveZeroPoint(rescale.getOutputZeroPointMutable(), shift);
  auto lookup = bytes.getDefiningOp<LookupOp>();
  TensorData table = matchConstant(lookup.getTable()).value_or(TensorData());
  TensorData moved = TensorData::zeros(table.getType().clone(type));
  for (int64_t i = 0; i < table.size(); ++i)
    moved.setInt(i, table.getInt(i) + shift);
  OpBuilder builder(lookup->getParentOp());
  lookup.getTableMutable().assign(
      createConstant(builder, lookup.getLoc(), moved));
}

void tuned::matchSignToDot(FusedOp fused, const TargetHooks &hooks) {
  Type stored = fused.getType().getElementType();
  if (!stored.isInteger(8))
    return;
  SmallVector<Dot, 2> limited = hooks.getLimitedDots(fused.getContext());
  Type wanted = limited.empty() ? hooks.getMatrixDot(stored, 1).activation
                                : limited.front().activation;
  auto isDotOperand = [&](OpOperand &use) {
    auto product = dyn_cast<ContractionInterface>(use.getOwner());
    return product && isa<FusedOp>(product->getParentOp()) &&
           &use == &product.getInputMutable() &&
           isOneByteValue(product.getInputZeroPoint(), stored);
  };
  Value bytes = fused.getRegion().front().getTerminator()->getOperand(0);
  if (!wanted.isInteger(8) || wanted == stored ||
      !llvm::all_of(fused->getUses(), isDotOperand) || !canMove(bytes))
    return;

  int64_t shift = getIntegerRange(wanted).first - getIntegerRange(stored).first;
  moveBytes(bytes, wanted, shift);
  setElementType(fused, wanted);
  for (Operation *user : fused->getUsers())
    moveZeroPoint(cast<ContractionInterface>(user).getInputZeroPointMutable(),
                  shift);
}
