//===- TensorBuilder.cpp - Tensor ops from scalar formulas ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Dialect/QNN/Emit/TensorBuilder.h"

#include "QNN/Dialect/QNN/IR/QNN.h"
#include "QNN/Interpreter/Interpreter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::qnn;

/// The program computes longer vectors itself.
static constexpr int64_t kMaxTabulatedSize = 1 << 16;

std::optional<TensorData> qnn::matchStoredConstant(Value value) {
  auto cast = value ? value.getDefiningOp<tensor::BitcastOp>() : nullptr;
  if (!cast)
    return matchConstant(value);
  std::optional<TensorData> data = matchStoredConstant(cast.getSource());
  if (!data)
    return std::nullopt;
  return data->viewAs(data->getType().clone(getElementType(value)));
}

/// An element as formulas see it.
static Scalar widen(Scalar element, Type type) {
  if (!type.isInteger() || type.getIntOrFloatBitWidth() >= 32)
    return element;
  return type.isUnsignedInteger() ? element.zeroExtend(kI32) : element.to(kI32);
}

static Scalar readElement(const TensorData &data, int64_t index) {
  ScalarType type = ScalarType::of(data.getElementType());
  if (type.isFloat())
    return Scalar(type == kF32 ? data.getFloat(index)
                               : data.read<double>(index))
        .to(type);
  return Scalar(data.getInt(index)).to(type.width < 32 ? kI32 : type);
}

static void writeElement(TensorData &data, int64_t index, Scalar number) {
  assert(number.isConstant() && "the formula used a run-time value");
  ScalarType type = ScalarType::of(data.getElementType());
  number = number.to(type);
  if (type == kF32)
    data.setFloat(index, static_cast<float>(number.getFloat()));
  else if (type == kF64)
    data.write(index, number.getFloat());
  else
    data.setInt(index, number.getInt());
}

static bool isUniform(const TensorData &data) {
  size_t step = getElementBytes(data.getElementType());
  return data.size() > 0 &&
         data.getBytes().drop_front(step) == data.getBytes().drop_back(step);
}

Scalar TensorBuilder::getSize(Value tensor, int64_t dimension) {
  int64_t size = getTensorType(tensor).getDimSize(dimension);
  if (ShapedType::isStatic(size))
    return Scalar(size).to(kIndex);
  return {*this, tensor::DimOp::create(*this, tensor, dimension)};
}

SmallVector<Scalar> TensorBuilder::getSizes(Value tensor) {
  SmallVector<Scalar> sizes;
  for (int64_t i = 0; i < getTensorType(tensor).getRank(); ++i)
    sizes.push_back(getSize(tensor, i));
  return sizes;
}

SmallVector<OpFoldResult> TensorBuilder::toIndices(Scalars sizes) {
  return llvm::map_to_vector(sizes, [&](Scalar size) -> OpFoldResult {
    if (size.isConstant())
      return getIndexAttr(size.getInt());
    return size.materialize(*this);
  });
}

Value TensorBuilder::toTensor(Scalar element) {
  Type type = element.getType().materialize(getContext());
  if (!element.isConstant())
    return fill(type, {}, element);
  TensorData data = TensorData::zeros(RankedTensorType::get({}, type));
  writeElement(data, 0, element);
  return createConstant(*this, getLoc(), data);
}

Scalar TensorBuilder::getOnlyElement(Value tensor) {
  if (!tensor)
    return Scalar(0).to(kI32);
  if (std::optional<TensorData> data = matchConstant(tensor))
    return readElement(*data, 0);
  return extract(tensor,
                 SmallVector<Scalar>(getTensorType(tensor).getRank(), 0));
}

Scalar TensorBuilder::extract(Value tensor, Scalars indices) {
  SmallVector<Value> values = llvm::map_to_vector(indices, [&](Scalar index) {
    return index.to(kIndex).materialize(*this);
  });
  return {*this, tensor::ExtractOp::create(*this, tensor, values)};
}

Scalar TensorBuilder::getLoopIndex(int64_t loop) {
  return {*this, linalg::IndexOp::create(*this, loop)};
}

Scalar TensorBuilder::fold(Scalar count, Scalar initial, Formula step) {
  SmallVector<Value> bounds;
  for (Scalar bound : {Scalar(0), count, Scalar(1)})
    bounds.push_back(bound.to(kIndex).materialize(*this));
  auto loop = scf::ForOp::create(
      *this, bounds[0], bounds[1], bounds[2], initial.materialize(*this),
      [&](OpBuilder &, Location, Value index, ValueRange carried) {
        Scalar next = step({{*this, index}, {*this, carried.front()}});
        scf::YieldOp::create(*this, next.materialize(*this));
      });
  return {*this, loop.getResult(0)};
}

