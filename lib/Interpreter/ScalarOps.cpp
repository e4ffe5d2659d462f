//===- ScalarOps.cpp - Ops of the arith and math dialects -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ScalarOps.h"

#include "Arithmetic.h"
#include "Frame.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::interpreter;

using Compute = Bits (*)(const Scalars &);
using Operands = const Scalars &;

static unsigned getWidth(Type type) {
  type = getElementTypeOrSelf(type);
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

Bits interpreter::getMask(Type type) { return llvm::maxUIntN(getWidth(type)); }

std::optional<Bits> interpreter::getConstantBits(Attribute attribute) {
  if (auto integer = dyn_cast<IntegerAttr>(attribute))
    return integer.getValue().getZExtValue();
  if (auto real = dyn_cast<FloatAttr>(attribute))
    return real.getValue().bitcastToAPInt().getZExtValue();
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

static bool hasDivisor(Operands s) { return s.bits[1] != 0; }

static bool isSignedQuotientDefined(Operands s) {
  return s.bits[1] != 0 &&
         (s.getSigned(1) != -1 || s.getSigned(0) != llvm::minIntN(s.width));
}

static Bits compareIntegers(Operands s) {
  return arith::applyCmpPredicate(
      static_cast<arith::CmpIPredicate>(s.predicate), APInt(s.width, s.bits[0]),
      APInt(s.width, s.bits[1]));
}

/// The last result of the op called `name`, without its dialect.
static Compute getIntegerOp(StringRef name) {
  using llvm::APIntOps::mulhs;
  using llvm::APIntOps::mulhu;
  // clang-format off
  return StringSwitch<Compute>(name)
      .Case("addi", [](Operands s) { return s.bits[0] + s.bits[1]; })
      .Case("subi", [](Operands s) { return s.bits[0] - s.bits[1]; })
      .Case("muli", [](Operands s) { return s.bits[0] * s.bits[1]; })
      .Case("andi", [](Operands s) { return s.bits[0] & s.bits[1]; })
      .Case("ori", [](Operands s) { return s.bits[0] | s.bits[1]; })
      .Case("xori", [](Operands s) { return s.bits[0] ^ s.bits[1]; })
      .Case("divui", [](Operands s) { return s.bits[0] / s.bits[1]; })
      .Case("remui", [](Operands s) { return s.bits[0] % s.bits[1]; })
      .Case("minui", [](Operands s) { return std::min(s.bits[0], s.bits[1]); })
      .Case("maxui", [](Operands s) { return std::max(s.bits[0], s.bits[1]); })
      .Case("shli", [](Operands s) { return s.bits[0] << s.bits[1] % 64; })
      .Case("shrui", [](Operands s) { return s.bits[0] >> s.bits[1] % 64; })
      .Case("shrsi", [](Operands s) -> Bits {
        return s.getSigned(0) >> s.bits[1] % 64; })
      .Case("divsi", [](Operands s) -> Bits {
        return s.getSigned(0) / s.getSigned(1); })
      .Case("remsi", [](Operands s) -> Bits {
        return s.getSigned(1) == -1 ? 0 : s.getSigned(0) % s.getSigned(1); })
      .Case("floordivsi", [](Operands s) -> Bits {
        return llvm::divideFloorSigned(s.getSigned(0), s.getSigned(1)); })
      .Case("ceildivsi", [](Operands s) -> Bits {
        return llvm::divideCeilSigned(s.getSigned(0), s.getSigned(1)); })
      .Case("ceildivui", [](Operands s) -> Bits {
        return llvm::divideCeil(s.bits[0], s.bits[1]); })
      .Case("minsi", [](Operands s) -> Bits {
        return std::min(s.getSigned(0), s.getSigned(1)); })
      .Case("maxsi", [](Operands s) -> Bits {
        return std::max(s.getSigned(0), s.getSigned(1)); })
      .Case("mulsi_extended", [](Operands s) -> Bits {
        return mulhs(APInt(s.width, s.bits[0]), APInt(s.width, s.bits[1]))
            .getZExtValue(); })
      .Case("mului_extended", [](Operands s) -> Bits {
        return mulhu(APInt(s.width, s.bits[0]), APInt(s.width, s.bits[1]))
            .getZExtValue(); })
      .Case("absi", [](Operands s) {
        return s.getSigned(0) < 0 ? -s.bits[0] : s.bits[0]; })
      .Case("ctlz", [](Operands s) -> Bits {
        return s.width - llvm::bit_width(s.bits[0]); })
      .Case("cttz", [](Operands s) -> Bits {
        return std::min<Bits>(llvm::countr_zero(s.bits[0]), s.width); })
      .Case("ctpop", [](Operands s) -> Bits { return llvm::popcount(s.bits[0]); })
      .Case("cmpi", compareIntegers)
      .Case("select", [](Operands s) { return s.bits[s.bits[0] != 0 ? 1 : 2]; })
      .Cases({"extsi", "index_cast"},
             [](Operands s) -> Bits { return s.getSigned(0); })
      .Cases({"extui", "index_castui", "trunci", "bitcast"},
             [](Operands s) { return s.bits[0]; })
      .Default(nullptr);
  // clang-format on
}

//===----------------------------------------------------------------------===//
// Floats
//===----------------------------------------------------------------------===//

template <typename Float>
using FloatBits = std::conditional_t<sizeof(Float) == 4, uint32_t, uint64_t>;

template <typename Float>
static Float getFloat(Operands s, int i) {
  return llvm::bit_cast<Float>(static_cast<FloatBits<Float>>(s.bits[i]));
}

template <typename Float>
static Bits toBits(Float value) {
  return llvm::bit_cast<FloatBits<Float>>(value);
}

/// Computes in double, and rounds the result once.
template <typename Float, double (*function)(double)>
static Bits unary(Operands s) {
  return toBits(static_cast<Float>(function(getFloat<Float>(s, 0))));
}

/// For + - * /, rounding through double equals rounding straight to f32.
template <typename Float, double (*function)(double, double)>
static Bits binary(Operands s) {
  return toBits(static_cast<Float>(
      function(getFloat<Float>(s, 0), getFloat<Float>(s, 1))));
}

static double add(double a, double b) { return a + b; }
static double subtract(double a, double b) { return a - b; }
static double multiply(double a, double b) { return a * b; }
static double divide(double a, double b) { return a / b; }
static double minimum(double a, double b) { return -maximum(-a, -b); }

template <typename Float>
static Bits compareFloats(Operands s) {
  return arith::applyCmpPredicate(
      static_cast<arith::CmpFPredicate>(s.predicate),
      APFloat(getFloat<Float>(s, 0)), APFloat(getFloat<Float>(s, 1)));
}

template <typename F>
static Compute getFloatOp(StringRef name) {
  // clang-format off
  return StringSwitch<Compute>(name)
      .Case("addf", binary<F, add>)
      .Case("subf", binary<F, subtract>)
      .Case("mulf", binary<F, multiply>)
      .Case("divf", binary<F, divide>)
      .Case("remf", binary<F, std::fmod>)
      .Case("minimumf", binary<F, minimum>)
      .Case("maximumf", binary<F, maximum>)
      .Case("minnumf", binary<F, std::fmin>)
      .Case("maxnumf", binary<F, std::fmax>)
      .Case("copysign", binary<F, std::copysign>)
      .Case("powf", binary<F, std::pow>)
      .Case("atan2", binary<F, std::atan2>)
      .Case("absf", unary<F, std::fabs>)
      .Case("floor", unary<F, std::floor>)
      .Case("ceil", unary<F, std::ceil>)
      .Case("trunc", unary<F, std::trunc>)
      .Case("round", unary<F, std::round>)
      .Case("roundeven", unary<F, std::nearbyint>)
      .Case("sqrt", unary<F, std::sqrt>)
      .Case("cbrt", unary<F, std::cbrt>)
      .Case("exp", unary<F, std::exp>)
      .Case("exp2", unary<F, std::exp2>)
      .Case("expm1", unary<F, std::expm1>)
      .Case("log", unary<F, std::log>)
      .Case("log2", unary<F, std::log2>)
      .Case("log10", unary<F, std::log10>)
      .Case("log1p", unary<F, std::log1p>)
      .Case("erf", unary<F, std::erf>)
      .Case("erfc", unary<F, std::erfc>)
      .Case("sin", unary<F, std::sin>)
      .Case("cos", unary<F, std::cos>)
      .Case("tan", unary<F, std::tan>)
      .Case("asin", unary<F, std::asin>)
      .Case("acos", unary<F, std::acos>)
      .Case("atan", unary<F, std::atan>)
      .Case("sinh", unary<F, std::sinh>)
      .Case("cosh", unary<F, std::cosh>)
      .Case("tanh", unary<F, std::tanh>)
      .Case("cmpf", compareFloats<F>)
      .Case("negf", [](Operands s) { return toBits(-getFloat<F>(s, 0)); })
      .Case("rsqrt", [](Operands s) {
        return toBits(1 / std::sqrt(getFloat<F>(s, 0))); })
      .Case("fma", [](Operands s) {
        return toBits(std::fma(getFloat<F>(s, 0), getFloat<F>(s, 1),
                               getFloat<F>(s, 2))); })
      .Case("isnan", [](Operands s) -> Bits {
        return std::isnan(getFloat<F>(s, 0)); })
      .Case("isinf", [](Operands s) -> Bits {
        return std::isinf(getFloat<F>(s, 0)); })
      .Case("isfinite", [](Operands s) -> Bits {
        return std::isfinite(getFloat<F>(s, 0)); })
      .Case("extf", [](Operands s) { return toBits<double>(getFloat<F>(s, 0)); })
      .Case("truncf", [](Operands s) {
        return toBits(static_cast<float>(getFloat<F>(s, 0))); })
      .Case("sitofp", [](Operands s) {
        return toBits(static_cast<F>(s.getSigned(0))); })
      .Case("uitofp", [](Operands s) {
        return toBits(static_cast<F>(s.bits[0])); })
      .Case("fptosi", [](Operands s) -> Bits {
        return truncateToInt64(getFloat<F>(s, 0)); })
      .Case("fptoui", [](Operands s) {
        F value = getFloat<F>(s, 0);
        return value >= 0 && value < 0x1p64 ? static_cast<Bits>(value) : 0; })
      .Default(nullptr);
  // clang-format on
}

//===----------------------------------------------------------------------===//
// Whole ops
//===----------------------------------------------------------------------===//

std::optional<ScalarFunction> ScalarFunction::get(OpResult result) {
  Operation *op = result.getOwner();
  StringRef dialect = op->getName().getDialectNamespace();
  auto isSupported = [](Type type) {
    return isSupportedElement(getElementTypeOrSelf(type));
  };
  if ((dialect != "arith" && dialect != "math") || op->getNumOperands() == 0 ||
      !isSupported(result.getType()) ||
      !llvm::all_of(op->getOperandTypes(), isSupported))
    return std::nullopt;
  if (auto truncation = dyn_cast<arith::TruncFOp>(op))
    if (truncation.getRoundingmode())
      return std::nullopt;

  StringRef name = op->getName().stripDialect();
  if (isa<arith::MulSIExtendedOp, arith::MulUIExtendedOp>(op) &&
      result.getResultNumber() == 0)
    name = "muli";
  ScalarFunction function;
  function.width = getWidth(op->getOperand(0).getType());
  function.resultMask = getMask(result.getType());
  unsigned floatWidth = isa<arith::SIToFPOp, arith::UIToFPOp>(op)
                            ? getWidth(result.getType())
                            : function.width;
  function.compute = getIntegerOp(name);
  if (!function.compute)
    function.compute =
        floatWidth == 32 ? getFloatOp<float>(name) : getFloatOp<double>(name);
  if (!function.compute)
    return std::nullopt;

  if (isa<arith::DivSIOp, arith::FloorDivSIOp, arith::CeilDivSIOp>(op))
    function.isDefined = isSignedQuotientDefined;
  if (isa<arith::DivUIOp, arith::CeilDivUIOp, arith::RemUIOp, arith::RemSIOp>(
          op))
    function.isDefined = hasDivisor;
  if (auto comparison = dyn_cast<arith::CmpIOp>(op))
    function.predicate = llvm::to_underlying(comparison.getPredicate());
  if (auto comparison = dyn_cast<arith::CmpFOp>(op))
    function.predicate = llvm::to_underlying(comparison.getPredicate());
  return function;
}

static LogicalResult computeElements(OpResult result, ArrayRef<int64_t> shape,
                                     Frame &frame) {
  Operation *op = result.getOwner();
  std::optional<ScalarFunction> function = ScalarFunction::get(result);
  if (!function)
    return frame.emitUnsupported(op);
  FailureOr<TensorData> output = frame.allocate(result, shape);
  if (failed(output))
    return failure();
  Tensors inputs = frame.get(op->getOperands());
  auto masks = llvm::map_to_vector(op->getOperandTypes(), getMask);
  for (int64_t i = 0; i < output->size(); ++i) {
    std::array<Bits, 3> operands = {};
    for (auto [bits, input, mask] : llvm::zip(operands, inputs, masks))
      bits = readBits(input, input.size() == 1 ? 0 : i, mask);
    std::optional<Bits> bits =
        (*function)(operands[0], operands[1], operands[2]);
    if (!bits)
      return frame.emitError(op) << ScalarFunction::kUndefinedMessage;
    writeBits(*output, i, *bits);
  }
  frame.set(result, *output);
  return success();
}

LogicalResult interpreter::executeElementwiseOp(Operation *op, Frame &frame) {
  auto select = dyn_cast<arith::SelectOp>(op);
  if (select && !isa<ShapedType>(select.getCondition().getType())) {
    bool isTrue = frame.getIndex(select.getCondition()) != 0;
    frame.set(select, frame.get(op->getOperand(isTrue ? 1 : 2)));
    return success();
  }
  FailureOr<Shape> shape = getCommonShape(op, op->getOperands(), frame);
  if (failed(shape))
    return failure();
  for (OpResult result : op->getResults())
    if (failed(computeElements(result, *shape, frame)))
      return failure();
  return success();
}

FailureOr<Shape> interpreter::getCommonShape(Operation *op, ValueRange operands,
                                             const Frame &frame) {
  TensorData widest;
  for (const TensorData &operand : frame.get(operands)) {
    if (!widest || widest.size() == 1)
      widest = operand;
    if (operand.size() != 1 && operand.getShape() != widest.getShape())
      return frame.emitError(op) << "got operands of different shapes";
  }
  return widest ? Shape(widest.getShape()) : Shape();
}
