//===- Functions.cpp - Elementary functions without libm ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Dialect/QNN/Emit/Functions.h"

#include "QNN/Dialect/QNN/Emit/Rounding.h"
#include "QNN/Support/ExactFloat.h"
#include "llvm/Support/MathExtras.h"

#include <limits>

using namespace mlir;
using namespace mlir::qnn;

static constexpr double kInfinity = std::numeric_limits<double>::infinity();
static constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

namespace {
/// What the formulas need to know of f32 or f64.
struct Format {
  int fractionBits;
  int exponentBias;
  /// ln 2 in two parts, the first so short that its multiples are exact.
  double ln2High;
  double ln2Low;
  /// Beyond this the exponential is 0 or infinite.
  double expLimit;
  int expTerms;
  int logTerms;
};
} // namespace

static Format getFormat(Scalar x) {
  if (x.getType() == kF32)
    return {23, 127, 0x1.62e4p-1, 0x1.7f7d1cp-20, 105, 6, 4};
  return {52, 1023, 0x1.62e42feep-1, 0x1.a39ef35793c76p-33, 746, 12, 10};
}

/// Coefficients come lowest power first.
static Scalar evaluatePolynomial(Scalar x, ArrayRef<double> coefficients) {
  Scalar sum = coefficients.back();
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = sum * x + coefficient;
  return sum;
}

/// 1 / n! for `count` values of n from `first`, `step` apart.
static SmallVector<double> getTaylorSeries(int first, int step, int count) {
  SmallVector<double> coefficients;
  double factorial = 1;
  for (int n = 1; n < first + step * count; ++n) {
    factorial *= n;
    if (n >= first && (n - first) % step == 0)
      coefficients.push_back(1 / factorial);
  }
  return coefficients;
}

/// exp(x) - 1 for |x| up to (ln 2) / 2.
static Scalar expM1NearZero(Scalar x) {
  Scalar tail =
      evaluatePolynomial(x, getTaylorSeries(2, 1, getFormat(x).expTerms));
  return x + (x * x) * tail;
}

/// exp(x) as a float near 1, and the integer power of two that goes with it.
static std::pair<Scalar, Scalar> splitExponential(Scalar x) {
  Format format = getFormat(x);
  // x = n ln 2 + rest. The sum with `magic` holds n in its low bits.
  Scalar magic =
      Scalar(int64_t{3} << (format.fractionBits - 1)).to(x.getType());
  Scalar shifted = x * llvm::numbers::log2e + magic;
  Scalar n = shifted - magic;
  Scalar rest = (x - n * format.ln2High) - n * format.ln2Low;
  Scalar fraction = expM1NearZero(rest) + 1;
  return {fraction, shifted.bitcast() - magic.bitcast()};
}

Scalar qnn::exponentialUpToZero(Scalar x) {
  // These give 0 anyway, but an underflow is slow on some processors.
  Scalar isLost = x < -104;
  auto [fraction, exponent] = splitExponential(select(isLost, 0, x));
  // Only the second factor rounds.
  Scalar raised = fraction * ((exponent + (127 + 32)) << 23).bitcast();
  return select(isLost, 0, raised * 0x1p-32);
}

Scalar qnn::exponential(Scalar x) {
  Format format = getFormat(x);
  auto [result, exponent] =
      splitExponential(clamp(x, -format.expLimit, format.expLimit));
  // Two factors make 2^n, so that results overflow and underflow gradually.
  Scalar half = exponent >> 1;
  for (Scalar part : {half, exponent - half})
    result = result *
             ((part + format.exponentBias) << format.fractionBits).bitcast();
  return result;
}

static Scalar logarithm(Scalar x) {
  Format format = getFormat(x);
  // x = 2^n (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
  Scalar isTiny = x < 0x1p-126;
  Scalar bits = select(isTiny, x * 0x1p32, x).bitcast();
  Scalar lowest = Scalar(llvm::numbers::inv_sqrt2).to(x.getType()).bitcast();
  Scalar exponent = (bits - lowest) >> format.fractionBits;
  Scalar f = (bits - (exponent << format.fractionBits)).bitcast() - 1;
  Scalar n = select(isTiny, exponent - 32, exponent).to(kI32).to(x.getType());

  // ln(1 + f) = 2 atanh(s), arranged so that the exact f is the leading term.
  Scalar s = f / (f + 2);
  Scalar square = s * s;
  SmallVector<double> series;
  for (int k = 1; k <= format.logTerms; ++k)
    series.push_back(2.0 / (2 * k + 1));
  Scalar halfSquare = f * f * 0.5;
  Scalar small = s * (halfSquare + square * evaluatePolynomial(square, series));
  Scalar result =
      n * format.ln2High + (f - (halfSquare - (small + n * format.ln2Low)));

  result = select(x < kInfinity, result, x);
  return select(x == 0, -kInfinity, select(x < 0, kNaN, result));
}

