//===- QDQ.h - What the patterns of QDQ folding share ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_DIALECT_QNN_TRANSFORMS_GRAPH_QDQ_H
#define QNN_LIB_DIALECT_QNN_TRANSFORMS_GRAPH_QDQ_H

#include "QNN/Dialect/QNN/IR/QNN.h"
#include "mlir/IR/PatternMatch.h"

#include <optional>

namespace mlir::qnn {

/// Whether `value` is a tensor of 8- or 16-bit integers.
bool isStorageTensor(Value value);

/// The per-tensor dequantize of 8 or 16 bits that gives `value`, or null.
DequantizeOp matchDequantized(Value value);

/// The per-tensor quantize that decides the precision of `value`, or null. All
/// uses must lead to equal quantizes, through ops that commute with rounding.
QuantizeOp findQuantize(Value value);

/// Whether `dequantize` gives floats that `quantize` turns back into its input.
bool haveSameQuantization(DequantizeOp dequantize, QuantizeOp quantize);

bool haveSameQuantization(DequantizeOp a, DequantizeOp b);

/// A parameter of `findQuantize`'s result, usable at the builder's position.
Value bringHere(OpBuilder &builder, Value parameter);

/// The type of `value` once `quantize` has stored it.
RankedTensorType getStoredType(Value value, QuantizeOp quantize);

/// Replaces `op` by the dequantize of `stored`, for `quantize` to cancel.
void replaceWithStored(RewriterBase &rewriter, Operation *op, Value stored,
                       QuantizeOp quantize);

/// The tensor from which `op` only picks elements, or null. A largest element
/// counts as picked.
OpOperand *getMovedOperand(Operation *op);

/// The lower and upper bound of a float clip, as a `qnn` or a `linalg` op.
std::optional<std::pair<float, float>> matchClip(Operation *op);

/// An elementwise `linalg` op that holds a single float operation.
struct FloatBinary {
  Operation *arithmetic;
  OpOperand *lhs;
  OpOperand *rhs;
};
std::optional<FloatBinary> matchFloatBinary(Operation *op);

void populateQDQBlockPatterns(RewritePatternSet &patterns);
void populateQDQContractionPatterns(RewritePatternSet &patterns,
                                    bool roundBias);
void populateQDQLinalgPatterns(RewritePatternSet &patterns);
void populateQDQElementwisePatterns(RewritePatternSet &patterns);

} // namespace mlir::qnn

#endif // QNN_LIB_DIALECT_QNN_TRANSFORMS_GRAPH_QDQ_H
