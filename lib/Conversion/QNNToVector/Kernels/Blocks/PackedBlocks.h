//===- PackedBlocks.h - Block-quantized weights as kernels read them ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_BLOCKS_PACKEDBLOCKS_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_BLOCKS_PACKEDBLOCKS_H

#include "Kernels/KernelKind.h"

namespace mlir::qnn::tuned {

/// Weights as [group][block][word][channel], where a 32-bit word holds weights
/// of one channel. Scales and zero points are [group][block][channel]. The
/// layout depends on no user, so all users of one table share its bytes.
class PackedBlocks {
public:
  /// Why the weights of `op` cannot be packed.
  static llvm::Error check(BlockWeightsInterface op);

  PackedBlocks(BlockWeightsInterface op, const TargetHooks &hooks);
  /// Adds the constants, in a block of their own.
  void place(Kernel &kernel);

  /// Where weight `i` of a word lies. One shift and one mask leave the operand
  /// of a step of `dot`.
  int64_t getShift(int64_t i) const {
    return i % dot.getDepth() * (32 / dot.getDepth()) +
           i / dot.getDepth() * bits;
  }

  /// One block of some channels, from `channel` on within their group.
  struct Place {
    Index group, block, channel;
  };
  Value loadWords(VectorBuilder &b, const Place &at, const Index &word,
                  int64_t lanes) const;
  Value loadScales(VectorBuilder &b, const Place &at, int64_t lanes) const;
  /// As i32 or f32, whichever `type` is.
  Value loadZeroPoints(VectorBuilder &b, const Place &at, int64_t lanes,
                       Type type) const;
  bool hasZeroPoints() const { return static_cast<bool>(zeroPoints); }
  /// The real values of the weights in the low bits of `shifted`.
  Value dequantize(VectorBuilder &b, Value shifted, Value zeroPoint,
                   Value scale) const;
  /// Asks for what follows a word of each channel, at some distance.
  void prefetch(VectorBuilder &b, const Place &at, const Index &word) const;

  Dot dot;
  int64_t bits, rows, depth, blockSize, blocks;
  int64_t weightsPerWord, wordsPerBlock;
  /// The registers, and the channels, of a group.
  int64_t columns, channels;

private:
  Index locate(const Place &at, int64_t perBlock = 1,
               const Index &word = 0) const {
    return ((at.group * blocks + at.block) * perBlock + word) * channels +
           at.channel;
  }
  Array placeWords(Kernel &kernel);
  /// The upper bytes of each of `data`, as many as `element` has.
  Array placeParameters(Kernel &kernel, const TensorData &data,
                        Type element) const;

  BlockWeightsInterface op;
  Array words, scales, zeroPoints;
};

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_BLOCKS_PACKEDBLOCKS_H
