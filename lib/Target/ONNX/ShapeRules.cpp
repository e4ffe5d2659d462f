//===- ShapeRules.cpp - Data movement -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arithmetic.h"
#include "Rules.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

static FailureOr<Value> importReshape(NodeContext &node) {
  FailureOr<Shape> shape = node.getConstantInts(1);
  if (failed(shape))
    return failure();
  ArrayRef<int64_t> original = shapeOf(node.input(0));
  if (!node.getStrictFlag("allowzero"))
    for (auto [size, kept] : llvm::zip(*shape, original))
      size = size == 0 ? kept : size;
  return emitReshape(node.builder, node.loc, node.input(0), *shape);
}

static FailureOr<Value> importFlatten(NodeContext &node) {
  int64_t rank = rankOf(node.input(0)), given = node.getInt("axis", 1);
  FailureOr<int64_t> axis =
      given == rank ? rank : checkAxis(node.loc, given, rank);
  if (failed(axis))
    return failure();
  ArrayRef<int64_t> shape = shapeOf(node.input(0));
  return node.reshape(node.input(0),
                      {llvm::product_of(shape.take_front(*axis)),
                       llvm::product_of(shape.drop_front(*axis))});
}

static FailureOr<Value> importSqueeze(NodeContext &node) {
  Value input = node.input(0);
  FailureOr<Shape> axes = node.getIntsFrom("axes", 1);
  if (succeeded(axes))
    axes = normalizeAxes(node, *axes, rankOf(input));
  if (failed(axes))
    return failure();
  Shape shape;
  for (auto [axis, size] : llvm::enumerate(shapeOf(input))) {
    if (axes->empty() ? size != 1 : !llvm::is_contained(*axes, axis))
      shape.push_back(size);
    else if (size != 1)
      return node.error() << "axis " << axis << " has size " << size
                          << ", not 1";
  }
  return node.reshape(input, shape);
}

static FailureOr<Value> importUnsqueeze(NodeContext &node) {
  Value input = node.input(0);
  FailureOr<Shape> axes = node.getIntsFrom("axes", 1);
  if (failed(axes) ||
      failed(checkShape(node.loc, Shape(rankOf(input) + axes->size(), 1))))
    return failure();
  axes = normalizeAxes(node, *axes,
                       rankOf(input) + static_cast<int64_t>(axes->size()));
  if (failed(axes))
    return failure();
  Shape shape(shapeOf(input));
  for (int64_t axis : *axes)
    shape.insert(shape.begin() + axis, 1);
  return node.reshape(input, shape);
}

static FailureOr<Value> importTranspose(NodeContext &node) {
  Shape reversed = getAxisRange(0, rankOf(node.input(0)));
  std::reverse(reversed.begin(), reversed.end());
  return emitTranspose(node.builder, node.loc, node.input(0),
                       node.getInts("perm", reversed));
}

static FailureOr<Value> importConcat(NodeContext &node) {
  return emitConcat(node.builder, node.loc, node.getInputs(),
                    node.getInt("axis", 0));
}

static FailureOr<Value> importSplit(NodeContext &node) {
  auto axis =
      checkAxis(node.loc, node.getInt("axis", 0), rankOf(node.input(0)));
  FailureOr<Shape> sizes = node.getIntsFrom("split", 1);
  if (failed(axis) || failed(sizes))
    return failure();
  auto count = static_cast<int64_t>(node.getNumOutputs());
  if (count == 0 || node.getInt("num_outputs", count) != count ||
      (!sizes->empty() && sizes->size() != node.getNumOutputs()))
    return node.error() << "the number of pieces is not that of the outputs";
  if (sizes->empty()) {
    int64_t extent = shapeOf(node.input(0))[*axis];
    sizes->assign(count, llvm::divideCeilSigned(extent, count));
    sizes->back() = extent - (count - 1) * sizes->front();
  }
  auto pieces = emitSplit(node.builder, node.loc, node.input(0), *axis, *sizes);
  if (failed(pieces))
    return failure();
  for (auto [index, piece] : llvm::enumerate(*pieces))
    node.setOutput(index, piece);
  return pieces->front();
}

static FailureOr<Value> importSlice(NodeContext &node) {
  Value input = node.input(0);
  auto starts = node.getIntsFrom("starts", 1),
       ends = node.getIntsFrom("ends", 2);
  auto axes = node.getIntsFrom("axes", 3), steps = node.getIntsFrom("steps", 4);
  if (failed(starts) || failed(ends) || failed(axes) || failed(steps))
    return failure();
  if (axes->empty())
    axes = getAxisRange(0, static_cast<int64_t>(starts->size()));
  if (steps->empty())
    steps->assign(starts->size(), 1);
  if (!llvm::all_equal(
          {starts->size(), ends->size(), axes->size(), steps->size()}))
    return node.error() << "starts, ends, axes and steps differ in length";
  if (llvm::is_contained(*steps, 0))
    return node.error() << "a step is 0";
  if (failed(normalizeAxes(node, *axes, rankOf(input))))
    return failure();

  SmallVector<SliceRange> ranges = getWholeRanges(shapeOf(input));
  for (auto [given, start, end, step] :
       llvm::zip_equal(*axes, *starts, *ends, *steps)) {
    int64_t axis = normalizeAxis(given, rankOf(input));
    int64_t extent = shapeOf(input)[axis];
    // Unlike Python, ONNX clamps a backward slice's start to the first element.
    ranges[axis] =
        SliceRange::clamped(extent, std::max(start, -extent), end, step);
  }
  return emitSlice(node.builder, node.loc, input, ranges);
}

