//===- WasmModule.h - A model for WebAssembly engines ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TARGET_LLVM_WASMMODULE_H
#define QNN_TARGET_LLVM_WASMMODULE_H

#include "QNN/Target/LLVM/Description.h"
#include "llvm/Support/Error.h"

namespace mlir::qnn {

/// Links a model's object into a module with no imports. It exports the C
/// interface, its memory and `__heap_base`. Its custom section `qnn.model`
/// describes the inputs and outputs in JSON.
llvm::Expected<std::string> linkWasmModule(llvm::StringRef object,
                                           const Description &description);

} // namespace mlir::qnn

#endif // QNN_TARGET_LLVM_WASMMODULE_H
