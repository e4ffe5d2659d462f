//===- Contraction.cpp - One view of all contractions ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Contraction.h"

#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

Type Contraction::getInputType() const { return getElementTypeOrSelf(input); }

bool Contraction::doWeightsFit(unsigned bits) const {
  return !weightRanges.empty() &&
         llvm::all_of(weightRanges, [&](Interval range) {
           return llvm::isIntN(bits, range.min) &&
                  llvm::isIntN(bits, range.max);
         });
}

std::array<WindowAxis, 2> tuned::getWindowAxes(WindowInterface op,
                                               const Sizes &input,
                                               const Sizes &result) {
  std::array<WindowAxis, 2> axes;
  for (auto [i, axis] : llvm::enumerate(axes))
    axis = {input[i + 1],       result[i + 1],        op.getWindow()[i],
            op.getStrides()[i], op.getDilations()[i], op.getPadding()[i]};
  return axes;
}

static Contraction describeOperands(ContractionInterface op,
                                    SizeAnalysis &sizes) {
  Contraction c;
  c.input = op.getInput();
  c.weights = op.getWeights();
  c.inputZeroPoint = op.getInputZeroPoint();
  c.weightZeroPoint = op.getWeightZeroPoint();
  c.weightData = matchConstant(c.weights).value_or(TensorData());
  c.weightZeroPointData =
      c.weightZeroPoint
          ? matchConstant(c.weightZeroPoint).value_or(TensorData())
          : TensorData::zeros(RankedTensorType::get(
                {}, IntegerType::get(op.getContext(), 32)));
  c.constantInputZeroPoint = matchUniformInt(c.inputZeroPoint);
  if (!c.constantInputZeroPoint)
    c.zeroPointRows = sizes.get(c.inputZeroPoint).getProduct();
  c.hasWideResult = op.getType().getElementType().isInteger(64);
  c.isCompact = op->hasAttr(kCompactAttr);

  ChannelAxes axes = op.getChannelAxes();
  Sizes weights = sizes.get(c.weights);
  SmallVector<int64_t> strides = computeStrides(weights.getGreatest());
  auto convolution = dyn_cast<ConvolutionInterface>(*op);
  bool isTransposed = convolution && convolution.isTransposed();
  c.groups = op.getGroups();
  c.depth = weights[axes.weightInputs].floorDiv(isTransposed ? c.groups : 1);
  c.width = weights[axes.weightOutputs].floorDiv(isTransposed ? 1 : c.groups);
  c.inputChannels = c.depth.getGreatest();
  c.outputChannels = c.width.getGreatest();
  c.depthAxis = axes.weightInputs - static_cast<int64_t>(weights.size());
  c.inputChannelStride = strides[axes.weightInputs];
  c.outputChannelStride = strides[axes.weightOutputs];
  return c;
}

/// Turns the axis of a transposed convolution into that of a plain one over
/// spaced inputs, with the taps reversed.
static void transposeAxis(Contraction &c, WindowAxis &axis) {
  axis.spacing = std::exchange(axis.stride, 1);
  axis.front = (axis.taps - 1) * axis.dilation - axis.front;
  c.firstWeight += (axis.taps - 1) * axis.weightStride;
  axis.weightStride = -axis.weightStride;
}

static void describeWindow(Contraction &c, ConvolutionInterface op,
                           const Sizes &input, const Sizes &result) {
  SmallVector<int64_t> strides =
      computeStrides(op.getWeights().getType().getShape());
  c.batchShape = {result[0]};
  c.inputBatchStrides = {1};
  c.weightBatchStrides = {0};
  c.groupStride = op.isTransposed() ? c.inputChannels * c.inputChannelStride
                                    : c.outputChannels * c.outputChannelStride;
  for (auto [i, axis] : llvm::enumerate(std::array{&c.y, &c.x})) {
    *axis = getWindowAxes(op, input, result)[i];
    axis->weightStride = strides[op.getKernelAxes().height + i];
    if (op.isTransposed())
      transposeAxis(c, *axis);
  }
  c.readsWeightsInPlace = !c.weightData && c.isFloat() && c.groups == 1 &&
                          c.outputChannelStride == 1 &&
                          c.y.taps * c.x.taps == 1;
  c.weightRowStride = c.inputChannelStride;
}

