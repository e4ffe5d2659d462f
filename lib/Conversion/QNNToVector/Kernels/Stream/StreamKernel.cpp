//===- StreamKernel.cpp - Layers that pass rows, not tensors --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Kernels/KernelKind.h"
#include "Schedule.h"

#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

/// Moves the rows that the next step still reads to the front of `buffer`.
static void slide(Kernel &kernel, const StreamedLayer &layer,
                  const Array &buffer) {
  VectorBuilder &b = kernel.getBuilder();
  Array bytes = buffer;
  bytes.element = b.getI8Type();
  int64_t width = kernel.getMachine().getVectorBytes();
  int64_t count = (layer.lead - layer.oldest) * layer.rowBytes;
  // An overshoot lands in the rows that are about to be computed.
  b.loop(0, ceilDiv(count, width), 1, [&](const Index &i) {
    b.store(bytes, i * width,
            b.load(bytes, i * width + layer.rows * layer.rowBytes, width));
  });
}

/// A task is a step. A thread starts a few steps early, and computes again the
/// rows above its own that these depend on.
static void emitStream(Kernel &kernel, ArrayRef<Stage> stages,
                       ArrayRef<StreamedLayer> schedule) {
  VectorBuilder &b = kernel.getBuilder();
  SmallVector<Array> buffers;
  int64_t earlySteps = 0;
  for (auto [stage, layer] : llvm::zip(stages.drop_back(), schedule)) {
    Type element = getSignless(getElementTypeOrSelf(stage.op->getResult(0)));
    buffers.push_back(
        kernel.addScratch(element, layer.getBufferRows() * layer.rowBytes /
                                       getElementBytes(element)));
    earlySteps = std::max(earlySteps, layer.countEarlySteps());
  }

  kernel.setReadsExactly();
  std::pair<Index, Index> share =
      kernel.getShare(ceilDiv(schedule.back().height, schedule.back().rows));
  b.loop(share.first - earlySteps, share.second, 1, [&](const Index &step) {
    for (size_t i : llvm::seq(stages.size())) {
      const StreamedLayer &layer = schedule[i];
      Index top = step * layer.rows + layer.lead;
      Index first =
          b.max(top, b.max(share.first * layer.rows + layer.earliest, 0));
      Index count = b.min(top + layer.rows, layer.height) - first;
      auto compute = [&] {
        Value rows = b.materialize(count);
        b.when(b.isLess(b.like(rows, 0), rows), [&] {
          kernel.restrictTo({first, layer.rows == 1 ? 1 : count, layer.height},
                            [&] { stages[i].plan->emit(kernel); });
        });
      };
      if (i == buffers.size())
        return compute();
      Array buffer = buffers[i];
      slide(kernel, layer, buffer);
      buffer.origin = (step * layer.rows + layer.oldest) *
                      (layer.rowBytes / getElementBytes(buffer.element));
      kernel.keepIn(buffer, stages[i].op->getResult(0), compute);
    }
  });
}

static llvm::Expected<KernelPlan> match(const Layer &layer,
                                        const PlanSettings &) {
  SmallVector<StreamedLayer> schedule =
      scheduleStream(llvm::map_to_vector(layer.stages, std::mem_fn(&Stage::op)),
                     layer.streamedRows);
  double cycles =
      estimateOverhead(schedule, layer.hooks.getMachine().getVectorBytes());
  SmallVector<StringRef> names;
  for (const Stage &stage : layer.stages) {
    cycles += stage.plan->cycles;
    names.push_back(stage.plan->name);
  }
  return KernelPlan{
      "stream " + spell(Sizes::of(layer.op->getResult(0)).dropFront(1)),
      "by " + llvm::itostr(layer.streamedRows) + ": " + llvm::join(names, ", "),
      cycles,
      [=](Kernel &kernel) { emitStream(kernel, layer.stages, schedule); }};
}

const KernelKind tuned::kStreamKind{"stream", "[:rows=N]",
                                    [](const Layer &layer) {
                                      return !layer.stages.empty() &&
                                             layer.streamedRows != 0;
                                    },
                                    match};
