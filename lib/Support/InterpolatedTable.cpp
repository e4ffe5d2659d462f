//===- InterpolatedTable.cpp - TFLite's 16-bit tables ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Support/InterpolatedTable.h"

#include <cmath>

using namespace mlir;
using namespace mlir::qnn;

RealRange RealRange::of(float scale, int32_t zeroPoint) {
  return {scale * static_cast<float>(int64_t{INT16_MIN} - zeroPoint),
          scale * static_cast<float>(int64_t{INT16_MAX} - zeroPoint)};
}

/// NaN gives the minimum.
static int16_t saturate(float value) {
  return static_cast<int16_t>(
      std::fmin(std::fmax(value, INT16_MIN), INT16_MAX));
}

InterpolatedTable qnn::sampleFunction(llvm::function_ref<float(float)> function,
                                      RealRange input, RealRange output) {
  constexpr int kIntervals = 512;
  float step = (input.greatest - input.least) / kIntervals;
  float inverseScale = 65536 / (output.greatest - output.least);
  auto getPosition = [&](int i) {
    return input.least + static_cast<float>(i) * step;
  };
  auto getScaled = [&](float x) { return function(x) * inverseScale; };

  InterpolatedTable table;
  for (int i = 0; i < kIntervals; ++i) {
    float sample = std::round(getScaled(getPosition(i)));
    float chord = std::round((getScaled(getPosition(i + 1)) + sample) / 2);
    float middle = std::round(getScaled(getPosition(i) + step / 2));
    table[i] = saturate(sample - std::round((chord - middle) / 2));
  }
  table.back() = saturate(std::round(getScaled(input.greatest)));
  return table;
}

int16_t qnn::interpolate(const InterpolatedTable &table, int16_t input) {
  int index = 256 + (input >> 7);
  auto slope = static_cast<int16_t>(table[index + 1] - table[index]);
  return static_cast<int16_t>(table[index] +
                              ((slope * (input & 127) + 64) >> 7));
}

InterpolatedTable qnn::getSoftmaxExpTable() {
  return sampleFunction(
      [](float x) { return static_cast<float>(std::exp(double{x})); },
      RealRange::of(10.0F / 65535, INT16_MAX), RealRange::of(2.0F / 65535, 0));
}

InterpolatedTable qnn::getSoftmaxReciprocalTable() {
  return sampleFunction([](float x) { return 1 / (1 + x); },
                        RealRange::of(1.0F / 65535, INT16_MIN),
                        RealRange::of(2.0F / 65535, 0));
}
