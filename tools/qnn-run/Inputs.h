//===- Inputs.h - The inputs of a run -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TOOLS_QNN_RUN_INPUTS_H
#define QNN_TOOLS_QNN_RUN_INPUTS_H

#include "QNN/Target/Import/ImportOptions.h"
#include "QNN/TensorFiles/TensorFiles.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::qnn {

/// Reads the files of `[NAME=]FILE` arguments.
FailureOr<std::vector<HostTensor>> readInputs(ArrayRef<std::string> arguments,
                                              MLIRContext *context);

/// Loads a model. Unless `options` has shapes already, symbolic dimensions are
/// bound from `inputs`, and `options` is left with the shapes that did so.
OwningOpRef<ModuleOp> loadModelFor(ArrayRef<HostTensor> inputs,
                                   llvm::MemoryBufferRef file,
                                   MLIRContext *context,
                                   ImportOptions &options);

/// The same data on every call: floats in [-1, 1), quantized values over their
/// whole range, and zeros for other integers, which may be indices.
std::vector<HostTensor> makeSampleInputs(ArrayRef<TensorInfo> inputs);

} // namespace mlir::qnn

#endif // QNN_TOOLS_QNN_RUN_INPUTS_H
