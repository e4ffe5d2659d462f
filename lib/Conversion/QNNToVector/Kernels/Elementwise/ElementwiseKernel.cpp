//===- ElementwiseKernel.cpp - Elementwise ops and pools ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Kernels/KernelKind.h"

#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

#include <limits>

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

using Values = VectorBuilder::Values;

/// For a layer that takes `instructions` for each register before its epilogue.
static double estimateCycles(const Layer &layer, int64_t instructions) {
  const Machine &machine = layer.hooks.getMachine();
  Size elements = layer.epilogue->getShape().sizes.getProduct();
  return real(elements.ceilDiv(machine.lanes)) *
         (real(instructions) + layer.epilogue->countInstructions()) /
         machine.opsPerCycle;
}

/// Calls `body` on chunks that cover `rows` rows of `channels` results. Short
/// rows share a chunk, up to `mostRows` of them.
static void forEachChunk(Kernel &kernel, const Size &rows, const Size &channels,
                         int64_t mostRows, function_ref<void(Chunk)> body) {
  VectorBuilder &b = kernel.getBuilder();
  int64_t width = kernel.getMachine().getVectorBytes();
  int64_t lanes =
      std::clamp(ceilPowerOf2(channels.getGreatest()), width / 4, width);
  int64_t valid = std::min(lanes, channels.getGreatest());
  auto together =
      static_cast<int64_t>(llvm::bit_floor<uint64_t>(std::clamp<int64_t>(
          rows.getLeast(), 1, std::min(width / lanes, mostRows))));

  if (channels.getLeast() >= lanes && kernel.getMachine().hasUnalignedScalars)
    kernel.setReadsExactly();
  auto emitChunk = [&](const Index &firstRow, const Index &channel) {
    SmallVector<Segment> chunk;
    for (int64_t i = 0; i < together; ++i)
      chunk.push_back({(firstRow + i) * channels + channel, firstRow + i,
                       channel, lanes, valid,
                       getLimit(channel, valid, channels)});
    body(chunk);
  };

  if (rows == 1)
    return kernel.forEachRange(
        {{channels, valid, /*movesBack=*/true, /*goesDown=*/true}},
        [&](ArrayRef<Index> at) { emitChunk(0, at[0]); });
  kernel.forEachRange(
      {{rows, together, /*movesBack=*/true, /*goesDown=*/true}},
      [&](ArrayRef<Index> at) {
        b.loop(0, channels.ceilDiv(valid), 1, [&](const Index &piece) {
          emitChunk(at[0], b.placePiece(piece, valid, channels));
        });
      });
}

static void emitElementwise(Kernel &kernel, Epilogue &epilogue) {
  Size rows = epilogue.getShape().getRows();
  Size channels = epilogue.getShape().getChannels();
  if (rows != 1 && epilogue.canSpanRows()) {
    forEachChunk(kernel, 1, rows * channels, 1, [&](Chunk chunk) {
      Segment segment = chunk.front();
      segment.channel = kernel.getBuilder().rem(segment.offset, channels);
      epilogue.emit(segment);
    });
  } else {
    forEachChunk(kernel, rows, channels, INT64_MAX,
                 [&](Chunk chunk) { epilogue.emit(chunk); });
  }
}

const KernelKind tuned::kElementwiseKind{
    "elementwise", "", [](const Layer &layer) { return !layer.op; },
    [](const Layer &layer, const PlanSettings &) -> llvm::Expected<KernelPlan> {
      const ResultShape &shape = layer.epilogue->getShape();
      return KernelPlan{"elementwise " +
                            spell({shape.getRows(), shape.getChannels()}),
                        "", estimateCycles(layer, 0), [layer](Kernel &kernel) {
                          emitElementwise(kernel, *layer.epilogue);
                        }};
    }};

//===----------------------------------------------------------------------===//
// Pools
//===----------------------------------------------------------------------===//

