//===- IndexingRules.cpp - Slices, splits and gathers ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "DynamicRange.h"
#include "Rules.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tflite;

static FailureOr<Value> importSlice(TFLiteOp &op) {
  Sizes shape = op.sizesOf(op.input(0));
  FailureOr<Sizes> starts = op.getIndexList(1);
  FailureOr<Sizes> sizes = op.getIndexList(2);
  if (failed(starts) || failed(sizes))
    return failure();
  if (starts->size() != shape.size() || sizes->size() != shape.size())
    return op.error() << "needs a start and a size for each dimension";
  SmallVector<OpenRange, 4> ranges;
  for (auto [extent, start, given] : llvm::zip_equal(shape, *starts, *sizes)) {
    // A size of -1 means the rest.
    Size size = given + given.isNegative() * (extent - start + 1);
    if (!start.isOpen() && !size.isOpen()) {
      ranges.push_back({start, given.getLeast() < -1 ? given : size});
      continue;
    }
    for (const SizeCondition &condition :
         {SizeCondition::atMost(0, start), SizeCondition::atMost(-1, given),
          SizeCondition::atMost(0, size),
          SizeCondition::atMost(start + size, extent)})
      if (failed(op.require(condition, "the slice does not fit the input")))
        return failure();
    ranges.push_back({start, size.clamp(0, extent.getGreatest())});
  }
  return emitOpenSlice(op.builder, op.loc, op.input(0), ranges);
}

namespace {
/// One entry of a subscript such as `x[1:5:2, ..., None, 3]`.
struct Subscript {
  Size begin, end;
  int64_t step;
  bool hasBegin, hasEnd, isEllipsis, isNewAxis, isIndex;

  OpenRange getRange(const Size &extent, bool endIsOffset) const {
    if (isIndex)
      return {hasBegin ? begin + begin.isNegative() * extent : 0, 1};
    int64_t last = step > 0 ? INT64_MAX : -INT64_MAX;
    Size first = hasBegin ? begin : step > 0 ? 0 : INT64_MAX;
    OpenRange rest = OpenRange::clamped(extent, first, last, step);
    if (!hasEnd || rest.size == 0)
      return rest;
    return OpenRange::clamped(extent, first,
                              endIsOffset ? rest.start + end : end, step);
  }
};
} // namespace

static FailureOr<SmallVector<Subscript>> getSubscripts(TFLiteOp &op) {
  const auto &options = op.getOptions<schema::StridedSliceOptions>();
  FailureOr<Sizes> begins = op.getIndexList(1);
  FailureOr<Sizes> ends = op.getIndexList(2);
  FailureOr<Shape> steps = op.getConstantInts(3);
  if (failed(begins) || failed(ends) || failed(steps))
    return failure();
  if (begins->size() != ends->size() || begins->size() != steps->size() ||
      begins->size() > 2 * kMaxRank || llvm::is_contained(*steps, 0))
    return op.error() << "needs a begin, an end and a stride other than 0 "
                         "for each dimension";
  SmallVector<Subscript> subscripts;
  for (size_t i : llvm::seq(begins->size())) {
    auto isSet = [&](int32_t mask) { return (mask >> i & 1) != 0; };
    bool isEllipsis = isSet(options.ellipsis_mask());
    subscripts.push_back(
        {(*begins)[i],
         (*ends)[i].clamp(-2 * kMaxTensorElements, kMaxTensorElements),
         (*steps)[i], !isSet(options.begin_mask()), !isSet(options.end_mask()),
         isEllipsis, !isEllipsis && isSet(options.new_axis_mask()),
         isSet(options.shrink_axis_mask())});
  }
  return subscripts;
}

