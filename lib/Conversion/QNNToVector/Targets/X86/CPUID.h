//===- CPUID.h - Asks an x86 what it can run ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_TARGETS_X86_CPUID_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_TARGETS_X86_CPUID_H

#include "QNN/Support/Target.h"
#include "llvm/IR/IRBuilder.h"

namespace mlir::qnn {

/// Whether the processor has the target's instructions, and the operating
/// system saves their registers. Null if the code cannot tell.
llvm::Value *checkCPUID(llvm::IRBuilderBase &builder, const Target &target);

} // namespace mlir::qnn

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_TARGETS_X86_CPUID_H
