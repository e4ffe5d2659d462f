//===- Movement.cpp - Joins, pads and rearrangements ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tflite;

/// Only uint8 operands are rescaled; TFLite copies other types as they are.
static bool needsRescaling(SourceOp &op) {
  const Tensor &output = op.getOutput();
  return output.fileType == schema::TensorType::UINT8 &&
         llvm::any_of(op.inputs, [&](const Operand &input) {
           return input.tensor->scales != output.scales ||
                  input.tensor->zeroPoints != output.zeroPoints;
         });
}

static FailureOr<Value>
createRescalingConcat(SourceOp &op, ArrayRef<Value> inputs, int64_t axis) {
  FailureOr<SmallVector<int64_t>> shape = getConcatShape(op.loc, inputs, axis);
  if (failed(shape))
    return failure();
  SmallVector<Value> scales, zeroPoints;
  for (const Operand &input : op.inputs) {
    Quantization from = op.getQuantization(*input.tensor);
    scales.push_back(createFloatParameter(op.builder, op.loc, from.scale));
    zeroPoints.push_back(
        createIntParameter(op.builder, op.loc, from.zeroPoint));
  }
  Parameters to = op.createParameters(op.getOutput());
  return Value(ConcatenateOp::create(
      op.builder, op.loc, op.getResultType(*shape), inputs, scales, zeroPoints,
      to.scale, to.zeroPoint, Convention::TFLite, axis));
}

static LogicalResult translateConcatenation(SourceOp &op) {
  const auto &options = op.getOptions<schema::ConcatenationOptions>();
  if (options.fused_activation_function() != schema::Activation::NONE)
    return op.emitError() << "cannot have a fused activation";
  FailureOr<SmallVector<Value>> inputs = op.getAllValues();
  if (failed(inputs))
    return failure();
  // TFLite refuses to rescale int8, but copies int16 whatever its scales are.
  if (op.getOutput().fileType == schema::TensorType::INT8 &&
      failed(op.checkNoRescaling()))
    return failure();
  if (needsRescaling(op))
    return op.define(createRescalingConcat(op, *inputs, options.axis()));
  return op.define(emitConcat(op.builder, op.loc, *inputs, options.axis()));
}

static LogicalResult translatePack(SourceOp &op) {
  int64_t axis = op.getOptions<schema::PackOptions>().axis();
  FailureOr<SmallVector<Value>> inputs = op.getAllValues();
  if (failed(inputs) || failed(op.checkNoRescaling()))
    return failure();
  for (Value &input : *inputs) {
    FailureOr<Value> layer = insertAxis(op, input, axis);
    if (failed(layer))
      return failure();
    input = *layer;
  }
  return op.define(emitConcat(op.builder, op.loc, *inputs, axis));
}

namespace {
struct Margins {
  SmallVector<int64_t> low, high;
};
} // namespace

/// Reads an operand that has a pair of sizes for each dimension.
static FailureOr<Margins> getMargins(SourceOp &op, size_t index) {
  FailureOr<SmallVector<int64_t>> pairs = op.getInts(index);
  if (failed(pairs))
    return failure();
  Margins margins;
  for (auto [i, size] : llvm::enumerate(*pairs))
    (i % 2 == 0 ? margins.low : margins.high).push_back(size);
  return margins;
}

/// The stored value of the output that stands for 0.
static Value createRealZero(SourceOp &op) {
  const Tensor &output = op.getOutput();
  bool hasZeroPoint = op.getInput(0).isQuantized() && !output.scales.empty();
  return emitSplat(op.builder, op.loc, op.getResultType({}),
                   hasZeroPoint ? op.getQuantization(output).zeroPoint : 0);
}

static LogicalResult translatePad(SourceOp &op) {
  FailureOr<Margins> margins = getMargins(op, 1);
  if (failed(margins))
    return failure();
  const Operand &filler = op.getInput(2);
  if (filler && failed(op.checkNoRescaling(*filler.tensor, op.getOutput())))
    return failure();
  Value value = filler ? filler.value : createRealZero(op);
  return op.define(emitPad(op.builder, op.loc, op.getValue(0), margins->low,
                           margins->high, value));
}

static LogicalResult translateMirrorPad(SourceOp &op) {
  FailureOr<Margins> margins = getMargins(op, 1);
  if (failed(margins) || failed(op.checkNoRescaling()))
    return failure();
  schema::MirrorPadMode mode = op.getOptions<schema::MirrorPadOptions>().mode();
  bool reflects = mode == schema::MirrorPadMode::REFLECT;
  if (!reflects && mode != schema::MirrorPadMode::SYMMETRIC)
    return op.emitError() << "unknown mode " << static_cast<int>(mode);
  return op.define(emitBorderPad(
      op.builder, op.loc, op.getValue(0), margins->low, margins->high,
      reflects ? BorderMode::Reflect : BorderMode::Symmetric));
}

/// An op whose emitter takes the integers of operand 1.
template <auto Emit>
static LogicalResult translateWithInts(SourceOp &op) {
  FailureOr<SmallVector<int64_t>> values = op.getInts(1);
  if (failed(values))
    return failure();
  return op.define(Emit(op.builder, op.loc, op.getValue(0), *values));
}

template <auto Emit, typename Options>
static LogicalResult translateDepthBlocks(SourceOp &op) {
  return op.define(Emit(op.builder, op.loc, op.getValue(0),
                        op.getOptions<Options>().block_size(),
                        BlockLayout::NHWC));
}

