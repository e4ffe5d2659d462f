//===- ActivationRules.cpp - Unary functions and softmax ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arithmetic.h"
#include "MatMul.h"
#include "Parameters.h"
#include "Rules.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

static constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <ActivationKind kind>
static FailureOr<Value> importNamed(NodeContext &node, RealOperands operands) {
  return operands.create<ActivationOp>(node, shapeOf(operands.input), kind,
                                       APFloat(0.0F), APFloat(0.0F));
}

template <ActivationKind kind>
static FailureOr<Value> importActivation(NodeContext &node) {
  return emitActivation(node, kind, node.input(0));
}

template <typename OpTy>
static FailureOr<Value> importUnary(NodeContext &node) {
  return emitUnary<OpTy>(node, node.input(0));
}

static FailureOr<Value> importLeakyRelu(NodeContext &node,
                                        RealOperands operands) {
  return operands.create<ActivationOp>(
      node, shapeOf(operands.input), ActivationKind::LeakyRelu,
      APFloat(node.getFloat("alpha", 0.01F)), APFloat(0.0F));
}

static FailureOr<Value> importElu(NodeContext &node) {
  return emitActivation(node, ActivationKind::Elu, node.input(0),
                        node.getFloat("alpha", 1));
}

static FailureOr<Value> importSelu(NodeContext &node) {
  Value elu = emitActivation(node, ActivationKind::Elu, node.input(0),
                             node.getFloat("alpha", 1.6732632F));
  return emitScaled(node, elu, node.getFloat("gamma", 1.0507010F));
}

static FailureOr<Value> importCelu(NodeContext &node) {
  float alpha = node.getFloat("alpha", 1);
  Value x =
      emitBinary(node, Binary::Div, node.input(0), emitScalar(node, alpha));
  return emitScaled(node, emitActivation(node, ActivationKind::Elu, x, 1),
                    alpha);
}

static FailureOr<Value> importHardSigmoid(NodeContext &node) {
  return emitActivation(node, ActivationKind::HardSigmoid, node.input(0),
                        node.getFloat("alpha", 0.2F),
                        node.getFloat("beta", 0.5F));
}

static FailureOr<Value> importGelu(NodeContext &node) {
  StringRef form = node.getString("approximate", "none");
  if (form != "none" && form != "tanh")
    return node.unsupported("approximate", form);
  return emitActivation(
      node, form == "tanh" ? ActivationKind::GeluTanh : ActivationKind::Gelu,
      node.input(0));
}

template <ActivationKind kind>
static FailureOr<Value> importBiased(NodeContext &node) {
  FailureOr<Value> x = emitMatrixBias(node, node.input(0), node.input(1));
  if (failed(x))
    return failure();
  return emitActivation(node, kind, *x);
}

static FailureOr<Value> importQuickGelu(NodeContext &node) {
  Value x = node.input(0);
  Value gate =
      emitActivation(node, ActivationKind::Sigmoid,
                     emitScaled(node, x, node.getFloat("alpha", 1.702F)));
  return emitBinary(node, Binary::Mul, x, gate);
}

static Value emitRelu(NodeContext &node, Value x) {
  if (elementOf(x).isF32())
    return emitActivation(node, ActivationKind::Clip, x, 0, kInfinity);
  return emitBinary(node, Binary::Max, x, emitScalar(node, 0, elementOf(x)));
}

static FailureOr<Value> importRelu(NodeContext &node) {
  return emitRelu(node, node.input(0));
}

/// `max(x, 0) + log(1 + exp(-|x|))`, which cannot overflow.
static Value emitSoftplus(NodeContext &node, Value x) {
  Value magnitude = emitActivation(node, ActivationKind::Abs, x);
  Value tail = emitActivation(node, ActivationKind::Exp,
                              emitUnary<arith::NegFOp>(node, magnitude));
  Value excess = emitUnary<math::Log1pOp>(node, tail);
  return emitBinary(node, Binary::Add, emitRelu(node, x), excess);
}

static FailureOr<Value> importSoftplus(NodeContext &node) {
  return emitSoftplus(node, node.input(0));
}

static FailureOr<Value> importMish(NodeContext &node) {
  Value x = node.input(0);
  return emitBinary(
      node, Binary::Mul, x,
      emitActivation(node, ActivationKind::Tanh, emitSoftplus(node, x)));
}

static FailureOr<Value> importSoftsign(NodeContext &node) {
  Value x = node.input(0);
  Value magnitude = emitActivation(node, ActivationKind::Abs, x);
  return emitBinary(
      node, Binary::Div, x,
      emitBinary(node, Binary::Add, magnitude, emitScalar(node, 1)));
}

static FailureOr<Value> importReciprocal(NodeContext &node) {
  return emitBinary(node, Binary::Div, emitScalar(node, 1), node.input(0));
}

static FailureOr<Value> importPRelu(NodeContext &node) {
  Value x = node.input(0), slope = node.input(1);
  if (failed(node.getBroadcastShape({x, slope})))
    return failure();
  return createElementwise(
      node.builder, node.loc, elementOf(x), {x, slope},
      [](OpBuilder &builder, Location loc, ValueRange in) {
        Value zero =
            arith::ConstantOp::create(builder, loc, builder.getF32FloatAttr(0));
        Value isNegative = arith::CmpFOp::create(
            builder, loc, arith::CmpFPredicate::OLT, in[0], zero);
        Value scaled = arith::MulFOp::create(builder, loc, in[0], in[1]);
        return arith::SelectOp::create(builder, loc, isNegative, scaled, in[0]);
      });
}

