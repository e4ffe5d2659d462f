//===- ArmRuntime.h - What Arm code calls in a runtime library ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_QEMU_ARMRUNTIME_H
#define QNN_LIB_TARGET_QEMU_ARMRUNTIME_H

#include "QNN/Support/Target.h"

namespace mlir::qnn::qemu {

/// LLVM IR of the EABI's names for the harness's `move` and `fill`.
std::string getEABIMemoryFunctions();

/// An object of the EABI's arithmetic, by instructions that qemu has though
/// `target` lacks them. They round as those functions do.
llvm::Expected<std::string> compileArmArithmetic(const Target &target);

} // namespace mlir::qnn::qemu

#endif // QNN_LIB_TARGET_QEMU_ARMRUNTIME_H
