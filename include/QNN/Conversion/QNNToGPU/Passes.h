//===- Passes.h - Lowers qnn to the gpu dialect ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_CONVERSION_QNNTOGPU_PASSES_H
#define QNN_CONVERSION_QNNTOGPU_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::qnn {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "QNN/Conversion/QNNToGPU/Passes.h.inc"

} // namespace mlir::qnn

#endif // QNN_CONVERSION_QNNTOGPU_PASSES_H
