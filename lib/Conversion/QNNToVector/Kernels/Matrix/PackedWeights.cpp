//===- PackedWeights.cpp - Weights in the order of use --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PackedWeights.h"

#include "Kernels/Tiles/Bands.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

/// Offsets of taps may be negative, so padding needs a mark of its own.
static constexpr int32_t kPadding = INT32_MIN;

/// For each element that the steps read, its offset within a column's weights.
static SmallVector<int32_t> getTapOffsets(const Contraction &c,
                                          const TilePlan &plan) {
  SmallVector<int32_t> offsets;
  int64_t tapsPerRun = c.x.taps / plan.runs;
  for (int64_t row = 0; row < plan.tapRows; ++row) {
    for (int64_t run = 0; run < plan.runs; ++run) {
      for (int64_t i = 0; i < plan.runSteps * plan.dot.getDepth(); ++i) {
        int64_t tap = i / plan.pixelStride, channel = i % plan.pixelStride;
        bool isReal = tap < tapsPerRun && channel < c.inputChannels;
        offsets.push_back(isReal ? static_cast<int32_t>(
                                       c.getTapOffset(row, run + tap, channel))
                                 : kPadding);
      }
    }
  }
  return offsets;
}

/// A tensor of `element(builder, position)`, in front of the kernel's call.
static Value
generate(Kernel &kernel, Type type, const Sizes &sizes,
         function_ref<Value(VectorBuilder &, ArrayRef<Index>)> element) {
  VectorBuilder b = kernel.getCallerBuilder();
  Value empty = createEmpty(b, b.getLoc(), type, sizes);
  auto fill = [&](OpBuilder &nested, Location loc, ValueRange) {
    VectorBuilder body(loc, nested);
    SmallVector<Index> at;
    for (size_t loop : llvm::seq(sizes.size()))
      at.emplace_back(body.emit<linalg::IndexOp>(loop));
    linalg::YieldOp::create(body, element(body, at));
  };
  return linalg::GenericOp::create(
             b, empty.getType(), ValueRange(), empty,
             b.getMultiDimIdentityMap(sizes.size()),
             SmallVector(sizes.size(), utils::IteratorType::parallel), fill)
      .getResult(0);
}

Array tuned::addWindowMask(Kernel &kernel, const Contraction &c,
                           const TilePlan &plan) {
  if (c.depth.isOpen())
    return kernel.addInput(generate(
        kernel, plan.packedType,
        {getRunSteps(c, plan), kernel.getMachine().lanes, plan.dot.getDepth()},
        [&](VectorBuilder &b, ArrayRef<Index> at) {
          return b.convert(
              b.isInside(at[0] * plan.dot.getDepth() + at[2], c.depth),
              plan.packedType, /*isUnsigned=*/true);
        }));
  SmallVector<int32_t> taps = getTapOffsets(c, plan);
  int64_t depth = plan.dot.getDepth(),
          width = kernel.getMachine().lanes * depth;
  TensorData mask = TensorData::zeros(
      RankedTensorType::get(plan.getSteps() * width, plan.packedType));
  for (int64_t i = 0; i < mask.size(); ++i)
    if (taps[i / width * depth + i % depth] != kPadding)
      mask.setInt(i, 1);
  return kernel.addConstant(mask);
}

/// The zero points if that leaves weights that fit, and otherwise what makes
/// the stored weights fit the dot's sign.
static SmallVector<int32_t> chooseOffsets(const Contraction &c,
                                          const TilePlan &plan) {
  int64_t channels = c.groups * c.outputChannels;
  if (c.isFloat())
    return SmallVector<int32_t>(channels);
  bool isUnsigned =
      getTensorType(c.weights).getElementType().isUnsignedInteger(8);
  if (plan.dot.hasUnsignedWeights)
    return SmallVector<int32_t>(channels, isUnsigned ? 0 : -128);
  if (c.doWeightsFit(plan.packedType.getIntOrFloatBitWidth()))
    return llvm::map_to_vector(llvm::seq(channels), [&](int64_t n) {
      return static_cast<int32_t>(c.weightZeroPointData.getChannelInt(n));
    });
  return SmallVector<int32_t>(channels, isUnsigned ? 128 : 0);
}