static FailureOr<Value> importStridedSlice(TFLiteOp &op) {
  constexpr StringLiteral kOutside = "an index lies outside its dimension";
  FailureOr<SmallVector<Subscript>> subscripts = getSubscripts(op);
  if (failed(subscripts))
    return failure();
  Sizes extents = op.sizesOf(op.input(0));
  int64_t numSkipped =
      rankOf(op.input(0)) - llvm::count_if(*subscripts, [](const Subscript &s) {
        return !s.isEllipsis && !s.isNewAxis;
      });
  if (numSkipped < 0)
    return op.error() << "has more subscripts than dimensions";
  bool endIsOffset = op.getOptions<schema::StridedSliceOptions>().offset();
  SmallVector<OpenRange, 4> ranges;
  Sizes shape;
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
      const Size &extent = extents[ranges.size() - 1],
                 &start = ranges.back().start;
      if (subscript.isIndex && start.isOpen() &&
          (failed(op.require(SizeCondition::atMost(0, start), kOutside)) ||
           failed(
               op.require(SizeCondition::atMost(start + 1, extent), kOutside))))
        return failure();
      if (subscript.isIndex)
        continue;
      shape.push_back(ranges.back().size);
      // TFLite takes the size from the offset alone, and then fills only a
      // part.
      if (endIsOffset &&
          shape.back() != (subscript.step > 0 ? subscript.end : -subscript.end)
                              .max(0)
                              .ceilDiv(std::min(std::abs(subscript.step),
                                                kMaxTensorElements)))
        return op.error() << "the offset " << subscript.end.getGreatest()
                          << " does not end inside a dimension of "
                          << extent.getLeast();
    }
  }
  takeSkipped();
  FailureOr<Value> slice =
      emitOpenSlice(op.builder, op.loc, op.input(0), ranges);
  if (failed(slice))
    return failure();
  return emitReshape(op.builder, op.loc, *slice, shape);
}

static FailureOr<Value> importReverse(TFLiteOp &op) {
  Value input = op.input(0);
  FailureOr<Shape> axes =
      normalizeAxes(op, op.getConstantInts(1), rankOf(input));
  if (failed(axes))
    return failure();
  SmallVector<OpenRange, 4> ranges = getOpenRanges(Sizes::of(input));
  for (int64_t axis : *axes)
    ranges[axis] = {ranges[axis].size - 1, ranges[axis].size, -1};
  return emitOpenSlice(op.builder, op.loc, input, ranges);
}

static FailureOr<Value> importSplit(TFLiteOp &op) {
  Value input = op.input(1);
  FailureOr<int64_t> axis = op.getConstantAxis(0, input);
  if (failed(axis))
    return failure();
  auto count = static_cast<int64_t>(op.getNumOutputs());
  Sizes sizes(count, op.sizesOf(input)[*axis].floorDiv(count));
  return op.setOutputs(emitSplit(op.builder, op.loc, input, *axis, sizes));
}

static FailureOr<Value> importSplitV(TFLiteOp &op) {
  Value input = op.input(0);
  FailureOr<Sizes> sizes = op.getSizeList(1);
  FailureOr<int64_t> axis = op.getConstantAxis(2, input);
  if (failed(sizes) || failed(axis))
    return failure();
  Size rest = op.sizesOf(input)[*axis];
  for (const Size &size : *sizes)
    rest += -size.clamp(0, kMaxTensorElements);
  if (auto *inferred = llvm::find(*sizes, -1); inferred != sizes->end())
    *inferred = rest;
  return op.setOutputs(emitSplit(op.builder, op.loc, input, *axis, *sizes));
}

static FailureOr<Value> importUnpack(TFLiteOp &op) {
  Value input = op.input(0);
  FailureOr<int64_t> axis = checkAxis(
      op.loc, op.getOptions<schema::UnpackOptions>().axis(), rankOf(input));
  if (failed(axis) || failed(op.checkNoRescaling()))
    return failure();
  FailureOr<SmallVector<Value>> pieces =
      emitSplit(op.builder, op.loc, input, *axis, Shape(op.getNumOutputs(), 1));
  if (failed(pieces))
    return failure();
  Shape shape = getReducedShape(shapeOf(input), *axis, /*keepDims=*/false);
  for (Value &piece : *pieces)
    piece = op.reshape(piece, shape);
  return op.setOutputs(pieces);
}

