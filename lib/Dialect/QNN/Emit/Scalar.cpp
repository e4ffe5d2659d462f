//===- Scalar.cpp - Arithmetic that folds or emits IR ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Dialect/QNN/Emit/Scalar.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>
#include <functional>

using namespace mlir;
using namespace mlir::qnn;

ScalarType ScalarType::of(Type type) {
  type = getElementTypeOrSelf(type);
  if (type.isIndex())
    return kIndex;
  return {isa<FloatType>(type) ? Float : Integer, type.getIntOrFloatBitWidth()};
}

Type ScalarType::materialize(MLIRContext *context) const {
  assert(width != 0 && "a literal has no type");
  if (kind == Index)
    return IndexType::get(context);
  if (kind == Integer)
    return IntegerType::get(context, width);
  return width == 32 ? Type(Float32Type::get(context))
                     : Type(Float64Type::get(context));
}

static Type withShapeOf(Type like, Type element) {
  auto shaped = dyn_cast_if_present<ShapedType>(like);
  return shaped ? shaped.clone(element) : element;
}

namespace mlir::qnn {
struct ScalarEmitter {
  static Scalar ofInt(ScalarType type, uint64_t bits) {
    Scalar result(type.width == 1 ? static_cast<int64_t>(bits & 1)
                                  : llvm::SignExtend64(bits, type.width));
    result.type = type;
    return result;
  }

  static Scalar ofFloat(ScalarType type, double real) {
    Scalar result(type.width == 32 ? static_cast<float>(real) : real);
    result.type = type;
    return result;
  }

  /// Gives literals the type of the other operand.
  static void unify(Scalar &a, Scalar &b) {
    if (a.type.width == 0)
      a = a.to(b.type);
    if (b.type.width == 0)
      b = b.to(a.type);
    assert(a.type == b.type && a.type.width != 0 && "operand types differ");
  }

  /// Creates an op whose arguments are `leading` and then `operands`.
  template <typename Op, size_t count, typename... Leading>
  static Scalar emit(const std::array<Scalar, count> &operands,
                     Leading... leading) {
    const Scalar &known = *llvm::find_if(
        operands, [](const Scalar &operand) { return !operand.isConstant(); });
    ImplicitLocOpBuilder &builder = *known.builder;
    std::array<Value, count> values;
    for (auto [value, operand] : llvm::zip(values, operands))
      value = operand.materialize(builder, known.value.getType());
    auto create = [&](auto... value) -> Value {
      return Op::create(builder, leading..., value...);
    };
    return {builder, std::apply(create, values)};
  }

  template <typename Op>
  static Scalar emitCast(const Scalar &x, ScalarType target) {
    return emit<Op, 1>({x},
                       withShapeOf(x.value.getType(),
                                   target.materialize(x.value.getContext())));
  }
};
} // namespace mlir::qnn

Value Scalar::materialize(ImplicitLocOpBuilder &at, Type like) const {
  if (value)
    return value;
  Type element = type.materialize(at.getContext());
  TypedAttr attribute = type.isFloat()
                            ? TypedAttr(at.getFloatAttr(element, real))
                            : TypedAttr(at.getIntegerAttr(element, integer));
  if (auto shaped = dyn_cast<ShapedType>(withShapeOf(like, element)))
    attribute = DenseElementsAttr::get(shaped, Attribute(attribute));
  return arith::ConstantOp::create(at, attribute);
}

static Scalar convertConstant(const Scalar &x, ScalarType target) {
  if (x.getType().isFloat()) {
    double real = x.getFloat();
    if (target.isFloat())
      return ScalarEmitter::ofFloat(target, real);
    // Out of range the op gives poison, which a formula must not select.
    return ScalarEmitter::ofInt(
        target, std::fabs(real) < 0x1p63 ? static_cast<int64_t>(real) : 0);
  }
  if (!target.isFloat())
    return ScalarEmitter::ofInt(target, x.getInt());
  return ScalarEmitter::ofFloat(target, target.width == 32
                                            ? static_cast<float>(x.getInt())
                                            : static_cast<double>(x.getInt()));
}

Scalar Scalar::to(ScalarType target) const {
  if (type == target)
    return *this;
  if (isConstant())
    return convertConstant(*this, target);
  if (type == kIndex || target == kIndex) {
    if (target.isFloat() || type.isFloat())
      return to(kI64).to(target);
    return ScalarEmitter::emitCast<arith::IndexCastOp>(*this, target);
  }
  bool widens = target.width > type.width;
  if (type.isFloat() && target.isFloat())
    return widens ? ScalarEmitter::emitCast<arith::ExtFOp>(*this, target)
                  : ScalarEmitter::emitCast<arith::TruncFOp>(*this, target);
  if (type.isFloat())
    return ScalarEmitter::emitCast<arith::FPToSIOp>(*this, target);
  if (target.isFloat())
    return ScalarEmitter::emitCast<arith::SIToFPOp>(*this, target);
  if (type == kBool)
    return zeroExtend(target);
  return widens ? ScalarEmitter::emitCast<arith::ExtSIOp>(*this, target)
                : ScalarEmitter::emitCast<arith::TruncIOp>(*this, target);
}

