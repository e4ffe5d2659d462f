//===- Runtime.h - The host's side of a GPU object ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_CUDA_RUNTIME_H
#define QNN_LIB_TARGET_CUDA_RUNTIME_H

#include "QNN/Support/ModelInfo.h"

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::qnn::cuda {

/// What the runtime puts on the device, and where.
struct DevicePlan {
  /// `info` has the sizes of the device's arena and constants.
  DevicePlan(const ModelInfo &info, std::vector<std::string> kernels);

  /// The bytes of the record, which is the caller's arena.
  int64_t getRecordBytes() const;

  ModelInfo info;
  std::vector<std::string> kernels;
  /// What `cuModuleLoadData` takes.
  std::string image;
  bool isProfiled = false;
  /// Offsets in the one block of memory, which starts with the arena.
  int64_t constants = 0;
  llvm::SmallVector<int64_t> inputs, outputs;
  int64_t bytes = 0;
};

/// Defines the C interface around the entry points of part 0, and the functions
/// of DeviceABI.h.
void defineRuntime(llvm::Module &module, const DevicePlan &plan);

} // namespace mlir::qnn::cuda

#endif // QNN_LIB_TARGET_CUDA_RUNTIME_H
