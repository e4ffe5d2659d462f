//===- SizeConditions.cpp - What ops need of open sizes -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Dialect/QNN/IR/SizeAnalysis.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::qnn;

namespace {
/// What `op` needs of two sizes.
struct Need {
  Operation *op;
  SizeCondition condition;
  Interval lhs, rhs;

  std::string describeFailure() const;
};

/// Lists what one op needs.
class ConditionFinder {
public:
  ConditionFinder(Operation *op, SizeAnalysis &sizes) : op(op), sizes(sizes) {}
  SmallVector<Need, 0> run();

private:
  void equal(const Size &lhs, const Size &rhs) {
    found.push_back(
        {op, SizeCondition::equal(lhs, rhs), lhs.getRange(), rhs.getRange()});
  }
  void atMost(const Size &lhs, const Size &rhs) {
    found.push_back(
        {op, SizeCondition::atMost(lhs, rhs), lhs.getRange(), rhs.getRange()});
  }
  /// Lines the last dimensions up, and lets a fixed size of 1 stretch.
  void broadcast(const Sizes &from, const Sizes &to);
  /// `parameter` may be null.
  void runAlong(Value parameter, const Size &size);
  void same(ValueRange lhs, ValueRange rhs);
  void join(ValueRange parts, int64_t axis);
  void slice(OffsetSizeAndStrideOpInterface part, Value whole);
  void loops(linalg::LinalgOp loops);
  void product(ContractionInterface product);
  void qnnOp();

  Operation *op;
  SizeAnalysis &sizes;
  Sizes result;
  SmallVector<Need, 0> found;
};
} // namespace

std::string Need::describeFailure() const {
  auto show = [](Interval range) -> std::string {
    if (range.max >= Size::kUnbounded)
      return "?";
    return std::to_string(range.min) +
           (range.min == range.max ? "" : ".." + std::to_string(range.max));
  };
  return ("'" + op->getName().getStringRef() + "' op needs a size of " +
          show(rhs) + (condition.isExact ? " to equal " : " to be at least ") +
          show(lhs))
      .str();
}

void ConditionFinder::broadcast(const Sizes &from, const Sizes &to) {
  for (auto [own, full] : llvm::zip(llvm::reverse(from), llvm::reverse(to)))
    if (own != 1)
      equal(own, full);
}

void ConditionFinder::runAlong(Value parameter, const Size &size) {
  if (parameter && getTensorType(parameter).getRank() == 1)
    broadcast(sizes.get(parameter), {size});
}

void ConditionFinder::same(ValueRange lhs, ValueRange rhs) {
  for (auto [a, b] : llvm::zip(lhs, rhs))
    if (isa<RankedTensorType>(a.getType()) &&
        isa<RankedTensorType>(b.getType()))
      for (auto [own, other] : llvm::zip(sizes.get(a), sizes.get(b)))
        equal(own, other);
}

void ConditionFinder::join(ValueRange parts, int64_t axis) {
  Size total;
  for (Value part : parts)
    for (auto [i, size] : llvm::enumerate(sizes.get(part))) {
      if (static_cast<int64_t>(i) == axis)
        total += size;
      else
        equal(size, result[i]);
    }
  equal(total, result[axis]);
}

void ConditionFinder::slice(OffsetSizeAndStrideOpInterface part, Value whole) {
  for (auto [extent, start, size, step] : llvm::zip_equal(
           sizes.get(whole), sizes.getIndices(part.getMixedOffsets()),
           sizes.getIndices(part.getMixedSizes()),
           sizes.getIndices(part.getMixedStrides()))) {
    atMost(0, size);
    // A loop's counter is left to whoever wrote the loop.
    if (llvm::any_of(start.getUnknowns(), [](Value unknown) {
          return scf::getForInductionVarOwner(unknown) != nullptr;
        }))
      continue;
    atMost(0, start);
    atMost(start + (size - 1) * step + 1, extent);
  }
}

void ConditionFinder::loops(linalg::LinalgOp loops) {
  SmallVector<std::optional<Size>> counts(loops.getNumLoops());
  for (OpOperand &operand : op->getOpOperands()) {
    if (loops.getRank(&operand) == 0)
      continue;
    for (auto [index, size] :
         llvm::zip(loops.getMatchingIndexingMap(&operand).getResults(),
                   sizes.get(operand.get())))
      if (auto loop = dyn_cast<AffineDimExpr>(index)) {
        std::optional<Size> &count = counts[loop.getPosition()];
        count = count.value_or(size);
        equal(size, *count);
      }
  }
}

