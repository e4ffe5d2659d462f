//===- Import.h - Reads TFLite models -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TARGET_TFLITE_IMPORT_H
#define QNN_TARGET_TFLITE_IMPORT_H

#include "QNN/Target/Import/ImportOptions.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::qnn {

/// Whether `bytes` start with a TFLite file's identifier.
bool isTFLiteModel(StringRef bytes);

/// Translates a TFLite file, whose path is the buffer's identifier, into a
/// module that does not refer to the buffer. Null, with an error, on failure.
OwningOpRef<ModuleOp> importTFLite(llvm::MemoryBufferRef buffer,
                                   MLIRContext *context,
                                   const ImportOptions &options);

} // namespace mlir::qnn

#endif // QNN_TARGET_TFLITE_IMPORT_H
