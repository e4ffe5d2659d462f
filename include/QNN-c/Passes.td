//===- Passes.td - Every pass, for the C API ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_C_PASSES_TD
#define QNN_C_PASSES_TD

include "QNN/Conversion/ModelToLLVM/Passes.td"
include "QNN/Conversion/QNNToGPU/Passes.td"
include "QNN/Conversion/QNNToLinalg/Passes.td"
include "QNN/Conversion/QNNToTosa/Passes.td"
include "QNN/Conversion/QNNToVector/Passes.td"
include "QNN/Conversion/QuantToQNN/Passes.td"
include "QNN/Conversion/TosaToQNN/Passes.td"
include "QNN/Dialect/QNN/Transforms/Checks/Passes.td"
include "QNN/Dialect/QNN/Transforms/Expansion/Passes.td"
include "QNN/Dialect/QNN/Transforms/Fusion/Passes.td"
include "QNN/Dialect/QNN/Transforms/Graph/Passes.td"
include "QNN/Target/EthosN/Passes.td"
include "QNN/Target/Offload/Passes.td"

#endif // QNN_C_PASSES_TD
