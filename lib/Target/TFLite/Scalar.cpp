//===- Scalar.cpp - Formulas that emit arith ops --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scalar.h"

#include "QNN/Support/FixedPoint.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::qnn::tflite;

Scalar Scalar::constant(double number) const {
  Type type = value.getType();
  TypedAttr attribute;
  if (isFloat())
    attribute = builder->getFloatAttr(type, number);
  else
    attribute = builder->getIntegerAttr(type, static_cast<int64_t>(number));
  return {*builder, loc, arith::ConstantOp::create(*builder, loc, attribute)};
}

Scalar Scalar::to(Type type) const {
  if (value.getType().isIndex())
    return {*builder, loc, IndexCastOp::create(*builder, loc, type, value)};
  return {
      *builder, loc,
      convertScalarToDtype(*builder, loc, value, type,
                           /*isUnsignedCast=*/value.getType().isInteger(1))};
}

template <typename FloatOp, typename IntegerOp>
Scalar Scalar::combine(const Right &rhs) const {
  Scalar other = rhs.like(*this);
  return isFloat() ? apply<FloatOp>(other) : apply<IntegerOp>(other);
}

template <auto FloatPredicate, auto IntegerPredicate>
Scalar Scalar::compare(const Right &rhs) const {
  Value other = rhs.like(*this).value;
  if (isFloat())
    return {*builder, loc,
            CmpFOp::create(*builder, loc, FloatPredicate, value, other)};
  return {*builder, loc,
          CmpIOp::create(*builder, loc, IntegerPredicate, value, other)};
}

Scalar Scalar::operator+(const Right &rhs) const {
  return combine<AddFOp, AddIOp>(rhs);
}
Scalar Scalar::operator-(const Right &rhs) const {
  return combine<SubFOp, SubIOp>(rhs);
}
Scalar Scalar::operator*(const Right &rhs) const {
  return combine<MulFOp, MulIOp>(rhs);
}
Scalar Scalar::operator/(const Right &rhs) const {
  return combine<DivFOp, DivSIOp>(rhs);
}
Scalar Scalar::operator<<(const Right &rhs) const {
  return apply<ShLIOp>(rhs.like(*this));
}
Scalar Scalar::operator>>(const Right &rhs) const {
  return apply<ShRSIOp>(rhs.like(*this));
}
Scalar Scalar::operator&(const Right &rhs) const {
  return apply<AndIOp>(rhs.like(*this));
}
Scalar Scalar::operator|(const Right &rhs) const {
  return apply<OrIOp>(rhs.like(*this));
}
Scalar Scalar::operator^(const Right &rhs) const {
  return apply<XOrIOp>(rhs.like(*this));
}
Scalar Scalar::operator==(const Right &rhs) const {
  return compare<CmpFPredicate::OEQ, CmpIPredicate::eq>(rhs);
}
Scalar Scalar::operator!=(const Right &rhs) const {
  return compare<CmpFPredicate::UNE, CmpIPredicate::ne>(rhs);
}
Scalar Scalar::operator<(const Right &rhs) const {
  return compare<CmpFPredicate::OLT, CmpIPredicate::slt>(rhs);
}
Scalar Scalar::operator<=(const Right &rhs) const {
  return compare<CmpFPredicate::OLE, CmpIPredicate::sle>(rhs);
}
Scalar Scalar::operator>(const Right &rhs) const {
  return compare<CmpFPredicate::OGT, CmpIPredicate::sgt>(rhs);
}
Scalar Scalar::operator>=(const Right &rhs) const {
  return compare<CmpFPredicate::OGE, CmpIPredicate::sge>(rhs);
}
Scalar Scalar::min(const Right &rhs) const {
  return combine<MinimumFOp, MinSIOp>(rhs);
}
Scalar Scalar::max(const Right &rhs) const {
  return combine<MaximumFOp, MaxSIOp>(rhs);
}

Scalar Scalar::where(const Scalar &condition, const Right &otherwise) const {
  return condition.apply<SelectOp>(*this, otherwise.like(*this));
}

Scalar Scalar::multiplyHigh(const Right &rhs) const {
  Scalar wide = toInt(64);
  return ((wide * rhs.like(*this).toInt(64) + (1 << 30)) >> 31).toInt(32);
}

Scalar Scalar::roundingShift(const Right &shift) const {
  Scalar amount = shift.like(*this);
  Scalar mask = (constant(1) << amount) - 1;
  Scalar half = mask >> 1;
  Scalar threshold = half + (*this < 0).to(value.getType());
  Scalar roundsUp = (*this & mask) > threshold;
  Scalar floor = *this >> amount;
  return floor + roundsUp.to(value.getType());
}

Value qnn::tflite::createFormula(SourceOp &op, Type elementType,
                                 ArrayRef<Value> inputs, Formula formula) {
  SmallVector<ElementwiseInput> operands(inputs.begin(), inputs.end());
  return createElementwise(
      op.builder, op.loc, elementType, operands,
      [&](OpBuilder &b, Location loc, ValueRange arguments) {
        SmallVector<Scalar> scalars;
        for (auto [input, argument] : llvm::zip_equal(inputs, arguments)) {
          Value value = argument;
          if (getTensorType(input).getElementType().isUnsignedInteger())
            value = ExtUIOp::create(b, loc, b.getI32Type(), value);
          scalars.emplace_back(b, loc, value);
        }
        return formula(scalars).to(getSignless(elementType)).get();
      });
}

Value qnn::tflite::createWideProduct(SourceOp &op, Value lhs, Value rhs) {
  Type type = getTensorType(lhs).getElementType();
  type = type.isF32() ? type : op.builder.getI32Type();
  return createFormula(op, type, {lhs, rhs}, [&](ArrayRef<Scalar> x) {
    Scalar wide = x[0].to(type);
    return wide * x[1].to(type);
  });
}

Value qnn::tflite::createCentered(SourceOp &op, const Operand &input,
                                  int shift) {
  int32_t zeroPoint = op.getQuantization(*input.tensor).zeroPoint;
  return createFormula(op, op.builder.getI32Type(), input.value,
                       [&](ArrayRef<Scalar> x) {
                         return (x[0].toInt(32) - zeroPoint) << shift;
                       });
}

Value qnn::tflite::createRescale(SourceOp &op, Value input, double ratio,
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
