//===- StackDepth.h - The deepest chain of frames -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_LLVM_STACKDEPTH_H
#define QNN_LIB_TARGET_LLVM_STACKDEPTH_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"

namespace mlir::qnn {

/// Adds up the frames that the code generator reports.
class StackDepth {
public:
  /// Makes it report each frame.
  static void watch(llvm::Module &module);
  void note(const llvm::DiagnosticInfo &diagnostic);
  /// In bytes, without the frames of functions that are defined elsewhere.
  uint64_t getGreatest(const llvm::Module &module);

private:
  uint64_t getDepth(const llvm::Function &function);

  llvm::DenseMap<const llvm::Function *, uint64_t> frames, depths;
  /// What a call through a pointer may reach.
  llvm::SmallVector<const llvm::Function *> tasks;
};

} // namespace mlir::qnn

#endif // QNN_LIB_TARGET_LLVM_STACKDEPTH_H