Scalar Scalar::zeroExtend(ScalarType target) const {
  if (isConstant())
    return ScalarEmitter::ofInt(target, integer & llvm::maxUIntN(type.width));
  return ScalarEmitter::emitCast<arith::ExtUIOp>(*this, target);
}

Scalar Scalar::bitcast() const {
  ScalarType target{type.isFloat() ? ScalarType::Integer : ScalarType::Float,
                    type.width};
  if (!isConstant())
    return ScalarEmitter::emitCast<arith::BitcastOp>(*this, target);
  if (type.isFloat())
    return ScalarEmitter::ofInt(
        target, type == kF32
                    ? llvm::bit_cast<uint32_t>(static_cast<float>(real))
                    : llvm::bit_cast<uint64_t>(real));
  return ScalarEmitter::ofFloat(
      target, type == kI32
                  ? llvm::bit_cast<float>(static_cast<uint32_t>(integer))
                  : llvm::bit_cast<double>(integer));
}

/// Folds on unsigned bits, which wrap, or emits `Op`.
template <typename Op, typename Fold>
static Scalar applyToIntegers(Scalar a, Scalar b, Fold fold) {
  ScalarEmitter::unify(a, b);
  if (!a.isConstant() || !b.isConstant())
    return ScalarEmitter::emit<Op, 2>({a, b});
  return ScalarEmitter::ofInt(a.getType(),
                              fold(static_cast<uint64_t>(a.getInt()),
                                   static_cast<uint64_t>(b.getInt())));
}

/// Folds in double or emits `Op`. Double has enough digits that rounding the
/// result of +, -, * or / again gives the correctly rounded f32.
template <typename Op, typename Fold>
static Scalar applyToFloats(Scalar a, Scalar b, Fold fold) {
  ScalarEmitter::unify(a, b);
  if (!a.isConstant() || !b.isConstant())
    return ScalarEmitter::emit<Op, 2>({a, b});
  return ScalarEmitter::ofFloat(a.getType(), fold(a.getFloat(), b.getFloat()));
}

static bool unifyAsFloats(Scalar &a, Scalar &b) {
  ScalarEmitter::unify(a, b);
  return a.getType().isFloat();
}

Scalar qnn::operator+(Scalar a, Scalar b) {
  if (unifyAsFloats(a, b))
    return applyToFloats<arith::AddFOp>(a, b, std::plus<>());
  if (a.is(0) || b.is(0))
    return a.is(0) ? b : a;
  return applyToIntegers<arith::AddIOp>(a, b, std::plus<>());
}

Scalar qnn::operator-(Scalar a, Scalar b) {
  if (unifyAsFloats(a, b))
    return applyToFloats<arith::SubFOp>(a, b, std::minus<>());
  return b.is(0) ? a : applyToIntegers<arith::SubIOp>(a, b, std::minus<>());
}

Scalar qnn::operator*(Scalar a, Scalar b) {
  if (unifyAsFloats(a, b))
    return applyToFloats<arith::MulFOp>(a, b, std::multiplies<>());
  if (a.is(1) || b.is(0))
    return b;
  if (b.is(1) || a.is(0))
    return a;
  return applyToIntegers<arith::MulIOp>(a, b, std::multiplies<>());
}

Scalar qnn::operator/(Scalar a, Scalar b) {
  if (unifyAsFloats(a, b))
    return applyToFloats<arith::DivFOp>(a, b, std::divides<>());
  if (b.is(1))
    return a;
  if (b.is(-1))
    return -a;
  return applyToIntegers<arith::DivSIOp>(
      a, b, [](int64_t x, int64_t y) { return y == 0 ? 0 : x / y; });
}

Scalar qnn::operator-(Scalar a) {
  if (!a.getType().isFloat())
    return 0 - a;
  return a.isConstant() ? ScalarEmitter::ofFloat(a.getType(), -a.getFloat())
                        : ScalarEmitter::emit<arith::NegFOp, 1>({a});
}

Scalar qnn::operator<<(Scalar a, Scalar b) {
  ScalarEmitter::unify(a, b);
  if (b.is(0))
    return a;
  return applyToIntegers<arith::ShLIOp>(
      a, b, [](uint64_t x, uint64_t y) { return x << (y % 64); });
}

