//===- TilePlan.h - Register tiles and bands, and their cost --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_TILES_TILEPLAN_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_TILES_TILEPLAN_H

#include "Kernels/KernelKind.h"

namespace mlir::qnn::tuned {

/// How a tiled kernel divides one axis of the output image.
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
  /// Where taps lie further apart than a band is long, it stages a piece for
  /// each tap, and not the gaps between them.
  int64_t pieces = 1;
};

/// A tiled kernel copies the input of one band of output pixels to scratch,
/// padded and encoded for the dot. It then goes over the band once for each
/// block of output channels, a tile of accumulators at a time. Along an open
/// axis, the last band is shorter, and narrower tiles take what is left of it.
struct TilePlan {
  int64_t getTileRows() const { return y.tile * x.tile; }
  /// Dots for one accumulator.
  int64_t getSteps() const { return tapRows * runs * runSteps; }

  Dot dot;
  PlannedAxis y, x;
  int64_t bandTiles = 1;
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
  /// If not 0, the weights are packed for another variant's blocks, which are
  /// panels of this many channels. Each holds `panelBlocks` blocks side by
  /// side.
  int64_t panel = 0;
  int64_t panelBlocks = 1;

  /// The type in which weights are kept. It is narrower than the dot's where
  /// memory costs more than extending them.
  Type packedType;
  /// While a band goes over one block, it prefetches the next block's weights,
  /// this many with each step. 0 for none.
  int64_t prefetchStep = 0;
  /// The tiles that do so, of which any others repeat the last.
  int64_t prefetchingTiles = 0;
  double cycles = 0;
  int64_t scratchBytes = 0;
};

/// The output channel, counted over all groups, of each column of the blocks of
/// one batch; -1 for padding.
SmallVector<int64_t> getColumnChannels(const Contraction &contraction,
                                       const TilePlan &plan,
                                       const Machine &machine);

/// A plan that lacks only `emit`.
KernelPlan describePlan(StringRef kind, const Layer &layer,
                        const TilePlan &plan);

/// Searches tiles and bands. A kind of kernel says what its tiles cost.
class TilePlanner {
public:
  virtual ~TilePlanner() = default;

protected:
  TilePlanner(const Layer &layer, const PlanSettings &settings, const Dot &dot);

  /// Chooses among tiles within `rows` by `columns`, and fails only if a forced
  /// one is not among them, or none divides the plan's panel.
  LogicalResult chooseTile(int64_t rows, int64_t columns);
  /// Chooses among bands that are multiples of the steps.
  void chooseBand(int64_t rowStep, int64_t columnStep);
  void planPrefetch();
  /// What shows of cycles that are spent on loops and loads.
  double expose(double overhead) const;
  /// The cycles of one step of a tile.
  double estimateStep(int64_t rows, int64_t vectors) const;

  virtual double estimateTile(int64_t rows, int64_t vectors) const = 0;
  /// 0 if the band holds no whole tile.
  virtual int64_t countBandTiles() const = 0;
  virtual int64_t getBandBytes() const;

  TilePlan plan;
  const Contraction &c;
  /// The sizes that are planned for: the greatest, within reason.
  int64_t batches, imageRows, imageColumns;
  const Machine &machine;
  double epilogueInstructions;
  /// The sets of weights and accumulators that a tile goes through in turn.
  int64_t points = 1;
  double cyclesPerStagedRegister = 1.5;
  /// A band stays within this, which suits the first-level cache and keeps the
  /// arena small, unless its weights are larger still.
  int64_t usualBandBytes = 24 << 10;

private:
  int64_t getBlockBytes(int64_t vectors) const {
    return points * plan.getSteps() * vectors * machine.lanes *
           plan.dot.getDepth() * getElementBytes(plan.packedType);
  }
  int64_t countEvictedRows(int64_t rows) const;
  double estimateBands() const;
  void weighLeastSizes();
  void setBand(int64_t rows, int64_t columns);

  const PlanSettings &settings;
};

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_TILES_TILEPLAN_H
