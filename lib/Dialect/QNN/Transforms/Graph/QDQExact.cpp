//===- QDQExact.cpp - QDQ folding that changes no bit ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GraphUtils.h"
#include "QDQ.h"
#include "QNN/Dialect/QNN/IR/TensorData.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "QNN/Dialect/QNN/Transforms/Graph/Passes.h"
#include "QNN/Interpreter/Interpreter.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::qnn;

static constexpr StringLiteral kNotDequantized =
    "its input does not come from a per-tensor dequantize";

/// What a per-tensor `quantize` with constant parameters makes of `real`.
static std::optional<int64_t> quantizeScalar(QuantizeOp quantize, float real) {
  if (!isConstant(quantize.getScale()) || !isConstant(quantize.getZeroPoint()))
    return std::nullopt;
  RankedTensorType type = quantize.getInput().getType();
  TensorData input = TensorData::of<float>(
      SmallVector<int64_t>(type.getRank(), 1), type.getElementType(), real);
  FailureOr<TensorData> stored =
      evaluate(quantize, {{quantize.getInput(), input}});
  return succeeded(stored) ? std::optional(stored->getInt(0)) : std::nullopt;
}

static LogicalResult cancelQuantize(QuantizeOp op, PatternRewriter &rewriter) {
  auto dequantize = op.getInput().getDefiningOp<DequantizeOp>();
  if (!dequantize || !haveSameQuantization(dequantize, op) ||
      dequantize.getInput().getType() != op.getType())
    return failure();
  rewriter.replaceOp(op, dequantize.getInput());
  return success();
}

/// A dynamic size would keep the float tensor alive.
static LogicalResult measureStored(tensor::DimOp op,
                                   PatternRewriter &rewriter) {
  auto dequantize = op.getSource().getDefiningOp<DequantizeOp>();
  if (!dequantize)
    return failure();
  rewriter.modifyOpInPlace(
      op, [&] { op.getSourceMutable().assign(dequantize.getInput()); });
  return success();
}

/// Where `op` puts the axis of a per-axis `dequantize`, if it keeps it whole.
static std::optional<int64_t> followAxis(Operation *op,
                                         DequantizeOp dequantize) {
  RankedTensorType from = dequantize.getType();
  int64_t axis = normalizeAxis(dequantize.getAxis(), from.getRank());
  if (auto transpose = dyn_cast<linalg::TransposeOp>(op))
    return invertPermutationVector(transpose.getPermutation())[axis];
  RankedTensorType to = getTensorType(op->getResult(0));
  if (!isReshape(op) || !from.hasStaticShape() || !to.hasStaticShape())
    return std::nullopt;
  int64_t outer = ShapedType::getNumElements(from.getShape().take_front(axis));
  for (int64_t i : llvm::seq(to.getRank()))
    if (to.getDimSize(i) == from.getDimSize(axis) &&
        ShapedType::getNumElements(to.getShape().take_front(i)) == outer)
      return i;
  return std::nullopt;
}

/// A generic that copies or gathers `stored` where `generic` did floats.
static Value cloneGather(RewriterBase &rewriter, linalg::GenericOp generic,
                         Value stored) {
  Location loc = generic.getLoc();
  Type elementType = getElementTypeOrSelf(stored);
  Type signless = getSignless(elementType);
  Value source = createBitcast(rewriter, loc, stored, signless);
  Value init = tensor::EmptyOp::create(
      rewriter, loc,
      tensor::getMixedSizes(rewriter, loc, generic.getDpsInits().front()),
      signless);
  auto copy = cast<linalg::GenericOp>(generic->clone());
  getMovedOperand(copy)->set(source);
  copy.getDpsInitOperand(0)->set(init);
  copy.getBody()->getTerminator()->getOperand(0).setType(signless);
  copy.getBody()->getArguments().back().setType(signless);
  copy.getResult(0).setType(init.getType());
  rewriter.insert(copy);
  return createBitcast(rewriter, loc, copy.getResult(0), elementType);
}

static Value cloneMovement(RewriterBase &rewriter, Operation *op,
                           Value stored) {
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return cloneGather(rewriter, generic, stored);
  if (auto transpose = dyn_cast<linalg::TransposeOp>(op))
    return createTranspose(rewriter, op->getLoc(), stored,
                           transpose.getPermutation());
  Type type =
      getTensorType(op->getResult(0)).clone(getElementTypeOrSelf(stored));
  return cloneWithInput(rewriter, op, stored, type)->getResult(0);
}

static void replaceWithDequantized(RewriterBase &rewriter, Operation *op,
                                   Value stored, DequantizeOp like,
                                   int64_t axis = -1) {
  rewriter.replaceOpWithNewOp<DequantizeOp>(op, op->getResult(0).getType(),
                                            stored, like.getScale(),
                                            like.getZeroPoint(), axis);
}

static LogicalResult moveStoredValues(Operation *op, OpOperand &moved,
                                      PatternRewriter &rewriter) {
  DequantizeOp dequantize = matchDequantized(moved.get());
  std::optional<int64_t> axis = -1;
  if (!dequantize) {
    dequantize = moved.get().getDefiningOp<DequantizeOp>();
    if (!dequantize || dequantize.getBlockSize() != 0 ||
        dequantize.getInput().getType().getElementTypeBitWidth() > 16 ||
        dequantize.getType().getRank() == 0)
      return rewriter.notifyMatchFailure(op, kNotDequantized);
    axis = followAxis(op, dequantize);
    if (!axis)
      return rewriter.notifyMatchFailure(op, kNotDequantized);
  }
  Value stored = cloneMovement(rewriter, op, dequantize.getInput());
  replaceWithDequantized(rewriter, op, stored, dequantize, *axis);
  return success();
}

