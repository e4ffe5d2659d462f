//===- Passes.h - Passes for any accelerator ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TARGET_OFFLOAD_PASSES_H
#define QNN_TARGET_OFFLOAD_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::qnn {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "QNN/Target/Offload/Passes.h.inc"

} // namespace mlir::qnn

#endif // QNN_TARGET_OFFLOAD_PASSES_H
