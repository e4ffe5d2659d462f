//===- DeviceABI.h - Calls into a GPU object's runtime --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_SUPPORT_DEVICEABI_H
#define QNN_SUPPORT_DEVICEABI_H

#include "llvm/ADT/StringRef.h"

/// `qnn-bind-device` calls these functions, and code generation defines them.
/// Each first takes the runtime's record, and then i64 values. Once one has
/// failed, the others do nothing.
namespace mlir::qnn::device_abi {

/// Gives the block that holds the arena and, aligned, the constants.
inline constexpr llvm::StringLiteral kMemory = "qnn.device.memory";
/// Takes the kernel's place in the `gpu.module`, the three sizes of the grid
/// and of a block, and the address of the list of the arguments' addresses.
inline constexpr llvm::StringLiteral kLaunch = "qnn.device.launch";
/// Takes an address and at most 8 bytes, and gives their value.
inline constexpr llvm::StringLiteral kRead = "qnn.device.read";
/// Takes the same, and a value.
inline constexpr llvm::StringLiteral kWrite = "qnn.device.write";
/// Gives the i1 that says whether nothing has failed.
inline constexpr llvm::StringLiteral kIsSound = "qnn.device.is_sound";

/// The global of the packed constants, if there are any.
inline constexpr llvm::StringLiteral kConstants = "qnn.device.constants";
inline constexpr uint64_t kAlignment = 128;

} // namespace mlir::qnn::device_abi

#endif // QNN_SUPPORT_DEVICEABI_H
