//===- Passes.td - Steps before tuned kernels -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_TRANSFORMS_FUSION_PASSES_TD
#define QNN_DIALECT_QNN_TRANSFORMS_FUSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def QNNCheapenPass : Pass<"qnn-cheapen"> {
  let summary = "Replace 8-bit arithmetic by cheaper forms that are proved equal";
  let description = [{
    An 8-bit `qnn.add`, `qnn.sub` or `qnn.requantize` with constant parameters
    has at most 65,536 distinct inputs. The pass evaluates them all, and looks
    for integers with which `(a * p + b * q + c) >> n`, saturated, gives the same
    results. An op for which there are none stays as it is.
  }];
  let options = [
    Option<"avoidFloats", "avoid-floats", "bool", "false",
           "Also look for such a form of the product in ONNX's `qnn.mul`, which "
           "is slower than floats in hardware">
  ];
  let dependentDialects = ["::mlir::qnn::QNNDialect"];
}

def QNNFusePass : Pass<"qnn-fuse"> {
  let summary = "Group anchors and elementwise ops into qnn.fused regions";
  let description = [{
    Runs after `qnn-expand`. A region has at most one anchor, a contraction or a
    pooling, and elementwise ops of the anchor's shape. Only its last op has
    users outside it. The ops that narrow an anchor's accumulator always stay
    with that anchor, so no wide tensor passes between two layers.
  }];
  let dependentDialects = ["::mlir::qnn::QNNDialect"];
}

#endif // QNN_DIALECT_QNN_TRANSFORMS_FUSION_PASSES_TD
