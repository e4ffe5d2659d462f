//===- Guest.h - What qemu's architectures differ in ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_QEMU_GUEST_H
#define QNN_LIB_TARGET_QEMU_GUEST_H

#include "QNN/Support/Target.h"

#include <optional>

namespace mlir::qnn::qemu {

/// How a Linux program calls the kernel.
struct SystemCalls {
  llvm::StringRef instruction;
  /// Of inline assembly: the result, the call's number and three arguments.
  llvm::StringRef constraints;
  int read = 63, write = 64, exit = 93;
};

struct Guest {
  /// Nothing if there is no harness for the target.
  static std::optional<Guest> describe(const Target &target);

  llvm::StringRef emulator;
  /// The value of `-cpu`; empty for qemu's own choice.
  llvm::StringRef cpu;
  SystemCalls calls;
  /// How many bytes the harness's `memcpy` and `memset` move at once.
  int copyBytes = 32;
  llvm::StringRef countUnit = "instructions";
  bool trapsOnMisalignedScalars = false;
};

} // namespace mlir::qnn::qemu

#endif // QNN_LIB_TARGET_QEMU_GUEST_H
