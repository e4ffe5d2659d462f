//===- FormAttention.cpp - Attention that is spelt in plain ops -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GraphUtils.h"
#include "QNN/Dialect/QNN/Emit/TensorBuilder.h"
#include "QNN/Dialect/QNN/IR/SizeAnalysis.h"
#include "QNN/Dialect/QNN/Transforms/Graph/Passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"

namespace mlir::qnn {
#define GEN_PASS_DEF_FORMATTENTIONPASS
#include "QNN/Dialect/QNN/Transforms/Graph/Passes.h.inc"
} // namespace mlir::qnn

using namespace mlir;
using namespace mlir::qnn;

namespace {
/// An elementwise generic whose result is that of one scalar op.
struct Step {
  /// The input that is operand `index` of that op, or null.
  OpOperand *getInput(unsigned index) const {
    auto argument = dyn_cast<BlockArgument>(scalar->getOperand(index));
    return argument ? &generic->getOpOperand(argument.getArgNumber()) : nullptr;
  }
  /// The same, if it is not broadcast.
  Value getWhole(unsigned index) const {
    OpOperand *input = getInput(index);
    return input && linalg::GenericOp(generic)
                        .getMatchingIndexingMap(input)
                        .isIdentity()
               ? input->get()
               : Value();
  }
  std::optional<float> getNumber(unsigned index) const {
    APFloat number(0.0F);
    if (matchPattern(scalar->getOperand(index), m_ConstantFloat(&number)))
      return number.convertToFloat();
    OpOperand *input = getInput(index);
    return input ? matchUniformFloat(input->get()) : std::nullopt;
  }
  /// The number and the tensor of a product or a quotient.
  std::optional<std::pair<float, Value>> getScaling() const {
    for (unsigned side : {1, 0})
      if (std::optional<float> number = getNumber(side);
          number && getWhole(1 - side) &&
          (side == 1 || isa<arith::MulFOp>(scalar)))
        return std::pair(*number, getWhole(1 - side));
    return std::nullopt;
  }

  Operation *generic, *scalar;
};

/// What lies between the first product and the softmax.
struct Scores {
  BatchMatMulOp product;
  float scale = 1, divisor = 1, fill = 0;
  OpOperand *keep = nullptr, *mask = nullptr;
};

class AttentionFormer {
public:
  explicit AttentionFormer(Operation *root) : sizes(root) {}
  void form(BatchMatMulOp mix);

private:
  Value removeGroups(TensorBuilder &builder, Value heads);
  Value swapLastAxes(TensorBuilder &builder, Value matrices);
  Value toRank4(TensorBuilder &builder, Value tensor, Sizes shape);
  Value getMask(TensorBuilder &builder, OpOperand &use);

  SizeAnalysis sizes;
};
} // namespace

template <typename ScalarOp>
static std::optional<Step> matchStep(Value value) {
  Operation *op = value.getDefiningOp();
  if (!isElementwiseGeneric(op) || getElementType(value).isF64())
    return std::nullopt;
  Block &body = op->getRegion(0).front();
  auto scalar = body.getTerminator()->getOperand(0).getDefiningOp<ScalarOp>();
  return scalar ? std::optional(Step{op, scalar}) : std::nullopt;
}

static std::optional<Scores> matchScores(Value value, Scores scores = {}) {
  if (!value || !value.hasOneUse())
    return std::nullopt;
  if (auto add = matchStep<arith::AddFOp>(value); add && !scores.mask) {
    for (unsigned side : {0, 1}) {
      scores.mask = add->getInput(1 - side);
      if (auto rest =
              matchScores(scores.mask ? add->getWhole(side) : Value(), scores))
        return rest;
    }
    return std::nullopt;
  }
  if (auto where = matchStep<arith::SelectOp>(value)) {
    std::optional<float> fill = where->getNumber(2);
    scores.keep = where->getInput(0);
    value = where->getWhole(1);
    if (!fill || !scores.keep || !value || !value.hasOneUse())
      return std::nullopt;
    scores.fill = *fill;
  }
  auto peel = [&](std::optional<Step> step, float &number) {
    if (auto scaling = step ? step->getScaling() : std::nullopt;
        scaling && scaling->second.hasOneUse())
      std::tie(number, value) = *scaling;
  };
  peel(matchStep<arith::DivFOp>(value), scores.divisor);
  peel(matchStep<arith::MulFOp>(value), scores.scale);
  scores.product = value.getDefiningOp<BatchMatMulOp>();
  return scores.product ? std::optional(scores) : std::nullopt;
}

