//===- Stages.cpp - Runs some of the stages -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Stages.h"

#include "ArenaGoal.h"
#include "QNN/Driver/Diagnostics.h"
#include "Weights.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace mlir::qnn;

LogicalResult qnn::checkOptions(const PipelineOptions &options,
                                MLIRContext *context) {
  Location nowhere = UnknownLoc::get(context);
  if (failed(report(nowhere, checkOptions(options))))
    return failure();
  if (auto warning =
          llvm::cantFail(Target::parse(options.target)).findMisspelling())
    emitWarning(nowhere, *warning);
  return success();
}

static LogicalResult runUnlessStopped(PassManager &pm, ModuleOp module,
                                      const CompileOptions &options) {
  if (!options.shouldStop)
    return pm.run(module);
  MLIRContext *context = module.getContext();
  context->registerActionHandler(
      [&](function_ref<void()> work, const tracing::Action &) {
        if (!options.shouldStop())
          work();
      });
  LogicalResult result = pm.run(module);
  context->registerActionHandler(nullptr);
  return options.shouldStop()
             ? emitError(module.getLoc(), "compiling was stopped")
             : result;
}

LogicalResult
qnn::runSomeStages(ModuleOp module, const CompileOptions &options,
                   ArrayRef<Stage> stages,
                   function_ref<LogicalResult(StringRef stage)> inspect) {
  // The tuned lowering warns of the target by itself.
  MLIRContext *context = module.getContext();
  if (failed(options.engine == Engine::Tuned
                 ? report(UnknownLoc::get(context), checkOptions(options))
                 : checkOptions(options, context)))
    return failure();
  WeightCollector weights(module, options.freedWeights);
  for (const Stage &stage : stages) {
    if (options.beforeStage)
      options.beforeStage(stage.name);
    auto pm = PassManager::on<ModuleOp>(module.getContext());
    // Kernels are large: verifying them after every pass would be most of the
    // time that MLIR takes.
    pm.enableVerifier(stage.build != buildArenaPipeline &&
                      stage.build != buildLLVMPipeline);
    PipelineOptions own = options;
    if (stage.build == buildLoweringPipeline &&
        options.engine == Engine::Tuned && options.maxArena != 0)
      own.arenaGoal = findArenaGoal(module, options);
    stage.build(pm, own);
    weights.instrument(pm);
    if (options.configurePasses)
      options.configurePasses(pm);
    if (failed(runUnlessStopped(pm, module, options)) ||
        failed(verify(module)) || (inspect && failed(inspect(stage.name))))
      return failure();
    if (options.afterStage)
      options.afterStage(stage.name, module);
  }
  return success();
}

LogicalResult qnn::runStages(ModuleOp module, const CompileOptions &options,
                             StringRef lastStage) {
  ArrayRef<Stage> stages = getStages(options.engine);
  size_t before = stages
                      .take_until([&](const Stage &stage) {
                        return stage.name == lastStage;
                      })
                      .size();
  CompileOptions own = options;
  if (auto target = llvm::expectedToOptional(Target::parse(options.target));
      target && !target->variants.empty())
    own.target = target->variants.front();
  return runSomeStages(module, own, stages.take_front(before + 1));
}
