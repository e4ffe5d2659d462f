//===- PackedBlocks.cpp - Block-quantized weights as kernels read them ----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PackedBlocks.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

/// Far enough ahead to hide the latency of memory.
static constexpr int64_t kPrefetchBytes = 2048;

llvm::Error PackedBlocks::check(BlockWeightsInterface op) {
  for (Value operand : {op.getWeights(), op.getScales(), op.getZeroPoints()})
    if (operand && !matchPattern(operand, m_Constant()))
      return refuse("its weights or their parameters are not constant");
  return llvm::Error::success();
}

PackedBlocks::PackedBlocks(BlockWeightsInterface op, const TargetHooks &hooks)
    : dot(hooks.getBlockDot(op.getContext(), op.getBits())), bits(op.getBits()),
      rows(op.getWeights().getType().getDimSize(0)), depth(op.getDepth()),
      blockSize(std::min(op.getBlockSize(), depth)),
      blocks(ceilDiv(depth, blockSize)), weightsPerWord(32 / bits),
      wordsPerBlock(ceilDiv(blockSize, weightsPerWord)), op(op) {
  // Each activation that is loaded should serve 16 channels, and two dots.
  const Machine &machine = hooks.getMachine();
  columns = std::clamp<int64_t>(machine.registers / 8, 1,
                                std::max<int64_t>(16 / machine.lanes, 2));
  channels = columns * machine.lanes;
}

Array PackedBlocks::placeWords(Kernel &kernel) {
  TensorData source = *matchConstant(op.getWeights());
  auto [array, packed] = kernel.addZeros(RankedTensorType::get(
      {ceilDiv(rows, channels), blocks, wordsPerBlock, channels},
      kernel.getBuilder().getI32Type()));
  SmallVector<int64_t, 16> shifts = llvm::map_to_vector<16>(
      llvm::seq(weightsPerWord), [&](int64_t i) { return getShift(i); });
  for (int64_t row = 0; row < rows; ++row) {
    int64_t next = row / channels * blocks * wordsPerBlock;
    for (int64_t start = 0; start < depth; start += blockSize) {
      int64_t end = std::min(start + blockSize, depth);
      for (int64_t first = start; first < end; first += weightsPerWord) {
        uint32_t word = 0;
        for (int64_t k = first; k < std::min(first + weightsPerWord, end); ++k)
          word |= readPacked(source, bits, row, k) << shifts[k - first];
        packed.write(next++ * channels + row % channels, word);
      }
    }
  }
  return array;
}

Array PackedBlocks::placeParameters(Kernel &kernel, const TensorData &data,
                                    Type element) const {
  auto [array, packed] = kernel.addZeros(RankedTensorType::get(
      {ceilDiv(rows, channels), blocks, channels}, element));
  int64_t from = getElementBytes(data.getElementType()),
          to = getElementBytes(element);
  char *target = packed.getMutableBytes().data();
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t block = 0; block < blocks; ++block)
      std::copy_n(&data.getBytes()[(row * blocks + block + 1) * from - to], to,
                  target + ((row / channels * blocks + block) * channels +
                            row % channels) *
                               to);
  return array;
}

void PackedBlocks::place(Kernel &kernel) {
  VectorBuilder &b = kernel.getBuilder();
  kernel.separateConstants();
  words = placeWords(kernel);
  // Scales that were found from bfloat16 weights often need no more bits.
  TensorData reals = *matchConstant(op.getScales());
  bool areShort = llvm::all_of(llvm::seq(reals.size()), [&](int64_t i) {
    return (reals.read<uint32_t>(i) & UINT16_MAX) == 0;
  });
  scales = placeParameters(kernel, reals,
                           areShort ? Type(b.getI16Type()) : b.getF32Type());
  if (std::optional<TensorData> data = matchConstant(op.getZeroPoints()))
    zeroPoints = placeParameters(kernel, *data, data->getElementType());
  kernel.separateConstants();
}

Value PackedBlocks::loadWords(VectorBuilder &b, const Place &at,
                              const Index &word, int64_t lanes) const {
  return b.load(words, locate(at, wordsPerBlock, word), lanes, 4 * lanes);
}

Value PackedBlocks::loadScales(VectorBuilder &b, const Place &at,
                               int64_t lanes) const {
  Value stored = b.load(scales, locate(at), lanes);
  if (scales.element.isF32())
    return stored;
  return b.bitcast(b.shiftLeft(b.convert(stored, b.getI32Type(), true), 16),
                   b.getF32Type());
}

Value PackedBlocks::loadZeroPoints(VectorBuilder &b, const Place &at,
                                   int64_t lanes, Type type) const {
  auto vector = VectorType::get(lanes, type);
  if (!zeroPoints)
    return b.constant(vector, 1 << (bits - 1));
  Value stored = b.load(zeroPoints, locate(at), lanes);
  if (zeroPoints.element.isF32())
    return stored;
  stored = b.convert(stored, b.getI32Type(), true);
  return type.isF32() ? b.emit<arith::SIToFPOp>(vector, stored) : stored;
}

Value PackedBlocks::dequantize(VectorBuilder &b, Value shifted, Value zeroPoint,
                               Value scale) const {
  Value weights =
      b.emit<arith::AndIOp>(shifted, b.like(shifted, (1 << bits) - 1));
  Value real = b.emit<arith::SIToFPOp>(scale.getType(), weights);
  return b.emit<arith::MulFOp>(b.emit<arith::SubFOp>(real, zeroPoint), scale);
}

void PackedBlocks::prefetch(VectorBuilder &b, const Place &at,
                            const Index &word) const {
  b.prefetch(words, locate(at, wordsPerBlock, word) + kPrefetchBytes / 4,
             channels);
  if (word == 0)
    b.prefetch(scales, locate(at) + kPrefetchBytes / 8);
}
