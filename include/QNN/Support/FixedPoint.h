//===- FixedPoint.h - Fixed-point multipliers -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_SUPPORT_FIXEDPOINT_H
#define QNN_SUPPORT_FIXEDPOINT_H

#include <cstdint>

namespace mlir::qnn {

/// Ratios of scales are limited to this, so that a shift of at least 1 is left.
inline constexpr double kMaxRatio = (1 << 30) - 1;
/// The same for a multiplier of 16 bits.
inline constexpr double kMaxShortRatio = (1 << 14) - 1;

/// The real number `multiplier * 2^(exponent - 31)`.
struct FixedPointMultiplier {
  int32_t multiplier = 0;
  int32_t exponent = 0;
};

/// The nearest fixed-point form of a finite, non-negative `real`, with the
/// multiplier in [2^30, 2^31). Values under 2^-32 become zero, as in TFLite.
FixedPointMultiplier quantizeMultiplier(double real);

} // namespace mlir::qnn

#endif // QNN_SUPPORT_FIXEDPOINT_H
