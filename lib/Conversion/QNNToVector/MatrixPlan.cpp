//===- MatrixPlan.cpp - Tiles and bands of a contraction ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "MatrixPlan.h"

#include "PackedWeights.h"
#include "WinogradTransforms.h"

#include <limits>

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

/// A band stays within the first bound, which suits the first-level cache and
/// keeps the arena small, unless its weights are larger still.
static constexpr int64_t kBandBytes = 24 << 10;
static constexpr int64_t kLargestBandBytes = 384 << 10;
/// Weights beyond this size come from the last-level cache for every band.
static constexpr int64_t kSecondCacheBytes = 384 << 10;
static constexpr double kLastCacheBytesPerCycle = 5;
/// Up to this many pixels, the weights' traffic outweighs their extension.
static constexpr int64_t kMostPixelsForNarrowWeights = 16;

/// Weights are prefetched where each is used for at most this many pixels, and
/// there are enough of them to have left the cache since the last inference.
static constexpr int64_t kMostPixelsForPrefetch = 1024;
static constexpr int64_t kFewestBytesForPrefetch = 32 << 10;
static constexpr int64_t kCacheLineBytes = 64;

static double real(int64_t value) { return static_cast<double>(value); }

int64_t MatrixPlan::getBandTiles() const {
  if (isWinograd())
    return ceilDiv(getBandPatches(), getTileRows());
  return ceilDiv(y.band, y.tile) * ceilDiv(x.band, x.tile);
}

namespace {
class Planner {
public:
  Planner(const Contraction &c, const Machine &machine,
          double epilogueInstructions, const Dot &dot, int64_t patchSize)
      : c(c), machine(machine), epilogueInstructions(epilogueInstructions) {
    plan.dot = dot;
    plan.patchSize = patchSize;
  }

  MatrixPlan run();

private:
  void planReduction();
  void chooseTile();
  void chooseBand();
  void planPrefetch();
  double estimateTile(int64_t rows, int64_t vectors) const;
  int64_t getBlockBytes(int64_t vectors) const {
    return plan.getPoints() * plan.getSteps() * vectors * machine.lanes *
           plan.dot.getDepth() * getElementBytes(plan.packedType);
  }
  double estimateBands() const;
  void setBand(int64_t rows, int64_t columns);
  int64_t getBandBytes() const {
    int64_t points =
        plan.isWinograd() ? plan.getPoints() * plan.getBandPatches() : 0;
    return (plan.y.staged * plan.x.staged + points) * plan.pixelStride *
               getElementBytes(plan.dot.activation) +
           points * plan.vectors * machine.getVectorBytes();
  }

  MatrixPlan plan;
  const Contraction &c;
  const Machine &machine;
  double epilogueInstructions;
  /// Extra steps for each ordinary one, with a dot that has a pair limit.
  double extraShare = 0;
};
} // namespace

void Planner::planReduction() {
  int64_t depth = plan.dot.getDepth();
  plan.pixelStride = machine.hasUnalignedScalars
                         ? c.inputChannels
                         : roundUp(c.inputChannels, depth);
  // Only scratch is known to be aligned.
  plan.isStaged = !ActivationEncoder(c.getInputType(), plan.dot).isIdentity() ||
                  c.y.isPadded() || c.x.isPadded() || c.groups != 1 ||
                  (!machine.hasUnalignedScalars && depth > 1);
  for (auto [axis, window] : {std::pair(&plan.y, &c.y), {&plan.x, &c.x}})
    if (plan.isStaged && window->taps == 1)
      axis->sampling = window->stride;

  plan.packedType = plan.dot.getOperandType();
  if (plan.isWinograd()) {
    plan.runSteps = ceilDiv(c.inputChannels, depth);
    return;
  }
  plan.tapRows = c.y.taps;
  plan.runs = c.x.dilation == 1 ? 1 : c.x.taps;
  plan.runSteps = ceilDiv(c.x.taps / plan.runs * plan.pixelStride, depth);
  if (c.doWeightsFit(8) &&
      c.getBatches() * c.y.output * c.x.output <= kMostPixelsForNarrowWeights)
    plan.packedType = IntegerType::get(plan.packedType.getContext(), 8);
}

