//===- Transposer.h - Builds transposes that cancel and fold --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_DIALECT_QNN_TRANSFORMS_GRAPH_TRANSPOSER_H
#define QNN_LIB_DIALECT_QNN_TRANSFORMS_GRAPH_TRANSPOSER_H

#include "mlir/IR/Builders.h"

#include <optional>

namespace mlir::qnn {

/// Result dimension i is source dimension `permutation[i]`.
using Permutation = SmallVector<int64_t>;

/// A value that is a transpose of `source`.
struct Transposed {
  Value source;
  Permutation permutation;
};

std::optional<Transposed> matchTransposed(Value value);

/// Whether transposing `shape` moves no element, but only dimensions of size 1.
bool keepsElementOrder(ArrayRef<int64_t> shape, ArrayRef<int64_t> permutation);

/// A reshape that skips any reshapes that gave `tensor`.
Value createMergedReshape(OpBuilder &builder, Location loc, Value tensor,
                          ArrayRef<int64_t> shape);

/// Transposes values, with no op where one cancels, folds or already exists.
/// The values given to it must outlive it.
class Transposer {
public:
  Value transpose(Value value, ArrayRef<int64_t> permutation);

  /// Whether `transpose` would add no work at run time.
  bool isFree(Value value, ArrayRef<int64_t> permutation) const;

private:
  using Key = std::pair<Value, Attribute>;
  Value build(OpBuilder &builder, Value value, ArrayRef<int64_t> permutation);

  DenseMap<Key, Value> built;
};

/// Rewrites a reshape of `input` to `shape` as a transpose of a reshape, or
/// gives null if the reshape joins dimensions that the transpose had apart.
Value createReshapeBeforeTranspose(OpBuilder &builder, Location loc,
                                   const Transposed &input,
                                   ArrayRef<int64_t> shape);

} // namespace mlir::qnn

#endif // QNN_LIB_DIALECT_QNN_TRANSFORMS_GRAPH_TRANSPOSER_H