namespace {
/// Where each packed weight comes from: `columns[n] + taps[k]`.
struct Sources {
  SmallVector<int32_t> columns, taps;
  /// For each column, what to take from its weights.
  SmallVector<int32_t> offsets;
  /// [blocks of all batches and groups, steps, channels, depth].
  std::array<int64_t, 4> shape;
};
} // namespace

static Sources findSources(const Contraction &c, const TilePlan &plan,
                           const Machine &machine, ArrayRef<int32_t> offsets) {
  Sources sources;
  sources.taps = getTapOffsets(c, plan);
  int64_t batchSize = c.groups * c.outputChannels * c.getReductionLength();
  int64_t batches = c.weightBatches.getGreatest();
  int64_t width = plan.panel != 0 ? plan.panel : plan.vectors * machine.lanes;
  SmallVector<int64_t> channels = getColumnChannels(c, plan, machine);
  // A group that is narrower than its one panel leaves the rest as padding.
  int64_t used = plan.panelBlocks * plan.vectors * machine.lanes;
  for (int64_t group = c.groups; used < width && group > 0; --group)
    channels.insert(channels.begin() + group * used, width - used, -1);
  for (int64_t batch = 0; batch < batches; ++batch) {
    for (int64_t n : channels) {
      int64_t first =
          batch * batchSize +
          c.getColumnOffset(n / c.outputChannels, n % c.outputChannels);
      sources.columns.push_back(n < 0 ? kPadding : static_cast<int32_t>(first));
      sources.offsets.push_back(n < 0 ? 0 : offsets[n]);
    }
  }
  sources.shape = {batches * c.groups * plan.blocks / plan.panelBlocks,
                   plan.getSteps(), width, plan.dot.getDepth()};
  return sources;
}

static void packConstant(const TensorData &weights, const Sources &sources,
                         TensorData &packed, MutableArrayRef<int32_t> sums) {
  auto [blocks, steps, width, depth] = sources.shape;
  bool isFloat = packed.getElementType().isF32();
  for (int64_t n = 0; n < blocks * width; ++n) {
    if (sources.columns[n] == kPadding)
      continue;
    int64_t sum = 0;
    for (int64_t step = 0; step < steps; ++step) {
      int64_t first = ((n / width * steps + step) * width + n % width) * depth;
      for (int64_t i = 0; i < depth; ++i) {
        int32_t tap = sources.taps[step * depth + i];
        if (tap == kPadding)
          continue;
        if (isFloat) {
          packed.setFloat(first + i,
                          weights.getFloat(sources.columns[n] + tap));
          continue;
        }
        int64_t weight =
            weights.getInt(sources.columns[n] + tap) - sources.offsets[n];
        packed.setInt(first + i, weight);
        sum += weight;
      }
    }
    sums[n] = static_cast<int32_t>(sum);
  }
}

static void fillLastColumns(const Sources &sources, TensorData &packed) {
  auto [blocks, steps, width, depth] = sources.shape;
  for (int64_t step = 0; step < blocks * steps; ++step)
    for (int64_t i = 0; i < depth; ++i)
      if (sources.taps[step % steps * depth + i] != kPadding)
        packed.setInt(((step + 1) * width - 1) * depth + i, 1);
}

namespace {
struct ExtraSteps {
  std::vector<int8_t> weights;
  SmallVector<int32_t> offsets, firstOfVector;
};
} // namespace

/// Moves what a limited dot would get wrong to extra steps.
static ExtraSteps splitWeights(TensorData &packed, const TilePlan &plan,
                               const TargetHooks &hooks) {
  ExtraSteps extra;
  int64_t steps = plan.getSteps(), depth = plan.dot.getDepth();
  size_t width = hooks.getMachine().lanes * depth;
  auto splitRegister = [&](int8_t *weights, int64_t step) {
    int64_t run = step / plan.runSteps, inRun = step % plan.runSteps;
    ArrayRef<int8_t> joined;
    if (plan.dot.joinsSteps() && inRun % 2 == 1)
      joined = {weights - plan.vectors * width, width};
    hooks.splitWeights(plan.dot, {weights, width}, joined, extra.weights);
    extra.offsets.resize(
        extra.weights.size() / width,
        static_cast<int32_t>(run / plan.runs * plan.y.tapStride +
                             run % plan.runs * plan.x.tapStride +
                             inRun * depth));
  };

  auto *weights = reinterpret_cast<int8_t *>(packed.getMutableBytes().data());
  extra.firstOfVector.push_back(0);
  for (int64_t block = 0; block < packed.getShape()[0]; ++block) {
    for (int64_t vector = 0; vector < plan.vectors; ++vector) {
      for (int64_t step = 0; step < steps; ++step)
        splitRegister(
            weights + ((block * steps + step) * plan.vectors + vector) * width,
            step);
      extra.firstOfVector.push_back(static_cast<int32_t>(extra.offsets.size()));
    }
  }
  return extra;
}

