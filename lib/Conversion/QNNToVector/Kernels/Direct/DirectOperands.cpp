//===- DirectOperands.cpp - Unpadded weights, one window at a time --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "DirectOperands.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

using Values = VectorBuilder::Values;

std::optional<ScalarDot> tuned::findScalarDot(const Layer &layer) {
  if (!layer.contraction || layer.contraction->isFloat())
    return std::nullopt;
  return layer.hooks.getScalarDot(layer.contraction->getInputType());
}

llvm::Error tuned::checkDirectOperands(const Contraction &c) {
  if (c.y.spacing != 1 || c.x.spacing != 1 || c.getPhases() != 1)
    return refuse("it is transposed, with a stride");
  if (c.weightSums.empty() || !c.constantInputZeroPoint)
    return refuse("its weights are not one constant matrix, or a zero point is "
                  "not constant");
  return llvm::Error::success();
}

DirectOperands::DirectOperands(Kernel &kernel, const Layer &layer, Type operand)
    : kernel(kernel), b(kernel.getBuilder()), c(*layer.contraction),
      epilogue(*layer.epilogue), encoder(c.getInputType(), {"", operand}),
      lanesToCopy(kernel.getMachine().getVectorBytes() /
                  getElementBytes(operand)),
      fitsBytes(c.doWeightsFit(8)) {
  kernel.setReadsExactly();
  SmallVector<int32_t> initial(c.weightSums.size()), left;
  if (!c.hasWideResult)
    initial = epilogue.takeOverBias(c.resultRanges);
  int64_t zeroPoint = c.constantInputZeroPoint.value_or(0) + encoder.getShift();
  for (int64_t n : llvm::seq<int64_t>(initial.size())) {
    initial[n] = static_cast<int32_t>(initial[n] - zeroPoint * c.weightSums[n]);
    left.push_back(static_cast<int32_t>(c.weightZeroPointData.getChannelInt(n) -
                                        getWeightOffset(n)));
  }
  initialValues = kernel.addConstant<int32_t>(b.getI32Type(), initial);
  firstWeightZeroPoint = left.front();
  if (!llvm::all_equal(left))
    weightZeroPoints = kernel.addConstant<int32_t>(b.getI32Type(), left);
}

int64_t DirectOperands::getWeightOffset(int64_t n) const {
  if (fitsBytes)
    return c.weightZeroPointData.getChannelInt(n);
  return c.weightData.getElementType().isUnsignedInteger() ? 128 : 0;
}

int8_t DirectOperands::getWeight(int64_t n, int64_t place) const {
  int64_t tap = place / c.inputChannels;
  int64_t source =
      c.getColumnOffset(n / c.outputChannels, n % c.outputChannels) +
      c.getTapOffset(tap / c.x.taps, tap % c.x.taps, place % c.inputChannels);
  return static_cast<int8_t>(c.weightData.getInt(source) - getWeightOffset(n));
}

Value DirectOperands::loadInitial(const Index &channel, int64_t count) const {
  return b.load(initialValues, channel, count);
}

Value DirectOperands::loadWeightZeroPoints(const Index &channel,
                                           int64_t count) const {
  return weightZeroPoints ? b.load(weightZeroPoints, channel, count)
                          : b.constant(VectorType::get(count, b.getI32Type()),
                                       firstWeightZeroPoint);
}

void DirectOperands::copy(const Array &scratch, const Index &to,
                          const std::optional<Index> &from, int64_t count) {
  Array input = kernel.addInput(c.input);
  auto copyPiece = [&](const Index &piece, int64_t size, Values none) {
    for (int64_t done = 0, lanes; done < size; done += lanes) {
      lanes = floorPowerOf2(size - done);
      Index at = piece * lanesToCopy + done;
      b.store(scratch, to + at,
              from ? encoder.encode(b, b.load(input, *from + at, lanes))
                   : encoder.getPadding(kernel, c, lanes));
    }
    return none;
  };
  b.loopOverPieces(count, lanesToCopy, {}, copyPiece);
}

void DirectOperands::stage(const Window &window, const Array &scratch,
                           const Index &start) {
  int64_t pixelSize = c.groups * c.inputChannels;
  int64_t rowSize = window.columns * window.channels;
  bool isOneRun = window.columns == 1 ||
                  (c.x.dilation == 1 && window.channels == pixelSize);
  Index image = b.restride(window.batch, c.batchShape, c.inputBatchStrides);
  Index left = window.x * c.x.stride - c.x.front;
  b.loop(0, c.y.taps, 1, [&](const Index &tap) {
    Index y = window.y * c.y.stride - c.y.front + tap * c.y.dilation;
    Index row =
        (image * c.y.input + y) * c.x.input * pixelSize + window.firstChannel;
    Index to = start + tap * rowSize;
    auto isInside = [&](const Index &x) {
      Value isRow = b.isInside(y, c.y.input);
      return b.emit<arith::AndIOp>(isRow, b.isInside(x, c.x.input));
    };
    auto copyRun = [&] { copy(scratch, to, row + left * pixelSize, rowSize); };
    auto copyColumns = [&] {
      b.loop(0, window.columns, 1, [&](const Index &column) {
        Index x = left + column * c.x.dilation;
        Index own = to + column * window.channels;
        b.when(
            isInside(x),
            [&] { copy(scratch, own, row + x * pixelSize, window.channels); },
            [&] { copy(scratch, own, std::nullopt, window.channels); });
      });
    };
    if (isOneRun && !c.y.isPadded() && !c.x.isPadded())
      return copyRun();
    if (!isOneRun || window.columns == 1)
      return copyColumns();
    Value isFirstInside = isInside(left);
    b.when(b.emit<arith::AndIOp>(
               isFirstInside, b.isInside(left + window.columns - 1, c.x.input)),
           copyRun, copyColumns);
  });
}

void DirectOperands::finish(const Index &pixel, const Index &channel,
                            Value sums) {
  llvm::SaveAndRestore exact(kernel.staysInRows, true);
  epilogue.emit(Segment{pixel * (c.groups * c.outputChannels) + channel, pixel,
                        channel, getLanes(sums), getLanes(sums)},
                c.hasWideResult ? b.convert(sums, b.getI64Type()) : sums);
}