static FailureOr<Value> importExpand(NodeContext &node) {
  FailureOr<Shape> wanted = node.getConstantInts(1);
  if (failed(wanted) || failed(checkShape(node.loc, *wanted)))
    return failure();
  ArrayRef<int64_t> original = shapeOf(node.input(0));
  std::optional<Shape> shape = broadcastShapes({original, *wanted});
  if (!shape)
    return node.error() << "cannot broadcast shapes " << formatShape(original)
                        << " and " << formatShape(*wanted);
  return emitBroadcast(node.builder, node.loc, node.input(0), *shape);
}

static FailureOr<Value> importTile(NodeContext &node) {
  FailureOr<Shape> repeats = node.getConstantInts(1);
  if (failed(repeats))
    return failure();
  return emitTile(node.builder, node.loc, node.input(0), *repeats);
}

/// The padding before each dimension, then that after each.
static FailureOr<Shape> getPads(NodeContext &node) {
  int64_t rank = rankOf(node.input(0));
  FailureOr<Shape> given = node.getIntsFrom("pads", 1);
  FailureOr<Shape> axes =
      node.input(3) ? node.getConstantInts(3) : getAxisRange(0, rank);
  if (failed(given) || failed(axes) || failed(normalizeAxes(node, *axes, rank)))
    return failure();
  if (given->size() != 2 * axes->size())
    return node.error() << "needs " << 2 * axes->size() << " pads, not "
                        << given->size();
  Shape pads(2 * rank, 0);
  for (auto [index, pad] : llvm::enumerate(*given)) {
    int64_t axis = normalizeAxis((*axes)[index % axes->size()], rank);
    if (pad < -shapeOf(node.input(0))[axis])
      return node.error() << "a pad of " << pad << " removes too much";
    pads[index < axes->size() ? axis : rank + axis] = pad;
  }
  return pads;
}

/// Applies the negative `pads`, and sets them to 0.
static FailureOr<Value> emitCrop(NodeContext &node, Value input, Shape &pads) {
  SmallVector<SliceRange> ranges = getWholeRanges(shapeOf(input));
  for (auto [index, pad] : llvm::enumerate(pads)) {
    if (pad >= 0)
      continue;
    SliceRange &range = ranges[index % ranges.size()];
    range.start -= index < ranges.size() ? pad : 0;
    range.size += std::exchange(pad, 0);
  }
  return emitSlice(node.builder, node.loc, input, ranges);
}

static FailureOr<Value> importPad(NodeContext &node) {
  FailureOr<Shape> pads = getPads(node);
  if (failed(pads))
    return failure();
  FailureOr<Value> input = emitCrop(node, node.input(0), *pads);
  if (failed(input))
    return failure();
  ArrayRef<int64_t> low = ArrayRef(*pads).take_front(rankOf(*input));
  ArrayRef<int64_t> high = ArrayRef(*pads).drop_front(rankOf(*input));

  StringRef mode = node.getString("mode", "constant");
  Value value = node.input(2);
  if (!value || sizeOf(value) == 0)
    value = emitScalar(node, node.getFloat("value", 0), elementOf(*input));
  if (mode == "constant")
    return emitPad(node.builder, node.loc, *input, low, high, value);
  auto border = llvm::StringSwitch<std::optional<BorderMode>>(mode)
                    .Case("reflect", BorderMode::Reflect)
                    .Case("edge", BorderMode::Edge)
                    .Case("wrap", BorderMode::Wrap)
                    .Default(std::nullopt);
  if (!border)
    return node.unsupported("mode", mode);
  return emitBorderPad(node.builder, node.loc, *input, low, high, *border);
}

template <auto emit>
static FailureOr<Value> importBlockMove(NodeContext &node) {
  StringRef mode = node.getString("mode", "DCR");
  if (mode != "DCR" && mode != "CRD")
    return node.unsupported("mode", mode);
  return emit(node.builder, node.loc, node.input(0),
              node.getInt("blocksize", 0),
              mode == "DCR" ? BlockLayout::NCHWBlocksFirst
                            : BlockLayout::NCHWChannelsFirst);
}

ArrayRef<Rule> onnx::getShapeRules() {
  static constexpr Rule kRules[] = {
      {"Concat", "A*T", importConcat},
      {"DepthToSpace", "A", importBlockMove<emitDepthToSpace>},
      {"Expand", "AI", importExpand},
      {"Flatten", "A", importFlatten},
      {"Pad", "Aiti", importPad},
      {"Reshape", "AI", importReshape},
      {"Slice", "Aiiii", importSlice},
      {"SpaceToDepth", "A", importBlockMove<emitSpaceToDepth>},
      {"Split", "Ai", importSplit},
      {"Squeeze", "Ai", importSqueeze},
      {"Tile", "AI", importTile},
      {"Transpose", "A", importTranspose},
      {"Unsqueeze", "Ai", importUnsqueeze},
  };
  return kRules;
}
