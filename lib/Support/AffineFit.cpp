//===- AffineFit.cpp - Affine forms of functions of bytes -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Support/AffineFit.h"

#include "llvm/Support/MathExtras.h"

#include <array>
#include <cmath>

using namespace mlir::qnn;

/// Factors of this many bits multiply in 16-bit lanes.
static constexpr int kFineBits = 15;

namespace {
using Pair = std::array<int64_t, 2>;

/// The unrounded result at `inputs` is at least `level`, or below it.
struct Bound {
  Pair inputs;
  int64_t level;
};

class Fitter {
public:
  explicit Fitter(const ByteFunction &function,
                  std::optional<Pair> zeroPoints = std::nullopt);

  /// Tries factors near the slopes, scaled by 2^`shift`.
  std::optional<AffineForm> search(int shift, int fineShift, int64_t radius,
                                   int64_t step) const;

private:
  Pair getInputs(size_t index) const;
  std::optional<int64_t> findOffset(Pair factors, int shift) const;
  bool isEqual(const AffineForm &form) const;

  const ByteFunction &function;
  /// If set, the form takes the product of the inputs less these.
  std::optional<Pair> zeroPoints;
  size_t terms;
  std::array<double, 2> slopes = {0, 0};
  /// Only the bounds that the slopes meet most narrowly; `isEqual` does the
  /// rest.
  std::vector<Bound> lowerBounds, upperBounds;
};
} // namespace

Pair Fitter::getInputs(size_t index) const {
  if (function.inputs.size() == 1)
    return {function.inputs[0].least + static_cast<int64_t>(index), 0};
  int64_t lhs = function.inputs[0].least + static_cast<int64_t>(index / 256);
  int64_t rhs = function.inputs[1].least + static_cast<int64_t>(index % 256);
  if (zeroPoints)
    return {(lhs - (*zeroPoints)[0]) * (rhs - (*zeroPoints)[1]), 0};
  return {lhs, rhs};
}

Fitter::Fitter(const ByteFunction &function, std::optional<Pair> zeroPoints)
    : function(function), zeroPoints(zeroPoints),
      terms(zeroPoints ? 1 : function.inputs.size()) {
  for (size_t i = 0; i < terms; ++i)
    slopes[i] = function.inputs[i].slope;
  for (size_t i = 0; i < function.results.size(); ++i) {
    int64_t result = function.results[i];
    if (result > function.leastResult)
      lowerBounds.push_back({getInputs(i), result});
    if (result < function.leastResult + 255)
      upperBounds.push_back({getInputs(i), result + 1});
  }
  auto keepTightest = [&](std::vector<Bound> &bounds, double sign) {
    auto getSlack = [&](const Bound &bound) {
      return sign * (slopes[0] * static_cast<double>(bound.inputs[0]) +
                     slopes[1] * static_cast<double>(bound.inputs[1]) -
                     static_cast<double>(bound.level));
    };
    size_t kept = std::min<size_t>(bounds.size(), 512);
    std::partial_sort(
        bounds.begin(), bounds.begin() + static_cast<long>(kept), bounds.end(),
        [&](auto &lhs, auto &rhs) { return getSlack(lhs) < getSlack(rhs); });
    bounds.resize(kept);
  };
  keepTightest(lowerBounds, 1);
  keepTightest(upperBounds, -1);
}

std::optional<int64_t> Fitter::findOffset(Pair factors, int shift) const {
  auto getOffset = [&](const Bound &bound) {
    return bound.level * (int64_t{1} << shift) - factors[0] * bound.inputs[0] -
           factors[1] * bound.inputs[1];
  };
  int64_t low = INT64_MIN, high = INT64_MAX;
  for (const Bound &bound : lowerBounds)
    low = std::max(low, getOffset(bound));
  for (const Bound &bound : upperBounds)
    high = std::min(high, getOffset(bound) - 1);
  if (low > high)
    return std::nullopt;
  return lowerBounds.empty() ? high : low;
}