double tuned::estimateShareOfExtraSteps(const Contraction &c,
                                        const TilePlan &plan,
                                        const TargetHooks &hooks) {
  Sources sources =
      findSources(c, plan, hooks.getMachine(), chooseOffsets(c, plan));
  sources.shape[0] = std::min<int64_t>(sources.shape[0], 8);
  SmallVector<int32_t> sums(sources.columns.size());
  auto packed =
      TensorData::zeros(RankedTensorType::get(sources.shape, plan.packedType));
  packConstant(c.weightData, sources, packed, sums);
  return static_cast<double>(splitWeights(packed, plan, hooks).offsets.size()) /
         static_cast<double>(sources.shape[0] * plan.getSteps() * plan.vectors);
}

/// Emits the same packing as a gather.
static Value packAtRunTime(VectorBuilder &b, Value weights,
                           const Sources &sources, Type type) {
  Location loc = b.getLoc();
  auto [blocks, steps, width, depth] = sources.shape;
  RankedTensorType stored = getTensorType(weights);
  Value flat = createReshape(b, loc, weights, stored.getNumElements());
  flat = createBitcast(b, loc, flat, getSignless(stored.getElementType()));
  auto createTable = [&](ArrayRef<int64_t> shape, ArrayRef<int32_t> values) {
    return createConstant(b, loc,
                          TensorData::of(shape, b.getI32Type(), values));
  };
  Value columns = createTable({blocks, 1, width, 1}, sources.columns);
  Value taps = createTable({1, steps, 1, depth}, sources.taps);
  bool isPadded = llvm::is_contained(sources.taps, kPadding);
  return createElementwise(
      b, loc, type, {columns, taps},
      [&](OpBuilder &nested, Location, ValueRange at) {
        VectorBuilder body(loc, nested);
        auto isReal = [&](Value offset) {
          return body.isLess(body.like(offset, kPadding), offset);
        };
        // The results of padding columns are never stored, so any weight does.
        Value column = body.select(isReal(at[0]), at[0],
                                   body.like(at[0], sources.columns.front()));
        Value tap = isPadded
                        ? body.select(isReal(at[1]), at[1], body.like(at[1], 0))
                        : at[1];
        Value weight = body.emit<tensor::ExtractOp>(
            flat, body.emit<arith::IndexCastOp>(body.getIndexType(),
                                                body.add(column, tap)));
        if (sources.offsets.front() != 0)
          weight = body.emit<arith::XOrIOp>(weight, body.like(weight, 128));
        weight = body.convert(weight, type);
        return isPadded
                   ? body.select(isReal(at[1]), weight, body.like(weight, 0))
                   : weight;
      });
}

