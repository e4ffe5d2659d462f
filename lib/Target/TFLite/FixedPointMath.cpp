//===- FixedPointMath.cpp - TFLite's 32-bit approximations ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FixedPointMath.h"

#include "QNN/Support/FixedPoint.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tflite;

static double toFixed(double real, int fractionBits = 31) {
  return std::round(std::ldexp(real, fractionBits));
}

static Scalar countLeadingZeros(const Scalar &x) {
  return x.apply<math::CountLeadingZerosOp>();
}

static Scalar shiftSaturating(const Scalar &x, const Scalar::Right &shift) {
  Scalar wide = x.toInt(64);
  return (wide << shift.like(x).toInt(64))
      .min(INT32_MAX)
      .max(INT32_MIN)
      .toInt(32);
}

/// Five Newton steps towards `1 / sqrt(2 * half)`, with 28 fraction bits.
static Scalar refineInverseSqrt(const Scalar &half) {
  Scalar x = half.constant(1 << 28);
  for (int step = 0; step < 5; ++step) {
    Scalar cube = shiftSaturating(x.multiplyHigh(x).multiplyHigh(x), 6);
    Scalar grown = x.multiplyHigh(3 << 27);
    x = shiftSaturating(grown - half.multiplyHigh(cube), 3);
  }
  return x;
}

RuntimeMultiplier tflite::createInverseSqrt(SourceOp &op, Value input) {
  // An even left shift, perhaps negative, brings x into [2^27, 2^29).
  auto getBitPairs = [](const Scalar &x) {
    return (countLeadingZeros(x.max(1)) - 3) >> 1;
  };
  Type i32 = op.builder.getI32Type();
  Value multiplier = createFormula(op, i32, input, [&](ArrayRef<Scalar> x) {
    Scalar pairs = getBitPairs(x[0]);
    Scalar raised = x[0] << (pairs.max(0) << 1);
    Scalar normal = (x[0] >> 2).where(pairs < 0, raised);
    Scalar root = refineInverseSqrt((normal >> 1).roundingShift(1))
                      .multiplyHigh(toFixed(std::sqrt(0.5)));
    Scalar shifted = root << (pairs - 11).max(0);
    return shifted.where(x[0] > 1, INT32_MAX);
  });
  Value shift = createFormula(op, i32, input, [&](ArrayRef<Scalar> x) {
    Scalar pairs = getBitPairs(x[0]);
    return (pairs.constant(11) - pairs).max(0);
  });
  return {multiplier, shift};
}

/// `1 / (1 + a)` for a in [0, 1), by three Newton steps with 29 fraction bits.
static Scalar oneOverOnePlus(const Scalar &a) {
  Scalar half = (a >> 1) + (1 << 30);
  Scalar x =
      half.multiplyHigh(toFixed(-32.0 / 17, 29)) + toFixed(48.0 / 17, 29);
  for (int step = 0; step < 3; ++step) {
    Scalar error = half.multiplyHigh(x) * -1 + (1 << 29);
    x = x + shiftSaturating(x.multiplyHigh(error), 2);
  }
  return shiftSaturating(x, 1);
}

Scalar tflite::divideFixedPoint(const Scalar &lhs, const Scalar &rhs,
                                double ratio) {
  Scalar negated = lhs * -1;
  Scalar dividend = negated.where(rhs < 0, lhs);
  Scalar divisor = rhs.max(rhs * -1).max(1);
  Scalar divisorZeros = countLeadingZeros(divisor);
  Scalar reciprocal = oneOverOnePlus((divisor << divisorZeros) & INT32_MAX);
  Scalar headroom = countLeadingZeros(dividend ^ (dividend >> 31)) - 1;
  FixedPointMultiplier fixed = quantizeMultiplier(std::min(ratio, kMaxRatio));
  Scalar product = (dividend << headroom)
                       .multiplyHigh(reciprocal)
                       .multiplyHigh(fixed.multiplier);
  Scalar shift = headroom - divisorZeros + (31 - fixed.exponent);
  return product.toInt(64).roundingShift(shift.max(0).min(62).toInt(64));
}

/// The fraction bits of the logarithms in LOG_SOFTMAX, and of its sums.
constexpr int kLogBits = 26, kSumBits = 19;

