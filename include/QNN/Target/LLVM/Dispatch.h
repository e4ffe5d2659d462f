//===- Dispatch.h - Asks what the processor can run -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TARGET_LLVM_DISPATCH_H
#define QNN_TARGET_LLVM_DISPATCH_H

#include "QNN/Support/ModelInfo.h"
#include "QNN/Support/Target.h"

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::qnn {

/// The prefix of the entry points of a part that the model's own call.
std::string getPartName(llvm::StringRef modelName, size_t part);

/// Defines `NAME_can_run`, which gives 1, 0, or -1 if it cannot tell.
void addProcessorCheck(llvm::Module &module, llvm::StringRef modelName,
                       const Target &target);

/// Defines the model's entry points, each of which calls that of the first part
/// that the processor can run. `target`'s variants are the parts.
void addVariantChoice(llvm::Module &module, const ModelInfo &info,
                      const Target &target);

} // namespace mlir::qnn

#endif // QNN_TARGET_LLVM_DISPATCH_H
