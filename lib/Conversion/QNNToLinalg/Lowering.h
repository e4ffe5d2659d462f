//===- Lowering.h - The parts of the portable lowering --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOLINALG_LOWERING_H
#define QNN_LIB_CONVERSION_QNNTOLINALG_LOWERING_H

#include "QNN/Dialect/QNN/Emit/TensorBuilder.h"
#include "QNN/Dialect/QNN/IR/QNN.h"

namespace mlir::qnn::to_linalg {

void populateAttentionPatterns(RewritePatternSet &patterns);
void populateBlockWeightsPatterns(RewritePatternSet &patterns);
void populateContractionPatterns(RewritePatternSet &patterns);
void populatePrimitivePatterns(RewritePatternSet &patterns);

/// The same bits as an `arith.constant`, which must be signless.
Value createSignlessConstant(OpBuilder &builder, ConstantOp op);

} // namespace mlir::qnn::to_linalg

#endif // QNN_LIB_CONVERSION_QNNTOLINALG_LOWERING_H