bool Fitter::isEqual(const AffineForm &form) const {
  for (size_t i = 0; i < function.results.size(); ++i) {
    Pair inputs = getInputs(i);
    int64_t sum = form.offset, fine = form.fineOffset;
    for (size_t j = 0; j < terms; ++j) {
      sum += form.factors[j] * inputs[j];
      fine += form.fineFactors[j] * inputs[j];
    }
    sum += fine >> form.fineShift;
    if (!llvm::isInt<32>(sum) || !llvm::isInt<32>(fine) ||
        std::clamp(sum >> form.shift, function.leastResult,
                   function.leastResult + 255) != function.results[i])
      return false;
  }
  return true;
}

std::optional<AffineForm> Fitter::search(int shift, int fineShift,
                                         int64_t radius, int64_t step) const {
  int total = shift + fineShift;
  int64_t mask = (int64_t{1} << fineShift) - 1;
  // 0, 1, -1, 2, -2 and so on.
  auto getDistance = [&](int64_t i) {
    return (i % 2 ? (i + 1) / 2 : -i / 2) * step;
  };
  int64_t secondRadius = terms == 2 ? radius : 0;
  for (int64_t i = 0; i <= 2 * radius; ++i) {
    for (int64_t j = 0; j <= 2 * secondRadius; ++j) {
      Pair factors{std::llround(std::ldexp(slopes[0], total)) + getDistance(i),
                   std::llround(std::ldexp(slopes[1], total)) + getDistance(j)};
      std::optional<int64_t> offset = findOffset(factors, total);
      if (!offset)
        continue;
      AffineForm form;
      for (size_t k = 0; k < terms; ++k) {
        form.factors.push_back(static_cast<int32_t>(factors[k] >> fineShift));
        form.fineFactors.push_back(static_cast<int32_t>(factors[k] & mask));
      }
      form.offset = static_cast<int32_t>(*offset >> fineShift);
      form.fineOffset = static_cast<int32_t>(*offset & mask);
      form.shift = shift;
      form.fineShift = fineShift;
      if (isEqual(form))
        return form;
    }
  }
  return std::nullopt;
}

std::optional<AffineForm>
mlir::qnn::fitAffineForm(const ByteFunction &function) {
  double total = 0, largest = 0;
  for (const ByteFunction::Input &input : function.inputs) {
    total += std::abs(input.slope);
    largest = std::max(largest, std::abs(input.slope));
  }
  if (!(largest > 0x1p-8 && total < 256))
    return std::nullopt;
  Fitter fitter(function);

  // In order of cost: factors that fit 16-bit lanes, factors as wide as the sum
  // allows, and two parts that each fit 16-bit lanes.
  int narrowShift = std::min(kFineBits - 1 - std::ilogb(largest), 20);
  int wideShift = 30 - std::ilogb(256 * (total + 1));
  if (std::optional<AffineForm> form = fitter.search(narrowShift, 0, 1, 1))
    return form;
  if (std::optional<AffineForm> form = fitter.search(wideShift, 0, 2, 1))
    return form;
  return fitter.search(narrowShift, kFineBits, 8, 4);
}

std::optional<AffineForm>
mlir::qnn::fitProductForm(const ByteFunction &function, Pair zeroPoints) {
  // A product takes 17 bits, which leaves one less for each factor.
  constexpr int kFactorBits = kFineBits - 1;
  double slope = function.inputs.front().slope;
  if (!(slope > 0x1p-16 && slope < 1))
    return std::nullopt;
  Fitter fitter(function, zeroPoints);
  int shift = std::min(kFactorBits - 1 - std::ilogb(slope), 22);
  if (std::optional<AffineForm> form = fitter.search(shift, 0, 1, 1))
    return form;
  return fitter.search(shift, kFactorBits, 32, 4);
}
