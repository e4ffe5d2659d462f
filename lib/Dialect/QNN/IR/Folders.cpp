//===- Folders.cpp - Ops that give back an existing value -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Checks.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::checks;

/// `value`, if it can stand for the result of `op`.
static OpFoldResult forward(Operation *op, Value value) {
  return value.getType() == op->getResult(0).getType() ? value : Value();
}

static bool areAll(ArrayRef<int64_t> values, int64_t expected) {
  return llvm::all_of(values, [&](int64_t value) { return value == expected; });
}

static bool areEqual(Value lhs, Value rhs) {
  if (lhs == rhs)
    return true;
  Attribute lhsValue;
  Attribute rhsValue;
  return matchPattern(lhs, m_Constant(&lhsValue)) &&
         matchPattern(rhs, m_Constant(&rhsValue)) && lhsValue == rhsValue;
}

/// Whether every value of `tensor` survives a multiplication and a division by
/// `scale`. That takes few bits, and products that are normal floats.
static bool survivesScaling(Value tensor, Value scale) {
  std::optional<TensorData> scales = matchStoredElements(scale);
  if (!scales || getTensorType(tensor).getElementTypeBitWidth() > 16)
    return false;
  return llvm::all_of(llvm::seq(scales->size()), [&](int64_t i) {
    return scales->getFloat(i) >= 0x1p-100F && scales->getFloat(i) <= 0x1p100F;
  });
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

OpFoldResult BiasAddOp::fold(FoldAdaptor) {
  // Adding a float zero is not the identity: it turns -0 into +0.
  return matchUniformInt(getBias()) == 0 ? getInput() : Value();
}

OpFoldResult ClampOp::fold(FoldAdaptor) {
  bool coversType = getIntegerRange(getType().getElementType()) ==
                    std::pair(getMin(), getMax());
  return coversType ? getInput() : Value();
}

OpFoldResult LookupOp::fold(FoldAdaptor) {
  if (getInput().getType() != getType())
    return {};
  std::optional<TensorData> table = matchConstant(getTable());
  if (!table)
    return {};
  for (int64_t i = 0; i < table->size(); ++i)
    if ((table->getInt(i) & (table->size() - 1)) != i)
      return {};
  return getInput();
}

OpFoldResult NarrowOp::fold(FoldAdaptor) {
  if (matchUniformInt(getZeroPoint()) != 0)
    return {};
  return forward(*this, getInput());
}

OpFoldResult QuantizeOp::fold(FoldAdaptor) {
  auto source = getInput().getDefiningOp<DequantizeOp>();
  if (!source || source.getAxis() != getAxis() ||
      source.getBlockSize() != getBlockSize() ||
      !areEqual(source.getScale(), getScale()) ||
      !areEqual(source.getZeroPoint(), getZeroPoint()) ||
      !survivesScaling(source.getInput(), getScale()))
    return {};
  return forward(*this, source.getInput());
}

OpFoldResult RequantizeOp::fold(FoldAdaptor) {
  if (getWeightScale() || !areEqual(getInputScale(), getOutputScale()) ||
      !areEqual(getInputZeroPoint(), getOutputZeroPoint()) ||
      !survivesScaling(getInput(), getInputScale()))
    return {};
  return forward(*this, getInput());
}

OpFoldResult MaxPoolOp::fold(FoldAdaptor) {
  if (!areAll(getWindow(), 1) || !areAll(getStrides(), 1) ||
      !areAll(getPadding(), 0))
    return {};
  return forward(*this, getInput());
}

OpFoldResult ConcatenateOp::fold(FoldAdaptor) {
  if (getInputs().size() != 1 ||
      !areEqual(getInputScales().front(), getOutputScale()) ||
      !areEqual(getInputZeroPoints().front(), getOutputZeroPoint()))
    return {};
  return forward(*this, getInputs().front());
}

OpFoldResult PadOp::fold(FoldAdaptor) {
  if (!areAll(getLow(), 0) || !areAll(getHigh(), 0))
    return {};
  return forward(*this, getInput());
}
