//===- TileStep.h - One step of a register tile ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_TILES_TILESTEP_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_TILES_TILESTEP_H

#include "Builder/Kernel.h"

namespace mlir::qnn::tuned {

/// Runs of up to this many steps are not worth a loop.
inline constexpr int64_t kMostUnrolledSteps = 3;

/// What a register tile multiplies.
struct TileOperands {
  Array activations;
  /// Where each row's activations are, counted from the first row's.
  SmallVector<int64_t> rowOffsets;
  /// For each step, a register for each vector of the tile.
  Array weights;
  /// If not 0, the weights of two steps are this far apart, and not aligned.
  Size unpackedStride = 0;
  /// Unless the step is 0, `multiplyRun` prefetches from the weights' array: at
  /// the start, and this many elements further for each step.
  Index prefetchStart = 0;
  int64_t prefetchStep = 0;
};

/// Adds one step to the accumulators, which are in the order that
/// `TargetHooks::rearrangeSums` gives.
SmallVector<Value> multiplyStep(Kernel &kernel, const Dot &dot,
                                SmallVector<Value> accumulators,
                                const TileOperands &operands,
                                const Index &firstActivation,
                                const Index &firstWeight);

/// Adds `steps` steps whose activations and weights follow each other.
SmallVector<Value> multiplyRun(Kernel &kernel, const Dot &dot,
                               SmallVector<Value> accumulators,
                               const TileOperands &operands,
                               const Index &firstActivation,
                               const Index &firstWeight, const Size &steps);

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_TILES_TILESTEP_H
