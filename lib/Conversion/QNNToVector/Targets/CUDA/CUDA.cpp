//===- CUDA.cpp - NVIDIA's GPUs -------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Targets/Builtin.h"

#include "QNN/Support/ModelInfo.h"
#include "llvm/IR/Module.h"

using namespace mlir::qnn;

/// Its kernels come from `convert-qnn-to-gpu`, so it has no hooks.
TargetDefinition mlir::qnn::defineCUDA() {
  TargetDefinition cuda;
  cuda.names = {{"cuda-sm80", "nvptx64-nvidia-cuda", "sm_80", "+ptx70"}};
  cuda.architectures = {llvm::Triple::nvptx64};
  cuda.beforeOptimization = [](llvm::Module &module, const Target &) {
    for (llvm::Function &function : module.getFunctionDefs()) {
      function.addFnAttr(kPlainLoopsAttr);
      // Unless it is given a number of blocks, ptxas spills to fit one more.
      if (function.hasFnAttribute("nvvm.maxntid"))
        function.addFnAttr("nvvm.minctasm", "2");
    }
  };
  return cuda;
}