static FailureOr<Value> importGather(TFLiteOp &op) {
  const auto &options = op.getOptions<schema::GatherOptions>();
  return emitGather(op.builder, op.loc, op.input(0), op.input(1),
                    options.axis(), options.batch_dims());
}

static FailureOr<Value> importGatherND(TFLiteOp &op) {
  return emitGatherND(op.builder, op.loc, op.input(0), op.input(1));
}

static FailureOr<Value> importWhere(TFLiteOp &op) {
  Value mask =
      emitCast(op.builder, op.loc, op.input(0), op.builder.getI1Type());
  if (rankOf(mask) == 0)
    return op.error() << "the condition must have a dimension";
  return createTranspose(op.builder, op.loc, emitNonZero(op, mask), {1, 0});
}

static FailureOr<Value> importEmbeddingLookup(TFLiteOp &op) {
  if (op.getTensor(1).blocks)
    return createBlockLookup(op);
  auto lookUp = [&](Value table) {
    return emitGather(op.builder, op.loc, table, op.input(0), 0);
  };
  Type f32 = op.builder.getF32Type();
  if (!elementOf(op.input(1)).isInteger(8) || op.getOutput().elementType != f32)
    return lookUp(op.input(1));
  FailureOr<DynamicWeights> table = getDynamicWeights(op, 1, 0);
  if (failed(table))
    return failure();
  FailureOr<Value> rows = lookUp(table->values);
  if (failed(rows))
    return failure();
  Value scales = table->scales;
  if (sizeOf(scales) > 1) {
    Shape shape(rankOf(table->values), 1);
    shape.front() = sizeOf(scales);
    scales = *lookUp(op.reshape(scales, shape));
  }
  return emitFormula(op, f32, {*rows, scales},
                     [](Scalars x) { return x[0].to(kF32) * x[1]; });
}

static FailureOr<Value> importDynamicUpdateSlice(TFLiteOp &op) {
  Value input = op.input(0), update = op.input(1);
  Value starts = op.input(2);

  if (!llvm::equal(shapeOf(update), shapeOf(input), std::less_equal<>()) ||

      shapeOf(starts) != ArrayRef(rankOf(input)))
    return op.error() << "cannot put " << update.getType() << " into "
                      << input.getType() << " at " << starts.getType();

  SmallVector<OpFoldResult> offsets;
  for (int64_t axis : llvm::seq(rankOf(input))) {
    Value position = op.create<arith::ConstantIndexOp>(axis);
    Scalar start(op.builder, op.create<tensor::ExtractOp>(starts, position));
    int64_t room = shapeOf(input)[axis] - shapeOf(update)[axis];
    offsets.push_back(clamp(start, 0, room).to(kIndex).materialize(op.builder));
  }
  return emitUpdate(op.builder, op.loc, input, update, offsets);
}

ArrayRef<Rule> tflite::getIndexingRules() {
  static constexpr Rule kRules[] = {
      {"DYNAMIC_UPDATE_SLICE", "DTI", importDynamicUpdateSlice, kAnyType},
      {"EMBEDDING_LOOKUP", "AD?", importEmbeddingLookup,
       kBlockwise | kReal | getTypeBit(schema::TensorType::INT4)},
      {"GATHER", "DA??", importGather, kMovable},
      {"GATHER_ND", "DA??", importGatherND, kMovable},
      {"REVERSE_V2", "DA?", importReverse, kMovable},
      {"SLICE", "DAA?", importSlice, kMovable},
      {"SPLIT", "AD??:*", importSplit, kMovable},
      {"SPLIT_V", "DAA?:*", importSplitV, kMovable},
      {"STRIDED_SLICE", "DAAA?", importStridedSlice, kMovable},
      {"UNPACK", "D?:*", importUnpack, kMovable},
      {"WHERE", "D?", importWhere, kAnyType}};
  return kRules;
}
