//===- Bands.cpp - Goes over bands, and stages their input ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bands.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

namespace {
/// Writes in increasing order, so each overshoot is overwritten in turn.
class BandStager {
public:
  BandStager(Kernel &kernel, const Contraction &c, const TilePlan &plan,
             const Band &band, const Array &scratch)
      : kernel(kernel), b(kernel.getBuilder()), c(c), plan(plan), band(band),
        scratch(scratch),
        input(kernel.addSource(c.input, c.x.input * c.groups * c.depth)),
        encoder(c.getInputType(), plan.dot),
        registerLanes(kernel.getMachine().lanes * plan.dot.getDepth()) {}

  void stage();

private:
  int64_t chooseLanes(const Index &count) const;
  void fill(const Index &to, const Index &count);
  void copy(const Index &to, const Index &from, const Index &count);
  void copyPixels(const Index &to, const Index &from, const Index &count);
  void forEachPiece(const WindowAxis &window, const PlannedAxis &axis,
                    const Index &firstOutput, const Index &to, int64_t stride,
                    function_ref<void(Index, Index)> stagePiece);
  Index countPositions(const WindowAxis &window, const PlannedAxis &axis,
                       const Index &outputs);
  void forEachPosition(const WindowAxis &window, const PlannedAxis &axis,
                       const Index &count, const Index &first, const Index &to,
                       int64_t stride,
                       function_ref<void(Index, Index)> stagePosition);
  void stageColumns(const Index &to, const Index &from, const Index &first);

  Kernel &kernel;
  VectorBuilder &b;
  const Contraction &c;
  const TilePlan &plan;
  const Band &band;
  Array scratch;
  Source input;
  ActivationEncoder encoder;
  int64_t registerLanes;
};
} // namespace

int64_t BandStager::chooseLanes(const Index &count) const {
  if (kernel.getMachine().hasOnlyWholeRegisters)
    return registerLanes;
  return std::min(registerLanes,
                  ceilPowerOf2(std::max<int64_t>(
                      std::min(count.getRange().max, registerLanes), 1)));
}

void BandStager::fill(const Index &to, const Index &count) {
  int64_t lanes = chooseLanes(count);
  b.loop(0, b.divideUp(count, lanes), 1, [&](const Index &i) {
    b.store(scratch, to + i * lanes, encoder.getPadding(kernel, c, lanes));
  });
}

void BandStager::copy(const Index &to, const Index &from, const Index &count) {
  int64_t lanes = chooseLanes(count);
  b.loop(0, b.divideUp(count, lanes), 1, [&](const Index &i) {
    b.store(scratch, to + i * lanes,
            encoder.encode(b, b.load(input.array, from + i * lanes, lanes)));
  });
}

/// Copies `count` pixels that follow each other in the input.
void BandStager::copyPixels(const Index &to, const Index &from,
                            const Index &count) {
  if (c.depth == plan.pixelStride)
    return copy(to, from, count * c.depth);
  // The weights that meet the gap after each pixel are zero.
  int64_t stride = plan.pixelStride, channels = c.inputChannels;
  SmallVector<int64_t> sources;
  for (int64_t i = 0; i < registerLanes; ++i)
    sources.push_back(i % stride < channels ? i / stride * channels + i % stride
                                            : -1);
  b.loop(0, count, registerLanes / stride, [&](const Index &i) {
    Value values = b.load(input.array, from + i * channels, registerLanes);
    values = kernel.getHooks().moveLanes(b, values, sources);
    b.store(scratch, to + i * stride, encoder.encode(b, values));
  });
}

/// Calls `stagePiece(to, first position)` for each piece along an axis.
void BandStager::forEachPiece(const WindowAxis &window, const PlannedAxis &axis,
                              const Index &firstOutput, const Index &to,
                              int64_t stride,
                              function_ref<void(Index, Index)> stagePiece) {
  b.loop(0, axis.pieces, 1, [&](const Index &piece) {
    stagePiece(to + piece * (axis.staged / axis.pieces * stride),
               firstOutput * window.stride + piece * window.dilation -
                   window.front);
  });
}

/// A band's windows may reach past an open image, as whole patches do.
static bool mayLeaveInput(const WindowAxis &window) {
  return window.isPadded() || (window.output.isOpen() && window.taps > 1);
}

/// Those of one piece, for a band of `outputs`.
Index BandStager::countPositions(const WindowAxis &window,
                                 const PlannedAxis &axis,
                                 const Index &outputs) {
  if (!window.output.isOpen())
    return axis.staged / axis.pieces;
  Size reach = axis.pieces == 1 ? window.getExtent(1) : 1;
  return b.divideUp((outputs - 1) * window.stride + reach, axis.sampling);
}

