//===- Dialect.h - C API of the qnn dialect -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_C_DIALECT_H
#define QNN_C_DIALECT_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(QNN, qnn);

/// Adds the qnn dialect, and every upstream dialect and interface that
/// importing and compiling a model may need.
MLIR_CAPI_EXPORTED void
mlirQNNRegisterAllDialects(MlirDialectRegistry registry);

#ifdef __cplusplus
}
#endif

#endif // QNN_C_DIALECT_H
