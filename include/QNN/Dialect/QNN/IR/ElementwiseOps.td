//===- ElementwiseOps.td - Arithmetic and activations ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_IR_ELEMENTWISEOPS_TD
#define QNN_DIALECT_QNN_IR_ELEMENTWISEOPS_TD

include "QNN/Dialect/QNN/IR/QNNBase.td"

def QNN_BiasAddOp : QNN_Op<"bias_add", [AllTypesMatch<["input", "result"]>,
                                        AllElementTypesMatch<["input", "bias"]>]> {
  let summary = "Adds a vector along one axis of an accumulator";
  let arguments = (ins QNN_AccumulatorTensor:$input,
                       1DTensorOf<[I32, I64, F32]>:$bias, QNN_AxisAttr:$axis);
  let results = (outs QNN_AccumulatorTensor:$result);
  let assemblyFormat =
      "$input `,` $bias attr-dict `:` type($input) `,` type($bias)";
}

// Operands broadcast as in NumPy. Parameters are per tensor.
class QNN_BinaryOp<string mnemonic> : QNN_Op<mnemonic> {
  let arguments = (ins QNN_QuantizedTensor:$lhs, QNN_QuantizedTensor:$rhs,
                       QNN_Scale:$lhs_scale, QNN_ZeroPoint:$lhs_zero_point,
                       QNN_Scale:$rhs_scale, QNN_ZeroPoint:$rhs_zero_point,
                       QNN_Scale:$output_scale,
                       QNN_ZeroPoint:$output_zero_point,
                       QNN_ConventionAttr:$convention);
  let results = (outs QNN_QuantizedTensor:$result);
  let assemblyFormat = "$lhs" # QNN_PairFormat<"from", "lhs_">.format #
      "`,` $rhs" # QNN_PairFormat<"from", "rhs_">.format #
      QNN_PairFormat<"to", "output_">.format #
      "$convention attr-dict `:` type($lhs) `,` type($rhs) `->` type($result)";
}

def QNN_AddOp : QNN_BinaryOp<"add"> {
  let summary = "Quantized addition";
  let description = [{
    The `onnx` formula is not symmetric, and the op never swaps its operands.
  }];
}

def QNN_SubOp : QNN_BinaryOp<"sub"> {
  let summary = "Quantized subtraction";
  let description = [{
    `onnx` dequantizes, subtracts in f32 and quantizes.
  }];
}

def QNN_MulOp : QNN_BinaryOp<"mul"> {
  let summary = "Quantized multiplication";
}

def QNN_PReluOp : QNN_BinaryOp<"prelu"> {
  let summary = "Multiplies the negative elements of `lhs` by `rhs`";
}

def QNN_ClampOp : QNN_Op<"clamp", [AllTypesMatch<["input", "result"]>]> {
  let summary = "Limits stored integers to a range";
  let arguments = (ins QNN_IntegerTensor:$input, QNN_IntAttr:$min,
                       QNN_IntAttr:$max);
  let results = (outs QNN_IntegerTensor:$result);
  let assemblyFormat = "$input `,` $min `,` $max attr-dict `:` type($input)";
}

def QNN_ActivationOp : QNN_RealUnaryOp<"activation", (ins
    QNN_ActivationKindAttr:$kind, DefaultValuedAttr<F32Attr, "0.0f">:$alpha,
    DefaultValuedAttr<F32Attr, "0.0f">:$beta), "$kind"> {
  let summary = "Applies a named function to each real value";
  let description = [{
    `clip` limits to `[alpha, beta]`; `hardsigmoid` is `alpha * x + beta` limited
    to `[0, 1]`; `elu` and `leaky_relu` scale their negative side by `alpha`.
  }];
}

def QNN_LookupOp : QNN_Op<"lookup", [AllShapesMatch<["input", "result"]>,
                                     AllElementTypesMatch<["table", "result"]>]> {
  let summary = "Replaces each element by its entry in a table";
  let description = [{
    The index is the element's bits read as unsigned, so -1 takes the last
    entry. The table has 256 entries, or 65536 for a 16-bit input.
  }];
  let arguments = (ins QNN_QuantizedTensor:$input, AnyRankedTensor:$table);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $input `,` $table attr-dict `:` type($input) `,` type($table) `->`
    type($result)
  }];
}

#endif // QNN_DIALECT_QNN_IR_ELEMENTWISEOPS_TD
