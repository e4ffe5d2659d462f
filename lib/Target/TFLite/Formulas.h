//===- Formulas.h - Elementwise formulas on operands ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_TFLITE_FORMULAS_H
#define QNN_LIB_TARGET_TFLITE_FORMULAS_H

#include "QNN/Dialect/QNN/Emit/Rounding.h"
#include "SourceOp.h"

namespace mlir::qnn::tflite {

/// The float op `Op`, for which `Scalar` has no function.
template <typename Op, typename... Operands>
Scalar applyOp(SourceOp &op, const Operands &...operands) {
  return {op.builder,
          Op::create(op.builder, operands.materialize(op.builder)...)};
}

using Formula = function_ref<Scalar(ArrayRef<Scalar>)>;

/// Applies `formula` to broadcast tensors. Unsigned ones enter as i32, and the
/// result is converted to `elementType`.
Value createFormula(SourceOp &op, Type elementType, ArrayRef<Value> inputs,
                    Formula formula);

/// The product of broadcast floats, or of integers as i32.
Value createWideProduct(SourceOp &op, Value lhs, Value rhs);

/// `(x - zeroPoint) << shift` as i32.
Value createCentered(SourceOp &op, const Operand &input, int shift = 0);

/// TFLite's fixed-point product with `ratio`, plus `zeroPoint`, saturated.
Value createRescale(SourceOp &op, Value input, double ratio, Type elementType,
                    int32_t zeroPoint = 0);

} // namespace mlir::qnn::tflite

#endif // QNN_LIB_TARGET_TFLITE_FORMULAS_H
