//===- Shapes.cpp - Ops that make or change only shapes -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Formulas.h"
#include "Loops.h"
#include "ModelImporter.h"

#include <cmath>

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tflite;

static LogicalResult defineInts(SourceOp &op, ArrayRef<int64_t> shape,
                                ArrayRef<int64_t> values) {
  if (!(getTypeBit(op.getOutput().fileType) & kPlainInt))
    return op.emitError() << "the output must be int32 or int64";
  TensorData data = TensorData::zeros(op.getResultType(shape));
  for (int64_t i : llvm::seq(data.size()))
    data.setInt(i, values[i]);
  return op.define(createConstant(op.builder, op.loc, data));
}

static LogicalResult translateShape(SourceOp &op) {
  return defineInts(op, op.getInput(0).getRank(), op.getInput(0).getShape());
}

static LogicalResult translateRank(SourceOp &op) {
  return defineInts(op, {}, op.getInput(0).getRank());
}

static LogicalResult translateBroadcastArgs(SourceOp &op) {
  FailureOr<SmallVector<int64_t>> lhs = op.getInts(0);
  FailureOr<SmallVector<int64_t>> rhs = op.getInts(1);
  if (failed(lhs) || failed(rhs) || failed(checkShape(op.loc, *lhs)) ||
      failed(checkShape(op.loc, *rhs)))
    return failure();
  std::optional<SmallVector<int64_t>> shape = broadcastShapes({*lhs, *rhs});
  if (!shape)
    return op.emitError() << "cannot broadcast " << formatShape(*lhs)
                          << " with " << formatShape(*rhs);
  return defineInts(op, static_cast<int64_t>(shape->size()), *shape);
}

static LogicalResult translateReshape(SourceOp &op) {
  const Operand &sizes = op.getInput(1);
  FailureOr<SmallVector<int64_t>> shape;
  if (sizes && sizes.getRank() == 1) {
    shape = op.getInts(1);
  } else {
    shape = op.importer.getFile().readInts(
        op.getOptions<schema::ReshapeOptions>().new_shape(), op.loc);
    // Old files write a scalar's shape as [0].
    if (succeeded(shape) && *shape == SmallVector<int64_t>{0})
      shape->clear();
  }
  if (failed(shape))
    return failure();
  return op.define(emitReshape(op.builder, op.loc, op.getValue(0), *shape));
}

static LogicalResult translateSqueeze(SourceOp &op) {
  const Operand &input = op.getInput(0);
  FailureOr<SmallVector<int64_t>> axes = op.importer.getFile().readInts(
      op.getOptions<schema::SqueezeOptions>().squeeze_dims(), op.loc);
  if (failed(axes))
    return failure();
  for (int64_t &axis : *axes) {
    if (failed(checkAxis(op.loc, axis, input.getRank())))
      return failure();
    axis = normalizeAxis(axis, input.getRank());
  }
  SmallVector<int64_t> shape;
  for (auto [axis, size] : llvm::enumerate(input.getShape()))
    if (axes->empty() ? size != 1
                      : !llvm::is_contained(*axes, static_cast<int64_t>(axis)))
      shape.push_back(size);
  return op.define(emitReshape(op.builder, op.loc, input.value, shape));
}

static LogicalResult translateExpandDims(SourceOp &op) {
  FailureOr<int64_t> axis = op.getInt(1);
  if (failed(axis) || failed(op.checkNoRescaling()))
    return failure();
  return op.define(insertAxis(op, op.getValue(0), *axis));
}

template <size_t Data, size_t Shape>
static LogicalResult translateBroadcast(SourceOp &op) {
  FailureOr<SmallVector<int64_t>> shape = op.getInts(Shape);
  if (failed(shape))
    return failure();
  return op.define(
      emitBroadcast(op.builder, op.loc, op.getValue(Data), *shape));
}

static LogicalResult translateZerosLike(SourceOp &op) {
  Value zero = emitSplat(op.builder, op.loc, op.getResultType({}), 0);
  return op.define(
      emitBroadcast(op.builder, op.loc, zero, op.getInput(0).getShape()));
}

