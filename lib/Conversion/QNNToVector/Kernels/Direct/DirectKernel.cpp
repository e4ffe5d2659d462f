//===- DirectKernel.cpp - Contractions with sums in scalars ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "DirectOperands.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

using Values = VectorBuilder::Values;

/// The steps in one turn of the innermost loop. More would cost flash.
static constexpr int64_t kStepsPerTurn = 4;
// Instructions beside those of the dots and the epilogue.
static constexpr double kPerTurn = 3, kPerBlock = 8, kPerParameterLoads = 4;
static constexpr double kPerStagedTap = 8;

namespace {
struct DirectPlan {
  ScalarDot dot;
  /// Of a tile.
  int64_t rows, channels;
  /// Whether the rows are copied to scratch, or else read where they lie.
  bool isStaged;
};

/// Takes the windows of a few pixels, each as one run, through all the weights.
/// Those of a block of channels lie as [step][channel][depth], and a last step
/// that is short takes only the bytes that it has.
class DirectKernel {
public:
  DirectKernel(Kernel &kernel, const Layer &layer, const DirectPlan &plan)
      : kernel(kernel), b(kernel.getBuilder()), c(*layer.contraction),
        plan(plan), dot(plan.dot), operands(kernel, layer, dot.activation),
        length(c.getReductionLength()) {}

  void emit();

private:
  /// Gives `lanes` weights of one channel, for the step of `count` that starts
  /// at `place` in the window.
  using WeightLoader = function_ref<Value(const Index &place, int64_t count,
                                          int64_t channel, int64_t lanes)>;

  Array packWeights();
  Values multiply(const Values &sums, WeightLoader loadWeights);
  void computeBlock(const Index &pixel, const Index &channel, int64_t count);
  void computeGroup(const Index &pixel, const Index &group);

  Kernel &kernel;
  VectorBuilder &b;
  const Contraction &c;
  const DirectPlan &plan;
  const ScalarDot &dot;
  DirectOperands operands;
  int64_t length;
  Array weights, activations;
  /// For each row of the tile: where it starts, and sum(x) if that is needed.
  SmallVector<Index> starts;
  Values rowSums;
};
} // namespace

Array DirectKernel::packWeights() {
  std::vector<int8_t> bytes(c.groups * c.outputChannels * length);
  for (int64_t n = 0; n < c.groups * c.outputChannels; ++n) {
    int64_t own = n % c.outputChannels % plan.channels;
    int64_t channels =
        std::min(plan.channels, c.outputChannels - n % c.outputChannels + own);
    for (int64_t place = 0; place < length; ++place) {
      int64_t lane = place % dot.depth, first = place - lane;
      int64_t count = std::min(dot.depth, length - first);
      if (count == dot.depth && !dot.places.empty())
        lane = dot.places[lane];
      bytes[(n - own) * length + first * channels + own * count + lane] =
          operands.getWeight(n, place);
    }
  }
  return kernel.addConstant<int8_t>(b.getI8Type(), bytes);
}

/// The sums are [row][channel].
Values DirectKernel::multiply(const Values &sums, WeightLoader loadWeights) {
  const TargetHooks &hooks = kernel.getHooks();
  int64_t channels = static_cast<int64_t>(sums.size()) / plan.rows;
  auto addStep = [&](Values &own, const Index &place, int64_t count) {
    bool isWhole = count == dot.depth || dot.masksLoads;
    int64_t lanes = isWhole ? dot.depth : count;
    Values rows(plan.rows);
    for (int64_t channel = 0; channel < channels; ++channel) {
      Value column = loadWeights(place, count, channel, lanes);
      for (auto [row, start, x] : llvm::enumerate(starts, rows)) {
        if (!x)
          x = count == lanes
                  ? b.load(activations, start + place, lanes)
                  : b.loadMasked(activations, start + place, lanes, count);
        Value &sum = own[row * channels + channel];
        sum = isWhole ? hooks.scalarDot(b, dot, sum, x, column)
                      : hooks.TargetHooks::scalarDot(b, dot, sum, x, column);
      }
    }
  };
  int64_t turn = kStepsPerTurn * dot.depth;
  return b.loopOverPieces(
      length, turn, sums, [&](const Index &piece, int64_t size, Values own) {
        for (int64_t done = 0; done < size; done += dot.depth)
          addStep(own, piece * turn + done, std::min(dot.depth, size - done));
        return own;
      });
}

void DirectKernel::computeBlock(const Index &pixel, const Index &channel,
                                int64_t count) {
  // Scalars start at their initial values, and vectors add them all at once.
  bool startsAtZero = dot.lanes > 1;
  Values sums;
  for (int64_t i = 0; i < plan.rows * count; ++i)
    sums.push_back(
        startsAtZero
            ? b.constant(b.getI32Type(), 0)
            : b.extract(operands.loadInitial(channel + i % count, 1), 0));
  sums = multiply(
      sums, [&](const Index &place, int64_t depth, int64_t own, int64_t lanes) {
        return b.load(weights, channel * length + place * count + own * depth,
                      lanes);
      });
  for (int64_t row = 0; row < plan.rows; ++row) {
    Value results = b.emit<vector::FromElementsOp>(
        VectorType::get(count, b.getI32Type()),
        ArrayRef(sums).slice(row * count, count));
    if (startsAtZero)
      results = b.add(results, operands.loadInitial(channel, count));
    if (!rowSums.empty()) {
      Value zeroPoints = operands.loadWeightZeroPoints(channel, count);
      results = b.sub(results, b.mul(b.splat(rowSums[row], count), zeroPoints));
    }
    operands.finish(pixel + row, channel, results);
  }
}

