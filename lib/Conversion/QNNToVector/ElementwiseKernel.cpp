//===- ElementwiseKernel.cpp - Elementwise ops and pools ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Skeletons.h"

#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

#include <limits>

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

using Values = VectorBuilder::Values;

static double estimateCycles(const Kernel &kernel, int64_t elements,
                             double instructions) {
  const Machine &machine = kernel.getMachine();
  return static_cast<double>(ceilDiv(elements, machine.lanes)) * instructions /
         machine.opsPerCycle;
}

/// Calls `body` on chunks that cover `rows` rows of `channels` results. Short
/// rows share a chunk, up to `mostRows` of them.
static void forEachChunk(Kernel &kernel, int64_t rows, int64_t channels,
                         int64_t mostRows, function_ref<void(Chunk)> body) {
  VectorBuilder &b = kernel.getBuilder();
  int64_t width = kernel.getMachine().getVectorBytes();
  int64_t lanes = std::clamp(ceilPowerOf2(channels), width / 4, width);
  int64_t valid = std::min(lanes, channels);
  auto together = static_cast<int64_t>(
      llvm::bit_floor<uint64_t>(std::min({width / lanes, rows, mostRows})));
  int64_t pieces = ceilDiv(channels, valid);
  if (valid == lanes && kernel.getMachine().hasUnalignedScalars)
    kernel.setReadsExactly();
  auto emitChunk = [&](const Index &rowPiece, const Index &piece) {
    Index firstRow = b.placePiece(rowPiece, together, rows);
    Index channel = b.placePiece(piece, valid, channels);
    SmallVector<Segment> chunk;
    for (int64_t i = 0; i < together; ++i)
      chunk.push_back({(firstRow + i) * channels + channel, firstRow + i,
                       channel, lanes, valid});
    body(chunk);
  };

  auto [begin, end] =
      kernel.defineTasks(rows == 1 ? pieces : ceilDiv(rows, together));
  b.loop(begin, end, 1, [&](const Index &task) {
    if (rows == 1)
      return emitChunk(0, task);
    b.loop(0, pieces, 1, [&](const Index &piece) { emitChunk(task, piece); });
  });
}

KernelSummary tuned::emitElementwiseKernel(Kernel &kernel, Epilogue &epilogue) {
  int64_t rows = epilogue.getShape().getRows();
  int64_t channels = epilogue.getShape().getChannels();
  if (rows > 1 && epilogue.canSpanRows()) {
    forEachChunk(kernel, 1, rows * channels, 1, [&](Chunk chunk) {
      Segment segment = chunk.front();
      segment.channel = kernel.getBuilder().rem(segment.offset, channels);
      epilogue.emit(segment);
    });
  } else {
    forEachChunk(kernel, rows, channels, rows,
                 [&](Chunk chunk) { epilogue.emit(chunk); });
  }
  return {
      llvm::formatv("elementwise {0}x{1}", rows, channels), 0,
      estimateCycles(kernel, rows * channels, epilogue.countInstructions())};
}

//===----------------------------------------------------------------------===//
// Pools
//===----------------------------------------------------------------------===//

template <typename OpTy>
static std::array<WindowAxis, 2> getWindow(OpTy op) {
  std::array<WindowAxis, 2> axes;
  for (auto [i, axis] : llvm::enumerate(axes))
    axis = {getTensorType(op.getInput()).getDimSize(i + 1),
            op.getType().getDimSize(i + 1),
            op.getWindow()[i],
            op.getStrides()[i],
            op.getDilations()[i],
            op.getPadding()[i]};
  return axes;
}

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

KernelSummary tuned::emitPoolKernel(Kernel &kernel, Operation *pool,
                                    Epilogue &epilogue) {
  VectorBuilder &b = kernel.getBuilder();
  bool isMaximum = isa<MaxPoolOp>(pool);
  std::array<WindowAxis, 2> axes = isMaximum ? getWindow(cast<MaxPoolOp>(pool))
                                             : getWindow(cast<SumPoolOp>(pool));
  const WindowAxis &y = axes[0], &x = axes[1];
  Array input = kernel.addInput(pool->getOperand(0));
  Type type = getElementTypeOrSelf(pool->getOperand(0));
  const ResultShape &shape = epilogue.getShape();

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
                Index pixel = (at[0] * y.input + row) * x.input + column;
                Value values =
                    b.load(input, pixel * shape.getChannels() + segment.channel,
                           segment.lanes);
                return isMaximum ? combineMaximum(b, type, sofar, values)
                                 : combineSum(b, type, sofar, values);
              });
        };
        epilogue.emit(
            chunk, foldTaps(b, y, at[1], getIdentity(segment.lanes), foldRow));
      });
  return {llvm::formatv("{0} pool {1}x{2}", isMaximum ? "max" : "sum", y.taps,
                        x.taps),
          0,
          estimateCycles(kernel, shape.getRows() * shape.getChannels(),
                         static_cast<double>(y.taps * x.taps) +
                             epilogue.countInstructions())};
}