double Planner::estimateTile(int64_t rows, int64_t vectors) const {
  double loads = real(rows) / real(plan.dot.stepsPerLoad) +
                 real(vectors * ceilDiv(plan.dot.stepBits, 32));
  double step = std::max({real(rows * vectors) * plan.dot.cycles,
                          loads / machine.loadsPerCycle, plan.dot.latency});
  step += real(rows) * plan.dot.rowCycles;
  // Loads and loop control are not quite free beside the dots.
  step += 0.1 * loads + 0.5;
  int64_t pointBytes = getBlockBytes(vectors) / plan.getPoints();
  if (pointBytes > machine.firstCacheBytes / 2) {
    double stream = real(pointBytes) / real(plan.getSteps()) /
                    machine.secondCacheBytesPerCycle;
    step = std::max(step, stream) + 0.1 * stream;
  }
  if (plan.isWinograd())
    return real(plan.getPoints()) *
               (real(plan.getSteps()) * step + real(rows * vectors) + 5) +
           real(rows * vectors * plan.patchSize * plan.patchSize) *
               (epilogueInstructions + 8 + 2 * real(plan.patchSize)) /
               machine.opsPerCycle;
  // Results are narrowed four registers at a time, and stored row by row.
  double epilogue =
      real(rows * vectors) * epilogueInstructions +
      real(ceilDiv(rows * vectors, 4) * 4) +
      real(rows * (llvm::popcount<uint64_t>(vectors) + vectors % 2));
  double extraSteps = extraShare * real(plan.getSteps());
  // An extra step is joined with no other.
  double extraDot = plan.dot.cycles * (plan.dot.joinsSteps ? 1.3 : 1);
  double extra =
      extraShare == 0
          ? 0
          : real(vectors) * (4 + extraSteps * (real(rows) * extraDot + 1.5));
  return real(plan.getSteps()) * step + extra + epilogue / machine.opsPerCycle +
         12;
}

void Planner::chooseTile() {
  // The patches of a tile need not form a rectangle.
  int64_t rows = c.y.output, columns = c.x.output;
  if (plan.isWinograd())
    columns = ceilDiv(std::exchange(rows, 1), plan.patchSize) *
              ceilDiv(columns, plan.patchSize);
  double best = std::numeric_limits<double>::infinity();
  auto consider = [&](int64_t height, int64_t width, int64_t vectors) {
    int64_t blocks = ceilDiv(c.outputChannels, vectors * machine.lanes);
    double cycles =
        estimateTile(height * width, vectors) *
        real(ceilDiv(rows, height) * ceilDiv(columns, width) * blocks);
    if (cycles >= best || height * width % plan.dot.rows != 0)
      return;
    best = cycles;
    plan.y.tile = height;
    plan.x.tile = width;
    plan.vectors = vectors;
    plan.blocks = blocks;
  };

  int64_t available = machine.registers - plan.dot.temporaries - 1;
  int64_t mostVectors = std::min<int64_t>(
      {8, available, ceilDiv(c.outputChannels, machine.lanes)});
  for (int64_t vectors = 1; vectors <= mostVectors; ++vectors) {
    // A single row uses each weight once, so needs no register for it.
    // A load that serves several steps stays in a register for each row.
    int64_t fittingRows =
        plan.dot.stepsPerLoad == 1
            ? available / vectors - (plan.dot.joinsSteps ? 2 : 1)
            : (available - vectors) / (vectors + 1);
    int64_t mostRows = std::clamp<int64_t>(fittingRows, 1, 16);
    for (int64_t width = 1; width <= std::min(mostRows, columns); ++width)
      for (int64_t height = 1; height <= std::min(mostRows / width, rows);
           ++height)
        consider(height, width, vectors);
  }
  plan.blockChannels = std::min(plan.vectors * machine.lanes, c.outputChannels);
}

void Planner::setBand(int64_t rows, int64_t columns) {
  plan.y.band = std::min(rows, c.y.output);
  plan.x.band = std::min(columns, c.x.output);
  for (auto [axis, window] : {std::pair(&plan.y, &c.y), {&plan.x, &c.x}})
    axis->staged = ceilDiv(window->getExtent(axis->band), axis->sampling);

  plan.rowStride =
      (plan.isStaged ? plan.x.staged : c.x.input) * plan.pixelStride;
  plan.y.outputStride = c.y.stride / plan.y.sampling * plan.rowStride;
  plan.y.tapStride = c.y.dilation * plan.rowStride;
  plan.x.outputStride = c.x.stride / plan.x.sampling * plan.pixelStride;
  plan.x.tapStride = c.x.dilation * plan.pixelStride;
}

double Planner::estimateBands() const {
  int64_t bands = c.getBatches() * c.groups * ceilDiv(c.y.output, plan.y.band) *
                  ceilDiv(c.x.output, plan.x.band);
  double block = real(plan.getBandTiles()) *
                     estimateTile(plan.getTileRows(), plan.vectors) +
                 30;
  int64_t blockBytes = getBlockBytes(plan.vectors);
  double fetch = real(blockBytes) / kLastCacheBytesPerCycle;
  if (blockBytes * plan.blocks > kSecondCacheBytes)
    block = machine.prefetches ? std::max(block, fetch) + 0.3 * fetch
                               : block + fetch;
  else if (blockBytes * plan.blocks > machine.firstCacheBytes / 2)
    block += 0.5 * real(blockBytes) / machine.secondCacheBytesPerCycle;
  double staging = 0;
  if (plan.isStaged)
    staging = (plan.patchSize == 4 ? 2.5 : 1.5) * real(getBandBytes()) /
                  real(machine.getVectorBytes()) +
              10 * real(plan.y.staged);
  // An odd task out leaves a second thread idle, which counts a little.
  int64_t tasks = bands * plan.blocks;
  return real(bands) * staging + (real(tasks) + 0.2 * real(tasks % 2)) * block;
}

