//===- SelectionRules.cpp - TopK, CumSum and ScatterND --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arithmetic.h"
#include "Rules.h"
#include "Scan.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

/// The permutation that moves `axis` to the front.
static Shape getFrontPermutation(int64_t axis, int64_t rank) {
  Shape permutation = getAxisRange(0, rank);
  std::rotate(permutation.begin(), permutation.begin() + axis,
              permutation.begin() + axis + 1);
  return permutation;
}

static Value moveFrontTo(NodeContext &node, Value value, int64_t axis) {
  return createTranspose(
      node.builder, node.loc, value,
      invertPermutationVector(getFrontPermutation(axis, rankOf(value))));
}

static FailureOr<Value> importCumSum(NodeContext &node) {
  Value x = node.input(0);
  bool isExclusive = node.getFlag("exclusive");
  FailureOr<Shape> axes = node.getConstantInts(1);
  if (succeeded(axes))
    axes = normalizeAxes(node, *axes, rankOf(x));
  if (failed(axes))
    return failure();
  if (axes->size() != 1)
    return node.error() << "needs one axis";
  Value terms = createTranspose(node.builder, node.loc, x,
                                getFrontPermutation(axes->front(), rankOf(x)));
  Value zero =
      emitSplat(node.builder, node.loc,
                getTensorType(x).clone(shapeOf(terms).drop_front()), 0);
  FailureOr<ScanResult> sums =
      emitScan(node, shapeOf(terms)[0], node.getFlag("reverse"), {zero, zero},
               [&](Value position, ValueRange state) -> FailureOr<ScanState> {
                 Value sum = emitBinary(node, Binary::Add, state[1],
                                        emitElementAt(node, terms, position));
                 return ScanState{isExclusive ? state[1] : sum, sum};
               });
  if (failed(sums))
    return failure();
  return moveFrontTo(node, sums->history, axes->front());
}

/// An i64 that orders as the scalar `value` of `type` does.
static Value buildRank(OpBuilder &builder, Location loc, Value value,
                       Type type) {
  Type i32 = builder.getI32Type(), i64 = builder.getI64Type();
  if (type.isUnsignedInteger())
    return arith::ExtUIOp::create(builder, loc, i64, value);
  if (type.isInteger())
    return arith::ExtSIOp::create(builder, loc, i64, value);
  // A float is a sign and a magnitude.
  auto constant = [&](int64_t number) -> Value {
    return arith::ConstantIntOp::create(builder, loc, i32, number);
  };
  Value bits = arith::BitcastOp::create(builder, loc, i32, value);
  Value magnitude =
      arith::AndIOp::create(builder, loc, bits, constant(INT32_MAX));
  Value sign = arith::ShRSIOp::create(builder, loc, bits, constant(31));
  Value flipped = arith::XOrIOp::create(builder, loc, magnitude, sign);
  return arith::ExtSIOp::create(
      builder, loc, i64, arith::SubIOp::create(builder, loc, flipped, sign));
}

/// A power of two above every index along an axis.
static constexpr int64_t kIndexRange = kMaxTensorElements;

/// Distinct keys that increase in the order in which TopK takes the elements,
/// and hold their index in the low bits.
static Value emitSortKeys(NodeContext &node, Value x, int64_t axis,
                          bool takesLargest) {
  Type i64 = node.builder.getI64Type();
  return createElementwise(
      node.builder, node.loc, i64,
      {x, {emitIota(node, shapeOf(x)[axis]), axis}},
      [&](OpBuilder &builder, Location loc, ValueRange in) {
        Value rank = buildRank(builder, loc, in[0], elementOf(x));
        Value factor = arith::ConstantIntOp::create(
            builder, loc, i64, takesLargest ? -kIndexRange : kIndexRange);
        return arith::AddIOp::create(
            builder, loc, arith::MulIOp::create(builder, loc, rank, factor),
            in[1]);
      });
}

/// The least of `keys` along `axis` that is above `previous`.
static FailureOr<Value> emitNextKey(NodeContext &node, Value keys,
                                    Value previous, int64_t axis) {
  Value remaining = createElementwise(
      node.builder, node.loc, elementOf(keys),
      {keys, node.reshape(previous, getReducedShape(shapeOf(keys), axis))},
      [](OpBuilder &builder, Location loc, ValueRange in) {
        Value isLeft = arith::CmpIOp::create(
            builder, loc, arith::CmpIPredicate::sgt, in[0], in[1]);
        Value never = arith::ConstantIntOp::create(builder, loc,
                                                   in[0].getType(), INT64_MAX);
        return arith::SelectOp::create(builder, loc, isLeft, in[0], never);
      });
  return emitReduce(node.builder, node.loc, remaining, Reduction::Min, axis,
                    /*keepDims=*/false);
}

