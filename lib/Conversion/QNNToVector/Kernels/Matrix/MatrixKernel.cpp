//===- MatrixKernel.cpp - Register-blocked contractions -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "MatrixKernel.h"

#include "Kernels/Tiles/Bands.h"
#include "Kernels/Tiles/TileStep.h"
#include "PackedWeights.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

using Values = VectorBuilder::Values;

/// From here on, single rows take what is left over at little cost.
static constexpr int64_t kFewestPixelsWithoutHalfTile = 32;

namespace {
/// With x and w the operands of the dot, and zx and zw what is left of their
/// zero points, a result is
///
///   sum(x * w) - zw * sum(x) - zx * sum(w - zw).
///
/// The accumulators start at the last two terms plus the bias.
class MatrixKernel {
public:
  MatrixKernel(Kernel &kernel, const Contraction &c, const TilePlan &plan,
               Epilogue &epilogue)
      : kernel(kernel), b(kernel.getBuilder()), c(c), epilogue(epilogue),
        plan(plan), packed(kernel, c, plan),
        encoder(c.getInputType(), plan.dot), lanes(kernel.getMachine().lanes) {}

  void emit();

private:
  /// A tile's first pixel, counted from the band's.
  struct Tile {
    Index y, x;
    /// Its place among the band's tiles.
    Index number;
    int64_t height, width;
    /// Its rows of accumulators. A dot may need more than there are pixels.
    int64_t rows;

    int64_t getPixels() const { return height * width; }
    int64_t getY(int64_t row) const {
      return std::min(row, getPixels() - 1) / width;
    }
    int64_t getX(int64_t row) const {
      return std::min(row, getPixels() - 1) % width;
    }
  };
  /// A block's first output channel, and its place in the packed weights.
  struct Block {
    Index channel;
    Index inBatch, overall;
  };

  void prepareInitialValues();
  void prepareRowSums();
  void forEachPlace(const Size &extent, const PlannedAxis &axis,
                    const Index &length,
                    function_ref<void(Index, Index, int64_t)> body);
  void forEachTile(function_ref<void(const Tile &)> body);
  Index getResultRow(const Tile &tile, int64_t row) const;
  Index getBandPixel(const Tile &tile, int64_t row) const;
  Index getWindow(const Tile &tile);
  Values multiply(Values accumulators, const Tile &tile, const Array &weights,
                  const Index &firstWeight);
  TileOperands getOperands(const Tile &tile, const Array &weights) const;
  Values multiplyExtraSteps(Values accumulators, const Tile &tile,
                            const Block &block);
  Values sumRows(const Tile &tile);
  void storeRowSums(const Tile &tile);
  Value loadWeightZeroPoints(const Block &block, int64_t vector);
  Value negateRowSum(Value sum);
  void addRowSums(MutableArrayRef<Value> accumulators, ArrayRef<Value> sums,
                  const Block &block);
  Values getInitialValues(const Tile &tile, const Block &block);
  void finishTile(ArrayRef<Value> accumulators, const Tile &tile,
                  const Block &block);
  void prepareBand();
  void computeBlock(const Index &index);

  Kernel &kernel;
  VectorBuilder &b;
  const Contraction &c;
  Epilogue &epilogue;
  const TilePlan &plan;
  PackedWeights packed;
  ActivationEncoder encoder;
  int64_t lanes;

  /// What the tiles read: scratch, or the input itself.
  Array activations;
  /// The constant part of each column's initial value.
  Array initialValues;
  /// sum(w - zw) for each column, when it cannot be part of that.
  Array centeredSums;
  /// zw, when it is one constant. Row sums then include the factor -zw.
  std::optional<int64_t> uniformWeightZeroPoint;
  Array weightZeroPoints;
  /// Row sums are stored only if several blocks need them.
  Array windowMask, rowSums;
  Band band;
  /// Each block of a panel prefetches its share of the next.
  Index prefetchOffset = 0;
};
} // namespace

