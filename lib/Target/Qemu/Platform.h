//===- Platform.h - What a harness runs on --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_QEMU_PLATFORM_H
#define QNN_LIB_TARGET_QEMU_PLATFORM_H

#include "QNN/Support/TargetRegistry.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::qnn::qemu {

/// All that differs between the kinds of `Emulator`.
struct Platform {
  /// A template of LLVM IR. Its entry calls `infer`, for which it provides
  /// `read_input` and `write_output`, which give the bytes that they moved,
  /// `enter_layer` and `leave`.
  llvm::StringRef functions;
  llvm::StringMap<std::string> values;
  llvm::SmallVector<llvm::StringRef> linkFlags;
  llvm::StringRef linkerScript;
};

Platform describePlatform(const Emulator &guest, const Target &target,
                          size_t layers);

/// The emulator's arguments, before the program's path.
llvm::SmallVector<std::string> getArguments(const Emulator &guest);

/// Debian's package of the emulator.
llvm::StringRef getPackage(const Emulator &guest);

} // namespace mlir::qnn::qemu

#endif // QNN_LIB_TARGET_QEMU_PLATFORM_H
