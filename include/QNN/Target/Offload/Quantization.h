//===- Quantization.h - Each tensor's scale -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TARGET_OFFLOAD_QUANTIZATION_H
#define QNN_TARGET_OFFLOAD_QUANTIZATION_H

#include "mlir/Interfaces/FunctionInterfaces.h"

#include <optional>

namespace mlir::qnn {

struct Quantization {
  float scale;
  int64_t zeroPoint;

  bool operator==(const Quantization &other) const {
    return scale == other.scale && zeroPoint == other.zeroPoint;
  }
  bool operator!=(const Quantization &other) const { return !(*this == other); }
};

/// The parameters, if they are constant and the same for all elements.
std::optional<Quantization> matchQuantization(Value scale, Value zeroPoint);

/// The per-tensor quantization of a function's values, which their types do not
/// carry. A value takes it from its producer or argument attributes; else from
/// its first consumer or result attributes; else from across an op that only
/// moves stored values.
class QuantizationMap {
public:
  explicit QuantizationMap(FunctionOpInterface function);

  std::optional<Quantization> lookup(Value value) const {
    auto found = values.find(value);
    return found == values.end() ? std::nullopt : std::optional(found->second);
  }

private:
  void declare(Value value, std::optional<Quantization> quantization);
  void declareResult(Operation *op);
  void declareOperands(Operation *op);

  DenseMap<Value, Quantization> values;
};

} // namespace mlir::qnn

#endif // QNN_TARGET_OFFLOAD_QUANTIZATION_H