void MatrixKernel::prepareInitialValues() {
  SmallVector<int32_t> bias(c.groups * c.outputChannels);
  if (!c.hasWideResult && !c.width.isOpen())
    bias = epilogue.takeOverBias(c.resultRanges);
  SmallVector<int32_t> initial, sums;
  for (int64_t n : getColumnChannels(c, plan, kernel.getMachine())) {
    int64_t sum = n < 0 || c.weightSums.empty() ? 0 : c.weightSums[n];
    int64_t zeroPoint = c.constantInputZeroPoint
                            ? *c.constantInputZeroPoint + encoder.getShift()
                            : 0;
    initial.push_back(
        n < 0 ? 0
              : static_cast<int32_t>(bias[n % bias.size()] - zeroPoint * sum));
    sums.push_back(static_cast<int32_t>(sum));
  }
  initialValues = kernel.addConstant<int32_t>(b.getI32Type(), initial);
  if (!c.weightSums.empty() && !c.constantInputZeroPoint)
    centeredSums = kernel.addConstant<int32_t>(b.getI32Type(), sums);
}

void MatrixKernel::prepareRowSums() {
  if (c.weightZeroPointData) {
    SmallVector<int32_t> left;
    for (auto [n, offset] : llvm::enumerate(packed.offsets))
      left.push_back(static_cast<int32_t>(
          c.weightZeroPointData.getChannelInt(static_cast<int64_t>(n)) -
          offset));
    if (llvm::all_equal(left))
      uniformWeightZeroPoint = left.front();
    else
      weightZeroPoints = kernel.addConstant<int32_t>(b.getI32Type(), left);
  }
  if (uniformWeightZeroPoint == 0 || packed.sumsWindows)
    return;
  if (plan.blocks > 1)
    rowSums = kernel.addScratch(b.getI32Type(), plan.y.band * plan.x.band);
  windowMask = addWindowMask(kernel, c, plan);
}

/// Calls `body(start, number, size)` for the tiles along one axis of a band.
void MatrixKernel::forEachPlace(
    const Size &extent, const PlannedAxis &axis, const Index &length,
    function_ref<void(Index, Index, int64_t)> body) {
  if (!extent.isOpen())
    return b.loop(0, ceilDiv(axis.band, axis.tile), 1, [&](const Index &i) {
      body(b.placePiece(i, axis.tile, axis.band), i, axis.tile);
    });
  SmallVector<int64_t, 3> sizes{axis.tile};
  if (axis.tile >= 4 && extent.getLeast() < kFewestPixelsWithoutHalfTile)
    sizes.push_back(axis.tile / 2);
  if (axis.tile > 1)
    sizes.push_back(1);
  Index start = 0, number = 0;
  for (int64_t size : sizes) {
    Index count = b.div(length - start, size);
    b.loop(0, count, 1,
           [&](const Index &i) { body(start + i * size, number + i, size); });
    start = start + count * size;
    number = number + count;
  }
}

void MatrixKernel::forEachTile(function_ref<void(const Tile &)> body) {
  auto visitRow = [&](const Index &y, const Index &row, int64_t height) {
    auto visit = [&](const Index &x, const Index &column, int64_t width) {
      Index number = row * ceilDiv(plan.x.band, plan.x.tile) + column;
      if (c.hasOpenImage() && plan.prefetchStep != 0)
        number = b.min(number, plan.prefetchingTiles - 1);
      body({y, x, number, height, width,
            roundUp(height * width, plan.dot.rows)});
    };
    forEachPlace(c.x.output, plan.x, band.width, visit);
  };
  forEachPlace(c.y.output, plan.y, band.height, visitRow);
}

Index MatrixKernel::getResultRow(const Tile &tile, int64_t row) const {
  Index y = band.resultY + (tile.y + tile.getY(row)) * c.y.phases;
  return y * c.x.getWhole() + band.resultX +
         (tile.x + tile.getX(row)) * c.x.phases;
}

