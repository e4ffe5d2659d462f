//===- Formats.h - The readers of each format -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TENSORFILES_FORMATS_H
#define QNN_LIB_TENSORFILES_FORMATS_H

#include "QNN/TensorFiles/TensorFiles.h"

namespace mlir::qnn {

inline constexpr llvm::StringLiteral kNpyMagic = "\x93NUMPY";
inline constexpr uint64_t kMaxTensorFileBytes = uint64_t{1} << 31;

llvm::Expected<HostTensor> readNpy(llvm::StringRef bytes);
llvm::Expected<std::vector<HostTensor>> readNpz(llvm::StringRef bytes);
llvm::Expected<HostTensor> readTensorProto(llvm::StringRef bytes);

/// Fails unless `info` is within limits and takes exactly `numBytes`.
llvm::Error checkDataSize(const TensorInfo &info, uint64_t numBytes);

} // namespace mlir::qnn

#endif // QNN_LIB_TENSORFILES_FORMATS_H
