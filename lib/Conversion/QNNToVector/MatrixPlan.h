//===- MatrixPlan.h - Tiles and bands of a contraction --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_MATRIXPLAN_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_MATRIXPLAN_H

#include "Contraction.h"

namespace mlir::qnn::tuned {

/// How the matrix kernel divides one axis of the output image.
struct PlannedAxis {
  /// The pixels of a register tile, and of a band of such tiles.
  int64_t tile = 1;
  int64_t band = 1;
  /// Only every `sampling`th input position is staged.
  int64_t sampling = 1;
  /// Elements, in what the tiles read, between outputs and between taps.
  int64_t outputStride = 0;
  int64_t tapStride = 0;
  /// The positions that a band stages.
  int64_t staged = 1;
};

/// The matrix kernel copies the input of one band of output pixels to scratch,
/// padded and encoded for the dot. It then goes over the band once for each
/// block of output channels, a tile of accumulators at a time.
struct MatrixPlan {
  int64_t getTileRows() const { return y.tile * x.tile; }
  int64_t getBandTiles() const;
  int64_t getBandPatches() const {
    return ceilDiv(y.band, patchSize) * ceilDiv(x.band, patchSize);
  }
  bool isWinograd() const { return patchSize > 1; }
  /// The accumulators of one patch and channel.
  int64_t getPoints() const {
    return isWinograd() ? (patchSize + 2) * (patchSize + 2) : 1;
  }
  /// Dots for one accumulator.
  int64_t getSteps() const { return tapRows * runs * runSteps; }

  Dot dot;
  /// Over 1 for the Winograd kernel, whose tiles count square patches of this
  /// size and whose steps are those of one point.
  int64_t patchSize = 1;
  PlannedAxis y, x;
  /// False when tiles can read the input as it is.
  bool isStaged = true;
  /// Elements between staged pixels, and between staged rows.
  int64_t pixelStride = 0;
  int64_t rowStride = 0;

  /// A window is `tapRows` times `runs` runs of consecutive elements.
  int64_t tapRows = 1;
  int64_t runs = 1;
  int64_t runSteps = 1;

  /// The registers and channels of a block, and the blocks of a group.
  int64_t vectors = 1;
  int64_t blockChannels = 0;
  int64_t blocks = 1;

  /// The type in which weights are kept. It is narrower than the dot's where
  /// memory costs more than extending them.
  Type packedType;
  /// While a band goes over one block, it prefetches the next block's weights,
  /// this many with each step. 0 for none.
  int64_t prefetchStep = 0;
  double cycles = 0;
};

/// Chooses the algorithm, the dot and the sizes by a cost model.
MatrixPlan planMatrix(const Contraction &contraction, const TargetHooks &hooks,
                      double epilogueInstructions);

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_MATRIXPLAN_H
