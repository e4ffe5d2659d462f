//===- ScalarProgram.cpp - A region compiled for each element -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ScalarProgram.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::interpreter;

static bool isScalar(Value value) {
  return isSupportedElement(value.getType());
}

FailureOr<int64_t> interpreter::locateElement(Operation *op,
                                              const TensorData &tensor,
                                              ArrayRef<int64_t> position,
                                              const Frame &frame) {
  ArrayRef<int64_t> shape = tensor.getShape();
  int64_t index = 0;
  for (auto [i, size] : llvm::zip(position, shape)) {
    if (i < 0 || i >= size)
      return frame.emitError(op)
             << "index " << i << " is out of range for size " << size;
    index = index * size + i;
  }
  return index;
}

ScalarProgram::ScalarProgram(Block &body, Frame &frame)
    : body(body), frame(frame) {
  for (Value argument : body.getArguments())
    getRegister(argument);
  for (Operation &op : body.without_terminator())
    compile(&op);
  for (Value result : body.getTerminator()->getOperands())
    results.push_back(getRegister(result));
}

unsigned ScalarProgram::getRegister(Value value) {
  auto [entry, isNew] = numbers.try_emplace(value, registers.size());
  if (isNew)
    registers.push_back(
        value.getParentBlock() == &body
            ? 0
            : readBits(frame.get(value), 0, getMask(value.getType())));
  return entry->second;
}

void ScalarProgram::compile(Operation *op) {
  auto addStep = [&](Kind kind, ValueRange operands, Value result) -> Step & {
    Step &step = steps.emplace_back(Step{kind, op});
    for (Value operand : operands)
      step.operands.push_back(getRegister(operand));
    step.result = getRegister(result);
    return step;
  };
  if (auto index = dyn_cast<linalg::IndexOp>(op)) {
    addStep(Kind::Index, {}, index).loop = index.getDim();
    return;
  }
  auto extract = dyn_cast<tensor::ExtractOp>(op);
  if (extract && extract.getTensor().getParentBlock() != &body) {
    Step &step = addStep(Kind::Extract, extract.getIndices(), extract);
    step.tensor = frame.get(extract.getTensor());
    step.mask = getMask(extract.getType());
    return;
  }
  Attribute constant;
  if (matchPattern(op, m_Constant(&constant)) && isScalar(op->getResult(0))) {
    if (std::optional<Bits> bits = getConstantBits(constant)) {
      unsigned number = getRegister(op->getResult(0));
      registers[number] = *bits;
      return;
    }
  }
  bool isKnown = op->getNumResults() > 0 && isScalar(op->getResult(0)) &&
                 ScalarFunction::get(op->getResult(0));
  if (isKnown) {
    for (OpResult result : op->getResults()) {
      Step &step = addStep(Kind::Compute, op->getOperands(), result);
      step.operands.resize(3, step.result);
      step.function = ScalarFunction::get(result).value_or(ScalarFunction());
    }
    return;
  }
  steps.push_back({Kind::Other, op});
  for (Value result : op->getResults())
    getRegister(result);
}

LogicalResult ScalarProgram::run(ArrayRef<int64_t> position) {
  Bits *values = registers.data();
  for (const Step &step : steps) {
    const unsigned *operands = step.operands.data();
    if (step.kind == Kind::Compute) {
      std::optional<Bits> bits = step.function(
          values[operands[0]], values[operands[1]], values[operands[2]]);
      if (!bits)
        return frame.emitError(step.op) << ScalarFunction::kUndefinedMessage;
      values[step.result] = *bits;
    } else if (step.kind == Kind::Index) {
      values[step.result] = position[step.loop];
    } else if (failed(step.kind == Kind::Extract
                          ? runExtract(step)
                          : runOther(step.op, position))) {
      return failure();
    }
  }
  return success();
}

LogicalResult ScalarProgram::runExtract(const Step &step) {
  Shape position;
  for (unsigned operand : step.operands)
    position.push_back(static_cast<int64_t>(registers[operand]));
  FailureOr<int64_t> index =
      locateElement(step.op, step.tensor, position, frame);
  if (failed(index))
    return failure();
  registers[step.result] = readBits(step.tensor, *index, step.mask);
  return success();
}

LogicalResult ScalarProgram::runOther(Operation *op,
                                      ArrayRef<int64_t> position) {
  SetVector<Value> inputs(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  for (Value input : inputs) {
    if (input.getParentBlock() != &body || !isScalar(input))
      continue;
    auto scalar = TensorData::zeros(RankedTensorType::get({}, input.getType()));
    writeBits(scalar, 0, registers[numbers.at(input)]);
    frame.set(input, scalar);
  }
  op->walk([&](linalg::IndexOp index) {
    if (index->getParentOfType<linalg::LinalgOp>() == body.getParentOp())
      frame.set(index, TensorData::of<int64_t>({}, index.getType(),
                                               position[index.getDim()]));
  });
  if (failed(frame.execute(op)))
    return failure();
  for (Value result : op->getResults())
    if (isScalar(result))
      registers[numbers.at(result)] =
          readBits(frame.get(result), 0, getMask(result.getType()));
  return success();
}
