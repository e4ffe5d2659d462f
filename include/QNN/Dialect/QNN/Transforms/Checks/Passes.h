//===- Passes.h - Passes that only warn -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_TRANSFORMS_CHECKS_PASSES_H
#define QNN_DIALECT_QNN_TRANSFORMS_CHECKS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::qnn {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "QNN/Dialect/QNN/Transforms/Checks/Passes.h.inc"

} // namespace mlir::qnn

#endif // QNN_DIALECT_QNN_TRANSFORMS_CHECKS_PASSES_H
