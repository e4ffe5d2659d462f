//===- IndexingRules.cpp - Ops that compute with positions ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arithmetic.h"
#include "Rules.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

static FailureOr<Value> importGather(NodeContext &node) {
  return emitGather(node.builder, node.loc, node.input(0), node.input(1),
                    node.getInt("axis", 0));
}

static FailureOr<Value> importGatherElements(NodeContext &node) {
  return emitGatherElements(node.builder, node.loc, node.input(0),
                            node.input(1), node.getInt("axis", 0));
}

static FailureOr<Value> importGatherND(NodeContext &node) {
  return emitGatherND(node.builder, node.loc, node.input(0), node.input(1),
                      node.getInt("batch_dims", 0));
}

static FailureOr<Value> importTrilu(NodeContext &node) {
  Value input = node.input(0), offset = node.input(1);
  if (rankOf(input) < 2 || (offset && sizeOf(offset) != 1))
    return node.error() << "needs matrices, and one diagonal";
  int64_t height = shapeOf(input).end()[-2];
  Value diagonal = node.reshape(emitIota(node, height), {height, 1});
  if (offset)
    diagonal =
        emitBinary(node, Binary::Add, diagonal,
                   emitCast(node.builder, node.loc, node.reshape(offset, {}),
                            elementOf(diagonal)));
  Value isKept =
      emitIndexCompare(node,
                       node.getFlag("upper", true) ? arith::CmpIPredicate::sge
                                                   : arith::CmpIPredicate::sle,
                       emitIota(node, shapeOf(input).back()), diagonal);
  return emitSelect(node, isKept, input, emitScalar(node, 0, elementOf(input)));
}

static FailureOr<Value> importOneHot(NodeContext &node) {
  OpBuilder &builder = node.builder;
  Type i64 = builder.getI64Type();
  FailureOr<TensorData> depth = node.getConstant(1);
  auto axis =
      checkAxis(node.loc, node.getInt("axis", -1), rankOf(node.input(0)) + 1);
  if (failed(depth) || failed(axis))
    return failure();
  if (depth->size() != 1 || depth->getElementType().isF64() ||
      sizeOf(node.input(2)) != 2)
    return node.error() << "needs one depth and two values";
  double classes = depth->getElementType().isF32()
                       ? depth->getFloat(0)
                       : static_cast<double>(depth->getInt(0));
  if (!std::isfinite(classes) || classes < 1 || classes > kMaxTensorElements)
    return node.error() << "the depth is out of range";

  Shape shape(shapeOf(node.input(0)));
  shape.insert(shape.begin() + *axis, 1);
  Value indices =
      node.reshape(emitCast(builder, node.loc, node.input(0), i64), shape);
  shape[*axis] = static_cast<int64_t>(classes);
  auto values =
      emitSplit(builder, node.loc, node.reshape(node.input(2), {2}), 0, {1, 1});
  if (failed(checkShape(node.loc, shape)) || failed(values))
    return failure();
  Value isNegative = emitIndexCompare(node, arith::CmpIPredicate::slt, indices,
                                      emitScalar(node, 0, i64));
  Value wrapped =
      emitBinary(node, Binary::Add, indices, emitScalar(node, classes, i64));
  indices = emitSelect(node, isNegative, wrapped, indices);
  Value isHot = emitIndexCompare(node, arith::CmpIPredicate::eq, indices,
                                 {emitIota(node, shape[*axis]), *axis});
  return emitSelect(node, isHot, (*values)[1], (*values)[0]);
}

ArrayRef<Rule> onnx::getIndexingRules() {
  static constexpr Rule kRules[] = {
      {"Gather", "AI", importGather},
      {"GatherElements", "AI", importGatherElements},
      {"GatherND", "AI", importGatherND},
      {"OneHot", "NNA", importOneHot},
      {"Trilu", "Ai", importTrilu},
  };
  return kRules;
}