Scalar qnn::operator>>(Scalar a, Scalar b) {
  ScalarEmitter::unify(a, b);
  if (b.is(0))
    return a;
  return applyToIntegers<arith::ShRSIOp>(
      a, b, [](int64_t x, uint64_t y) { return x >> (y % 64); });
}

Scalar qnn::operator&(Scalar a, Scalar b) {
  return applyToIntegers<arith::AndIOp>(a, b, std::bit_and<>());
}

Scalar qnn::operator|(Scalar a, Scalar b) {
  return applyToIntegers<arith::OrIOp>(a, b, std::bit_or<>());
}

Scalar qnn::operator^(Scalar a, Scalar b) {
  return applyToIntegers<arith::XOrIOp>(a, b, std::bit_xor<>());
}

template <typename Fold>
static Scalar compare(Scalar a, Scalar b, arith::CmpIPredicate onIntegers,
                      arith::CmpFPredicate onFloats, Fold fold) {
  bool isFloat = unifyAsFloats(a, b);
  if (a.isConstant() && b.isConstant())
    return ScalarEmitter::ofInt(kBool, isFloat
                                           ? fold(a.getFloat(), b.getFloat())
                                           : fold(a.getInt(), b.getInt()));
  return isFloat ? ScalarEmitter::emit<arith::CmpFOp, 2>({a, b}, onFloats)
                 : ScalarEmitter::emit<arith::CmpIOp, 2>({a, b}, onIntegers);
}

Scalar qnn::operator<(Scalar a, Scalar b) {
  return compare(a, b, arith::CmpIPredicate::slt, arith::CmpFPredicate::OLT,
                 std::less<>());
}

Scalar qnn::operator<=(Scalar a, Scalar b) {
  return compare(a, b, arith::CmpIPredicate::sle, arith::CmpFPredicate::OLE,
                 std::less_equal<>());
}

Scalar qnn::operator==(Scalar a, Scalar b) {
  return compare(a, b, arith::CmpIPredicate::eq, arith::CmpFPredicate::OEQ,
                 std::equal_to<>());
}

Scalar qnn::operator!=(Scalar a, Scalar b) {
  return compare(a, b, arith::CmpIPredicate::ne, arith::CmpFPredicate::UNE,
                 std::not_equal_to<>());
}

Scalar qnn::select(Scalar condition, Scalar a, Scalar b) {
  ScalarEmitter::unify(a, b);
  if (condition.isConstant())
    return condition.getInt() ? a : b;
  return ScalarEmitter::emit<arith::SelectOp, 3>({condition, a, b});
}

Scalar qnn::minimum(Scalar a, Scalar b) {
  if (unifyAsFloats(a, b))
    return select(b < a, b, a);
  return applyToIntegers<arith::MinSIOp>(
      a, b, [](int64_t x, int64_t y) { return std::min(x, y); });
}

Scalar qnn::maximum(Scalar a, Scalar b) {
  if (unifyAsFloats(a, b))
    return select(a < b, b, a);
  return applyToIntegers<arith::MaxSIOp>(
      a, b, [](int64_t x, int64_t y) { return std::max(x, y); });
}

Scalar qnn::absolute(Scalar x) {
  if (!x.getType().isFloat())
    return maximum(x, -x);
  return x.isConstant()
             ? ScalarEmitter::ofFloat(x.getType(), std::fabs(x.getFloat()))
             : ScalarEmitter::emit<math::AbsFOp, 1>({x});
}

Scalar qnn::copySign(Scalar magnitude, Scalar sign) {
  return applyToFloats<math::CopySignOp>(
      magnitude, sign, [](double x, double y) { return std::copysign(x, y); });
}

Scalar qnn::squareRoot(Scalar x) {
  return x.isConstant()
             ? ScalarEmitter::ofFloat(x.getType(), std::sqrt(x.getFloat()))
             : ScalarEmitter::emit<math::SqrtOp, 1>({x});
}

Scalar qnn::fusedMultiplyAdd(Scalar a, Scalar b, Scalar c) {
  assert(a.getType() == kF32 && b.getType() == kF32 && c.getType() == kF32);
  if (!a.isConstant() || !b.isConstant() || !c.isConstant())
    return ScalarEmitter::emit<math::FmaOp, 3>({a, b, c});
  return ScalarEmitter::ofFloat(kF32,
                                std::fma(static_cast<float>(a.getFloat()),
                                         static_cast<float>(b.getFloat()),
                                         static_cast<float>(c.getFloat())));
}

Scalar qnn::countLeadingZeros(Scalar x) {
  if (!x.isConstant())
    return ScalarEmitter::emit<math::CountLeadingZerosOp, 1>({x});
  APInt bits(x.getType().width, x.getInt(), /*isSigned=*/true);
  return ScalarEmitter::ofInt(x.getType(), bits.countLeadingZeros());
}
