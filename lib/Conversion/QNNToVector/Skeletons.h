//===- Skeletons.h - The loop nests that targets share --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_SKELETONS_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_SKELETONS_H

#include "Epilogue.h"
#include "MatrixPlan.h"

namespace mlir::qnn::tuned {

KernelSummary emitMatrixKernel(Kernel &kernel, const Contraction &contraction,
                               const MatrixPlan &plan, Epilogue &epilogue);
KernelSummary emitWinogradKernel(Kernel &kernel, const Contraction &contraction,
                                 const MatrixPlan &plan, Epilogue &epilogue);

/// Whether `emitDepthwiseKernel` covers the contraction.
bool isDepthwise(const Contraction &contraction, const Epilogue &epilogue);
KernelSummary emitDepthwiseKernel(Kernel &kernel,
                                  const Contraction &contraction,
                                  Epilogue &epilogue);

/// `pool` is a `qnn.max_pool` or `qnn.sum_pool` in NHWC.
KernelSummary emitPoolKernel(Kernel &kernel, Operation *pool,
                             Epilogue &epilogue);

KernelSummary emitElementwiseKernel(Kernel &kernel, Epilogue &epilogue);

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_SKELETONS_H