/// The number that can stand for all of `input`, which adds nothing to a shape.
static std::optional<Scalar> matchNumber(const ElementwiseInput &input) {
  if (!input.value)
    return Scalar(0).to(kI32);
  if (!input.axis && getTensorType(input.value).getRank() != 0)
    return std::nullopt;
  std::optional<TensorData> data = matchStoredConstant(input.value);
  if (!data || !isUniform(*data))
    return std::nullopt;
  return readElement(*data, 0);
}

Value TensorBuilder::map(Type elementType, ArrayRef<ElementwiseInput> inputs,
                         Formula formula) {
  SmallVector<std::optional<Scalar>> numbers{std::nullopt};
  SmallVector<ElementwiseInput> operands{inputs.front()};
  for (const ElementwiseInput &input : inputs.drop_front()) {
    numbers.push_back(matchNumber(input));
    if (!numbers.back())
      operands.push_back(input);
  }
  auto body = [&](OpBuilder &, Location, ValueRange elements) {
    SmallVector<Scalar> arguments;
    auto element = elements.begin();
    for (auto [input, number] : llvm::zip(inputs, numbers))
      arguments.push_back(
          number ? *number
                 : widen({*this, *element++}, getElementType(input.value)));
    return formula(arguments)
        .to(ScalarType::of(elementType))
        .materialize(*this);
  };
  return createElementwise(*this, getLoc(), elementType, operands, body);
}

Value TensorBuilder::mapVectors(ScalarType type, ArrayRef<Value> inputs,
                                Formula formula) {
  Type elementType = type.materialize(getContext());
  SmallVector<TensorData> constants;
  int64_t count = 1;
  for (Value input : inputs) {
    std::optional<TensorData> data =
        input ? matchConstant(input)
              : TensorData::zeros(RankedTensorType::get({}, getI32Type()));
    if (!data)
      return map(elementType, SmallVector<ElementwiseInput>(inputs), formula);
    if (data->size() != 1)
      count = data->size();
    constants.push_back(*data);
  }

  TensorData result =
      TensorData::zeros(RankedTensorType::get(count, elementType));
  SmallVector<Scalar> arguments;
  for (int64_t i = 0; i < count; ++i) {
    arguments.clear();
    for (const TensorData &data : constants)
      arguments.push_back(readElement(data, data.size() == 1 ? 0 : i));
    writeElement(result, i, formula(arguments));
  }
  return createConstant(*this, getLoc(), result);
}

Value TensorBuilder::mapParameters(ScalarType type, ArrayRef<Value> inputs,
                                   Formula formula) {
  Value result = mapVectors(type, inputs, formula);
  std::optional<Scalar> number = matchNumber({result, 0});
  return number ? toTensor(*number) : result;
}

static SmallVector<AffineExpr> getLoops(Builder &builder, unsigned count) {
  return SmallVector<AffineExpr>(
      builder.getMultiDimIdentityMap(count).getResults());
}

Value TensorBuilder::generate(Type elementType, Scalars sizes,
                              Formula formula) {
  return generic({}, {empty(elementType, sizes), getLoops(*this, sizes.size())},
                 [&](Scalars) {
                   SmallVector<Scalar> indices;
                   for (int64_t loop : llvm::seq<int64_t>(sizes.size()))
                     indices.push_back(getLoopIndex(loop));
                   return formula(indices);
                 });
}

Value TensorBuilder::tabulate(ScalarType type, Scalar size, Scalars captured,
                              function_ref<Scalar(Scalar)> formula) {
  Type elementType = type.materialize(getContext());
  if (!size.isConstant() || size.getInt() > kMaxTabulatedSize ||
      !llvm::all_of(captured, std::mem_fn(&Scalar::isConstant)))
    return generate(elementType, size,
                    [&](Scalars index) { return formula(index[0].to(kI32)); });
  TensorData table =
      TensorData::zeros(RankedTensorType::get(size.getInt(), elementType));
  for (int64_t i = 0; i < table.size(); ++i)
    writeElement(table, i, formula(Scalar(i).to(kI32)));
  return createConstant(*this, getLoc(), table);
}

Value TensorBuilder::empty(Type elementType, Scalars sizes) {
  return bitcast(tensor::EmptyOp::create(*this, toIndices(sizes),
                                         getSignless(elementType)),
                 elementType);
}

Value TensorBuilder::fill(Type elementType, Scalars sizes, Scalar value) {
  Value element = value.to(ScalarType::of(elementType)).materialize(*this);
  Value init = empty(getSignless(elementType), sizes);
  return bitcast(linalg::FillOp::create(*this, element, init).getResult(0),
                 elementType);
}

