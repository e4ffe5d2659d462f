//===- Schedule.h - When a stream computes which rows ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_STREAM_SCHEDULE_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_STREAM_SCHEDULE_H

#include "QNN/Dialect/QNN/IR/QNN.h"

namespace mlir::qnn::tuned {

/// Whether `op` is a `qnn.fused` that gives one image of fixed sizes, of which
/// a kernel can compute any rows.
bool canStream(Operation *op, int64_t vectorBytes);

/// A stream takes an image through several layers from top to bottom, so that
/// only a few rows exist of each tensor between them. In step number `s`, a
/// layer computes `rows` rows from `s * rows + lead` on.
struct StreamedLayer {
  int64_t getBufferRows() const { return rows + lead - oldest; }
  /// The steps that come before the first whose result is wanted.
  int64_t countEarlySteps() const;

  int64_t height, rowBytes;
  int64_t rows, lead = 0;
  /// Counted like `lead`: the first row that later layers read in this step,
  /// and the first that the step's result depends on.
  int64_t oldest = 0, earliest = 0;
};

/// For layers that `canStream`, in order, of which the last computes `rows`
/// rows in a step. It is empty unless the others serve only those after them,
/// and at one pace.
SmallVector<StreamedLayer> scheduleStream(ArrayRef<Operation *> layers,
                                          int64_t rows);

/// The bytes of the rows between the layers.
int64_t countBufferBytes(ArrayRef<StreamedLayer> schedule);
/// The cycles that a stream spends beside those of its layers.
double estimateOverhead(ArrayRef<StreamedLayer> schedule, int64_t vectorBytes);

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_STREAM_SCHEDULE_H
