//===- RowKernels.cpp - Reductions of rows, alone and in chains -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Kernels/RowReduction.h"

#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

/// What a chain passes on should not leave the second cache.
static constexpr int64_t kMostKeptElements = 32 << 10;

const KernelKind tuned::kReductionKind{
    "reduction", "",
    [](const Layer &layer) {
      auto op = dyn_cast_if_present<linalg::LinalgOp>(layer.op);
      return op && op.getNumReductionLoops() != 0;
    },
    [](const Layer &layer, const PlanSettings &) -> llvm::Expected<KernelPlan> {
      llvm::Expected<RowReduction> found =
          RowReduction::describe(layer.op, layer);
      if (!found)
        return found.takeError();
      return KernelPlan{
          "row reduction " + spell({found->rows, found->length}), "",
          found->cycles, [reduction = *found](Kernel &kernel) {
            kernel.forEachRange(
                {{reduction.rows, kernel.getMachine().lanes}},
                [&](ArrayRef<Index> at) { reduction.emit(kernel, at[0]); });
          }};
    }};

namespace {
/// Takes one register's lanes of rows through all stages.
struct Chain {
  /// Whether `stage` has one result for each row, and not a whole row.
  bool isStatistic(const Stage &stage) const {
    return !stage.epilogue ||
           stage.epilogue->getShape().sizes.getProduct() == rows;
  }
  void emitRows(Kernel &kernel, Epilogue &epilogue, const Index &first) const;
  void emit(Kernel &kernel) const;

  ArrayRef<Stage> stages;
  Size rows, length;
  DenseMap<Operation *, RowReduction> reductions =
      DenseMap<Operation *, RowReduction>();
};
} // namespace

void Chain::emitRows(Kernel &kernel, Epilogue &epilogue,
                     const Index &first) const {
  VectorBuilder &b = kernel.getBuilder();
  int64_t count = kernel.getMachine().lanes;
  int64_t lanes =
      std::clamp(ceilPowerOf2(length.getGreatest()), count, 4 * count);
  int64_t valid = std::min(lanes, length.getGreatest());
  // The epilogue may take several of these rows for one.
  const ResultShape &shape = epilogue.getShape();
  Size joined =
      shape.sizes.takeBack(shape.channelDimensions).dropBack(1).getProduct();
  b.loop(0, b.min(count, rows), 1, [&](const Index &i) {
    Index row = first + i, own = b.div(row, joined);
    Index start = b.rem(row, joined) * length;
    b.loop(0, length.ceilDiv(valid), 1, [&](const Index &piece) {
      Index column = b.placePiece(piece, valid, length);
      epilogue.emit(Segment{row * length + column, own, start + column, lanes,
                            valid, getLimit(column, valid, length)});
    });
  });
}

void Chain::emit(Kernel &kernel) const {
  int64_t count = kernel.getMachine().lanes;
  kernel.forEachRange({{rows, count}}, [&](ArrayRef<Index> at) {
    const Index &row = at[0];
    for (const Stage &stage : stages.drop_back()) {
      Size width = isStatistic(stage) ? 1 : length;
      auto emitStage = [&] {
        if (!stage.epilogue)
          reductions.at(stage.op).emit(kernel, row);
        else if (isStatistic(stage))
          stage.epilogue->emit(
              Segment{row, 0, row, count, count, getLimit(row, count, rows)});
        else
          emitRows(kernel, *stage.epilogue, row);
      };
      Value result = stage.op->getResult(0);
      Array kept = kernel.addScratch(getSignless(getElementTypeOrSelf(result)),
                                     count * width.getGreatest());
      kept.origin = row * width;
      kernel.keepIn(kept, result, emitStage);
    }
    emitRows(kernel, *stages.back().epilogue, row);
  });
}

static llvm::Expected<KernelPlan> matchChain(const Layer &layer,
                                             const PlanSettings &) {
  const Machine &machine = layer.hooks.getMachine();
  const Sizes &sizes = layer.stages.back().epilogue->getShape().sizes;
  Chain chain{layer.stages, sizes.dropBack(1).getProduct(), sizes.back()};
  if (chain.length.getGreatest() * machine.lanes > kMostKeptElements)
    return refuse("its rows are too long to keep in a cache");
  double cycles = 0;
  for (const Stage &stage : layer.stages) {
    if (!stage.epilogue) {
      auto reduction = RowReduction::describe(stage.op, layer);
      if (!reduction)
        return reduction.takeError();
      chain.reductions.try_emplace(stage.op, *reduction);
      cycles += reduction->cycles;
      continue;
    }
    const ResultShape &shape = stage.epilogue->getShape();
    if (chain.isStatistic(stage) && shape.getRows() != 1)
      return refuse("a statistic has an operand that is broadcast");
    cycles += real(shape.sizes.getProduct().ceilDiv(machine.lanes)) *
              stage.epilogue->countInstructions() / machine.opsPerCycle;
  }
  return KernelPlan{"row chain " + spell({chain.rows, chain.length}),
                    std::to_string(layer.stages.size()) + " stages", cycles,
                    [chain](Kernel &kernel) { chain.emit(kernel); }};
}

const KernelKind tuned::kChainKind{"chain", "",
                                   [](const Layer &layer) {
                                     return !layer.stages.empty() &&
                                            layer.streamedRows == 0;
                                   },
                                   matchChain};