Value TensorBuilder::generic(ArrayRef<IndexedTensor> inputs,
                             const IndexedTensor &init, Formula formula) {
  SmallVector<IndexedTensor> operands(inputs);
  operands.push_back(init);
  SmallVector<Value> values;
  SmallVector<ArrayRef<AffineExpr>> indices;
  for (const IndexedTensor &operand : operands) {
    values.push_back(toSignless(operand.tensor));
    indices.push_back(operand.indices);
  }
  SmallVector<AffineMap> maps =
      AffineMap::inferFromExprList(indices, getContext());
  SmallVector<utils::IteratorType> iterators;
  for (unsigned loop = 0; loop < maps.back().getNumDims(); ++loop)
    iterators.push_back(maps.back().isFunctionOfDim(loop)
                            ? utils::IteratorType::parallel
                            : utils::IteratorType::reduction);

  Type elementType = getElementType(init.tensor);
  auto body = [&](OpBuilder &, Location, ValueRange elements) {
    SmallVector<Scalar> arguments;
    for (auto [operand, element] : llvm::zip(operands, elements))
      arguments.push_back(
          widen({*this, element}, getElementType(operand.tensor)));
    Scalar result = formula(arguments).to(ScalarType::of(elementType));
    linalg::YieldOp::create(*this, result.materialize(*this));
  };
  auto op = linalg::GenericOp::create(*this, values.back().getType(),
                                      ValueRange(values).drop_back(),
                                      values.back(), maps, iterators, body);
  return bitcast(op.getResult(0), elementType);
}

/// Gives `tensor`, which lacks `axes`, those axes back with size 1.
static Value restoreAxes(TensorBuilder &builder, Value tensor,
                         ArrayRef<int64_t> axes, Scalars sizes) {
  if (axes.empty())
    return tensor;
  SmallVector<ReassociationIndices> groups;
  ReassociationIndices pending;
  for (int64_t i : llvm::seq<int64_t>(sizes.size())) {
    pending.push_back(i);
    if (!llvm::is_contained(axes, i))
      groups.push_back(std::exchange(pending, {}));
  }
  if (!groups.empty())
    llvm::append_range(groups.back(), pending);
  SmallVector<OpFoldResult> shape = builder.toIndices(sizes);
  return tensor::ExpandShapeOp::create(
      builder, getTensorType(tensor).clone(decomposeMixedValues(shape).first),
      tensor, groups, shape);
}

Value TensorBuilder::reduce(Type elementType, Value tensor,
                            ArrayRef<int64_t> axes, Scalar initial,
                            Formula formula) {
  SmallVector<Scalar> sizes = getSizes(tensor);
  SmallVector<AffineExpr> loops = getLoops(*this, sizes.size());
  SmallVector<Scalar> keptSizes;
  SmallVector<AffineExpr> keptLoops;
  for (int64_t i : llvm::seq<int64_t>(sizes.size())) {
    if (llvm::is_contained(axes, i)) {
      sizes[i] = 1;
      continue;
    }
    keptSizes.push_back(sizes[i]);
    keptLoops.push_back(loops[i]);
  }
  Value init = fill(elementType, keptSizes, initial);
  return restoreAxes(*this,
                     generic({{tensor, loops}}, {init, keptLoops}, formula),
                     axes, sizes);
}

static TensorData sumConstant(Type elementType, const TensorData &data,
                              ArrayRef<int64_t> axes) {
  ArrayRef<int64_t> shape = data.getShape();
  SmallVector<int64_t> reduced(shape);
  for (int64_t axis : axes)
    reduced[axis] = 1;
  TensorData sums =
      TensorData::zeros(RankedTensorType::get(reduced, elementType));
  if (data.size() == 0)
    return sums;
  SmallVector<int64_t> strides = computeStrides(reduced);
  for (int64_t axis : axes)
    strides[axis] = 0;

  SmallVector<int64_t> position(shape.size());
  int64_t target = 0;
  for (int64_t i = 0; i < data.size(); ++i) {
    sums.setInt(target, static_cast<int64_t>(
                            static_cast<uint64_t>(sums.getInt(target)) +
                            static_cast<uint64_t>(data.getInt(i))));
    for (size_t axis = shape.size(); axis-- > 0;) {
      target += strides[axis];
      if (++position[axis] < shape[axis])
        break;
      target -= strides[axis] * std::exchange(position[axis], 0);
    }
  }
  return sums;
}

Value TensorBuilder::sum(Type elementType, Value tensor,
                         ArrayRef<int64_t> axes) {
  std::optional<TensorData> data = matchStoredConstant(tensor);
  if (data && elementType.isInteger())
    return createConstant(*this, getLoc(),
                          sumConstant(elementType, *data, axes));
  return reduce(elementType, tensor, axes, 0,
                [](Scalars x) { return x[1] + x[0].to(x[1].getType()); });
}