/// Strides over `result` of a broadcast batch of `shape`, which is `stored`.
static Sizes getBatchStrides(const Sizes &shape, const Sizes &stored,
                             const Sizes &result) {
  Sizes strides(result.size() - shape.size(), 0);
  for (auto [size, stride] : llvm::zip_equal(shape, stored.getStrides()))
    strides.push_back(size == 1 ? 0 : stride);
  return strides;
}

static void describeRows(Contraction &c, const Sizes &result,
                         SizeAnalysis &sizes) {
  if (result.size() < 2)
    return;
  Sizes input = sizes.get(c.input).dropBack(2);
  Sizes weights = sizes.get(c.weights), stored = weights;
  c.x.input = c.x.output = result.end()[-2];
  c.batchShape = result.dropBack(2);
  c.weightBatches = weights.dropBack(2).getProduct();
  if (!c.weightData && c.isFloat() && c.depthAxis == -2) {
    Storage storage = Storage::find(c.weights, sizes);
    c.weights = storage.tensor;
    stored = storage.sizes;
    c.readsWeightsInPlace = true;
    c.weightRowStride = stored.back();
    c.weightMatrixStride = stored.takeBack(2).getProduct();
  }
  c.inputBatchStrides = getBatchStrides(input, input, c.batchShape);
  c.weightBatchStrides =
      getBatchStrides(weights.dropBack(2), stored.dropBack(2), c.batchShape);
}

/// Makes one long row of the pixels of a 1x1 convolution.
static void mergePixels(Contraction &c) {
  if (!c.y.isPointwise() || !c.x.isPointwise())
    return;
  Size pixels = c.y.input * c.x.input;
  if (c.weightBatches == 1) {
    pixels *= c.getBatches();
    c.batchShape = c.inputBatchStrides = c.weightBatchStrides = Sizes();
  }
  c.mergedRows = c.y.input;
  c.y = c.x = {};
  c.x.input = c.x.output = pixels;
}

static void measureWeights(Contraction &c) {
  auto [least, greatest] = getIntegerRange(c.getInputType());
  Interval centered{least - greatest, greatest - least};
  if (c.constantInputZeroPoint)
    centered = {std::min<int64_t>(least - *c.constantInputZeroPoint, 0),
                std::max<int64_t>(greatest - *c.constantInputZeroPoint, 0)};

  SmallVector<int64_t> taps;
  for (int64_t row = 0; row < c.y.taps; ++row)
    for (int64_t column = 0; column < c.x.taps; ++column)
      for (int64_t channel = 0; channel < c.inputChannels; ++channel)
        taps.push_back(c.getTapOffset(row, column, channel));

  for (int64_t n = 0; n < c.groups * c.outputChannels; ++n) {
    int64_t first =
        c.getColumnOffset(n / c.outputChannels, n % c.outputChannels);
    int64_t zeroPoint = c.weightZeroPointData.getChannelInt(n);
    int64_t positive = 0, negative = 0;
    Interval range;
    for (int64_t tap : taps) {
      int64_t weight = c.weightData.getInt(first + tap) - zeroPoint;
      positive += std::max<int64_t>(weight, 0);
      negative += std::min<int64_t>(weight, 0);
      range = {std::min(range.min, weight), std::max(range.max, weight)};
    }
    c.weightRanges.push_back(range);
    c.weightSums.push_back(positive + negative);
    c.resultRanges.push_back(
        {positive * centered.min + negative * centered.max,
         positive * centered.max + negative * centered.min});
  }
}

/// For weights as [group and channel][row][column][input channel].
static void setDenseWeights(Contraction &c, ArrayRef<int64_t> strides) {
  c.firstWeight = 0;
  c.outputChannelStride = strides[0];
  c.groupStride = c.outputChannels * strides[0];
  c.y.weightStride = strides[1];
  c.x.weightStride = strides[2];
  c.inputChannelStride = 1;
}

