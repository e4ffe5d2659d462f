//===- Passes.td - Passes that only warn ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_TRANSFORMS_CHECKS_PASSES_TD
#define QNN_DIALECT_QNN_TRANSFORMS_CHECKS_PASSES_TD

include "mlir/Pass/PassBase.td"

def CheckAccumulatorsPass : Pass<"qnn-check-accumulators"> {
  let summary = "Warns of i32 accumulators that some input overflows";
  let description = [{
    Looks at each contraction with constant weights and weight zero points, and
    the constant biases added to it. It takes every input element to be at the
    worse end of its type, and an input zero point that is not one constant to
    be at the other end. An accumulator that overflows wraps, on every engine.
  }];
}

#endif // QNN_DIALECT_QNN_TRANSFORMS_CHECKS_PASSES_TD
