//===- Bands.h - Goes over bands, and stages their input ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_TILES_BANDS_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_TILES_BANDS_H

#include "TilePlan.h"

namespace mlir::qnn::tuned {

/// Where a band of output pixels lies.
struct Band {
  Index batch, group;
  /// Its first output pixel, counted within its phase; as its windows count it;
  /// and in the whole image, with the rows of earlier images.
  Index y, x;
  Index windowY, windowX;
  Index resultY, resultX;
  /// Its pixels, which along a fixed axis are the plan's.
  Index height, width;
};

/// The blocks of a group.
inline Size countBlocks(const Contraction &contraction, const TilePlan &plan) {
  return contraction.width.ceilDiv(plan.blockChannels * plan.panelBlocks) *
         plan.panelBlocks;
}

/// A block's first channel in its group. If the channels are open, the last
/// block runs over them.
inline Index placeBlock(VectorBuilder &b, const Contraction &contraction,
                        const TilePlan &plan, const Index &block) {
  if (contraction.width.isOpen())
    return block * plan.blockChannels;
  return b.placePiece(b.div(block, plan.panelBlocks),
                      plan.blockChannels * plan.panelBlocks,
                      contraction.width) +
         b.rem(block, plan.panelBlocks) * plan.blockChannels;
}

/// The plan's own number is for the greatest depth.
inline Size getRunSteps(const Contraction &contraction, const TilePlan &plan) {
  return contraction.depth.isOpen()
             ? contraction.depth.ceilDiv(plan.dot.getDepth())
             : plan.runSteps;
}

/// Makes a task of each block of each band. `prepare` runs before the first
/// block of a band that a call reaches, and `compute` for every block.
void forEachBlock(Kernel &kernel, const Contraction &contraction,
                  const TilePlan &plan,
                  function_ref<void(const Band &)> prepare,
                  function_ref<void(const Band &, const Index &)> compute);

/// Writes what `band` reads, padded and encoded, to `scratch` with the strides
/// of `plan`. Stores go up to one register past what they mean to write.
void stageBand(Kernel &kernel, const Contraction &contraction,
               const TilePlan &plan, const Band &band, const Array &scratch);

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_TILES_BANDS_H
