//===- Scalar.h - Formulas that emit arith ops ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_TFLITE_SCALAR_H
#define QNN_LIB_TARGET_TFLITE_SCALAR_H

#include "SourceOp.h"

namespace mlir::qnn::tflite {

/// A float or signed integer inside an op's body. Each operator emits one op.
/// C++ does not order the operands of an operator, so the order of the ops that
/// a formula emits, but not its value, depends on the host compiler.
class Scalar {
public:
  Scalar(OpBuilder &builder, Location loc, Value value)
      : builder(&builder), loc(loc), value(value) {}

  Value get() const { return value; }
  bool isFloat() const { return isa<FloatType>(value.getType()); }

  /// A constant of this one's type.
  Scalar constant(double number) const;
  /// Converts between floats, between integers, or from integer to float.
  Scalar to(Type type) const;
  Scalar toInt(unsigned width) const {
    return to(builder->getIntegerType(width));
  }
  template <typename Op, typename... Rest>
  Scalar apply(Rest... rest) const {
    return {*builder, loc, Op::create(*builder, loc, value, rest.get()...)};
  }

  /// The right side of an operator: a scalar, or a number of the left's type.
  class Right;

  Scalar operator+(const Right &rhs) const;
  Scalar operator-(const Right &rhs) const;
  Scalar operator*(const Right &rhs) const;
  /// Integers truncate. The divisor must not be 0, nor the quotient overflow.
  Scalar operator/(const Right &rhs) const;
  Scalar operator<<(const Right &rhs) const;
  Scalar operator>>(const Right &rhs) const;
  Scalar operator&(const Right &rhs) const;
  Scalar operator|(const Right &rhs) const;
  Scalar operator^(const Right &rhs) const;
  Scalar operator==(const Right &rhs) const;
  Scalar operator!=(const Right &rhs) const;
  Scalar operator<(const Right &rhs) const;
  Scalar operator<=(const Right &rhs) const;
  Scalar operator>(const Right &rhs) const;
  Scalar operator>=(const Right &rhs) const;
  Scalar min(const Right &rhs) const;
  Scalar max(const Right &rhs) const;
  /// This one where `condition` holds, and `otherwise` elsewhere.
  Scalar where(const Scalar &condition, const Right &otherwise) const;

  /// `(a * b + 2^30) >> 31` on i32.
  Scalar multiplyHigh(const Right &rhs) const;
  /// Divides by `2^shift`, rounding ties away from zero.
  Scalar roundingShift(const Right &shift) const;

private:
  template <typename FloatOp, typename IntegerOp>
  Scalar combine(const Right &rhs) const;
  template <auto FloatPredicate, auto IntegerPredicate>
  Scalar compare(const Right &rhs) const;

  OpBuilder *builder;
  Location loc;
  Value value;
};

class Scalar::Right {
public:
  Right(const Scalar &scalar) : scalar(scalar) {}
  Right(double number) : number(number) {}

  Scalar like(const Scalar &left) const {
    return scalar ? *scalar : left.constant(number);
  }

private:
  std::optional<Scalar> scalar;
  double number = 0;
};

using Formula = function_ref<Scalar(ArrayRef<Scalar>)>;

/// Applies `formula` to broadcast tensors. Unsigned ones enter as i32, and the
/// result is converted to `elementType`.
Value createFormula(SourceOp &op, Type elementType, ArrayRef<Value> inputs,
                    Formula formula);

/// The product of broadcast floats, or of integers as i32.
Value createWideProduct(SourceOp &op, Value lhs, Value rhs);

/// `(x - zeroPoint) << shift` as i32.
Value createCentered(SourceOp &op, const Operand &input, int shift = 0);

/// TFLite's fixed-point product with `ratio`, plus `zeroPoint`, saturated.
Value createRescale(SourceOp &op, Value input, double ratio, Type elementType,
                    int32_t zeroPoint = 0);

} // namespace mlir::qnn::tflite

#endif // QNN_LIB_TARGET_TFLITE_SCALAR_H
