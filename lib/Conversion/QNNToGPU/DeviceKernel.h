//===- DeviceKernel.h - A product's function and epilogue -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOGPU_DEVICEKERNEL_H
#define QNN_LIB_CONVERSION_QNNTOGPU_DEVICEKERNEL_H

#include "Launch.h"

#include "QNN/Conversion/Common/FunctionPool.h"
#include "QNN/Conversion/Common/KernelCall.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::qnn::to_gpu {

/// Whether a kernel can take `type` as a bare pointer.
bool isFixedAndNotEmpty(Type type);

/// The function that replaces a product and the elementwise ops that follow it.
class DeviceKernel {
public:
  explicit DeviceKernel(Operation *product);

  LaunchBuilder &getBuilder() { return builder; }

  /// A value from outside: a tensor's buffer, or a scalar.
  Value addInput(Value outer);
  /// Integers under 32 bits arrive as i32, extended as their type says.
  Scalar load(Value tensor, Scalars indices);
  /// Takes one of the product's sums through the following ops, to the output.
  void store(Scalar sum, Scalars indices);

  /// Replaces the ops by a call.
  void finish(FunctionPool &pool, const KernelInfo &info);

private:
  /// The product, then each op that alone uses the result of the one before.
  SmallVector<Operation *> chain;
  OwningOpRef<func::FuncOp> function;
  LaunchBuilder builder;
  llvm::MapVector<Value, Value> inputs;
  Value output;
};

} // namespace mlir::qnn::to_gpu

#endif // QNN_LIB_CONVERSION_QNNTOGPU_DEVICEKERNEL_H