namespace {
/// The operands of SPACE_TO_BATCH_ND and its inverse, with one spatial
/// dimension seen as two.
struct BatchBlocks {
  Value image;
  SmallVector<int64_t> block;
  /// For all four dimensions.
  Margins margins;
};
} // namespace

static FailureOr<BatchBlocks> getBatchBlocks(SourceOp &op) {
  FailureOr<SmallVector<int64_t>> block = op.getInts(1);
  FailureOr<Margins> margins = getMargins(op, 2);
  if (failed(block) || failed(margins) || failed(op.checkNoRescaling()))
    return failure();
  size_t spatial = block->size();
  if (spatial < 1 || spatial > 2 ||
      op.getInput(0).getShape().size() != spatial + 2 ||
      margins->low.size() != spatial || margins->high.size() != spatial ||
      countElements(*block).value_or(0) == 0)
    return op.emitError() << "blocks of " << formatShape(*block)
                          << " do not fit the input or the margins";
  block->resize(2, 1);
  for (SmallVector<int64_t> *side : {&margins->low, &margins->high}) {
    side->insert(side->begin(), 0);
    side->resize(4, 0);
  }
  Value image = op.getValue(0);
  return BatchBlocks{spatial == 1 ? *insertAxis(op, image, 2) : image, *block,
                     *margins};
}

/// Reshapes to `split`, transposes, and reshapes to `joined`.
static FailureOr<Value> rearrange(SourceOp &op, Value input,
                                  ArrayRef<int64_t> split,
                                  ArrayRef<int64_t> permutation,
                                  ArrayRef<int64_t> joined) {
  FailureOr<Value> parts = emitReshape(op.builder, op.loc, input, split);
  if (failed(parts))
    return failure();
  return emitReshape(op.builder, op.loc,
                     createTranspose(op.builder, op.loc, *parts, permutation),
                     joined);
}

/// Gives a result of rank 4 the input's rank again.
static LogicalResult defineImage(SourceOp &op, FailureOr<Value> image) {
  if (failed(image) || op.getInput(0).getRank() == 4)
    return op.define(image);
  ArrayRef<int64_t> shape = getTensorType(*image).getShape();
  return op.define(createReshape(op.builder, op.loc, *image,
                                 {shape[0], shape[1], shape[3]}));
}

static LogicalResult translateSpaceToBatch(SourceOp &op) {
  FailureOr<BatchBlocks> blocks = getBatchBlocks(op);
  if (failed(blocks))
    return failure();
  FailureOr<Value> padded =
      emitPad(op.builder, op.loc, blocks->image, blocks->margins.low,
              blocks->margins.high, createRealZero(op));
  if (failed(padded))
    return failure();
  ArrayRef<int64_t> shape = getTensorType(*padded).getShape();
  int64_t rows = blocks->block[0], columns = blocks->block[1];
  int64_t height = shape[1] / rows, width = shape[2] / columns;
  return defineImage(
      op,
      rearrange(op, *padded, {shape[0], height, rows, width, columns, shape[3]},
                {2, 4, 0, 1, 3, 5},
                {rows * columns * shape[0], height, width, shape[3]}));
}

static LogicalResult translateBatchToSpace(SourceOp &op) {
  FailureOr<BatchBlocks> blocks = getBatchBlocks(op);
  if (failed(blocks))
    return failure();
  ArrayRef<int64_t> shape = getTensorType(blocks->image).getShape();
  int64_t rows = blocks->block[0], columns = blocks->block[1];
  int64_t batch = shape[0] / (rows * columns);
  int64_t joined[] = {batch, shape[1] * rows, shape[2] * columns, shape[3]};
  FailureOr<Value> image = rearrange(
      op, blocks->image, {rows, columns, batch, shape[1], shape[2], shape[3]},
      {2, 3, 0, 4, 1, 5}, joined);
  if (failed(image))
    return failure();
  SmallVector<SliceRange> ranges;
  for (auto [size, low, high] :
       llvm::zip_equal(joined, blocks->margins.low, blocks->margins.high)) {
    if (low < 0 || high < 0 || low > size)
      return op.emitError()
             << "cannot crop " << size << " by " << low << " and " << high;
    ranges.push_back({low, size - low - high});
  }
  return defineImage(op, emitSlice(op.builder, op.loc, *image, ranges));
}

ArrayRef<Rule> tflite::getMovementRules() {
  static constexpr Rule kRules[] = {
      {"BATCH_TO_SPACE_ND", translateBatchToSpace, kNumber, 3},
      {"CONCATENATION", translateConcatenation, kAnyType, {1, kVariadic}},
      {"DEPTH_TO_SPACE",
       translateDepthBlocks<emitDepthToSpace, schema::DepthToSpaceOptions>,
       kNumber},
      {"MIRROR_PAD", translateMirrorPad, kNumber, 2},
      {"PACK", translatePack, kAnyType, {1, kVariadic}},
      {"PAD", translatePad, kAnyType, {2, 3}},
      {"PADV2", translatePad, kAnyType, {2, 3}},
      {"SPACE_TO_BATCH_ND", translateSpaceToBatch, kNumber, 3},
      {"SPACE_TO_DEPTH",
       translateDepthBlocks<emitSpaceToDepth, schema::SpaceToDepthOptions>,
       kNumber},
      {"TILE", translateWithInts<emitTile>, kAnyType, 2},
      {"TRANSPOSE", translateWithInts<emitTranspose>, kAnyType, 2}};
  return kRules;
}
