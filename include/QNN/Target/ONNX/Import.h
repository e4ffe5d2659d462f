//===- Import.h - Reads ONNX models and tensors ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TARGET_ONNX_IMPORT_H
#define QNN_TARGET_ONNX_IMPORT_H

#include "QNN/Dialect/QNN/IR/TensorData.h"
#include "QNN/Target/Import/ImportOptions.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::qnn {

/// Translates an ONNX model to a module with `func.func @main`. The buffer's
/// identifier is the model's path, beside which its external data lies. Gives
/// null after a diagnostic.
OwningOpRef<ModuleOp> importONNX(llvm::MemoryBufferRef buffer,
                                 MLIRContext *context,
                                 const ImportOptions &options);

/// Reads a serialized `TensorProto`, as in the `.pb` files of ONNX test data.
FailureOr<TensorData> readONNXTensor(llvm::MemoryBufferRef buffer,
                                     MLIRContext *context);

} // namespace mlir::qnn

#endif // QNN_TARGET_ONNX_IMPORT_H