void ConditionFinder::product(ContractionInterface product) {
  Sizes input = sizes.get(product.getInput());
  Sizes weights = sizes.get(product.getWeights());
  ChannelAxes axes = product.getChannelAxes();
  auto convolution = dyn_cast<ConvolutionInterface>(op);
  int64_t groups =
      convolution && convolution.isTransposed() ? 1 : product.getGroups();
  equal(input[axes.input], weights[axes.weightInputs] * groups);
  runAlong(product.getWeightZeroPoint(), result[axes.result]);
  if (convolution)
    return runAlong(product.getInputZeroPoint(), input[axes.input]);
  if (input.size() < 2)
    return;
  runAlong(product.getInputZeroPoint(), input.end()[-2]);
  broadcast(input.dropBack(2), result.dropBack(2));
  broadcast(weights.dropBack(2), result.dropBack(2));
}

void ConditionFinder::qnnOp() {
  auto rank = static_cast<int64_t>(result.size());
  if (auto concatenate = dyn_cast<ConcatenateOp>(op))
    return join(concatenate.getInputs(),
                normalizeAxis(concatenate.getAxis(), rank));
  if (auto elementwise = dyn_cast<ElementwiseInterface>(op)) {
    for (OpOperand &use : op->getOpOperands()) {
      if (use.getOperandNumber() < elementwise.getNumDataOperands())
        broadcast(sizes.get(use.get()), result);
      else if (rank != 0 && elementwise.getBlockSize() == 0 &&
               !isa<LookupOp>(op))
        runAlong(use.get(), result[normalizeAxis(elementwise.getAxis(), rank)]);
    }
  }
  if (auto contraction = dyn_cast<ContractionInterface>(op))
    product(contraction);
  if (auto compound = dyn_cast<CompoundInterface>(op))
    for (const auto &[lhs, rhs] : compound.pairSizes(sizes))
      equal(lhs, rhs);
  if (auto image = dyn_cast<ImageInterface>(op)) {
    Sizes input = sizes.get(op->getOperand(0));
    for (int64_t axis : {0, 1})
      for (const Sizes *shape : {&input, &result})
        if (const Size &size = (*shape)[image.getImageAxes().height + axis];
            size.isOpen())
          atMost(1, size);
  }
  // A result's type may state a size that its operands leave open.
  if (isa<ElementwiseInterface, ContractionInterface, WindowInterface>(op)) {
    Sizes implied = sizes.getBuilt(op->getContext(), [&](OpBuilder &builder) {
      return llvm::map_to_vector(llvm::seq(rank), [&](int64_t axis) {
        return shape_rule::reifySize(builder, op, axis);
      });
    });
    for (auto [stated, size] : llvm::zip(result, implied))
      equal(stated, size);
  }
}

SmallVector<Need, 0> ConditionFinder::run() {
  if (op->getNumResults() == 0 ||
      (llvm::none_of(op->getOperandTypes(), isOpen) &&
       llvm::none_of(op->getResultTypes(), isOpen)))
    return {};
  if (isa<RankedTensorType>(op->getResultTypes().front()))
    result = sizes.get(op->getResult(0));
  TypeSwitch<Operation *>(op)
      .Case([&](linalg::LinalgOp nest) { loops(nest); })
      .Case([&](tensor::ConcatOp concat) {
        join(concat.getInputs(), static_cast<int64_t>(concat.getDim()));
      })
      .Case([&](tensor::ExtractSliceOp part) { slice(part, part.getSource()); })
      .Case([&](tensor::InsertSliceOp part) {
        slice(part, part.getDest());
        equal(sizes.get(part.getSource()).getProduct(),
              sizes.getIndices(part.getMixedSizes()).getProduct());
      })
      .Case([&](tensor::PadOp pad) {
        for (const auto &amounts :
             {pad.getMixedLowPad(), pad.getMixedHighPad()})
          for (const Size &amount : sizes.getIndices(amounts))
            atMost(0, amount);
      })
      .Case<tensor::EmptyOp, tensor::ReshapeOp, tensor::ExpandShapeOp>(
          [&](auto) {
            for (const Size &size : result)
              atMost(0, size);
            if (isReshape(op) &&
                isa<RankedTensorType>(op->getOperand(0).getType()) &&
                isa<RankedTensorType>(op->getResult(0).getType()))
              equal(sizes.get(op->getOperand(0)).getProduct(),
                    result.getProduct());
          })
      .Case<scf::ForOp, scf::WhileOp>([&](LoopLikeOpInterface loop) {
        same(loop.getInits(), loop.getYieldedValues());
      })
      .Default([&](auto) {
        if (op->hasTrait<OpTrait::QNNShapeRule>())
          qnnOp();
        else if (op->hasTrait<OpTrait::Elementwise>() ||
                 isa<tensor::CastOp>(op))
          for (Value operand : op->getOperands())
            same(operand, op->getResult(0));
      });
  return found;
}