Index MatrixKernel::getBandPixel(const Tile &tile, int64_t row) const {
  return (tile.y + tile.getY(row)) * plan.x.band + tile.x + tile.getX(row);
}

Index MatrixKernel::getWindow(const Tile &tile) {
  Index window = tile.y * plan.y.outputStride + tile.x * plan.x.outputStride;
  if (plan.isStaged)
    return window;
  return window + band.y * plan.y.outputStride + band.x * plan.x.outputStride +
         b.restride(band.batch, c.batchShape, c.inputBatchStrides) *
             (c.y.input * c.x.input * plan.pixelStride);
}

TileOperands MatrixKernel::getOperands(const Tile &tile,
                                       const Array &weights) const {
  TileOperands operands{
      activations, {}, weights, c.readsWeightsInPlace ? c.weightRowStride : 0};
  if (&weights == &packed.weights && plan.panel != 0)
    operands.unpackedStride = plan.panel * plan.dot.getDepth();
  for (int64_t row = 0; row < tile.rows; ++row)
    operands.rowOffsets.push_back(tile.getY(row) * plan.y.outputStride +
                                  tile.getX(row) * plan.x.outputStride);
  return operands;
}

Values MatrixKernel::multiplyExtraSteps(Values accumulators, const Tile &tile,
                                        const Block &block) {
  if (!packed.extraWeights)
    return accumulators;
  auto loadIndex = [&](const Array &array, const Index &index) {
    return Index(b.emit<arith::IndexCastOp>(b.getIndexType(),
                                            b.loadScalar(array, index)));
  };
  Index window = getWindow(tile);
  for (int64_t vector = 0; vector < plan.vectors; ++vector) {
    Values column;
    for (int64_t row = 0; row < tile.rows; ++row)
      column.push_back(accumulators[row * plan.vectors + vector]);
    Index entry = block.overall * plan.vectors + vector;
    Index begin = loadIndex(packed.firstExtraSteps, entry);
    Index end = loadIndex(packed.firstExtraSteps, entry + 1);
    column = b.loop(begin, end, 1, column, [&](const Index &step, Values sums) {
      return multiplyStep(kernel, plan.dot, std::move(sums),
                          getOperands(tile, packed.extraWeights),
                          window + loadIndex(packed.extraOffsets, step),
                          step * (lanes * plan.dot.getDepth()));
    });
    for (int64_t row = 0; row < tile.rows; ++row)
      accumulators[row * plan.vectors + vector] = column[row];
  }
  return accumulators;
}

Values MatrixKernel::multiply(Values accumulators, const Tile &tile,
                              const Array &weights, const Index &firstWeight) {
  int64_t depth = plan.dot.getDepth();
  int64_t stepSize =
      static_cast<int64_t>(accumulators.size()) / tile.rows * lanes * depth;
  int64_t stride = &weights == &packed.weights && plan.panel != 0
                       ? plan.panel * depth
                       : stepSize;
  Index window = getWindow(tile);
  auto multiplyRow = [&](const Index &row, const Values &sums) {
    return b.loop(0, plan.runs, 1, sums, [&](const Index &run, Values next) {
      Index firstStep = (row * plan.runs + run) * plan.runSteps;
      TileOperands operands = getOperands(tile, weights);
      operands.prefetchStep =
          &weights == &packed.weights ? plan.prefetchStep : 0;
      operands.prefetchStart =
          firstWeight + plan.getSteps() * stride + prefetchOffset +
          (tile.number * plan.getSteps() + firstStep) * plan.prefetchStep;
      return multiplyRun(
          kernel, plan.dot, std::move(next), operands,
          window + row * plan.y.tapStride + run * plan.x.tapStride,
          firstWeight + firstStep * stride, getRunSteps(c, plan));
    });
  };
  const TargetHooks &hooks = kernel.getHooks();
  hooks.rearrangeSums(b, plan.dot, accumulators, tile.rows);
  accumulators = b.loop(0, plan.tapRows, 1, accumulators, multiplyRow);
  hooks.rearrangeSums(b, plan.dot, accumulators, tile.rows);
  return accumulators;
}

