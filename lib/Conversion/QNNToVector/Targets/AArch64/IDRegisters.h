//===- IDRegisters.h - Asks an AArch64 what it can run --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_TARGETS_AARCH64_IDREGISTERS_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_TARGETS_AARCH64_IDREGISTERS_H

#include "QNN/Support/Target.h"
#include "llvm/IR/IRBuilder.h"

namespace mlir::qnn {

/// Whether the system offers the target's instructions. Null if the code cannot
/// tell without a library.
llvm::Value *checkIDRegisters(llvm::IRBuilderBase &builder,
                              const Target &target);

} // namespace mlir::qnn

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_TARGETS_AARCH64_IDREGISTERS_H
