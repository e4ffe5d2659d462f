//===- Transposer.cpp - Builds transposes that cancel and fold ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transposer.h"

#include "GraphUtils.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "QNN/Interpreter/Interpreter.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::qnn;

std::optional<Transposed> qnn::matchTransposed(Value value) {
  auto op = value.getDefiningOp<linalg::TransposeOp>();
  if (!op)
    return std::nullopt;
  return Transposed{op.getInput(), Permutation(op.getPermutation())};
}

bool qnn::keepsElementOrder(ArrayRef<int64_t> shape,
                            ArrayRef<int64_t> permutation) {
  return llvm::is_sorted(llvm::filter_to_vector(
      permutation, [&](int64_t dimension) { return shape[dimension] != 1; }));
}

Value qnn::createMergedReshape(OpBuilder &builder, Location loc, Value tensor,
                               ArrayRef<int64_t> shape) {
  while (getTensorType(tensor).getShape() != shape &&
         isReshape(tensor.getDefiningOp()) &&
         isa<RankedTensorType>(tensor.getDefiningOp()->getOperand(0).getType()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return createReshape(builder, loc, tensor, shape);
}

namespace {

/// A reshape of a transpose, cut into the coarsest factors that make up both
/// the dimensions before the reshape and those after it.
struct Factors {
  /// The sizes of the factors, in the order of the transpose's source.
  SmallVector<int64_t> sizes;
  /// For each dimension of the reshape's result, its indices into `sizes`.
  SmallVector<SmallVector<int64_t, 2>> dimensions;
};

} // namespace

static std::optional<Factors> factorize(const Transposed &input,
                                        ArrayRef<int64_t> shape) {
  ArrayRef<int64_t> sourceShape = getTensorType(input.source).getShape();
  auto isPositive = [](int64_t size) { return size > 0; };
  if (!llvm::all_of(sourceShape, isPositive) ||
      !llvm::all_of(shape, isPositive))
    return std::nullopt;

  // For each source dimension, its factors' sizes and result dimensions.
  SmallVector<SmallVector<std::pair<int64_t, size_t>>> pieces(
      sourceShape.size());
  SmallVector<int64_t> remaining(shape);
  SmallVector<std::pair<int64_t, size_t>> resultOrder;
  size_t target = 0;
  for (int64_t dimension : input.permutation) {
    for (int64_t left = sourceShape[dimension]; left > 1;) {
      while (remaining[target] == 1)
        ++target;
      int64_t size = std::min(left, remaining[target]);
      if (left % size != 0 || remaining[target] % size != 0)
        return std::nullopt;
      resultOrder.emplace_back(dimension, pieces[dimension].size());
      pieces[dimension].emplace_back(size, target);
      left /= size;
      remaining[target] /= size;
    }
  }

  Factors factors;
  SmallVector<int64_t> firstFactor;
  for (const auto &dimension : pieces) {
    firstFactor.push_back(static_cast<int64_t>(factors.sizes.size()));
    llvm::append_range(factors.sizes, llvm::make_first_range(dimension));
  }
  factors.dimensions.resize(shape.size());
  for (auto [dimension, piece] : resultOrder)
    factors.dimensions[pieces[dimension][piece].second].push_back(
        firstFactor[dimension] + static_cast<int64_t>(piece));
  return factors;
}

/// Where each result dimension lies in the source. One of size 1 stays in front
/// if it leads, and otherwise goes with the next, or else the last, larger one.
static SmallVector<int64_t> getSourcePositions(const Factors &factors) {
  SmallVector<int64_t> positions(factors.dimensions.size(), -1);
  size_t unplaced = 0;
  int64_t last = -1;
  for (auto [index, dimension] : llvm::enumerate(factors.dimensions)) {
    if (dimension.empty())
      continue;
    std::fill(positions.begin() + (last < 0 ? index : unplaced),
              positions.begin() + index + 1, dimension.front());
    last = dimension.front();
    unplaced = index + 1;
  }
  std::fill(positions.begin() + unplaced, positions.end(), last);
  return positions;
}

Value qnn::createReshapeBeforeTranspose(OpBuilder &builder, Location loc,
                                        const Transposed &input,
                                        ArrayRef<int64_t> shape) {
  std::optional<Factors> factors = factorize(input, shape);
  if (!factors)
    return nullptr;
  for (ArrayRef<int64_t> dimension : factors->dimensions)
    for (size_t i = 1; i < dimension.size(); ++i)
      if (dimension[i] != dimension[i - 1] + 1)
        return nullptr;
  SmallVector<int64_t> positions = getSourcePositions(*factors);
  auto order = llvm::to_vector(llvm::seq<int64_t>(shape.size()));
  llvm::sort(order, [&](int64_t a, int64_t b) {
    return std::pair(positions[a], a) < std::pair(positions[b], b);
  });
  Value reshaped = createMergedReshape(builder, loc, input.source,
                                       applyPermutation(shape, order));
  return createTranspose(builder, loc, reshaped,
                         invertPermutationVector(order));
}

/// Does a transpose, a reshape and a transpose with a single transpose.
static Value mergeAcrossReshape(OpBuilder &builder, Value reshaped,
                                ArrayRef<int64_t> permutation) {
  Operation *reshape = reshaped.getDefiningOp();
  std::optional<Transposed> input =
      isReshape(reshape) ? matchTransposed(reshape->getOperand(0))
                         : std::nullopt;
  ArrayRef<int64_t> shape = getTensorType(reshaped).getShape();
  std::optional<Factors> factors =
      input ? factorize(*input, shape) : std::nullopt;
  if (!factors)
    return nullptr;
  Permutation merged;
  for (int64_t dimension : permutation)
    llvm::append_range(merged, factors->dimensions[dimension]);
  Location loc = reshaped.getLoc();
  Value split =
      createMergedReshape(builder, loc, input->source, factors->sizes);
  return createMergedReshape(builder, loc,
                             createTranspose(builder, loc, split, merged),
                             applyPermutation(shape, permutation));
}

static Attribute getKey(Value value, ArrayRef<int64_t> permutation) {
  return DenseI64ArrayAttr::get(value.getContext(), permutation);
}

Value Transposer::build(OpBuilder &builder, Value value,
                        ArrayRef<int64_t> permutation) {
  Location loc = value.getLoc();
  if (auto empty = value.getDefiningOp<tensor::EmptyOp>())
    return tensor::EmptyOp::create(
        builder, loc, applyPermutation(empty.getMixedSizes(), permutation),
        empty.getType().getElementType());
  if (auto fill = value.getDefiningOp<linalg::FillOp>())
    return linalg::FillOp::create(builder, loc, fill.value(),
                                  transpose(fill.output(), permutation))
        .getResult(0);
  if (Value merged = mergeAcrossReshape(builder, value, permutation))
    return merged;
  Value result = createTranspose(builder, loc, value, permutation);
  if (isConstant(value))
    if (FailureOr<TensorData> data = evaluate(result); succeeded(data))
      return createConstant(builder, loc, *data);
  return result;
}

Value Transposer::transpose(Value value, ArrayRef<int64_t> permutation) {
  if (isIdentityPermutation(permutation))
    return value;
  if (std::optional<Transposed> inner = matchTransposed(value))
    return transpose(inner->source,
                     applyPermutation(inner->permutation, permutation));
  Key key(value, getKey(value, permutation));
  if (Value known = built.lookup(key))
    return known;
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  Value result = build(builder, value, permutation);
  built[key] = result;
  return result;
}

bool Transposer::isFree(Value value, ArrayRef<int64_t> permutation) const {
  if (std::optional<Transposed> inner = matchTransposed(value))
    return isFree(inner->source,
                  applyPermutation(inner->permutation, permutation));
  return isConstant(value) ||
         isa_and_present<tensor::EmptyOp, linalg::FillOp>(
             value.getDefiningOp()) ||
         keepsElementOrder(getTensorType(value).getShape(), permutation) ||
         built.contains({value, getKey(value, permutation)});
}
