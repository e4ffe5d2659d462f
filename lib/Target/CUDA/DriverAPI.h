//===- DriverAPI.h - What is used of NVIDIA's driver ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_CUDA_DRIVERAPI_H
#define QNN_LIB_TARGET_CUDA_DRIVERAPI_H

#include "llvm/ADT/StringRef.h"

namespace mlir::qnn::cuda {

inline constexpr llvm::StringLiteral kDriverLibrary = "libcuda.so.1";

/// Values of `CUresult`.
enum Result : int32_t {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kInvalidImage = 200,
  kInvalidContext = 201,
  kNotFound = 500,
  kMisalignedAddress = 716,
  kLaunchFailed = 719
};

/// X(NAME, SUFFIX): the driver exports `cuNAMESUFFIX`.
#define QNN_DRIVER_FUNCTIONS(X)                                                \
  X(GetErrorString, "")                                                        \
  X(Init, "")                                                                  \
  X(DeviceGet, "")                                                             \
  X(DevicePrimaryCtxRetain, "")                                                \
  X(DevicePrimaryCtxRelease, "_v2")                                            \
  X(CtxPushCurrent, "_v2")                                                     \
  X(CtxPopCurrent, "_v2")                                                      \
  X(CtxSynchronize, "")                                                        \
  X(ModuleLoadData, "")                                                        \
  X(ModuleUnload, "")                                                          \
  X(ModuleGetFunction, "")                                                     \
  X(MemAlloc, "_v2")                                                           \
  X(MemFree, "_v2")                                                            \
  X(MemcpyHtoD, "_v2")                                                         \
  X(MemcpyDtoH, "_v2")                                                         \
  X(LaunchKernel, "")

} // namespace mlir::qnn::cuda

#endif // QNN_LIB_TARGET_CUDA_DRIVERAPI_H
