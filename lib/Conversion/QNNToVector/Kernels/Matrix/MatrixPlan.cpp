//===- MatrixPlan.cpp - What the matrix kernel costs ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Kernels/Tiles/TileStep.h"
#include "MatrixKernel.h"
#include "PackedWeights.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

/// Up to this many pixels, the weights' traffic outweighs their extension.
static constexpr int64_t kMostPixelsForNarrowWeights = 16;
/// Weights past any second-level cache then cost what their bytes do, and extra
/// steps may add only this share to those.
static constexpr int64_t kFewestUncachedWeights = 4 << 20;
static constexpr double kMostExtraShareUncached = 0.1;
// Cycles beside those of the dots and the epilogue.
static constexpr double kCyclesPerTile = 12;
static constexpr double kCyclesPerExtraLoop = 4;
static constexpr double kCyclesPerExtraStep = 1.5;
// On a core that `runsFarAhead`: the share of the epilogue that the next tile
// does not hide, and what is added for a tile that is too large to hide.
static constexpr double kExposedEpilogue = 0.3;
static constexpr int64_t kMostHiddenSums = 16;
static constexpr double kCyclesPerUnhiddenSum = 0.5;
/// There, for each cache line that a row of results touches.
static constexpr double kCyclesPerStoredLine = 0.5;

namespace {
class MatrixPlanner : TilePlanner {
public:
  MatrixPlanner(const Layer &layer, const PlanSettings &settings,
                const Dot &dot, int64_t panel = 0)
      : TilePlanner(layer, settings, dot) {
    plan.panel = panel;
    plan.tapRows = c.y.taps;
    plan.runs = c.x.dilation == 1 ? 1 : c.x.taps;
    plan.runSteps =
        ceilDiv(c.x.taps / plan.runs * plan.pixelStride, dot.getDepth());
    if (c.doWeightsFit(8) && (c.isCompact || c.getPixels().getLeast() <=
                                                 kMostPixelsForNarrowWeights))
      plan.packedType = IntegerType::get(plan.packedType.getContext(), 8);
  }

  std::optional<TilePlan> run(const TargetHooks &hooks);

private:
  double estimateTile(int64_t rows, int64_t vectors) const override;
  int64_t countBandTiles() const override {
    return ceilDiv(plan.y.band, plan.y.tile) *
           ceilDiv(plan.x.band, plan.x.tile);
  }

  /// Extra steps for each ordinary one, with a limited dot.
  double extraShare = 0;
};
} // namespace

double MatrixPlanner::estimateTile(int64_t rows, int64_t vectors) const {
  // Results are narrowed four registers at a time, and stored row by row.
  double epilogue =
      real(rows * vectors) * epilogueInstructions +
      real(roundUp(rows * vectors, 4)) +
      real(rows * (llvm::popcount<uint64_t>(vectors) + vectors % 2));
  double extra = 0;
  if (extraShare != 0) {
    double step = real(rows) * std::max(plan.dot.cycles, plan.dot.loneCycles) +
                  kCyclesPerExtraStep;
    extra = real(vectors) *
            (kCyclesPerExtraLoop + extraShare * real(plan.getSteps()) * step);
  }
  epilogue /= machine.opsPerCycle;
  if (machine.runsFarAhead)
    epilogue = kExposedEpilogue * epilogue +
               kCyclesPerStoredLine * real(rows * ceilDiv(vectors, 4)) +
               kCyclesPerUnhiddenSum *
                   real(std::max<int64_t>(rows * vectors - kMostHiddenSums, 0));
  // Unrolled steps keep their weights in registers, or else on the stack.
  if (machine.runsFarAhead && plan.getSteps() <= kMostUnrolledSteps)
    extra +=
        real(std::max<int64_t>(
            vectors * (rows + plan.getSteps() + 3) - machine.registers, 0)) /
        machine.loadsPerCycle;
  return real(plan.getSteps()) * estimateStep(rows, vectors) + extra +
         epilogue + expose(kCyclesPerTile);
}

std::optional<TilePlan> MatrixPlanner::run(const TargetHooks &hooks) {
  // Only one axis may have tiles of several sizes.
  int64_t tileRows = c.x.output.isOpen() ? 1 : imageRows - c.y.hasShortPhase();
  int64_t tileColumns = imageColumns - c.x.hasShortPhase();
  if (failed(chooseTile(tileRows, tileColumns)))
    return std::nullopt;
  chooseBand(plan.y.tile, plan.x.tile);
  if (plan.dot.isLimited) {
    // The weights can only be judged once there is a plan to pack them by.
    extraShare = estimateShareOfExtraSteps(c, plan, hooks);
    bool isUncached = c.getPixels().getLeast() <= kMostPixelsForNarrowWeights &&
                      c.weightData.size() >= kFewestUncachedWeights;
    if ((c.isCompact || isUncached) && extraShare > kMostExtraShareUncached)
      return std::nullopt;
    (void)chooseTile(tileRows, tileColumns);
    chooseBand(plan.y.tile, plan.x.tile);
  }
  planPrefetch();
  return plan;
}

