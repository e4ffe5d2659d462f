//===- ReductionRules.cpp - Reductions ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arithmetic.h"
#include "Parameters.h"
#include "Rules.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

/// Reduces `input` along sorted axes, which it keeps with size 1.
using Reducer = FailureOr<Value> (*)(NodeContext &, Value, ArrayRef<int64_t>);

static FailureOr<Shape> getReducedAxes(NodeContext &node,
                                       FailureOr<Shape> given) {
  int64_t rank = rankOf(node.input(0));
  bool emptyMeansNone = node.getStrictFlag("noop_with_empty_axes");
  if (failed(given))
    return failure();
  if (given->empty() && !emptyMeansNone)
    return getAxisRange(0, rank);
  return normalizeAxes(node, *given, rank);
}

static Value applyKeepDims(NodeContext &node, Value reduced,
                           ArrayRef<int64_t> axes) {
  if (node.getStrictFlag("keepdims", true))
    return reduced;
  Shape shape(shapeOf(reduced));
  for (int64_t axis : llvm::reverse(axes))
    shape.erase(shape.begin() + axis);
  return node.reshape(reduced, shape);
}

template <Reducer reducer>
static FailureOr<Value> importReduce(NodeContext &node) {
  FailureOr<Shape> axes = getReducedAxes(node, node.getIntsFrom("axes", 1));
  if (failed(axes))
    return failure();
  FailureOr<Value> reduced = reducer(node, node.input(0), *axes);
  if (failed(reduced))
    return failure();
  return applyKeepDims(node, *reduced, *axes);
}

template <Reduction kind>
static FailureOr<Value> reduce(NodeContext &node, Value x,
                               ArrayRef<int64_t> axes) {
  if (axes.empty())
    return x;
  return emitReduce(node.builder, node.loc, x, kind, axes, /*keepDims=*/true);
}

static FailureOr<Value> reduceMean(NodeContext &node, Value x,
                                   ArrayRef<int64_t> axes) {
  if (elementOf(x).isF32())
    return emitMean(node, x, axes);
  FailureOr<Value> sum = reduce<Reduction::Sum>(node, x, axes);
  if (failed(sum))
    return failure();
  double count = 1;
  for (int64_t axis : axes)
    count *= static_cast<double>(shapeOf(x)[axis]);
  return emitBinary(node, Binary::Div, *sum,
                    emitScalar(node, count, elementOf(x)));
}

static FailureOr<Value> reduceSquares(NodeContext &node, Value x,
                                      ArrayRef<int64_t> axes) {
  return reduce<Reduction::Sum>(node, emitBinary(node, Binary::Mul, x, x),
                                axes);
}

static FailureOr<Value> reduceMagnitudes(NodeContext &node, Value x,
                                         ArrayRef<int64_t> axes) {
  return reduce<Reduction::Sum>(
      node, emitActivation(node, ActivationKind::Abs, x), axes);
}

template <Reducer reducer, ActivationKind kind>
static FailureOr<Value> reduceThen(NodeContext &node, Value x,
                                   ArrayRef<int64_t> axes) {
  FailureOr<Value> reduced = reducer(node, x, axes);
  if (failed(reduced))
    return failure();
  return emitActivation(node, kind, *reduced);
}

static FailureOr<Value> reduceLogSumExp(NodeContext &node, Value x,
                                        ArrayRef<int64_t> axes) {
  FailureOr<Value> largest = reduce<Reduction::Max>(node, x, axes);
  if (failed(largest))
    return failure();
  // An infinite shift would make NaNs.
  constexpr float kMax = std::numeric_limits<float>::max();
  Value shift =
      emitActivation(node, ActivationKind::Clip, *largest, -kMax, kMax);
  Value terms = emitActivation(node, ActivationKind::Exp,
                               emitBinary(node, Binary::Sub, x, shift));
  FailureOr<Value> logarithm =
      reduceThen<reduce<Reduction::Sum>, ActivationKind::Log>(node, terms,
                                                              axes);
  if (failed(logarithm))
    return failure();
  return emitBinary(node, Binary::Add, *logarithm, shift);
}

static FailureOr<Value> importQuantizedMean(NodeContext &node,
                                            RealOperands operands) {
  FailureOr<Shape> axes = getReducedAxes(node, node.getInts("axes"));
  if (failed(axes))
    return failure();
  Value mean = operands.create<MeanOp>(
      node, getReducedShape(shapeOf(operands.input), *axes), *axes);
  return applyKeepDims(node, mean, *axes);
}

template <Reduction kind>
static FailureOr<Value> importArgReduce(NodeContext &node) {
  Value x = node.input(0);
  auto axis = checkAxis(node.loc, node.getInt("axis", 0), rankOf(x));
  if (failed(axis))
    return failure();
  FailureOr<Value> index = emitArgReduce(node.builder, node.loc, x, kind, *axis,
                                         node.builder.getI64Type(),
                                         node.getFlag("select_last_index"));
  if (failed(index) || !node.getStrictFlag("keepdims", true))
    return index;
  return node.reshape(*index, getReducedShape(shapeOf(x), *axis));
}

static FailureOr<Value> importLpNormalization(NodeContext &node) {
  Value x = node.input(0);
  int64_t order = node.getInt("p", 2);
  if (order != 1 && order != 2)
    return node.error() << "p must be 1 or 2";
  auto axis = checkAxis(node.loc, node.getInt("axis", -1), rankOf(x));
  if (failed(axis))
    return failure();
  FailureOr<Value> norm =
      order == 1
          ? reduceMagnitudes(node, x, *axis)
          : reduceThen<reduceSquares, ActivationKind::Sqrt>(node, x, *axis);
  if (failed(norm))
    return failure();
  // Leaves a vector of zeros as it is.
  Value divisor =
      emitBinary(node, Binary::Max, *norm,
                 emitScalar(node, std::numeric_limits<float>::denorm_min()));
  return emitBinary(node, Binary::Div, x, divisor);
}

ArrayRef<Rule> onnx::getReductionRules() {
  static constexpr Rule kRules[] = {
      {"ArgMax", "N", importArgReduce<Reduction::Max>},
      {"ArgMin", "N", importArgReduce<Reduction::Min>},
      {"LpNormalization", "F", importLpNormalization},
      {"ReduceL1", "Fi", importReduce<reduceMagnitudes>},
      {"ReduceL2", "Fi",
       importReduce<reduceThen<reduceSquares, ActivationKind::Sqrt>>},
      {"ReduceLogSum", "Fi",
       importReduce<reduceThen<reduce<Reduction::Sum>, ActivationKind::Log>>},
      {"ReduceLogSumExp", "Fi", importReduce<reduceLogSumExp>},
      {"ReduceMax", "Ai", importReduce<reduce<Reduction::Max>>},
      {"ReduceMean", "Ni", importReduce<reduceMean>},
      {"ReduceMin", "Ai", importReduce<reduce<Reduction::Min>>},
      {"ReduceProd", "Ni", importReduce<reduce<Reduction::Product>>},
      {"ReduceSum", "Ni", importReduce<reduce<Reduction::Sum>>},
      {"ReduceSumSquare", "Ni", importReduce<reduceSquares>},
      {"com.microsoft.QLinearReduceMean", "QStSt",
       importQLinear<importQuantizedMean>},
  };
  return kRules;
}