void Planner::chooseBand() {
  int64_t limit =
      std::clamp(getBlockBytes(plan.vectors) * plan.blocks,
                 kBandBytes * (plan.isWinograd() ? 2 : 1), kLargestBandBytes);
  int64_t rowStep = plan.isWinograd() ? plan.patchSize : plan.y.tile;
  int64_t columnStep = plan.isWinograd() ? plan.patchSize : plan.x.tile;
  std::pair best(rowStep, columnStep);
  plan.cycles = std::numeric_limits<double>::infinity();
  int64_t columnSteps = ceilDiv(c.x.output, columnStep);
  for (int64_t width = 1; width <= columnSteps; ++width) {
    // Only the narrowest width that gives its number of bands can be best.
    if (width != ceilDiv(columnSteps, ceilDiv(columnSteps, width)))
      continue;
    for (int64_t rows = rowStep; rows < c.y.output + rowStep; rows += rowStep) {
      setBand(rows, width * columnStep);
      if (getBandBytes() > limit && (width > 1 || rows > rowStep))
        break;
      double cycles = estimateBands();
      if (cycles < plan.cycles && plan.getBandPatches() >= plan.getTileRows()) {
        plan.cycles = cycles;
        best = {plan.y.band, plan.x.band};
      }
    }
  }
  setBand(best.first, best.second);
}

void Planner::planPrefetch() {
  int64_t step = ceilDiv(plan.vectors * machine.lanes * plan.dot.getDepth(),
                         plan.getBandTiles());
  // Joined steps share one prefetch.
  int64_t line = kCacheLineBytes / (plan.dot.joinsSteps ? 2 : 1);
  if (machine.prefetches && c.weightData && plan.getBandTiles() > 1 &&
      c.getBatches() * c.y.output * c.x.output <= kMostPixelsForPrefetch &&
      getBlockBytes(plan.vectors) * plan.blocks >= kFewestBytesForPrefetch)
    plan.prefetchStep = std::min(step, line / getElementBytes(plan.packedType));
}

MatrixPlan Planner::run() {
  planReduction();
  chooseTile();
  chooseBand();
  if (plan.dot.pairLimit != 0) {
    // The weights can only be judged once there is a plan to pack them by.
    extraShare = estimateShareOfExtraSteps(c, plan, machine);
    chooseTile();
    chooseBand();
  }
  planPrefetch();
  return plan;
}

static bool suitsWinograd(const Contraction &c, const Dot &dot,
                          int64_t patchSize) {
  auto suits = [&](const WindowAxis &axis) {
    return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1 &&
           axis.output >= patchSize;
  };
  // The sum of the stored inputs' products must fit 32 bits once scaled.
  auto fits = [&](Interval range) {
    return llvm::isIntN(32 - getWinogradShift(patchSize),
                        range.max - range.min);
  };
  return suits(c.y) && suits(c.x) && c.groups == 1 &&
         dot.activation.isInteger(16) && c.getInputType().isInteger(8) &&
         !c.hasWideResult && c.constantInputZeroPoint &&
         !c.resultRanges.empty() && llvm::all_of(c.resultRanges, fits) &&
         (patchSize == 2 || c.doWeightsFit(8));
}

MatrixPlan tuned::planMatrix(const Contraction &c, const TargetHooks &hooks,
                             double epilogueInstructions) {
  auto planWith = [&](const Dot &dot, int64_t patchSize) {
    return Planner(c, hooks.getMachine(), epilogueInstructions, dot, patchSize)
        .run();
  };
  Dot dot = hooks.getMatrixDot(c.getInputType(), c.y.output * c.x.output);
  SmallVector<MatrixPlan, 4> plans{planWith(dot, 1)};
  for (int64_t patchSize : {2, 4})
    if (suitsWinograd(c, dot, patchSize))
      plans.push_back(planWith(dot, patchSize));
  if (c.getInputType().isInteger(8) && c.doWeightsFit(8))
    for (const Dot &limited : hooks.getLimitedDots(c.input.getContext()))
      plans.push_back(planWith(limited, 1));
  return *llvm::min_element(plans,
                            [](const MatrixPlan &lhs, const MatrixPlan &rhs) {
                              return lhs.cycles < rhs.cycles;
                            });
}