/// Moves `builder` up in its block, to where the last unknown of `size` is.
static void hoist(OpBuilder &builder, const Size &size) {
  Block *block = builder.getInsertionBlock();
  Operation *last = nullptr;
  for (Value unknown : size.getUnknowns()) {
    Operation *op = unknown.getDefiningOp();
    if (op && op->getBlock() == block && (!last || last->isBeforeInBlock(op)))
      last = op;
  }
  if (last)
    builder.setInsertionPointAfter(last);
  else
    builder.setInsertionPointToStart(block);
}

static bool isKnownToHold(const SizeCondition &condition) {
  Interval range = condition.margin.getRange();
  return range.min >= 0 && (!condition.isExact || range.max == 0);
}

LogicalResult qnn::require(OpBuilder builder, Location loc,
                           const SizeCondition &condition,
                           const Twine &message) {
  if (isKnownToHold(condition))
    return success();
  Interval range = condition.margin.getRange();
  if (range.max < 0 || (condition.isExact && range.min > 0))
    return emitError(loc, message);
  hoist(builder, condition.margin);
  Value margin = condition.margin.materialize(builder, loc);
  Value holds = arith::CmpIOp::create(
      builder, loc,
      condition.isExact ? arith::CmpIPredicate::eq : arith::CmpIPredicate::sge,
      margin, arith::ConstantIndexOp::create(builder, loc, 0));
  cf::AssertOp::create(builder, loc, holds, message.str());
  return success();
}

LogicalResult qnn::requireConditions(FunctionOpInterface function) {
  SizeAnalysis sizes(function);
  SmallVector<Need, 0> needs;
  function->walk([&](Operation *op) {
    for (const Need &next : ConditionFinder(op, sizes).run()) {
      // Neighbours mostly repeat each other.
      constexpr size_t kRemembered = 64;
      auto isRepeated = [&](const Need &need) {
        return need.op->getBlock() == op->getBlock() &&
               need.condition.margin == next.condition.margin &&
               need.condition.isExact == next.condition.isExact;
      };
      if (!isKnownToHold(next.condition) &&
          llvm::none_of(ArrayRef(needs).take_back(kRemembered), isRepeated))
        needs.push_back(next);
    }
  });
  // Each goes in front of those before it.
  for (const Need &need : llvm::reverse(needs)) {
    auto loop = dyn_cast<LoopLikeOpInterface>(need.op);
    Operation *place =
        loop ? loop.getLoopRegions().back()->front().getTerminator() : need.op;
    if (failed(require(OpBuilder(place), need.op->getLoc(), need.condition,
                       need.describeFailure())))
      return failure();
  }
  return success();
}

/// Leaves the regions in which nothing that `size` needs is defined.
static void leaveRegions(OpBuilder &builder, const Size &size) {
  SmallVector<Value> unknowns = size.getUnknowns();
  for (;;) {
    Operation *parent = builder.getInsertionBlock()->getParentOp();
    if (parent->mightHaveTrait<OpTrait::IsIsolatedFromAbove>() ||
        llvm::any_of(unknowns, [&](Value unknown) {
          return parent->isAncestor(unknown.getParentBlock()->getParentOp());
        }))
      return;
    builder.setInsertionPoint(parent);
  }
}

void qnn::resolveSizes(Operation *root) {
  SizeAnalysis sizes(root);
  if (sizes.empty())
    return;
  SmallVector<std::pair<Operation *, Size>, 0> dims;
  SmallVector<tensor::ExtractSliceOp> wholeSlices;
  root->walk([&](Operation *op) {
    if (isa<ShapedDimOpInterface>(op)) {
      Size size = sizes.getIndex(op->getResult(0));
      if (!llvm::is_contained(size.getUnknowns(), op->getResult(0)))
        dims.emplace_back(op, size);
    }
    auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
    if (slice && slice.getType() == slice.getSourceType() &&
        slice.hasZeroOffset() && slice.hasUnitStride() &&
        sizes.get(slice) == sizes.get(slice.getSource()))
      wholeSlices.push_back(slice);
  });

  IRRewriter rewriter(root->getContext());
  for (const auto &[op, size] : dims) {
    rewriter.setInsertionPoint(op);
    leaveRegions(rewriter, size);
    hoist(rewriter, size);
    rewriter.replaceOp(op, size.materialize(rewriter, op->getLoc()));
  }
  for (tensor::ExtractSliceOp slice : wholeSlices)
    rewriter.replaceOp(slice, slice.getSource());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, root);
}
