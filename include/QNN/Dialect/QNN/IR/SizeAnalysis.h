//===- SizeAnalysis.h - What is known of open sizes -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_IR_SIZEANALYSIS_H
#define QNN_DIALECT_QNN_IR_SIZEANALYSIS_H

#include "QNN/Dialect/QNN/IR/QNN.h"
#include "QNN/Dialect/QNN/IR/Size.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::qnn {

/// On an argument: a `SizeRange` for each of its open dimensions.
inline constexpr llvm::StringLiteral kRangesAttr = "qnn.ranges";
/// On a model whose caller gives shapes though no input or output is open.
inline constexpr llvm::StringLiteral kShapedAttr = "qnn.shaped";

struct SizeRange {
  /// `ranges` is a verified `qnn.ranges`, or null.
  static SmallVector<SizeRange, 2> read(Attribute ranges);
  static ArrayAttr write(MLIRContext *context, ArrayRef<SizeRange> ranges);

  int64_t least = 0, greatest = 0;
  /// Dimensions with the same one, unless it is empty, have the same size.
  StringRef symbol = {};
};

/// Whether `type` is a ranked tensor or memref with an open size.
inline bool isOpen(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped && shaped.hasRank() && !shaped.hasStaticShape();
}

/// Whether `model` is called with the shapes of its inputs.
bool takesShapes(FunctionOpInterface model);

/// Gives the sizes of tensors and memrefs in terms of the ranges of arguments,
/// and of the values that depend on data. It takes the `SizeCondition`s of all
/// ops to hold.
class SizeAnalysis {
public:
  SizeAnalysis() = default;
  /// Knows the ranges of the function around `op`, or of those in it.
  explicit SizeAnalysis(Operation *op);

  void declare(BlockArgument argument, Attribute ranges);
  /// Whether no open size has been met.
  bool empty() const { return shapes.empty(); }
  /// Must be called before `op` is erased or changes its results.
  void forget(Operation *op);

  Sizes get(Value shaped);
  Size getIndex(OpFoldResult index);
  Sizes getIndices(ArrayRef<OpFoldResult> indices);
  /// What `reify` makes with the builder that it is given, which is discarded.
  Sizes getBuilt(MLIRContext *context,
                 function_ref<SmallVector<OpFoldResult>(OpBuilder &)> reify);

  /// Those elements of a small tensor that are whole numbers and follow from
  /// sizes alone. Empty if the tensor is not small.
  using Elements = SmallVector<std::optional<Size>, 4>;
  Elements getElements(Value tensor);

private:
  std::optional<Sizes> infer(Value shaped);
  Elements inferElements(Operation *op);

  DenseMap<Value, Sizes> shapes;
  DenseMap<Value, Size> indices;
  DenseMap<Value, Elements> elements;
  llvm::StringMap<Size> symbols;
  int elementsDepth = 0;
};

/// The multiply-accumulates of `op` at the greatest sizes: 0 unless it is a
/// contraction or a compound.
int64_t countMultiplyAccumulates(Operation *op, SizeAnalysis &sizes);

/// What an op needs of the sizes that it meets.
struct SizeCondition {
  static SizeCondition equal(const Size &lhs, const Size &rhs) {
    return {lhs - rhs, true};
  }
  static SizeCondition atMost(const Size &lhs, const Size &rhs) {
    return {rhs - lhs, false};
  }

  /// It must be 0, or only not negative.
  Size margin;
  bool isExact;
};

/// Unless `condition` is known to hold, adds a `cf.assert` with `message`, as
/// early in the builder's block as its unknowns allow. Fails, with that as an
/// error, if it can never hold.
LogicalResult require(OpBuilder builder, Location loc,
                      const SizeCondition &condition, const Twine &message);
/// Does that for what the ops of `function` need.
LogicalResult requireConditions(FunctionOpInterface function);

/// Computes each `tensor.dim` and `memref.dim` under `root` from the unknowns
/// alone, so that asking for a size is no use of a tensor.
void resolveSizes(Operation *root);

} // namespace mlir::qnn

#endif // QNN_DIALECT_QNN_IR_SIZEANALYSIS_H
