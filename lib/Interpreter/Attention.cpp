//===- Attention.cpp - Attention ------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Indexing.h"
#include "QNNOps.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::interpreter;

/// The op's own `exp`.
static float exponential(float x) {
  if (std::isnan(x))
    return x;
  x = std::clamp(x, -105.0F, 105.0F);
  float n = std::nearbyint(x * llvm::numbers::log2ef);
  float r = (x - n * 0x1.62e4p-1F) - n * 0x1.7f7d1cp-20F;
  float q = 0;
  for (float factorial : {5040.0F, 720.0F, 120.0F, 24.0F, 6.0F, 2.0F})
    q = q * r + 1 / factorial;
  int whole = static_cast<int>(n), half = whole >> 1;
  return ((r + (r * r) * q) + 1) * std::ldexp(1.0F, half) *
         std::ldexp(1.0F, whole - half);
}

/// Turns `scores` into weights.
static void applySoftmax(AttentionOp op, MutableArrayRef<float> scores) {
  float largest = -INFINITY, sum = 0;
  for (float score : scores)
    largest = score > largest ? score : largest;
  bool isZero = op.getZeroIfMasked() && largest == -INFINITY;
  for (float &score : scores) {
    score = exponential(score - largest);
    sum += score;
  }
  for (float &score : scores) {
    score /= sum;
    if (isZero || (op.getZeroIfNan() && std::isnan(score)))
      score = 0;
  }
}

void interpreter::compute(AttentionOp op, const Frame &frame,
                          TensorData &result) {
  TensorData queries = frame.get(op.getQueries()),
             keys = frame.get(op.getKeys()), values = frame.get(op.getValues()),
             keep = frame.get(op.getKeep()), mask = frame.get(op.getMask()),
             positions = frame.get(op.getPositions()),
             lengths = frame.get(op.getLengths());
  int64_t steps = queries.getShape()[2], depth = queries.getShape()[3],
          count = keys.getShape()[2], width = values.getShape()[3];
  float scale = op.getScale().convertToFloat(),
        divisor = op.getDivisor().convertToFloat(),
        cap = op.getSoftcap().convertToFloat();

  int64_t row = 0;
  forEachPosition(queries.getShape().drop_back(), [&](ArrayRef<int64_t> at) {
    int64_t batch = at[0];
    int64_t firstKey =
        (batch * keys.getShape()[1] + at[1] / op.getGroupSize()) * count;
    int64_t position =
        (positions ? positions.getInt(batch) : count - steps) + at[2];
    int64_t begin = 0, end = count;
    if (lengths)
      end = std::min(end, lengths.getInt(batch));
    if (std::optional<int64_t> before = op.getBefore())
      begin = std::max(begin, position - *before);
    if (std::optional<int64_t> after = op.getAfter())
      end = std::min(end, position + *after + 1);

    std::vector<float> scores;
    for (int64_t key = begin; key < end; ++key) {
      auto read = [&](const TensorData &data) {
        return data.getFloat(View::broadcast(data.getShape(), 4)
                                 .locate({batch, at[1], at[2], key}));
      };
      float score = 0;
      for (int64_t i = 0; i < depth; ++i)
        score += queries.getFloat(row * depth + i) *
                 keys.getFloat((firstKey + key) * depth + i);
      score = score * scale / divisor;
      if (cap != 0)
        score = cap * (1 - 2 / (exponential(score * (2 / cap)) + 1));
      if (keep && read(keep) == 0)
        score = op.getFill().convertToFloat();
      scores.push_back(mask ? score + read(mask) : score);
    }
    applySoftmax(op, scores);

    for (int64_t i = 0; i < width; ++i) {
      float sum = 0;
      for (int64_t key = begin; key < end; ++key)
        sum +=
            scores[key - begin] * values.getFloat((firstKey + key) * width + i);
      result.setFloat(row * width + i, sum);
    }
    ++row;
  });
}