static LogicalResult clampStoredValues(Operation *op,
                                       std::pair<float, float> bounds,
                                       PatternRewriter &rewriter) {
  DequantizeOp dequantize = matchDequantized(op->getOperand(0));
  if (!dequantize)
    return rewriter.notifyMatchFailure(op, kNotDequantized);
  QuantizeOp quantize = findQuantize(op->getResult(0));
  if (!quantize || !haveSameQuantization(dequantize, quantize))
    return rewriter.notifyMatchFailure(op,
                                       "no quantize like its input's follows");
  std::optional<int64_t> low = quantizeScalar(quantize, bounds.first);
  std::optional<int64_t> high = quantizeScalar(quantize, bounds.second);
  if (!low || !high)
    return rewriter.notifyMatchFailure(op, "its scale is not constant");
  Value stored = dequantize.getInput();
  if (std::pair(*low, *high) != getIntegerRange(getElementTypeOrSelf(stored)))
    stored = ClampOp::create(rewriter, op->getLoc(), stored.getType(), stored,
                             *low, *high);
  replaceWithDequantized(rewriter, op, stored, dequantize);
  return success();
}

/// Pads `stored` as `like` does its source. `qnn.pad` takes only fixed amounts.
static Value padByOpenSizes(OpBuilder &builder, tensor::PadOp like,
                            Value stored, Value value) {
  Location loc = like.getLoc();
  Type element = getElementTypeOrSelf(stored), signless = getSignless(element);
  Value scalar = builder.createOrFold<arith::TruncIOp>(
      loc, signless,
      builder.createOrFold<tensor::ExtractOp>(loc, value, ValueRange()));
  Value padded = tensor::PadOp::create(
      builder, loc, like.getType().clone(signless),
      createBitcast(builder, loc, stored, signless), like.getMixedLowPad(),
      like.getMixedHighPad(), scalar);
  return createBitcast(builder, loc, padded, element);
}

static LogicalResult padStoredValues(tensor::PadOp op,
                                     PatternRewriter &rewriter) {
  DequantizeOp dequantize = matchDequantized(op.getSource());
  if (!dequantize)
    return rewriter.notifyMatchFailure(op, kNotDequantized);
  APFloat real(0.0F);
  Value padding = op.getConstantPaddingValue();
  if (!padding || !matchPattern(padding, m_ConstantFloat(&real)))
    return rewriter.notifyMatchFailure(op, "its padding is not constant");
  Value value = dequantize.getZeroPoint();
  if (!real.isPosZero()) {
    QuantizeOp quantize = findQuantize(op);
    std::optional<int64_t> stored =
        quantize && !real.isNaN() && haveSameQuantization(dequantize, quantize)
            ? quantizeScalar(quantize, real.convertToFloat())
            : std::nullopt;
    if (!stored)
      return rewriter.notifyMatchFailure(
          op, "it pads with a value other than 0, and no quantize like its "
              "input's follows");
    value = createIntParameter(rewriter, op.getLoc(),
                               static_cast<int32_t>(*stored));
  }
  Value input = dequantize.getInput();
  Value padded =
      op.getLow().empty() && op.getHigh().empty()
          ? PadOp::create(rewriter, op.getLoc(),
                          op.getType().clone(getElementTypeOrSelf(input)),
                          input, value, op.getStaticLow(), op.getStaticHigh())
          : padByOpenSizes(rewriter, op, input, value);
  replaceWithDequantized(rewriter, op, padded, dequantize);
  return success();
}

static LogicalResult joinStoredValues(tensor::ConcatOp op,
                                      PatternRewriter &rewriter) {
  DequantizeOp first = matchDequantized(op.getInputs().front());
  SmallVector<Value> inputs;
  for (Value input : op.getInputs()) {
    DequantizeOp dequantize = matchDequantized(input);
    if (!first || !dequantize)
      return rewriter.notifyMatchFailure(op, kNotDequantized);
    if (!haveSameQuantization(first, dequantize))
      return rewriter.notifyMatchFailure(op, "its inputs' parameters differ");
    inputs.push_back(dequantize.getInput());
  }
  Type type = op.getType().clone(getElementTypeOrSelf(inputs.front()));
  replaceWithDequantized(
      rewriter, op, cloneWith(rewriter, op, inputs, type)->getResult(0), first);
  return success();
}

namespace {

/// Movements and clips each come as several ops.
struct MoveOrClampStoredValues : RewritePattern {
  explicit MoveOrClampStoredValues(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/2, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (OpOperand *moved = getMovedOperand(op))
      return moveStoredValues(op, *moved, rewriter);
    if (std::optional<std::pair<float, float>> bounds = matchClip(op))
      return clampStoredValues(op, *bounds, rewriter);
    return failure();
  }
};

} // namespace

void qnn::populateExactQDQPatterns(RewritePatternSet &patterns) {
  patterns.add<MoveOrClampStoredValues>(patterns.getContext());
  patterns.add(cancelQuantize).add(measureStored).add(padStoredValues);
  patterns.add(joinStoredValues, /*benefit=*/2);
  populateQDQBlockPatterns(patterns);
}
