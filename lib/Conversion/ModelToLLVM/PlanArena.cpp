//===- PlanArena.cpp - All buffers in one arena ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Buffers.h"
#include "QNN/Conversion/Common/KernelABI.h"
#include "QNN/Conversion/ModelToLLVM/Passes.h"
#include "QNN/Dialect/QNN/IR/QNN.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "llvm/ADT/IntervalTree.h"

namespace mlir::qnn {
#define GEN_PASS_DEF_QNNPLANARENAPASS
#include "QNN/Conversion/ModelToLLVM/Passes.h.inc"
} // namespace mlir::qnn

using namespace mlir;
using namespace mlir::qnn;

/// No sum of sizes can overflow below this.
static constexpr uint64_t kMaxBufferBytes = uint64_t{1} << 36;

// The search for a tighter arena: its goal, its limits and its step.
static constexpr int64_t kLiveBytesPerWastedByte = 128;
static constexpr size_t kMostRounds = 100, kMostPlacements = 10000;
static constexpr double kPromotion = 1.5;

namespace {
/// A closed range of positions in the program.
struct Span {
  int64_t first = INT64_MAX;
  int64_t last = 0;
};

struct Buffer {
  memref::AllocOp alloc;
  Span life;
  int64_t bytes = 0;
  std::optional<int64_t> offset;
  double priority = 0;
};

using OpSpans = DenseMap<Operation *, Span>;
} // namespace

/// Each op's span covers those of the ops inside it.
static OpSpans numberOps(func::FuncOp model) {
  OpSpans spans;
  int64_t position = 0;
  model->walk([&](Operation *op, const WalkStage &stage) {
    if (stage.isBeforeAllRegions())
      spans[op].first = position++;
    if (stage.isAfterAllRegions())
      spans[op].last = position++;
  });
  return spans;
}

static bool mayKeepPointer(Operation *op) {
  return op->hasTrait<OpTrait::IsTerminator>() ||
         isa<memref::ExtractAlignedPointerAsIndexOp>(op) ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<BaseMemRefType>);
}

/// An access from inside a loop keeps the buffer alive for the whole loop.
static Span getLife(memref::AllocOp alloc, const OpSpans &spans) {
  Span always = spans.at(alloc->getParentOfType<func::FuncOp>());
  if (alloc->hasAttr(QNNDialect::kStateAttr))
    return always;
  Span life;
  forEachAccess(alloc, [&](OpOperand &use) {
    Operation *user = alloc->getBlock()->findAncestorOpInBlock(*use.getOwner());
    Span span =
        !user || mayKeepPointer(use.getOwner()) ? always : spans.at(user);
    life = {std::min(life.first, span.first), std::max(life.last, span.last)};
  });
  return life.first <= life.last ? life : spans.at(alloc);
}

static FailureOr<int64_t> getPaddedBytes(memref::AllocOp alloc,
                                         const DataLayout &layout) {
  MemRefType type = alloc.getType();
  if (!type.hasStaticShape() || !type.getLayout().isIdentity())
    return alloc.emitError("the size of this buffer is not known at compile "
                           "time: ")
           << type;
  uint64_t bytes =
      llvm::PowerOf2Ceil(layout.getTypeSize(type.getElementType()));
  for (int64_t size : type.getShape())
    bytes = llvm::SaturatingMultiply<uint64_t>(bytes, size);
  if (bytes > kMaxBufferBytes)
    return alloc.emitError()
           << "a buffer of type " << type << " is larger than "
           << (kMaxBufferBytes >> 30) << " GiB";
  return static_cast<int64_t>(llvm::alignTo(bytes, kernel_abi::kAlignment));
}

/// The start of the smallest gap among `placed` that holds `bytes`.
static int64_t findBestGap(MutableArrayRef<const Buffer *> placed,
                           int64_t bytes) {
  llvm::sort(placed, [](const Buffer *a, const Buffer *b) {
    return a->offset < b->offset;
  });
  std::optional<int64_t> best;
  int64_t bestSize = INT64_MAX, end = 0;
  for (const Buffer *buffer : placed) {
    int64_t offset = buffer->offset.value_or(0);
    int64_t gap = offset - end;
    if (gap >= bytes && gap < bestSize) {
      best = end;
      bestSize = gap;
    }
    end = std::max(end, offset + buffer->bytes);
  }
  return best.value_or(end);
}

using Lives = llvm::IntervalTree<int64_t, Buffer *>;

/// Gives each buffer an offset, in `order`, and returns the end of the last. A
/// buffer is only compared with those that are live with it.
static int64_t placeInOrder(MutableArrayRef<Buffer> buffers, const Lives &lives,
                            ArrayRef<Buffer *> order) {
  for (Buffer &buffer : buffers)
    buffer.offset.reset();
  int64_t end = 0;
  for (Buffer *buffer : order) {
    SmallVector<const Buffer *> placed;
    for (const auto *earlier : lives.getContaining(buffer->life.first))
      placed.push_back(earlier->value());
    for (const Buffer *later = buffer + 1;
         later != buffers.end() && later->life.first <= buffer->life.last;
         ++later)
      placed.push_back(later);
    llvm::erase_if(placed, [](const Buffer *other) {
      return !other->offset || other->bytes == 0;
    });
    int64_t offset = findBestGap(placed, buffer->bytes);
    buffer->offset = offset;
    end = std::max(end, offset + buffer->bytes);
  }
  return end;
}

static int64_t countMostLiveBytes(ArrayRef<Buffer> buffers) {
  SmallVector<std::pair<int64_t, int64_t>> changes;
  for (const Buffer &buffer : buffers)
    changes.append({{buffer.life.first, buffer.bytes},
                    {buffer.life.last + 1, -buffer.bytes}});
  llvm::sort(changes);
  int64_t live = 0, most = 0;
  for (int64_t change : llvm::make_second_range(changes))
    most = std::max(most, live += change);
  return most;
}

