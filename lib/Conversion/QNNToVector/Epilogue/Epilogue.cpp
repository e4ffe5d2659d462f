//===- Epilogue.cpp - The elementwise part of a kernel --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Epilogue.h"

#include "Builder/ScalarBody.h"

#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

//===----------------------------------------------------------------------===//
// Analysis
//===----------------------------------------------------------------------===//

/// Whether elements of `type` lie in memory as they do in a vector.
static bool isByteSized(Type type) {
  Type element = getElementTypeOrSelf(type);
  return element.isF32() || element.isF64() ||
         (element.isInteger() &&
          llvm::is_contained({8U, 16U, 32U, 64U},
                             element.getIntOrFloatBitWidth()));
}

static bool hasElements(Value tensor, SizeAnalysis &sizes) {
  Sizes shape = sizes.get(tensor);
  return shape.isBounded() && !llvm::is_contained(shape.getGreatest(), 0);
}

/// The operands that are read for each result.
static SmallVector<OpOperand *> getElementwiseUses(Operation *op) {
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return generic.getDpsInputOperands();
  if (auto lookup = dyn_cast<LookupOp>(op))
    return {&lookup.getInputMutable()};
  return llvm::to_vector(llvm::make_pointer_range(op->getOpOperands()));
}

static bool hasVectorForm(Operation *op) {
  if (auto rescale = dyn_cast<RescaleOp>(op))
    return rescale.getRounding() != Rounding::Twice ||
           (matchConstant(rescale.getShift()) &&
            !getElementTypeOrSelf(rescale.getInput()).isInteger(64));
  if (op->hasTrait<OpTrait::QNNFollowsAnchor>() || isa<tensor::BitcastOp>(op))
    return true;
  return isElementwiseGeneric(op) &&
         llvm::none_of(op->getRegion(0).front(), [](Operation &nested) {
           return llvm::any_of(nested.getResultTypes(),
                               llvm::IsaPred<IndexType>);
         });
}

static std::optional<std::string> findObstacleIn(Operation *op, FusedOp fused,
                                                 bool isAnchor,
                                                 const TargetHooks &hooks,
                                                 SizeAnalysis &sizes) {
  Block *body = &fused.getRegion().front();
  std::string name = ("'" + op->getName().getStringRef() + "'").str();
  if (!isAnchor && !hasVectorForm(op))
    return name + " has no vector form with these operands";
  if (!hooks.canVectorize(op))
    return name + " has no vector form on this target";
  if (getTensorType(op->getResult(0)).getShape() != fused.getType().getShape())
    return name + " has another shape than the result";
  for (Value operand : op->getOperands())
    if (!hasElements(operand, sizes) ||
        (isAnchor && operand.getParentBlock() == body))
      return name + " has an operand that is unbounded, empty or fused";
  for (OpOperand *use : getElementwiseUses(op))
    if (!isAnchor && use->get().getParentBlock() != body &&
        !isByteSized(use->get().getType()))
      return name + " reads elements that are not whole bytes";
  auto lookup = dyn_cast<LookupOp>(op);
  if (lookup && (!isByteSized(lookup.getTable().getType()) ||
                 lookup.getTable().getParentBlock() == body))
    return name + " has a table that cannot be read in place";
  return std::nullopt;
}

std::optional<std::string> Epilogue::findObstacle(FusedOp fused,
                                                  Operation *anchor,
                                                  const TargetHooks &hooks,
                                                  SizeAnalysis &sizes) {
  RankedTensorType result = fused.getType();
  if (!hasElements(fused, sizes))
    return "its shape is unbounded or empty";
  for (Operation &op : fused.getRegion().front().without_terminator())
    if (auto obstacle = findObstacleIn(&op, fused, &op == anchor, hooks, sizes))
      return obstacle;
  if (!isByteSized(result))
    return "its elements are not whole bytes";
  return std::nullopt;
}

std::optional<std::string> Epilogue::shorten(FusedOp fused, Operation *anchor,
                                             const TargetHooks &hooks,
                                             SizeAnalysis &sizes) {
  std::optional<std::string> obstacle =
      findObstacle(fused, anchor, hooks, sizes);
  if (!obstacle || !anchor || !sizes.get(fused).isBounded() ||
      findObstacleIn(anchor, fused, /*isAnchor=*/true, hooks, sizes))
    return std::nullopt;

  Block &body = fused.getRegion().front();
  SmallPtrSet<Operation *, 8> kept{anchor};
  Value last = anchor->getResult(0);
  while (last.hasOneUse()) {
    Operation *user = *last.user_begin();
    auto comesFromElsewhere = [&](Value operand) {
      return operand != last && operand.getParentBlock() == &body;
    };
    if (user == body.getTerminator() || user->getBlock() != &body ||
        findObstacleIn(user, fused, /*isAnchor=*/false, hooks, sizes) ||
        !isByteSized(user->getResult(0).getType()) ||
        llvm::any_of(user->getOperands(), comesFromElsewhere))
      break;
    kept.insert(user);
    last = user->getResult(0);
  }

  Operation *next = fused->getNextNode();
  for (Operation &op : llvm::make_early_inc_range(body.without_terminator()))
    if (!kept.contains(&op))
      op.moveBefore(next);
  sizes.forget(fused);
  OpOperand &yielded = body.getTerminator()->getOpOperand(0);
  Value result = fused.getResult();
  result.replaceAllUsesWith(yielded.get());
  result.setType(last.getType());
  last.replaceAllUsesWith(result);
  yielded.set(last);
  return obstacle;
}

