//===- TapsKernel.cpp - Depthwise convolutions, a tap at a time -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "DirectOperands.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

using Values = VectorBuilder::Values;

/// A row of the window is unrolled, and so is a whole window up to this size.
static constexpr int64_t kMostTapsInRow = 32, kMostUnrolledTaps = 9;
/// With the weights of a row, more sums would not fit the registers.
static constexpr int64_t kMostPixels = 4;
/// Instructions to load the parameters of a channel and to loop, and to place
/// one column of the window.
static constexpr double kPerBlock = 10, kPerStagedTap = 4;

namespace {
/// Neighbouring pixels of a row share their loads.
struct TapsPlan {
  int64_t countColumns(const WindowAxis &x) const {
    return x.taps + (pixels - 1) * x.stride;
  }

  int64_t pixels, lanes;
};

/// The weights of a block of channels lie as [tap][channel].
class TapsKernel {
public:
  TapsKernel(Kernel &kernel, const Layer &layer, const TapsPlan &plan)
      : kernel(kernel), b(kernel.getBuilder()), c(*layer.contraction),
        plan(plan), operands(kernel, layer, c.getInputType()),
        taps(c.getReductionLength()), columns(plan.countColumns(c.x)) {}

  void emit();

private:
  Values addRow(Values sums, const Index &row, const Index &channel);
  void computeBlock(const Index &pixel, const Index &channel, int64_t count);

  Kernel &kernel;
  VectorBuilder &b;
  const Contraction &c;
  const TapsPlan &plan;
  DirectOperands operands;
  int64_t taps, columns;
  Array weights, staged;
};
} // namespace

Values TapsKernel::addRow(Values sums, const Index &row, const Index &channel) {
  int64_t count = getLanes(sums.front());
  Values factors;
  for (int64_t column = 0; column < columns; ++column) {
    if (column < c.x.taps) {
      Index at = channel * taps + (row * c.x.taps + column) * count;
      Value bytes = b.convert(b.load(weights, at, count), b.getI32Type());
      factors.push_back(
          b.sub(bytes, operands.loadWeightZeroPoints(channel, count)));
    }
    Value x = b.convert(
        b.load(staged, (row * columns + column) * c.groups + channel, count),
        b.getI32Type(), c.getInputType().isUnsignedInteger());
    for (int64_t pixel = 0; pixel < plan.pixels; ++pixel)
      if (int64_t tap = column - pixel * c.x.stride; tap >= 0 && tap < c.x.taps)
        sums[pixel] = b.add(sums[pixel], b.mul(x, factors[tap]));
  }
  return sums;
}

void TapsKernel::computeBlock(const Index &pixel, const Index &channel,
                              int64_t count) {
  Values sums(plan.pixels, operands.loadInitial(channel, count));
  if (taps <= kMostUnrolledTaps)
    for (int64_t row = 0; row < c.y.taps; ++row)
      sums = addRow(sums, row, channel);
  else
    sums = b.loop(0, c.y.taps, 1, sums, [&](const Index &row, Values own) {
      return addRow(std::move(own), row, channel);
    });
  for (int64_t i = 0; i < plan.pixels; ++i)
    operands.finish(pixel + i, channel, sums[i]);
}

void TapsKernel::emit() {
  std::vector<int8_t> bytes;
  for (int64_t first = 0; first < c.groups; first += plan.lanes)
    for (int64_t tap = 0; tap < taps; ++tap)
      for (int64_t n = first; n < std::min(first + plan.lanes, c.groups); ++n)
        bytes.push_back(operands.getWeight(n, tap));
  weights = kernel.addConstant<int8_t>(b.getI8Type(), bytes);
  staged = kernel.addScratch(getSignless(c.getInputType()),
                             c.y.taps * columns * c.groups);

  WorkAxis down{c.y.output, 1, /*movesBack=*/true, c.mergedRows == 1};
  WorkAxis across{c.x.output, plan.pixels, /*movesBack=*/true,
                  c.mergedRows != 1};
  kernel.forEachRange(
      {{c.getBatches()}, down, across}, [&](ArrayRef<Index> at) {
        operands.stage({at[0], at[1], at[2], columns, 0, c.groups}, staged, 0);
        Index pixel = (at[0] * c.y.output + at[1]) * c.x.output + at[2];
        b.loopOverPieces(c.groups, plan.lanes, {},
                         [&](const Index &block, int64_t count, Values none) {
                           computeBlock(pixel, block * plan.lanes, count);
                           return none;
                         });
      });
}

static double countInstructions(const Layer &layer, const TapsPlan &plan) {
  const Contraction &c = *layer.contraction;
  int64_t loads = c.y.taps * plan.countColumns(c.x);
  // Only scalars have a multiply that also adds.
  int64_t perProduct = plan.lanes == 1 ? 1 : 2;
  double block =
      real(loads + c.getReductionLength() * (1 + plan.pixels * perProduct)) +
      real(plan.pixels) * layer.epilogue->countInstructions() + kPerBlock;
  double staging =
      real(loads) * (kPerStagedTap + real(c.groups) / real(2 * plan.lanes));
  return (block * real(ceilDiv(c.groups, plan.lanes)) + staging) *
         real(c.getBatches() * c.y.output * c.x.output.ceilDiv(plan.pixels));
}

static bool covers(const Layer &layer) {
  const Contraction *c = layer.contraction;
  return findScalarDot(layer) && c->groups > 1 && c->inputChannels == 1 &&
         c->outputChannels == 1;
}

static llvm::Expected<KernelPlan> match(const Layer &layer,
                                        const PlanSettings &) {
  const Contraction &c = *layer.contraction;
  if (llvm::Error error = checkDirectOperands(c))
    return error;
  if (c.x.taps > kMostTapsInRow)
    return refuse("its window is wider than " + Twine(kMostTapsInRow));
  TapsPlan plan{1, findScalarDot(layer).value_or(ScalarDot()).lanes};
  bool sharesColumns = c.x.dilation == 1 && c.x.stride <= c.x.taps;
  for (TapsPlan other{2, plan.lanes};
       sharesColumns &&
       other.pixels <= std::min(kMostPixels, c.x.output.getLeast());
       ++other.pixels)
    if (countInstructions(layer, other) < countInstructions(layer, plan))
      plan = other;
  return KernelPlan{
      llvm::formatv("taps {0}x{1} over {2}", c.y.taps, c.x.taps,
                    spell({c.y.output, c.x.output, c.groups})),
      llvm::formatv("tile {0}x{1}", plan.pixels, plan.lanes),
      countInstructions(layer, plan),
      [=](Kernel &kernel) { TapsKernel(kernel, layer, plan).emit(); },
      c.y.taps * plan.countColumns(c.x) * c.groups *
          getElementBytes(c.getInputType()),
      /*readsExactly=*/true};
}

const KernelKind tuned::kTapsKind{"taps", "", covers, match};