void DirectKernel::computeGroup(const Index &pixel, const Index &group) {
  int64_t stride = roundUp(length, dot.depth);
  starts.clear();
  for (int64_t row = 0; row < plan.rows; ++row)
    starts.push_back(plan.isStaged
                         ? row * stride
                         : ((pixel + row) * c.groups + group) * length);
  if (plan.isStaged)
    b.loop(0, plan.rows, 1, [&](const Index &row) {
      SmallVector<Index> at =
          b.delinearize(pixel + row, {c.getBatches(), c.y.output, c.x.output});
      operands.stage({at[0], at[1], at[2], c.x.taps, group * c.inputChannels,
                      c.inputChannels},
                     activations, row * stride);
    });
  if (operands.hasWeightZeroPoints())
    rowSums =
        multiply(Values(plan.rows, b.constant(b.getI32Type(), 0)),
                 [&](const Index &, int64_t, int64_t, int64_t lanes) {
                   return b.constant(VectorType::get(lanes, b.getI8Type()), 1);
                 });
  b.loopOverPieces(
      c.outputChannels, plan.channels, {},
      [&](const Index &block, int64_t count, Values none) {
        computeBlock(pixel, group * c.outputChannels + block * plan.channels,
                     count);
        return none;
      });
}

void DirectKernel::emit() {
  weights = packWeights();
  activations = plan.isStaged
                    ? kernel.addScratch(getSignless(dot.activation),
                                        plan.rows * roundUp(length, dot.depth))
                    : kernel.addInput(c.input);
  kernel.forEachRange(
      {{c.getPixels(), plan.rows, /*movesBack=*/true, /*goesDown=*/true}},
      [&](ArrayRef<Index> at) {
        b.loop(0, c.groups, 1,
               [&](const Index &group) { computeGroup(at[0], group); });
      });
}

static double countInstructions(const Layer &layer, const DirectPlan &plan) {
  const Contraction &c = *layer.contraction;
  const ScalarDot &dot = plan.dot;
  double rows = real(plan.rows), channels = real(plan.channels);
  double steps = real(ceilDiv(c.getReductionLength(), dot.depth));
  double block =
      steps * (rows * channels * dot.perSum + rows * dot.perRow +
               channels * dot.perChannel + kPerTurn / kStepsPerTurn) +
      real(ceilDiv(plan.channels, dot.lanes)) *
          (rows * layer.epilogue->countInstructions() + kPerParameterLoads) +
      kPerBlock;
  double staging = 2 * real(ceilDiv(c.getReductionLength(),
                                    dot.masksLoads ? dot.depth : 1)) +
                   kPerStagedTap * real(c.y.taps * c.x.taps);
  double tile = block * real(c.outputChannels) / channels +
                (plan.isStaged ? rows * staging : 0);
  // In a stream, each step may end in a tile that moves back.
  Size parts = layer.streamedRows == 0
                   ? 1
                   : (c.y.output * c.mergedRows).ceilDiv(layer.streamedRows);
  return tile * real(parts * c.groups) *
         real(c.getPixels().ceilDiv(parts.getLeast() * plan.rows));
}

static llvm::Expected<KernelPlan> match(const Layer &layer,
                                        const PlanSettings &settings) {
  const Contraction &c = *layer.contraction;
  if (llvm::Error error = checkDirectOperands(c))
    return error;
  DirectPlan plan{findScalarDot(layer).value_or(ScalarDot()), 1, 1, false};
  plan.isStaged = !c.y.isPointwise() || !c.x.isPointwise() ||
                  plan.dot.activation != c.getInputType();
  std::optional<DirectPlan> best;
  for (auto [rows, channels] : plan.dot.tiles) {
    if (settings.tileRows != 0 &&
        (rows != settings.tileRows || channels != settings.tileChannels))
      continue;
    plan.rows = std::clamp<int64_t>(c.getPixels().getLeast(), 1, rows);
    plan.channels = std::min(channels, c.outputChannels);
    if (!best ||
        countInstructions(layer, plan) < countInstructions(layer, *best))
      best = plan;
  }
  if (!best)
    return refuse("the forced tile does not fit this target");
  plan = *best;
  return KernelPlan{
      "direct " + spell({c.getPixels(), c.getReductionLength(),
                         c.groups * c.outputChannels}),
      llvm::formatv("{0} tile {1}x{2}", plan.dot.name, plan.rows,
                    plan.channels),
      countInstructions(layer, plan),
      [=](Kernel &kernel) { DirectKernel(kernel, layer, plan).emit(); },
      plan.isStaged ? plan.rows * c.getReductionLength() *
                          getElementBytes(plan.dot.activation)
                    : 0,
      /*readsExactly=*/true};
}

const KernelKind tuned::kDirectKind{
    "direct", "[:tile=ROWSxCHANNELS]",
    [](const Layer &layer) { return findScalarDot(layer).has_value(); }, match};
