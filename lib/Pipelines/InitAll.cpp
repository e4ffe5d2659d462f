//===- InitAll.cpp - Registration of dialects and passes ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/InitAll.h"

#include "QNN/Conversion/ModelToLLVM/Passes.h"
#include "QNN/Conversion/QNNToGPU/Passes.h"
#include "QNN/Conversion/QNNToLinalg/Passes.h"
#include "QNN/Conversion/QNNToTosa/Passes.h"
#include "QNN/Conversion/QNNToVector/Passes.h"
#include "QNN/Conversion/QuantToQNN/Passes.h"
#include "QNN/Conversion/TosaToQNN/Passes.h"
#include "QNN/Dialect/QNN/IR/QNN.h"
#include "QNN/Dialect/QNN/Transforms/Checks/Passes.h"
#include "QNN/Dialect/QNN/Transforms/Expansion/Passes.h"
#include "QNN/Dialect/QNN/Transforms/Fusion/Passes.h"
#include "QNN/Dialect/QNN/Transforms/Graph/Passes.h"
#include "QNN/Pipelines/Pipelines.h"
#include "QNN/Target/EthosN/Passes.h"
#include "QNN/Target/Offload/Passes.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"

#include <mutex>

using namespace mlir;

void qnn::registerAllQNNDialects(DialectRegistry &registry) {
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registry.insert<QNNDialect>();
}

void qnn::registerAllQNNAccelerators() {
  static std::once_flag once;
  std::call_once(once, registerEthosN);
}

void qnn::registerAllQNNPasses() {
  registerAllQNNAccelerators();
  registerQNNEthosNPasses();
  registerQNNChecksPasses();
  registerQNNGraphPasses();
  registerQNNOffloadPasses();
  registerQNNExpansionPasses();
  registerQNNToGPUPasses();
  registerQNNToLinalgPasses();
  registerQNNToTosaPasses();
  registerQuantToQNNPasses();
  registerTosaToQNNPasses();
  registerQNNFusionPasses();
  registerQNNToVectorPasses();
  registerModelToLLVMPasses();
  registerQNNPipelines();
}
