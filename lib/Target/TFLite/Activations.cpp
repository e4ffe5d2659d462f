//===- Activations.cpp - Functions of one operand -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Formulas.h"
#include "Rules.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tflite;

/// All 15 bits are a fraction.
constexpr Quantization kInt16Fraction = {1.0F / 32768, 0};

static LogicalResult defineActivation(SourceOp &op, ActivationKind kind,
                                      float alpha = 0, float beta = 0) {
  const Operand &input = op.getInput(0);
  Parameters from = op.createParameters(*input.tensor);
  Parameters to = op.createParameters(op.getOutput());
  return op.define(Value(ActivationOp::create(
      op.builder, op.loc, input.value.getType(), input.value, from.scale,
      from.zeroPoint, to.scale, to.zeroPoint, op.getConvention(), kind,
      APFloat(alpha), APFloat(beta))));
}

template <ActivationKind Kind>
static LogicalResult translateActivation(SourceOp &op) {
  return defineActivation(op, Kind);
}

/// A function whose int16 kernel interpolates a table, and ignores zero points.
template <ActivationKind Kind>
static LogicalResult translateInterpolated(SourceOp &op) {
  if (!op.getInput(0).getElementType().isInteger(16))
    return defineActivation(op, Kind);
  for (const Tensor *tensor : {op.getInput(0).tensor, &op.getOutput()})
    if (int32_t zeroPoint = op.getQuantization(*tensor).zeroPoint)
      return op.emitError() << "int16 tensor " << quoteName(op.loc, *tensor)
                            << " must have zero point 0, not " << zeroPoint;
  bool isFixed =
      Kind == ActivationKind::Sigmoid || Kind == ActivationKind::Tanh;
  if (isFixed && failed(op.checkFixedOutput(kInt16Fraction)))
    return failure();
  return defineActivation(op, Kind);
}

static LogicalResult translateRelu(SourceOp &op) {
  return defineActivation(op, ActivationKind::Clip, 0, HUGE_VALF);
}

template <int Least, int Greatest>
static LogicalResult translateClip(SourceOp &op) {
  return defineActivation(op, ActivationKind::Clip, Least, Greatest);
}

static LogicalResult translateElu(SourceOp &op) {
  return defineActivation(op, ActivationKind::Elu, 1);
}

static LogicalResult translateGelu(SourceOp &op) {
  return defineActivation(op, op.getOptions<schema::GeluOptions>().approximate()
                                  ? ActivationKind::GeluTanh
                                  : ActivationKind::Gelu);
}

static LogicalResult translateLeakyRelu(SourceOp &op) {
  return defineActivation(op, ActivationKind::LeakyRelu,
                          op.getOptions<schema::LeakyReluOptions>().alpha());
}

static LogicalResult translateSoftmax(SourceOp &op) {
  const Operand &input = op.getInput(0);
  // TFLite takes any parameters for the outputs of other types.
  Type type = input.getElementType();
  if (type == op.getOutput().elementType && type.isSignlessInteger() &&
      failed(op.checkFixedOutput(type.isInteger(8)
                                     ? Quantization{1.0F / 256, INT8_MIN}
                                     : kInt16Fraction)))
    return failure();
  Parameters from = op.createParameters(*input.tensor);
  Parameters to = op.createParameters(op.getOutput());
  return op.define(Value(SoftmaxOp::create(
      op.builder, op.loc, op.getResultType(input.getShape()), input.value,
      from.scale, from.zeroPoint, to.scale, to.zeroPoint, op.getConvention(),
      /*axis=*/-1, APFloat(op.getOptions<schema::SoftmaxOptions>().beta()))));
}

static LogicalResult defineUnary(SourceOp &op, Formula formula) {
  return op.define(createFormula(op, op.getInput(0).getElementType(),
                                 op.getValue(0), formula));
}

template <typename Op>
static LogicalResult translateMath(SourceOp &op) {
  return defineUnary(op,
                     [&](ArrayRef<Scalar> x) { return applyOp<Op>(op, x[0]); });
}

static LogicalResult translateAbs(SourceOp &op) {
  const Operand &input = op.getInput(0);
  if (input.isFloat() || (input.isQuantized() && !input.tensor->scales.empty()))
    return defineActivation(op, ActivationKind::Abs);
  return defineUnary(op, [](ArrayRef<Scalar> x) { return absolute(x[0]); });
}

static LogicalResult translateNeg(SourceOp &op) {
  return defineUnary(op, [](ArrayRef<Scalar> x) { return -x[0]; });
}

static LogicalResult translateSign(SourceOp &op) {
  return defineUnary(op, [](ArrayRef<Scalar> x) {
    Scalar isPositive = (x[0] > 0).to(kI32);
    return isPositive - (x[0] < 0).to(kI32);
  });
}

