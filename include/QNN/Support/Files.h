//===- Files.h - Reading and writing whole files --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_SUPPORT_FILES_H
#define QNN_SUPPORT_FILES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

#include <optional>

namespace mlir::qnn {

/// Reads a file or pipe of at most 2 GiB; `-` is standard input.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readFile(llvm::StringRef path);

/// Says what `contents` is, such as "an HTML page", if it is one of the things
/// that people commonly hold in place of a model or a tensor.
std::optional<llvm::StringRef> describeWrongFile(llvm::StringRef contents);

struct OutputFile {
  std::string path;
  llvm::StringRef contents;
  bool isExecutable = false;
};

/// Replaces no file until all have been written in full. `-` is standard
/// output.
llvm::Error writeFiles(llvm::ArrayRef<OutputFile> files);

} // namespace mlir::qnn

#endif // QNN_SUPPORT_FILES_H
