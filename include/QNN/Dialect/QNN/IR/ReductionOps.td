//===- ReductionOps.td - Pooling, mean and softmax ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_IR_REDUCTIONOPS_TD
#define QNN_DIALECT_QNN_IR_REDUCTIONOPS_TD

include "QNN/Dialect/QNN/IR/QNNBase.td"

defvar QNN_PoolAttrs = (ins
    ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<2>]>:$window,
    QNN_StepsAttr:$strides, QNN_StepsAttr:$dilations, QNN_PaddingAttr:$padding,
    QNN_LayoutAttr:$layout);

def QNN_MaxPoolOp
    : QNN_Op<"max_pool", [AllElementTypesMatch<["input", "result"]>]> {
  let summary = "Largest stored value of each window, padding left out";
  let arguments = !con((ins QNN_ActivationTensor:$input), QNN_PoolAttrs);
  let results = (outs QNN_ActivationTensor:$result);
  let assemblyFormat = "$input" # QNN_TypesFormat<>.format;
}

def QNN_AvgPoolOp : QNN_RealUnaryOp<"avg_pool",
    !con(QNN_PoolAttrs, (ins QNN_PaddingAttr:$counted_padding))> {
  let summary = "Average of each window";
  let description = [{
    The divisor counts the taps inside the image and inside `counted_padding`,
    which is at most `padding`. A framework's ceil mode is more padding at the
    end that is not counted. `tflite` averages stored values, and ignores the
    scales and zero points.
  }];
}

def QNN_MeanOp : QNN_RealUnaryOp<"mean", (ins DenseI64ArrayAttr:$axes)> {
  let summary = "Average over some axes, which are kept with size 1";
}

def QNN_SoftmaxOp : QNN_RealUnaryOp<"softmax", (ins QNN_AxisAttr:$axis,
    DefaultValuedAttr<F32Attr, "1.0f">:$beta)> {
  let summary = "Softmax of `beta * x` along one axis";
}

def QNN_SumPoolOp : QNN_Op<"sum_pool"> {
  let summary = "Sum of the stored values of each window, padding left out";
  let description = [{
    A primitive. Integers sum to i32. Floats are added in row order.
  }];
  let arguments = !con((ins QNN_ActivationTensor:$input), QNN_PoolAttrs);
  let results = (outs RankedTensorOf<[I32, F32]>:$result);
  let assemblyFormat = "$input" # QNN_TypesFormat<>.format;
}

#endif // QNN_DIALECT_QNN_IR_REDUCTIONOPS_TD
