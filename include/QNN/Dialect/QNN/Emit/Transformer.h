//===- Transformer.h - Formulas of block products and attention -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_EMIT_TRANSFORMER_H
#define QNN_DIALECT_QNN_EMIT_TRANSFORMER_H

#include "QNN/Dialect/QNN/Emit/Scalar.h"
#include "QNN/Dialect/QNN/IR/QNN.h"

namespace mlir::qnn {

/// The bits of `|x|`, which order as the floats do, with NaN on top.
inline Scalar getMagnitudeBits(const Scalar &x) {
  return x.bitcast() & INT32_MAX;
}

/// `x * inverse` within the range of i8, with NaN as the least.
inline Scalar scaleToByte(const Scalar &x, const Scalar &inverse) {
  return minimum(INT8_MAX, maximum(INT8_MIN, x * inverse));
}

/// Steps 1 to 3 of `op`, from a sum of products on. `read` gives the matching
/// element of a mask.
Scalar adjustScore(AttentionOp op, Scalar score,
                   function_ref<Scalar(Value)> read);

/// The numerator of a softmax weight, and the weight.
Scalar raiseScore(const Scalar &score, const Scalar &largest);
Scalar weighScore(AttentionOp op, const Scalar &raised, const Scalar &sum,
                  const Scalar &largest);

} // namespace mlir::qnn

#endif // QNN_DIALECT_QNN_EMIT_TRANSFORMER_H
