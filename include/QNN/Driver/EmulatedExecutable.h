//===- EmulatedExecutable.h - A model under qemu --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DRIVER_EMULATEDEXECUTABLE_H
#define QNN_DRIVER_EMULATEDEXECUTABLE_H

#include "QNN/Driver/Executable.h"

namespace mlir::qnn {

/// Runs an object that was compiled with `options` under qemu-user. Its costs
/// are exact counts of instructions or packets. Gives null after a diagnostic.
std::unique_ptr<Executable>
createEmulatedExecutable(const CompiledModel &model,
                         const CompileOptions &options, Location loc);

} // namespace mlir::qnn

#endif // QNN_DRIVER_EMULATEDEXECUTABLE_H
