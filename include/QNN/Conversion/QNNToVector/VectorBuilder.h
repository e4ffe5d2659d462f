//===- VectorBuilder.h - Shorthand for kernels ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_CONVERSION_QNNTOVECTOR_VECTORBUILDER_H
#define QNN_CONVERSION_QNNTOVECTOR_VECTORBUILDER_H

#include "QNN/Conversion/QNNToVector/Index.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

namespace mlir::qnn::tuned {

inline int64_t ceilDiv(int64_t value, int64_t divisor) {
  return llvm::divideCeilSigned(value, divisor);
}
inline int64_t roundUp(int64_t value, int64_t multiple) {
  return ceilDiv(value, multiple) * multiple;
}
inline int64_t ceilPowerOf2(int64_t value) {
  return static_cast<int64_t>(llvm::PowerOf2Ceil(value));
}
inline int64_t floorPowerOf2(int64_t value) {
  return static_cast<int64_t>(llvm::bit_floor<uint64_t>(value));
}
inline int64_t getLanes(Value vector) {
  return cast<VectorType>(vector.getType()).getNumElements();
}

/// Elements in a flat memref: its own, or others laid over its bytes.
struct Array {
  Value memref;
  Type element;
  /// Where its first element is, in the memref's elements.
  int64_t start = 0;
  /// If it holds only a part of a tensor, the index of the first element there.
  Index origin = 0;
  /// What the address of its first element is a multiple of, or 0.
  int64_t alignment = 0;

  explicit operator bool() const { return static_cast<bool>(memref); }
};

/// Builds loops, index arithmetic and one-dimensional vector code.
class VectorBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  using Values = SmallVector<Value>;

  template <typename OpTy, typename... Args>
  Value emit(Args &&...args) {
    return OpTy::create(*this, getLoc(), std::forward<Args>(args)...);
  }

  //===--- Indices ---===//

  /// Gives the value of an open size. Without it, one is computed in place.
  std::function<Value(const Size &)> readSize;

  Value materialize(const Index &index);
  Index times(const Index &lhs, const Index &rhs);
  Index min(const Index &lhs, const Index &rhs);
  Index max(const Index &lhs, const Index &rhs);
  /// The dividend is not negative.
  Index div(const Index &index, const Index &divisor);
  Index rem(const Index &index, const Index &divisor);
  Index divideUp(const Index &index, int64_t divisor) {
    return div(index + (divisor - 1), divisor);
  }
  /// The row-major coordinates of `index` in `shape`.
  SmallVector<Index> delinearize(const Index &index, const Sizes &shape);
  /// The offset under `strides` of the element number `index` of `shape`.
  Index restride(const Index &index, const Sizes &shape, const Sizes &strides);
  /// Where piece number `piece` of `size` starts in `extent`. The last piece is
  /// moved back to fit, and recomputes a few results: that spares tail code.
  Index placePiece(const Index &piece, int64_t size, const Size &extent);
  /// An `extent` that has terms is at least `size`.
  Index placePiece(const Index &piece, int64_t size, const Index &extent);
  Index placePiece(const Index &piece, int64_t size, int64_t extent) {
    return placePiece(piece, size, Size(extent));
  }
  Index toIndex(Value integer) {
    return Index(createOrFold<arith::IndexCastOp>(getIndexType(), integer));
  }
  Value toI32(const Index &index) {
    return createOrFold<arith::IndexCastOp>(getI32Type(), materialize(index));
  }
  Value isEqual(const Index &lhs, const Index &rhs);
  /// Whether 0 <= `index` < `size`.
  Value isInside(const Index &index, const Index &size);

  //===--- Control flow ---===//

  void loop(const Index &begin, const Index &end, int64_t step,
            function_ref<void(Index)> body);
  Values loop(const Index &begin, const Index &end, int64_t step,
              ValueRange initial, function_ref<Values(Index, Values)> body);
  /// Cuts `total` into pieces of `size`. `body` takes the number and the size
  /// of a piece, and is emitted again for a short last one.
  Values loopOverPieces(int64_t total, int64_t size, ValueRange initial,
                        function_ref<Values(Index, int64_t, Values)> body);
  void when(Value condition, function_ref<void()> thenBody,
            function_ref<void()> elseBody = nullptr);
  /// Like `select`, but computes only the value that it takes.
  Value choose(Value condition, function_ref<Value()> ifTrue,
               function_ref<Value()> ifFalse);

