//===- Header.h - A model's C header --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TARGET_LLVM_HEADER_H
#define QNN_TARGET_LLVM_HEADER_H

#include "QNN/Support/ModelInfo.h"

namespace mlir::qnn {

/// A header for C99 and C++ that declares the model's entry points and
/// describes its inputs and outputs.
std::string generateHeader(const ModelInfo &model);

/// Whether `name` can be the prefix of C symbols and macros.
bool isValidModelName(llvm::StringRef name);

/// The valid name that is nearest to any text, such as a file's stem.
std::string makeModelName(llvm::StringRef text);

} // namespace mlir::qnn

#endif // QNN_TARGET_LLVM_HEADER_H