static Scalar expM1(Scalar x) {
  Scalar result =
      select(absolute(x) < 0.34, expM1NearZero(x), exponential(x) - 1);
  return copySign(result, x);
}

/// ln(1 + x) of an f64 that holds an f32, so that the sum is exact unless tiny.
static Scalar log1pF64(Scalar x) {
  Scalar near = x * evaluatePolynomial(x, {1, -1.0 / 2, 1.0 / 3});
  Scalar far = logarithm(x + 1);
  return select(absolute(x) < 0x1p-20, near, far);
}

static Scalar atanF64(Scalar x) {
  // The tangent of the angle's distance from 0, pi / 4 or pi / 2.
  Scalar size = absolute(x);
  Scalar isLow = size < llvm::numbers::sqrt2 - 1;
  Scalar isHigh = size > llvm::numbers::sqrt2 + 1;
  Scalar rest =
      select(isLow, size, select(isHigh, -1 / size, (size - 1) / (size + 1)));
  Scalar quarter = Scalar(llvm::numbers::pi / 4).to(kF64);
  Scalar base = select(isLow, 0, select(isHigh, quarter * 2, quarter));
  SmallVector<double> series;
  for (int k = 0; k < 18; ++k)
    series.push_back(1.0 / (2 * k + 1));
  return copySign(base + rest * evaluatePolynomial(-(rest * rest), series), x);
}

static Scalar tanhF64(Scalar x) {
  Scalar grown = expM1(minimum(absolute(x), 20) * 2);
  return copySign(grown / (grown + 2), x);
}

/// erf(x) for |x| up to 2, by its Taylor series.
static Scalar erfNearZeroF64(Scalar x) {
  SmallVector<double> series;
  double term = 2 * llvm::numbers::inv_sqrtpi;
  for (int k = 0; k < 32; ++k) {
    series.push_back(term / (2 * k + 1));
    term /= -(k + 1);
  }
  return x * evaluatePolynomial(x * x, series);
}

/// erfc(x) for x of 2 or more, by the even part of Laplace's continued
/// fraction.
static Scalar erfcTailF64(Scalar x) {
  x = minimum(x, 30);
  Scalar square = x * x;
  constexpr int depth = 24;
  Scalar fraction = square + (2 * depth + 0.5);
  for (int k = depth; k > 0; --k)
    fraction = (square + (2 * k - 1.5)) - k * (k - 0.5) / fraction;
  return exponential(-square) * x * llvm::numbers::inv_sqrtpi / fraction;
}

static Scalar erfF64(Scalar x) {
  Scalar size = absolute(x);
  return select(size < 2, erfNearZeroF64(x),
                copySign(1 - erfcTailF64(size), x));
}

static Scalar erfcF64(Scalar x) {
  Scalar size = absolute(x);
  Scalar tail = erfcTailF64(size);
  return select(size < 2, 1 - erfNearZeroF64(x), select(x < 0, 2 - tail, tail));
}

/// sin(x + halfTurns * pi) of an f64 that holds an f32.
static Scalar sineF64(Scalar x, double halfTurns) {
  // 1 / pi in parts of 28 bits, whose products with an f32 are exact. Whole
  // turns are dropped from each, so the largest arguments lose no digits.
  static constexpr double kParts[] = {
      0x517cc1bp-28,  0x727220ap-56,  0x94fe13ap-84,  0xbe8fa9ap-112,
      0x6ee06dbp-140, 0x14acc9ep-168, 0x21c820fp-196, 0xf28b1d5p-224};
  auto dropTurns = [](Scalar angle) {
    return angle - roundToEven(angle * 0.5) * 2;
  };
  Scalar angle = Scalar(halfTurns).to(kF64);
  Scalar sign = Scalar(1).to(kF64);
  for (double part : kParts) {
    angle = angle + dropTurns(x * part);
    Scalar whole = roundToEven(angle);
    sign = select(absolute(whole) == 1, -sign, sign);
    angle = angle - whole;
  }
  Scalar radians = angle * llvm::numbers::pi;
  Scalar series =
      evaluatePolynomial(-(radians * radians), getTaylorSeries(1, 2, 10));
  return sign * radians * series;
}

