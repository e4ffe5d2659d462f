//===- Scalar.h - Arithmetic that folds or emits IR -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_EMIT_SCALAR_H
#define QNN_DIALECT_QNN_EMIT_SCALAR_H

#include "mlir/IR/Builders.h"

#include <type_traits>

namespace mlir::qnn {

/// A signless integer, index or float type that needs no context.
struct ScalarType {
  enum Kind : uint8_t { Integer, Index, Float };
  Kind kind = Integer;
  /// 0 for a literal, which takes the type of the operand that it meets.
  unsigned width = 0;

  static ScalarType of(Type type);
  Type materialize(MLIRContext *context) const;
  bool isFloat() const { return kind == Float; }
  bool operator==(ScalarType other) const {
    return kind == other.kind && width == other.width;
  }
};

inline constexpr ScalarType kBool{ScalarType::Integer, 1};
inline constexpr ScalarType kI32{ScalarType::Integer, 32};
inline constexpr ScalarType kI64{ScalarType::Integer, 64};
inline constexpr ScalarType kIndex{ScalarType::Index, 64};
inline constexpr ScalarType kF32{ScalarType::Float, 32};
inline constexpr ScalarType kF64{ScalarType::Float, 64};

/// A number known now, or an SSA value (a scalar or a static vector or tensor).
/// Operators compute on numbers and emit `arith` for values, so one formula
/// serves constant and run-time parameters. Integers are signed and wrap.
/// Floats are IEEE, with each step rounded.
///
/// C++ leaves the order of a call's arguments open, so the order of the emitted
/// ops may differ between host compilers. Their results do not.
class Scalar {
public:
  template <typename T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  Scalar(T literal) {
    if constexpr (std::is_floating_point_v<T>) {
      type.kind = ScalarType::Float;
      real = literal;
    } else {
      integer = literal;
    }
  }
  Scalar(ImplicitLocOpBuilder &builder, Value value)
      : type(ScalarType::of(value.getType())), builder(&builder), value(value) {
  }

  ScalarType getType() const { return type; }
  bool isConstant() const { return !value; }
  /// Whether this is the constant integer `number`.
  bool is(int64_t number) const {
    return isConstant() && !type.isFloat() && integer == number;
  }
  int64_t getInt() const { return integer; }
  double getFloat() const { return real; }

  /// The value, or a new constant with the shape of `like`.
  Value materialize(ImplicitLocOpBuilder &at, Type like = {}) const;

  /// Converts the number: extends, wraps, or rounds (to integers towards zero).
  Scalar to(ScalarType target) const;
  Scalar zeroExtend(ScalarType target) const;
  /// The same bits as a float if this is an integer, and the other way round.
  Scalar bitcast() const;

private:
  friend struct ScalarEmitter;

  ScalarType type;
  int64_t integer = 0;
  double real = 0;
  ImplicitLocOpBuilder *builder = nullptr;
  Value value;
};

Scalar operator+(Scalar a, Scalar b);
Scalar operator-(Scalar a, Scalar b);
Scalar operator*(Scalar a, Scalar b);
/// Integer division truncates.
Scalar operator/(Scalar a, Scalar b);
Scalar operator-(Scalar a);
Scalar operator<<(Scalar a, Scalar b);
/// Floors.
Scalar operator>>(Scalar a, Scalar b);
Scalar operator&(Scalar a, Scalar b);
Scalar operator|(Scalar a, Scalar b);
Scalar operator^(Scalar a, Scalar b);

/// Only `!=` is true for NaN.
Scalar operator<(Scalar a, Scalar b);
Scalar operator<=(Scalar a, Scalar b);
Scalar operator==(Scalar a, Scalar b);
Scalar operator!=(Scalar a, Scalar b);
inline Scalar operator>(Scalar a, Scalar b) { return b < a; }
inline Scalar operator>=(Scalar a, Scalar b) { return b <= a; }

/// At least one of `a` and `b` is not a literal.
Scalar select(Scalar condition, Scalar a, Scalar b);
/// These give `a` when either is NaN.
Scalar minimum(Scalar a, Scalar b);
Scalar maximum(Scalar a, Scalar b);
inline Scalar clamp(Scalar x, Scalar low, Scalar high) {
  return minimum(maximum(x, low), high);
}
Scalar absolute(Scalar x);
Scalar copySign(Scalar magnitude, Scalar sign);
Scalar squareRoot(Scalar x);
Scalar fusedMultiplyAdd(Scalar a, Scalar b, Scalar c);
Scalar countLeadingZeros(Scalar x);

} // namespace mlir::qnn

#endif // QNN_DIALECT_QNN_EMIT_SCALAR_H
