//===- qnn-opt.cpp - The pass driver --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/InitAll.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::qnn::registerAllQNNDialects(registry);
  mlir::registerAllPasses();
  mlir::qnn::registerAllQNNPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "qnn pass driver\n", registry));
}
