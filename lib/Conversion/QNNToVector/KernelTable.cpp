//===- KernelTable.cpp - Chooses among the kinds of kernel ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "KernelTable.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::qnn::tuned;

/// Of two plans that cost the same, the earlier kind's wins. To save memory, it
/// wins whatever they cost.
static constexpr const KernelKind *kKinds[] = {
    &kTapsKind,      &kDirectKind, &kDepthwiseKind,   &kMatrixKind,
    &kWinogradKind,  &kPoolKind,   &kElementwiseKind, &kReductionKind,
    &kTransposeKind, &kBlocksKind, &kBlockRowsKind,   &kAttentionKind,
    &kChainKind,     &kStreamKind, &kGatherKind};

static bool parseCount(StringRef text, int64_t &count) {
  return llvm::to_integer(text, count, 10) && count > 0;
}

static bool parseSetting(StringRef key, StringRef value,
                         PlanSettings &settings) {
  if (key == "tile")
    return parseCount(value.split('x').first, settings.tileRows) &&
           parseCount(value.split('x').second, settings.tileChannels);
  if (key == "patch")
    return parseCount(value, settings.patchSize);
  if (key == "rows")
    return parseCount(value, settings.rows);
  settings.dot = value;
  return !value.empty();
}

llvm::Expected<KernelTable> KernelTable::create(StringRef forced) {
  KernelTable table;
  if (forced.empty())
    return table;
  SmallVector<StringRef> parts(llvm::split(forced, ':'));
  SmallVector<StringRef> names;
  for (const KernelKind *kind : kKinds)
    if (names.emplace_back(kind->name) == parts.front())
      table.forcedKind = kind;
  if (!table.forcedKind)
    return refuse("force-kernel: unknown kind '" + parts.front() +
                  "'; the kinds are " + llvm::join(names, ", "));
  StringRef known = table.forcedKind->settings;
  for (StringRef setting : llvm::drop_begin(parts)) {
    auto [key, value] = setting.split('=');
    if (!known.contains((":" + key + "=").str()) ||
        !parseSetting(key, value, table.settings))
      return refuse("force-kernel: expected " + parts.front() + known +
                    ", but got '" + setting + "'");
  }
  table.unmetReason = "none is of the sort that it is for";
  return table;
}

Choice KernelTable::choose(const Layer &layer) {
  Choice choice;
  if (forcedKind && forcedKind->covers(layer)) {
    std::string reason =
        toString(forcedKind->match(layer, settings).moveInto(choice.plan));
    if (!unmetReason.empty())
      unmetReason = reason;
    if (choice.plan)
      return choice;
    choice.refusals.emplace_back("forced", reason);
  }
  for (const KernelKind *kind : kKinds) {
    if (!kind->covers(layer))
      continue;
    llvm::Expected<KernelPlan> plan = kind->match(layer, {});
    if (!plan)
      choice.refusals.emplace_back(kind->name, toString(plan.takeError()));
    else if (!choice.plan || plan->cycles < choice.plan->cycles)
      choice.plan = std::move(*plan);
    if (choice.plan && layer.hooks.getMachine().savesMemory)
      break;
  }
  return choice;
}
