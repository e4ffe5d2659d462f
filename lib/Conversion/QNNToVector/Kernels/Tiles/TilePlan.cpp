//===- TilePlan.cpp - Register tiles and bands, and their cost ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TilePlan.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

#include <cmath>
#include <limits>
#include <numeric>

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

static constexpr int64_t kLargestBandBytes = 384 << 10;
static constexpr int64_t kMostBandResults = 96 << 10;

/// Weights are prefetched where each is used for at most this many pixels, and
/// there are enough of them to have left the cache since the last inference.
static constexpr int64_t kMostPixelsForPrefetch = 1024;
static constexpr int64_t kFewestBytesForPrefetch = 32 << 10;
static constexpr int64_t kCacheLineBytes = 64;

// Cycles beside those of the dots.
static constexpr double kCyclesPerLoad = 0.1;
static constexpr double kCyclesPerStep = 0.5;
static constexpr double kCyclesPerBlock = 30;
static constexpr double kCyclesPerStagedRow = 10;
/// The share of such cycles that shows on a core that `runsFarAhead`.
static constexpr double kExposedOverhead = 0.1;
static constexpr int64_t kMostOverlappingSteps = 8;
/// In each step, for a row that finds no room in its cache set.
static constexpr double kCyclesPerEvictedRow = 0.4;
/// The same for each row beyond those that the hardware prefetches well.
static constexpr int64_t kMostFollowedRows = 10;
static constexpr double kCyclesPerUnfollowedRow = 0.09;
// The share of the time to fetch weights that the dots do not hide: within a
// step, once for each block from the second cache, and with prefetches.
static constexpr double kExposedStreaming = 0.1;
static constexpr double kExposedSecondCache = 0.5;
static constexpr double kExposedLastCache = 0.3;
/// An odd task out leaves a second thread idle, which counts a little.
static constexpr double kOddTaskPenalty = 0.2;

static constexpr int64_t kMostPlannedRows = 256, kMostPlannedColumns = 2048;
static constexpr int64_t kMostPrefetchingTiles = 4;
/// A block may read this many elements past an open number of channels.
static constexpr int64_t kMostOpenBlockChannels = 64;
static constexpr int64_t kMostTileRows = 16;
static constexpr int64_t kMostTileVectors = 8;
static constexpr int64_t kRegistersWithoutLoop = 4;

SmallVector<int64_t> tuned::getColumnChannels(const Contraction &c,
                                              const TilePlan &plan,
                                              const Machine &machine) {
  SmallVector<int64_t> channels;
  for (int64_t group = 0; group < c.groups; ++group) {
    for (int64_t block = 0; block < plan.blocks; ++block) {
      int64_t span = plan.blockChannels * plan.panelBlocks;
      int64_t first =
          group * c.outputChannels +
          std::min(block / plan.panelBlocks * span, c.outputChannels - span) +
          block % plan.panelBlocks * plan.blockChannels;
      for (int64_t i = 0; i < plan.vectors * machine.lanes; ++i)
        channels.push_back(i < plan.blockChannels ? first + i : -1);
    }
  }
  return channels;
}

KernelPlan tuned::describePlan(StringRef kind, const Layer &layer,
                               const TilePlan &plan) {
  const Contraction &c = *layer.contraction;
  return {(kind + " ").str() +
              spell({c.getPixels(), c.depth * (c.y.taps * c.x.taps),
                     c.width * c.groups}),
          llvm::formatv("{0} tile {1}x{2}", plan.dot.name, plan.getTileRows(),
                        plan.vectors * layer.hooks.getMachine().lanes),
          plan.cycles, nullptr, plan.scratchBytes};
}

/// The size to plan an axis for. An open one suits any patch or tile.
static int64_t getPlannedSize(const Size &size, int64_t most) {
  return size.isOpen() ? roundUp(std::min(size.getGreatest(), most), 4)
                       : size.getConstantPart();
}

