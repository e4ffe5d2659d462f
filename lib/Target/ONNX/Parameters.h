//===- Parameters.h - Scales and zero points ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_ONNX_PARAMETERS_H
#define QNN_LIB_TARGET_ONNX_PARAMETERS_H

#include "NodeContext.h"

namespace mlir::qnn::onnx {

/// A scale and a zero point as qnn ops take them. Both are null for the float
/// form of an op.
struct Parameters {
  Value scale;
  Value zeroPoint;
};

/// The i32 form of an ONNX zero point, in the same shape. Null gives null.
Value widenZeroPoint(NodeContext &node, Value zeroPoint);

/// `parameter` with rank 0 if it has one element, or as a vector if it has
/// `channels`; otherwise an error. Null gives null.
FailureOr<Value> shapeParameter(NodeContext &node, Value parameter,
                                int64_t channels = 1);

/// The zero point at input `index`, which is null if absent.
FailureOr<Value> getZeroPoint(NodeContext &node, size_t index,
                              int64_t channels = 1);

/// The scale at input `index`, and the zero point after it, 0 if absent.
FailureOr<Parameters> getParameters(NodeContext &node, size_t index,
                                    int64_t channels = 1);

/// The type of the zero point at input `index`, or else that of input 0.
Type getOutputElement(NodeContext &node, size_t index);

/// Remembers constant per-tensor `parameters` of `value`, in case it is an
/// input or output of the model. Gives `value`.
Value noteParameters(NodeContext &node, Value value,
                     const Parameters &parameters);

/// ONNX Runtime's rounding of an accumulator, whose channels run along `axis`.
Value emitRequantize(NodeContext &node, Value accumulator, Value inputScale,
                     Value weightScale, const Parameters &output, Type element,
                     int64_t axis);

DynamicQuantizeOp emitDynamicQuantize(NodeContext &node, Value input);

/// The operands of an op that has a float and a quantized form.
struct RealOperands {
  Value input;
  Parameters from;
  Parameters to;
  ConventionAttr convention;
  Type resultElement;

  /// Input 0 alone.
  static RealOperands ofFloat(NodeContext &node);
  /// The five inputs of a unary QLinear op.
  static FailureOr<RealOperands> ofQLinear(NodeContext &node);

  /// Makes the op, with a result of `shape`.
  template <typename OpTy, typename... Args>
  Value create(NodeContext &node, ArrayRef<int64_t> shape,
               Args &&...attributes) const {
    return noteParameters(
        node,
        node.create<OpTy>(RankedTensorType::get(shape, resultElement), input,
                          from.scale, from.zeroPoint, to.scale, to.zeroPoint,
                          convention, std::forward<Args>(attributes)...),
        to);
  }
};

using RealRule = FailureOr<Value> (*)(NodeContext &, RealOperands);

/// The rules of an op's two forms.
template <RealRule rule>
FailureOr<Value> importFloat(NodeContext &node) {
  return rule(node, RealOperands::ofFloat(node));
}
template <RealRule rule>
FailureOr<Value> importQLinear(NodeContext &node) {
  FailureOr<RealOperands> operands = RealOperands::ofQLinear(node);
  if (failed(operands))
    return failure();
  return rule(node, *operands);
}

} // namespace mlir::qnn::onnx

#endif // QNN_LIB_TARGET_ONNX_PARAMETERS_H