/// The softmax that serves only `weights`. PyTorch then replaces NaN by 0.
static SoftmaxOp findSoftmax(Value weights) {
  std::optional<Step> guard = matchStep<arith::SelectOp>(weights);
  if (!weights.hasOneUse())
    return nullptr;
  if (!guard)
    return weights.getDefiningOp<SoftmaxOp>();
  Value plain = guard->getWhole(2), isNaN = guard->getWhole(0);
  std::optional<float> zero = guard->getNumber(1);
  std::optional<Step> test =
      isNaN ? matchStep<arith::CmpFOp>(isNaN) : std::nullopt;
  if (!plain || !test || zero != 0 || std::signbit(*zero) ||
      test->getWhole(0) != plain || test->getWhole(1) != plain ||
      cast<arith::CmpFOp>(test->scalar).getPredicate() !=
          arith::CmpFPredicate::UNE ||
      !isNaN.hasOneUse() ||
      !llvm::all_of(plain.getUsers(), [&](Operation *user) {
        return user == guard->generic || user == test->generic;
      }))
    return nullptr;
  return plain.getDefiningOp<SoftmaxOp>();
}

/// Some exports give the queries and the keys half of the scale each. If
/// `tensor` is such a product, gives that of what `change` makes of its
/// operand.
static Value changeUnderScale(TensorBuilder &builder, Value tensor,
                              function_ref<Value(Value)> change) {
  std::optional<Step> step = matchStep<arith::MulFOp>(tensor);
  auto scaling = step ? step->getScaling() : std::nullopt;
  if (!scaling)
    return change(tensor);
  Value changed = change(scaling->second);
  return changed == scaling->second
             ? tensor
             : builder.map(builder.getF32Type(), {changed},
                           [&](Scalars x) { return x[0] * scaling->first; });
}

/// The heads from which `heads` repeats each, or else itself.
Value AttentionFormer::removeGroups(TensorBuilder &builder, Value heads) {
  Operation *repeat = skipReshapes(heads).getDefiningOp();
  if (!isElementwiseGeneric(repeat) || repeat->getNumOperands() != 2 ||
      !isa<BlockArgument>(
          repeat->getRegion(0).front().getTerminator()->getOperand(0)))
    return heads;
  Sizes all = sizes.get(heads), wide = sizes.get(repeat->getResult(0));
  if (all.size() != 4 || wide.size() != 5 || wide[1].isOpen() ||
      all != Sizes{wide[0], wide[1] * wide[2], wide[3], wide[4]})
    return heads;
  wide[2] = 1;
  if (sizes.get(repeat->getOperand(0)) != wide)
    return heads;
  all[1] = wide[1];
  Value source = skipReshapes(repeat->getOperand(0));
  return sizes.get(source) == all
             ? source
             : createReshape(builder, builder.getLoc(), source, all);
}

Value AttentionFormer::swapLastAxes(TensorBuilder &builder, Value matrices) {
  Sizes shape = sizes.get(matrices);
  auto earlier = skipReshapes(matrices).getDefiningOp<linalg::TransposeOp>();
  Sizes own = earlier ? sizes.get(earlier->getResult(0)) : Sizes();
  auto order = llvm::to_vector(llvm::seq<int64_t>(shape.size()));
  if (own.size() >= 2 && own.takeBack(2) == shape.takeBack(2)) {
    order = llvm::to_vector(earlier.getPermutation());
    matrices = earlier.getInput();
  }
  std::swap(order.back(), order.end()[-2]);
  std::swap(shape.back(), shape.end()[-2]);
  Value swapped = builder.transpose(matrices, order);
  return sizes.get(swapped) == shape
             ? swapped
             : createReshape(builder, builder.getLoc(), swapped, shape);
}

