//===- QuantizationOps.td - Ops that change quantization ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_IR_QUANTIZATIONOPS_TD
#define QNN_DIALECT_QNN_IR_QUANTIZATIONOPS_TD

include "QNN/Dialect/QNN/IR/QNNBase.td"

def QNN_QuantizeOp : QNN_Op<"quantize"> {
  let summary = "Rounds floats to quantized integers";
  let description = [{
    `onnx`: `sat(rne(f32(x / s)) + z)`. Others: `sat(rnd(f32(x / s)) + z)`.
    NaN gives the type's minimum. With a `block_size`, parameters have the
    input's rank, and each covers that many elements along `axis`.
  }];
  let arguments = (ins QNN_FloatTensor:$input, QNN_Scale:$scale,
                       QNN_ZeroPoint:$zero_point,
                       QNN_ConventionAttr:$convention, QNN_AxisAttr:$axis,
                       DefaultValuedAttr<QNN_IntAttr, "0">:$block_size);
  let results = (outs QNN_IntegerTensor:$result);
  let assemblyFormat = "$input" # QNN_PairFormat<"to", "">.format #
      "$convention" # QNN_TypesFormat<>.format;
}

def QNN_DequantizeOp : QNN_Op<"dequantize"> {
  let summary = "Gives the real values of quantized integers";
  let description = [{
    `f32(float(x - z) * s)`. Blocks are as in `qnn.quantize`.
  }];
  let arguments = (ins QNN_IntegerTensor:$input, QNN_Scale:$scale,
                       QNN_ZeroPoint:$zero_point, QNN_AxisAttr:$axis,
                       DefaultValuedAttr<QNN_IntAttr, "0">:$block_size);
  let results = (outs QNN_FloatTensor:$result);
  let assemblyFormat = "$input" # QNN_PairFormat<"from", "">.format #
      QNN_TypesFormat<>.format;
}

def QNN_DynamicQuantizeOp : QNN_Op<"dynamic_quantize"> {
  let summary = "Quantizes to uint8 with parameters taken from the data";
  let description = [{
    ONNX's DynamicQuantizeLinear.
  }];
  let arguments = (ins QNN_FloatTensor:$input);
  let results = (outs RankedTensorOf<[UI8]>:$result, 0DTensorOf<[F32]>:$scale,
                      0DTensorOf<[I32]>:$zero_point);
  let assemblyFormat = "$input attr-dict `:` functional-type(operands, results)";
}

class QNN_SimulatedOp<string mnemonic, string keyword> : QNN_Op<mnemonic,
    [AllTypesMatch<["input", "result"]>]> {
  let arguments = (ins QNN_FloatTensor:$input, QNN_Scale:$scale,
                       QNN_ZeroPoint:$zero_point, TypeAttr:$storage_type,
                       QNN_AxisAttr:$axis);
  let results = (outs QNN_FloatTensor:$result);
  let assemblyFormat = "$input" # QNN_PairFormat<keyword, "">.format #
      "`as` $storage_type attr-dict `:` type($input)";
}

def QNN_SimulatedQuantizeOp : QNN_SimulatedOp<"simulated_quantize", "to"> {
  let summary = "Quantizes, keeping the integers in floats";
}

def QNN_SimulatedDequantizeOp
    : QNN_SimulatedOp<"simulated_dequantize", "from"> {
  let summary = "Dequantizes integers that are held in floats";
}

def QNN_RequantizeOp : QNN_Op<"requantize"> {
  let summary = "Moves integers to another scale, zero point and type";
  let description = [{
    Multiplies `x - zx` by `r = sx * sw / sy`, rounds, adds `zy` and saturates.

    - `tflite`: `r` is computed in double, but for the product
      (`single_product`) or all of it (`single`). The rounding is `twice` of
      `qnn.rescale`; an i64 input takes a 16-bit multiplier and `upward`.
    - `litert`: `rnd((x - zx) * r)` in double. Other ops treat it as `tflite`.
    - `onnx`: `rne(f32(float(x - zx) * r))` with `r` all in f32.
    - `tvm_upward`, `tvm_tonearest`: one rounding of the 64-bit product.
  }];
  let arguments = (ins QNN_IntegerTensor:$input, QNN_Scale:$input_scale,
                       QNN_ZeroPoint:$input_zero_point,
                       Optional<QNN_Scale>:$weight_scale,
                       QNN_Scale:$output_scale,
                       QNN_ZeroPoint:$output_zero_point,
                       QNN_ConventionAttr:$convention, QNN_AxisAttr:$axis,
                       DefaultValuedAttr<QNN_PrecisionAttr,
                                         "Precision::Double">:$precision);
  let results = (outs QNN_IntegerTensor:$result);
  let assemblyFormat = "$input" # QNN_PairFormat<"from", "input_">.format #
      "(`weight_scale` `(` " # QNN_ScaleFormat<"weight_scale">.format #
      "^ `)`)?" # QNN_PairFormat<"to", "output_">.format #
      "$convention (`precision` $precision^)?" # QNN_TypesFormat<>.format;
}

#endif // QNN_DIALECT_QNN_IR_QUANTIZATIONOPS_TD
