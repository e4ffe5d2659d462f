//===- Rounding.h - Rounding and fixed-point formulas ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_EMIT_ROUNDING_H
#define QNN_DIALECT_QNN_EMIT_ROUNDING_H

#include "QNN/Dialect/QNN/Emit/Scalar.h"

namespace mlir::qnn {

/// The nearest whole float, with ties to even or away from zero. Neither needs
/// libm or a rounding instruction.
Scalar roundToEven(Scalar x);
Scalar roundAway(Scalar x);

/// `x / 2^count`, nearest, with ties away from zero.
Scalar shiftRightAway(Scalar x, Scalar count);

/// `(a * b + 2^30) >> 31` of two i32 that are not both the least.
Scalar multiplyHigh(Scalar a, Scalar b);

/// An i32 times `multiplier / 2^shift`, as `qnn.rescale twice` rounds it.
Scalar multiplyRoundingTwice(Scalar x, Scalar multiplier, Scalar shift);

/// What `qnn.narrow` computes: `sat(x + zeroPoint)` for the integer `type`,
/// with a float rounded to even first.
Scalar addAndSaturate(Scalar x, Scalar zeroPoint, Type type);

/// The real number `multiplier * 2^(exponent - 31)`, as two i32.
struct FixedPoint {
  Scalar multiplier;
  Scalar exponent;
};

/// The formula of `quantizeMultiplier`.
FixedPoint toFixedPoint(Scalar real);

/// A 31-bit multiplier rounded to 15 bits.
Scalar shortenMultiplier(Scalar multiplier);

/// An i32 times `2^count`, saturated.
Scalar shiftLeftSaturating(Scalar x, Scalar count);

/// TFLite's exponential, from 26 fraction bits (and at most 0) to 31.
Scalar expFixedPoint(Scalar x);

/// TFLite's reciprocal of a number in [1, 2): three steps of Newton's method.
Scalar invertFixedPoint(Scalar x);

} // namespace mlir::qnn

#endif // QNN_DIALECT_QNN_EMIT_ROUNDING_H
