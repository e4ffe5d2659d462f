//===- Strips.h - Stages the input of a depthwise kernel ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_DEPTHWISE_STRIPS_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_DEPTHWISE_STRIPS_H

#include "Kernels/Contraction.h"

namespace mlir::qnn::tuned {

/// A depthwise kernel takes an output row as one flat run, whatever the number
/// of channels, and cuts a band of rows into strips four registers wide. Down a
/// strip, each lane keeps its channel, and so its weights.
///
/// Each input row of a strip is staged once, with the taps of one window row
/// side by side in each lane: as many as a dot multiplies, which form a plane.
struct StripPlan {
  StripPlan(const Contraction &contraction, const TargetHooks &hooks,
            int64_t streamedRows);

  /// The staged rows that `rows` output rows read, and their elements.
  int64_t countStagedRows() const {
    return (y.taps - 1) * tapRows + (rows - 1) * y.stride + 1;
  }
  int64_t getRowSize() const { return planes * lanes; }

  WindowAxis y;
  Dot dot;
  int64_t planes;
  /// The lanes of a strip, and those that hold results.
  int64_t lanes, width;
  /// Strips start at channels that are multiples of this.
  int64_t channelStep;
  /// The most pixels that a strip lies in.
  int64_t pixels;
  /// The output rows of a band.
  int64_t rows;
  /// Whether the last band is shorter. Otherwise it moves back.
  bool endsShort;
  /// Staged rows from one tap to the next. The gaps of a large dilation are
  /// left out.
  int64_t tapRows;
};

struct Strip {
  Index batch;
  /// Its first output row, and their number.
  Index y, height;
  /// Where it starts in a row, and in a pixel.
  Index first, channel;
};

/// Writes what `strip` reads to `staged`, as [row][plane][lane].
void stageStrip(Kernel &kernel, const Contraction &contraction,
                const StripPlan &plan, const Strip &strip, const Array &staged);

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_DEPTHWISE_STRIPS_H
