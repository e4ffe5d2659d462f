//===- Passes.td - The bridge to TOSA -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_CONVERSION_QNNTOTOSA_PASSES_TD
#define QNN_CONVERSION_QNNTOTOSA_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertQNNToTosaPass : Pass<"convert-qnn-to-tosa"> {
  let summary = "Lower qnn ops to TOSA's integer ops, with the same bits";
  let description = [{
    Expands each op as `qnn-expand` does and converts the primitives. An op whose
    bits TOSA's integer profile cannot give is an error that says why. Unsigned
    tensors keep their types at the edges, through `tensor.bitcast`.
  }];
  let options = [
    Option<"allowPartial", "allow-partial", "bool", "false",
           "Leave what TOSA cannot express as qnn primitives and upstream ops, "
           "with a remark instead of an error">
  ];
  let dependentDialects = ["::mlir::qnn::QNNDialect", "::mlir::tosa::TosaDialect"];
}

#endif // QNN_CONVERSION_QNNTOTOSA_PASSES_TD
