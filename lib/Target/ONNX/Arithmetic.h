//===- Arithmetic.h - Elementwise ops for rules ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_ONNX_ARITHMETIC_H
#define QNN_LIB_TARGET_ONNX_ARITHMETIC_H

#include "NodeContext.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

// The caller has checked that operands have one type, and shapes that
// broadcast.

namespace mlir::qnn::onnx {

enum class Binary : uint8_t { Add, Sub, Mul, Div, Max, Min };

/// One operation on floats or integers. Integer division truncates, and gives
/// the dividend where the divisor is 0.
Value emitBinary(NodeContext &node, Binary kind, ElementwiseInput lhs,
                 ElementwiseInput rhs);

/// A constant of rank 0, f32 unless `type` says otherwise.
Value emitScalar(NodeContext &node, double value, Type type = {});

/// `x * factor`, or `x` itself for a factor of 1.
Value emitScaled(NodeContext &node, Value x, float factor);

Value emitSelect(NodeContext &node, Value condition, Value lhs, Value rhs);

/// Applies a unary op of `arith` or `math`.
template <typename OpTy>
Value emitUnary(NodeContext &node, Value x) {
  return createElementwise(node.builder, node.loc, elementOf(x), {x},
                           [](OpBuilder &builder, Location loc, ValueRange in) {
                             return OpTy::create(builder, loc, in[0]);
                           });
}

/// Applies a binary op of `arith` or `math`.
template <typename OpTy>
Value emitPairwise(NodeContext &node, Value lhs, Value rhs) {
  return createElementwise(node.builder, node.loc, elementOf(lhs), {lhs, rhs},
                           [](OpBuilder &builder, Location loc, ValueRange in) {
                             return OpTy::create(builder, loc, in[0], in[1]);
                           });
}

/// The i64 vector 0, 1, ... of `size` elements.
Value emitIota(NodeContext &node, int64_t size);

Value emitIndexCompare(NodeContext &node, arith::CmpIPredicate predicate,
                       ElementwiseInput lhs, ElementwiseInput rhs);

/// A float `qnn.activation`.
Value emitActivation(NodeContext &node, ActivationKind kind, Value x,
                     float alpha = 0, float beta = 0);

/// A float `qnn.mean`. `axes` are in range and increase.
Value emitMean(NodeContext &node, Value x, ArrayRef<int64_t> axes);

/// `shape` with size 1 along `axes`.
Shape getReducedShape(ArrayRef<int64_t> shape, ArrayRef<int64_t> axes);

/// `axes` counted from the front and sorted, or an error if one is out of range
/// or repeats.
FailureOr<Shape> normalizeAxes(NodeContext &node, ArrayRef<int64_t> axes,
                               int64_t rank);

/// The numbers from `begin` up to `end`, which is left out.
inline Shape getAxisRange(int64_t begin, int64_t end) {
  return llvm::to_vector(llvm::seq(begin, std::max(begin, end)));
}

} // namespace mlir::qnn::onnx

#endif // QNN_LIB_TARGET_ONNX_ARITHMETIC_H
