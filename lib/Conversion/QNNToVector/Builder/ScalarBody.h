//===- ScalarBody.h - A linalg body on vectors ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_BUILDER_SCALARBODY_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_BUILDER_SCALARBODY_H

#include "QNN/Conversion/QNNToVector/VectorBuilder.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::qnn::tuned {

/// Emits the body of `op` on `arguments`, which are vectors, and returns what
/// it yields. Lanes that the mask from `getValid`, if given, leaves out hold
/// garbage, and must not trap. `index` is the value of any `linalg.index`.
SmallVector<Value> emitBodyOnVectors(VectorBuilder &b, linalg::GenericOp op,
                                     ValueRange arguments, int64_t lanes,
                                     function_ref<Value()> getValid,
                                     const Index &index = 0);

/// A copy of `scalar` that takes `inputs` of `lanes` lanes, or scalars for 0.
ValueRange cloneOnVectors(VectorBuilder &b, Operation &scalar,
                          ValueRange inputs, int64_t lanes);

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_BUILDER_SCALARBODY_H
