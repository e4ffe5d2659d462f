//===- SizeAnalysis.cpp - The open sizes of tensors and memrefs -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Dialect/QNN/IR/SizeAnalysis.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::qnn;

SmallVector<SizeRange, 2> SizeRange::read(Attribute ranges) {
  SmallVector<SizeRange, 2> result;
  if (auto list = dyn_cast_if_present<ArrayAttr>(ranges))
    for (auto range : list.getAsRange<DictionaryAttr>()) {
      auto symbol = range.getAs<StringAttr>("symbol");
      result.push_back({range.getAs<IntegerAttr>("least").getInt(),
                        range.getAs<IntegerAttr>("greatest").getInt(),
                        symbol ? symbol.getValue() : ""});
    }
  return result;
}

ArrayAttr SizeRange::write(MLIRContext *context, ArrayRef<SizeRange> ranges) {
  Builder builder(context);
  SmallVector<Attribute> list;
  for (const SizeRange &range : ranges) {
    NamedAttrList entries;
    entries.set("least", builder.getI64IntegerAttr(range.least));
    entries.set("greatest", builder.getI64IntegerAttr(range.greatest));
    if (!range.symbol.empty())
      entries.set("symbol", builder.getStringAttr(range.symbol));
    list.push_back(entries.getDictionary(context));
  }
  return builder.getArrayAttr(list);
}

bool qnn::takesShapes(FunctionOpInterface model) {
  return model->hasAttr(kShapedAttr) ||
         llvm::any_of(model.getArgumentTypes(), isOpen) ||
         llvm::any_of(model.getResultTypes(), isOpen);
}

SizeAnalysis::SizeAnalysis(Operation *op) {
  auto declareAll = [&](FunctionOpInterface function) {
    symbols.clear();
    if (!function.isExternal())
      for (BlockArgument argument : function.getArguments())
        declare(argument,
                function.getArgAttr(argument.getArgNumber(), kRangesAttr));
  };
  Operation *root = op;
  if (auto function = op->getParentOfType<FunctionOpInterface>())
    root = function;
  // In this order no query recurses far.
  root->walk<WalkOrder::PreOrder>([&](Operation *nested) {
    if (auto function = dyn_cast<FunctionOpInterface>(nested))
      declareAll(function);
    for (Value result : nested->getResults())
      if (isOpen(result.getType()))
        get(result);
  });
}

void SizeAnalysis::declare(BlockArgument argument, Attribute ranges) {
  SmallVector<SizeRange, 2> list = SizeRange::read(ranges);
  if (list.empty())
    return;
  Sizes sizes = Sizes::of(argument);
  const SizeRange *range = list.begin();
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    if (!size.isOpen())
      continue;
    size = Size::unknown(argument, axis, {range->least, range->greatest});
    if (!range->symbol.empty())
      size = symbols.try_emplace(range->symbol, size).first->second;
    ++range;
  }
  shapes[argument] = sizes;
}

void SizeAnalysis::forget(Operation *op) {
  if (empty())
    return;
  op->walk([&](Operation *nested) {
    for (Value result : nested->getResults()) {
      shapes.erase(result);
      indices.erase(result);
      elements.erase(result);
    }
  });
}

Sizes SizeAnalysis::get(Value shaped) {
  if (!isOpen(shaped.getType()))
    return cast<ShapedType>(shaped.getType()).getShape();
  if (auto known = shapes.find(shaped); known != shapes.end())
    return known->second;
  // A graph region may hold a cycle.
  Sizes sizes = shapes[shaped] = Sizes::of(shaped);
  std::optional<Sizes> inferred = infer(shaped);
  if (inferred && inferred->size() == sizes.size())
    for (auto [size, other] : llvm::zip_equal(sizes, *inferred))
      if (size.isOpen())
        size = other;
  return shapes[shaped] = sizes;
}

Sizes SizeAnalysis::getIndices(ArrayRef<OpFoldResult> list) {
  Sizes sizes;
  for (OpFoldResult index : list)
    sizes.push_back(getIndex(index));
  return sizes;
}

Sizes SizeAnalysis::getBuilt(
    MLIRContext *context,
    function_ref<SmallVector<OpFoldResult>(OpBuilder &)> reify) {
  Block scratch;
  OpBuilder builder(context);
  builder.setInsertionPointToStart(&scratch);
  Sizes sizes = getIndices(reify(builder));
  bool usesScratch = llvm::any_of(sizes, [&](const Size &size) {
    return llvm::any_of(size.getUnknowns(), [&](Value unknown) {
      return unknown.getParentBlock() == &scratch;
    });
  });
  for (Operation &op : scratch)
    for (Value result : op.getResults())
      indices.erase(result);
  return usesScratch ? Sizes() : sizes;
}

