//===- WinogradKernel.cpp - 3x3 convolutions by F(2x2, 3x3) ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

//
// A 2x2 patch of results takes 16 multiplications instead of 36:
//
//   4 * Y = A' [(G w G') * (B' x B)] A
//
// The usual G has halves. Doubling it keeps everything in integers, so the
// result is exact. Transformed bytes fit the 16-bit operands of a dot.

#include "Bands.h"
#include "PackedWeights.h"
#include "Skeletons.h"
#include "TileStep.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

using Values = VectorBuilder::Values;

static constexpr int64_t kPoints = 16;

/// Applies a one-dimensional transform to the rows and then to the columns of
/// the square `matrix`.
template <typename T, typename Transform>
static SmallVector<T> transformBothWays(SmallVector<T> matrix, size_t size,
                                        Transform transform) {
  for (int pass = 0; pass < 2; ++pass) {
    size_t rows = matrix.size() / size;
    SmallVector<T> transposed;
    for (size_t row = 0; row < rows; ++row) {
      auto results = transform(ArrayRef(matrix).slice(row * size, size));
      transposed.resize(results.size() * rows);
      for (auto [column, result] : llvm::enumerate(results))
        transposed[column * rows + row] = result;
    }
    matrix = std::move(transposed);
  }
  return matrix;
}

namespace {
/// A tile is some patches that follow each other in the band's row order.
class WinogradKernel {
public:
  WinogradKernel(Kernel &kernel, const Contraction &c, const MatrixPlan &plan,
                 Epilogue &epilogue)
      : kernel(kernel), b(kernel.getBuilder()), c(c), plan(plan),
        epilogue(epilogue), lanes(kernel.getMachine().lanes),
        patchColumns(ceilDiv(plan.x.band, 2)),
        patches(ceilDiv(plan.y.band, 2) * patchColumns),
        patchStride(roundUp(c.inputChannels, 2 * lanes)),
        // The odd extra register keeps the points in different cache sets.
        pointStride(patches * patchStride + 4 * lanes) {}

  KernelSummary emit();

private:
  int64_t getPatches() const { return plan.getTileRows(); }
  void packWeights();
  std::pair<Index, Index> locate(const Index &patch);
  void transformInputs();
  void multiply(const Index &tile, const Index &firstPatch, const Index &block);
  void finishPatch(const Index &patch, const Index &inTile, const Index &block);

  Kernel &kernel;
  VectorBuilder &b;
  const Contraction &c;
  const MatrixPlan &plan;
  Epilogue &epilogue;
  int64_t lanes, patchColumns, patches, patchStride, pointStride;
  /// [block][point][step][channel][depth] and [block][channel].
  Array weights, initialValues;
  /// The band as staged, as [point][patch][channel], and one tile's products as
  /// [patch][point][channel].
  Array staged, inputs, products;
  Band band;
};
} // namespace

void WinogradKernel::packWeights() {
  SmallVector<int32_t> bias = epilogue.takeOverBias(c.resultRanges);
  SmallVector<int64_t> columns =
      getColumnChannels(c, plan, kernel.getMachine());
  int64_t width = plan.vectors * lanes, depth = plan.dot.getDepth();
  int64_t pointSize = plan.runSteps * width * depth;
  std::vector<int16_t> packed(plan.blocks * kPoints * pointSize);
  SmallVector<int32_t> initial(columns.size());
  for (int64_t column = 0; column < plan.blocks * width; ++column) {
    int64_t n = columns[column];
    if (n < 0)
      continue;
    initial[column] = static_cast<int32_t>(bias[n] - *c.constantInputZeroPoint *
                                                         c.weightSums[n]);
    for (int64_t k = 0; k < c.inputChannels; ++k) {
      SmallVector<int16_t> taps;
      for (int64_t tap = 0; tap < 9; ++tap)
        taps.push_back(static_cast<int16_t>(
            c.weightData.getInt(c.getColumnOffset(0, n) +
                                c.getTapOffset(tap / 3, tap % 3, k)) -
            c.weightZeroPointData.getChannelInt(n)));
      taps = transformBothWays(std::move(taps), 3, [](ArrayRef<int16_t> w) {
        return std::array{2 * w[0], w[0] + w[1] + w[2], w[0] - w[1] + w[2],
                          2 * w[2]};
      });
      int64_t first = column / width * kPoints * pointSize +
                      (k / depth * width + column % width) * depth + k % depth;
      for (int64_t point = 0; point < kPoints; ++point)
        packed[first + point * pointSize] = taps[point];
    }
  }
  weights = kernel.addConstant<int16_t>(b.getI16Type(), packed);
  initialValues = kernel.addConstant<int32_t>(b.getI32Type(), initial);
}

/// The first pixel of a patch, counted from the band's.
std::pair<Index, Index> WinogradKernel::locate(const Index &patch) {
  SmallVector<Index> at =
      b.delinearize(patch, {patches / patchColumns, patchColumns});
  Index y = b.placePiece(at[0], 2, plan.y.band);
  return {y, b.placePiece(at[1], 2, plan.x.band)};
}

