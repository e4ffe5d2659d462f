//===- BlockWeights.cpp - Products and rows of packed weights -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "QNN/Dialect/QNN/Emit/Rounding.h"
#include "QNN/Dialect/QNN/Emit/TensorBuilder.h"
#include "QNN/Dialect/QNN/Emit/Transformer.h"

using namespace mlir;
using namespace mlir::qnn;

namespace {
/// Reads packed weights within a formula. Their rows are put last, so that LLVM
/// can vectorize a loop over them.
class Weights {
public:
  Weights(TensorBuilder &builder, BlockWeightsInterface op)
      : builder(builder), bits(op.getBits()), blockSize(op.getBlockSize()),
        packed(arrange(op.getWeights())), scales(arrange(op.getScales())),
        zeroPoints(arrange(op.getZeroPoints())) {}

  /// `w - zw`: an i32, unless the zero points are floats.
  Scalar center(const Scalar &row, const Scalar &k) const {
    Scalar byte = builder.extract(packed, {k / (8 / bits), row});
    Scalar shift = (k.to(kI32) * bits) & 7;
    Scalar weight = (byte.zeroExtend(kI32) >> shift) & ((1 << bits) - 1);
    if (!zeroPoints)
      return weight - (1 << (bits - 1));
    Scalar zero = builder.extract(zeroPoints, {k / blockSize, row});
    return zero.getType().isFloat() ? weight.to(kF32) - zero
                                    : weight - zero.zeroExtend(kI32);
  }

  Scalar getScale(const Scalar &row, const Scalar &block) const {
    return builder.extract(scales, {block, row});
  }

  Scalar dequantize(const Scalar &row, const Scalar &k) const {
    Scalar centered = center(row, k).to(kF32);
    return centered * getScale(row, k / blockSize);
  }

private:
  Value arrange(Value matrix) const {
    return matrix ? builder.toSignless(builder.transpose(matrix, {1, 0}))
                  : matrix;
  }

  TensorBuilder &builder;
  int64_t bits, blockSize;
  Value packed, scales, zeroPoints;
};
} // namespace

/// Adds up `term` of each element of `steps`, which has the result's rows and
/// one more axis. The formula takes that element, then the indices of the row,
/// the step and the output channel.
static Value sumSteps(TensorBuilder &builder, BlockDenseOp op, Value steps,
                      Formula term) {
  int64_t rank = op.getType().getRank();
  SmallVector<AffineExpr> loops(
      builder.getMultiDimIdentityMap(rank + 1).getResults());
  IndexedTensor input{steps, {loops.begin(), loops.end() - 1}};
  loops.erase(loops.end() - 2);
  SmallVector<Scalar> sizes = builder.getSizes(steps);
  sizes.back() = op.getType().getShape().back();
  return builder.generic(input,
                         {builder.fill(builder.getF32Type(), sizes, 0), loops},
                         [&](Scalars x) {
                           SmallVector<Scalar> arguments{x[0]};
                           for (int64_t loop = 0; loop <= rank; ++loop)
                             arguments.push_back(builder.getLoopIndex(loop));
                           return x[1] + term(arguments);
                         });
}

/// The input as i8 `[..., blocks, size]`, and the scale of each block.
static std::pair<Value, Value> splitInput(TensorBuilder &builder,
                                          BlockDenseOp op, int64_t size) {
  int64_t last = op.getType().getRank() - 1;
  int64_t blocks = op.getScales().getType().getDimSize(1);
  SmallVector<int64_t> none(last + 1), padding(last + 1);
  padding.back() = blocks * size - op.getDepth();
  Value input =
      builder.split(builder.pad(op.getInput(), none, padding, 0), last, blocks);
  if (!op.getRoundInput()) {
    SmallVector<Scalar> sizes = builder.getSizes(input);
    return {input,
            builder.fill(builder.getF32Type(), ArrayRef(sizes).drop_back(), 1)};
  }
  Value largest =
      builder.reduce(builder.getI32Type(), input, last + 1, 0, [](Scalars x) {
        return maximum(x[1], getMagnitudeBits(x[0]));
      });
  Value rounded =
      builder.map(builder.getI8Type(), {input, largest}, [](Scalars x) {
        return roundToEven(scaleToByte(x[0], INT8_MAX / x[1].bitcast()))
            .to(kI32);
      });
  return {rounded,
          builder.map(builder.getF32Type(),
                      {builder.join(largest, last, last + 1)},
                      [](Scalars x) { return x[0].bitcast() / INT8_MAX; })};
}

static Value lowerDense(TensorBuilder &builder, BlockDenseOp op) {
  Weights weights(builder, op);
  if (!op.sumsIntegers())
    return sumSteps(builder, op, op.getInput(), [&](Scalars x) {
      return x[0] * weights.dequantize(x.back(), x.end()[-2]);
    });

  int64_t size = std::min(op.getBlockSize(), op.getDepth());
  std::pair<Value, Value> input = splitInput(builder, op, size);
  return sumSteps(builder, op, input.second, [&](Scalars x) {
    const Scalar &channel = x.back(), &block = x.end()[-2];
    Scalar first = block * size;
    // A tensor of the blocks' sums would be larger than the weights.
    Scalar products = builder.fold(
        minimum(op.getDepth() - first, size), Scalar(0).to(kI32),
        [&](Scalars step) {
          SmallVector<Scalar> at(x.drop_front().drop_back());
          at.push_back(step[0]);
          Scalar value = builder.extract(input.first, at).to(kI32);
          return step[1] + value * weights.center(channel, first + step[0]);
        });
    Scalar real = products.to(kF32);
    return real * (x[0] * weights.getScale(channel, block));
  });
}

static Value lowerGather(TensorBuilder &builder, BlockGatherOp op) {
  Weights weights(builder, op);
  int64_t rows = op.getWeights().getType().getDimSize(0);
  SmallVector<Scalar> sizes = builder.getSizes(op.getInput());
  sizes.push_back(op.getDepth());
  return builder.generate(builder.getF32Type(), sizes, [&](Scalars at) {
    Scalar row = builder.extract(op.getInput(), at.drop_back());
    row = select(row < 0, row + rows, row);
    Scalar inside = clamp(row, 0, rows - 1);
    Scalar real = weights.dequantize(inside, at.back());
    return select(row == inside, real, 0);
  });
}

void to_linalg::populateBlockWeightsPatterns(RewritePatternSet &patterns) {
  addLowering<BlockDenseOp>(patterns, lowerDense);
  addLowering<BlockGatherOp>(patterns, lowerGather);
}
