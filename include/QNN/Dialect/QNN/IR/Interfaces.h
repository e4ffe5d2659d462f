//===- Interfaces.h - What ops say of themselves --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_IR_INTERFACES_H
#define QNN_DIALECT_QNN_IR_INTERFACES_H

#include "QNN/Dialect/QNN/IR/Size.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"

namespace mlir::qnn {

class SizeAnalysis;

using SizePairs = SmallVector<std::pair<Size, Size>, 0>;

/// The dimensions of an image. The batch is the first, and the width follows
/// the height.
struct ImageAxes {
  explicit ImageAxes(StringRef layout)
      : height(layout.find('H')), channels(layout.find('C')) {}

  bool isChannelsLast() const { return channels == 3; }
  StringRef getLayout() const { return isChannelsLast() ? "NHWC" : "NCHW"; }
  /// The permutation that gives NHWC, and the one that leads back.
  SmallVector<int64_t> toChannelsLast() const {
    return {0, height, height + 1, channels};
  }
  SmallVector<int64_t> fromChannelsLast() const {
    return invertPermutationVector(toChannelsLast());
  }

  int64_t height, channels;
};

/// The dimensions of a convolution's weights. The width follows the height.
struct KernelAxes {
  explicit KernelAxes(StringRef layout)
      : outputs(layout.find('O')), height(layout.find('H')),
        inputs(layout.find('I')) {}

  SmallVector<int64_t> toOHWI() const {
    return {outputs, height, height + 1, inputs};
  }
  SmallVector<int64_t> toHWIO() const {
    return {height, height + 1, inputs, outputs};
  }

  int64_t outputs, height, inputs;
};

/// The dimensions that hold a contraction's input and output channels.
struct ChannelAxes {
  int64_t input, weightInputs, weightOutputs, result;
};

/// A tensor and its parameters, which are null where an op states none.
struct Quantized {
  Value tensor, scale, zeroPoint;
};

/// The product of `sizes` and `factor`, saturated. A dynamic size counts as 1.
int64_t multiplySizes(ArrayRef<int64_t> sizes, int64_t factor = 1);

} // namespace mlir::qnn

namespace mlir::OpTrait {

// See Interfaces.td.
template <typename Op>
class QNNAnchor : public TraitBase<Op, QNNAnchor> {};
template <typename Op>
class QNNFollowsAnchor : public TraitBase<Op, QNNFollowsAnchor> {};
template <typename Op>
class QNNKeepsQuantization : public TraitBase<Op, QNNKeepsQuantization> {};

} // namespace mlir::OpTrait

#include "QNN/Dialect/QNN/IR/Interfaces.h.inc"

#endif // QNN_DIALECT_QNN_IR_INTERFACES_H
