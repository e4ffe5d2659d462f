//===- MatrixPlan.cpp - Tiles and bands of a contraction ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "MatrixPlan.h"

#include <limits>

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

/// A band stays within the first bound, which suits the first-level cache and
/// keeps the arena small, unless its weights are larger still.
static constexpr int64_t kBandBytes = 24 << 10;
static constexpr int64_t kLargestBandBytes = 256 << 10;
/// Weights beyond this size come from the last-level cache for every band.
static constexpr int64_t kSecondCacheBytes = 384 << 10;
static constexpr double kLastCacheBytesPerCycle = 6;
/// Up to this many pixels, the weights' traffic outweighs their extension.
static constexpr int64_t kMostPixelsForNarrowWeights = 16;

static double real(int64_t value) { return static_cast<double>(value); }

namespace {
class Planner {
public:
  Planner(MatrixPlan &plan, const Contraction &c, const Machine &machine,
          double epilogueInstructions)
      : plan(plan), c(c), machine(machine),
        epilogueInstructions(epilogueInstructions) {}

  void planReduction();
  void chooseTile();
  void chooseBand();

private:
  double estimateTile(int64_t rows, int64_t vectors) const;
  int64_t getBlockBytes(int64_t vectors) const {
    return plan.getSteps() * vectors * machine.lanes * plan.dot.getDepth() *
           getElementBytes(plan.packedType);
  }
  double estimateBands() const;
  void setBand(int64_t rows, int64_t columns);
  int64_t getBandBytes() const {
    return plan.y.staged * plan.x.staged * plan.pixelStride *
           getElementBytes(plan.dot.activation);
  }

  MatrixPlan &plan;
  const Contraction &c;
  const Machine &machine;
  double epilogueInstructions;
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

  plan.tapRows = c.y.taps;
  plan.runs = c.x.dilation == 1 ? 1 : c.x.taps;
  plan.runSteps = ceilDiv(c.x.taps / plan.runs * plan.pixelStride, depth);

  plan.packedType = plan.dot.getOperandType();
  bool fitsBytes =
      !c.weightRanges.empty() &&
      llvm::all_of(c.weightRanges, [](Interval range) {
        return llvm::isInt<8>(range.min) && llvm::isInt<8>(range.max);
      });
  if (fitsBytes &&
      c.getBatches() * c.y.output * c.x.output <= kMostPixelsForNarrowWeights)
    plan.packedType = IntegerType::get(plan.packedType.getContext(), 8);
}

double Planner::estimateTile(int64_t rows, int64_t vectors) const {
  double step = std::max({real(rows * vectors) * plan.dot.cycles,
                          real(rows + vectors) / machine.loadsPerCycle,
                          plan.dot.latency});
  // Loads and loop control are not quite free beside the dots.
  step += 0.1 * real(rows + vectors) + 0.5;
  int64_t blockBytes = getBlockBytes(vectors);
  if (blockBytes > machine.firstCacheBytes / 2) {
    double stream = real(blockBytes) / real(plan.getSteps()) /
                    machine.secondCacheBytesPerCycle;
    step = std::max(step, stream) + 0.1 * stream;
  }
  // Results are narrowed four registers at a time, and stored row by row.
  double epilogue =
      real(rows * vectors) * epilogueInstructions +
      real(ceilDiv(rows * vectors, 4) * 4) +
      real(rows * (llvm::popcount<uint64_t>(vectors) + vectors % 2));
  return real(plan.getSteps()) * step + epilogue / machine.opsPerCycle + 12;
}

void Planner::chooseTile() {
  double best = std::numeric_limits<double>::infinity();
  auto consider = [&](int64_t height, int64_t width, int64_t vectors) {
    int64_t blocks = ceilDiv(c.outputChannels, vectors * machine.lanes);
    double cycles =
        estimateTile(height * width, vectors) *
        real(ceilDiv(c.y.output, height) * ceilDiv(c.x.output, width) * blocks);
    if (cycles >= best)
      return;
    best = cycles;
    plan.y.tile = height;
    plan.x.tile = width;
    plan.vectors = vectors;
    plan.blocks = blocks;
  };

  int64_t available = machine.registers - plan.dot.temporaries - 1;
  int64_t mostVectors =
      std::min<int64_t>(8, ceilDiv(c.outputChannels, machine.lanes));
  for (int64_t vectors = 1; vectors <= mostVectors; ++vectors) {
    // A single row uses each weight once, so needs no register for it.
    int64_t mostRows = std::clamp<int64_t>(available / vectors - 1, 1, 16);
    for (int64_t width = 1; width <= std::min(mostRows, c.x.output); ++width)
      for (int64_t height = 1; height <= std::min(mostRows / width, c.y.output);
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
  int64_t tiles =
      ceilDiv(plan.y.band, plan.y.tile) * ceilDiv(plan.x.band, plan.x.tile);
  double block =
      real(tiles) * estimateTile(plan.getTileRows(), plan.vectors) + 30;
  int64_t blockBytes = getBlockBytes(plan.vectors);
  if (blockBytes * plan.blocks > kSecondCacheBytes)
    block += real(blockBytes) / kLastCacheBytesPerCycle;
  else if (blockBytes * plan.blocks > machine.firstCacheBytes / 2)
    block += 0.5 * real(blockBytes) / machine.secondCacheBytesPerCycle;
  double staging = 0;
  if (plan.isStaged)
    staging = 1.5 * real(getBandBytes()) / real(machine.getVectorBytes()) +
              10 * real(plan.y.staged);
  // An odd task out leaves a second thread idle, which counts a little.
  int64_t tasks = bands * plan.blocks;
  return real(bands) * staging + (real(tasks) + 0.2 * real(tasks % 2)) * block;
}

void Planner::chooseBand() {
  int64_t limit = std::clamp(getBlockBytes(plan.vectors) * plan.blocks,
                             kBandBytes, kLargestBandBytes);
  std::pair best(plan.y.tile, plan.x.tile);
  setBand(best.first, best.second);
  plan.cycles = estimateBands();
  int64_t columnTiles = ceilDiv(c.x.output, plan.x.tile);
  for (int64_t width = 1; width <= columnTiles; ++width) {
    // Only the narrowest width that gives its number of bands can be best.
    if (width != ceilDiv(columnTiles, ceilDiv(columnTiles, width)))
      continue;
    for (int64_t rows = plan.y.tile; rows < c.y.output + plan.y.tile;
         rows += plan.y.tile) {
      setBand(rows, width * plan.x.tile);
      if (getBandBytes() > limit)
        break;
      if (double cycles = estimateBands(); cycles < plan.cycles) {
        plan.cycles = cycles;
        best = {plan.y.band, plan.x.band};
      }
    }
  }
  setBand(best.first, best.second);
}

MatrixPlan::MatrixPlan(const Contraction &contraction, const TargetHooks &hooks,
                       double epilogueInstructions)
    : dot(hooks.getDot(contraction.getInputType())) {
  Planner planner(*this, contraction, hooks.getMachine(), epilogueInstructions);
  planner.planReduction();
  planner.chooseTile();
  planner.chooseBand();
}
