//===- WinogradKernel.cpp - 3x3 convolutions by patches -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "WinogradKernel.h"

#include "Kernels/Tiles/Bands.h"
#include "Kernels/Tiles/TileStep.h"
#include "WinogradTransforms.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

using Values = VectorBuilder::Values;

/// The transform of each is long, and takes long to compile.
static constexpr int64_t kMostUnrolledVectors = 2;

namespace {
/// A tile is some patches that follow each other in the band's row order.
class WinogradKernel {
public:
  WinogradKernel(Kernel &kernel, const Contraction &c, const TilePlan &plan,
                 Epilogue &epilogue, int64_t size)
      : kernel(kernel), b(kernel.getBuilder()), c(c), plan(plan),
        epilogue(epilogue), lanes(kernel.getMachine().lanes), size(size),
        points(countPoints(size)),
        mostPatches(roundUp(countBandPatches(plan, size),
                            c.hasOpenImage() ? plan.getTileRows() : 1)),
        patchStride(roundUp(c.inputChannels, 2 * lanes)),
        // The odd extra register keeps the points in different cache sets.
        pointStride(mostPatches * patchStride + 4 * lanes) {}

  void emit();

private:
  void packWeights();
  void enter(const Band &next);
  std::pair<Index, Index> locate(const Index &patch);
  void transformInputs();
  void multiply(const Index &block, const Index &point, const Index &tile);
  void finishPatch(const Index &patch, const Index &block);

  Kernel &kernel;
  VectorBuilder &b;
  const Contraction &c;
  const TilePlan &plan;
  Epilogue &epilogue;
  int64_t lanes, size, points, mostPatches, patchStride, pointStride;
  /// [block][point][step][channel][depth] and [block][channel].
  Array weights, initialValues;
  /// What centres the scaled sums in their bits; null if they fit as they are.
  Array centerings;
  /// The band as staged, as [point][patch][channel], and one block's products
  /// as [patch][point][channel].
  Array staged, inputs, products;
  Band band;
  /// Those of `band`.
  Index patchColumns, patches;
};
} // namespace

void WinogradKernel::packWeights() {
  SmallVector<int32_t> bias = epilogue.takeOverBias(c.resultRanges);
  SmallVector<int64_t> columns =
      getColumnChannels(c, plan, kernel.getMachine());
  int64_t width = plan.vectors * lanes, depth = plan.dot.getDepth();
  int64_t pointSize = plan.runSteps * width * depth;
  std::vector<int16_t> packed(plan.blocks * points * pointSize);
  SmallVector<int32_t> initial(columns.size()), centering(columns.size());
  for (int64_t column = 0; column < plan.blocks * width; ++column) {
    int64_t n = columns[column];
    if (n < 0)
      continue;
    // The products are those of the stored inputs.
    int64_t excess = *c.constantInputZeroPoint * c.weightSums[n];
    int64_t least = c.resultRanges[n].min + excess;
    int64_t greatest = c.resultRanges[n].max + excess;
    unsigned bits = 32 - getWinogradShift(size);
    int64_t middle = llvm::isIntN(bits, least) && llvm::isIntN(bits, greatest)
                         ? 0
                         : least + (int64_t{1} << (bits - 1));
    initial[column] = static_cast<int32_t>(bias[n] - excess + middle);
    centering[column] = static_cast<int32_t>(-middle * getWinogradScale(size));
    for (int64_t k = 0; k < c.inputChannels; ++k) {
      std::array<int32_t, 9> taps{};
      for (int64_t tap = 0; tap < 9; ++tap)
        taps[tap] = static_cast<int32_t>(
            c.weightData.getInt(c.getColumnOffset(0, n) +
                                c.getTapOffset(tap / 3, tap % 3, k)) -
            c.weightZeroPointData.getChannelInt(n));
      auto transformed = transformWeights(taps, size);
      int64_t first = column / width * points * pointSize +
                      (k / depth * width + column % width) * depth + k % depth;
      for (int64_t point = 0; point < points; ++point)
        packed[first + point * pointSize] =
            static_cast<int16_t>(transformed[point]);
    }
  }
  weights = kernel.addConstant<int16_t>(b.getI16Type(), packed);
  initialValues = kernel.addConstant<int32_t>(b.getI32Type(), initial);
  if (llvm::any_of(centering, [](int32_t value) { return value != 0; }))
    centerings = kernel.addConstant<int32_t>(b.getI32Type(), centering);
}

void WinogradKernel::enter(const Band &next) {
  band = next;
  patchColumns = b.divideUp(band.width, size);
  Index patchRows = b.divideUp(band.height, size);
  patches = b.times(patchRows, patchColumns);
  // Along an open axis the last patch runs over the image.
  if (c.y.output.isOpen())
    band.height = patchRows * size;
  if (c.x.output.isOpen())
    band.width = patchColumns * size;
}

/// The first pixel of a patch, counted from the band's.
std::pair<Index, Index> WinogradKernel::locate(const Index &patch) {
  auto place = [&](const Index &number, const Size &extent, int64_t length) {
    return extent.isOpen() ? number * size : b.placePiece(number, size, length);
  };
  bool isOneRow = patches == patchColumns;
  Index column = isOneRow ? patch : b.rem(patch, patchColumns);
  Index y =
      place(isOneRow ? 0 : b.div(patch, patchColumns), c.y.output, plan.y.band);
  return {y, place(column, c.x.output, plan.x.band)};
}

