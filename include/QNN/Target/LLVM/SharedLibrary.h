//===- SharedLibrary.h - A model as a .so ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TARGET_LLVM_SHAREDLIBRARY_H
#define QNN_TARGET_LLVM_SHAREDLIBRARY_H

#include "QNN/Support/Target.h"
#include "QNN/Target/LLVM/Description.h"

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::qnn {

/// Puts `description` in the section that `readDescription` looks for.
void addDescription(llvm::Module &module, const Description &description);

llvm::Expected<std::string> linkSharedLibrary(llvm::StringRef object,
                                              const Target &target,
                                              llvm::StringRef soname);

/// Runs none of the library's code.
llvm::Expected<Description> readDescription(llvm::StringRef library);

} // namespace mlir::qnn

#endif // QNN_TARGET_LLVM_SHAREDLIBRARY_H
