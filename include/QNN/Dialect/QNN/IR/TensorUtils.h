//===- TensorUtils.h - Upstream ops beside qnn ops ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_IR_TENSORUTILS_H
#define QNN_DIALECT_QNN_IR_TENSORUTILS_H

#include "QNN/Dialect/QNN/IR/Size.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

#include <optional>

namespace mlir::qnn {

/// On a contraction: no kernel may store its 8-bit weights in a wider form.
inline constexpr llvm::StringLiteral kCompactAttr = "qnn.compact";

inline RankedTensorType getTensorType(Value value) {
  return cast<RankedTensorType>(value.getType());
}

/// Turns an axis that may count from the end into one that does not.
inline int64_t normalizeAxis(int64_t axis, int64_t rank) {
  return axis < 0 ? axis + rank : axis;
}

/// `type`, a scalar or shaped type, with its integers made signless.
Type getSignless(Type type);

/// The same bits as a tensor of `elementType`, through `tensor.bitcast`.
Value createBitcast(OpBuilder &builder, Location loc, Value tensor,
                    Type elementType);

/// The same elements in `shape`, through `tensor.reshape`. `kDynamic` there
/// stands for the tensor's open sizes in turn or, if once, for what is left.
Value createReshape(OpBuilder &builder, Location loc, Value tensor,
                    const Sizes &shape);

/// A vector of `sizes`, as integers or indices of `elementType`.
Value createSizeVector(OpBuilder &builder, Location loc, Type elementType,
                       const Sizes &sizes);

Value createEmpty(OpBuilder &builder, Location loc, Type elementType,
                  const Sizes &sizes);

/// Whether `op` only gives its first operand another shape.
bool isReshape(Operation *op);

inline Value skipReshapes(Value tensor) {
  while (isReshape(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

/// Result dimension i is dimension `permutation[i]` of `tensor`.
Value createTranspose(OpBuilder &builder, Location loc, Value tensor,
                      ArrayRef<int64_t> permutation);

/// NumPy's broadcast of `shapes`. A dynamic size is taken not to be 1.
std::optional<SmallVector<int64_t>>
broadcastShapes(ArrayRef<ArrayRef<int64_t>> shapes);

/// An input of an elementwise op. Its first dimension lines up with the
/// result's `axis`; without one, the last dimensions line up as in NumPy.
struct ElementwiseInput {
  ElementwiseInput(Value value) : value(value) {}
  ElementwiseInput(Value value, int64_t axis) : value(value), axis(axis) {}

  Value value;
  std::optional<int64_t> axis;
};

using ScalarBuilder = function_ref<Value(OpBuilder &, Location, ValueRange)>;

/// A `linalg.generic` that applies `body` to broadcast inputs. The body takes
/// and gives signless scalars; unsigned tensors are bitcast around it.
Value createElementwise(OpBuilder &builder, Location loc, Type elementType,
                        ArrayRef<ElementwiseInput> inputs, ScalarBuilder body);

/// Whether `op` is a `linalg.generic` with one result, each element of which
/// depends only on one element of each broadcast, unpermuted input.
bool isElementwiseGeneric(Operation *op);

/// The source tensor's name that `loc` carries, or an empty string.
StringRef getSourceName(Location loc);

} // namespace mlir::qnn

#endif // QNN_DIALECT_QNN_IR_TENSORUTILS_H
