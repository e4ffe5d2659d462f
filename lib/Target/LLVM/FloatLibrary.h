//===- FloatLibrary.h - Exact float functions without libm ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_LLVM_FLOATLIBRARY_H
#define QNN_LIB_TARGET_LLVM_FLOATLIBRARY_H

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace mlir::qnn {

/// Replaces the roundings, fused multiply-adds and remainders for which
/// `machine` would call libm by code that gives the same bits.
void inlineFloatLibrary(llvm::Module &module,
                        const llvm::TargetMachine &machine);

} // namespace mlir::qnn

#endif // QNN_LIB_TARGET_LLVM_FLOATLIBRARY_H