/// exp(a), from `kLogBits` to 31 fraction bits, for a of at most 0.
static Scalar expOfNegative(const Scalar &a) {
  constexpr int kQuarter = 1 << (kLogBits - 2);
  Scalar fraction = (a & (kQuarter - 1)) - kQuarter;
  Scalar x = (fraction << (31 - kLogBits)) + toFixed(1.0 / 8);
  Scalar square = x.multiplyHigh(x), cube = square.multiplyHigh(x);
  Scalar higher = square.multiplyHigh(square).roundingShift(2) + cube;
  Scalar series =
      x + (higher.multiplyHigh(toFixed(1.0 / 3)) + square).roundingShift(1);
  double centre = toFixed(std::exp(-1.0 / 8));
  Scalar result = series.multiplyHigh(centre) + centre;
  Scalar rest = fraction - a;
  for (int bit = -2; bit < 31 - kLogBits; ++bit) {
    Scalar scaled =
        result.multiplyHigh(toFixed(std::exp(-std::ldexp(1.0, bit))));
    result = scaled.where((rest & (1 << (kLogBits + bit))) != 0, result);
  }
  return result.where(a != 0, INT32_MAX);
}

/// A rational approximation of `log(r * 2^(1/4))` for r in [2^(-1/2), 1), with
/// 25 fraction bits.
static Scalar logNearOne(const Scalar &r) {
  double root = std::pow(2, 0.25), centre = toFixed(1 / root);
  Scalar mean = ((r.toInt(64) + centre + 1) >> 1).toInt(32);
  Scalar q = (r - centre) << 1;
  Scalar square = q.multiplyHigh(q), linear = q.multiplyHigh(r);
  Scalar numerator =
      linear + q.multiplyHigh(square).multiplyHigh(toFixed(root * 11 / 240));
  Scalar factor =
      square.multiplyHigh(toFixed(root / 20)) + q + toFixed((2 / root) - root);
  Scalar denominator = mean.multiplyHigh(factor);
  denominator = denominator + q.multiplyHigh(toFixed(root / 4));
  Scalar reciprocal = oneOverOnePlus(denominator);
  return numerator.roundingShift(6).multiplyHigh(reciprocal);
}

/// log(x), from `kSumBits` to `kLogBits` fraction bits, for x of at least 1.
static Scalar logOfSum(const Scalar &x) {
  constexpr int kBits = kLogBits - 1, kQuarter = 1 << (kBits - 2);
  double halfRoot = toFixed(std::sqrt(0.5));
  // Of x and x / sqrt(2), each shifted up to [1/2, 1), one is in logNearOne's
  // range.
  Scalar zerosA = countLeadingZeros(x);
  Scalar a =
      shiftSaturating(shiftSaturating(x, zerosA - 1).multiplyHigh(halfRoot), 1);
  Scalar powerA = ((zerosA * -1 + (31 - kSumBits)) << kBits) + kQuarter;
  Scalar zerosB = countLeadingZeros(x.multiplyHigh(halfRoot)) - 1;
  Scalar b = shiftSaturating(x, zerosB);
  Scalar powerB = ((zerosB * -1 + (31 - kSumBits)) << kBits) - kQuarter;
  Scalar whole = powerA.max(powerB).multiplyHigh(toFixed(llvm::numbers::ln2));
  return shiftSaturating(whole + logNearOne(a.min(b)), 1);
}

Value tflite::createQuantizedLogSoftmax(SourceOp &op) {
  constexpr int kResultBits = 4;
  const Operand &input = op.getInput(0);
  Type i32 = op.builder.getI32Type(), type = input.getElementType();
  double scale = op.getQuantization(*input.tensor).scale;
  FixedPointMultiplier fixed = quantizeMultiplier(
      std::clamp<double>(std::ldexp(scale, kLogBits), 1, INT32_MAX));
  int64_t cutoff = (int64_t{31} << kLogBits) >> fixed.exponent;
  // Below the cutoff the least logarithm stands in, whose exp is 0.
  Value largest =
      *emitReduce(op.builder, op.loc, input.value, Reduction::Max, -1,
                  /*keepDims=*/true);
  Value logs =
      createFormula(op, i32, {input.value, largest}, [&](ArrayRef<Scalar> x) {
        Scalar wide = x[0].toInt(32);
        Scalar difference = wide - x[1].toInt(32);
        Scalar scaled =
            (difference << fixed.exponent).multiplyHigh(fixed.multiplier);
        return scaled.where(difference >= static_cast<double>(-cutoff),
                            INT32_MIN);
      });
  Value terms = createFormula(op, i32, logs, [](ArrayRef<Scalar> x) {
    return expOfNegative(x[0]).roundingShift(31 - kSumBits);
  });
  Value sum = *emitReduce(op.builder, op.loc, terms, Reduction::Sum, -1,
                          /*keepDims=*/true);
  Value logSum = createFormula(
      op, i32, sum, [](ArrayRef<Scalar> x) { return logOfSum(x[0].max(1)); });
  auto greatest = static_cast<double>(getIntegerRange(type).second);
  return createFormula(op, type, {logs, logSum}, [&](ArrayRef<Scalar> x) {
    Scalar wide = x[0].toInt(64);
    Scalar result =
        (wide - x[1].toInt(64)).roundingShift(kLogBits - kResultBits);
    return result.min(0).max(-UINT8_MAX) + greatest;
  });
}