/// A bound of a float Clip, unless it is computed at run time.
static std::optional<float> getBound(NodeContext &node, StringRef attribute,
                                     size_t index, float fallback) {
  if (!node.input(index))
    return node.getFloat(attribute, fallback);
  std::optional<TensorData> bound = node.tryConstant(node.input(index));
  return bound ? std::optional(bound->getFloat(0)) : std::nullopt;
}

static FailureOr<Value> importClip(NodeContext &node) {
  for (Value bound : node.getInputs().drop_front())
    if (bound && sizeOf(bound) != 1)
      return node.error() << "a bound must have one element";
  Value x = node.input(0);
  if (elementOf(x).isF32()) {
    std::optional<float> low = getBound(node, "min", 1, -kInfinity);
    std::optional<float> high = getBound(node, "max", 2, kInfinity);
    if (low && high)
      return emitActivation(node, ActivationKind::Clip, x,
                            std::min(*low, *high), *high);
  }
  if (Value low = node.input(1))
    x = emitBinary(node, Binary::Max, x, node.reshape(low, {}));
  if (Value high = node.input(2))
    x = emitBinary(node, Binary::Min, x, node.reshape(high, {}));
  return x;
}

/// The axis of a softmax. Before opset 13 it takes in all later axes too, so
/// `input` is then flattened.
static FailureOr<int64_t> prepareSoftmax(NodeContext &node, Value &input) {
  bool flattens = node.getInt("opset", node.getOpset()) < 13;
  FailureOr<int64_t> axis = checkAxis(
      node.loc, node.getInt("axis", flattens ? 1 : -1), rankOf(input));
  if (failed(axis) || !flattens)
    return axis;
  Shape shape(shapeOf(input).take_front(*axis));
  shape.push_back(llvm::product_of(shapeOf(input).drop_front(*axis)));
  input = node.reshape(input, shape);
  return axis;
}

static FailureOr<Value> importSoftmax(NodeContext &node,
                                      RealOperands operands) {
  FailureOr<int64_t> axis = prepareSoftmax(node, operands.input);
  if (failed(axis))
    return failure();
  return node.reshape(operands.create<SoftmaxOp>(node, shapeOf(operands.input),
                                                 *axis, APFloat(1.0F)),
                      shapeOf(node.input(0)));
}

static FailureOr<Value> importLogSoftmax(NodeContext &node) {
  Value x = node.input(0);
  FailureOr<int64_t> axis = prepareSoftmax(node, x);
  if (failed(axis))
    return failure();
  auto reduce = [&](Value value, Reduction kind) {
    return emitReduce(node.builder, node.loc, value, kind, *axis,
                      /*keepDims=*/true);
  };
  FailureOr<Value> largest = reduce(x, Reduction::Max);
  if (failed(largest))
    return failure();
  Value shifted = emitBinary(node, Binary::Sub, x, *largest);
  FailureOr<Value> sum = reduce(
      emitActivation(node, ActivationKind::Exp, shifted), Reduction::Sum);
  if (failed(sum))
    return failure();
  Value offset = emitActivation(node, ActivationKind::Log, *sum);
  return node.reshape(emitBinary(node, Binary::Sub, shifted, offset),
                      shapeOf(node.input(0)));
}

ArrayRef<Rule> onnx::getActivationRules() {
  using Kind = ActivationKind;
  static constexpr Rule kRules[] = {
      {"Atan", "F", importUnary<math::AtanOp>},
      {"Celu", "F", importCelu},
      {"Clip", "Ntt", importClip},
      {"Cos", "F", importUnary<math::CosOp>},
      {"Elu", "F", importElu},
      {"Erf", "F", importActivation<Kind::Erf>},
      {"Exp", "F", importActivation<Kind::Exp>},
      {"Gelu", "F", importGelu},
      {"HardSigmoid", "F", importHardSigmoid},
      {"HardSwish", "F", importActivation<Kind::HardSwish>},
      {"LeakyRelu", "F", importFloat<importLeakyRelu>},
      {"Log", "F", importActivation<Kind::Log>},
      {"LogSoftmax", "F", importLogSoftmax},
      {"Mish", "F", importMish},
      {"PRelu", "FF", importPRelu},
      {"Reciprocal", "F", importReciprocal},
      {"Relu", "N", importRelu},
      {"Selu", "F", importSelu},
      {"Sigmoid", "F", importActivation<Kind::Sigmoid>},
      {"Sin", "F", importUnary<math::SinOp>},
      {"Softmax", "F", importFloat<importSoftmax>},
      {"Softplus", "F", importSoftplus},
      {"Softsign", "F", importSoftsign},
      {"Sqrt", "F", importActivation<Kind::Sqrt>},
      {"Tanh", "F", importActivation<Kind::Tanh>},
      {"com.microsoft.BiasGelu", "FF", importBiased<Kind::Gelu>},
      {"com.microsoft.FastGelu", "Ff", importBiased<Kind::GeluTanh>},
      {"com.microsoft.Gelu", "F", importActivation<Kind::Gelu>},
      {"com.microsoft.QLinearLeakyRelu", "QStSt",
       importQLinear<importLeakyRelu>},
      {"com.microsoft.QLinearSigmoid", "QStSt",
       importQLinear<importNamed<Kind::Sigmoid>>},
      {"com.microsoft.QLinearSoftmax", "QStSt", importQLinear<importSoftmax>},
      {"com.microsoft.QuickGelu", "F", importQuickGelu},
  };
  return kRules;
}
