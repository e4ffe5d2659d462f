//===- Indexing.cpp - Slices, splits and gathers --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Formulas.h"
#include "Rules.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tflite;

static LogicalResult translateSlice(SourceOp &op) {
  ArrayRef<int64_t> shape = op.getInput(0).getShape();
  FailureOr<SmallVector<int64_t>> starts = op.getInts(1);
  FailureOr<SmallVector<int64_t>> sizes = op.getInts(2);
  if (failed(starts) || failed(sizes))
    return failure();
  if (starts->size() != shape.size() || sizes->size() != shape.size())
    return op.emitError() << "needs a start and a size for each dimension";
  SmallVector<SliceRange> ranges;
  for (auto [extent, start, size] : llvm::zip_equal(shape, *starts, *sizes))
    ranges.push_back({start, size == -1 && start >= 0 ? extent - start : size});
  return op.define(emitSlice(op.builder, op.loc, op.getValue(0), ranges));
}

namespace {
/// One entry of a subscript such as `x[1:5:2, ..., None, 3]`.
struct Subscript {
  int64_t begin, end, step;
  bool hasBegin, hasEnd, isEllipsis, isNewAxis, isIndex;

  SliceRange getRange(int64_t extent, bool endIsOffset) const {
    if (isIndex)
      return {hasBegin ? normalizeAxis(begin, extent) : 0, 1};
    int64_t first = step > 0 ? 0 : extent;
    int64_t last = step > 0 ? extent : -extent - 1;
    SliceRange rest =
        SliceRange::clamped(extent, hasBegin ? begin : first, last, step);
    if (!hasEnd || rest.size == 0)
      return rest;
    return SliceRange::clamped(extent, rest.start,
                               endIsOffset ? rest.start + end : end, step);
  }
};
} // namespace

static FailureOr<SmallVector<Subscript>> getSubscripts(SourceOp &op) {
  const auto &options = op.getOptions<schema::StridedSliceOptions>();
  FailureOr<SmallVector<int64_t>> begins = op.getInts(1);
  FailureOr<SmallVector<int64_t>> ends = op.getInts(2);
  FailureOr<SmallVector<int64_t>> steps = op.getInts(3);
  if (failed(begins) || failed(ends) || failed(steps))
    return failure();
  if (begins->size() != ends->size() || begins->size() != steps->size() ||
      begins->size() > 2 * kMaxRank || llvm::is_contained(*steps, 0))
    return op.emitError() << "needs a begin, an end and a stride other than 0 "
                             "for each dimension";
  SmallVector<Subscript> subscripts;
  for (size_t i : llvm::seq(begins->size())) {
    auto isSet = [&](int32_t mask) { return (mask >> i & 1) != 0; };
    bool isEllipsis = isSet(options.ellipsis_mask());
    subscripts.push_back(
        {(*begins)[i], std::min((*ends)[i], kMaxTensorElements), (*steps)[i],
         !isSet(options.begin_mask()), !isSet(options.end_mask()), isEllipsis,
         !isEllipsis && isSet(options.new_axis_mask()),
         isSet(options.shrink_axis_mask())});
  }
  return subscripts;
}

static LogicalResult translateStridedSlice(SourceOp &op) {
  FailureOr<SmallVector<Subscript>> subscripts = getSubscripts(op);
  if (failed(subscripts))
    return failure();
  ArrayRef<int64_t> extents = op.getInput(0).getShape();
  int64_t numSkipped =
      op.getInput(0).getRank() - llvm::count_if(*subscripts, [](Subscript s) {
        return !s.isEllipsis && !s.isNewAxis;
      });
  if (numSkipped < 0)
    return op.emitError() << "has more subscripts than dimensions";
  bool endIsOffset = op.getOptions<schema::StridedSliceOptions>().offset();
  SmallVector<SliceRange> ranges;
  SmallVector<int64_t> shape;
  auto takeSkipped = [&] {
    for (; numSkipped > 0; --numSkipped) {
      shape.push_back(extents[ranges.size()]);
      ranges.push_back({0, shape.back()});
    }
  };
  for (const Subscript &subscript : *subscripts) {
    if (subscript.isEllipsis) {
      takeSkipped();
    } else if (subscript.isNewAxis) {
      shape.push_back(1);
    } else {
      ranges.push_back(subscript.getRange(extents[ranges.size()], endIsOffset));
      if (!subscript.isIndex)
        shape.push_back(ranges.back().size);
    }
  }
  takeSkipped();
  FailureOr<Value> slice =
      emitSlice(op.builder, op.loc, op.getValue(0), ranges);
  if (failed(slice))
    return failure();
  return op.define(emitReshape(op.builder, op.loc, *slice, shape));
}

static LogicalResult translateReverse(SourceOp &op) {
  const Operand &input = op.getInput(0);
  FailureOr<SmallVector<int64_t>> axes = op.getInts(1);
  if (failed(axes))
    return failure();
  SmallVector<SliceRange> ranges = getWholeRanges(input.getShape());
  for (int64_t axis : *axes) {
    FailureOr<int64_t> checked = checkAxis(op.loc, axis, input.getRank());
    if (failed(checked))
      return failure();
    SliceRange &range = ranges[*checked];
    range = {range.size - 1, range.size, -1};
  }
  return op.define(emitSlice(op.builder, op.loc, input.value, ranges));
}