/// `shape` has rank 3 or 4. Rank 3 is a batch with one head.
Value AttentionFormer::toRank4(TensorBuilder &builder, Value tensor,
                               Sizes shape) {
  if (shape.size() == 3)
    shape.insert(shape.begin() + 1, 1);
  return getTensorType(tensor).getRank() == 4
             ? tensor
             : createReshape(builder, builder.getLoc(), tensor, shape);
}

Value AttentionFormer::getMask(TensorBuilder &builder, OpOperand &use) {
  AffineMap map =
      cast<linalg::GenericOp>(use.getOwner()).getMatchingIndexingMap(&use);
  Sizes shape(map.getNumDims(), 1);
  for (auto [index, size] : llvm::zip(map.getResults(), sizes.get(use.get())))
    if (auto dimension = dyn_cast<AffineDimExpr>(index))
      shape[dimension.getPosition()] = size;
  Value mask = use.get();
  if (!getElementType(mask).isF32())
    mask = builder.map(builder.getF32Type(), {mask},
                       [](Scalars x) { return (x[0] & 1).to(kF32); });
  return toRank4(builder, mask, shape);
}

void AttentionFormer::form(BatchMatMulOp mix) {
  auto softmax = findSoftmax(mix.getInput());
  int64_t rank = mix.getType().getRank();
  if (!softmax || softmax.getConvention() ||
      softmax.getBeta().convertToFloat() != 1 ||
      normalizeAxis(softmax.getAxis(), rank) != rank - 1 ||
      (rank != 3 && rank != 4))
    return;
  std::optional<Scores> scores = matchScores(softmax.getInput());
  if (!scores || isConstant(scores->product.getWeights()))
    return;
  Value queries = scores->product.getInput(), values = mix.getWeights();
  Sizes result = sizes.get(mix), batch = result.dropBack(2);
  for (Value operand : {queries, Value(scores->product.getWeights()), values})
    if (sizes.get(operand).dropBack(2) != batch)
      return;
  Sizes fixed = batch.dropFront(1);
  fixed.append({sizes.get(queries).back(), result.back()});
  if (fixed.isOpen() || fixed.getProduct() == 0)
    return;

  TensorBuilder builder(mix.getLoc(), OpBuilder(mix));
  Value keys =
      changeUnderScale(builder, scores->product.getWeights(),
                       [&](Value x) { return swapLastAxes(builder, x); });
  Value fewerKeys = changeUnderScale(
      builder, keys, [&](Value x) { return removeGroups(builder, x); });
  Value fewerValues = removeGroups(builder, values);
  if (sizes.get(fewerKeys).dropBack(2) == sizes.get(fewerValues).dropBack(2))
    std::tie(keys, values) = std::pair(fewerKeys, fewerValues);
  for (Value *operand : {&queries, &keys, &values})
    *operand = toRank4(builder, *operand, sizes.get(*operand));
  Value keep = scores->keep ? getMask(builder, *scores->keep) : Value();
  Value mask = scores->mask ? getMask(builder, *scores->mask) : Value();
  auto attention = AttentionOp::create(builder, queries, keys, values);
  if (keep)
    attention.getKeepMutable().assign(keep);
  if (mask)
    attention.getMaskMutable().assign(mask);
  attention.setScale(APFloat(scores->scale));
  attention.setDivisor(APFloat(scores->divisor));
  attention.setZeroIfNan(softmax != mix.getInput().getDefiningOp());
  attention.setFill(APFloat(scores->fill));
  Value replacement =
      rank == 4 ? attention.getResult()
                : createReshape(builder, mix.getLoc(), attention, result);
  mix.replaceAllUsesWith(
      builder.createOrFold<tensor::CastOp>(mix.getType(), replacement));
}

namespace {
struct FormAttentionPass : qnn::impl::FormAttentionPassBase<FormAttentionPass> {
  void runOnOperation() override {
    SmallVector<BatchMatMulOp> candidates;
    getOperation()->walk([&](BatchMatMulOp op) {
      if (findSoftmax(op.getInput()))
        candidates.push_back(op);
    });
    if (candidates.empty())
      return markAllAnalysesPreserved();
    AttentionFormer former(getOperation());
    for (BatchMatMulOp op : candidates)
      former.form(op);
    eraseDeadGraphOps(getOperation());
  }
};
} // namespace
