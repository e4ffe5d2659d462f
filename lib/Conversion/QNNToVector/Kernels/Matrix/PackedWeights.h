//===- PackedWeights.h - Weights in the order of use ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_MATRIX_PACKEDWEIGHTS_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_MATRIX_PACKEDWEIGHTS_H

#include "Kernels/Tiles/TilePlan.h"

namespace mlir::qnn::tuned {

/// A contraction's weights as [batch][group][block][step][channel][depth], with
/// zeros for padding. Constants are packed now, other weights at run time.
struct PackedWeights {
  PackedWeights(Kernel &kernel, const Contraction &contraction,
                const TilePlan &plan);

  Array weights;
  /// What was taken from each output channel's stored weights to make them fit.
  SmallVector<int32_t> offsets;
  /// The sums of the packed weights, as [batch][group][block][channel]. Null
  /// when `Contraction::weightSums` has them.
  Array sums;
  /// Whether each block's last column, which no channel needs, sums the window.
  bool sumsWindows = false;

  /// With a limited dot, extra steps multiply what the target has split off.
  /// These are their weights, the offsets of their activations in a window, and
  /// the first of them for each vector of each block. Null if there are none.
  Array extraWeights, extraOffsets, firstExtraSteps;
};

/// Extra steps for each ordinary one, judged by the first blocks.
double estimateShareOfExtraSteps(const Contraction &contraction,
                                 const TilePlan &plan,
                                 const TargetHooks &hooks);

/// One register for each step: 1 where a window has an element, else 0.
Array addWindowMask(Kernel &kernel, const Contraction &contraction,
                    const TilePlan &plan);

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_MATRIX_PACKEDWEIGHTS_H
