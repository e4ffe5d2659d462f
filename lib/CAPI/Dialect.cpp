//===- Dialect.cpp - C API of the qnn dialect -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN-c/Dialect.h"

#include "QNN/Dialect/QNN/IR/QNN.h"
#include "QNN/InitAll.h"
#include "mlir/CAPI/Registration.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(QNN, qnn, mlir::qnn::QNNDialect)

void mlirQNNRegisterAllDialects(MlirDialectRegistry registry) {
  mlir::qnn::registerAllQNNDialects(*unwrap(registry));
  mlir::registerBuiltinDialectTranslation(*unwrap(registry));
  mlir::registerLLVMDialectTranslation(*unwrap(registry));
}
