//===- ChangeTypes.cpp - Retypes values in place --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Dialect/QNN/Emit/ChangeTypes.h"

#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

bool qnn::isTypeAgnostic(Operation *op) {
  if (isa<FunctionOpInterface, CallOpInterface>(op))
    return true;
  bool leavesFunction = op->hasTrait<OpTrait::IsTerminator>() &&
                        op->getNumSuccessors() == 0 &&
                        isa<FunctionOpInterface>(op->getParentOp());
  if (leavesFunction || op->hasTrait<OpTrait::ReturnLike>())
    return isTypeAgnostic(op->getParentOp());
  // A global's type is written at its definition too.
  return !isa<SymbolUserOpInterface>(op) &&
         llvm::is_contained({"arith", "bufferization", "builtin", "cf",
                             "linalg", "memref", "scf", "tensor"},
                            op->getName().getDialectNamespace());
}

static void changeSignature(FunctionOpInterface function,
                            function_ref<Type(Type)> convert) {
  auto inputs = llvm::map_to_vector(function.getArgumentTypes(), convert);
  auto results = llvm::map_to_vector(function.getResultTypes(), convert);
  // Not every type can be rebuilt: that of a void `llvm.func`, for one.
  if (!llvm::equal(inputs, function.getArgumentTypes()) ||
      !llvm::equal(results, function.getResultTypes()))
    function.setType(function.cloneTypeWith(inputs, results));
}

void qnn::changeTypes(
    Operation *root, function_ref<Type(Type)> convert,
    function_ref<bool(Operation *)> mayChange,
    function_ref<Value(OpBuilder &, Value, Type)> createCast) {
  auto change = [&](Value value, Operation *owner) {
    Type original = value.getType();
    Type converted = convert(original);
    if (converted == original)
      return;
    bool changes = mayChange(owner);
    SmallVector<OpOperand *> mismatched;
    for (OpOperand &use : value.getUses())
      if (mayChange(use.getOwner()) != changes)
        mismatched.push_back(&use);
    if (changes)
      value.setType(converted);
    if (mismatched.empty())
      return;
    OpBuilder builder(value.getContext());
    builder.setInsertionPointAfterValue(value);
    Value cast = createCast(builder, value, changes ? original : converted);
    for (OpOperand *use : mismatched)
      use->set(cast);
  };

  // Collected first, so that the casts made on the way keep their types.
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops) {
    for (Value result : op->getResults())
      change(result, op);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (Value argument : block.getArguments())
          change(argument, op);
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      changeSignature(function, convert);
  }
}