/// The axis of the plain convolutions that make up one over spaced inputs.
static WindowAxis splitAxis(const WindowAxis &spaced) {
  WindowAxis axis = spaced;
  axis.phases = std::exchange(axis.spacing, 1);
  axis.whole = std::exchange(axis.output, spaced.output.ceilDiv(axis.phases));
  axis.taps = ceilDiv(spaced.taps, axis.phases);
  axis.front = llvm::divideFloorSigned(spaced.front, axis.phases);
  axis.latePhase = spaced.front - axis.front * axis.phases + 1;
  return axis;
}

static bool canSplit(const Contraction &c, const WindowAxis &axis) {
  // A phase may lack a tap, and 0 times a float is not always 0.
  return axis.spacing == 1 ||
         (axis.dilation == 1 && axis.output.getLeast() >= axis.spacing &&
          axis.taps >= axis.spacing &&
          (!c.isFloat() || axis.taps % axis.spacing == 0));
}

/// Spares a transposed convolution the products with its gaps. The weights
/// become [phase][group][channel][row][column][input channel].
static void splitPhases(Contraction &c) {
  if (c.y.spacing * c.x.spacing == 1 || !c.weightData ||
      !c.weightZeroPointData || !canSplit(c, c.y) || !canSplit(c, c.x) ||
      (!c.isFloat() && !c.doWeightsFit(8) &&
       (c.y.taps % c.y.spacing != 0 || c.x.taps % c.x.spacing != 0)))
    return;
  WindowAxis y = splitAxis(c.y), x = splitAxis(c.x);
  int64_t channels = c.groups * c.outputChannels;
  SmallVector<int64_t> shape{y.phases, x.phases, channels,
                             y.taps,   x.taps,   c.inputChannels};
  // A weight that is lacking is the zero point, which a byte may not hold.
  Type type = c.isFloat() ? c.getInputType()
                          : IntegerType::get(c.input.getContext(), 32);
  TensorData split = TensorData::zeros(RankedTensorType::get(shape, type));
  auto findTap = [](const WindowAxis &spaced, int64_t phase, int64_t tap) {
    return llvm::mod(spaced.front - phase, spaced.spacing) +
           tap * spaced.spacing;
  };
  SmallVector<int64_t> strides = computeStrides(shape);
  for (int64_t first = 0; first < split.size(); first += c.inputChannels) {
    SmallVector<int64_t> at = delinearize(first, strides);
    int64_t n = at[2], row = findTap(c.y, at[0], at[3]),
            column = findTap(c.x, at[1], at[4]);
    for (int64_t i = 0; i < c.inputChannels; ++i) {
      int64_t source =
          c.getColumnOffset(n / c.outputChannels, n % c.outputChannels) +
          c.getTapOffset(row, column, i);
      if (c.isFloat())
        split.setFloat(first + i, c.weightData.getFloat(source));
      else
        split.setInt(first + i, row < c.y.taps && column < c.x.taps
                                    ? c.weightData.getInt(source)
                                    : c.weightZeroPointData.getChannelInt(n));
    }
  }

  c.weightData = split;
  c.weightSums.clear();
  c.y = y;
  c.x = x;
  setDenseWeights(c, ArrayRef(strides).drop_front(2));
  c.weightBatches = c.getPhases();
  c.batchShape.push_back(c.getPhases());
  c.inputBatchStrides.push_back(0);
  c.weightBatchStrides.push_back(1);
}

Contraction Contraction::joinPixels(int64_t count) const {
  Contraction joined = *this;
  joined.joinedPixels = count;
  joined.x.output = x.output.floorDiv(count);
  joined.x.stride = x.stride * count;
  joined.x.taps = x.taps + (count - 1) * x.stride;
  joined.width = joined.outputChannels = outputChannels * count;
  Type i32 = IntegerType::get(input.getContext(), 32);
  SmallVector<int64_t> shape{joined.outputChannels, y.taps, joined.x.taps,
                             inputChannels};
  joined.weightData = TensorData::zeros(RankedTensorType::get(shape, i32));
  joined.weightZeroPointData =
      TensorData::zeros(RankedTensorType::get(joined.outputChannels, i32));
  SmallVector<int64_t> strides = computeStrides(shape);
  setDenseWeights(joined, strides);
  for (int64_t i = 0; i < joined.weightData.size(); ++i) {
    SmallVector<int64_t> at = delinearize(i, strides);
    int64_t n = at[0] % outputChannels;
    int64_t column = at[2] - at[0] / outputChannels * x.stride;
    int64_t zeroPoint = weightZeroPointData.getChannelInt(n);
    joined.weightZeroPointData.setInt(at[0], zeroPoint);
    joined.weightData.setInt(
        i, column < 0 || column >= x.taps
               ? zeroPoint
               : weightData.getInt(getColumnOffset(0, n) +
                                   getTapOffset(at[1], column, at[3])));
  }
  for (int64_t pixel = 1; pixel < count; ++pixel)
    joined.weightSums.append(weightSums);
  return joined;
}

