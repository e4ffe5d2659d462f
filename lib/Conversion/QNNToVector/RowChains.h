//===- RowChains.h - Ops that treat each row alone ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_ROWCHAINS_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_ROWCHAINS_H

#include "QNN/Dialect/QNN/IR/QNN.h"
#include "QNN/Dialect/QNN/IR/SizeAnalysis.h"

namespace mlir::qnn::tuned {

/// The reductions of rows, the elementwise regions and the reshapes that serve
/// only `last`, and pass each row on to the same row: a norm or a softmax. They
/// are in order, and end in `last`. Without a reduction there are none.
SmallVector<Operation *> findRowChain(FusedOp last, SizeAnalysis &sizes);

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_ROWCHAINS_H
