//===- Linker.h - Linking objects -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TARGET_LLVM_LINKER_H
#define QNN_TARGET_LLVM_LINKER_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace mlir::qnn {

/// Makes `linkObjects` run this program and these arguments, and not look for
/// `ld.lld`. No other thread may be compiling.
void setLinkerCommand(std::vector<std::string> command);

/// Runs lld on the contents of `objects`, and returns what it wrote. They are
/// ELF objects or linker scripts, unless `flags` start with another `-flavor`.
/// If it fails, each line of its messages is an error of its own.
llvm::Expected<std::string> linkObjects(llvm::ArrayRef<llvm::StringRef> objects,
                                        llvm::ArrayRef<llvm::StringRef> flags);

} // namespace mlir::qnn

#endif // QNN_TARGET_LLVM_LINKER_H