  //===--- Vectors ---===//

  /// A scalar, or a vector with the value in every lane.
  Value constant(Type type, int64_t value);
  Value floatConstant(Type type, double value);
  Value like(Value other, int64_t value) {
    return constant(other.getType(), value);
  }
  Value splat(Value scalar, int64_t lanes);
  Value extract(Value vector, int64_t lane);
  /// Lane i is lane `source(i)` of the two operands, or poison for -1.
  Value shuffle(Value lhs, Value rhs, int64_t lanes,
                function_ref<int64_t(int64_t)> source);
  /// Lanes past the end are poison.
  Value slice(Value vector, int64_t first, int64_t lanes);
  Values split(Value vector, int64_t lanes);
  Value concat(ArrayRef<Value> parts);
  /// Applies `body` to each `lanes` lanes of the operands, padding if needed.
  Value mapParts(ArrayRef<Value> operands, int64_t lanes,
                 function_ref<Value(ArrayRef<Value>)> body);
  /// Transposes the squares that the vectors form, each `rows.size()` lanes
  /// wide.
  Values transposeSquares(Values rows);
  /// An i32 vector of `value(lane)`.
  Value enumerate(int64_t lanes, function_ref<int64_t(int64_t)> value);
  Value bitcast(Value vector, Type element);
  /// Extends or truncates integers to the signless `element`.
  Value convert(Value value, Type element, bool isUnsigned = false);
  Value clamp(Value value, Value low, Value high);
  Value intrinsic(const Twine &name, Type result, ValueRange operands);

  Value add(Value lhs, Value rhs) { return emit<arith::AddIOp>(lhs, rhs); }
  Value sub(Value lhs, Value rhs) { return emit<arith::SubIOp>(lhs, rhs); }
  Value mul(Value lhs, Value rhs) { return emit<arith::MulIOp>(lhs, rhs); }
  Value shiftLeft(Value value, int64_t count) {
    return emit<arith::ShLIOp>(value, like(value, count));
  }
  Value shiftRight(Value value, int64_t count) {
    return emit<arith::ShRSIOp>(value, like(value, count));
  }
  Value select(Value condition, Value lhs, Value rhs) {
    return emit<arith::SelectOp>(condition, lhs, rhs);
  }
  Value isLess(Value lhs, Value rhs) {
    return emit<arith::CmpIOp>(arith::CmpIPredicate::slt, lhs, rhs);
  }

  //===--- Memory ---===//

  /// An `alignment` of 0 is what follows from the array and the index.
  Value load(const Array &array, const Index &index, int64_t lanes,
             int64_t alignment = 0);
  /// Reads only `count` elements, and gives zeros in the other lanes.
  Value loadMasked(const Array &array, const Index &index, int64_t lanes,
                   int64_t count);
  Value loadScalar(const Array &array, const Index &index);
  /// The columns of `kColumns` words from `first` on, with a lane for each
  /// start of a row.
  Values loadColumns(const Array &array, ArrayRef<Index> rows,
                     const Index &first);
  static constexpr int64_t kColumns = 4;
  void store(const Array &array, const Index &index, Value vector,
             int64_t alignment = 0);
  /// Asks for the cache lines of `count` elements, which need not exist.
  void prefetch(const Array &array, const Index &index, int64_t count = 1);
  /// The position in the array's memref of an element.
  Value getAddress(const Array &array, const Index &index);

private:
  /// Runs `body` at the start of `block`, whose values are forgotten after it.
  void buildIn(Block *block, function_ref<void()> body);

  /// The sums, but for a number, that are already computed at the insertion
  /// point.
  SmallVector<std::tuple<Index::Terms, Size, Value>, 0> knownSums;
};

} // namespace mlir::qnn::tuned

#endif // QNN_CONVERSION_QNNTOVECTOR_VECTORBUILDER_H