TilePlanner::TilePlanner(const Layer &layer, const PlanSettings &settings,
                         const Dot &dot)
    : c(*layer.contraction), batches(c.getBatches().getGreatest()),
      imageRows(getPlannedSize(c.y.output, kMostPlannedRows)),
      imageColumns(getPlannedSize(c.x.output, kMostPlannedColumns)),
      machine(layer.hooks.getMachine()),
      epilogueInstructions(layer.epilogue->countInstructions()),
      settings(settings) {
  // A stream may ask for any number of rows, so each is a band of its own.
  if (layer.streamedRows != 0) {
    batches = std::exchange(imageRows, 1) * c.mergedRows.getGreatest();
    imageColumns /= c.mergedRows.getGreatest();
  }
  int64_t depth = dot.getDepth();
  plan.dot = dot;
  plan.packedType = dot.getOperandType();
  plan.pixelStride = machine.hasUnalignedScalars
                         ? c.inputChannels
                         : roundUp(c.inputChannels, depth);
  // Only scratch is known to be aligned.
  plan.isStaged = !ActivationEncoder(c.getInputType(), plan.dot).isIdentity() ||
                  c.y.isPadded() || c.x.isPadded() || c.groups != 1 ||
                  (!machine.hasUnalignedScalars && depth > 1);
  // Only there do the pixels of a window lie at fixed distances.
  plan.isStaged |= c.depth.isOpen() || (c.x.input.isOpen() && c.y.input != 1);
  for (auto [axis, window] : {std::pair(&plan.y, &c.y), {&plan.x, &c.x}})
    if (plan.isStaged && window->taps == 1)
      axis->sampling = window->stride;
}

int64_t TilePlanner::getBandBytes() const {
  return plan.y.staged * plan.x.staged * plan.pixelStride *
         getElementBytes(plan.dot.activation);
}

double TilePlanner::expose(double overhead) const {
  return machine.runsFarAhead ? kExposedOverhead * overhead : overhead;
}

int64_t TilePlanner::countEvictedRows(int64_t rows) const {
  if (machine.firstCacheWays == 0)
    return 0;
  int64_t period = machine.firstCacheBytes / machine.firstCacheWays;
  int64_t distance = plan.pixelStride * getElementBytes(plan.dot.activation) *
                     c.x.stride / plan.x.sampling;
  int64_t sets = period / std::gcd(period, distance);
  // The weights take one way.
  return std::max<int64_t>(rows - sets * (machine.firstCacheWays - 1), 0);
}

double TilePlanner::estimateStep(int64_t rows, int64_t vectors) const {
  double loads = real(rows) / real(plan.dot.stepsPerLoad) +
                 real(vectors * ceilDiv(plan.dot.stepBits, 32));
  // Short tiles overlap, and so need not wait for their own sums.
  bool overlaps =
      machine.runsFarAhead && plan.getSteps() <= kMostOverlappingSteps;
  double step = std::max({real(rows * vectors) * plan.dot.cycles,
                          loads / machine.loadsPerCycle,
                          overlaps ? 0 : plan.dot.latency});
  step += real(rows) * plan.dot.rowCycles;
  step += expose(kCyclesPerLoad * loads + kCyclesPerStep);
  step += kCyclesPerEvictedRow * real(countEvictedRows(rows));
  if (machine.runsFarAhead)
    step += kCyclesPerUnfollowedRow *
            real(std::max<int64_t>(rows - kMostFollowedRows, 0));
  int64_t pointBytes = getBlockBytes(vectors) / points;
  if (pointBytes > machine.firstCacheBytes / 2) {
    double stream = real(pointBytes) / real(plan.getSteps()) /
                    machine.secondCacheBytesPerCycle;
    step = std::max(step, stream) + kExposedStreaming * stream;
  }
  return step;
}