/// sum(x) of each window, in every lane.
Values MatrixKernel::sumRows(const Tile &tile) {
  Values zeros(tile.rows,
               b.constant(VectorType::get(lanes, b.getI32Type()), 0));
  return multiply(zeros, tile, windowMask, 0);
}

/// Also multiplies by zw, if that is one constant.
Value MatrixKernel::negateRowSum(Value sum) {
  return b.mul(sum, b.like(sum, -uniformWeightZeroPoint.value_or(1)));
}

void MatrixKernel::storeRowSums(const Tile &tile) {
  for (auto [row, sums] : llvm::enumerate(sumRows(tile)))
    b.store(rowSums, getBandPixel(tile, static_cast<int64_t>(row)),
            b.splat(negateRowSum(b.extract(sums, 0)), 1));
}

/// `sums` are negated.
void MatrixKernel::addRowSums(MutableArrayRef<Value> accumulators,
                              ArrayRef<Value> sums, const Block &block) {
  for (int64_t vector = 0; vector < plan.vectors; ++vector) {
    Value zeroPoints = loadWeightZeroPoints(block, vector);
    for (auto [row, sum] : llvm::enumerate(sums)) {
      Value &value = accumulators[row * plan.vectors + vector];
      value =
          b.add(value, uniformWeightZeroPoint ? sum : b.mul(sum, zeroPoints));
    }
  }
}

Value MatrixKernel::loadWeightZeroPoints(const Block &block, int64_t vector) {
  auto type = VectorType::get(lanes, b.getI32Type());
  if (uniformWeightZeroPoint)
    return b.constant(type, *uniformWeightZeroPoint);
  Index channel = block.channel + vector * lanes;
  if (weightZeroPoints)
    return b.load(weightZeroPoints, channel, lanes);
  Array given = kernel.addInput(c.weightZeroPoint);
  Value stored = Sizes::of(c.weightZeroPoint).getProduct() == 1
                     ? b.splat(b.loadScalar(given, 0), lanes)
                     : b.load(given, channel, lanes);
  return b.sub(stored, b.constant(type, packed.offsets.front()));
}

Values MatrixKernel::getInitialValues(const Tile &tile, const Block &block) {
  int64_t rows = tile.rows, alignment = 4 * lanes;
  if (c.isFloat())
    return Values(rows * plan.vectors,
                  b.constant(VectorType::get(lanes, b.getF32Type()), 0));

  Values terms;
  if (windowMask && !rowSums)
    for (Value sum : sumRows(tile))
      terms.push_back(negateRowSum(sum));
  for (int64_t row = 0; rowSums && row < rows; ++row)
    terms.push_back(
        b.splat(b.loadScalar(rowSums, getBandPixel(tile, row)), lanes));
  Values initial(rows * plan.vectors);
  for (int64_t vector = 0; vector < plan.vectors; ++vector) {
    auto loadColumns = [&](const Array &array, const Index &index) {
      return b.load(array, (index * plan.vectors + vector) * lanes, lanes,
                    alignment);
    };
    Value constant = loadColumns(initialValues, block.inBatch);
    Value sums =
        centeredSums ? loadColumns(centeredSums, block.inBatch) : Value();
    if (packed.sums) {
      sums = loadColumns(packed.sums, block.overall);
      Value length = b.createOrFold<arith::IndexCastOp>(
          b.getI32Type(), b.materialize(c.depth * (c.y.taps * c.x.taps)));
      sums = b.sub(sums, b.mul(loadWeightZeroPoints(block, vector),
                               b.splat(length, lanes)));
    }

    Value start = constant;
    for (int64_t row = 0; row < rows; ++row) {
      if (sums && (row == 0 || c.zeroPointRows != 1)) {
        Value zeroPoint =
            encoder.getZeroPoint(kernel, c, getResultRow(tile, row));
        start = b.sub(constant, b.mul(b.splat(zeroPoint, lanes), sums));
      }
      initial[row * plan.vectors + vector] = start;
    }
  }
  if (windowMask)
    addRowSums(initial, terms, block);
  return initial;
}