static LogicalResult translateSquare(SourceOp &op) {
  return defineUnary(op, [](ArrayRef<Scalar> x) { return x[0] * x[0]; });
}

static LogicalResult translateLogicalNot(SourceOp &op) {
  return defineUnary(op, [](ArrayRef<Scalar> x) { return x[0] == 0; });
}

static LogicalResult translateCast(SourceOp &op) {
  return op.define(
      emitCast(op.builder, op.loc, op.getValue(0), op.getOutput().elementType));
}

static LogicalResult translateQuantize(SourceOp &op) {
  const Operand &input = op.getInput(0);
  const Tensor &output = op.getOutput();
  if (!output.elementType.isInteger())
    return op.emitError() << "the output must be quantized";
  RankedTensorType type = op.getResultType(input.getShape());
  if (input.isFloat()) {
    Parameters to = op.createChannelParameters(output);
    int64_t axis = output.scales.size() > 1 ? output.quantizedAxis : -1;
    return op.define(Value(
        QuantizeOp::create(op.builder, op.loc, type, input.value, to.scale,
                           to.zeroPoint, Convention::TFLite, axis)));
  }
  Parameters from = op.createParameters(*input.tensor);
  Parameters to = op.createParameters(output);
  return op.define(Value(RequantizeOp::create(
      op.builder, op.loc, type, input.value, from.scale, from.zeroPoint,
      Value(), to.scale, to.zeroPoint, Convention::TFLite)));
}

static LogicalResult translateDequantize(SourceOp &op) {
  const Operand &input = op.getInput(0);
  // A float16 constant was widened when it was read.
  if (input.isFloat())
    return op.define(input.value);
  Parameters from = op.createChannelParameters(*input.tensor);
  int64_t axis =
      input.tensor->scales.size() > 1 ? input.tensor->quantizedAxis : -1;
  return op.define(Value(DequantizeOp::create(
      op.builder, op.loc,
      getTensorType(input.value).clone(op.builder.getF32Type()), input.value,
      from.scale, from.zeroPoint, axis)));
}

ArrayRef<Rule> tflite::getActivationRules() {
  using Kind = ActivationKind;
  constexpr TypeSet kSigned = kFloat | kInt8 | kInt16;
  constexpr TypeSet kNarrow = kFloat | kInt8 | kUInt8;
  constexpr TypeSet kPacked = getTypeBit(schema::TensorType::FLOAT16) |
                              getTypeBit(schema::TensorType::INT4);
  static constexpr Rule kRules[] = {
      {"ABS", translateAbs, kSigned | kPlainInt},
      {"CAST", translateCast, kAnyType},
      {"CEIL", translateMath<math::CeilOp>, kFloat},
      {"COS", translateMath<math::CosOp>, kFloat},
      {"DEQUANTIZE", translateDequantize, kQuantized | kPacked},
      {"ELU", translateElu, kFloat | kInt8},
      {"EXP", translateInterpolated<Kind::Exp>, kSigned},
      {"FLOOR", translateMath<math::FloorOp>, kFloat},
      {"GELU", translateGelu, kNarrow},
      {"HARD_SWISH", translateActivation<Kind::HardSwish>, kNarrow},
      {"LEAKY_RELU", translateLeakyRelu, kReal},
      {"LOG", translateInterpolated<Kind::Log>, kSigned},
      {"LOGICAL_NOT", translateLogicalNot, kBoolean},
      {"LOGISTIC", translateInterpolated<Kind::Sigmoid>, kReal},
      {"NEG", translateNeg, kFloat | kPlainInt},
      {"QUANTIZE", translateQuantize,
       kReal | getTypeBit(schema::TensorType::INT32)},
      {"RELU", translateRelu, kReal},
      {"RELU6", translateClip<0, 6>, kReal},
      {"RELU_0_TO_1", translateClip<0, 1>, kNarrow},
      {"RELU_N1_TO_1", translateClip<-1, 1>, kNarrow},
      {"ROUND", translateMath<math::RoundEvenOp>, kFloat},
      {"RSQRT", translateInterpolated<Kind::Rsqrt>, kSigned},
      {"SIGN", translateSign, kFloat | kPlainInt},
      {"SIN", translateMath<math::SinOp>, kFloat},
      {"SOFTMAX", translateSoftmax, kReal},
      {"SQRT", translateActivation<Kind::Sqrt>, kFloat},
      {"SQUARE", translateSquare, kFloat},
      {"TANH", translateInterpolated<Kind::Tanh>, kReal}};
  return kRules;
}
