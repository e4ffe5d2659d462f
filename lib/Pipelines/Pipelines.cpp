//===- Pipelines.cpp - The stages of compilation --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Pipelines/Pipelines.h"

#include "QNN/Conversion/ModelToLLVM/Passes.h"
#include "QNN/Conversion/QNNToLinalg/Passes.h"
#include "QNN/Conversion/QNNToVector/Passes.h"
#include "QNN/Conversion/QuantToQNN/Passes.h"
#include "QNN/Dialect/QNN/Transforms/Checks/Passes.h"
#include "QNN/Dialect/QNN/Transforms/Expansion/Passes.h"
#include "QNN/Dialect/QNN/Transforms/Fusion/Passes.h"
#include "QNN/Dialect/QNN/Transforms/Graph/Passes.h"
#include "QNN/Target/EthosN/Passes.h"
#include "QNN/Target/Offload/Passes.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::qnn;

static void addCleanUp(OpPassManager &pm) {
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
}

static llvm::Expected<std::unique_ptr<Pass>> createOutliner(StringRef options) {
  std::unique_ptr<Pass> pass = createOutlineEthosNPass();
  std::string problem;
  if (succeeded(pass->initializeOptions(options, [&](const Twine &message) {
        problem = message.str();
        return failure();
      })))
    return pass;
  return llvm::createStringError("bad offload options '" + options +
                                 "': " + StringRef(problem).trim());
}

llvm::Error qnn::checkOptions(const PipelineOptions &options) {
  llvm::Expected<Target> target = Target::parse(options.target);
  if (!target)
    return target.takeError();
  if (options.emulateDot && !target->triple.isX86())
    return llvm::createStringError("--emulate-dot is for x86-64 targets");
  return options.ethosN ? createOutliner(*options.ethosN).takeError()
                        : llvm::Error::success();
}

llvm::Expected<Target> qnn::getCodeTarget(const PipelineOptions &options) {
  return Target::parse(options.emulateDot ? "host" : options.target);
}

void qnn::buildInlinePipeline(OpPassManager &pm,
                              const PipelineOptions &options) {
  // By default the inliner would canonicalize too.
  pm.addPass(createInlinerPass({}, [](OpPassManager &) {}));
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
  pm.addPass(createFoldConstantsPass());
  pm.addPass(createNormalizeLayoutPass());
  addCleanUp(pm);
  pm.addPass(createCheckAccumulatorsPass());
}

void qnn::buildOffloadPipeline(OpPassManager &pm,
                               const PipelineOptions &options) {
  if (options.ethosN)
    pm.addPass(llvm::cantFail(createOutliner(*options.ethosN)));
}

void qnn::buildMathPipeline(OpPassManager &pm, const PipelineOptions &options) {
  if (options.ethosN) {
    pm.addPass(createInlineOffloadedPass());
    pm.addPass(createCSEPass());
  }
  pm.addPass(createQNNApproximateMathPass());
}

void qnn::buildLoweringPipeline(OpPassManager &pm,
                                const PipelineOptions &options) {
  bool isTuned = options.engine == Engine::Tuned;
  if (options.formTables)
    pm.addPass(createFormTablesPass());
  if (isTuned)
    pm.addPass(createQNNCheapenPass());
  pm.addPass(createQNNExpandPass({options.formTables}));
  pm.addPass(createFoldConstantsPass());
  addCleanUp(pm);
  if (isTuned) {
    pm.addPass(createQNNFusePass());
    pm.addPass(createConvertQNNToVectorPass(
        {options.target, options.remarks, options.emulateDot}));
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
  pm.addPass(createQNNFuseLinalgPass());
  pm.addPass(createQNNBufferizePass());
  pm.addPass(createQNNBindBuffersPass());
  pm.addPass(createQNNOutlineLayersPass());
  QNNReserveScratchPassOptions scratch;
  scratch.maxThreads = options.maxThreads;
  pm.addPass(createQNNReserveScratchPass(scratch));
  pm.addPass(createQNNPlanArenaPass());
}

void qnn::buildLLVMPipeline(OpPassManager &pm, const PipelineOptions &options) {
  unsigned indexBitwidth =
      llvm::cantFail(getCodeTarget(options)).triple.getArchPointerBitWidth();
  pm.addPass(createQNNExpandCopiesPass());
  pm.addPass(createConvertLinalgToLoopsPass());
  pm.addPass(createQNNPackConstantsPass({indexBitwidth}));
  pm.addPass(createConvertModelToLLVMPass({indexBitwidth}));
  pm.addPass(createQNNEmitEntryPointsPass(
      {options.name, indexBitwidth, options.profile}));
}

static constexpr Stage kStages[] = {
    {"inline", "Inline every call", buildInlinePipeline},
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
  PipelineOptions get() const {
    PipelineOptions options;
    options.engine = engine;
    options.target = target;
    options.name = name;
    options.maxThreads = maxThreads;
    options.literalQDQ = literalQDQ;
    options.roundBias = roundBias;
    options.strictInteger = strictInteger;
    options.formTables = formTables;
    options.profile = profile;
    options.remarks = remarks;
    if (ethosN)
      options.ethosN = offloadOptions;
    return options;
  }

  using Desc = llvm::cl::desc;
  PipelineOptions defaults;
  Option<Engine> engine{
      *this, "engine", Desc("How to lower qnn ops"),
      llvm::cl::init(defaults.engine),
      llvm::cl::values(clEnumValN(Engine::Tuned, "tuned", "Target's kernels"),
                       clEnumValN(Engine::Linalg, "linalg", "Linalg alone"))};
  Option<std::string> target{*this, "target", Desc("What to compile for"),
                             llvm::cl::init(defaults.target)};
  Option<std::string> name{*this, "name", Desc("The prefix of the C symbols"),
                           llvm::cl::init(defaults.name)};
  Option<unsigned> maxThreads{*this, "max-threads",
                              Desc("The most threads to have scratch for"),
                              llvm::cl::init(defaults.maxThreads)};
  Option<bool> literalQDQ{*this, "literal-qdq",
                          Desc("Keep QDQ patterns in float")};
  Option<bool> roundBias{*this, "round-bias",
                         Desc("Round float biases into the accumulator")};
  Option<bool> strictInteger{*this, "strict-integer",
                             Desc("Make an op left in float an error")};
  Option<bool> formTables{*this, "tables", Desc("Form lookup tables"),
                          llvm::cl::init(defaults.formTables)};
  Option<bool> profile{*this, "profile", Desc("Call a hook before each layer")};
  Option<bool> remarks{*this, "remarks",
                       Desc("Say why an op is in float or slow")};
  Option<bool> ethosN{*this, "ethos-n", Desc("Offload to an Ethos-N78")};
  Option<std::string> offloadOptions{*this, "offload-options",
                                     Desc("The options of the outlining pass")};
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
    if (llvm::Error error = checkOptions(options.get()))
      return fail(llvm::toString(std::move(error)));
    for (const Stage &stage : stages)
      stage.build(pm, options.get());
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
