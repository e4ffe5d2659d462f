//===- ScalarFloats.h - Floats one lane at a time -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_TARGETS_SCALARFLOATS_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_TARGETS_SCALARFLOATS_H

#include "QNN/Support/SoftArithmetic.h"

namespace mlir::qnn {

/// Whether `instruction` computes with floats, and does not just move their
/// bits.
bool isFloatArithmetic(const llvm::Instruction &instruction);

/// Replaces each instruction on vectors that `isMeant` by one for each lane. To
/// be run after optimization.
void scalarize(llvm::Module &module,
               llvm::function_ref<bool(const llvm::Instruction &)> isMeant);

/// Does so for float arithmetic, where the vector unit is not IEEE's.
void scalarizeFloats(llvm::Module &module);

/// Computes the greater or lesser of two scalars from their bits.
void chooseInIntegers(llvm::Module &module, bool onlyDoubles = false);

/// Replaces each instruction for which `rewrite` builds a value in front of it.
void rewriteInstructions(llvm::Module &module,
                         llvm::function_ref<llvm::Value *(llvm::IRBuilderBase &,
                                                          llvm::Instruction &)>
                             rewrite);

} // namespace mlir::qnn

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_TARGETS_SCALARFLOATS_H
