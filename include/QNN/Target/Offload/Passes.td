//===- Passes.td - Passes for any accelerator -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TARGET_OFFLOAD_PASSES_TD
#define QNN_TARGET_OFFLOAD_PASSES_TD

include "mlir/Pass/PassBase.td"

def InlineOffloadedPass : Pass<"qnn-inline-offloaded", "::mlir::ModuleOp"> {
  let summary = "Puts outlined accelerator regions back into their callers";
  let description = [{
    Inlines each function that has a `qnn.target`, so that a partitioned module
    runs on the CPU with the bits it had before.
  }];
}

#endif // QNN_TARGET_OFFLOAD_PASSES_TD