/// The largest buffer goes first. While gaps remain, those that end up above
/// the live bytes go earlier in the next round.
static int64_t place(MutableArrayRef<Buffer> buffers) {
  llvm::stable_sort(buffers, [](const Buffer &a, const Buffer &b) {
    return a.life.first < b.life.first;
  });
  Lives::Allocator allocator;
  Lives lives(allocator);
  SmallVector<Buffer *> order, best;
  for (Buffer &buffer : buffers) {
    lives.insert(buffer.life.first, buffer.life.last, &buffer);
    buffer.priority = static_cast<double>(buffer.bytes);
    order.push_back(&buffer);
  }
  lives.create();

  int64_t enough = countMostLiveBytes(buffers), least = INT64_MAX;
  enough += enough / kLiveBytesPerWastedByte;
  size_t rounds =
      std::clamp<size_t>(kMostPlacements / buffers.size(), 1, kMostRounds);
  for (size_t round = 0; round < rounds; ++round) {
    llvm::stable_sort(order, [](const Buffer *a, const Buffer *b) {
      return a->priority > b->priority;
    });
    int64_t end = placeInOrder(buffers, lives, order);
    if (end <= enough || rounds == 1)
      return end;
    if (end < least)
      std::tie(least, best) = std::pair(end, order);
    for (Buffer &buffer : buffers)
      if (buffer.offset.value_or(0) + buffer.bytes > enough)
        buffer.priority *= kPromotion;
  }
  return placeInOrder(buffers, lives, best);
}

/// `global`, which is null if `name` has none, holds the initial elements.
static void initializeState(OpBuilder &builder, memref::GlobalOp global,
                            FlatSymbolRefAttr name, Value state) {
  Location loc = state.getLoc();
  auto splat = dyn_cast_if_present<SplatElementsAttr>(
      global ? global.getInitialValueAttr() : nullptr);
  if (splat && splat.size() > kMaxStoredSplat) {
    Value element = arith::ConstantOp::create(
        builder, loc, cast<TypedAttr>(splat.getSplatValue<Attribute>()));
    linalg::FillOp::create(builder, loc, element, state);
    return;
  }
  Value from = memref::GetGlobalOp::create(builder, loc, state.getType(), name);
  memref::CopyOp::create(builder, loc, from, state);
}

static void moveIntoArena(func::FuncOp model, MutableArrayRef<Buffer> buffers,
                          int64_t arenaBytes) {
  IRRewriter rewriter(model);
  auto arenaType = MemRefType::get({arenaBytes}, rewriter.getI8Type());
  (void)model.insertArgument(model.getNumArguments(), arenaType, {},
                             model.getLoc());
  auto init = func::FuncOp::create(rewriter, model.getLoc(), kInitFunction,
                                   rewriter.getFunctionType(arenaType, {}));
  auto initBuilder = OpBuilder::atBlockEnd(init.addEntryBlock());

  SymbolTable symbols(model->getParentOp());
  for (Buffer &buffer : buffers) {
    Location loc = buffer.alloc.getLoc();
    MemRefType type = buffer.alloc.getType();
    int64_t offset = buffer.offset.value_or(0);
    if (auto initial = buffer.alloc->getAttrOfType<FlatSymbolRefAttr>(
            QNNDialect::kStateAttr)) {
      initializeState(
          initBuilder, symbols.lookup<memref::GlobalOp>(initial.getValue()),
          initial,
          createView(initBuilder, loc, type, init.getArgument(0), offset));
    }
    rewriter.setInsertionPoint(buffer.alloc);
    rewriter.replaceOp(
        buffer.alloc,
        createView(rewriter, loc, type, model.getArguments().back(), offset));
  }
  func::ReturnOp::create(initBuilder, model.getLoc());
}

namespace {
struct PlanArenaPass : qnn::impl::QNNPlanArenaPassBase<PlanArenaPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    func::FuncOp model = findModel(module);
    if (!model)
      return signalPassFailure();
    if (Operation *init = module.lookupSymbol(kInitFunction)) {
      init->emitError() << "@" << kInitFunction
                        << " exists already; an arena is planned only once";
      return signalPassFailure();
    }
    model.walk([](memref::DeallocOp dealloc) { dealloc.erase(); });

    OpSpans spans = numberOps(model);
    DataLayout layout(module);
    SmallVector<Buffer> buffers;
    WalkResult result = module.walk([&](memref::AllocOp alloc) -> WalkResult {
      if (!model->isAncestor(alloc))
        return alloc.emitError("only the model's own function may allocate");
      FailureOr<int64_t> bytes = getPaddedBytes(alloc, layout);
      if (failed(bytes))
        return WalkResult::interrupt();
      buffers.push_back({alloc, getLife(alloc, spans), *bytes, std::nullopt});
      return WalkResult::advance();
    });
    if (result.wasInterrupted())
      return signalPassFailure();

    int64_t arenaBytes =
        (buffers.empty() ? 0 : place(buffers)) + kernel_abi::kOverreadBytes;
    if (maxArena != 0 && static_cast<uint64_t>(arenaBytes) > maxArena) {
      emitError(module.getLoc())
          << "the arena needs " << arenaBytes << " bytes, but max-arena is "
          << maxArena.getValue();
      return signalPassFailure();
    }
    moveIntoArena(model, buffers, arenaBytes);
    module->setAttr(kArenaBytesAttr,
                    Builder(module).getI64IntegerAttr(arenaBytes));
  }
};
} // namespace
