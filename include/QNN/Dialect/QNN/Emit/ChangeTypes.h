//===- ChangeTypes.h - Retypes values in place ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_EMIT_CHANGETYPES_H
#define QNN_DIALECT_QNN_EMIT_CHANGETYPES_H

#include "mlir/IR/Builders.h"

namespace mlir::qnn {

/// Whether `op` is known to mean the same whatever the signedness or the
/// quantization of its types: a function, a call, control flow, or upstream
/// data movement.
bool isTypeAgnostic(Operation *op);

/// Converts the types of all values and functions under `root`. The ops that
/// `mayChange` rejects keep theirs, with casts around them.
void changeTypes(Operation *root, function_ref<Type(Type)> convert,
                 function_ref<bool(Operation *)> mayChange,
                 function_ref<Value(OpBuilder &, Value, Type)> createCast);

} // namespace mlir::qnn

#endif // QNN_DIALECT_QNN_EMIT_CHANGETYPES_H
