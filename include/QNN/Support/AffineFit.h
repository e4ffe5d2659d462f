//===- AffineFit.h - Affine forms of functions of bytes -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_SUPPORT_AFFINEFIT_H
#define QNN_SUPPORT_AFFINEFIT_H

#include "llvm/ADT/SmallVector.h"

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace mlir::qnn {

/// A function from one or two 8-bit integers to one, given by all its results.
struct ByteFunction {
  struct Input {
    int64_t least;
    /// About the change of the result for one step of this input.
    double slope;
  };
  llvm::SmallVector<Input, 2> inputs;
  /// The last input changes fastest.
  std::vector<int16_t> results;
  int64_t leastResult = 0;
};

/// With `.` the dot product with the inputs x, and all of it in 32 bits:
///
///   (factors . x + offset + ((fineFactors . x + fineOffset) >> fineShift)) >>
///   shift
///
/// A `fineShift` of 0 means that there is no fine part.
struct AffineForm {
  llvm::SmallVector<int32_t, 2> factors, fineFactors;
  int32_t offset = 0, fineOffset = 0;
  int32_t shift = 0, fineShift = 0;
};

/// Finds a form that, saturated, has all the results of `function`. It prefers
/// one without a fine part.
std::optional<AffineForm> fitAffineForm(const ByteFunction &function);

/// The same where the form has one input, the product of the function's two
/// less their `zeroPoints`. The slope is that of the function's first input.
std::optional<AffineForm> fitProductForm(const ByteFunction &function,
                                         std::array<int64_t, 2> zeroPoints);

} // namespace mlir::qnn

#endif // QNN_SUPPORT_AFFINEFIT_H
