//===- StripSignedness.cpp - Makes unsigned types signless ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "QNN/Conversion/QNNToLinalg/Passes.h"
#include "QNN/Dialect/QNN/Emit/ChangeTypes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::qnn {
#define GEN_PASS_DEF_QNNSTRIPSIGNEDNESSPASS
#include "QNN/Conversion/QNNToLinalg/Passes.h.inc"
} // namespace mlir::qnn

using namespace mlir;
using namespace mlir::qnn;

static Value createCast(OpBuilder &builder, Value value, Type type) {
  if (isa<TensorType>(type))
    return tensor::BitcastOp::create(builder, value.getLoc(), type, value);
  return UnrealizedConversionCastOp::create(builder, value.getLoc(), type,
                                            value)
      .getResult(0);
}

static void replaceConstant(ConstantOp op) {
  OpBuilder builder(op);
  Value constant = to_linalg::createSignlessConstant(builder, op);
  op.replaceAllUsesWith(createBitcast(builder, op.getLoc(), constant,
                                      op.getType().getElementType()));
  op.erase();
}

static void removeIfRedundant(Operation *op) {
  if (!isa<tensor::BitcastOp, UnrealizedConversionCastOp>(op) ||
      !llvm::equal(op->getOperandTypes(), op->getResultTypes()))
    return;
  op->replaceAllUsesWith(op->getOperands());
  op->erase();
}

namespace {
struct StripSignednessPass
    : qnn::impl::QNNStripSignednessPassBase<StripSignednessPass> {
  void runOnOperation() override {
    Operation *root = getOperation();
    root->walk(replaceConstant);
    changeTypes(root, getSignless, isTypeAgnostic, createCast);
    root->walk(removeIfRedundant);
  }
};
} // namespace
