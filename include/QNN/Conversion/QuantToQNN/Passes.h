//===- Passes.h - The bridge from quantized types -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_CONVERSION_QUANTTOQNN_PASSES_H
#define QNN_CONVERSION_QUANTTOQNN_PASSES_H

#include "QNN/Dialect/QNN/IR/QNN.h"
#include "mlir/Pass/Pass.h"

namespace mlir::qnn {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "QNN/Conversion/QuantToQNN/Passes.h.inc"

/// Rewrites `quant.qcast` and `quant.dcast`, keeping their types by
/// `quant.scast`.
void populateQuantToQNNPatterns(RewritePatternSet &patterns,
                                Convention convention = Convention::ONNX);

} // namespace mlir::qnn

#endif // QNN_CONVERSION_QUANTTOQNN_PASSES_H