void WinogradKernel::transformInputs() {
  int64_t width = 2 * lanes;
  b.loop(0, patches, 1, [&](const Index &patch) {
    auto [y, x] = locate(patch);
    Index window = y * plan.rowStride + x * plan.pixelStride;
    b.loop(0, patchStride, width, [&](const Index &channel) {
      Values points;
      for (int64_t i = 0; i < kPoints; ++i)
        points.push_back(b.load(staged,
                                window + channel + i / 4 * plan.rowStride +
                                    i % 4 * plan.pixelStride,
                                width));
      points = transformBothWays(std::move(points), 4, [&](ArrayRef<Value> v) {
        return Values{b.sub(v[0], v[2]), b.add(v[1], v[2]), b.sub(v[2], v[1]),
                      b.sub(v[1], v[3])};
      });
      for (int64_t i = 0; i < kPoints; ++i)
        b.store(inputs, patch * patchStride + channel + i * pointStride,
                points[i], 4 * lanes);
    });
  });
}

void WinogradKernel::multiply(const Index &tile, const Index &firstPatch,
                              const Index &block) {
  TileOperands operands{inputs, {}, weights};
  for (int64_t patch = 0; patch < getPatches(); ++patch)
    operands.rowOffsets.push_back(patch * patchStride);
  int64_t stepSize = plan.vectors * lanes * plan.dot.getDepth();
  b.loop(0, kPoints, 1, [&](const Index &point) {
    Index window = point * pointStride + firstPatch * patchStride;
    Index firstStep = (block * kPoints + point) * plan.runSteps;
    Values sums(getPatches() * plan.vectors,
                b.constant(VectorType::get(lanes, b.getI32Type()), 0));
    operands.prefetchStep = plan.prefetchStep;
    operands.prefetchStart =
        (block + 1) * (kPoints * plan.runSteps * stepSize) +
        (tile * kPoints + point) * (plan.runSteps * plan.prefetchStep);
    sums = multiplyRun(kernel, plan.dot, sums, operands, window,
                       firstStep * stepSize, plan.runSteps);
    for (int64_t i = 0; i < getPatches() * plan.vectors; ++i) {
      Index row = point + i / plan.vectors * kPoints;
      b.store(products, (row * plan.vectors + i % plan.vectors) * lanes,
              sums[i], 4 * lanes);
    }
  });
}

void WinogradKernel::finishPatch(const Index &patch, const Index &inTile,
                                 const Index &block) {
  auto [y, x] = locate(patch);
  Index firstRow =
      (band.batch * c.y.output + band.y + y) * c.x.output + band.x + x;
  Index firstChannel =
      b.placePiece(block, plan.blockChannels, c.outputChannels);
  for (int64_t vector = 0; vector < plan.vectors; ++vector) {
    Values points;
    for (int64_t i = 0; i < kPoints; ++i)
      points.push_back(b.load(
          products, ((inTile * kPoints + i) * plan.vectors + vector) * lanes,
          lanes, 4 * lanes));
    points = transformBothWays(std::move(points), 4, [&](ArrayRef<Value> v) {
      Value middle = b.add(v[1], v[2]), difference = b.sub(v[1], v[2]);
      return Values{b.add(v[0], middle), b.sub(difference, v[3])};
    });

    Value initial =
        b.load(initialValues, (block * plan.vectors + vector) * lanes, lanes,
               4 * lanes);
    Index channel = firstChannel + vector * lanes;
    SmallVector<Segment> chunk;
    for (int64_t i = 0; i < 4; ++i) {
      points[i] = b.add(b.shiftRight(points[i], 2), initial);
      Index row = firstRow + i / 2 * c.x.output + i % 2;
      chunk.push_back({row * c.outputChannels + channel, row, channel, lanes,
                       std::min(lanes, plan.blockChannels - vector * lanes)});
    }
    epilogue.emit(chunk, b.concat(points));
  }
}

KernelSummary WinogradKernel::emit() {
  packWeights();
  staged = kernel.addScratch(b.getI16Type(),
                             plan.y.staged * plan.rowStride + 2 * lanes);
  inputs = kernel.addScratch(b.getI16Type(), kPoints * pointStride);
  products = kernel.addScratch(b.getI32Type(),
                               getPatches() * kPoints * plan.vectors * lanes);
  forEachBlock(
      kernel, c, plan,
      [&](const Band &next) {
        stageBand(kernel, c, plan, next, staged);
        transformInputs();
      },
      [&](const Band &current, const Index &block) {
        band = current;
        b.loop(0, ceilDiv(patches, getPatches()), 1, [&](const Index &tile) {
          Index first = b.placePiece(tile, getPatches(), patches);
          multiply(tile, first, block);
          b.loop(0, getPatches(), 1,
                 [&](const Index &i) { finishPatch(first + i, i, block); });
        });
      });
  return {llvm::formatv("winograd {0}x{1}x{2} {3} tile {4}x{5}",
                        c.getBatches() * c.y.output * c.x.output,
                        c.getReductionLength(), c.outputChannels, plan.dot.name,
                        getPatches(), plan.vectors * lanes),
          c.getMultiplyAccumulates(), plan.cycles};
}

KernelSummary tuned::emitWinogradKernel(Kernel &kernel,
                                        const Contraction &contraction,
                                        const MatrixPlan &plan,
                                        Epilogue &epilogue) {
  return WinogradKernel(kernel, contraction, plan, epilogue).emit();
}
