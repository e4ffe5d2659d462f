//===- Launch.h - Builds launches and their loops -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOGPU_LAUNCH_H
#define QNN_LIB_CONVERSION_QNNTOGPU_LAUNCH_H

#include "QNN/Dialect/QNN/Emit/TensorBuilder.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::qnn::to_gpu {

using Values = SmallVector<Value>;

/// Emits code that stays where the builder is, while its regions are filled.
class LaunchBuilder : public TensorBuilder {
public:
  using TensorBuilder::TensorBuilder;

  Scalar wrap(Value value) { return {*this, value}; }
  Values toValues(Scalars indices);

  /// A grid of one dimension, whose blocks each have the `shared` buffers.
  void launch(Scalar blocks, int64_t threads, TypeRange shared,
              function_ref<void(gpu::LaunchOp)> body);
  /// A launch with a thread for each index, the last of which runs fastest.
  void launchForEach(Scalars extents, function_ref<void(Scalars)> body);

  void when(Scalar condition, function_ref<void()> body);
  /// Goes through the indices in order, carrying `values`.
  Values loop(Scalars extents, const Values &values,
              function_ref<Values(Scalars, Values)> body);

  /// What `op` yields at one point of its loops, given its operands' elements.
  /// `captures` replaces the values that it uses from outside.
  Values computePoint(linalg::LinalgOp op, ValueRange point,
                      ValueRange elements, IRMapping captures = {});
  /// The indices of `operand`'s element at that point.
  Values locate(OpOperand &operand, ValueRange point);
};

/// The indices of the element that comes `position`th in row-major order.
SmallVector<Scalar> delinearize(Scalar position, Scalars extents);

} // namespace mlir::qnn::to_gpu

#endif // QNN_LIB_CONVERSION_QNNTOGPU_LAUNCH_H
