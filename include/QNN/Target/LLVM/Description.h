//===- Description.h - What a saved model says of itself ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TARGET_LLVM_DESCRIPTION_H
#define QNN_TARGET_LLVM_DESCRIPTION_H

#include "QNN/Support/ModelInfo.h"

namespace mlir::qnn {

/// What a caller with no header must know. It leaves out the layers.
struct Description {
  std::string toJSON() const;
  static llvm::Expected<Description> fromJSON(llvm::StringRef text);

  ModelInfo info;
  std::string target;
  /// Whether it must be given a profiler or an accelerator.
  bool needsCallbacks = false;
};

} // namespace mlir::qnn

#endif // QNN_TARGET_LLVM_DESCRIPTION_H