/// Folds `body` over the input positions of the window of `output`.
static Value foldTaps(VectorBuilder &b, const WindowAxis &axis,
                      const Index &output, Value initial,
                      function_ref<Value(Index, Value)> body) {
  Index first = output * axis.stride - axis.front;
  Index begin = first, end = first + axis.taps * axis.dilation;
  if (axis.isPadded()) {
    Index skipped =
        b.div(b.max(first * -1, 0) + (axis.dilation - 1), axis.dilation);
    begin = first + skipped * axis.dilation;
    end = b.min(end, axis.input);
  }
  return b
      .loop(begin, end, axis.dilation, initial,
            [&](Index position, Values carried) {
              return Values{body(std::move(position), carried.front())};
            })
      .front();
}

static Value combineMaximum(VectorBuilder &b, Type type, Value lhs, Value rhs) {
  if (type.isF32())
    return b.emit<arith::MaximumFOp>(lhs, rhs);
  return type.isUnsignedInteger() ? b.emit<arith::MaxUIOp>(lhs, rhs)
                                  : b.emit<arith::MaxSIOp>(lhs, rhs);
}

static Value combineSum(VectorBuilder &b, Type type, Value sum, Value values) {
  if (type.isF32())
    return b.emit<arith::AddFOp>(sum, values);
  return b.add(sum,
               b.convert(values, b.getI32Type(), type.isUnsignedInteger()));
}

static void emitPool(Kernel &kernel, WindowInterface pool, Epilogue &epilogue) {
  VectorBuilder &b = kernel.getBuilder();
  bool isMaximum = isa<MaxPoolOp>(pool);
  std::array<WindowAxis, 2> axes = getWindowAxes(
      pool, kernel.getSizes(pool->getOperand(0)), epilogue.getShape().sizes);
  const WindowAxis &y = axes[0], &x = axes[1];

  Type type = getElementTypeOrSelf(pool->getOperand(0));
  const ResultShape &shape = epilogue.getShape();
  Source input =
      kernel.addSource(pool->getOperand(0), x.input * shape.getChannels());

  auto getIdentity = [&](int64_t lanes) {
    auto vector = VectorType::get(
        lanes, getSignless(getElementTypeOrSelf(pool->getResult(0))));
    if (!isMaximum)
      return b.constant(vector, 0);
    return type.isF32() ? b.floatConstant(
                              vector, -std::numeric_limits<double>::infinity())
                        : b.constant(vector, getIntegerRange(type).first);
  };
  forEachChunk(
      kernel, shape.getRows(), shape.getChannels(), 1, [&](Chunk chunk) {
        const Segment &segment = chunk.front();
        SmallVector<Index> at = b.delinearize(segment.row, shape.getRowSizes());
        auto foldRow = [&](const Index &row, Value initial) {
          return foldTaps(
              b, x, at[2], initial, [&](const Index &column, Value sofar) {
                Index pixel = input.locate(at[0] * y.input + row) +
                              column * shape.getChannels();
                Value values =
                    b.load(input.array, pixel + segment.channel, segment.lanes);
                return isMaximum ? combineMaximum(b, type, sofar, values)
                                 : combineSum(b, type, sofar, values);
              });
        };
        epilogue.emit(
            chunk, foldTaps(b, y, at[1], getIdentity(segment.lanes), foldRow));
      });
}

const KernelKind tuned::kPoolKind{
    "pool", "",
    [](const Layer &layer) {
      return isa_and_present<MaxPoolOp, SumPoolOp>(layer.op);
    },
    [](const Layer &layer, const PlanSettings &) -> llvm::Expected<KernelPlan> {
      auto pool = cast<WindowInterface>(layer.op);
      ArrayRef<int64_t> window = pool.getWindow();
      return KernelPlan{
          llvm::formatv("{0} pool {1}x{2}",
                        isa<MaxPoolOp>(pool) ? "max" : "sum", window[0],
                        window[1]),
          "", estimateCycles(layer, window[0] * window[1]),
          [=](Kernel &kernel) { emitPool(kernel, pool, *layer.epilogue); }};
    }};