void MatrixKernel::finishTile(ArrayRef<Value> accumulators, const Tile &tile,
                              const Block &block) {
  SmallVector<Segment> segments;
  for (int64_t row = 0; row < tile.getPixels(); ++row) {
    Index resultRow = getResultRow(tile, row);
    for (int64_t first = 0; first < plan.vectors * lanes; first += lanes) {
      Index channel = block.channel + first;
      segments.push_back({resultRow * (c.width * c.groups) + channel, resultRow,
                          channel, lanes,
                          std::min(lanes, plan.blockChannels - first)});
      if (c.width.isOpen())
        segments.back().limit = Index(c.width) - channel;
    }
  }
  // Four registers narrow to one of bytes.
  for (size_t first = 0, count; first < segments.size(); first += count) {
    count = llvm::bit_floor(std::min<size_t>(4, segments.size() - first));
    Value sums = b.concat(accumulators.slice(first, count));
    epilogue.emit(ArrayRef(segments).slice(first, count),
                  c.hasWideResult ? b.convert(sums, b.getI64Type()) : sums);
  }
}

void MatrixKernel::prepareBand() {
  if (plan.isStaged)
    stageBand(kernel, c, plan, band, activations);
  if (rowSums)
    forEachTile([&](const Tile &tile) { storeRowSums(tile); });
}

void MatrixKernel::computeBlock(const Index &index) {
  Block block;
  block.channel = band.group * c.outputChannels + placeBlock(b, c, plan, index);
  block.inBatch = band.group * plan.blocks + index;
  Index batch = b.restride(band.batch, c.batchShape, c.weightBatchStrides);
  block.overall = batch * (countBlocks(c, plan) * c.groups) + block.inBatch;
  Size blockSize =
      getRunSteps(c, plan) *
      (plan.tapRows * plan.runs * plan.vectors * lanes * plan.dot.getDepth());
  Index firstWeight = c.readsWeightsInPlace
                          ? batch * c.weightMatrixStride + block.channel
                          : block.overall * blockSize;
  if (plan.panel != 0) {
    int64_t depth = plan.dot.getDepth();
    Index column =
        b.rem(index, plan.panelBlocks) * (plan.blockChannels * depth);
    firstWeight = b.div(block.overall, plan.panelBlocks) *
                      (plan.getSteps() * plan.panel * depth) +
                  column;
    prefetchOffset = column * (plan.getSteps() - 1);
  }
  forEachTile([&](const Tile &tile) {
    Values sums = multiply(getInitialValues(tile, block), tile, packed.weights,
                           firstWeight);
    if (packed.sumsWindows) {
      Values terms;
      for (int64_t row = 1; row <= tile.rows; ++row)
        terms.push_back(negateRowSum(kernel.getHooks().moveLanes(
            b, sums[row * plan.vectors - 1],
            SmallVector<int64_t>(lanes, lanes - 1))));
      addRowSums(sums, terms, block);
    }
    finishTile(multiplyExtraSteps(sums, tile, block), tile, block);
  });
}

void MatrixKernel::emit() {
  activations = plan.isStaged
                    ? kernel.addScratch(plan.dot.getOperandType(),
                                        plan.y.staged * plan.rowStride +
                                            lanes * plan.dot.getDepth())
                    : kernel.addInput(c.input);
  if (!c.isFloat()) {
    prepareInitialValues();
    prepareRowSums();
  }
  forEachBlock(
      kernel, c, plan,
      [&](const Band &next) {
        band = next;
        prepareBand();
      },
      [&](const Band &current, const Index &block) {
        band = current;
        computeBlock(block);
      });
}

void tuned::emitMatrixKernel(Kernel &kernel, const Layer &layer,
                             const TilePlan &plan) {
  MatrixKernel(kernel, *layer.contraction, plan, *layer.epilogue).emit();
}