LogicalResult TilePlanner::chooseTile(int64_t rows, int64_t columns) {
  double best = std::numeric_limits<double>::infinity();
  auto consider = [&](int64_t height, int64_t width, int64_t vectors) {
    if (settings.tileRows != 0 &&
        (settings.tileRows != height * width ||
         settings.tileChannels != vectors * machine.lanes))
      return;
    int64_t channels = vectors * machine.lanes;
    int64_t span =
        std::min(plan.panel != 0 ? plan.panel : channels, c.outputChannels);
    if (span > channels && span % channels != 0)
      return;
    int64_t panelBlocks = ceilDiv(span, channels);
    int64_t blocks = ceilDiv(c.outputChannels, span) * panelBlocks;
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
    plan.panelBlocks = panelBlocks;
  };

  int64_t available = machine.registers - plan.dot.temporaries - 1;
  // Without a loop, LLVM loads the weights of several steps at once.
  if (plan.dot.stepsPerLoad > 1 && plan.getSteps() < 2 * plan.dot.stepsPerLoad)
    available -= kRegistersWithoutLoop;
  int64_t mostVectors = std::min<int64_t>(
      {kMostTileVectors, available, ceilDiv(c.outputChannels, machine.lanes)});
  if (plan.panel != 0)
    mostVectors = std::min(mostVectors, plan.panel / machine.lanes);
  if (c.width.isOpen())
    mostVectors = std::min(mostVectors, kMostOpenBlockChannels / machine.lanes);
  for (int64_t vectors = 1; vectors <= mostVectors; ++vectors) {
    // A single row uses each weight once, so needs no register for it.
    // A load that serves several steps stays in a register for each row.
    int64_t fittingRows =
        plan.dot.stepsPerLoad == 1
            ? available / vectors - (plan.dot.joinsSteps() ? 2 : 1)
            : (available - vectors) / (vectors + 1);
    int64_t mostRows = std::clamp<int64_t>(fittingRows, 1, kMostTileRows);
    // Of equal tiles the widest wins, whose pixels follow each other in memory.
    for (int64_t width = std::min(mostRows, columns); width > 0; --width)
      for (int64_t height = 1; height <= std::min(mostRows / width, rows);
           ++height)
        consider(height, width, vectors);
  }
  plan.blockChannels = std::min(plan.vectors * machine.lanes, c.outputChannels);
  return success((settings.tileRows == 0 && plan.panel == 0) ||
                 std::isfinite(best));
}

void TilePlanner::setBand(int64_t rows, int64_t columns) {
  plan.y.band = std::min(rows, imageRows - c.y.hasShortPhase());
  plan.x.band = std::min(columns, imageColumns - c.x.hasShortPhase());
  auto planStaging = [&](PlannedAxis &axis, const WindowAxis &window) {
    int64_t span = (axis.band - 1) * window.stride + 1;
    bool hasGaps = plan.isStaged && window.taps > 1 && window.dilation > span;
    axis.pieces = hasGaps ? window.taps : 1;
    axis.staged =
        hasGaps
            ? window.taps * span
            : window.getExtent(axis.band).ceilDiv(axis.sampling).getGreatest();
    return hasGaps ? span : window.dilation;
  };
  int64_t tapRows = planStaging(plan.y, c.y);
  int64_t tapColumns = planStaging(plan.x, c.x);

  plan.rowStride = (plan.isStaged ? plan.x.staged : c.x.input.getGreatest()) *
                   plan.pixelStride;
  plan.y.outputStride = c.y.stride / plan.y.sampling * plan.rowStride;
  plan.y.tapStride = tapRows * plan.rowStride;
  plan.x.outputStride = c.x.stride / plan.x.sampling * plan.pixelStride;
  plan.x.tapStride = tapColumns * plan.pixelStride;
  plan.bandTiles = countBandTiles();
}

double TilePlanner::estimateBands() const {
  int64_t bands = batches * c.groups * ceilDiv(imageRows, plan.y.band) *
                  ceilDiv(imageColumns, plan.x.band);
  double block =
      real(plan.bandTiles) * estimateTile(plan.getTileRows(), plan.vectors) +
      kCyclesPerBlock;
  int64_t blockBytes = getBlockBytes(plan.vectors);
  double fetch = real(blockBytes) / machine.lastCacheBytesPerCycle;
  if (blockBytes * plan.blocks > machine.secondCacheBytes)
    block = machine.prefetches
                ? std::max(block, fetch) + kExposedLastCache * fetch
                : block + fetch;
  else if (blockBytes * plan.blocks > machine.firstCacheBytes / 2)
    block += kExposedSecondCache * real(blockBytes) /
             machine.secondCacheBytesPerCycle;
  double staging = 0;
  if (plan.isStaged)
    staging = cyclesPerStagedRegister * real(getBandBytes()) /
                  real(machine.getVectorBytes()) +
              kCyclesPerStagedRow * real(plan.y.staged);
  int64_t tasks = bands * plan.blocks;
  return real(bands) * staging +
         (real(tasks) + kOddTaskPenalty * real(tasks % 2)) * block;
}

