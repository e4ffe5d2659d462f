//===- Passes.td - The bridge from quantized types ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_CONVERSION_QUANTTOQNN_PASSES_TD
#define QNN_CONVERSION_QUANTTOQNN_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertQuantToQNNPass : Pass<"convert-quant-to-qnn"> {
  let summary = "Turn `!quant.uniform` types and casts into qnn ops";
  let description = [{
    `quant.qcast` becomes `qnn.quantize`, followed by `qnn.clamp` if the type has
    a narrow range, and `quant.dcast` becomes `qnn.dequantize`. Scales are
    rounded to f32. Types may be per tensor, per axis, or blocked along one axis.

    Functions, control flow and upstream ops then use the storage types, and
    per-tensor arguments and results get `qnn.scale` and `qnn.zero_point`. Ops of
    other dialects keep their types, with `quant.scast` around them.
  }];
  let options = [
    Option<"convention", "convention", "std::string", [{"onnx"}],
           "How `quant.qcast` rounds ties: to even for onnx, away from zero for "
           "tflite, litert, tvm_upward and tvm_tonearest">
  ];
  let dependentDialects = ["::mlir::qnn::QNNDialect"];
}

#endif // QNN_CONVERSION_QUANTTOQNN_PASSES_TD