/// Calls `stagePosition(to, input position)` for the positions of a piece that
/// lie in the input, and pads the others.
void BandStager::forEachPosition(
    const WindowAxis &window, const PlannedAxis &axis, const Index &count,
    const Index &first, const Index &to, int64_t stride,
    function_ref<void(Index, Index)> stagePosition) {
  b.loop(0, count, 1, [&](const Index &i) {
    Index spaced = first + i * axis.sampling;
    if (!mayLeaveInput(window))
      return stagePosition(to + i * stride, spaced);
    Value isInput = b.isInside(spaced, (window.input - 1) * window.spacing + 1);
    if (window.spacing != 1)
      isInput = b.emit<arith::AndIOp>(
          isInput, b.isEqual(b.rem(spaced, window.spacing), 0));
    b.when(
        isInput,
        [&] { stagePosition(to + i * stride, b.div(spaced, window.spacing)); },
        [&] { fill(to + i * stride, stride); });
  });
}

void BandStager::stageColumns(const Index &to, const Index &from,
                              const Index &first) {
  const Size &channels = c.depth;
  Index count = countPositions(c.x, plan.x, band.width);
  bool copiesRuns =
      channels == plan.pixelStride ||
      (!channels.isOpen() && 2 * plan.pixelStride <= registerLanes);
  if (c.groups != 1 || !copiesRuns || plan.x.sampling != 1 || c.x.spacing != 1)
    return forEachPosition(
        c.x, plan.x, count, first, to, plan.pixelStride,
        [&](const Index &pixel, const Index &column) {
          copy(pixel, from + (column * c.groups + band.group) * channels,
               channels);
        });

  if (!mayLeaveInput(c.x))
    return copyPixels(to, from + first * channels, count);
  // The staged columns [begin, end) lie in the input.
  Index begin = b.min(b.max(first * -1, 0), count);
  Index end = b.min(b.max(Index(c.x.input) - first, begin), count);
  int64_t stride = plan.pixelStride;
  fill(to, begin * stride);
  copyPixels(to + begin * stride, from + (first + begin) * channels,
             end - begin);
  fill(to + end * stride, (count - end) * stride);
}

void BandStager::stage() {
  Index firstRow =
      b.restride(band.batch, c.batchShape, c.inputBatchStrides) * c.y.input;
  auto stageRow = [&](const Index &to, const Index &row) {
    forEachPiece(c.x, plan.x, band.windowX, to, plan.pixelStride,
                 [&](const Index &piece, const Index &first) {
                   stageColumns(piece, input.locate(firstRow + row), first);
                 });
  };
  forEachPiece(c.y, plan.y, band.windowY, 0, plan.rowStride,
               [&](const Index &to, const Index &first) {
                 forEachPosition(c.y, plan.y,
                                 countPositions(c.y, plan.y, band.height),
                                 first, to, plan.rowStride, stageRow);
               });
}

namespace {
/// Where a band lies along one axis.
struct Span {
  Span(VectorBuilder &b, const WindowAxis &axis, int64_t band,
       const Index &first, const Index &phase)
      : start(first), length(band) {
    Index outputs = axis.getWhole().mod(axis.phases) == 0
                        ? axis.output
                        : b.divideUp(Index(axis.whole) - phase, axis.phases);
    if (axis.output.isOpen())
      length = b.min(band, outputs - start);
    else if (!(outputs == axis.output))
      start = b.min(start, outputs - band);
    window = start;
    if (axis.latePhase < axis.phases)
      window =
          start + b.div(phase + (axis.phases - axis.latePhase), axis.phases);
    result = start * axis.phases + phase;
  }

  Index start, length, window, result;
};
} // namespace

void tuned::forEachBlock(
    Kernel &kernel, const Contraction &c, const TilePlan &plan,
    function_ref<void(const Band &)> prepare,
    function_ref<void(const Band &, const Index &)> compute) {
  VectorBuilder &b = kernel.getBuilder();
  auto getBand = [&](ArrayRef<Index> at) {
    Span y(b, c.y, plan.y.band, at[2], at[4]);
    Span x(b, c.x, plan.x.band, at[3], at[5]);
    return Band{at[0] * c.getPhases() + at[4] * c.x.phases + at[5],
                at[1],
                y.start,
                x.start,
                y.window,
                x.window,
                at[0] * c.y.getWhole() + y.result,
                x.result,
                y.length,
                x.length};
  };
  kernel.forEachRange(
      {{c.getBatches().floorDiv(c.getPhases())},
       {c.groups},
       {c.y.output, plan.y.band, !c.y.output.isOpen(), c.mergedRows == 1},
       {c.x.output, plan.x.band, !c.x.output.isOpen(), c.mergedRows != 1},
       {c.y.phases},
       {c.x.phases},
       {countBlocks(c, plan)}},
      [&](ArrayRef<Index> at) { compute(getBand(at), at.back()); },
      [&](ArrayRef<Index> at) { prepare(getBand(at)); });
}

void tuned::stageBand(Kernel &kernel, const Contraction &contraction,
                      const TilePlan &plan, const Band &band,
                      const Array &scratch) {
  BandStager(kernel, contraction, plan, band, scratch).stage();
}
