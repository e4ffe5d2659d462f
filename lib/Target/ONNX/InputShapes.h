//===- InputShapes.h - Binds symbolic dimensions --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_ONNX_INPUTSHAPES_H
#define QNN_LIB_TARGET_ONNX_INPUTSHAPES_H

#include "Model.h"
#include "QNN/Target/Import/ImportOptions.h"
#include "mlir/IR/Location.h"

namespace mlir::qnn::onnx {

/// The static shape of each input. One that `given` leaves out takes the sizes
/// that the others give to its symbols. A given shape may omit a leading 1.
FailureOr<SmallVector<SmallVector<int64_t>>>
bindInputShapes(Location loc, ArrayRef<const GraphInput *> inputs,
                ArrayRef<InputShape> given);

} // namespace mlir::qnn::onnx

#endif // QNN_LIB_TARGET_ONNX_INPUTSHAPES_H