void WinogradKernel::transformInputs() {
  int64_t width = 2 * lanes;
  b.loop(0, patches, 1, [&](const Index &patch) {
    auto [y, x] = locate(patch);
    Index window = y * plan.rowStride + x * plan.pixelStride;
    b.loop(0, patchStride, width, [&](const Index &channel) {
      Values values;
      for (int64_t i = 0; i < points; ++i)
        values.push_back(b.load(staged,
                                window + channel +
                                    i / (size + 2) * plan.rowStride +
                                    i % (size + 2) * plan.pixelStride,
                                width));
      values = transformWindow(b, values, size);
      for (int64_t i = 0; i < points; ++i)
        b.store(inputs, patch * patchStride + channel + i * pointStride,
                values[i], 4 * lanes);
    });
  });
}

void WinogradKernel::multiply(const Index &block, const Index &point,
                              const Index &tile) {
  int64_t rows = plan.getTileRows();
  int64_t pointSize =
      plan.runSteps * plan.vectors * lanes * plan.dot.getDepth();
  Index firstPatch =
      c.hasOpenImage() ? tile * rows : b.placePiece(tile, rows, mostPatches);
  Index firstWeight = (block * points + point) * pointSize;
  TileOperands operands{inputs, {}, weights};
  for (int64_t row = 0; row < rows; ++row)
    operands.rowOffsets.push_back(row * patchStride);
  operands.prefetchStep = plan.prefetchStep;
  Index number =
      c.hasOpenImage() ? b.min(tile, plan.prefetchingTiles - 1) : tile;
  operands.prefetchStart =
      firstWeight + pointSize + number * (plan.runSteps * plan.prefetchStep);

  Values sums(rows * plan.vectors,
              b.constant(VectorType::get(lanes, b.getI32Type()), 0));
  sums = multiplyRun(kernel, plan.dot, sums, operands,
                     point * pointStride + firstPatch * patchStride,
                     firstWeight, plan.runSteps);
  for (int64_t i = 0; i < rows * plan.vectors; ++i) {
    Index row = (firstPatch + i / plan.vectors) * points + point;
    b.store(products, (row * plan.vectors + i % plan.vectors) * lanes, sums[i],
            4 * lanes);
  }
}

void WinogradKernel::finishPatch(const Index &patch, const Index &block) {
  auto [y, x] = locate(patch);
  // A pixel outside the image goes to the nearest inside, which overwrites it.
  auto confine = [&](const Index &position, const Size &extent) {
    return extent.isOpen() ? b.min(position, extent - 1) : position;
  };
  SmallVector<Index> ys, xs;
  for (int64_t i = 0; i < size; ++i) {
    ys.push_back(band.batch * c.y.output + confine(band.y + y + i, c.y.output));
    xs.push_back(confine(band.x + x + i, c.x.output));
  }
  Index firstChannel =
      b.placePiece(block, plan.blockChannels, c.outputChannels);
  auto finishVector = [&](const Index &vector, int64_t valid, Values none) {
    Values sums;
    for (int64_t i = 0; i < points; ++i)
      sums.push_back(b.load(
          products, ((patch * points + i) * plan.vectors + vector) * lanes,
          lanes, 4 * lanes));
    Index column = (block * plan.vectors + vector) * lanes;
    if (Value &common = sums[getCommonPoint(size)]; centerings)
      common = b.add(common, b.load(centerings, column, lanes));
    sums = transformSums(b, sums, size);

    Value initial = b.load(initialValues, column, lanes);
    Index channel = firstChannel + vector * lanes;
    for (int64_t first = 0; first < size * size; first += 4) {
      SmallVector<Segment> chunk;
      Values results;
      for (int64_t step = first; step < first + 4; ++step) {
        int64_t i = c.hasOpenImage() ? size * size - 1 - step : step;
        results.push_back(b.add(sums[i], initial));
        Index row = ys[i / size] * c.x.output + xs[i % size];
        chunk.push_back(
            {row * c.outputChannels + channel, row, channel, lanes, valid});
      }
      epilogue.emit(chunk, b.concat(results));
    }
    return none;
  };
  if (plan.vectors > kMostUnrolledVectors) {
    b.loopOverPieces(plan.blockChannels, lanes, {}, finishVector);
    return;
  }
  for (int64_t vector = 0; vector < plan.vectors; ++vector)
    finishVector(vector, std::min(lanes, plan.blockChannels - vector * lanes),
                 {});
}

void WinogradKernel::emit() {
  packWeights();
  staged = kernel.addScratch(b.getI16Type(),
                             plan.y.staged * plan.rowStride + 2 * lanes);
  inputs = kernel.addScratch(b.getI16Type(), points * pointStride);
  products = kernel.addScratch(b.getI32Type(),
                               mostPatches * points * plan.vectors * lanes);
  forEachBlock(
      kernel, c, plan,
      [&](const Band &next) {
        enter(next);
        stageBand(kernel, c, plan, band, staged);
        transformInputs();
      },
      [&](const Band &current, const Index &block) {
        enter(current);
        // One point's weights stay in the first cache for all the tiles.
        b.loop(0, points, 1, [&](const Index &point) {
          b.loop(0, b.divideUp(patches, plan.getTileRows()), 1,
                 [&](const Index &tile) { multiply(block, point, tile); });
        });
        b.loop(0, patches, 1,
               [&](const Index &patch) { finishPatch(patch, block); });
      });
}

void tuned::emitWinogradKernel(Kernel &kernel, const Layer &layer,
                               const TilePlan &plan, int64_t patchSize) {
  WinogradKernel(kernel, *layer.contraction, plan, *layer.epilogue, patchSize)
      .emit();
}
