//===- Passes.td - The portable lowering ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_CONVERSION_QNNTOLINALG_PASSES_TD
#define QNN_CONVERSION_QNNTOLINALG_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertQNNToLinalgPass : Pass<"convert-qnn-to-linalg"> {
  let summary = "Lower every qnn op to linalg, tensor, arith and math";
  let description = [{
    Runs `qnn-inline-fused`, `qnn-expand` and `qnn-expand-zero-points`, and then
    lowers the primitives. Sizes may be dynamic. Unsigned tensors keep their
    types at the edges, through `tensor.bitcast`.
  }];
  let options = [
    Option<"expandZeroPoints", "expand-zero-points", "bool", "true",
           "Expand contractions into four terms; if false, subtract the zero "
           "points inside their loops">,
    Option<"dotWidth", "dot-width", "int64_t", "1",
           "Pad each expanded reduction to a multiple of this length">,
    Option<"useTables", "use-tables", "bool", "true",
           "Look activations up, as in `qnn-expand`">
  ];
  let dependentDialects = ["::mlir::qnn::QNNDialect"];
}

def QNNStripSignednessPass : Pass<"qnn-strip-signedness"> {
  let summary = "Make unsigned types signless, for upstream bufferization";
  let description = [{
    Changes function signatures, control flow and upstream ops, and removes the
    `tensor.bitcast` ops that this leaves with nothing to do. A `qnn.constant`
    becomes an `arith.constant`. Ops of other dialects keep their types, with
    casts around them.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::tensor::TensorDialect"];
}

#endif // QNN_CONVERSION_QNNTOLINALG_PASSES_TD
