//===- Strips.cpp - Stages the input of a depthwise kernel ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Strips.h"

#include <numeric>

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

using Values = VectorBuilder::Values;

/// A strip's neighbour should find its cache lines still in the first cache.
static constexpr int64_t kMostRows = 16;
/// With a stride, each pixel of a strip takes a load for each tap.
static constexpr int64_t kMostStridedPixels = 4;

StripPlan::StripPlan(const Contraction &c, const TargetHooks &hooks,
                     int64_t streamedRows)
    : y(c.y), dot(hooks.getDot(c.getInputType())),
      planes(ceilDiv(c.x.taps, dot.getDepth())),
      lanes(4 * hooks.getMachine().lanes),
      endsShort(streamedRows != 0 || c.y.output.isOpen()) {
  auto setWidth = [&](int64_t count) {
    width = count;
    channelStep = std::gcd(c.groups, width);
    pixels = ceilDiv(c.groups - channelStep + width, c.groups);
  };
  setWidth(std::min(lanes, c.x.output.getGreatest() * c.groups));
  if (c.x.stride != 1 && pixels > kMostStridedPixels)
    setWidth(std::min(kMostStridedPixels, width / c.groups) * c.groups);

  int64_t height = c.y.output.getGreatest();
  if (streamedRows != 0)
    height = std::min(height, streamedRows);
  rows = ceilDiv(height, ceilDiv(height, kMostRows));
  rows = std::min(roundUp(rows, 2), height);
  tapRows = std::min(y.dilation, (rows - 1) * y.stride + 1);
}

namespace {
class StripStager {
public:
  StripStager(Kernel &kernel, const Contraction &c, const StripPlan &plan,
              const Strip &strip, const Array &staged)
      : kernel(kernel), b(kernel.getBuilder()), c(c), plan(plan), strip(strip),
        staged(staged), input(kernel.addSource(c.input, c.x.input * c.groups)),
        encoder(c.getInputType(), plan.dot),
        bits(b.getIntegerType(c.getInputType().getIntOrFloatBitWidth())) {}

  void stage();

private:
  /// One load from an input row, and the lanes that it supplies. Without a
  /// mask it supplies all.
  struct Piece {
    Index offset;
    Value mask;
    bool mayStartEarly = false;
  };
  /// The pieces of a tap are merged into `base` by exclusive or.
  struct Tap {
    SmallVector<Piece, 1> pieces;
    Value base;
  };

  Value maskLanesBelow(const Index &end);
  Index locate(int64_t tap, int64_t pixel);
  Tap planTap(int64_t number, bool isAtEdge);
  Value loadPiece(const Piece &piece, const Index &row);
  Value loadTap(const Tap &tap, const Index &row);
  void stageRow(ArrayRef<Tap> taps, const Index &to, const Index &row);
  void stageRows(const Index &to, const Index &first, const Index &count);
  void stageRun(const Index &to, const Index &first, const Index &count);

  Kernel &kernel;
  VectorBuilder &b;
  const Contraction &c;
  const StripPlan &plan;
  const Strip &strip;
  Array staged, shifter;
  Source input;
  ActivationEncoder encoder;
  Type bits;
};
} // namespace

Value StripStager::maskLanesBelow(const Index &end) {
  Value bound = b.convert(b.toI32(b.min(b.max(end, 0), plan.lanes)), bits);
  Value numbers =
      b.convert(b.enumerate(plan.lanes, [](int64_t i) { return i; }), bits);
  return b.convert(b.emit<arith::CmpIOp>(arith::CmpIPredicate::ult, numbers,
                                         b.splat(bound, plan.lanes)),
                   bits);
}

/// Where in an input row to load, so that the lanes of the strip's pixel number
/// `pixel` get their `tap`.
Index StripStager::locate(int64_t tap, int64_t pixel) {
  Index start = strip.first - strip.channel + pixel * c.groups;
  return strip.first + start * (c.x.stride - 1) +
         (tap * c.x.dilation - c.x.front) * c.groups;
}

StripStager::Tap StripStager::planTap(int64_t number, bool isAtEdge) {
  int64_t shift = number * c.x.dilation - c.x.front;
  Size last = (c.x.output - 1) * c.x.stride + shift;
  bool leavesFront = isAtEdge && shift < 0;
  bool leavesBack = isAtEdge && (last - c.x.input).getGreatest() >= 0;
  int64_t count = c.x.stride == 1 ? 1 : plan.pixels;

  Tap tap;
  Value inside;
  for (int64_t pixel = 0; pixel < count; ++pixel) {
    Index offset = locate(number, pixel);
    Piece piece{offset, nullptr, leavesFront && plan.pixels > 1};
    auto keep = [&](const Index &end, bool isBelow) {
      Value mask = maskLanesBelow(end);
      if (!isBelow)
        mask = b.emit<arith::XOrIOp>(mask, b.like(mask, -1));
      piece.mask = piece.mask ? b.emit<arith::AndIOp>(piece.mask, mask) : mask;
    };
    if (pixel > 0)
      keep(Index(pixel * c.groups) - strip.channel, /*isBelow=*/false);
    if (pixel + 1 < count)
      keep(Index((pixel + 1) * c.groups) - strip.channel, /*isBelow=*/true);
    if (leavesFront) {
      keep(offset * -1, /*isBelow=*/false);
      Value start = b.materialize(offset);
      piece.offset = Index(b.select(b.isLess(b.like(start, -plan.width), start),
                                    start, b.like(start, 0)));
    }
    if (leavesBack)
      keep(Index(input.rowSize) - offset, /*isBelow=*/true);
    if (leavesBack || pixel > 0)
      piece.offset = b.min(piece.offset, input.rowSize);
    if (leavesFront || leavesBack)
      inside = inside ? b.emit<arith::OrIOp>(inside, piece.mask) : piece.mask;
    tap.pieces.push_back(piece);
  }

  auto type = VectorType::get(plan.lanes, bits);
  tap.base = b.constant(type, 0);
  if (inside && !c.isFloat()) {
    Value zeroPoint = b.sub(encoder.getZeroPoint(kernel, c),
                            b.constant(b.getI32Type(), encoder.getShift()));
    tap.base = b.emit<arith::AndIOp>(
        b.splat(b.convert(zeroPoint, bits), plan.lanes),
        b.emit<arith::XOrIOp>(inside, b.like(inside, -1)));
  }
  if (encoder.getShift() != 0)
    tap.base = encoder.encode(b, tap.base);
  return tap;
}

