//===- Streams.cpp - Chooses the layers that pass rows --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Streams.h"

#include "Kernels/Stream/Schedule.h"
#include "LiveBytes.h"
#include "QNN/Conversion/Common/KernelABI.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

/// A stream is one function, and LLVM's time grows faster than its length.
static constexpr size_t kMostLayers = 12;
static constexpr int64_t kRowsPerStep[] = {1, 2, 4, 8};
/// What a machine that saves memory gives for it unasked.
static constexpr double kAcceptedSlowdown = 1.02;

namespace {
/// One way to compute the ops from `first` up to some last one.
struct Option {
  size_t first;
  /// 0 for an op on its own.
  int64_t rows;
  double cycles;
  int64_t bytes;
};

/// The fastest options that cover a block, for each op that ends one.
struct Selection {
  SmallVector<const Option *> chosen;
  double cycles;
};

class OptionLister {
public:
  OptionLister(const StreamSearch &search, Block &block);

  ArrayRef<Operation *> getOps() const { return ops; }
  SmallVector<Option> list(size_t last);

private:
  std::optional<LayerCost> estimate(Operation *op, int64_t rows);
  Option createOption(size_t first, size_t last, int64_t rows,
                      const LayerCost &cost) const;
  std::optional<Option> tryStream(size_t first, size_t last, int64_t rows);

  const StreamSearch &search;
  SmallVector<Footprint> footprints;
  SmallVector<Operation *> ops;
  DenseMap<std::pair<Operation *, int64_t>, std::optional<LayerCost>> costs;
};
} // namespace

OptionLister::OptionLister(const StreamSearch &search, Block &block)
    : search(search) {
  footprints = estimateFootprints(block, search.sizes, [&](Operation *op) {
    auto fused = dyn_cast<FusedOp>(op);
    return fused && fused.getAnchor() &&
           !estimate(op, 0).value_or(LayerCost()).readsExactly;
  });
  ops = llvm::map_to_vector(footprints, std::mem_fn(&Footprint::op));
}

std::optional<LayerCost> OptionLister::estimate(Operation *op, int64_t rows) {
  auto [entry, isNew] = costs.try_emplace({op, rows});
  if (auto fused = dyn_cast<FusedOp>(op); fused && isNew)
    entry->second = search.estimate(fused, rows);
  return entry->second;
}

Option OptionLister::createOption(size_t first, size_t last, int64_t rows,
                                  const LayerCost &cost) const {
  int64_t bytes = footprints[first].earlier + footprints[last].results +
                  search.threads * cost.scratchBytes +
                  kernel_abi::kOverreadBytes + 2 * kernel_abi::kAlignment;
  for (size_t i = first; i <= last; ++i)
    bytes += footprints[i].inputs;
  return {first, rows, cost.cycles, bytes};
}

std::optional<Option> OptionLister::tryStream(size_t first, size_t last,
                                              int64_t rows) {
  ArrayRef<Operation *> layers = getOps().slice(first, last + 1 - first);
  SmallVector<StreamedLayer> schedule = scheduleStream(layers, rows);
  if (schedule.empty())
    return std::nullopt;
  LayerCost total{estimateOverhead(schedule, search.machine.getVectorBytes())};
  for (auto [op, layer] : llvm::zip_equal(layers, schedule)) {
    std::optional<LayerCost> own = estimate(op, layer.rows);
    if (!own)
      return std::nullopt;
    total.cycles += own->cycles;
    total.scratchBytes = std::max(total.scratchBytes, own->scratchBytes);
  }
  total.scratchBytes += countBufferBytes(schedule);
  return createOption(first, last, rows, total);
}

SmallVector<Option> OptionLister::list(size_t last) {
  SmallVector<Option> options{createOption(
      last, last, 0, estimate(ops[last], 0).value_or(LayerCost()))};
  ArrayRef<int64_t> steps = kRowsPerStep;
  if (search.forced && search.forced->rows != 0)
    steps = search.forced->rows;
  for (size_t length = 1; length <= std::min(last + 1, kMostLayers); ++length) {
    size_t first = last + 1 - length;
    if (!canStream(ops[first], search.machine.getVectorBytes()))
      break;
    for (int64_t rows : steps)
      if (std::optional<Option> option = tryStream(first, last, rows))
        options.push_back(*option);
  }
  if (search.forced)
    for (Option &option : options)
      option.cycles = option.rows == 0 ? 2 : 1;
  return options;
}

static Selection select(ArrayRef<SmallVector<Option>> options, int64_t limit) {
  SmallVector<double> cycles(options.size() + 1, INFINITY);
  SmallVector<const Option *> chosen(options.size());
  cycles.front() = 0;
  for (size_t last = 0; last < options.size(); ++last) {
    for (const Option &option : options[last]) {
      double total = cycles[option.first] + option.cycles;
      if (option.bytes <= limit && total < cycles[last + 1]) {
        cycles[last + 1] = total;
        chosen[last] = &option;
      }
    }
  }
  return {chosen, cycles.back()};
}

/// The least limit that costs next to nothing.
static int64_t findCheapLimit(ArrayRef<SmallVector<Option>> options) {
  SmallVector<int64_t> limits{INT64_MAX};
  for (ArrayRef<Option> ending : options)
    for (const Option &option : ending)
      limits.push_back(option.bytes);
  llvm::sort(limits);
  double accepted = kAcceptedSlowdown * select(options, INT64_MAX).cycles;
  return *llvm::partition_point(limits, [&](int64_t limit) {
    return select(options, limit).cycles > accepted;
  });
}

SmallVector<Stream> StreamSearch::run(Block &block) const {
  bool isUnasked = arenaBytes == 0 && machine.savesMemory && !forced;
  if (!forced && !isUnasked && (arenaBytes == 0 || arenaBytes == INT64_MAX))
    return {};
  OptionLister lister(*this, block);
  size_t count = lister.getOps().size();
  SmallVector<SmallVector<Option>> options;
  // For each number of ops from the block's start, the best that they allow.
  SmallVector<int64_t> bytes{0};
  for (size_t last = 0; last < count; ++last) {
    int64_t least = INT64_MAX;
    for (const Option &option : options.emplace_back(lister.list(last)))
      least = std::min(least, std::max(bytes[option.first], option.bytes));
    bytes.push_back(least);
  }

  int64_t limit = isUnasked         ? findCheapLimit(options)
                  : arenaBytes == 0 ? INT64_MAX
                                    : std::max(arenaBytes, bytes.back());
  SmallVector<const Option *> chosen = select(options, limit).chosen;

  SmallVector<Stream> streams;
  for (size_t end = count; end > 0; end = chosen[end - 1]->first)
    if (const Option &option = *chosen[end - 1]; option.rows != 0)
      streams.push_back(
          {llvm::to_vector(
               lister.getOps().take_front(end).drop_front(option.first)),
           option.rows});
  return streams;
}