Value TensorBuilder::transpose(Value tensor, ArrayRef<int64_t> permutation) {
  if (isIdentityPermutation(permutation))
    return tensor;
  Value result =
      createTranspose(*this, getLoc(), toSignless(tensor), permutation);
  return foldIfConstant(bitcast(result, getElementType(tensor)), tensor);
}

Value TensorBuilder::pad(Value tensor, ArrayRef<int64_t> low,
                         ArrayRef<int64_t> high, Scalar value) {
  if (llvm::all_of(llvm::concat<const int64_t>(low, high),
                   [](int64_t amount) { return amount == 0; }))
    return tensor;
  Type elementType = getElementType(tensor);
  Value element = value.to(ScalarType::of(elementType)).materialize(*this);
  Value result = tensor::PadOp::create(
      *this, Type(), toSignless(tensor), getAsIndexOpFoldResult(context, low),
      getAsIndexOpFoldResult(context, high), element);
  result = bitcast(result, elementType);
  return value.isConstant() ? foldIfConstant(result, tensor) : result;
}

/// Groups of one dimension each, but for one from `first` to `last`.
static SmallVector<ReassociationIndices> getGroups(int64_t rank, int64_t first,
                                                   int64_t last) {
  SmallVector<ReassociationIndices> groups;
  for (int64_t i = 0; i < rank; ++i) {
    if (i <= first || i > last)
      groups.emplace_back();
    groups.back().push_back(i);
  }
  return groups;
}

Value TensorBuilder::split(Value tensor, int64_t dimension, int64_t outerSize) {
  SmallVector<Scalar> sizes = getSizes(tensor);
  sizes[dimension] = sizes[dimension] / outerSize;
  sizes.insert(sizes.begin() + dimension, outerSize);
  SmallVector<OpFoldResult> shape = toIndices(sizes);
  RankedTensorType type =
      getTensorType(tensor).clone(decomposeMixedValues(shape).first);
  if (std::optional<TensorData> data = matchStoredConstant(tensor))
    return createConstant(*this, getLoc(), data->viewAs(type));
  Value result = tensor::ExpandShapeOp::create(
      *this, getSignless(type), toSignless(tensor),
      getGroups(type.getRank(), dimension, dimension + 1), shape);
  return bitcast(result, type.getElementType());
}

Value TensorBuilder::join(Value tensor, int64_t first, int64_t last) {
  RankedTensorType type = getTensorType(tensor);
  if (first == last)
    return tensor;
  SmallVector<ReassociationIndices> groups =
      getGroups(type.getRank(), first, last);
  if (std::optional<TensorData> data = matchStoredConstant(tensor))
    return createConstant(
        *this, getLoc(),
        data->viewAs(
            tensor::CollapseShapeOp::inferCollapsedType(type, groups)));
  return bitcast(
      tensor::CollapseShapeOp::create(*this, toSignless(tensor), groups),
      type.getElementType());
}

Value TensorBuilder::bitcast(Value tensor, Type elementType) {
  return createBitcast(*this, getLoc(), tensor, elementType);
}

Value TensorBuilder::toSignless(Value tensor) {
  return bitcast(tensor, getSignless(getElementType(tensor)));
}

Value TensorBuilder::widenNibbles(Value tensor) {
  if (!getElementType(tensor).isInteger(4))
    return tensor;
  std::optional<TensorData> data = matchStoredConstant(tensor);
  if (!data)
    return tensor;
  TensorData bytes = TensorData::zeros(data->getType().clone(getI8Type()));
  for (int64_t i = 0; i < bytes.size(); ++i)
    bytes.setInt(i, data->getInt(i));
  return createConstant(*this, getLoc(), bytes);
}

Value TensorBuilder::foldIfConstant(Value result, ValueRange sources) {
  if (!llvm::all_of(sources, [](Value source) {
        return matchStoredConstant(source).has_value();
      }))
    return result;
  FailureOr<TensorData> data = evaluate(result);
  return succeeded(data) ? createConstant(*this, getLoc(), *data) : result;
}

void qnn::replaceWithCast(RewriterBase &rewriter, Operation *op,
                          ValueRange values) {
  SmallVector<Value> replacements(values);
  for (auto [value, type] : llvm::zip_equal(replacements, op->getResultTypes()))
    if (value.getType() != type)
      value = tensor::CastOp::create(rewriter, op->getLoc(), type, value);
  rewriter.replaceOp(op, replacements);
}

LogicalResult qnn::rewriteOps(ArrayRef<Operation *> ops,
                              const FrozenRewritePatternSet &patterns) {
  if (ops.empty())
    return success();
  return applyOpPatternsGreedily(
      ops, patterns,
      GreedyRewriteConfig()
          .setStrictness(GreedyRewriteStrictness::ExistingAndNewOps)
          .enableFolding(false));
}
