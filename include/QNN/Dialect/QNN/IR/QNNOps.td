//===- QNNOps.td - All ops of the dialect ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_IR_QNNOPS_TD
#define QNN_DIALECT_QNN_IR_QNNOPS_TD

include "QNN/Dialect/QNN/IR/ContractionOps.td"
include "QNN/Dialect/QNN/IR/ElementwiseOps.td"
include "QNN/Dialect/QNN/IR/PrimitiveOps.td"
include "QNN/Dialect/QNN/IR/QuantizationOps.td"
include "QNN/Dialect/QNN/IR/ReductionOps.td"
include "QNN/Dialect/QNN/IR/StructureOps.td"
include "QNN/Dialect/QNN/IR/TransformerOps.td"

#endif // QNN_DIALECT_QNN_IR_QNNOPS_TD
