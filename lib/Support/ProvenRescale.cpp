//===- ProvenRescale.cpp - Cheap rescales, proved equal -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Support/ProvenRescale.h"

#include "llvm/ADT/SmallVector.h"

#include <algorithm>
#include <cmath>

using namespace mlir::qnn;

using Wide = __int128;

int64_t ProvenRescale::evaluate(int64_t x) const {
  int64_t u = x + inputOffset;
  int64_t high = (u * multiplier >> 32) - (u < threshold ? 1 : 0);
  return (high >> shift) + resultOffset;
}

namespace {
/// `input` is the first at which the function reaches `level`.
struct Step {
  int64_t level;
  int64_t input;
};
} // namespace

/// The first input in (`below`, `above`] that reaches `level`. Tries the
/// neighbourhood of `guess` before it bisects.
static int64_t findStep(const RescaleFunction &function, int64_t level,
                        int64_t below, int64_t above, int64_t guess) {
  for (int attempt = 0; above - below > 1; ++attempt) {
    int64_t probe = attempt < 4 ? std::clamp(guess, below + 1, above - 1)
                                : below + (above - below) / 2;
    (function.evaluate(probe) >= level ? above : below) = probe;
  }
  return above;
}

/// The least k >= 0 with `low <= k * step mod modulus <= high`, by Euclid's
/// algorithm.
static std::optional<Wide> findMultipleInRange(Wide step, Wide modulus,
                                               Wide low, Wide high) {
  if (low == 0)
    return 0;
  step %= modulus;
  if (step == 0)
    return std::nullopt;
  Wide count = (low + step - 1) / step;
  if (count * step <= high)
    return count;
  std::optional<Wide> wraps =
      findMultipleInRange(modulus, step, step - high % step, step - low % step);
  if (!wraps)
    return std::nullopt;
  return (low + *wraps * modulus + step - 1) / step;
}

static Wide floorMod(Wide value, Wide modulus) {
  return (value % modulus + modulus) % modulus;
}

/// Looks for the form in which negative accumulators lose `penalty` from their
/// 64-bit product.
static std::optional<ProvenRescale> fitSteps(const RescaleFunction &function,
                                             llvm::ArrayRef<Step> steps,
                                             Interval levels, Wide penalty) {
  Wide unit = Wide{1} << (32 + function.shift);
  auto product = [&](int64_t x) {
    return Wide{x} * function.multiplier - (x < 0 ? penalty : 0);
  };

  // The rounding constants c for which (product + c) / unit steps alike.
  Wide low = levels.min * unit - product(function.inputs.min);
  Wide high = (levels.max + 1) * unit - product(function.inputs.max) - 1;
  if (levels.min == function.results.min)
    low = -(unit << 40);
  if (levels.max == function.results.max)
    high = unit << 40;
  for (const Step &step : steps) {
    low = std::max(low, step.level * unit - product(step.input));
    high = std::min(high, step.level * unit - product(step.input - 1) - 1);
  }
  if (low > high)
    return std::nullopt;

  int64_t leastOffset = -function.inputs.min;
  Wide start = floorMod(low - Wide{leastOffset} * function.multiplier, unit);
  std::optional<Wide> extra =
      start + high - low >= unit
          ? 0
          : findMultipleInRange(function.multiplier, unit, start,
                                start + high - low);
  if (!extra || function.inputs.max + leastOffset + *extra > INT32_MAX ||
      leastOffset + *extra > INT32_MAX)
    return std::nullopt;

  ProvenRescale form;
  form.inputOffset = static_cast<int32_t>(leastOffset + *extra);
  form.multiplier = function.multiplier;
  form.shift = function.shift;
  form.threshold = penalty ? form.inputOffset : 0;
  Wide excess = Wide{form.inputOffset} * form.multiplier - low;
  form.resultOffset =
      static_cast<int32_t>(-(excess - floorMod(excess, unit)) / unit);
  return form;
}

std::optional<ProvenRescale>
mlir::qnn::proveRescale(const RescaleFunction &function) {
  auto [first, last] = function.inputs;
  if (first <= INT32_MIN || last > INT32_MAX || last - first > INT32_MAX ||
      function.shift < 0 || function.shift > 31)
    return std::nullopt;
  auto saturate = [&](int64_t y) {
    return std::clamp(y, function.results.min, function.results.max);
  };
  Interval levels{saturate(function.evaluate(first)),
                  saturate(function.evaluate(last))};
  if (levels.min == levels.max) {
    ProvenRescale constant;
    constant.inputOffset = static_cast<int32_t>(-first);
    constant.resultOffset = static_cast<int32_t>(levels.min);
    return constant;
  }
  if (function.multiplier == 0)
    return std::nullopt;

  double width = std::ldexp(1.0, 32 + function.shift) / function.multiplier;
  llvm::SmallVector<Step, 255> steps;
  for (int64_t level = levels.min + 1; level <= levels.max; ++level) {
    double guess = (static_cast<double>(level) - 0.5) * width;
    steps.push_back(
        {level, findStep(function, level, first, last,
                         static_cast<int64_t>(std::clamp(guess, -4e9, 4e9)))});
  }

  for (Wide penalty : {Wide{0}, Wide{1} << 32}) {
    std::optional<ProvenRescale> form =
        fitSteps(function, steps, levels, penalty);
    if (!form)
      continue;
    // The proof proper: it does not rest on the search above.
    bool isEqual = saturate(form->evaluate(first)) == levels.min &&
                   saturate(form->evaluate(last)) == levels.max;
    for (const Step &step : steps)
      isEqual &= form->evaluate(step.input) >= step.level &&
                 form->evaluate(step.input - 1) < step.level;
    if (isEqual)
      return form;
  }
  return std::nullopt;
}
