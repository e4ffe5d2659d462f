//===- ProvenRescale.cpp - Cheap rescales, proved equal -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Support/ProvenRescale.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/bit.h"

#include <algorithm>
#include <cmath>

using namespace mlir::qnn;

using Wide = __int128;

int64_t ProvenRescale::evaluate(int64_t x) const {
  int64_t u = x + inputOffset;
  int64_t high = (u * multiplier >> 32) - (u < threshold ? 1 : 0);
  return (high >> shift) + resultOffset;
}

int64_t ProvenFloatRescale::evaluate(int64_t x) const {
  auto operand = llvm::bit_cast<float>(static_cast<int32_t>(x + inputOffset));
  return int64_t{
             llvm::bit_cast<int32_t>(std::fma(operand, multiplier, addend))} -
         kZero;
}

namespace {
/// `input` is the first at which the function reaches `level`.
struct Step {
  int64_t level;
  int64_t input;
};

/// An offset to the inputs, and what the results then lack.
struct Offsets {
  int64_t input, result;
};

/// All that there is to know of a function, once it is saturated.
struct Staircase {
  explicit Staircase(const RescaleFunction &function);

  int64_t saturate(int64_t y) const {
    return std::clamp(y, function.results.min, function.results.max);
  }
  std::optional<Offsets> fit(Wide multiplier, Wide penalty, Wide rounding,
                             Interval allowed) const;
  /// The proof proper, for a monotone form. It does not rest on the search.
  template <typename Form>
  bool isEqual(const Form &form) const {
    return saturate(form.evaluate(function.inputs.min)) == levels.min &&
           saturate(form.evaluate(function.inputs.max)) == levels.max &&
           llvm::all_of(steps, [&](const Step &step) {
             return form.evaluate(step.input) >= step.level &&
                    form.evaluate(step.input - 1) < step.level;
           });
  }

  const RescaleFunction &function;
  Interval levels;
  llvm::SmallVector<Step, 255> steps;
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

Staircase::Staircase(const RescaleFunction &function)
    : function(function),
      levels{saturate(function.evaluate(function.inputs.min)),
             saturate(function.evaluate(function.inputs.max))} {
  double width =
      std::ldexp(1.0, 32 + function.shift) / std::max(function.multiplier, 1U);
  for (int64_t level = levels.min + 1; level <= levels.max; ++level) {
    double guess = (static_cast<double>(level) - 0.5) * width;
    steps.push_back(
        {level,
         findStep(function, level, function.inputs.min, function.inputs.max,
                  static_cast<int64_t>(std::clamp(guess, -4e9, 4e9)))});
  }
}

/// Looks for an `allowed` input offset with which the 64-bit products, plus
/// `rounding`, step alike. Those of negative accumulators lose `penalty`.
std::optional<Offsets> Staircase::fit(Wide multiplier, Wide penalty,
                                      Wide rounding, Interval allowed) const {
  Wide unit = Wide{1} << (32 + function.shift);
  auto product = [&](int64_t x) {
    return x * multiplier + rounding - (x < 0 ? penalty : 0);
  };

  // The constants c for which (product + c) / unit steps alike.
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
  // A float's tie may go either way.
  low += rounding != 0 ? 1 : 0;
  if (low > high)
    return std::nullopt;

  Wide start = floorMod(low - allowed.min * multiplier, unit);
  std::optional<Wide> extra =
      start + high - low >= unit
          ? 0
          : findMultipleInRange(multiplier, unit, start, start + high - low);
  if (!extra || allowed.min + *extra > allowed.max)
    return std::nullopt;
  auto offset = static_cast<int64_t>(allowed.min + *extra);
  Wide excess = offset * multiplier - low;
  return Offsets{
      offset, static_cast<int64_t>(-(excess - floorMod(excess, unit)) / unit)};
}

static bool isWithinWords(const RescaleFunction &function) {
  auto [first, last] = function.inputs;
  return first > INT32_MIN && last <= INT32_MAX && last - first <= INT32_MAX &&
         function.shift >= 0 && function.shift <= 31;
}

std::optional<ProvenRescale>
mlir::qnn::proveRescale(const RescaleFunction &function) {
  if (!isWithinWords(function))
    return std::nullopt;
  auto [first, last] = function.inputs;
  Staircase stairs(function);
  ProvenRescale form;
  if (stairs.steps.empty()) {
    form.inputOffset = static_cast<int32_t>(-first);
    form.resultOffset = static_cast<int32_t>(stairs.levels.min);
    return form;
  }

  for (Wide penalty : {Wide{0}, Wide{1} << 32}) {
    std::optional<Offsets> offsets =
        stairs.fit(function.multiplier, penalty, 0,
                   {-first, INT32_MAX - std::max<int64_t>(last, 0)});
    if (!offsets)
      continue;
    form.inputOffset = static_cast<int32_t>(offsets->input);
    form.multiplier = function.multiplier;
    form.shift = function.shift;
    form.threshold = penalty ? form.inputOffset : 0;
    form.resultOffset = static_cast<int32_t>(offsets->result);
    if (stairs.isEqual(form))
      return form;
  }
  return std::nullopt;
}

std::optional<ProvenFloatRescale>
mlir::qnn::proveFloatRescale(const RescaleFunction &function) {
  constexpr int64_t kLeast = 1 << 23, kLeastBits = 0x4b000000, kZero = 3 << 22;
  // Within this, operands are positive, normal and finite.
  constexpr int64_t kWidestRange = 1 << 28;
  auto [first, last] = function.inputs;
  if (!isWithinWords(function) || last - first > kWidestRange)
    return std::nullopt;
  Staircase stairs(function);
  if (stairs.steps.empty())
    return ProvenFloatRescale{static_cast<int32_t>(kLeastBits - first), 0,
                              static_cast<float>(kZero + stairs.levels.min)};

  int64_t lowest = stairs.levels.min == function.results.min
                       ? stairs.steps.front().input - 1
                       : first;
  int64_t highest = stairs.levels.max == function.results.max
                        ? stairs.steps.back().input
                        : last;
  for (int64_t nudge : {0, 1, -1, 2, -2}) {
    int64_t multiplier = (((int64_t{function.multiplier} + 128) >> 8) + nudge)
                         << 8;
    if (multiplier <= 0)
      continue;
    std::optional<Offsets> offsets =
        stairs.fit(multiplier, 0, Wide{1} << (31 + function.shift),
                   {kLeast - lowest, 2 * kLeast - highest});
    // A positive sum has bits that rise with it.
    if (!offsets || kZero + offsets->result <= 0)
      continue;
    ProvenFloatRescale form{
        static_cast<int32_t>(offsets->input - kLeast + kLeastBits),
        std::ldexp(static_cast<float>(multiplier), -32 - function.shift),
        static_cast<float>(kZero + offsets->result)};
    if (stairs.isEqual(form))
      return form;
  }
  return std::nullopt;
}
