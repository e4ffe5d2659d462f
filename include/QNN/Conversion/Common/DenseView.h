//===- DenseView.h - A buffer in another shape ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_CONVERSION_COMMON_DENSEVIEW_H
#define QNN_CONVERSION_COMMON_DENSEVIEW_H

#include "mlir/IR/Builders.h"

namespace mlir::qnn {

/// The start of `buffer` as a contiguous `type`, whose open sizes are given.
Value createDenseView(OpBuilder &builder, Location loc, MemRefType type,
                      Value buffer, ValueRange openSizes = {});

/// The open sizes of a memref or a tensor.
SmallVector<Value> getOpenSizes(OpBuilder &builder, Location loc, Value shaped);

/// The step from tensors to the signless buffers of kernels, and back.
MemRefType getBufferType(Type tensorType);
Value readAsBuffer(ImplicitLocOpBuilder &builder, Value tensor);
Value takeAsTensor(ImplicitLocOpBuilder &builder, Value buffer,
                   RankedTensorType type);

} // namespace mlir::qnn

#endif // QNN_CONVERSION_COMMON_DENSEVIEW_H