Scalar qnn::computeAccurately(Function function, Scalar x) {
  Scalar wide = x.to(kF64);
  switch (function) {
  case Function::Exp:
    return exponential(wide).to(kF32);
  case Function::ExpM1:
    return expM1(wide).to(kF32);
  case Function::Log:
    return logarithm(wide).to(kF32);
  case Function::Log1p:
    return log1pF64(wide).to(kF32);
  case Function::Atan:
    return atanF64(wide).to(kF32);
  case Function::Tanh:
    return tanhF64(wide).to(kF32);
  case Function::Erf:
    return erfF64(wide).to(kF32);
  case Function::Erfc:
    return erfcF64(wide).to(kF32);
  case Function::Sin:
    return select(x == 0, x, sineF64(wide, 0).to(kF32));
  case Function::Cos:
    return sineF64(wide, 0.5).to(kF32);
  }
  llvm_unreachable("unknown function");
}

// The coefficients below are least-squares fits at Chebyshev nodes of their
// ranges.

static Scalar tanhF32(Scalar x) {
  // (tanh(x) / x - 1) / x^2 in x^2, for |x| up to 0.75.
  static constexpr double kNearZero[] = {-0.333333313,   0.13333185,
                                         -0.0539365672,  0.0216188468,
                                         -0.00794092845, 0.00191454019};
  Scalar size = absolute(x);
  Scalar square = x * x;
  Scalar near = size + size * (square * evaluatePolynomial(square, kNearZero));
  Scalar far = 1 - 2 / (exponential(size + size) + 1);
  return copySign(select(size < 0.75, near, far), x);
}

static Scalar erfF32(Scalar x) {
  // erf(x) / x - 1 in x^2, for |x| up to 1.
  static constexpr double kNearZero[] = {
      0.128379166,   -0.37612626,     0.112835974,   -0.0268543288,
      0.00518931216, -0.000801885501, 7.88249745e-05};
  // ln(erfc(x)) + x^2 in x - 1, for x from 1 to 4, weighted by erfc(x).
  static constexpr double kTail[] = {
      -0.849605501, -0.638966203,   0.156873241,   -0.0414619446,
      0.0098166056, -0.00176506746, 0.000167904422};
  Scalar size = minimum(absolute(x), 4);
  Scalar square = size * size;
  Scalar near = size + size * evaluatePolynomial(square, kNearZero);
  Scalar far = 1 - exponential(evaluatePolynomial(size - 1, kTail) - square);
  return copySign(select(size < 1, near, far), x);
}

Scalar qnn::approximate(Function function, Scalar x) {
  switch (function) {
  case Function::Exp:
    return exponential(x);
  case Function::Log:
    return logarithm(x);
  case Function::Tanh:
    return tanhF32(x);
  case Function::Erf:
    return erfF32(x);
  default:
    return computeAccurately(function, x);
  }
}

Scalar qnn::power(Scalar base, Scalar exponent) {
  Scalar size = absolute(base);
  Scalar logSize = logarithm(size.to(kF64));
  Scalar result = exponential(exponent.to(kF64) * logSize).to(kF32);
  result = select((size == 1) & (exponent == exponent), 1, result);

  Scalar isWhole = roundToEven(exponent) == exponent;
  Scalar isOdd = isWhole & (roundToEven(exponent * 0.5) != exponent * 0.5);
  result = select(isOdd, copySign(result, base), result);
  Scalar isFiniteNegative = (base < 0) & (size < kInfinity);
  result = select(isFiniteNegative, select(isWhole, result, kNaN), result);
  return select((base == 1) | (exponent == 0), 1, result);
}

Scalar qnn::roundDown(Scalar x) { return exact::roundDown(x); }

Scalar qnn::roundUp(Scalar x) { return -roundDown(-x); }
