//===- Counter.h - A qemu plugin that counts ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_QEMU_COUNTER_H
#define QNN_LIB_TARGET_QEMU_COUNTER_H

#include "QNN/Support/TargetRegistry.h"

namespace mlir::qnn::qemu {

/// A number that Linux has no system call for. A guest calls it with the layer
/// that it enters, or -1 after the last.
inline constexpr int kMarkSystemCall = 9999;

/// A board has no system calls. From this address on it has one instruction of
/// two bytes for each layer, from -1 on, which the guest calls instead.
inline constexpr int kBoardMarks = 0x100;

/// What the plugin writes to standard output at each such call.
struct Mark {
  int64_t layer;
  /// Both are totals since the program's start.
  uint64_t executed;
  uint64_t misalignedScalars;
};

/// Builds the plugin, a shared library for this machine.
llvm::Expected<std::string> buildCounter(const Emulator &guest,
                                         unsigned qemuMajorVersion);

} // namespace mlir::qnn::qemu

#endif // QNN_LIB_TARGET_QEMU_COUNTER_H
