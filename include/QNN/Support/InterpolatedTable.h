//===- InterpolatedTable.h - TFLite's 16-bit tables -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_SUPPORT_INTERPOLATEDTABLE_H
#define QNN_SUPPORT_INTERPOLATEDTABLE_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <array>
#include <cstdint>

namespace mlir::qnn {

/// Samples of a function of an i16, one for every 128 inputs.
using InterpolatedTable = std::array<int16_t, 513>;

/// The real values of the least and greatest i16.
struct RealRange {
  static RealRange of(float scale, int32_t zeroPoint);

  float least;
  float greatest;
};

/// Samples `function` as TFLite does: each sample is moved by half the error
/// that interpolation makes in the middle of its interval.
InterpolatedTable sampleFunction(llvm::function_ref<float(float)> function,
                                 RealRange input, RealRange output);

int16_t interpolate(const InterpolatedTable &table, int16_t input);

/// The tables of a 16-bit softmax: exp over [-10, 0] and 1 / x over [1, 2].
InterpolatedTable getSoftmaxExpTable();
InterpolatedTable getSoftmaxReciprocalTable();

} // namespace mlir::qnn

#endif // QNN_SUPPORT_INTERPOLATEDTABLE_H
