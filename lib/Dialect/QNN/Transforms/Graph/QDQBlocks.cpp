//===- QDQBlocks.cpp - Blocked weights that stay packed -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QDQ.h"
#include "QNN/Dialect/QNN/Emit/TensorBuilder.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::qnn;

/// A float product by a matrix that is dequantized in blocks along its depth.
static Value keepPacked(TensorBuilder &builder, ContractionInterface op) {
  Value real = op.getWeights();
  int64_t depthAxis = op.getChannelAxes().weightInputs;
  if (auto transpose = real.getDefiningOp<linalg::TransposeOp>()) {
    real = transpose.getInput();
    depthAxis = transpose.getPermutation()[depthAxis];
  }
  auto dequantize = real.getDefiningOp<DequantizeOp>();
  if (!dequantize || dequantize.getBlockSize() == 0 ||
      getTensorType(real).getRank() != 2 ||
      normalizeAxis(dequantize.getAxis(), 2) != depthAxis ||
      ShapedType::isDynamic(op.getInput().getType().getShape().back()) ||
      ShapedType::isDynamic(op.getType().getShape().back()))
    return {};
  Type element = getElementType(dequantize.getInput());
  int64_t bits = element.getIntOrFloatBitWidth();
  std::optional<TensorData> stored = matchConstant(dequantize.getInput()),
                            zeros = matchConstant(dequantize.getZeroPoint());
  if (bits > 8 || !stored || !zeros || stored->size() == 0)
    return {};

  int64_t offset = -getIntegerRange(element).first;
  auto pack = [&](const TensorData &matrix, int64_t width) {
    ArrayRef<int64_t> shape = matrix.getShape();
    return createConstant(
        builder, op.getLoc(),
        packRows(op.getContext(), shape[1 - depthAxis], shape[depthAxis], width,
                 [&](int64_t row, int64_t k) {
                   return offset + matrix.getInt(depthAxis == 1
                                                     ? row * shape[1] + k
                                                     : k * shape[1] + row);
                 }));
  };
  Value zeroPoints;
  if (matchUniformInt(dequantize.getZeroPoint()) != (1 << (bits - 1)) - offset)
    zeroPoints = pack(*zeros, 8);
  Value weights = pack(*stored, bits);
  return BlockDenseOp::create(
      builder, op.getType(), op.getInput(), weights,
      builder.transpose(dequantize.getScale(), {1 - depthAxis, depthAxis}),
      zeroPoints, bits, dequantize.getBlockSize());
}

void qnn::populateQDQBlockPatterns(RewritePatternSet &patterns) {
  addLowering<ContractionInterface>(patterns, keepPacked);
}
