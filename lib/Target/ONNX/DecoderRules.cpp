//===- DecoderRules.cpp - Attention over given heads, with a cache --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Heads.h"
#include "MatMul.h"
#include "NarrowFloats.h"
#include "Rules.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

namespace {
/// The operands of `qnn.attention`.
struct Operands {
  /// Splits the three into heads.
  LogicalResult split(ONNXOp &op, int64_t heads, int64_t groups);
  /// Checks the past keys in input `index` and the values after them, and gives
  /// their length.
  FailureOr<Size> measurePast(ONNXOp &op, size_t index) const;
  /// Puts those in front, and makes outputs 1 and 2 of the results.
  LogicalResult appendToPast(ONNXOp &op, size_t index);
  Sizes getScoreSizes(ONNXOp &op) const;
  /// Adds to the mask.
  LogicalResult addPenalties(ONNXOp &op, FailureOr<Value> penalties);
  /// A negative reach is none.
  AttentionOp create(ONNXOp &op, int64_t before, int64_t after) const;

  Value queries, keys, values;
  Value mask = {}, positions = {}, lengths = {};
};
} // namespace

LogicalResult Operands::split(ONNXOp &op, int64_t heads, int64_t groups) {
  for (Value *tensor : {&queries, &keys, &values}) {
    FailureOr<Value> parts =
        splitHeads(op, *tensor, tensor == &queries ? heads : groups);
    if (failed(parts))
      return failure();
    *tensor = *parts;
  }
  return success();
}

FailureOr<Size> Operands::measurePast(ONNXOp &op, size_t index) const {
  if (!op.input(index) && !op.input(index + 1))
    return Size(0);
  for (Value added : {keys, values}) {
    Value past = op.input(index++);
    Shape shape(shapeOf(added));
    shape[2] = ShapedType::kDynamic;
    if (!past || failed(verifyCompatibleShape(shapeOf(past), shape)))
      return op.error() << "input " << index - 1 << " must be a past of shape "
                        << formatShape(shape);
  }
  return op.sizesOf(op.input(index - 1))[2];
}

LogicalResult Operands::appendToPast(ONNXOp &op, size_t index) {
  for (auto [i, tensor] : llvm::enumerate(std::array{&keys, &values})) {
    // Rounding the whole would keep a state from growing in place.
    FailureOr<Value> all = emitRounding(op, *tensor, op.getFormat(0));
    if (Value past = op.input(index + i))
      all = emitConcat(op.builder, op.loc, {past, *all}, 2);
    if (failed(all))
      return failure();
    op.setOutputFormat(1 + i, op.getFormat(0));
    op.setOutput(1 + i, *tensor = *all);
  }
  return success();
}

Sizes Operands::getScoreSizes(ONNXOp &op) const {
  Sizes sizes = op.sizesOf(queries);
  sizes.back() = op.sizesOf(keys)[2];
  return sizes;
}

LogicalResult Operands::addPenalties(ONNXOp &op, FailureOr<Value> penalties) {
  if (failed(penalties) || !*penalties)
    return penalties;
  if (mask && failed(op.getBroadcastShape({mask, *penalties})))
    return failure();
  Sizes sizes = op.sizesOf(*penalties);
  if (sizes.size() > 4)
    return op.error() << "a mask has at most rank 4";
  sizes.insert(sizes.begin(), 4 - sizes.size(), 1);
  Value own = op.reshape(*penalties, sizes);
  mask = mask ? emitBinary(op, Binary::Add, mask, own) : own;
  return success();
}

AttentionOp Operands::create(ONNXOp &op, int64_t before, int64_t after) const {
  auto attention = op.create<AttentionOp>(queries, keys, values);
  auto give = [](MutableOperandRange operand, Value value) {
    if (value)
      operand.assign(value);
  };
  give(attention.getMaskMutable(), mask);
  give(attention.getPositionsMutable(), positions);
  give(attention.getLengthsMutable(), lengths);
  if (before >= 0 && before < AttentionOp::kMaxReach)
    attention.setBefore(before);
  if (after >= 0 && after < AttentionOp::kMaxReach)
    attention.setAfter(after);
  attention.setScale(APFloat(getScoreScale(op, queries)));
  if (float cap = op.getFloat("softcap", 0); cap > 0)
    attention.setSoftcap(APFloat(cap));
  return attention;
}

/// An i32 `size` for each batch.
static Value emitForEachBatch(ONNXOp &op, const Size &size) {
  Type i32 = op.builder.getI32Type();
  return *emitBroadcast(op.builder, op.loc, emitSizes(op, i32, {size}),
                        op.sizesOf(op.input(0)).takeFront(1));
}