static llvm::Error checkIntegerWeights(Contraction &c) {
  unsigned weightBits = getTensorType(c.weights).getElementTypeBitWidth();
  if (weightBits > 8)
    return llvm::createStringError("its weights have more than 8 bits");
  if (weightBits < 8 && !c.weightData)
    return llvm::createStringError("its 4-bit weights are not constant");
  if (c.weightData && c.weightZeroPointData && c.weightBatches == 1)
    measureWeights(c);
  auto fits = [](Interval range) {
    return llvm::isInt<32>(range.min) && llvm::isInt<32>(range.max);
  };
  if (c.hasWideResult &&
      (c.resultRanges.empty() || !llvm::all_of(c.resultRanges, fits)))
    return llvm::createStringError("its sums may need more than 32 bits");
  return llvm::Error::success();
}

llvm::Expected<Contraction> Contraction::describe(ContractionInterface op,
                                                  SizeAnalysis &sizes) {
  // Packing takes a table of 32-bit offsets, which may be as long as they are.
  constexpr int64_t kMostWeights = int64_t{1} << 28;
  RankedTensorType weights = op.getWeights().getType();
  if (multiplySizes(sizes.get(op.getWeights()).getGreatest()) > kMostWeights)
    return llvm::createStringError("it has more than 2^28 weights");
  Contraction c = describeOperands(op, sizes);
  Sizes result = sizes.get(op->getResult(0));
  if (c.width != result[op.getChannelAxes().result].floorDiv(c.groups) ||
      (c.width.isOpen() && c.weightZeroPointData &&
       c.weightZeroPointData.size() > 1))
    return llvm::createStringError("its channels are both open and fixed");
  if (auto convolution = dyn_cast<ConvolutionInterface>(*op)) {
    if (c.zeroPointRows != 1)
      return llvm::createStringError("its input has a zero point per channel");
    if (!weights.hasStaticShape())
      return llvm::createStringError("its weights have open sizes");
    describeWindow(c, convolution, sizes.get(c.input), result);
  } else {
    describeRows(c, result, sizes);
  }
  mergePixels(c);
  if (!c.isFloat())
    if (llvm::Error error = checkIntegerWeights(c))
      return error;
  splitPhases(c);
  return c;
}

int64_t ActivationEncoder::getShift() const {
  if (isIdentity() ||
      stored.getIntOrFloatBitWidth() != operand.getIntOrFloatBitWidth())
    return 0;
  return getIntegerRange(operand).first - getIntegerRange(stored).first;
}

Value ActivationEncoder::encode(VectorBuilder &b, Value vector) const {
  if (getShift() != 0)
    return b.emit<arith::XOrIOp>(vector, b.like(vector, getShift()));
  return b.convert(vector, getSignless(operand), stored.isUnsignedInteger());
}

Value ActivationEncoder::getZeroPoint(Kernel &kernel, const Contraction &c,
                                      const Index &row) const {
  VectorBuilder &b = kernel.getBuilder();
  if (c.constantInputZeroPoint)
    return b.constant(b.getI32Type(), *c.constantInputZeroPoint + getShift());
  Value zeroPoint = b.loadScalar(kernel.addInput(c.inputZeroPoint),
                                 b.rem(row, c.zeroPointRows));
  return b.add(zeroPoint, b.like(zeroPoint, getShift()));
}

Value ActivationEncoder::getPadding(Kernel &kernel, const Contraction &c,
                                    int64_t lanes) const {
  VectorBuilder &b = kernel.getBuilder();
  if (c.isFloat())
    return b.constant(VectorType::get(lanes, stored), 0);
  return b.splat(b.convert(getZeroPoint(kernel, c), getSignless(operand)),
                 lanes);
}
