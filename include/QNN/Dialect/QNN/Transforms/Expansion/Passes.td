//===- Passes.td - Passes that spell out arithmetic -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_TRANSFORMS_EXPANSION_PASSES_TD
#define QNN_DIALECT_QNN_TRANSFORMS_EXPANSION_PASSES_TD

include "mlir/Pass/PassBase.td"

class QNN_ExpansionPass<string name> : Pass<name> {
  let dependentDialects = ["::mlir::qnn::QNNDialect"];
}

def QNNExpandPass : QNN_ExpansionPass<"qnn-expand"> {
  let summary = "Expand each framework's arithmetic into primitives";
  let description = [{
    Leaves only constants, contractions, `bias_add`, `rescale`, `narrow`,
    `clamp`, `lookup`, `max_pool`, `sum_pool`, `pad` and upstream ops, none of
    which has a convention. Multipliers, shifts and tables are computed now from
    constant scales, and by the program from others.

    TFLite's 8-bit `rsqrt` and its 16-bit table kernels need constant scales and
    zero points; without them the pass reports an error.
  }];
  let options = [
    Option<"useTables", "use-tables", "bool", "true",
           "Look activations up; if false, compute those whose arithmetic gives "
           "the same bits for every input">
  ];
}

def QNNExpandZeroPointsPass : QNN_ExpansionPass<"qnn-expand-zero-points"> {
  let summary = "Take the zero points out of contractions";
  let description = [{
    Rewrites `sum (x - zx) * (w - zw)` as
    `sum(x * w) - zw * sum(x) - zx * sum(w) + K * zx * zw`. A term whose zero
    point is 0 is not emitted. The terms that depend on constants alone become a
    bias, which merges with the constant biases after it.
  }];
  let options = [
    Option<"dotWidth", "dot-width", "int64_t", "1",
           "Pad each reduction with zeros to a multiple of this length">
  ];
}

def QNNApproximateMathPass : QNN_ExpansionPass<"qnn-approximate-math"> {
  let summary = "Give float functions the same bits on every target";
  let description = [{
    Expands f32 `qnn.activation` and `qnn.softmax`, and replaces f32 `math`
    functions by fixed sequences of IEEE operations that need no libm.
    `math.sqrt`, `math.absf`, `math.copysign` and `math.fma` are exact, and stay.
  }];
}

def QNNEmulateFmaPass : QNN_ExpansionPass<"qnn-emulate-fma"> {
  let summary = "Compute f32 `math.fma` exactly without the instruction";
  let description = [{
    Some frameworks' formulas fuse a multiplication and an addition. A target
    with no such instruction would call libm; this gives the same bits in f64.
  }];
}

def QNNInlineFusedPass : QNN_ExpansionPass<"qnn-inline-fused"> {
  let summary = "Replace each `qnn.fused` by its body";
}

#endif // QNN_DIALECT_QNN_TRANSFORMS_EXPANSION_PASSES_TD
