//===- ElementwiseRules.cpp - Arithmetic, comparisons and casts -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arithmetic.h"
#include "Rules.h"
#include "Tensors.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;
using arith::CmpFPredicate;
using arith::CmpIPredicate;

namespace {
struct Comparison {
  CmpFPredicate floats;
  CmpIPredicate signedIntegers;
  CmpIPredicate unsignedIntegers;
};
} // namespace

static constexpr Comparison kEqual = {CmpFPredicate::OEQ, CmpIPredicate::eq,
                                      CmpIPredicate::eq};
static constexpr Comparison kUnequal = {CmpFPredicate::UNE, CmpIPredicate::ne,
                                        CmpIPredicate::ne};
static constexpr Comparison kLess = {CmpFPredicate::OLT, CmpIPredicate::slt,
                                     CmpIPredicate::ult};
static constexpr Comparison kAtMost = {CmpFPredicate::OLE, CmpIPredicate::sle,
                                       CmpIPredicate::ule};
static constexpr Comparison kGreater = {CmpFPredicate::OGT, CmpIPredicate::sgt,
                                        CmpIPredicate::ugt};
static constexpr Comparison kAtLeast = {CmpFPredicate::OGE, CmpIPredicate::sge,
                                        CmpIPredicate::uge};

static Value emitCompare(NodeContext &node, const Comparison &comparison,
                         Value lhs, Value rhs) {
  Type type = elementOf(lhs);
  return createElementwise(
      node.builder, node.loc, node.builder.getI1Type(), {lhs, rhs},
      [&](OpBuilder &builder, Location loc, ValueRange in) -> Value {
        if (type.isFloat())
          return arith::CmpFOp::create(builder, loc, comparison.floats, in[0],
                                       in[1]);
        return arith::CmpIOp::create(builder, loc,
                                     type.isUnsignedInteger()
                                         ? comparison.unsignedIntegers
                                         : comparison.signedIntegers,
                                     in[0], in[1]);
      });
}

static Value emitZeroLike(NodeContext &node, Value x) {
  return emitScalar(node, 0, elementOf(x));
}

template <const Comparison &comparison>
static FailureOr<Value> importCompare(NodeContext &node) {
  if (failed(node.getBroadcastShape(node.getInputs())))
    return failure();
  return emitCompare(node, comparison, node.input(0), node.input(1));
}

/// Combines all inputs, from the left.
template <Binary kind>
static FailureOr<Value> importArithmetic(NodeContext &node) {
  if (failed(node.getBroadcastShape(node.getInputs())))
    return failure();
  Value result = node.input(0);
  for (Value next : node.getInputs().drop_front())
    result = emitBinary(node, kind, result, next);
  return result;
}

static FailureOr<Value> importMean(NodeContext &node) {
  FailureOr<Value> sum = importArithmetic<Binary::Add>(node);
  if (failed(sum))
    return failure();
  return emitScaled(node, *sum,
                    1 / static_cast<float>(node.getInputs().size()));
}

template <typename OpTy>
static FailureOr<Value> importBitwise(NodeContext &node) {
  if (elementOf(node.input(0)).isFloat())
    return node.error() << "the inputs must be integers";
  if (failed(node.getBroadcastShape(node.getInputs())))
    return failure();
  return emitPairwise<OpTy>(node, node.input(0), node.input(1));
}

static FailureOr<Value> importNot(NodeContext &node) {
  return emitCompare(node, kEqual, node.input(0),
                     emitZeroLike(node, node.input(0)));
}

static FailureOr<Value> importMod(NodeContext &node) {
  Value x = node.input(0), y = node.input(1);
  if (elementOf(x).isFloat())
    return node.error() << "only integers are supported";
  if (failed(node.getBroadcastShape({x, y})))
    return failure();
  Value multiple =
      emitBinary(node, Binary::Mul, emitBinary(node, Binary::Div, x, y), y);
  Value remainder = emitBinary(node, Binary::Sub, x, multiple);
  if (node.getFlag("fmod") || elementOf(x).isUnsignedInteger())
    return remainder;
  // The result takes the divisor's sign.
  Value zero = emitZeroLike(node, x);
  Value signsDiffer = emitCompare(
      node, kLess, emitPairwise<arith::XOrIOp>(node, remainder, y), zero);
  Value isWrong = emitPairwise<arith::AndIOp>(
      node, signsDiffer, emitCompare(node, kUnequal, remainder, zero));
  return emitSelect(node, isWrong, emitBinary(node, Binary::Add, remainder, y),
                    remainder);
}

/// The exponent of a Pow, if it is one small positive integer. As in ONNX
/// Runtime, floats are multiplied out only for squares and cubes.
static std::optional<int64_t> getSmallExponent(NodeContext &node) {
  Value exponent = node.input(1);
  std::optional<TensorData> data =
      sizeOf(exponent) == 1 ? node.tryConstant(exponent) : std::nullopt;
  if (!data || data->getElementType().isF64())
    return std::nullopt;
  float value = data->getElementType().isF32()
                    ? data->getFloat(0)
                    : static_cast<float>(data->getInt(0));
  float limit = elementOf(node.input(0)).isFloat() ? 3 : 63;
  if (value >= 1 && value <= limit && value == std::floor(value))
    return static_cast<int64_t>(value);
  return std::nullopt;
}

