//===- Optimize.h - LLVM's optimizer --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_LLVM_OPTIMIZE_H
#define QNN_LIB_TARGET_LLVM_OPTIMIZE_H

#include "llvm/Analysis/TargetLibraryInfo.h"

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace mlir::qnn {

/// A C library that has only memcpy, memmove and memset.
llvm::TargetLibraryInfoImpl getLibraryInfo(const llvm::Triple &triple);

/// Runs -O2 with both vectorizers on functions marked `kPlainLoopsAttr`, and
/// only a quick clean-up on all others.
void optimize(llvm::Module &module, llvm::TargetMachine &machine);

} // namespace mlir::qnn

#endif // QNN_LIB_TARGET_LLVM_OPTIMIZE_H