Sizes Epilogue::getStrides(OpOperand &use) const {
  Operation *op = use.getOwner();
  Sizes strides(shape.sizes.size(), 0);
  if (Sizes::of(use.get()).getProduct() == 1)
    return strides;
  // An operand has the result's sizes, whatever unknowns its own are stated in.
  if (auto generic = dyn_cast<linalg::GenericOp>(op)) {
    Size stride = 1;
    Sizes own = kernel.getSizes(use.get());
    for (auto [index, size] : llvm::zip_equal(
             llvm::reverse(generic.getMatchingIndexingMap(&use).getResults()),
             llvm::reverse(own))) {
      auto dimension = dyn_cast<AffineDimExpr>(index);
      if (dimension)
        strides[dimension.getPosition()] = stride;
      stride *= dimension ? shape.sizes[dimension.getPosition()] : size;
    }
    return strides;
  }
  if (use.getOperandNumber() == 0)
    return shape.sizes.getStrides();
  int64_t axis = cast<ElementwiseInterface>(op).getAxis();
  strides[normalizeAxis(axis, static_cast<int64_t>(strides.size()))] = 1;
  return strides;
}

Epilogue::Epilogue(Kernel &kernel, FusedOp fused, Operation *anchor)
    : kernel(kernel), b(kernel.getBuilder()), fused(fused), anchor(anchor) {
  shape.sizes = kernel.getSizes(fused);
  if (shape.sizes.empty())
    shape.sizes.push_back(1);
  Block &body = fused.getRegion().front();
  for (Operation &op : body) {
    if (&op == anchor)
      continue;
    for (OpOperand *use : getElementwiseUses(&op))
      if (use->get().getParentBlock() != &body)
        operands[use] = Operand(use->get(), shape.sizes, getStrides(*use));
    if (auto rescale = dyn_cast<RescaleOp>(op))
      planRescale(rescale);
  }

  // With no anchor to fix the channels, rows are as long as they can be.
  while (!anchor && !kernel.getSink().rowStride &&
         shape.channelDimensions < shape.sizes.size() &&
         llvm::all_of(
             operands.values(),
             [&](const Operand &operand) {
               return operand.isRegularAlong(shape.sizes,
                                             shape.channelDimensions + 1);
             }))
    ++shape.channelDimensions;
}

bool Epilogue::canSpanRows() const {
  return !kernel.getSink().rowStride &&
         llvm::all_of(operands.values(), [&](const Operand &operand) {
           return operand.canSpanRows(shape);
         });
}

double Epilogue::countInstructions() const {
  constexpr double kStore = 1, kRescale = 8, kNarrowOrLookup = 3;
  double count = kStore;
  for (Operation &op : fused->getRegion(0).front())
    count +=
        llvm::TypeSwitch<Operation *, double>(&op)
            .Case([&](RescaleOp) { return kRescale; })
            .Case<NarrowOp, LookupOp>([&](auto) { return kNarrowOrLookup; })
            .Case([](linalg::GenericOp generic) {
              return generic.getBody()->getOperations().size();
            })
            .Default(0.0);
  return count;
}

Operand Epilogue::createChannelOperand(ArrayRef<int32_t> values) const {
  Sizes strides(shape.sizes.size(), 0);
  strides.back() = 1;
  return {TensorData::of(static_cast<int64_t>(values.size()), b.getI32Type(),
                         values),
          shape.sizes, std::move(strides)};
}

//===----------------------------------------------------------------------===//
// Emission
//===----------------------------------------------------------------------===//

Value Epilogue::get(OpOperand &use) {
  if (Value vector = vectors.lookup(use.get()))
    return vector;
  return load(operands[&use]);
}

Value Epilogue::get(const MutableOperandRange &optional) {
  return optional.empty() ? Value() : get(optional[0]);
}