void TilePlanner::chooseBand(int64_t rowStep, int64_t columnStep) {
  setBand(rowStep, columnStep * plan.getTileRows());
  int64_t tileBytes = points > 1 ? getBandBytes() : 0;
  int64_t limit = std::clamp(
      std::max(getBlockBytes(plan.vectors) * plan.blocks, 2 * tileBytes),
      usualBandBytes, kLargestBandBytes);
  int64_t mostResults =
      std::max(kMostBandResults, 4 * getBlockBytes(plan.vectors) * plan.blocks);
  std::pair best(rowStep, columnStep);
  plan.cycles = std::numeric_limits<double>::infinity();
  int64_t columnSteps = ceilDiv(imageColumns, columnStep);
  for (int64_t width = 1; width <= columnSteps; ++width) {
    // Only the narrowest width that gives its number of bands can be best.
    if (width != ceilDiv(columnSteps, ceilDiv(columnSteps, width)))
      continue;
    for (int64_t rows = rowStep; rows < imageRows + rowStep; rows += rowStep) {
      setBand(rows, width * columnStep);
      // Each block writes a part of every pixel, so the results stay in a
      // cache.
      int64_t results =
          plan.blocks == 1 ? 0 : plan.y.band * plan.x.band * c.outputChannels;
      if ((getBandBytes() > limit || results > mostResults) &&
          (width > 1 || rows > rowStep))
        break;
      double cycles = estimateBands();
      if (cycles < plan.cycles && plan.bandTiles != 0) {
        plan.cycles = cycles;
        best = {plan.y.band, plan.x.band};
      }
    }
  }
  setBand(best.first, best.second);
  plan.scratchBytes = plan.isStaged ? getBandBytes() : 0;
  if (c.getPixels().isOpen() && std::isfinite(plan.cycles))
    weighLeastSizes();
}

/// Makes the cycles the geometric mean of those at the least and the greatest
/// sizes, so that a plan cannot win at one end by losing more at the other.
void TilePlanner::weighLeastSizes() {
  double greatest = plan.cycles * real(c.y.output.getGreatest()) /
                    real(imageRows) * real(c.x.output.getGreatest()) /
                    real(imageColumns);
  double least = 0;
  {
    auto getLeast = [](const Size &size) {
      return std::max<int64_t>(size.getLeast(), 1);
    };
    llvm::SaveAndRestore planned(plan);
    llvm::SaveAndRestore fewestBatches(batches, getLeast(c.getBatches()));
    llvm::SaveAndRestore fewestRows(imageRows, getLeast(c.y.output));
    llvm::SaveAndRestore fewestColumns(imageColumns, getLeast(c.x.output));
    // A lone pixel has a tile of its own.
    if (imageColumns == 1)
      plan.x.tile = 1;
    setBand(plan.y.band, plan.x.band);
    least = estimateBands();
  }
  plan.cycles = std::sqrt(least * greatest);
}

void TilePlanner::planPrefetch() {
  plan.prefetchStep = 0;
  plan.prefetchingTiles = c.hasOpenImage()
                              ? std::min(plan.bandTiles, kMostPrefetchingTiles)
                              : plan.bandTiles;
  int64_t step = ceilDiv(plan.vectors * machine.lanes * plan.dot.getDepth(),
                         plan.prefetchingTiles);
  // Joined steps share one prefetch.
  int64_t line = kCacheLineBytes / (plan.dot.joinsSteps() ? 2 : 1);
  if (machine.prefetches && c.weightData && plan.bandTiles > 1 &&
      (c.getPixels().getLeast() <= kMostPixelsForPrefetch ||
       getBlockBytes(plan.vectors) * plan.blocks > machine.secondCacheBytes) &&
      getBlockBytes(plan.vectors) * plan.blocks >= kFewestBytesForPrefetch)
    plan.prefetchStep = std::min(step, line / getElementBytes(plan.packedType));
}
