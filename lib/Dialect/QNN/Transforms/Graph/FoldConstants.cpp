//===- FoldConstants.cpp - Compute what depends on constants alone --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GraphUtils.h"
#include "QNN/Dialect/QNN/IR/QNN.h"
#include "QNN/Dialect/QNN/IR/SizeAnalysis.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "QNN/Dialect/QNN/Transforms/Graph/Passes.h"
#include "QNN/Interpreter/Interpreter.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::qnn {
#define GEN_PASS_DEF_FOLDCONSTANTSPASS
#include "QNN/Dialect/QNN/Transforms/Graph/Passes.h.inc"
} // namespace mlir::qnn

using namespace mlir;
using namespace mlir::qnn;

/// The values that `op` or its regions use from outside.
static SetVector<Value> getInputs(Operation *op) {
  SetVector<Value> inputs(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}

/// Elements of a statically shaped tensor, and 1 for a scalar.
static uint64_t countElements(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type ? multiplySizes(type.getShape()) : 1;
}

/// Roughly how many steps the interpreter takes for `op`.
static uint64_t countSteps(Operation *op) {
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return multiplySizes(structured.getStaticLoopRanges());
  SizeAnalysis fixed;
  return std::max<uint64_t>(countMultiplyAccumulates(op, fixed),
                            countElements(op->getResult(0)));
}

static bool hasStaticType(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type ? type.hasStaticShape() : value.getType().isIntOrIndexOrFloat();
}

/// Whether `op` is as cheap as a constant would be, or gives what cannot be
/// one.
static bool staysAsItIs(Operation *op) {
  auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  return !type || type.getElementType().isIndex() ||
         isa<tensor::EmptyOp, tensor::SplatOp, linalg::FillOp>(op);
}

static bool isShapeOperand(OpOperand &use) {
  return isa<tensor::ReshapeOp>(use.getOwner()) && use.getOperandNumber() == 1;
}

namespace {

class ConstantFolder {
public:
  explicit ConstantFolder(const FoldConstantsPassOptions &options)
      : options(options) {}

  void run(Operation *root);

private:
  /// Decides from types alone whether to compute `op`.
  void plan(Operation *op);
  bool isAffordable(Operation *op, ArrayRef<Value> inputs) const;
  void compute(Operation *op);
  /// Gives the users of `value` that stay a constant instead.
  void materialize(Value value);

  const FoldConstantsPassOptions &options;
  /// For each value known at compile time, the elements stored to give it.
  DenseMap<Value, uint64_t> storedElements;
  SetVector<Operation *> planned;
  DenseMap<Value, Operation *> lastPlannedUser;
  /// Tensors are kept only until their last planned user is computed.
  DenseMap<Value, TensorData> computed;
};

struct FoldConstantsPass : qnn::impl::FoldConstantsPassBase<FoldConstantsPass> {
  using Base::Base;
  void runOnOperation() override {
    foldConstants(getOperation(), {maxElements, maxGrowth});
  }
};

} // namespace

bool ConstantFolder::isAffordable(Operation *op, ArrayRef<Value> inputs) const {
  uint64_t allowed = options.maxGrowth;
  for (Value input : inputs)
    allowed = llvm::SaturatingAdd(allowed, storedElements.lookup(input));
  return countElements(op->getResult(0)) <= allowed &&
         countSteps(op) <= static_cast<uint64_t>(options.maxElements);
}

void ConstantFolder::plan(Operation *op) {
  if (op->getNumResults() == 0 || !isMemoryEffectFree(op) ||
      !llvm::all_of(op->getResults(), hasStaticType))
    return;
  Value first = op->getResult(0);
  if (countElements(first) > static_cast<uint64_t>(options.maxElements))
    return;
  if (isConstant(first)) {
    storedElements[first] = countElements(first);
    return;
  }
  SetVector<Value> inputs = getInputs(op);
  if (!llvm::all_of(inputs,
                    [&](Value input) { return storedElements.count(input); }))
    return;
  if (staysAsItIs(op)) {
    storedElements[first] = 0;
    return;
  }
  if (!isAffordable(op, inputs.getArrayRef()))
    return;
  planned.insert(op);
  for (Value result : op->getResults())
    storedElements[result] = countElements(result);
  for (Value input : inputs)
    lastPlannedUser[input] = op;
}

void ConstantFolder::materialize(Value value) {
  auto needsConstant = [&](OpOperand &use) {
    Operation *user = use.getOwner();
    return !isShapeOperand(use) && !planned.contains(user) &&
           !planned.contains(user->getParentOp());
  };
  if (llvm::none_of(value.getUses(), needsConstant))
    return;
  OpBuilder builder(value.getDefiningOp());
  value.replaceUsesWithIf(
      createConstant(builder, value.getLoc(), computed.at(value)),
      needsConstant);
}

void ConstantFolder::compute(Operation *op) {
  SetVector<Value> inputs = getInputs(op);
  DenseMap<Value, TensorData> known;
  for (Value input : inputs) {
    if (TensorData data = computed.lookup(input))
      known[input] = data;
    if (lastPlannedUser.lookup(input) == op)
      computed.erase(input);
  }
  for (Value result : op->getResults()) {
    FailureOr<TensorData> data = evaluate(result, known);
    if (failed(data)) {
      // The op stays, so it needs its inputs after all.
      OpBuilder builder(op);
      for (OpOperand &use : op->getOpOperands())
        if (known.contains(use.get()) && !isShapeOperand(use))
          use.set(createConstant(builder, op->getLoc(), known[use.get()]));
      return;
    }
    computed[result] = *data;
    materialize(result);
    if (!lastPlannedUser.contains(result))
      computed.erase(result);
  }
}

void ConstantFolder::run(Operation *root) {
  for (Operation *op : collectGraphOps(root))
    plan(op);
  for (Operation *op : planned)
    compute(op);
  eraseDeadGraphOps(root);
}

void qnn::foldConstants(Operation *root,
                        const FoldConstantsPassOptions &options) {
  ConstantFolder(options).run(root);
}