static std::optional<TilePlan> findPlan(const Layer &layer,
                                        const PlanSettings &settings) {
  const Contraction &c = *layer.contraction;
  SmallVector<Dot, 3> dots{layer.hooks.getMatrixDot(
      c.getInputType(), (c.y.output * c.x.output).getGreatest())};
  if (c.getInputType().isInteger(8) && c.doWeightsFit(8))
    dots.append(layer.hooks.getLimitedDots(c.input.getContext()));
  std::optional<TilePlan> best;
  for (const Dot &dot : dots) {
    if (!settings.dot.empty() && settings.dot != dot.name)
      continue;
    auto plan = MatrixPlanner(layer, settings, dot).run(layer.hooks);
    if (plan && (!best || plan->cycles < best->cycles))
      best = plan;
  }
  return best;
}

/// Whether every variant packs the layer's weights alike for such a dot.
static bool canShare(const Contraction &c, const Dot &dot) {
  return c.getInputType().isInteger(8) && !c.weightSums.empty() &&
         dot.getDepth() == 4 && dot.stepBits == 32 && !dot.isLimited &&
         !dot.hasUnsignedWeights;
}

static std::optional<TilePlan> findSharedPlan(const Layer &layer,
                                              const PlanSettings &settings) {
  Dot dot = layer.hooks.getByteDot(layer.op->getContext());
  if (layer.sharedPanel == 0 || !canShare(*layer.contraction, dot) ||
      (!settings.dot.empty() && settings.dot != dot.name))
    return std::nullopt;
  return MatrixPlanner(layer, settings, dot, layer.sharedPanel)
      .run(layer.hooks);
}

/// How many pixels can share a register that their channels leave half empty.
static int64_t countJoinablePixels(const Layer &layer) {
  // Joined pixels multiply zeros, which pays only beside the epilogue.
  constexpr int64_t kLongestReduction = 256;
  const Contraction &c = *layer.contraction;
  if (c.groups != 1 || c.weightSums.empty() || c.hasWideResult || c.isCompact ||
      c.x.output.isOpen() || c.zeroPointRows != 1 || c.x.dilation != 1 ||
      c.x.spacing != 1 || c.getReductionLength() > kLongestReduction ||
      !layer.epilogue->canSpanRows())
    return 1;
  Size pixels = c.x.output.floorDiv(layer.streamedRows != 0 ? c.mergedRows : 1);
  return Index(pixels).findCommonFactor(floorPowerOf2(
      std::max<int64_t>(layer.hooks.getMachine().lanes / c.outputChannels, 1)));
}

static llvm::Expected<KernelPlan> match(const Layer &layer,
                                        const PlanSettings &settings) {
  std::optional<TilePlan> best = findPlan(layer, settings);
  if (!best)
    return refuse("the forced tile or dot does not fit it on this target");
  std::optional<TilePlan> shared = findSharedPlan(layer, settings);
  if (shared && shared->cycles <= layer.sharingCost * best->cycles)
    best = shared;
  KernelPlan offer = describePlan("matrix", layer, *best);
  if (best->panel != 0)
    offer.choices += " panel " + std::to_string(best->panel);
  else if (canShare(*layer.contraction, best->dot))
    offer.panel = best->vectors * layer.hooks.getMachine().lanes;
  offer.emit = [=](Kernel &kernel) { emitMatrixKernel(kernel, layer, *best); };
  int64_t count = countJoinablePixels(layer);
  if (count == 1)
    return offer;

  auto joined =
      std::make_shared<Contraction>(layer.contraction->joinPixels(count));
  Layer wider = layer;
  wider.contraction = joined.get();
  std::optional<TilePlan> plan = findPlan(wider, settings);
  if (!plan || plan->cycles >= best->cycles)
    return offer;
  KernelPlan other = describePlan("matrix", wider, *plan);
  other.name = offer.name;
  other.choices += " pixels " + std::to_string(count);
  other.emit = [joined, wider, plan](Kernel &kernel) {
    emitMatrixKernel(kernel, wider, *plan);
  };
  return other;
}

const KernelKind tuned::kMatrixKind{
    "matrix", "[:tile=ROWSxCHANNELS][:dot=NAME]",
    [](const Layer &layer) { return layer.contraction != nullptr; }, match};
