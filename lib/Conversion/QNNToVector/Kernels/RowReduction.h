//===- RowReduction.h - Reductions of the last dimension ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_ROWREDUCTION_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_ROWREDUCTION_H

#include "Kernels/KernelKind.h"

namespace mlir::qnn::tuned {

/// Why `tensor` is not worth transposing in registers, or cannot be.
llvm::Error checkTransposable(Value tensor, const Layer &layer);

/// Each lane takes one row, so sums keep their order, and their bits.
struct RowReduction {
  /// `op` has one result in use.
  static llvm::Expected<RowReduction> describe(Operation *op,
                                               const Layer &layer);

  /// Stores a register of results, from `row` on.
  void emit(Kernel &kernel, const Index &row) const;

  linalg::GenericOp op;
  OpResult result;
  Size rows, length;
  double cycles;
};

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_ROWREDUCTION_H
