//===- Interpreter.cpp - The reference semantics --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Interpreter/Interpreter.h"

#include "Frame.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::interpreter;

static bool fitsType(const TensorData &data, Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return data.getElementType() == type && data.getShape().empty();
  return data.getElementType() == tensor.getElementType() &&
         succeeded(verifyCompatibleShape(data.getShape(), tensor.getShape()));
}

FailureOr<SmallVector<TensorData>>
qnn::interpret(FunctionOpInterface function, ArrayRef<TensorData> arguments) {
  Run run{Purpose::Running};
  Frame frame(run);
  ArrayRef<Type> types = function.getArgumentTypes();
  if (types.size() != arguments.size())
    return frame.emitError(function)
           << "takes " << types.size() << " arguments, but got "
           << arguments.size();
  for (auto [index, argument, type] : llvm::enumerate(arguments, types))
    if (!fitsType(argument, type))
      return frame.emitError(function)
             << "takes " << type << " as argument " << index << ", but got "
             << argument.getType();
  return frame.execute(function.getFunctionBody(), arguments);
}

/// The ops that `value` depends on, each after those that it uses. Fails if it
/// depends on a block argument that is not `known`.
static FailureOr<SmallVector<Operation *>>
collectProducers(Value value, const DenseMap<Value, TensorData> &known) {
  SmallVector<Operation *> producers;
  DenseSet<Operation *> visited;
  // The flag says that the value's own inputs are done.
  SmallVector<std::pair<Value, bool>> stack = {{value, false}};
  while (!stack.empty()) {
    auto [current, isReady] = stack.pop_back_val();
    if (known.contains(current))
      continue;
    Operation *op = current.getDefiningOp();
    if (!op)
      return failure();
    if (isReady)
      producers.push_back(op);
    if (!visited.insert(op).second)
      continue;
    stack.emplace_back(current, true);
    SetVector<Value> inputs(op->operand_begin(), op->operand_end());
    getUsedValuesDefinedAbove(op->getRegions(), inputs);
    for (Value input : inputs)
      stack.emplace_back(input, false);
  }
  return producers;
}

FailureOr<TensorData> qnn::evaluate(Value value,
                                    const DenseMap<Value, TensorData> &known) {
  FailureOr<SmallVector<Operation *>> producers =
      collectProducers(value, known);
  if (failed(producers))
    return failure();
  Run run{Purpose::Folding};
  Frame frame(run);
  for (const auto &[knownValue, data] : known)
    frame.set(knownValue, data);
  for (Operation *op : *producers) {
    // In a graph region, an op may depend on itself.
    auto hasValue = [&](Value operand) { return bool(frame.get(operand)); };
    if (!llvm::all_of(op->getOperands(), hasValue) || failed(frame.execute(op)))
      return failure();
  }
  return frame.get(value);
}
