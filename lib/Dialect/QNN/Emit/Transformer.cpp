//===- Transformer.cpp - Formulas of block products and attention ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Dialect/QNN/Emit/Transformer.h"

#include "QNN/Dialect/QNN/Emit/Functions.h"

using namespace mlir;
using namespace mlir::qnn;

Scalar qnn::adjustScore(AttentionOp op, Scalar score,
                        function_ref<Scalar(Value)> read) {
  if (float scale = op.getScale().convertToFloat(); scale != 1)
    score = score * scale;
  if (float divisor = op.getDivisor().convertToFloat(); divisor != 1)
    score = score / divisor;
  if (float cap = op.getSoftcap().convertToFloat(); cap != 0)
    score = cap * (1 - 2 / (exponential(score * (2 / cap)) + 1));
  if (op.getKeep())
    score =
        select(read(op.getKeep()) == 0, op.getFill().convertToFloat(), score);
  return op.getMask() ? score + read(op.getMask()) : score;
}

Scalar qnn::raiseScore(const Scalar &score, const Scalar &largest) {
  return exponentialUpToZero(score - largest);
}

Scalar qnn::weighScore(AttentionOp op, const Scalar &raised, const Scalar &sum,
                       const Scalar &largest) {
  Scalar weight = raised / sum;
  if (op.getZeroIfNan())
    weight = select(weight != weight, 0, weight);
  return op.getZeroIfMasked() ? select(largest == -INFINITY, 0, weight)
                              : weight;
}
