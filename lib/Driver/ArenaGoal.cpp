//===- ArenaGoal.cpp - Finds a plan that fits max-arena -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ArenaGoal.h"

#include "QNN/Conversion/ModelToLLVM/Passes.h"

using namespace mlir;
using namespace mlir::qnn;

static constexpr uint64_t kFastest = UINT64_MAX, kSmallest = 1;
static constexpr int kMostAttempts = 4;

/// 0 if the model cannot be lowered, for the real run to report.
static uint64_t measureArena(ModuleOp module, PipelineOptions options,
                             uint64_t goal) {
  ScopedDiagnosticHandler silence(module.getContext(),
                                  [](Diagnostic &) { return success(); });
  options.maxArena = 0;
  options.arenaGoal = goal;
  OwningOpRef<ModuleOp> copy = module.clone();
  auto pm = PassManager::on<ModuleOp>(module.getContext());
  pm.enableVerifier(false);
  buildLoweringPipeline(pm, options);
  buildArenaPipeline(pm, options);
  if (failed(pm.run(*copy)))
    return 0;
  auto bytes = copy.get()->getAttrOfType<IntegerAttr>(kArenaBytesAttr);
  return bytes ? bytes.getInt() : 0;
}

uint64_t qnn::findArenaGoal(ModuleOp module, const PipelineOptions &options) {
  uint64_t limit = options.maxArena;
  uint64_t fastest = measureArena(module, options, kFastest);
  if (fastest <= limit)
    return kFastest;
  uint64_t goal = limit;
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    uint64_t bytes = measureArena(module, options, goal);
    if (bytes <= limit)
      return goal;
    // A small step may well give the same plan again.
    uint64_t step = std::max(bytes - limit, limit / 32) << attempt;
    if (step >= goal)
      break;
    goal -= step;
  }
  return measureArena(module, options, kSmallest) < fastest ? kSmallest
                                                            : kFastest;
}