static FailureOr<Value> importPow(NodeContext &node) {
  Value base = node.input(0);
  FailureOr<Shape> shape = node.getBroadcastShape(node.getInputs());
  if (failed(shape))
    return failure();
  if (std::optional<int64_t> exponent = getSmallExponent(node)) {
    Value power = base;
    for (int64_t i = 1; i < *exponent; ++i)
      power = emitBinary(node, Binary::Mul, power, base);
    return node.reshape(power, *shape);
  }
  if (!elementOf(base).isF32())
    return node.error() << "a base of " << elementOf(base)
                        << " is supported only with a small constant exponent";
  return emitPairwise<math::PowFOp>(
      node, base,
      emitCast(node.builder, node.loc, node.input(1), elementOf(base)));
}

static Value emitNegation(NodeContext &node, Value x) {
  if (elementOf(x).isFloat())
    return emitUnary<arith::NegFOp>(node, x);
  return emitBinary(node, Binary::Sub, emitZeroLike(node, x), x);
}

static FailureOr<Value> importNeg(NodeContext &node) {
  return emitNegation(node, node.input(0));
}

static FailureOr<Value> importAbs(NodeContext &node) {
  Value x = node.input(0);
  if (elementOf(x).isF32())
    return emitActivation(node, ActivationKind::Abs, x);
  if (elementOf(x).isUnsignedInteger())
    return x;
  return emitBinary(node, Binary::Max, x, emitNegation(node, x));
}

static FailureOr<Value> importSign(NodeContext &node) {
  Value x = node.input(0), zero = emitZeroLike(node, x);
  auto indicate = [&](const Comparison &comparison) {
    return emitCast(node.builder, node.loc,
                    emitCompare(node, comparison, x, zero), elementOf(x));
  };
  Value positive = indicate(kGreater);
  return emitBinary(node, Binary::Sub, positive, indicate(kLess));
}

template <typename OpTy>
static FailureOr<Value> importRounding(NodeContext &node) {
  if (!elementOf(node.input(0)).isFloat())
    return node.input(0);
  return emitUnary<OpTy>(node, node.input(0));
}

static FailureOr<Value> importThresholdedRelu(NodeContext &node) {
  Value x = node.input(0);
  Value isAbove = emitCompare(node, kGreater, x,
                              emitScalar(node, node.getFloat("alpha", 1)));
  return emitSelect(node, isAbove, x, emitZeroLike(node, x));
}

static FailureOr<Value> importIsNaN(NodeContext &node) {
  return emitCompare(node, kUnequal, node.input(0), node.input(0));
}

static FailureOr<Value> importIsInf(NodeContext &node) {
  // Nothing equals a NaN.
  auto detect = [&](StringRef flag, double infinity) {
    return emitCompare(
        node, kEqual, node.input(0),
        emitScalar(node, node.getFlag(flag, true) ? infinity : NAN));
  };
  Value positive = detect("detect_positive", INFINITY);
  return emitPairwise<arith::OrIOp>(node, positive,
                                    detect("detect_negative", -INFINITY));
}

static FailureOr<Value> importWhere(NodeContext &node) {
  if (failed(node.getBroadcastShape(node.getInputs())))
    return failure();
  return emitSelect(node, node.input(0), node.input(1), node.input(2));
}

static Value emitCastTo(NodeContext &node, Type type) {
  // These concern only 8-bit floats.
  node.ignore({"saturate", "round_mode"});
  return emitCast(node.builder, node.loc, node.input(0), type);
}

static FailureOr<Value> importCast(NodeContext &node) {
  FailureOr<Type> type =
      getElementType(node.loc, static_cast<DataType>(node.getInt("to", 0)));
  if (failed(type))
    return failure();
  return emitCastTo(node, *type);
}

static FailureOr<Value> importCastLike(NodeContext &node) {
  return emitCastTo(node, elementOf(node.input(1)));
}

ArrayRef<Rule> onnx::getElementwiseRules() {
  static constexpr Rule kRules[] = {
      {"Abs", "N", importAbs},
      {"Add", "NT", importArithmetic<Binary::Add>},
      {"And", "BB", importBitwise<arith::AndIOp>},
      {"BitwiseAnd", "NT", importBitwise<arith::AndIOp>},
      {"BitwiseOr", "NT", importBitwise<arith::OrIOp>},
      {"BitwiseXor", "NT", importBitwise<arith::XOrIOp>},
      {"Cast", "A", importCast},
      {"CastLike", "AA", importCastLike},
      {"Ceil", "N", importRounding<math::CeilOp>},
      {"Div", "NT", importArithmetic<Binary::Div>},
      {"Equal", "AT", importCompare<kEqual>},
      {"Floor", "N", importRounding<math::FloorOp>},
      {"Greater", "NT", importCompare<kGreater>},
      {"GreaterOrEqual", "NT", importCompare<kAtLeast>},
      {"IsInf", "F", importIsInf},
      {"IsNaN", "F", importIsNaN},
      {"Less", "NT", importCompare<kLess>},
      {"LessOrEqual", "NT", importCompare<kAtMost>},
      {"Max", "N*T", importArithmetic<Binary::Max>},
      {"Mean", "F*F", importMean},
      {"Min", "N*T", importArithmetic<Binary::Min>},
      {"Mod", "NT", importMod},
      {"Mul", "NT", importArithmetic<Binary::Mul>},
      {"Neg", "N", importNeg},
      {"Not", "B", importNot},
      {"Or", "BB", importBitwise<arith::OrIOp>},
      {"Pow", "NN", importPow},
      {"Round", "N", importRounding<math::RoundEvenOp>},
      {"Sign", "N", importSign},
      {"Sub", "NT", importArithmetic<Binary::Sub>},
      {"Sum", "N*T", importArithmetic<Binary::Add>},
      {"ThresholdedRelu", "F", importThresholdedRelu},
      {"Where", "BAT", importWhere},
      {"Xor", "BB", importBitwise<arith::XOrIOp>},
  };
  return kRules;
}
