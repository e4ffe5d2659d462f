//===- WinogradPlan.cpp - Where Winograd is exact, and its cost -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "WinogradKernel.h"
#include "WinogradTransforms.h"

#include <cmath>

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

static constexpr int64_t kFewestPixelsAgainstBytes = 512;
static constexpr double kCyclesPerPoint = 5;
/// With the transform of a window of 6 by 6.
static constexpr double kCyclesPerLargeStagedRegister = 2.5;
/// The instructions that turn sums into one result: some, and more for each
/// pixel of the patch's side.
static constexpr double kTransformInstructions = 8;
static constexpr double kTransformInstructionsPerSize = 2;
/// The share of them that shows on a core that `runsFarAhead`.
static constexpr double kExposedTransform = 0.6;
/// Wider tiles were measured to hide none.
static constexpr int64_t kMostHiddenVectors = 4;
static constexpr int64_t kShortTileRows = 6;

namespace {
class WinogradPlanner : TilePlanner {
public:
  WinogradPlanner(const Layer &layer, const PlanSettings &settings,
                  const Dot &dot, int64_t size)
      : TilePlanner(layer, settings, dot), size(size) {
    plan.runSteps = ceilDiv(c.inputChannels, dot.getDepth());
    points = countPoints(size);
    // A band also holds the points of its windows and of their sums.
    usualBandBytes *= 2;
    if (size == 4)
      cyclesPerStagedRegister = kCyclesPerLargeStagedRegister;
  }

  std::optional<TilePlan> run() {
    // The patches of a tile need not form a rectangle.
    int64_t patches = ceilDiv(imageRows, size) * ceilDiv(imageColumns, size);
    std::optional<TilePlan> best;
    // A tall tile needs a large band, which may fit the image badly.
    for (int64_t rows : {patches, std::min(patches, kShortTileRows)}) {
      if (failed(chooseTile(1, rows)))
        continue;
      chooseBand(size, size);
      if (std::isfinite(plan.cycles) && (!best || plan.cycles < best->cycles)) {
        planPrefetch();
        best = plan;
      }
      if (plan.getTileRows() <= kShortTileRows)
        break;
    }
    return best;
  }

private:
  double estimateTile(int64_t rows, int64_t vectors) const override {
    double perPoint = real(plan.getSteps()) * estimateStep(rows, vectors) +
                      expose(real(rows * vectors) + kCyclesPerPoint);
    double perResult = epilogueInstructions + kTransformInstructions +
                       kTransformInstructionsPerSize * real(size);
    if (machine.runsFarAhead)
      perResult *= vectors <= kMostHiddenVectors ? kExposedTransform : 1;
    return real(points) * perPoint +
           real(rows * vectors * size * size) * perResult / machine.opsPerCycle;
  }
  int64_t countBandTiles() const override {
    int64_t patches = countBandPatches(plan, size), rows = plan.getTileRows();
    return patches < rows && !c.hasOpenImage() ? 0 : ceilDiv(patches, rows);
  }
  int64_t getBandBytes() const override {
    return TilePlanner::getBandBytes() +
           points * countBandPatches(plan, size) *
               (plan.pixelStride * getElementBytes(plan.dot.activation) +
                plan.vectors * machine.getVectorBytes());
  }

  int64_t size;
};
} // namespace

/// Patches need a dot of 16 bits. They gain nothing where that is more than
/// twice as slow as the dot of bytes.
static std::optional<Dot> getDot(const Layer &layer) {
  const Contraction &c = *layer.contraction;
  int64_t rows = (c.y.output * c.x.output).getGreatest();
  Dot usual = layer.hooks.getMatrixDot(c.getInputType(), rows);
  if (usual.activation.isInteger(16))
    return usual;
  Dot wide = layer.hooks.getMatrixDot(
      IntegerType::get(c.input.getContext(), 16), rows);
  if (wide.stepBits == usual.stepBits && wide.cycles <= usual.cycles)
    return wide;
  return std::nullopt;
}

/// 3x3 convolutions of bytes with stride 1.
static bool covers(const Layer &layer) {
  auto suits = [](const WindowAxis &axis) {
    return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1 &&
           axis.phases == 1 && axis.output.getGreatest() > 1;
  };
  const Contraction *c = layer.contraction;
  return c && suits(c->y) && suits(c->x) && c->groups == 1 &&
         layer.streamedRows == 0 && c->getInputType().isInteger(8) &&
         !c->hasWideResult && getDot(layer);
}

static bool isExact(const Contraction &c, int64_t size) {
  // A sum's distance from the middle of its range must fit 32 bits once scaled.
  auto fits = [&](Interval range) {
    return llvm::isUIntN(32 - getWinogradShift(size), range.max - range.min);
  };
  return llvm::all_of(c.resultRanges, fits) && (size == 2 || c.doWeightsFit(8));
}

static llvm::Expected<KernelPlan> match(const Layer &layer,
                                        const PlanSettings &settings) {
  const Contraction &c = *layer.contraction;
  if (!c.constantInputZeroPoint || c.resultRanges.empty())
    return refuse("its weights or zero points are not constant");
  if (c.isCompact)
    return refuse("its weights must stay compact");
  if (!isExact(c, 2))
    return refuse("its sums may need more than 30 bits");
  // Against a dot of bytes the gain is small, and the weights grow eightfold.
  if (!layer.hooks.getMatrixDot(c.getInputType(), 1).activation.isInteger(16) &&
      c.getPixels().getGreatest() < kFewestPixelsAgainstBytes)
    return refuse("it has too few pixels to repay the larger weights");
  std::optional<KernelPlan> best;
  for (int64_t size : {2, 4}) {
    if (std::min(c.y.output.getGreatest(), c.x.output.getGreatest()) < size ||
        !isExact(c, size) ||
        (settings.patchSize != 0 && settings.patchSize != size))
      continue;
    auto plan = WinogradPlanner(layer, settings, *getDot(layer), size).run();
    if (!plan || (best && plan->cycles >= best->cycles))
      continue;
    best = describePlan("winograd", layer, *plan);
    best->choices += " patch " + std::to_string(size);
    best->emit = [=](Kernel &kernel) {
      emitWinogradKernel(kernel, layer, *plan, size);
    };
  }
  if (!best)
    return refuse("no patch and tile is exact and fits a band");
  return *best;
}

const KernelKind tuned::kWinogradKind{
    "winograd", "[:tile=ROWSxCHANNELS][:patch=2|4]", covers, match};
