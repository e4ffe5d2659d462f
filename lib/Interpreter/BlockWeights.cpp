//===- BlockWeights.cpp - Products and rows of packed weights -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNNOps.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::interpreter;

namespace {
struct Weights {
  Weights(BlockWeightsInterface op, const Frame &frame)
      : packed(frame.get(op.getWeights())), scales(frame.get(op.getScales())),
        zeroPoints(frame.get(op.getZeroPoints())), bits(op.getBits()),
        blockSize(op.getBlockSize()), rows(scales.getShape()[0]),
        blocks(scales.getShape()[1]), depth(op.getDepth()) {}

  float getScale(int64_t row, int64_t block) const {
    return scales.getFloat(row * blocks + block);
  }

  /// `w - zw` along `row`.
  std::vector<float> center(int64_t row) const {
    std::vector<float> values(depth);
    bool isReal = zeroPoints && zeroPoints.getElementType().isF32();
    for (int64_t k = 0; k < depth; ++k) {
      int64_t at = row * blocks + k / blockSize;
      float zero = isReal
                       ? zeroPoints.getFloat(at)
                       : static_cast<float>(zeroPoints ? zeroPoints.getInt(at)
                                                       : 1 << (bits - 1));
      values[k] = static_cast<float>(readPacked(packed, bits, row, k)) - zero;
    }
    return values;
  }

  std::vector<float> dequantize(int64_t row) const {
    std::vector<float> values = center(row);
    for (int64_t k = 0; k < depth; ++k)
      values[k] *= getScale(row, k / blockSize);
    return values;
  }

  TensorData packed, scales, zeroPoints;
  int64_t bits, blockSize, rows, blocks, depth;
};
} // namespace

static void multiplyFloats(const TensorData &input, const Weights &weights,
                           TensorData &result) {
  for (int64_t n = 0; n < weights.rows; ++n) {
    std::vector<float> real = weights.dequantize(n);
    for (int64_t m = 0; m < input.size() / weights.depth; ++m) {
      float sum = 0;
      for (int64_t k = 0; k < weights.depth; ++k)
        sum += input.getFloat(m * weights.depth + k) * real[k];
      result.setFloat(m * weights.rows + n, sum);
    }
  }
}

/// Appends `count` inputs from `first` on as integers, and gives their scale.
static float roundBlock(const TensorData &input, int64_t first, int64_t count,
                        std::vector<int64_t> &integers) {
  auto indices = llvm::seq(first, first + count);
  if (!input.getElementType().isF32()) {
    for (int64_t i : indices)
      integers.push_back(input.getInt(i));
    return 1;
  }
  float largest = 0;
  for (int64_t i : indices)
    largest = static_cast<float>(maximum(largest, std::abs(input.getFloat(i))));
  Saturator toByte(IntegerType::get(input.getType().getContext(), 8));
  for (int64_t i : indices)
    integers.push_back(toByte.roundToEven(input.getFloat(i) * (127 / largest)));
  return largest / 127;
}

void interpreter::compute(BlockDenseOp op, const Frame &frame,
                          TensorData &result) {
  TensorData input = frame.get(op.getInput());
  Weights weights(op, frame);
  if (!op.sumsIntegers())
    return multiplyFloats(input, weights, result);

  int64_t depth = weights.depth, size = weights.blockSize;
  std::vector<int64_t> integers;
  std::vector<float> inputScales;
  for (int64_t start = 0; start < input.size(); start += depth)
    for (int64_t k = 0; k < depth; k += size)
      inputScales.push_back(
          roundBlock(input, start + k, std::min(size, depth - k), integers));

  for (int64_t n = 0; n < weights.rows; ++n) {
    std::vector<float> centered = weights.center(n);
    for (int64_t m = 0; m < input.size() / depth; ++m) {
      float sum = 0;
      for (int64_t block = 0; block < weights.blocks; ++block) {
        int64_t products = 0;
        for (int64_t k :
             llvm::seq(block * size, std::min(block * size + size, depth)))
          products += integers[m * depth + k] * static_cast<int>(centered[k]);
        sum += static_cast<float>(wrap32(products)) *
               (inputScales[m * weights.blocks + block] *
                weights.getScale(n, block));
      }
      result.setFloat(m * weights.rows + n, sum);
    }
  }
}

void interpreter::compute(BlockGatherOp op, const Frame &frame,
                          TensorData &result) {
  TensorData indices = frame.get(op.getInput());
  Weights weights(op, frame);
  for (int64_t i = 0; i < indices.size(); ++i) {
    int64_t row = indices.getInt(i);
    if (row < -weights.rows || row >= weights.rows)
      continue;
    std::vector<float> real =
        weights.dequantize(row < 0 ? row + weights.rows : row);
    for (int64_t k = 0; k < weights.depth; ++k)
      result.setFloat(i * weights.depth + k, real[k]);
  }
}
