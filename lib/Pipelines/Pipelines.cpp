//===- Pipelines.cpp - The stages of compilation --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Pipelines/Pipelines.h"

#include "QNN/Conversion/ModelToLLVM/Passes.h"
#include "QNN/Support/Target.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::qnn;

static void addCleanUp(OpPassManager &pm) {
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
}

void qnn::buildGraphPipeline(OpPassManager &pm,
                             const PipelineOptions &options) {
  addCleanUp(pm);
}

void qnn::buildMathPipeline(OpPassManager &pm, const PipelineOptions &options) {
}

void qnn::buildLoweringPipeline(OpPassManager &pm,
                                const PipelineOptions &options) {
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
  // Whoever takes the options has reported an unknown target.
  std::optional<Target> target =
      llvm::expectedToOptional(Target::parse(options.target));
  unsigned indexBitwidth = target && target->triple.isArch32Bit() ? 32 : 64;
  pm.addPass(createQNNExpandCopiesPass());
  pm.addPass(createConvertLinalgToLoopsPass());
  pm.addPass(createQNNPackConstantsPass({indexBitwidth}));
  pm.addPass(createConvertModelToLLVMPass({indexBitwidth}));
  pm.addPass(createQNNEmitEntryPointsPass(
      {options.name, indexBitwidth, options.profile}));
}

static constexpr Stage kStages[] = {
    {"graph", "Fold QDQ patterns and constants, and put channels last",
     buildGraphPipeline},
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
    return {engine,    target,        name,       maxThreads, literalQDQ,
            roundBias, strictInteger, formTables, profile};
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
    if (llvm::Error error = Target::parse(options.target).takeError())
      return fail(llvm::toString(std::move(error)));
    for (const Stage &stage : stages)
      stage.build(pm, options.get());
    return success();
  };
  registerPassPipeline(name, summary, build,
                       [](function_ref<void(const detail::PassOptions &)> show) {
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