/// The axis in operand `index`, counted from the front of `input`.
static FailureOr<int64_t> getAxis(SourceOp &op, size_t index,
                                  const Operand &input) {
  FailureOr<int64_t> axis = op.getInt(index);
  return failed(axis) ? axis : checkAxis(op.loc, *axis, input.getRank());
}

static LogicalResult translateSplit(SourceOp &op) {
  const Operand &input = op.getInput(1);
  FailureOr<int64_t> axis = getAxis(op, 0, input);
  if (failed(axis))
    return failure();
  auto count = static_cast<int64_t>(op.results.size());
  SmallVector<int64_t> sizes(count, input.getShape()[*axis] / count);
  return op.defineAll(emitSplit(op.builder, op.loc, input.value, *axis, sizes));
}

static LogicalResult translateSplitV(SourceOp &op) {
  const Operand &input = op.getInput(0);
  FailureOr<SmallVector<int64_t>> sizes = op.getInts(1);
  FailureOr<int64_t> axis = getAxis(op, 2, input);
  if (failed(sizes) || failed(axis))
    return failure();
  int64_t rest = input.getShape()[*axis];
  for (int64_t size : *sizes)
    rest -= std::clamp<int64_t>(size, 0, kMaxTensorElements);
  if (auto *inferred = llvm::find(*sizes, -1); inferred != sizes->end())
    *inferred = rest;
  return op.defineAll(
      emitSplit(op.builder, op.loc, input.value, *axis, *sizes));
}

static LogicalResult translateUnpack(SourceOp &op) {
  const Operand &input = op.getInput(0);
  FailureOr<int64_t> axis = checkAxis(
      op.loc, op.getOptions<schema::UnpackOptions>().axis(), input.getRank());
  if (failed(axis) || failed(op.checkNoRescaling()))
    return failure();
  FailureOr<SmallVector<Value>> pieces =
      emitSplit(op.builder, op.loc, input.value, *axis,
                SmallVector<int64_t>(op.results.size(), 1));
  if (failed(pieces))
    return failure();
  SmallVector<int64_t> shape(input.getShape());
  shape.erase(&shape[*axis]);
  for (Value &piece : *pieces)
    piece = createReshape(op.builder, op.loc, piece, shape);
  return op.defineAll(pieces);
}

static LogicalResult translateGather(SourceOp &op) {
  const auto &options = op.getOptions<schema::GatherOptions>();
  return op.define(emitGather(op.builder, op.loc, op.getValue(0),
                              op.getValue(1), options.axis(),
                              options.batch_dims()));
}

static LogicalResult translateGatherND(SourceOp &op) {
  return op.define(
      emitGatherND(op.builder, op.loc, op.getValue(0), op.getValue(1)));
}

static LogicalResult translateEmbeddingLookup(SourceOp &op) {
  const Operand &table = op.getInput(1);
  FailureOr<Value> rows =
      emitGather(op.builder, op.loc, table.value, op.getValue(0), 0);
  if (failed(rows) || table.isFloat() || !op.getOutput().elementType.isF32())
    return op.define(rows);
  return op.emitError() << "a quantized table with a float output "
                           "(dynamic-range quantization) is not supported";
}

static LogicalResult translateDynamicUpdateSlice(SourceOp &op) {
  const Operand &input = op.getInput(0), &update = op.getInput(1);
  const Operand &starts = op.getInput(2);
  if (failed(op.checkSameType(0, 1)))
    return failure();
  if (!llvm::equal(update.getShape(), input.getShape(), std::less_equal<>()) ||
      !(getTypeBit(starts.tensor->fileType) & kPlainInt) ||
      starts.getShape() != ArrayRef(input.getRank()))
    return op.emitError() << "cannot put " << update.value.getType() << " into "
                          << input.value.getType() << " at "
                          << starts.value.getType();
  OpBuilder &builder = op.builder;
  SmallVector<OpFoldResult> offsets;
  for (int64_t axis : llvm::seq(input.getRank())) {
    Value position = arith::ConstantIndexOp::create(builder, op.loc, axis);
    Scalar start(op.builder, tensor::ExtractOp::create(builder, op.loc,
                                                       starts.value, position));
    int64_t room = input.getShape()[axis] - update.getShape()[axis];
    offsets.push_back(clamp(start, 0, room).to(kIndex).materialize(op.builder));
  }
  return op.define(
      emitUpdate(builder, op.loc, input.value, update.value, offsets));
}

ArrayRef<Rule> tflite::getIndexingRules() {
  static constexpr Rule kRules[] = {
      {"DYNAMIC_UPDATE_SLICE", translateDynamicUpdateSlice, kAnyType, 3},
      {"EMBEDDING_LOOKUP", translateEmbeddingLookup, kReal, 2, 1},
      {"GATHER", translateGather, kAnyType, 2},
      {"GATHER_ND", translateGatherND, kAnyType, 2},
      {"REVERSE_V2", translateReverse, kAnyType, 2},
      {"SLICE", translateSlice, kAnyType, 3},
      {"SPLIT", translateSplit, kAnyType, 2, 1, kVariadic},
      {"SPLIT_V", translateSplitV, kAnyType, 3, 0, kVariadic},
      {"STRIDED_SLICE", translateStridedSlice, kAnyType, 4},
      {"UNPACK", translateUnpack, kAnyType, 1, 0, kVariadic}};
  return kRules;
}