static FailureOr<Value> importTopK(NodeContext &node) {
  node.ignore({"sorted"});
  Value x = node.input(0);
  auto axis = checkAxis(node.loc, node.getInt("axis", -1), rankOf(x));
  FailureOr<Shape> count =
      node.input(1) ? node.getConstantInts(1) : Shape{node.getInt("k", 0)};
  if (failed(axis) || failed(count))
    return failure();
  if (elementOf(x).getIntOrFloatBitWidth() > 32)
    return node.error() << "64-bit inputs are not supported";
  if (count->size() != 1 || count->front() < 1 ||
      count->front() > shapeOf(x)[*axis])
    return node.error() << "k must be from 1 to " << shapeOf(x)[*axis];

  Value keys =
      emitSortKeys(node, x, *axis, node.getStrictFlag("largest", true));
  Shape others(shapeOf(x));
  others.erase(others.begin() + *axis);
  Value belowAll = emitSplat(node.builder, node.loc,
                             getTensorType(keys).clone(others), -0x1p62);
  FailureOr<ScanResult> taken =
      emitScan(node, count->front(), /*isReversed=*/false, belowAll,
               [&](Value, ValueRange state) -> FailureOr<ScanState> {
                 FailureOr<Value> next =
                     emitNextKey(node, keys, state[0], *axis);
                 if (failed(next))
                   return failure();
                 return ScanState{*next};
               });
  if (failed(taken))
    return failure();
  Value ordered = moveFrontTo(node, taken->history, *axis);
  Value indices = emitPairwise<arith::AndIOp>(
      node, ordered, emitScalar(node, kIndexRange - 1, elementOf(keys)));
  node.setOutput(1, indices);
  return emitGatherElements(node.builder, node.loc, x, indices, *axis);
}

/// For each slice of the result, its row in the data followed by the updates.
static FailureOr<TensorData> getScatterSources(NodeContext &node,
                                               const TensorData &indices,
                                               ArrayRef<int64_t> indexed) {
  int64_t rows = llvm::product_of(indexed);
  TensorData sources =
      TensorData::zeros(RankedTensorType::get(rows, node.builder.getI32Type()));
  for (int64_t row = 0; row < rows; ++row)
    sources.setInt(row, row);
  for (int64_t next = 0, update = 0; next < indices.size(); ++update) {
    int64_t row = 0;
    for (int64_t extent : indexed) {
      int64_t index = indices.getInt(next++);
      if (index < -extent || index >= extent)
        return node.error()
               << "index " << index << " is out of range for size " << extent;
      row = row * extent + normalizeAxis(index, extent);
    }
    sources.setInt(row, rows + update);
  }
  return sources;
}

static FailureOr<Value> importScatterND(NodeContext &node) {
  if (StringRef mode = node.getString("reduction", "none"); mode != "none")
    return node.unsupported("reduction", mode);
  Value data = node.input(0), updates = node.input(2);
  ArrayRef<int64_t> positions = shapeOf(node.input(1));
  if (positions.empty() || positions.back() < 1 ||
      positions.back() > rankOf(data))
    return node.error() << "indices of shape " << formatShape(positions)
                        << " do not fit the data";
  ArrayRef<int64_t> indexed = shapeOf(data).take_front(positions.back());
  ArrayRef<int64_t> slice = shapeOf(data).drop_front(positions.back());
  Shape expected(positions.drop_back());
  llvm::append_range(expected, slice);
  if (shapeOf(updates) != ArrayRef(expected))
    return node.error() << "the updates must have shape "
                        << formatShape(expected);
  FailureOr<TensorData> sources = node.getConstant(1);
  if (succeeded(sources))
    sources = getScatterSources(node, *sources, indexed);
  if (failed(sources))
    return failure();

  int64_t width = llvm::product_of(slice);
  FailureOr<Value> rows = emitConcat(
      node.builder, node.loc,
      {node.reshape(data, {sources->size(), width}),
       node.reshape(updates, {llvm::product_of(positions.drop_back()), width})},
      0);
  if (succeeded(rows))
    rows =
        emitGather(node.builder, node.loc, *rows, node.constant(*sources), 0);
  if (failed(rows))
    return failure();
  return node.reshape(*rows, shapeOf(data));
}

ArrayRef<Rule> onnx::getSelectionRules() {
  static constexpr Rule kRules[] = {
      {"CumSum", "NI", importCumSum},
      {"ScatterND", "AIT", importScatterND},
      {"TopK", "Ni", importTopK},
  };
  return kRules;
}
