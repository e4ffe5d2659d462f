//===- HostKernels.h - A GPU's kernels as code for the host ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_CUDA_HOSTKERNELS_H
#define QNN_LIB_TARGET_CUDA_HOSTKERNELS_H

#include "llvm/ADT/StringRef.h"

#include <array>

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::qnn::cuda {

/// What a kernel sees of the GPU. The code has one of these, by this name.
struct SimulatedThread {
  static constexpr llvm::StringLiteral kSymbol = "qnn_simulated_thread";
  using Sizes = std::array<uint32_t, 3>;

  Sizes thread, block, blockSize, gridSize;
  void (*waitAtBarrier)();
  /// Not 0 once an address has lacked the alignment that its access states.
  uint64_t misalignment;
};

/// With this suffix, a kernel's name is that of a `void(void **arguments)` that
/// runs one thread. If the kernel has a barrier, the second suffix names a
/// symbol too.
inline constexpr llvm::StringLiteral kThreadSuffix = ".thread",
                                     kWaitsSuffix = ".waits";

/// Replaces NVVM's intrinsics. Shared memory stays a global, so blocks must run
/// one at a time.
void retargetToHost(llvm::Module &module);

} // namespace mlir::qnn::cuda

#endif // QNN_LIB_TARGET_CUDA_HOSTKERNELS_H
