//===- Contraction.h - One view of all contractions -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_CONTRACTION_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_CONTRACTION_H

#include "Builder/Kernel.h"

#include "QNN/Support/ProvenRescale.h"
#include "llvm/Support/Error.h"

namespace mlir::qnn::tuned {

/// How a window moves along one axis of an image.
struct WindowAxis {
  Size input = 1;
  Size output = 1;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  /// Padding in front; negative when the front is cut off.
  int64_t front = 0;
  /// The input's positions lie this far apart, with padding between them.
  int64_t spacing = 1;
  /// The distance in the weights from one tap to the next.
  int64_t weightStride = 0;
  /// A transposed convolution with a stride is a plain one for each phase,
  /// which gives every `phases`th of the `whole` outputs. `output` then counts
  /// those of the first. From `latePhase` on, windows start one position later.
  int64_t phases = 1, latePhase = 1;
  Size whole = 1;

  Size getWhole() const { return phases == 1 ? output : whole; }
  /// Whether the last phase of a fixed axis has one output less.
  bool hasShortPhase() const {
    return !output.isOpen() && getWhole().mod(phases) != 0;
  }
  /// The positions that `count` consecutive outputs read.
  Size getExtent(const Size &count) const {
    return (count - 1) * stride + (taps - 1) * dilation + 1;
  }
  bool isPadded() const {
    return front != 0 || spacing != 1 || latePhase < phases ||
           (getExtent(output) - input).getGreatest() > 0;
  }
  bool isPointwise() const {
    return taps == 1 && stride == 1 && !isPadded() && input == output;
  }
};

/// The height and width of an op on NHWC images.
std::array<WindowAxis, 2> getWindowAxes(WindowInterface op, const Sizes &input,
                                        const Sizes &result);

/// A contraction as a batch of grouped NHWC convolutions. A matrix product is
/// a 1x1 convolution over one row of pixels.
struct Contraction {
  /// Fails with the reason why no kernel covers `op`.
  static llvm::Expected<Contraction> describe(ContractionInterface op,
                                              SizeAnalysis &sizes);

  /// The same, with `count` pixels of a row as one that has their channels.
  Contraction joinPixels(int64_t count) const;

  Size getBatches() const { return batchShape.getProduct(); }
  /// The phases are the last dimension of the batch.
  int64_t getPhases() const { return y.phases * x.phases; }
  bool hasOpenImage() const { return y.output.isOpen() || x.output.isOpen(); }
  int64_t getReductionLength() const { return y.taps * x.taps * inputChannels; }
  Size getPixels() const { return getBatches() * y.output * x.output; }
  /// Where the weights of an output channel start, within one batch.
  int64_t getColumnOffset(int64_t group, int64_t channel) const {
    return firstWeight + group * groupStride + channel * outputChannelStride;
  }
  int64_t getTapOffset(int64_t row, int64_t column, int64_t channel) const {
    return row * y.weightStride + column * x.weightStride +
           channel * inputChannelStride;
  }
  /// Whether the weights, less their zero points, are known to fit `bits` bits.
  bool doWeightsFit(unsigned bits) const;
  Type getInputType() const;
  bool isFloat() const { return getInputType().isF32(); }

  Value input, weights, inputZeroPoint, weightZeroPoint;
  /// Null unless they are constant. An absent zero point is constant.
  TensorData weightData, weightZeroPointData;
  std::optional<int64_t> constantInputZeroPoint;
  /// When the input has a zero point for each row of a matrix, their number.
  Size zeroPointRows = 1;

  Sizes batchShape;
  /// In whole images or matrices; 0 where a batch is broadcast.
  Sizes inputBatchStrides, weightBatchStrides;
  Size weightBatches = 1;
  /// Floats that are not constant, and that a dot of depth 1 can take as they
  /// lie: rows of output channels. Then `weights` is their storage, in which
  /// rows and matrices are this far apart.
  bool readsWeightsInPlace = false;
  Size weightRowStride, weightMatrixStride;
  WindowAxis y, x;
  /// The rows of the image whose pixels make up `x`, if they were merged.
  Size mergedRows = 1;
  int64_t joinedPixels = 1;
  int64_t groups = 1;
  /// Of one group. Only a product of matrices may leave them open, and the
  /// integers are then their bounds.
  Size depth = 1, width = 1;
  int64_t inputChannels = 1, outputChannels = 1;
  /// The weights' dimension that `depth` measures, counted from the end.
  int64_t depthAxis = -1;
  int64_t firstWeight = 0, groupStride = 0;
  int64_t outputChannelStride = 0, inputChannelStride = 0;

  /// With constant weights and zero points: for each output channel, the range
  /// of its result and of its weights less their zero point, and their sum.
  /// Phases have no such sum.
  SmallVector<Interval> resultRanges, weightRanges;
  SmallVector<int64_t> weightSums;
  /// Whether the result is i64. It is computed in i32, where it is known to
  /// fit.
  bool hasWideResult = false;
  /// Whether the weights must stay as narrow as they are stored.
  bool isCompact = false;
};

/// What turns a stored activation into an operand of `dot`: it is extended, or
/// has its top bit flipped, which adds `getShift()`.
class ActivationEncoder {
public:
  ActivationEncoder(Type stored, const Dot &dot)
      : stored(stored), operand(dot.activation) {}

  bool isIdentity() const { return stored == operand; }
  int64_t getShift() const;
  Value encode(VectorBuilder &b, Value vector) const;
  /// The encoded zero point of `contraction`'s input, as an i32 scalar.
  Value getZeroPoint(Kernel &kernel, const Contraction &contraction,
                     const Index &row = 0) const;
  /// `lanes` copies of the encoded value that padding holds.
  Value getPadding(Kernel &kernel, const Contraction &contraction,
                   int64_t lanes) const;

private:
  Type stored, operand;
};

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_CONTRACTION_H