/// Input `index` as an i32 for each batch, within the reach of positions.
static FailureOr<Value> getLengths(ONNXOp &op, size_t index, int64_t added) {
  Value given = op.input(index);
  Size batches = op.sizesOf(op.input(0))[0];
  if (failed(op.require(
          SizeCondition::equal(op.sizesOf(given).getProduct(), batches),
          "needs a length for each batch")))
    return failure();
  return emitFormula(op, op.builder.getI32Type(), op.reshape(given, {batches}),
                     [&](Scalars x) {
                       return clamp(x[0], -added, AttentionOp::kMaxReach - 1) +
                              added;
                     });
}

/// Pads `mask`, which may be null, to `keys` keys.
static FailureOr<Value> hideLaterKeys(ONNXOp &op, Value mask,
                                      const Size &keys) {
  if (!mask || rankOf(mask) == 0 || op.sizesOf(mask).back() == keys)
    return mask;
  Sizes front(rankOf(mask), 0), back = front;
  back.back() = keys - op.sizesOf(mask).back();
  return emitPad(op.builder, op.loc, mask, front, back,
                 emitScalar(op, -INFINITY));
}

//===----------------------------------------------------------------------===//
// Attention and MultiHeadAttention
//===----------------------------------------------------------------------===//

/// Input 3 as floats to add, for `keys` keys.
static FailureOr<Value> getStandardMask(ONNXOp &op, const Size &keys) {
  Value mask = op.input(3);
  if (!mask)
    return mask;
  Value hidden = emitScalar(op, -INFINITY);
  mask = elementOf(mask).isInteger(1)
             ? emitSelect(op, mask, emitScalar(op, 0), hidden)
             : emitCast(op.builder, op.loc, mask, elementOf(hidden));
  return op.getOpset() < 24 ? mask : hideLaterKeys(op, mask, keys);
}

static FailureOr<Value> importStandardAttention(ONNXOp &op) {
  // The first is for an output that is not made, and softmax is always in f32.
  op.ignore({"qk_matmul_output_mode", "softmax_precision"});
  Operands x{op.input(0), op.input(1), op.input(2)};
  if (failed(x.split(op, op.getInt("q_num_heads", 0),
                     op.getInt("kv_num_heads", 0))))
    return failure();
  FailureOr<Size> past = x.measurePast(op, 4);
  if (failed(past) || failed(x.appendToPast(op, 4)) ||
      failed(x.addPenalties(op, getStandardMask(op, op.sizesOf(x.keys)[2]))))
    return failure();
  x.positions = emitForEachBatch(op, *past);
  if (op.input(6)) {
    FailureOr<Value> lengths = getLengths(op, 6, 0);
    if (failed(lengths))
      return failure();
    x.lengths = *lengths;
    x.positions = emitBinary(op, Binary::Sub, x.lengths,
                             emitForEachBatch(op, op.sizesOf(x.queries)[2]));
  }
  int64_t after = op.getInt("right_window_size", -1);
  AttentionOp attention = x.create(op, op.getInt("left_window_size", -1),
                                   op.getFlag("is_causal") ? 0 : after);
  attention.setZeroIfMasked(true);
  return rankOf(op.input(0)) == 4 ? attention : joinHeads(op, attention);
}

/// Adds a part of input 3 to each of the three that is not yet split.
static LogicalResult addBiases(ONNXOp &op, Operands &x, int64_t heads) {
  std::array tensors{&x.queries, &x.keys, &x.values};
  Sizes widths;
  for (Value *tensor : tensors)
    widths.push_back(op.sizesOf(*tensor).back() *
                     (rankOf(*tensor) == 4 ? heads : 1));
  auto biases = emitSplit(op.builder, op.loc, op.input(3), 0, widths);
  if (failed(biases))
    return failure();
  for (auto [tensor, bias] : llvm::zip_equal(tensors, *biases)) {
    FailureOr<Value> sum =
        emitMatrixBias(op, *tensor, rankOf(*tensor) == 3 ? bias : Value());
    if (failed(sum))
      return failure();
    *tensor = *sum;
  }
  return success();
}

