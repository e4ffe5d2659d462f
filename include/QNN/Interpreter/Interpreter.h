//===- Interpreter.h - The reference semantics ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_INTERPRETER_INTERPRETER_H
#define QNN_INTERPRETER_INTERPRETER_H

#include "QNN/Dialect/QNN/IR/TensorData.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::qnn {

/// Runs `function` on `arguments`. Failure comes with a located diagnostic.
FailureOr<SmallVector<TensorData>> interpret(FunctionOpInterface function,
                                             ArrayRef<TensorData> arguments);

/// Computes `value` from the constants and `known` values that it depends on.
/// Fails silently if it depends on anything else. A known value may have
/// another shape than its type says: result shapes follow from the operands.
FailureOr<TensorData> evaluate(
    Value value,
    const DenseMap<Value, TensorData> &known = DenseMap<Value, TensorData>());

} // namespace mlir::qnn

#endif // QNN_INTERPRETER_INTERPRETER_H
