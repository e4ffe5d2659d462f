//===- Formulas.cpp - Elementwise formulas on operands --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Formulas.h"

#include "QNN/Support/FixedPoint.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tflite;

Value tflite::createFormula(SourceOp &op, Type elementType,
                            ArrayRef<Value> inputs, Formula formula) {
  SmallVector<ElementwiseInput> operands(inputs.begin(), inputs.end());
  return createElementwise(
      op.builder, op.loc, elementType, operands,
      [&](OpBuilder &, Location, ValueRange arguments) {
        SmallVector<Scalar> scalars;
        for (auto [input, argument] : llvm::zip_equal(inputs, arguments)) {
          Scalar x(op.builder, argument);
          bool isUnsigned =
              getTensorType(input).getElementType().isUnsignedInteger();
          scalars.push_back(isUnsigned ? x.zeroExtend(kI32) : x);
        }
        return formula(scalars)
            .to(ScalarType::of(elementType))
            .materialize(op.builder);
      });
}

Value tflite::createWideProduct(SourceOp &op, Value lhs, Value rhs) {
  Type type = getTensorType(lhs).getElementType();
  type = type.isF32() ? type : op.builder.getI32Type();
  return createFormula(op, type, {lhs, rhs}, [&](ArrayRef<Scalar> x) {
    Scalar wide = x[0].to(ScalarType::of(type));
    return wide * x[1].to(ScalarType::of(type));
  });
}

Value tflite::createCentered(SourceOp &op, const Operand &input, int shift) {
  int32_t zeroPoint = op.getQuantization(*input.tensor).zeroPoint;
  return createFormula(
      op, op.builder.getI32Type(), input.value,
      [&](ArrayRef<Scalar> x) { return (x[0].to(kI32) - zeroPoint) << shift; });
}

Value tflite::createRescale(SourceOp &op, Value input, double ratio,
                            Type elementType, int32_t zeroPoint) {
  OpBuilder &builder = op.builder;
  FixedPointMultiplier fixed = quantizeMultiplier(std::min(ratio, kMaxRatio));
  Value multiplier = createIntParameter(builder, op.loc, fixed.multiplier);
  Value shift = createIntParameter(builder, op.loc, 31 - fixed.exponent);
  Value offset =
      zeroPoint ? createIntParameter(builder, op.loc, zeroPoint) : Value();
  return RescaleOp::create(builder, op.loc,
                           getTensorType(input).clone(elementType), input,
                           multiplier, shift, Value(), offset, Rounding::Twice);
}
