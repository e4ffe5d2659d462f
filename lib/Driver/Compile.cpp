//===- Compile.cpp - From a model to its code -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Driver/Compile.h"

#include "ArenaGoal.h"
#include "QNN/Conversion/ModelToLLVM/Passes.h"
#include "QNN/Driver/Diagnostics.h"
#include "QNN/Driver/Load.h"
#include "QNN/Target/LLVM/CodeGen.h"
#include "QNN/Target/LLVM/Header.h"
#include "QNN/Target/LLVM/Linker.h"
#include "QNN/Target/LLVM/WasmModule.h"
#include "Weights.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace mlir::qnn;

static constexpr unsigned kMaxThreads = 256;
static constexpr int64_t kMostBytesInMemory = 32 << 20;

LogicalResult qnn::checkThreadCount(Location loc, unsigned count) {
  if (count < 1 || count > kMaxThreads)
    return emitError(loc) << "the number of threads must be from 1 to "
                          << kMaxThreads;
  return success();
}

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

/// `inspect` sees the module after each stage, and may end the compilation.
static LogicalResult
runStages(ModuleOp module, const CompileOptions &options, StringRef lastStage,
          function_ref<LogicalResult(StringRef stage)> inspect) {
  // The tuned lowering warns of the target by itself.
  MLIRContext *context = module.getContext();
  if (failed(options.engine == Engine::Tuned
                 ? report(UnknownLoc::get(context), checkOptions(options))
                 : checkOptions(options, context)))
    return failure();
  WeightCollector weights(module, options.freedWeights);
  for (const Stage &stage : getStages(options.engine)) {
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
        failed(verify(module)) || failed(inspect(stage.name)))
      return failure();
    if (options.afterStage)
      options.afterStage(stage.name, module);
    if (stage.name == lastStage)
      break;
  }
  return success();
}

LogicalResult qnn::runStages(ModuleOp module, const CompileOptions &options,
                             StringRef lastStage) {
  return ::runStages(module, options, lastStage,
                     [](StringRef) { return success(); });
}

static LogicalResult describeRegions(ModuleOp module, ModelInfo &info) {
  info.regions.emplace();
  for (func::FuncOp region : getRegions(module)) {
    FailureOr<Signature> signature = getSignature(region);
    if (failed(signature))
      return failure();
    info.regions->push_back({region.getName().str(), std::move(*signature)});
  }
  return success();
}

static LogicalResult checkCompilable(Location loc,
                                     const CompileOptions &options,
                                     const Target &target, Artifact artifact) {
  if (options.engine == Engine::Reference)
    return emitError(loc) << "the reference engine interprets a model, and has "
                             "no code to write";
  if (!isValidModelName(options.name))
    return emitError(loc) << "the name '" << options.name
                          << "' must be a letter, then letters, digits and '_'";
  if (failed(checkThreadCount(loc, getMaxThreads(options))))
    return failure();
  if (!target.triple.isLittleEndian() || target.triple.isArch16Bit())
    return emitError(loc) << "the target '" << target.name
                          << "' is not little-endian with 32 or 64 bits";
  if (artifact == Artifact::SharedLibrary && !target.triple.isOSBinFormatELF())
    return emitError(loc) << "a shared library can only be linked for an ELF "
                             "target; write an object instead";
  if (artifact == Artifact::WasmModule &&
      target.triple.getArch() != llvm::Triple::wasm32)
    return emitError(loc)
           << "a WebAssembly module needs a target such as wasm32-simd, not '"
           << target.name << "'";
  return success();
}

static void readLoweredModel(ModuleOp module, ModelInfo &info) {
  info.arenaBytes =
      module->getAttrOfType<IntegerAttr>(kArenaBytesAttr).getInt();
  if (auto bytes = module->getAttrOfType<IntegerAttr>(kConstantBytesAttr))
    info.constantBytes = bytes.getInt();
  for (auto layer : module->getAttrOfType<ArrayAttr>(kLayersAttr)
                        .getAsRange<DictionaryAttr>())
    info.layers.push_back({layer.getAs<StringAttr>("name").str(),
                           layer.getAs<StringAttr>("kernel").str(),
                           layer.getAs<IntegerAttr>("macs").getInt(),
                           layer.getAs<BoolAttr>("tuned").getValue()});
}

static void warnOfDependencies(Location loc, const CompiledModel &model) {
  std::vector<std::string> symbols =
      llvm::expectedToOptional(getUndefinedSymbols(model.code))
          .value_or(std::vector<std::string>());
  llvm::erase_if(symbols, [](StringRef name) {
    return name.contains("memcpy") || name.contains("memmove") ||
           name.contains("memset") || name == "_GLOBAL_OFFSET_TABLE_" ||
           name == "__stack_pointer" || name == "__indirect_function_table";
  });
  if (!symbols.empty())
    emitWarning(loc) << "the code for '" << model.target.name
                     << "' must be linked with a library that defines "
                     << llvm::join(symbols, ", ");
}

FailureOr<CompiledModel> qnn::compileModel(ModuleOp module,
                                           const CompileOptions &options,
                                           Artifact artifact) {
  Location loc = module.getLoc();
  Location nowhere = UnknownLoc::get(module.getContext());
  CompiledModel model;
  if (failed(report(nowhere, getCodeTarget(options).moveInto(model.target))) ||
      failed(checkCompilable(nowhere, options, model.target, artifact)))
    return failure();
  WeightCollector weights(module, options.freedWeights);
  FailureOr<Signature> signature = getSignature(module);
  auto inspect = [&](StringRef stage) {
    return stage == "offload" && options.callsRegions()
               ? describeRegions(module, model.info)
               : success();
  };
  if (failed(signature) || failed(::runStages(module, options, {}, inspect)))
    return failure();
  model.info.name = options.name;
  model.info.signature = std::move(*signature);
  model.info.maxThreads = getMaxThreads(options);
  readLoweredModel(module, model.info);

  if (options.beforeStage)
    options.beforeStage("codegen");
  CodeKind kind = artifact == Artifact::Assembly ? CodeKind::Assembly
                  : artifact == Artifact::LLVMIR ? CodeKind::LLVMIR
                                                 : CodeKind::Object;
  CodeGenOptions codeGen;
  codeGen.usesFile = model.info.constantBytes > kMostBytesInMemory;
  codeGen.afterTranslation = [&] { weights.freeAll(); };
  codeGen.shouldStop = options.shouldStop;
  codeGen.isForSharedLibrary = artifact == Artifact::SharedLibrary;
  if (failed(report(loc, generateCode(module, model.target, kind, codeGen)
                             .moveInto(model.code))))
    return failure();
  if (kind == CodeKind::Object)
    warnOfDependencies(loc, model);
  std::string soname =
      options.soname.empty() ? options.name + ".so" : options.soname;
  if (artifact == Artifact::SharedLibrary &&
      failed(report(loc,
                    linkObjects({model.code}, {"-shared", "--soname=" + soname})
                        .moveInto(model.code))))
    return failure();
  if (artifact == Artifact::WasmModule &&
      failed(report(
          loc, linkWasmModule(model.code, model.info).moveInto(model.code))))
    return failure();
  if (options.afterStage)
    options.afterStage("codegen", module);
  return model;
}
