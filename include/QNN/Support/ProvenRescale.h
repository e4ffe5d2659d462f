//===- ProvenRescale.h - Cheap rescales, proved equal ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_SUPPORT_PROVENRESCALE_H
#define QNN_SUPPORT_PROVENRESCALE_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <cstdint>
#include <optional>

namespace mlir::qnn {

/// The integers from `min` to `max`, both included.
struct Interval {
  int64_t min = 0;
  int64_t max = 0;
};

/// One channel's multiplication and rounding, as a function of the accumulator.
struct RescaleFunction {
  /// Never decreases.
  llvm::function_ref<int64_t(int64_t)> evaluate;
  /// The function's slope is about `multiplier / 2^(32 + shift)`. The
  /// multiplier is even.
  uint32_t multiplier = 0;
  int32_t shift = 0;
  /// The accumulators that can occur, and the results that escape saturation.
  Interval inputs;
  Interval results;
};

/// A rescale that takes one high multiply and one shift:
///
///   u = x + inputOffset                      (0 <= u < 2^31)
///   y = ((u * multiplier >> 32) - (u < threshold)) >> shift) + resultOffset
///
/// The input offset costs nothing, as it joins the bias. Its product with the
/// multiplier supplies the rounding constant, and `resultOffset` takes back the
/// whole part of that product.
struct ProvenRescale {
  int32_t inputOffset = 0;
  uint32_t multiplier = 0;
  int32_t threshold = 0;
  int32_t shift = 0;
  int32_t resultOffset = 0;

  int64_t evaluate(int64_t x) const;
};

/// Finds constants with which the form above, saturated, equals `function` on
/// every input. Both are monotone, so it is enough that they step at the same
/// inputs. The threshold is 0, and can be left out, whenever that is possible.
std::optional<ProvenRescale> proveRescale(const RescaleFunction &function);

/// A rescale that takes one fused multiply-add, and no conversion:
///
///   y = bits(fma(float_with_bits(x + inputOffset), multiplier, addend)) -
///   kZero
///
/// From 2^23 to 2^24 floats are consecutive integers, and so are their bits.
/// The operand and the result stay there for all inputs that do not saturate.
struct ProvenFloatRescale {
  /// The bits of 1.5 * 2^23.
  static constexpr int32_t kZero = 0x4b400000;

  int32_t inputOffset = 0;
  float multiplier = 0;
  float addend = 0;

  int64_t evaluate(int64_t x) const;
};

/// The same for that form. With a multiplier of only 24 bits, it fails more
/// often, and most of all for small slopes.
std::optional<ProvenFloatRescale>
proveFloatRescale(const RescaleFunction &function);

} // namespace mlir::qnn

#endif // QNN_SUPPORT_PROVENRESCALE_H
