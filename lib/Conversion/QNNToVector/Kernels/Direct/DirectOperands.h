//===- DirectOperands.h - Unpadded weights, one window at a time ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_DIRECT_DIRECTOPERANDS_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_DIRECT_DIRECTOPERANDS_H

#include "Kernels/KernelKind.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"

namespace mlir::qnn::tuned {

/// The dot of a layer that is an integer contraction, if its target has one.
std::optional<ScalarDot> findScalarDot(const Layer &layer);

/// Says why, if `DirectOperands` cannot serve `c`.
llvm::Error checkDirectOperands(const Contraction &c);

/// What the `direct` and `taps` kernels multiply. Weights keep one byte each,
/// and no more of the input is copied than the windows in use. With x and w the
/// operands, and zx and zw what is left of their zero points, a result is
///
///   sum(x * w) - zw * sum(x) - zx * sum(w - zw).
class DirectOperands {
public:
  /// Activations are staged as `operand`.
  DirectOperands(Kernel &kernel, const Layer &layer, Type operand);

  /// The byte w of output channel `n`, for a place in the window.
  int8_t getWeight(int64_t n, int64_t place) const;
  /// The bias and the last term, as i32 lanes.
  Value loadInitial(const Index &channel, int64_t count) const;
  bool hasWeightZeroPoints() const { return !fitsBytes; }
  /// zw, as i32 lanes.
  Value loadWeightZeroPoints(const Index &channel, int64_t count) const;

  /// The input that some neighbouring results of one row read.
  struct Window {
    /// Of the first result.
    Index batch, y, x;
    int64_t columns;
    Index firstChannel;
    int64_t channels;
  };
  /// Copies it, with its padding, as [row][column][channel].
  void stage(const Window &window, const Array &scratch, const Index &start);

  /// Runs the epilogue on neighbouring channels of one pixel.
  void finish(const Index &pixel, const Index &channel, Value sums);

private:
  /// Copies `count` elements, or without `from`, writes padding.
  void copy(const Array &scratch, const Index &to,
            const std::optional<Index> &from, int64_t count);
  int64_t getWeightOffset(int64_t n) const;

  Kernel &kernel;
  VectorBuilder &b;
  const Contraction &c;
  Epilogue &epilogue;
  ActivationEncoder encoder;
  int64_t lanesToCopy;
  /// Whether the weights less their zero points do, which leaves no zw.
  bool fitsBytes;
  Array initialValues, weightZeroPoints;
  int64_t firstWeightZeroPoint = 0;
};

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_DIRECT_DIRECTOPERANDS_H