/// The same for matrices with open sizes, of which no table can be made.
static Value packOpenMatrices(Kernel &kernel, const Contraction &c,
                              const TilePlan &plan, bool flipsSign) {
  VectorBuilder outside = kernel.getCallerBuilder();
  Location loc = outside.getLoc();
  Sizes shape = kernel.getSizes(c.weights).takeBack(2);
  shape.insert(shape.begin(), c.weightBatches);
  Value matrices =
      createBitcast(outside, loc, createReshape(outside, loc, c.weights, shape),
                    getSignless(getElementTypeOrSelf(c.weights)));
  int64_t depth = plan.dot.getDepth();
  Sizes sizes{c.weightBatches, countBlocks(c, plan), getRunSteps(c, plan),
              plan.vectors * kernel.getMachine().lanes, depth};
  Value packed = generate(
      kernel, plan.packedType, sizes,
      [&](VectorBuilder &b, ArrayRef<Index> at) {
        Index row = at[2] * depth + at[4];
        Index column = placeBlock(b, c, plan, at[1]) + at[3];
        SmallVector<Value> position{b.materialize(at[0]),
                                    b.materialize(b.min(row, c.depth - 1)),
                                    b.materialize(b.min(column, c.width - 1))};
        if (c.depthAxis == -1)
          std::swap(position[1], position[2]);
        Value weight = b.emit<tensor::ExtractOp>(matrices, position);
        if (flipsSign)
          weight = b.emit<arith::XOrIOp>(weight, b.like(weight, 128));
        weight = b.convert(weight, plan.packedType);
        Value isReal = b.isInside(row, c.depth);
        return b.select(isReal, weight, b.like(weight, 0));
      });
  sizes[1] *= sizes[0];
  return createReshape(outside, loc, packed, sizes.dropFront(1));
}

static Value sumAtRunTime(VectorBuilder &b, Value packed, bool isUnsigned) {
  Sizes shape = Sizes::of(packed);
  Value zeros =
      createEmpty(b, b.getLoc(), b.getI32Type(), {shape[0], shape[2]});
  zeros = linalg::FillOp::create(b, b.constant(b.getI32Type(), 0), zeros)
              .getResult(0);
  auto accumulate = [&](OpBuilder &nested, Location loc, ValueRange values) {
    VectorBuilder body(loc, nested);
    linalg::YieldOp::create(
        body, body.add(values[1],
                       body.convert(values[0], body.getI32Type(), isUnsigned)));
  };
  return linalg::ReduceOp::create(b, packed, zeros, ArrayRef<int64_t>{1, 3},
                                  accumulate)
      .getResult(0);
}

PackedWeights::PackedWeights(Kernel &kernel, const Contraction &c,
                             const TilePlan &plan)
    : offsets(chooseOffsets(c, plan)) {
  if (c.readsWeightsInPlace) {
    weights = kernel.addInput(c.weights);
    return;
  }
  bool needsSums = !c.isFloat() && c.weightSums.empty();
  auto getSources = [&] {
    return findSources(c, plan, kernel.getMachine(), offsets);
  };
  if (c.weightData) {
    Sources sources = getSources();
    if (kernel.sharesWeights)
      kernel.separateConstants();
    SmallVector<int32_t> totals(sources.columns.size());
    TensorData packed;
    std::tie(weights, packed) =
        kernel.addZeros(RankedTensorType::get(sources.shape, plan.packedType));
    packConstant(c.weightData, sources, packed, totals);
    sumsWindows = plan.panel == 0 && !c.weightSums.empty() &&
                  sources.columns.back() == kPadding &&
                  (!c.doWeightsFit(plan.packedType.getIntOrFloatBitWidth()) ||
                   plan.dot.hasUnsignedWeights);
    if (sumsWindows)
      fillLastColumns(sources, packed);
    ExtraSteps extra = plan.dot.isLimited
                           ? splitWeights(packed, plan, kernel.getHooks())
                           : ExtraSteps();
    Type i32 = kernel.getBuilder().getI32Type();
    if (!extra.offsets.empty()) {
      extraWeights = kernel.addConstant<int8_t>(plan.packedType, extra.weights);
      extraOffsets = kernel.addConstant<int32_t>(i32, extra.offsets);
      firstExtraSteps = kernel.addConstant<int32_t>(i32, extra.firstOfVector);
    }
    if (needsSums)
      sums = kernel.addConstant<int32_t>(i32, totals);
    if (kernel.sharesWeights)
      kernel.separateConstants();
    return;
  }
  VectorBuilder outside = kernel.getCallerBuilder();
  Value packed =
      isOpen(c.weights.getType())
          ? packOpenMatrices(kernel, c, plan, offsets.front() != 0)
          : packAtRunTime(outside, c.weights, getSources(), plan.packedType);
  weights = kernel.addInput(packed);
  if (needsSums)
    sums = kernel.addInput(
        sumAtRunTime(outside, packed, plan.dot.hasUnsignedWeights));
}
