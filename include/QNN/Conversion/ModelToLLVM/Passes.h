//===- Passes.h - From tensors to the C interface -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_CONVERSION_MODELTOLLVM_PASSES_H
#define QNN_CONVERSION_MODELTOLLVM_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::qnn {

/// The function that is the model.
inline constexpr llvm::StringLiteral kModelFunction = "main";

/// The global that holds the packed constants.
inline constexpr llvm::StringLiteral kConstantsGlobal = "qnn.constants";

/// On the lowered module: the i64 sizes of the arena and of the constants.
inline constexpr llvm::StringLiteral kArenaBytesAttr = "qnn.arena_bytes";
inline constexpr llvm::StringLiteral kConstantBytesAttr = "qnn.constant_bytes";

/// On the lowered module: for each call that the model makes, a dictionary of
/// its source tensor's `name`, its `kernel`, its `macs`, and whether it is
/// `tuned`.
inline constexpr llvm::StringLiteral kLayersAttr = "qnn.layers";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "QNN/Conversion/ModelToLLVM/Passes.h.inc"

} // namespace mlir::qnn

#endif // QNN_CONVERSION_MODELTOLLVM_PASSES_H
