//===- Arithmetic.cpp - Elementwise ops for rules -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arithmetic.h"

#include "QNN/Target/Import/Emitters.h"
#include "QNN/Target/Import/Limits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

static Value buildFloatOp(OpBuilder &builder, Location loc, Binary kind,
                          Value lhs, Value rhs) {
  switch (kind) {
  case Binary::Add:
    return arith::AddFOp::create(builder, loc, lhs, rhs);
  case Binary::Sub:
    return arith::SubFOp::create(builder, loc, lhs, rhs);
  case Binary::Mul:
    return arith::MulFOp::create(builder, loc, lhs, rhs);
  case Binary::Div:
    return arith::DivFOp::create(builder, loc, lhs, rhs);
  case Binary::Max:
    return arith::MaximumFOp::create(builder, loc, lhs, rhs);
  case Binary::Min:
    return arith::MinimumFOp::create(builder, loc, lhs, rhs);
  }
  llvm_unreachable("unknown operation");
}

/// Keeps the divisors on which processors trap, 0 and -1, from the division.
static Value buildDivision(OpBuilder &builder, Location loc, Value lhs,
                           Value rhs, bool isUnsigned) {
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIntOp::create(builder, loc, rhs.getType(), value);
  };
  if (isUnsigned)
    return arith::DivUIOp::create(
        builder, loc, lhs,
        arith::MaxUIOp::create(builder, loc, rhs, constant(1)));
  auto selectIf = [&](int64_t divisor, Value then, Value otherwise) -> Value {
    Value isEqual = arith::CmpIOp::create(
        builder, loc, arith::CmpIPredicate::eq, rhs, constant(divisor));
    return arith::SelectOp::create(builder, loc, isEqual, then, otherwise);
  };
  Value one = constant(1);
  Value divisor = selectIf(-1, one, selectIf(0, one, rhs));
  Value negated = arith::SubIOp::create(builder, loc, constant(0), lhs);
  return arith::DivSIOp::create(builder, loc, selectIf(-1, negated, lhs),
                                divisor);
}

static Value buildIntegerOp(OpBuilder &builder, Location loc, Binary kind,
                            Value lhs, Value rhs, bool isUnsigned) {
  switch (kind) {
  case Binary::Add:
    return arith::AddIOp::create(builder, loc, lhs, rhs);
  case Binary::Sub:
    return arith::SubIOp::create(builder, loc, lhs, rhs);
  case Binary::Mul:
    return arith::MulIOp::create(builder, loc, lhs, rhs);
  case Binary::Div:
    return buildDivision(builder, loc, lhs, rhs, isUnsigned);
  case Binary::Max:
    if (isUnsigned)
      return arith::MaxUIOp::create(builder, loc, lhs, rhs);
    return arith::MaxSIOp::create(builder, loc, lhs, rhs);
  case Binary::Min:
    if (isUnsigned)
      return arith::MinUIOp::create(builder, loc, lhs, rhs);
    return arith::MinSIOp::create(builder, loc, lhs, rhs);
  }
  llvm_unreachable("unknown operation");
}

Value onnx::emitBinary(NodeContext &node, Binary kind, ElementwiseInput lhs,
                       ElementwiseInput rhs) {
  Type type = elementOf(lhs.value);
  return createElementwise(
      node.builder, node.loc, type, {lhs, rhs},
      [&](OpBuilder &builder, Location loc, ValueRange in) {
        return type.isFloat() ? buildFloatOp(builder, loc, kind, in[0], in[1])
                              : buildIntegerOp(builder, loc, kind, in[0], in[1],
                                               type.isUnsignedInteger());
      });
}

Value onnx::emitScalar(NodeContext &node, double value, Type type) {
  return emitSplat(
      node.builder, node.loc,
      RankedTensorType::get({}, type ? type : node.builder.getF32Type()),
      value);
}

Value onnx::emitScaled(NodeContext &node, Value x, float factor) {
  if (factor == 1)
    return x;
  return emitBinary(node, Binary::Mul, x, emitScalar(node, factor));
}

Value onnx::emitSelect(NodeContext &node, Value condition, Value lhs,
                       Value rhs) {
  return createElementwise(
      node.builder, node.loc, elementOf(lhs), {condition, lhs, rhs},
      [](OpBuilder &builder, Location loc, ValueRange in) {
        return arith::SelectOp::create(builder, loc, in[0], in[1], in[2]);
      });
}

Value onnx::emitIota(NodeContext &node, int64_t size) {
  Type i64 = node.builder.getI64Type();
  return emitGenerate(node.builder, node.loc, RankedTensorType::get(size, i64),
                      [&](OpBuilder &builder, Location loc, ValueRange index) {
                        return arith::IndexCastOp::create(builder, loc, i64,
                                                          index[0]);
                      });
}

Value onnx::emitIndexCompare(NodeContext &node, arith::CmpIPredicate predicate,
                             ElementwiseInput lhs, ElementwiseInput rhs) {
  return createElementwise(
      node.builder, node.loc, node.builder.getI1Type(), {lhs, rhs},
      [&](OpBuilder &builder, Location loc, ValueRange in) {
        return arith::CmpIOp::create(builder, loc, predicate, in[0], in[1]);
      });
}

Value onnx::emitActivation(NodeContext &node, ActivationKind kind, Value x,
                           float alpha, float beta) {
  return node.create<ActivationOp>(x.getType(), x, Value(), Value(), Value(),
                                   Value(), ConventionAttr(), kind,
                                   APFloat(alpha), APFloat(beta));
}

Shape onnx::getReducedShape(ArrayRef<int64_t> shape, ArrayRef<int64_t> axes) {
  Shape reduced(shape);
  for (int64_t axis : axes)
    reduced[axis] = 1;
  return reduced;
}

Value onnx::emitMean(NodeContext &node, Value x, ArrayRef<int64_t> axes) {
  if (axes.empty())
    return x;
  return node.create<MeanOp>(
      getTensorType(x).clone(getReducedShape(shapeOf(x), axes)), x, Value(),
      Value(), Value(), Value(), ConventionAttr(), axes);
}

FailureOr<Shape> onnx::normalizeAxes(NodeContext &node, ArrayRef<int64_t> axes,
                                     int64_t rank) {
  Shape sorted;
  for (int64_t axis : axes) {
    FailureOr<int64_t> checked = checkAxis(node.loc, axis, rank);
    if (failed(checked))
      return failure();
    if (llvm::is_contained(sorted, *checked))
      return node.error() << "axis " << *checked << " is repeated";
    sorted.push_back(*checked);
  }
  llvm::sort(sorted);
  return sorted;
}