static FailureOr<Value> importMultiHeadAttention(ONNXOp &op) {
  op.ignore({"mask_filter_value"});
  Operands x{op.input(0), op.input(1), op.input(2)};
  int64_t heads = op.getInt("num_heads", 0);
  if (rankOf(x.queries) != 3 || !x.keys || !x.values ||
      std::min(rankOf(x.keys), rankOf(x.values)) < 3)
    return op.error() << "needs a query of rank 3, a key and a value";
  if (heads < 1 || heads > kMaxTensorElements)
    return op.error() << "num_heads must be positive";
  if ((op.input(3) && failed(addBiases(op, x, heads))) ||
      failed(x.split(op, heads, heads)))
    return failure();
  bool isCausal = op.getStrictFlag("unidirectional");
  if (isCausal &&
      failed(op.require(
          SizeCondition::equal(op.sizesOf(x.queries)[2], op.sizesOf(x.keys)[2]),
          "unidirectional needs a key for each query")))
    return failure();
  if (failed(x.measurePast(op, 6)) || failed(x.appendToPast(op, 6)) ||
      failed(x.addPenalties(op, op.input(5))) ||
      (op.input(4) &&
       failed(x.addPenalties(
           op, emitPenalties(op, op.input(4), x.getScoreSizes(op))))))
    return failure();
  return joinHeads(op, x.create(op, -1, isCausal ? 0 : -1));
}

//===----------------------------------------------------------------------===//
// GroupQueryAttention
//===----------------------------------------------------------------------===//

static FailureOr<Operands> getGroupedOperands(ONNXOp &op) {
  Operands x{op.input(0), op.input(1), op.input(2)};
  int64_t heads = op.getInt("num_heads", 0);
  int64_t groups = op.getInt("kv_num_heads", 0);
  if (rankOf(x.queries) != 3 || !x.keys != !x.values ||
      std::min(heads, groups) < 1 ||
      std::max(heads, groups) > kMaxTensorElements)
    return op.error() << "needs a query of rank 3, num_heads and kv_num_heads, "
                         "and a key with its value";
  if (!x.keys) {
    FailureOr<Value> all = splitHeads(op, x.queries, heads + 2 * groups);
    if (failed(all))
      return failure();
    SmallVector<Value> parts =
        *emitSplit(op.builder, op.loc, *all, 1, {heads, groups, groups});
    x = {parts[0], parts[1], parts[2]};
  }
  if (failed(x.split(op, heads, groups)))
    return failure();
  for (Value added : {x.keys, x.values})
    for (int64_t axis : {0, 2})
      if (failed(op.require(SizeCondition::equal(op.sizesOf(added)[axis],
                                                 op.sizesOf(x.queries)[axis]),
                            "needs a key and a value for each query")))
        return failure();
  return x;
}

static LogicalResult rotateQueriesAndKeys(ONNXOp &op, Operands &x,
                                          const Size &total) {
  Value cosines = op.input(7), sines = op.input(8), positions = op.input(9);
  bool isInterleaved = op.getFlag("rotary_interleaved");
  if (!op.getFlag("do_rotary"))
    return success();
  if (!cosines || !sines || rankOf(cosines) != 2)
    return op.error() << "do_rotary needs tables of rank 2";
  if (!positions) {
    positions = emitPositions(op, x.positions, op.sizesOf(x.queries)[2]);
    if (failed(op.require(SizeCondition::atMost(total, op.sizesOf(cosines)[0]),
                          "the sequence is longer than the rotary tables")))
      return failure();
  }
  for (Value *heads : {&x.queries, &x.keys}) {
    FailureOr<Value> rotated =
        emitRotation(op, *heads, cosines, sines, positions, isInterleaved);
    if (failed(rotated))
      return failure();
    *heads = *rotated;
  }
  return success();
}

/// Checks, when the model runs, that each batch goes on where the past ends.
static LogicalResult requireFullPast(ONNXOp &op, Value positions,
                                     const Size &past) {
  Type i32 = op.builder.getI32Type();
  Value differs =
      emitFormula(op, i32, {positions, emitSizes(op, i32, {past})},
                  [](Scalars x) { return (x[0] != x[1]).zeroExtend(kI32); });
  Value any = *emitReduce(op.builder, op.loc, differs, Reduction::Max, 0,
                          /*keepDims=*/false);
  Scalar flag(op.builder, op.create<tensor::ExtractOp>(any, ValueRange()));
  Size isPadded = op.sizes.getIndex(flag.to(kIndex).materialize(op.builder));
  return op.require(SizeCondition::equal(isPadded, 0),
                    "a past that grows cannot hold padding");
}

