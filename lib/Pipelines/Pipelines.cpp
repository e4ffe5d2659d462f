//===- Pipelines.cpp - The stages of compilation --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Pipelines/Pipelines.h"

#include "QNN/Conversion/ModelToLLVM/Passes.h"
#include "QNN/Conversion/QNNToGPU/Passes.h"
#include "QNN/Conversion/QNNToLinalg/Passes.h"
#include "QNN/Conversion/QNNToVector/Passes.h"
#include "QNN/Conversion/QuantToQNN/Passes.h"
#include "QNN/Conversion/TosaToQNN/Passes.h"
#include "QNN/Dialect/QNN/Transforms/Checks/Passes.h"
#include "QNN/Dialect/QNN/Transforms/Expansion/Passes.h"
#include "QNN/Dialect/QNN/Transforms/Fusion/Passes.h"
#include "QNN/Dialect/QNN/Transforms/Graph/Passes.h"
#include "QNN/InitAll.h"
#include "QNN/Support/TargetRegistry.h"
#include "QNN/Target/Offload/Passes.h"
#include "QNN/Target/Offload/Registry.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::qnn;

static void addCleanUp(OpPassManager &pm) {
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
}

static std::optional<OutlineOffloadedPassOptions>
getOffload(const PipelineOptions &options) {
  registerAllQNNAccelerators();
  if (!options.offload.empty())
    return {{options.offload, options.offloadOptions}};
  if (options.ethosN)
    return {{"ethos-n", *options.ethosN}};
  return std::nullopt;
}

llvm::Error qnn::checkOptions(const PipelineOptions &options) {
  llvm::Expected<Target> target = Target::parse(options.target);
  if (!target)
    return target.takeError();
  if (options.emulateDot && !getDefinition(*target).canEmulateDot)
    return llvm::createStringError("the target '" + target->name +
                                   "' has no --emulate-dot");
  if (!options.callsRegions() && options.offloadMode != "inline")
    return llvm::createStringError("the offload mode is inline or call, not '" +
                                   options.offloadMode + "'");
  if (options.callsRegions() && !getOffload(options))
    return llvm::createStringError("--offload-mode=call needs --offload=NAME");
  if (target->isGPU() && !target->triple.isArch64Bit())
    return llvm::createStringError(
        "code for a GPU needs 64-bit addresses, as cuda-sm80 has");
  if (options.callsRegions() && target->isGPU())
    return llvm::createStringError(
        "code for a GPU cannot call regions; --offload-mode=inline takes them");
  if (auto offload = getOffload(options))
    return configureOffload(offload->accelerator, offload->settings)
        .takeError();
  return llvm::Error::success();
}

llvm::Expected<Target> qnn::getCodeTarget(const PipelineOptions &options) {
  return Target::parse(options.emulateDot ? "host" : options.target);
}

unsigned qnn::getMaxThreads(const PipelineOptions &options) {
  if (options.maxThreads != 0)
    return options.maxThreads;
  Target target = llvm::cantFail(getCodeTarget(options));
  return target.isBareMetal() || target.isGPU() ? 1 : 4;
}

void qnn::buildInlinePipeline(OpPassManager &pm,
                              const PipelineOptions &options) {
  // By default the inliner would canonicalize too.
  pm.addPass(createInlinerPass({}, [](OpPassManager &) {}));
  pm.addPass(createConvertQuantToQNNPass());
  pm.addPass(createLowerTosaPass());
  pm.addPass(createResolveSizesPass({/*check=*/true}));
}

void qnn::buildGraphPipeline(OpPassManager &pm,
                             const PipelineOptions &options) {
  if (options.asWritten)
    return;
  pm.addPass(createConvertQuantToQNNPass());

  addCleanUp(pm);
  pm.addPass(createFoldQDQPass(
      {options.literalQDQ ? QDQScope::Exact : QDQScope::QDQModels,
       options.roundBias, options.remarks, options.strictInteger}));
  // After the folding, which would change the bits of what linalg spells out.
  pm.addPass(createRaiseLinalgPass());
  pm.addPass(createResolveSizesPass());
  pm.addPass(createFoldConstantsPass());
  pm.addPass(createNormalizeLayoutPass());
  pm.addPass(createResolveSizesPass());
  addCleanUp(pm);
  pm.addPass(createCheckAccumulatorsPass());
}

void qnn::buildOffloadPipeline(OpPassManager &pm,
                               const PipelineOptions &options) {
  if (auto offload = getOffload(options))
    pm.addPass(createOutlineOffloadedPass(*offload));
}

void qnn::buildMathPipeline(OpPassManager &pm, const PipelineOptions &options) {
  if (getOffload(options) && !options.callsRegions()) {
    pm.addPass(createInlineOffloadedPass());
    pm.addPass(createCSEPass());
  }
  // Softmax is about to go, and only the tuned engine gains by attention.
  if (options.engine == Engine::Tuned)
    pm.addPass(createFormAttentionPass());
  pm.addPass(createQNNApproximateMathPass());
}

