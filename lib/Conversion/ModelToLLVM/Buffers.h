//===- Buffers.h - What the passes share ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_MODELTOLLVM_BUFFERS_H
#define QNN_LIB_CONVERSION_MODELTOLLVM_BUFFERS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::qnn {

inline constexpr llvm::StringLiteral kInitFunction = "qnn.init";
/// On an argument of the model: the caller's buffer for a result.
inline constexpr llvm::StringLiteral kOutputAttr = "qnn.output";

/// On an argument of the model: the caller's buffer for the shape of an input
/// or, with `kOutputAttr`, of an output. Its value is the greatest shape.
inline constexpr llvm::StringLiteral kShapeAttr = "qnn.shape";

/// A larger tensor of one repeated value is filled at run time, not stored.
inline constexpr int64_t kMaxStoredSplat = 4096;

/// The model's function, or null after an error.
func::FuncOp findModel(ModuleOp module);

/// The value of an integer attribute of `op`, or 0.
int64_t getIntAttribute(Operation *op, StringRef name);

/// Visits each use of `buffer`, or of a view of it, that is not itself a view.
void forEachAccess(Value buffer, function_ref<void(OpOperand &)> visit);

/// Whether a function had better repeat `op` than take its results.
bool isViewOrConstant(Operation *op);

/// A new contiguous buffer with the shape and element type of `like`.
Value allocateLike(OpBuilder &builder, Location loc, Value like);

/// Adds an argument for a shape that is at most `greatest`.
Value addShapeArgument(func::FuncOp model, ArrayRef<int64_t> greatest,
                       bool isOutput,
                       SmallVectorImpl<DictionaryAttr> &attributes);

/// Copies each source to its destination, as if all at the same moment.
void copyAtOnce(OpBuilder &builder, ValueRange sources,
                ValueRange destinations);

/// A `type` at `offset` in a buffer of bytes.
Value createView(OpBuilder &builder, Location loc, MemRefType type, Value bytes,
                 int64_t offset);

/// Adds a constant global, whose name starts with `name`.
memref::GlobalOp createGlobal(SymbolTable &symbols, Location loc,
                              const Twine &name, ElementsAttr elements,
                              int64_t alignment);

/// Rewrites the tensor ops in `model` that bufferize badly or not at all.
LogicalResult prepareForBufferization(func::FuncOp model, SymbolTable &symbols);

/// Leaves no memref among the used results and region arguments of scf ops.
LogicalResult fixControlFlowBuffers(func::FuncOp model);

} // namespace mlir::qnn

#endif // QNN_LIB_CONVERSION_MODELTOLLVM_BUFFERS_H