/// The value whose shape `value` has, if it is only passed on.
static Value findShapeSource(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *op =
      argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  unsigned number = argument ? argument.getArgNumber()
                             : cast<OpResult>(value).getResultNumber();
  if (auto loop = dyn_cast_if_present<scf::ForOp>(op))
    return loop.getInitArgs()[number - (argument ? 1 : 0)];
  if (auto loop = dyn_cast_if_present<scf::WhileOp>(op))
    return value.getParentRegion() == &loop.getBefore()
               ? loop.getInits()[number]
               : loop.getConditionOp().getArgs()[number];
  if (argument)
    return nullptr;
  if (auto filled = dyn_cast<DestinationStyleOpInterface>(op))
    return filled.getDpsInits()[number];
  if (isa<FusedOp>(op))
    return op->getRegion(0).front().getTerminator()->getOperand(0);
  if (!op->hasTrait<OpTrait::Elementwise>() &&
      !isa<CastOpInterface, bufferization::ToBufferOp,
           bufferization::ToTensorOp>(op))
    return nullptr;
  auto shaped = llvm::find_if(op->getOperands(), [](Value operand) {
    return isa<RankedTensorType, MemRefType>(operand.getType());
  });
  return shaped == op->operand_end() ? nullptr : *shaped;
}

std::optional<Sizes> SizeAnalysis::infer(Value shaped) {
  if (Value source = findShapeSource(shaped))
    return get(source);
  auto result = dyn_cast<OpResult>(shaped);
  if (!result)
    return std::nullopt;
  auto type = cast<ShapedType>(shaped.getType());
  using Result = std::optional<Sizes>;
  return TypeSwitch<Operation *, Result>(result.getOwner())
      .Case<tensor::EmptyOp, memref::AllocOp, memref::ReinterpretCastOp>(
          [&](auto op) { return getIndices(op.getMixedSizes()); })
      .Case<tensor::ExpandShapeOp, memref::ExpandShapeOp>(
          [&](auto op) { return getIndices(op.getMixedOutputShape()); })
      .Case<tensor::ExtractSliceOp, memref::SubViewOp>([&](auto op) {
        Sizes kept;
        for (auto [axis, size] : llvm::enumerate(op.getMixedSizes()))
          if (!op.getDroppedDims()[axis])
            kept.push_back(getIndex(size));
        return kept;
      })
      .Case<tensor::CollapseShapeOp, memref::CollapseShapeOp>([&](auto op) {
        Sizes from = get(op.getSrc()), joined;
        for (const ReassociationIndices &group : op.getReassociationIndices())
          joined.push_back(from.slice(group[0], group.size()).getProduct());
        return joined;
      })
      .Case([&](tensor::ReshapeOp op) {
        Sizes sizes = Sizes::of(shaped);
        for (auto [size, given] : llvm::zip(sizes, getElements(op.getShape())))
          size = given.value_or(size);
        return sizes;
      })
      .Case([&](tensor::ConcatOp op) {
        Sizes sizes = get(op.getInputs().front());
        for (Value part : op.getInputs().drop_front())
          sizes[op.getDim()] += get(part)[op.getDim()];
        return sizes;
      })
      .Case([&](tensor::PadOp op) {
        Sizes sizes = get(op.getSource());
        for (auto [size, low, high] :
             llvm::zip_equal(sizes, op.getMixedLowPad(), op.getMixedHighPad()))
          size += getIndex(low) + getIndex(high);
        return sizes;
      })
      .Case([&](scf::IfOp op) -> Result {
        unsigned number = result.getResultNumber();
        Sizes sizes = get(op.thenYield().getOperand(number));
        if (sizes != get(op.elseYield().getOperand(number)))
          return std::nullopt;
        return sizes;
      })
      .Case([&](ReifyRankedShapedTypeOpInterface op) {
        return getBuilt(type.getContext(), [&](OpBuilder &builder) {
          ReifiedRankedShapedTypeDims all;
          return succeeded(op.reifyResultShapes(builder, all))
                     ? all[result.getResultNumber()]
                     : SmallVector<OpFoldResult>();
        });
      })
      .Default(std::nullopt);
}

int64_t qnn::countMultiplyAccumulates(Operation *any, SizeAnalysis &sizes) {
  if (auto compound = dyn_cast<CompoundInterface>(any)) {
    int64_t count = compound.countProducts(sizes).getGreatest();
    return count < Size::kUnbounded ? count : 0;
  }
  auto op = dyn_cast<ContractionInterface>(any);
  if (!op)
    return 0;
  auto convolution = dyn_cast<ConvolutionInterface>(*op);
  Value counted = convolution && convolution.isTransposed() ? op->getOperand(0)
                                                            : op->getResult(0);
  // The op takes each open size to be 1.
  SmallVector<int64_t> missing;
  auto note = [&](Value tensor, int64_t axis) {
    Sizes all = sizes.get(tensor);
    if (getTensorType(tensor).isDynamicDim(axis) && all.isBounded())
      missing.push_back(all.getGreatest()[axis]);
  };
  for (int64_t axis : llvm::seq(getTensorType(counted).getRank()))
    note(counted, axis);
  note(op.getWeights(), op.getChannelAxes().weightInputs);
  return multiplySizes(missing, op.getMultiplyAccumulates());
}