Value Epilogue::emitValidLanes() {
  SmallVector<int32_t> positions;
  SmallVector<Value> ends;
  for (const Segment &segment : chunk) {
    llvm::append_range(positions, llvm::seq<int32_t>(segment.lanes));
    Value end = b.materialize(
        b.min(segment.valid, segment.limit.value_or(segment.valid)));
    ends.push_back(
        b.splat(b.createOrFold<arith::IndexCastOp>(b.getI32Type(), end),
                segment.lanes));
  }
  Value end = b.concat(ends);
  return b.isLess(b.emit<arith::ConstantOp>(b.getI32VectorAttr(positions)),
                  end);
}

Value Epilogue::emitGeneric(linalg::GenericOp op) {
  SmallVector<Value> inputs = llvm::map_to_vector(
      op.getDpsInputOperands(), [&](OpOperand *input) { return get(*input); });
  return emitBodyOnVectors(b, op, inputs, countLanes(chunk),
                           [&] { return emitValidLanes(); })
      .front();
}

Value Epilogue::emitClamp(ClampOp op) {
  Type type = op.getType().getElementType();
  auto [least, greatest] = getIntegerRange(type);
  Value value = get(op.getInputMutable());
  if (op.getMin() > least) {
    Value low = b.like(value, op.getMin());
    value = type.isUnsignedInteger() ? b.emit<arith::MaxUIOp>(value, low)
                                     : b.emit<arith::MaxSIOp>(value, low);
  }
  if (op.getMax() < greatest) {
    Value high = b.like(value, op.getMax());
    value = type.isUnsignedInteger() ? b.emit<arith::MinUIOp>(value, high)
                                     : b.emit<arith::MinSIOp>(value, high);
  }
  return value;
}

Value Epilogue::emitLookup(LookupOp op) {
  Array &table = tables[op];
  if (!table) {
    std::optional<TensorData> data = matchConstant(op.getTable());
    table = data ? kernel.addConstant(*data) : kernel.addInput(op.getTable());
  }
  return kernel.getHooks().lookup(b, get(op.getInputMutable()), table);
}

Value Epilogue::emitOp(Operation *op) {
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](linalg::GenericOp generic) { return emitGeneric(generic); })
      .Case([&](ClampOp clamp) { return emitClamp(clamp); })
      .Case([&](LookupOp lookup) { return emitLookup(lookup); })
      .Case([&](RescaleOp rescale) { return emitRescale(rescale); })
      .Case([&](NarrowOp narrow) {
        return emitSaturation(get(narrow.getInputMutable()),
                              narrow.getZeroPointMutable(),
                              narrow.getType().getElementType());
      })
      .Case([&](BiasAddOp biasAdd) {
        Value input = get(biasAdd.getInputMutable());
        if (absorbed.contains(op))
          return input;
        Value bias = get(biasAdd.getBiasMutable());
        return biasAdd.getType().getElementType().isF32()
                   ? b.emit<arith::AddFOp>(input, bias)
                   : b.add(input, bias);
      })
      .Case([&](tensor::BitcastOp bitcast) {
        return b.bitcast(get(bitcast.getSourceMutable()),
                         getSignless(bitcast.getType().getElementType()));
      });
}

void Epilogue::emitStores(Value results) {
  auto locate = [&](const Segment &segment) {
    const Sink &sink = kernel.getSink();
    return sink.rowStride ? segment.row * *sink.rowStride + sink.firstChannel +
                                segment.channel
                          : segment.offset;
  };
  int64_t first = 0;
  for (const Segment *segment = chunk.begin(); segment != chunk.end();) {
    Index offset = locate(*segment);
    const std::optional<Index> &limit = segment->limit;
    // The lanes of the segments that follow each other in memory.
    SmallVector<int64_t> lanes;
    auto count = [&] { return static_cast<int64_t>(lanes.size()); };
    for (; segment != chunk.end() &&
           (lanes.empty() || !(limit || segment->limit)) &&
           locate(*segment) == offset + count();
         ++segment) {
      llvm::append_range(lanes, llvm::seq(first, first + segment->valid));
      first += segment->lanes;
    }
    if (lanes.back() - lanes.front() < count()) {
      kernel.storeResults(offset, results, lanes.front(), count(), limit);
      continue;
    }
    kernel.storeResults(offset, kernel.getHooks().moveLanes(b, results, lanes),
                        0, count(), limit);
  }
}

void Epilogue::emit(Chunk newChunk, Value accumulators) {
  chunk = newChunk;
  vectors.clear();
  Block &body = fused.getRegion().front();
  for (Operation &op : body.without_terminator()) {
    Value vector = &op == anchor ? accumulators : emitOp(&op);
    vectors[op.getResult(0)] = vector;
  }
  emitStores(get(body.getTerminator()->getOpOperand(0)));
}
