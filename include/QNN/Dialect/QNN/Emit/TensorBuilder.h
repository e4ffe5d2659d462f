//===- TensorBuilder.h - Tensor ops from scalar formulas ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_EMIT_TENSORBUILDER_H
#define QNN_DIALECT_QNN_EMIT_TENSORBUILDER_H

#include "QNN/Dialect/QNN/Emit/Scalar.h"
#include "QNN/Dialect/QNN/IR/TensorData.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Rewrite/FrozenRewritePatternSet.h"

namespace mlir::qnn {

using Scalars = ArrayRef<Scalar>;

/// Computes one element. Integers under 32 bits arrive as i32, extended as
/// their tensor's type says, and the result is converted to the element type.
using Formula = function_ref<Scalar(Scalars)>;

inline Type getElementType(Value tensor) {
  return getTensorType(tensor).getElementType();
}

/// An operand of `TensorBuilder::generic`.
struct IndexedTensor {
  Value tensor;
  SmallVector<AffineExpr> indices;
};

/// Builds upstream tensor ops, for dynamic shapes and unsigned types too.
class TensorBuilder : public ImplicitLocOpBuilder {
public:
  TensorBuilder(Location loc, const OpBuilder &builder)
      : ImplicitLocOpBuilder(loc, builder) {}

  Scalar getSize(Value tensor, int64_t dimension);
  SmallVector<Scalar> getSizes(Value tensor);
  SmallVector<OpFoldResult> toIndices(Scalars sizes);

  /// A tensor of rank 0.
  Value toTensor(Scalar element);
  /// The element of a tensor that has only one, or 0 for a null `tensor`.
  Scalar getOnlyElement(Value tensor);
  /// Within a formula: an element of a signless `tensor`, and a loop's index.
  Scalar extract(Value tensor, Scalars indices);
  Scalar getLoopIndex(int64_t loop);
  /// Also within one: an `scf.for`, whose `step` takes its index and the value
  /// so far.
  Scalar fold(Scalar count, Scalar initial, Formula step);

  /// Applies `formula` to broadcast inputs. After the first, a null input is 0,
  /// and a uniform constant of rank 0 or with an axis becomes a number.
  Value map(Type elementType, ArrayRef<ElementwiseInput> inputs,
            Formula formula);

  /// As `map`, for parameters with one value or one per channel. Constant ones
  /// give a constant, of rank 0 when it is uniform.
  Value mapParameters(ScalarType type, ArrayRef<Value> inputs, Formula formula);
  /// The same, except that a vector stays one.
  Value mapVectors(ScalarType type, ArrayRef<Value> inputs, Formula formula);

  /// A tensor of `formula(indices)`.
  Value generate(Type elementType, Scalars sizes, Formula formula);
  /// A vector of `formula(index)`: which is a constant if `size` and all that
  /// the formula has `captured` are.
  Value tabulate(ScalarType type, Scalar size, Scalars captured,
                 function_ref<Scalar(Scalar)> formula);

  Value empty(Type elementType, Scalars sizes);
  Value fill(Type elementType, Scalars sizes, Scalar value);

  /// A `linalg.generic` in which the loops that `init` does not use reduce. The
  /// formula's last argument is the element of `init`.
  Value generic(ArrayRef<IndexedTensor> inputs, const IndexedTensor &init,
                Formula formula);

  /// Combines the elements along `axes`, which are kept with size 1. The
  /// formula takes an element and the result so far.
  Value reduce(Type elementType, Value tensor, ArrayRef<int64_t> axes,
               Scalar initial, Formula formula);
  /// The same for a sum, which is a constant for constant integers.
  Value sum(Type elementType, Value tensor, ArrayRef<int64_t> axes);

  /// These give a constant for a constant.
  Value transpose(Value tensor, ArrayRef<int64_t> permutation);
  Value pad(Value tensor, ArrayRef<int64_t> low, ArrayRef<int64_t> high,
            Scalar value);
  /// Splits `dimension` into `outerSize` parts.
  Value split(Value tensor, int64_t dimension, int64_t outerSize);
  /// Joins the dimensions from `first` to `last`.
  Value join(Value tensor, int64_t first, int64_t last);

  Value bitcast(Value tensor, Type elementType);
  Value toSignless(Value tensor);
  /// A 4-bit constant as i8, which has the same size and needs no masking.
  Value widenNibbles(Value tensor);

  /// `result` as a constant, if the `sources` it is computed from are.
  Value foldIfConstant(Value result, ValueRange sources);
};

/// As `matchConstant`, also through a change of signedness.
std::optional<TensorData> matchStoredConstant(Value value);

/// Replaces `op`, casting where `values` know more or less of the shape.
void replaceWithCast(RewriterBase &rewriter, Operation *op, ValueRange values);

/// Adds a pattern that replaces an `Op`, which may be an interface, by the
/// value or values that `lower` builds. To decline, `lower` gives a null value
/// before it builds anything.
template <typename Op, typename Lower>
void addLowering(RewritePatternSet &patterns, Lower lower) {
  using Pattern =
      std::conditional_t<mlir::detail::IsInterface<Op>::value,
                         OpInterfaceRewritePattern<Op>, OpRewritePattern<Op>>;
  struct Lowering : Pattern {
    Lowering(MLIRContext *context, Lower lower)
        : Pattern(context), lower(lower) {
      this->setHasBoundedRewriteRecursion();
    }

    LogicalResult matchAndRewrite(Op op,
                                  PatternRewriter &rewriter) const override {
      TensorBuilder builder(op.getLoc(), rewriter);
      SmallVector<Value> values{lower(builder, op)};
      if (!values.front())
        return failure();
      replaceWithCast(rewriter, op, values);
      return success();
    }

    Lower lower;
  };
  patterns.add<Lowering>(patterns.getContext(), lower);
}

/// Applies `patterns` to `ops` and to the ops that they create. All other ops
/// are left as they are.
LogicalResult rewriteOps(ArrayRef<Operation *> ops,
                         const FrozenRewritePatternSet &patterns);

/// The same for the ops of one dialect under `root`.
template <typename OpDialect>
LogicalResult rewriteOpsOf(Operation *root,
                           const FrozenRewritePatternSet &patterns) {
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (op != root && isa_and_present<OpDialect>(op->getDialect()))
      ops.push_back(op);
  });
  return rewriteOps(ops, patterns);
}

} // namespace mlir::qnn

#endif // QNN_DIALECT_QNN_EMIT_TENSORBUILDER_H
