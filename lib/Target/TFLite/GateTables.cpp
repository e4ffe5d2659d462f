//===- GateTables.cpp - The integer LSTM's sigmoid and tanh ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GateTables.h"

#include <cmath>

using namespace mlir;
using namespace mlir::qnn;

constexpr int32_t kOne = INT16_MAX;

static int32_t saturate(int32_t x) { return std::clamp(x, -kOne - 1, kOne); }

static int32_t multiply(int32_t a, int32_t b) {
  return saturate(((a * b) + (1 << 14)) >> 15);
}

static int32_t toFixed(double real, int fractionBits = 15) {
  return static_cast<int32_t>(std::round(std::ldexp(real, fractionBits)));
}

static int32_t roundingShift(int32_t x, int shift) {
  return toFixed(x, -shift);
}

/// exp(a) for a in [-1/4, 0): four terms of Taylor's series around -1/8.
static int32_t expOfQuarter(int32_t a) {
  int32_t x = a + toFixed(1.0 / 8);
  int32_t square = multiply(x, x);
  int32_t higher =
      roundingShift(multiply(square, square), 2) + multiply(square, x);
  int32_t series =
      x + roundingShift(multiply(higher, toFixed(1.0 / 3)) + square, 1);
  int32_t centre = toFixed(std::exp(-1.0 / 8));
  return saturate(centre + multiply(centre, series));
}

/// exp(a) for a negative a.
static int32_t expOfNegative(int32_t a, int integerBits) {
  constexpr int kUnderflowBits = 5;
  int fractionBits = 15 - integerBits;
  if (a < -(1 << (kUnderflowBits + fractionBits)))
    return 0;
  int32_t quarter = 1 << (fractionBits - 2);
  int32_t fraction = (a & (quarter - 1)) - quarter;
  int32_t result = expOfQuarter(fraction * (1 << integerBits));
  for (int bit = -2; bit < std::min(integerBits, kUnderflowBits); ++bit)
    if ((fraction - a) >> (fractionBits + bit) & 1)
      result = multiply(result, toFixed(std::exp(-std::ldexp(1.0, bit))));
  return result;
}

/// 2 / (1 + a) with 13 fraction bits, by three Newton steps.
static int32_t twoOverOnePlus(int32_t a) {
  int32_t half = (a + kOne + 1) / 2;
  int32_t x = toFixed(48.0 / 17, 13) + multiply(half, toFixed(-32.0 / 17, 13));
  for (int step = 0; step < 3; ++step)
    x += saturate(4 * multiply(x, (1 << 13) - multiply(half, x)));
  return x;
}

static TensorData createTable(MLIRContext *context,
                              function_ref<int32_t(int32_t)> function) {
  TensorData table = TensorData::zeros(
      RankedTensorType::get(1 << 16, IntegerType::get(context, 16)));
  for (int32_t a = INT16_MIN; a <= INT16_MAX; ++a)
    table.setInt(static_cast<uint16_t>(a), function(a));
  return table;
}

TensorData tflite::createSigmoidTable(MLIRContext *context) {
  return createTable(context, [](int32_t a) {
    if (a == 0)
      return toFixed(0.5);
    int32_t upper = saturate(
        2 * twoOverOnePlus(expOfNegative(-std::abs(a), kGateIntegerBits)));
    return a > 0 ? upper : kOne - upper;
  });
}

TensorData tflite::createTanhTable(MLIRContext *context, int integerBits) {
  return createTable(context, [&](int32_t a) {
    if (a == 0)
      return 0;
    // One more integer bit doubles the argument.
    int32_t decay = expOfNegative(-std::abs(a), integerBits + 1);
    int32_t magnitude = saturate(4 * (twoOverOnePlus(decay) - (1 << 13)));
    return a > 0 ? magnitude : -magnitude;
  });
}
