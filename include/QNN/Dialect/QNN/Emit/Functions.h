//===- Functions.h - Elementary functions without libm --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_EMIT_FUNCTIONS_H
#define QNN_DIALECT_QNN_EMIT_FUNCTIONS_H

#include "QNN/Dialect/QNN/Emit/Scalar.h"

namespace mlir::qnn {

enum class Function : uint8_t {
  Exp,
  ExpM1,
  Log,
  Log1p,
  Tanh,
  Erf,
  Erfc,
  Sin,
  Cos,
  Atan
};

/// `function` of an f32, within two units in the last place. `Exp`, `Log`,
/// `Tanh` and `Erf`, which networks spend time in, compute in f32.
Scalar approximate(Function function, Scalar x);

/// `function` of an f32, computed in f64: correctly rounded, unless the true
/// value is within about 10^-13 of a tie.
Scalar computeAccurately(Function function, Scalar x);

/// The exponential of an f32 or an f64, within about one unit.
Scalar exponential(Scalar x);
/// The same bits in fewer steps, for an f32 that is not positive.
Scalar exponentialUpToZero(Scalar x);

/// C's `powf`, computed in f64.
Scalar power(Scalar base, Scalar exponent);

Scalar roundDown(Scalar x);
Scalar roundUp(Scalar x);

} // namespace mlir::qnn

#endif // QNN_DIALECT_QNN_EMIT_FUNCTIONS_H
