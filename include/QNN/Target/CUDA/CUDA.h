//===- CUDA.h - Code for NVIDIA GPUs, and its simulation ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TARGET_CUDA_CUDA_H
#define QNN_TARGET_CUDA_CUDA_H

#include "QNN/Support/ModelInfo.h"
#include "QNN/Target/LLVM/CodeGen.h"
#include "QNN/Target/LLVM/JIT.h"

namespace mlir::qnn::cuda {

/// The processor that launches the kernels: the oldest of this machine's kind.
Target getHostTarget();

/// The kernels of a module from the `llvm` stage, as PTX.
llvm::Expected<std::string> generatePTX(ModuleOp module, const Target &target,
                                        const CodeGenOptions &options);

struct RuntimeOptions {
  /// Embeds the kernels as code for the host, which only the simulated driver
  /// can load.
  bool isSimulated = false;
  bool isProfiled = false;
};

/// Compiles and removes the kernels of such a module, whose entry points are
/// those of part 0. Gives what adds them, and the model's own entry points, to
/// the rest. In `info`, the arena becomes the host's.
llvm::Expected<std::function<void(llvm::Module &)>>
prepareRuntime(ModuleOp module, const Target &target, ModelInfo &info,
               const CodeGenOptions &codeGen, RuntimeOptions options);

/// Whether NVIDIA's driver is here, and has a device.
bool hasDevice();

/// Makes an object open the simulated driver in place of NVIDIA's.
SymbolOverrides getSimulatedDriver();

/// How many GPU threads this thread has simulated.
uint64_t countSimulatedThreads();

} // namespace mlir::qnn::cuda

#endif // QNN_TARGET_CUDA_CUDA_H
