//===- Passes.cpp - C API of the passes -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN-c/Passes.h"

#include "QNN/Conversion/ModelToLLVM/Passes.h"
#include "QNN/Conversion/QNNToGPU/Passes.h"
#include "QNN/Conversion/QNNToLinalg/Passes.h"
#include "QNN/Conversion/QNNToTosa/Passes.h"
#include "QNN/Conversion/QNNToVector/Passes.h"
#include "QNN/Conversion/QuantToQNN/Passes.h"
#include "QNN/Conversion/TosaToQNN/Passes.h"
#include "QNN/Dialect/QNN/Transforms/Checks/Passes.h"
#include "QNN/Dialect/QNN/Transforms/Expansion/Passes.h"
#include "QNN/Dialect/QNN/Transforms/Fusion/Passes.h"
#include "QNN/Dialect/QNN/Transforms/Graph/Passes.h"
#include "QNN/InitAll.h"
#include "QNN/Target/EthosN/Passes.h"
#include "QNN/Target/Offload/Passes.h"
#include "mlir/CAPI/Pass.h"

using namespace mlir;
using namespace mlir::qnn;

/// The generated `mlirRegisterQNNPasses` calls this.
static void registerQNNPasses() { registerAllQNNPasses(); }

extern "C" {
#include "QNN-c/Passes.capi.cpp.inc"
}
