//===- ContractionOps.td - Convolutions and matrix products ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_IR_CONTRACTIONOPS_TD
#define QNN_DIALECT_QNN_IR_CONTRACTIONOPS_TD

include "QNN/Dialect/QNN/IR/QNNBase.td"

// sum (x - zx) * (w - zw), wrapping in the result type. An absent zero point is
// 0. With f32 operands there are no zero points, and the result is f32.
class QNN_ContractionOp<string mnemonic, dag attributes = (ins)>
    : QNN_Op<mnemonic, [AttrSizedOperandSegments]> {
  let arguments = !con((ins QNN_ActivationTensor:$input,
                            QNN_WeightTensor:$weights,
                            Optional<QNN_ZeroPoint>:$input_zero_point,
                            Optional<QNN_ZeroPoint>:$weight_zero_point),
                       attributes);
  let results = (outs QNN_AccumulatorTensor:$result);
  let assemblyFormat = "$input `,` $weights" #
      QNN_OptionalZeroPointFormat<"input_zero_point">.format #
      QNN_OptionalZeroPointFormat<"weight_zero_point">.format #
      "attr-dict `:` type($input) `,` type($weights) `->` type($result)";
}

defvar QNN_ConvolutionAttrs = (ins
    QNN_StepsAttr:$strides, QNN_StepsAttr:$dilations, QNN_PaddingAttr:$padding,
    DefaultValuedAttr<QNN_IntAttr, "1">:$groups, QNN_LayoutAttr:$layout,
    DefaultValuedStrAttr<StrAttr, "OHWI">:$kernel_layout);

def QNN_Conv2DOp : QNN_ContractionOp<"conv2d", QNN_ConvolutionAttrs> {
  let summary = "Two-dimensional convolution";
  let description = [{
    `layout` is NHWC or NCHW. `kernel_layout` is OHWI, HWIO, OIHW, HWOI, IHWO or
    IOHW, where O counts all output channels and I the input channels of one
    group. Padding holds the input zero point. The input zero point is one value
    or one per input channel; the weights', one or one per output channel.
  }];
}

def QNN_Conv2DTransposeOp : QNN_ContractionOp<"conv2d_transpose",
    !con(QNN_ConvolutionAttrs,
         (ins QNN_ArrayAttr<2, "{0, 0}">:$output_padding))> {
  let summary = "Transposed two-dimensional convolution";
  let description = [{
    Input position `i` and tap `k` land on `i * stride + k * dilation - front`.
    An axis has `(in - 1) * stride + (k - 1) * dilation + 1 - front - back +
    output_padding` results. In `kernel_layout`, I counts all input channels and
    O the output channels of one group. Zero points are as in `qnn.conv2d`.
  }];
}

def QNN_DenseOp : QNN_ContractionOp<"dense"> {
  let summary = "Fully connected layer";
  let description = [{
    `[..., M, K]` by weights `[N, K]` gives `[..., M, N]`. The input zero point
    is one value or one per row (M); the weights', one or one per column (N).
  }];
}

def QNN_BatchMatMulOp : QNN_ContractionOp<"batch_matmul"> {
  let summary = "Matrix product with broadcast batch dimensions";
  let description = [{
    `[..., M, K]` by `[..., K, N]` gives `[..., M, N]`. Both have rank 2 or
    more. Zero points are as in `qnn.dense`.
  }];
}

#endif // QNN_DIALECT_QNN_IR_CONTRACTIONOPS_TD
