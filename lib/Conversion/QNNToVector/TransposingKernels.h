//===- TransposingKernels.h - Kernels for upstream ops --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_TRANSPOSINGKERNELS_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_TRANSPOSINGKERNELS_H

#include "Kernel.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

/// Two kinds of linalg ops that LLVM leaves scalar, because vectors only help
/// once the data is transposed in registers. Each function replaces `op` by a
/// kernel if it can, and otherwise leaves it alone.
namespace mlir::qnn::tuned {

/// A reduction along the last dimension. Each lane takes one row, so sums keep
/// their order, and their bits.
void convertRowReduction(linalg::GenericOp op, const TargetHooks &hooks,
                         KernelLibrary &library);

/// A transpose that moves the last dimension.
void convertTranspose(linalg::TransposeOp op, const TargetHooks &hooks,
                      KernelLibrary &library);

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_TRANSPOSINGKERNELS_H