/// `length` steps of each batch: its `past` up to its position, then `added`,
/// then what else the past has, and zeros.
static Value writeIntoPast(ONNXOp &op, Value past, Value added, Value positions,
                           const Size &length) {
  Sizes sizes = op.sizesOf(added);
  Size steps = std::exchange(sizes[2], length);
  auto pick = [&](OpBuilder &, Location, ValueRange at) {
    auto readOr = [&](Value tensor, const Scalar &step, const Size &count,
                      const Scalar &otherwise) {
      Scalar last(op.builder, (count - 1).materialize(op.builder, op.loc));
      Scalar inside = clamp(step, 0, last);
      SmallVector<Value> indices(at);
      indices[2] = inside.materialize(op.builder);
      Scalar value(op.builder, op.create<tensor::ExtractOp>(tensor, indices));
      return select(inside == step, value, otherwise);
    };
    Scalar step(op.builder, at[2]);
    Scalar start(op.builder, op.create<tensor::ExtractOp>(positions, at[0]));
    Scalar old = readOr(past, step, shapeOf(past)[2], 0);
    return readOr(added, step - start.to(kIndex), steps, old)
        .materialize(op.builder);
  };
  return emitGenerate(op.builder, op.loc, elementOf(added), sizes, pick);
}

/// Gives the keys and values their past. One of a fixed length is a buffer,
/// which each batch fills as far as its position.
static LogicalResult updateCache(ONNXOp &op, Operands &x, const Size &total) {
  FailureOr<Size> past = x.measurePast(op, 3);
  if (failed(past))
    return failure();
  Size steps = op.sizesOf(x.queries)[2];
  if (failed(op.require(past->isOpen() || *past == 0
                            ? SizeCondition::equal(total, *past + steps)
                            : SizeCondition::atMost(total, *past + steps),
                        "total_sequence_length does not fit the past and the "
                        "query")))
    return failure();
  if (past->isOpen() || *past == 0)
    return failure(
        (past->isOpen() && failed(requireFullPast(op, x.positions, *past))) ||
        failed(x.appendToPast(op, 3)));

  for (auto [i, tensor] : llvm::enumerate(std::array{&x.keys, &x.values})) {
    Value buffer = op.input(3 + i);
    if (shapeOf(buffer)[2] != past->getLeast())
      return op.error() << "the past keys and values differ in length";
    if (failed(op.require(
            SizeCondition::equal(op.sizesOf(buffer)[0], op.sizesOf(*tensor)[0]),
            "the past has other batches than the query")) ||
        failed(
            op.require(SizeCondition::atMost(1, steps), "the query is empty")))
      return failure();
    *tensor = writeIntoPast(op, buffer, *tensor, x.positions,
                            total.clamp(*past, *past + steps));
    op.setOutput(1 + i, *tensor);
  }
  return success();
}

static FailureOr<Value> importGroupQueryAttention(ONNXOp &op) {
  if (op.getInt("smooth_softmax", 0) == 1 || op.getFlag("qk_output") ||
      op.getFlag("sliding_window_cache"))
    return op.error() << "smooth_softmax, qk_output and sliding_window_cache "
                         "are not supported";
  FailureOr<Operands> x = getGroupedOperands(op);
  if (failed(x))
    return failure();
  FailureOr<Value> lengths = getLengths(op, 5, 1);
  FailureOr<Sizes> total = op.getIndexList(6);
  if (failed(lengths) || failed(total))
    return failure();
  if (total->size() != 1)
    return op.error() << "total_sequence_length must be one number";

  // A first prompt starts at 0, and may be padded at its end.
  Type i32 = op.builder.getI32Type();
  Value steps = emitSizes(op, i32, {op.sizesOf(x->queries)[2]});
  x->lengths = *lengths;
  x->positions = emitFormula(
      op, i32, {*lengths, steps, emitSizes(op, i32, *total)},
      [](Scalars in) { return select(in[1] == in[2], 0, in[0] - in[1]); });
  if (failed(rotateQueriesAndKeys(op, *x, total->front())) ||
      failed(updateCache(op, *x, total->front())) ||
      failed(x->addPenalties(
          op, hideLaterKeys(op, op.input(10), op.sizesOf(x->keys)[2]))))
    return failure();
  int64_t window = op.getInt("local_window_size", -1);
  if (window == 0)
    return op.error() << "local_window_size must not be 0";
  return joinHeads(op, x->create(op, window < 0 ? -1 : window - 1,
                                 op.getStrictFlag("causal", true) ? 0 : -1));
}

ArrayRef<Rule> onnx::getDecoderRules() {
  static constexpr Rule kRules[] = {
      {"Attention", "FFFaffi??", importStandardAttention},
      {"com.microsoft.GroupQueryAttention", "FffffIIffif??",
       importGroupQueryAttention},
      {"com.microsoft.MultiHeadAttention", "Ffffifff??",
       importMultiHeadAttention},
  };
  return kRules;
}