void qnn::buildLoweringPipeline(OpPassManager &pm,
                                const PipelineOptions &options) {
  std::optional<Target> target =
      llvm::expectedToOptional(Target::parse(options.target));
  bool isTuned = options.engine == Engine::Tuned;
  bool isGPU = target && target->isGPU();
  if (options.callsRegions())
    pm.addPass(createQNNDeclareRegionsPass());
  if (options.formTables)
    pm.addPass(createFormTablesPass());
  if (isTuned && !isGPU)
    pm.addPass(createQNNCheapenPass(
        {target && getDefinition(*target).emulatesFloats}));
  pm.addPass(createQNNExpandPass({options.formTables}));
  pm.addPass(createResolveSizesPass());
  pm.addPass(createFoldConstantsPass());
  addCleanUp(pm);
  if (isTuned && isGPU) {
    pm.addPass(
        createConvertQNNToGPUPass({options.formTables, options.remarks}));
  } else if (isTuned) {
    pm.addPass(createQNNFusePass());
    pm.addPass(createConvertQNNToVectorPass(
        {options.target, options.remarks, options.emulateDot,
         options.forceKernel, options.arenaGoal.value_or(options.maxArena),
         getMaxThreads(options)}));
  }
  ConvertQNNToLinalgPassOptions portable;
  portable.useTables = options.formTables;
  pm.addPass(createConvertQNNToLinalgPass(portable));
  pm.addPass(createQNNStripSignednessPass());
  pm.addPass(createCSEPass());
}

void qnn::buildArenaPipeline(OpPassManager &pm,
                             const PipelineOptions &options) {
  pm.addPass(createConvertElementwiseToLinalgPass());
  pm.addPass(createResolveSizesPass());
  pm.addPass(createQNNFuseLinalgPass());
  pm.addPass(createQNNBufferizePass());
  pm.addPass(createQNNBindBuffersPass());
  pm.addPass(createQNNBindSizesPass());
  pm.addPass(createQNNOutlineLayersPass());
  QNNReserveScratchPassOptions scratch;
  scratch.maxThreads = getMaxThreads(options);
  pm.addPass(createQNNReserveScratchPass(scratch));
  pm.addPass(createQNNPlanArenaPass({options.maxArena}));
}

void qnn::buildLLVMPipeline(OpPassManager &pm, const PipelineOptions &options) {
  // A smaller constant is not worth the slack and alignment of its own array.
  constexpr uint64_t kFewestSharedBytes = 4096;
  Target target = llvm::cantFail(getCodeTarget(options));
  unsigned indexBitwidth = target.triple.getArchPointerBitWidth();
  pm.addPass(target.isGPU() ? createQNNLaunchLoopsPass()
                            : createQNNExpandCopiesPass());
  pm.addPass(createConvertLinalgToLoopsPass());
  pm.addPass(createQNNPackConstantsPass(
      {indexBitwidth, target.isVariant ? kFewestSharedBytes : 0}));
  if (target.isGPU())
    pm.addPass(createQNNBindDevicePass());
  pm.addPass(createConvertModelToLLVMPass({indexBitwidth}));
  pm.addPass(createQNNEmitEntryPointsPass(
      {options.name, indexBitwidth, options.profile}));
}

static constexpr Stage kStages[] = {
    {"inline", "Inline every call, and replace TOSA ops", buildInlinePipeline},
    {"graph", "Fold QDQ patterns and constants, and put channels last",
     buildGraphPipeline},
    {"offload", "Outline the regions that an accelerator accepts",
     buildOffloadPipeline},
    {"math", "Fix the bits of float functions", buildMathPipeline},
    {"lowering", "Lower qnn ops to kernels and linalg", buildLoweringPipeline},
    {"arena", "Bufferize a model into one arena", buildArenaPipeline},
    {"llvm", "Lower a bufferized model to LLVM, with the C interface",
     buildLLVMPipeline}};

ArrayRef<Stage> qnn::getStages(Engine engine) {
  return ArrayRef(kStages).take_until([&](const Stage &stage) {
    return engine == Engine::Reference && stage.build == buildLoweringPipeline;
  });
}

namespace {
/// `PipelineOptions` as pipeline text spells them.
struct TextOptions : PassPipelineOptions<TextOptions> {
  TextOptions() {
    values.forEach([&](auto &field, const OptionInfo &info) {
      using Typed = Option<std::decay_t<decltype(field)>>;
      bound.push_back(
          info.bind(std::make_unique<Typed>(*this, info.name), field));
    });
    ethosN.setCallback([&](bool on) { values.offload = on ? "ethos-n" : ""; });
  }

  PipelineOptions values;
  std::vector<std::unique_ptr<llvm::cl::Option>> bound;
  Option<bool> ethosN{*this, "ethos-n",
                      llvm::cl::desc("Short for offload=ethos-n")};
};
} // namespace

static void registerStages(StringRef name, StringRef summary,
                           ArrayRef<Stage> stages) {
  auto build = [stages](OpPassManager &pm, StringRef text,
                        function_ref<LogicalResult(const Twine &)> fail) {
    TextOptions options;
    std::string errors;
    llvm::raw_string_ostream stream(errors);
    if (failed(options.parseFromString(text, stream)))
      return fail(errors);
    if (options.values.engine == Engine::Reference)
      return fail("the reference engine has no pipeline");
    if (llvm::Error error = checkOptions(options.values))
      return fail(llvm::toString(std::move(error)));
    for (const Stage &stage : stages)
      stage.build(pm, options.values);
    return success();
  };
  registerPassPipeline(
      name, summary, build,
      [](function_ref<void(const mlir::detail::PassOptions &)> show) {
        show(TextOptions());
      });
}

void qnn::registerQNNPipelines() {
  for (const Stage &stage : kStages)
    registerStages(("qnn-" + stage.name + "-pipeline").str(), stage.summary,
                   stage);
  registerStages("qnn-pipeline", "Run every stage, down to the LLVM dialect",
                 kStages);
}
