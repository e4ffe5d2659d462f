//===- GateTables.h - The integer LSTM's sigmoid and tanh -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_TFLITE_GATETABLES_H
#define QNN_LIB_TARGET_TFLITE_GATETABLES_H

#include "QNN/Dialect/QNN/IR/TensorData.h"

// Tables for `qnn.lookup` on i16, whose entries have 15 fraction bits. They
// hold what TFLite's 16-bit fixed-point routines give, not the rounded
// functions.

namespace mlir::qnn::tflite {

/// The integer bits of a gate's input.
constexpr int kGateIntegerBits = 3;
constexpr int kMaxTanhIntegerBits = 6;

TensorData createSigmoidTable(MLIRContext *context);
TensorData createTanhTable(MLIRContext *context, int integerBits);

} // namespace mlir::qnn::tflite

#endif // QNN_LIB_TARGET_TFLITE_GATETABLES_H
