//===- DynamicRange.h - Integer products of float inputs ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_TFLITE_DYNAMICRANGE_H
#define QNN_LIB_TARGET_TFLITE_DYNAMICRANGE_H

#include "TFLiteOp.h"

// "Dynamic range" in docs/tflite.md has the formulas.

namespace mlir::qnn::tflite {

/// Whether an op applies 8-bit, or 4-bit, `weights` to a float `input`.
inline bool isDynamicRange(Value input, Value weights) {
  return isFloat(input) && weights && elementOf(weights).isInteger(8);
}

/// Floats as i8, with parameters found when the model runs. These have the
/// rank of the values, and size 1 along the axes that share them.
struct DynamicInput {
  Value values, scale;
  /// Null if symmetric.
  Value zeroPoint;
};

/// The elements along `firstAxis` and the axes after it share their parameters.
DynamicInput quantizeInput(TFLiteOp &op, Value x, int64_t firstAxis,
                           bool isAsymmetric);

/// Weights as i8, and one scale or a vector of them.
struct DynamicWeights {
  Value values, scales;
};

/// The weights in input `index`, which may have a scale for each position along
/// `channelAxis`.
FailureOr<DynamicWeights> getDynamicWeights(TFLiteOp &op, size_t index,
                                            int64_t channelAxis);

/// Input `index` as floats, which it may be already.
Value getRealWeights(TFLiteOp &op, size_t index);

/// The real values of `sums`, which has channels last.
Value scaleSums(TFLiteOp &op, Value sums, const DynamicInput &input,
                const DynamicWeights &weights, bool scalesInTurn = false);

/// `rows` times the transpose of input 1, which is quantized in blocks.
FailureOr<Value> createBlockDense(TFLiteOp &op, Value rows);
/// The real rows of such an input 1, at the indices in input 0.
FailureOr<Value> createBlockLookup(TFLiteOp &op);

/// `rows` times the transpose of `weights`, a matrix.
Value createDynamicDense(TFLiteOp &op, Value rows,
                         const DynamicWeights &weights, bool isAsymmetric);

} // namespace mlir::qnn::tflite

#endif // QNN_LIB_TARGET_TFLITE_DYNAMICRANGE_H