Value StripStager::loadPiece(const Piece &piece, const Index &row) {
  Index index = row + piece.offset;
  if (!piece.mayStartEarly)
    return b.load(input.array, index, plan.lanes);
  // Nothing in front of a buffer may be read, so its start is shifted in.
  if (!shifter)
    shifter = kernel.addScratch(input.array.element, 2 * plan.lanes);
  Index distance = index - input.array.origin;
  Value position = b.materialize(distance);
  return b.choose(
      b.isLess(position, b.like(position, 0)),
      [&] {
        b.store(shifter, plan.lanes,
                b.load(input.array, input.array.origin, plan.lanes));
        return b.load(shifter, distance + plan.lanes, plan.lanes);
      },
      [&] { return b.load(input.array, index, plan.lanes); });
}

Value StripStager::loadTap(const Tap &tap, const Index &row) {
  Value merged = tap.base;
  for (const Piece &piece : tap.pieces) {
    Value values = b.bitcast(loadPiece(piece, row), bits);
    if (piece.mask)
      values = b.emit<arith::AndIOp>(values, piece.mask);
    merged = b.emit<arith::XOrIOp>(merged, values);
  }
  merged = b.bitcast(merged, input.array.element);
  return encoder.getShift() != 0 ? merged : encoder.encode(b, merged);
}

void StripStager::stageRow(ArrayRef<Tap> taps, const Index &to,
                           const Index &row) {
  int64_t lanes = kernel.getMachine().lanes, depth = plan.dot.getDepth();
  for (int64_t plane = 0; plane < plan.planes; ++plane) {
    Values columns;
    for (const Tap &tap : taps.drop_front(plane * depth).take_front(depth))
      columns.push_back(loadTap(tap, row));
    // The weights of the taps that do not exist are zero.
    columns.resize(depth, columns.back());
    for (int64_t first = 0; first < plan.width; first += lanes * depth) {
      Values parts = llvm::map_to_vector(columns, [&](Value column) {
        return b.slice(column, first, lanes * depth);
      });
      Value words =
          b.bitcast(kernel.getHooks().interleave(b, parts), staged.element);
      for (int64_t i = 0; i < lanes * depth; i += lanes)
        b.store(staged, to + plane * plan.lanes + first + i,
                b.slice(words, i, lanes));
    }
  }
}

void StripStager::stageRows(const Index &to, const Index &first,
                            const Index &count) {
  auto stageAll = [&](bool isAtEdge) {
    SmallVector<Tap> taps;
    for (int64_t number = 0; number < c.x.taps; ++number)
      taps.push_back(planTap(number, isAtEdge));
    b.loop(0, count, 1, [&](const Index &i) {
      stageRow(taps, (to + i) * plan.getRowSize(),
               input.locate(strip.batch * c.y.input + first + i));
    });
  };
  // Pixels a stride apart need masks in any case.
  if (!c.x.isPadded() || (c.x.stride != 1 && plan.pixels > 1))
    return stageAll(c.x.isPadded());
  Index reach = (c.x.getExtent(1) - 1) * c.groups + plan.width;
  Value isWithin =
      b.isInside(locate(0, 0), b.max(Index(input.rowSize) - reach + 1, 0));
  b.when(
      isWithin, [&] { stageAll(/*isAtEdge=*/false); },
      [&] { stageAll(/*isAtEdge=*/true); });
}

/// Stages the rows from `first` on, of which some may be padding.
void StripStager::stageRun(const Index &to, const Index &first,
                           const Index &count) {
  if (!c.y.isPadded())
    return stageRows(to, first, count);
  auto fill = [&](const Index &begin, const Index &end) {
    int64_t lanes = kernel.getMachine().lanes;
    b.loop(begin, end, 1, [&](const Index &row) {
      Value padding =
          encoder.getPadding(kernel, c, lanes * plan.dot.getDepth());
      for (int64_t i = 0; i < plan.getRowSize(); i += lanes)
        b.store(staged, (to + row) * plan.getRowSize() + i, padding);
    });
  };
  Index begin = b.min(b.max(first * -1, 0), count);
  Index end = b.min(b.max(Index(c.y.input) - first, begin), count);
  fill(0, begin);
  stageRows(to + begin, first + begin, end - begin);
  fill(end, count);
}

void StripStager::stage() {
  Index top = strip.y * c.y.stride - c.y.front;
  Index span = (strip.height - 1) * c.y.stride + 1;
  if (plan.tapRows == c.y.dilation)
    return stageRun(0, top, span + (c.y.taps - 1) * c.y.dilation);
  b.loop(0, c.y.taps, 1, [&](const Index &tap) {
    stageRun(tap * plan.tapRows, top + tap * c.y.dilation, span);
  });
}

void tuned::stageStrip(Kernel &kernel, const Contraction &contraction,
                       const StripPlan &plan, const Strip &strip,
                       const Array &staged) {
  StripStager(kernel, contraction, plan, strip, staged).stage();
}
