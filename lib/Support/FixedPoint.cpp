//===- FixedPoint.cpp - Fixed-point multipliers ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Support/FixedPoint.h"

#include <cmath>

using namespace mlir::qnn;

FixedPointMultiplier mlir::qnn::quantizeMultiplier(double real) {
  int exponent = 0;
  int64_t multiplier =
      std::llround(std::ldexp(std::frexp(real, &exponent), 31));
  if (multiplier == int64_t{1} << 31) {
    multiplier /= 2;
    ++exponent;
  }
  if (multiplier == 0 || exponent < -31)
    return {};
  return {static_cast<int32_t>(multiplier), exponent};
}