static LogicalResult translateRange(SourceOp &op) {
  Type type = op.getInput(0).getElementType();
  std::array<double, 3> values = {};
  for (auto [i, value] : llvm::enumerate(values)) {
    std::optional<TensorData> data = matchConstant(op.getValue(i));
    if (!data || data->size() != 1 || data->getElementType() != type)
      return op.emitError() << "operands must be scalars of one type that are "
                               "known when compiling";
    value =
        type.isF32() ? data->getFloat(0) : static_cast<double>(data->getInt(0));
  }
  auto [start, limit, step] = values;
  double count = std::ceil(type.isF32() ? static_cast<float>(limit - start) /
                                              static_cast<float>(step)
                                        : (limit - start) / step);
  if (std::isnan(count) || count < 0 || count > kMaxFoldedElements)
    return op.emitError() << "cannot count from " << start << " to " << limit
                          << " by " << step << " in at most "
                          << kMaxFoldedElements << " steps";
  auto size = static_cast<int64_t>(count);
  if (failed(
          op.importer.getFile().charge(size * getElementBytes(type), op.loc)))
    return failure();
  TensorData data = TensorData::zeros(RankedTensorType::get(size, type));
  TensorData first = *matchConstant(op.getValue(0));
  TensorData delta = *matchConstant(op.getValue(2));
  for (int64_t i : llvm::seq(size)) {
    if (type.isF32())
      data.setFloat(i, i ? data.getFloat(i - 1) + delta.getFloat(0)
                         : first.getFloat(0));
    else
      data.setInt(i, static_cast<int64_t>(
                         first.getInt(0) +
                         (static_cast<uint64_t>(i) * delta.getInt(0))));
  }
  return op.define(createConstant(op.builder, op.loc, data));
}

static LogicalResult translateOneHot(SourceOp &op) {
  const Operand &indices = op.getInput(0);
  int64_t axis = op.getOptions<schema::OneHotOptions>().axis();
  FailureOr<int64_t> depth = op.getInt(1);
  FailureOr<Value> spread = insertAxis(op, indices.value, axis);
  Type type = op.getOutput().elementType;
  if (failed(depth) || failed(spread) || failed(op.checkOperand(2, {}, type)) ||
      failed(op.checkOperand(3, {}, type)))
    return failure();
  axis = normalizeAxis(axis, indices.getRank() + 1);
  SmallVector<int64_t> shape(getTensorType(*spread).getShape());
  SmallVector<int64_t> line(shape.size(), 1);
  line[axis] = shape[axis] = *depth;
  if (failed(checkShape(op.loc, shape)))
    return failure();
  Value classes =
      createReshape(op.builder, op.loc, createIota(op, *depth), line);
  return op.define(createFormula(
      op, type, {*spread, classes, op.getValue(2), op.getValue(3)},
      [](ArrayRef<Scalar> x) {
        return select(x[0] == x[1].to(x[0].getType()), x[2], x[3]);
      }));
}

ArrayRef<Rule> tflite::getShapeRules() {
  static constexpr Rule kRules[] = {
      {"BROADCAST_ARGS", translateBroadcastArgs, kPlainInt, 2},
      {"BROADCAST_TO", translateBroadcast<0, 1>, kAnyType, 2},
      {"EXPAND_DIMS", translateExpandDims, kAnyType, 2},
      {"FILL", translateBroadcast<1, 0>, kAnyType, 2, 1},
      {"ONE_HOT", translateOneHot, kPlainInt, 4},
      {"RANGE", translateRange, kFloat | kPlainInt, 3},
      {"RANK", translateRank, kAnyType},
      {"RESHAPE", translateReshape, kAnyType, {1, 2}},
      {"SHAPE", translateShape, kAnyType},
      {"SQUEEZE", translateSqueeze, kAnyType},
      {"ZEROS_LIKE", translateZerosLike, kFloat | kPlainInt}};
  return kRules;
}
