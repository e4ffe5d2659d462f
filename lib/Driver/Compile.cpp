//===- Compile.cpp - From a model to its code -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Driver/Compile.h"

#include "QNN/Conversion/ModelToLLVM/Passes.h"
#include "QNN/Driver/Diagnostics.h"
#include "QNN/Driver/Load.h"
#include "QNN/Target/CUDA/CUDA.h"
#include "QNN/Target/LLVM/CodeGen.h"
#include "QNN/Target/LLVM/Dispatch.h"
#include "QNN/Target/LLVM/Header.h"
#include "QNN/Target/LLVM/SharedLibrary.h"
#include "QNN/Target/LLVM/WasmModule.h"
#include "Stages.h"
#include "Weights.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Path.h"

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

std::optional<Artifact> qnn::findArtifact(StringRef path) {
  return llvm::StringSwitch<std::optional<Artifact>>(
             llvm::sys::path::extension(path).lower())
      .Cases({".o", ".obj"}, Artifact::Object)
      .Case(".so", Artifact::SharedLibrary)
      .Case(".wasm", Artifact::WasmModule)
      .Case(".ptx", Artifact::PTX)
      .Case(".s", Artifact::Assembly)
      .Case(".ll", Artifact::LLVMIR)
      .Default(std::nullopt);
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
  if (artifact == Artifact::SharedLibrary &&
      !target.triple.isOSBinFormatELF() && !target.isGPU())
    return emitError(loc) << "a shared library can only be linked for an ELF "
                             "target; write an object instead";
  if (artifact == Artifact::WasmModule &&
      target.triple.getArch() != llvm::Triple::wasm32)
    return emitError(loc)
           << "a WebAssembly module needs a target such as wasm32-simd, not '"
           << target.name << "'";
  if (artifact == Artifact::PTX && !target.isGPU())
    return emitError(loc) << "PTX needs a target such as cuda-sm80, not '"
                          << target.name << "'";
  if (options.profile && !target.variants.empty())
    return emitError(loc)
           << "each variant has layers of its own, so profile one of "
           << llvm::join(target.variants, ", ");
  return success();
}

/// Makes `info` hold for `module` too, if it has seen other variants.
static void readLoweredModel(ModuleOp module, ModelInfo &info) {
  for (auto [name, field] : {std::pair(kArenaBytesAttr, &info.arenaBytes),
                             {kConstantBytesAttr, &info.constantBytes}})
    if (auto bytes = module->getAttrOfType<IntegerAttr>(name))
      *field = std::max(*field, bytes.getInt());
  info.layers.clear();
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
  // Every program of the platform has the latter ones.
  llvm::erase_if(symbols, [](StringRef name) {
    return name.contains("memcpy") || name.contains("memmove") ||
           name.contains("memset") ||
           llvm::is_contained({"_GLOBAL_OFFSET_TABLE_", "__stack_pointer",
                               "__indirect_function_table", "_bzero",
                               "___bzero", "__chkstk", "_fltused", "dlopen",
                               "dlsym"},
                              name);
  });
  if (!symbols.empty())
    emitWarning(loc) << "the code for '" << model.target.name
                     << "' must be linked with a library that defines "
                     << llvm::join(symbols, ", ");
}

namespace {
class Compilation {
public:
  Compilation(ModuleOp module, const CompileOptions &options, Artifact artifact,
              CompiledModel &model)
      : module(module), options(options), artifact(artifact), model(model),
        weights(module, options.freedWeights) {}

  LogicalResult lower();
  llvm::Error generate();
  llvm::Error link();

private:
  Description describe() const {
    return {model.info, model.target.name,
            options.profile || options.callsRegions()};
  }
  Target getProcessor() const {
    return model.target.isGPU() ? cuda::getHostTarget() : model.target;
  }

  ModuleOp module;
  const CompileOptions &options;
  Artifact artifact;
  CompiledModel &model;
  WeightCollector weights;
  /// One for each variant. The last is `module`, and the others are `copies`.
  SmallVector<CodePart, 0> parts;
  SmallVector<OwningOpRef<ModuleOp>> copies;
};
} // namespace

LogicalResult Compilation::lower() {
  auto inspect = [&](StringRef stage) {
    return stage == "offload" && options.callsRegions()
               ? describeRegions(module, model.info)
               : success();
  };
  ArrayRef<Stage> common = getStages(Engine::Reference),
                  all = getStages(options.engine);
  ArrayRef<std::string> variants = model.target.variants;
  CompileOptions own = options;
  if (variants.empty()) {
    if (model.target.isGPU())
      own.name = getPartName(options.name, 0);
    parts.push_back({module, getProcessor()});
    return runSomeStages(module, own, all, inspect);
  }
  if (failed(runSomeStages(module, options, common, inspect)))
    return failure();
  for (auto [number, variant] : llvm::enumerate(variants)) {
    bool isLast = number + 1 == variants.size();
    own.target = variant;
    own.name = getPartName(options.name, number);
    // The copies share the module's own weights.
    own.freedWeights = std::min(options.freedWeights, FreedWeights::Derived);
    parts.push_back({isLast ? module : *copies.emplace_back(module.clone()),
                     llvm::cantFail(Target::parse(variant))});
    if (failed(runSomeStages(parts.back().module, own,
                             all.drop_front(common.size()))))
      return failure();
  }
  return success();
}

llvm::Error Compilation::generate() {
  for (const CodePart &part : llvm::reverse(parts))
    readLoweredModel(part.module, model.info);
  CodeGenOptions codeGen;
  codeGen.usesFile = model.info.constantBytes > kMostBytesInMemory;
  codeGen.afterTranslation = [&] { weights.freeAll(); };
  codeGen.shouldStop = options.shouldStop;
  codeGen.isForSharedLibrary = artifact == Artifact::SharedLibrary;
  if (artifact == Artifact::PTX)
    return cuda::generatePTX(module, model.target, codeGen)
        .moveInto(model.code);

  std::function<void(llvm::Module &)> addRuntime;
  if (model.target.isGPU())
    if (llvm::Error error =
            cuda::prepareRuntime(module, model.target, model.info, codeGen,
                                 {options.simulatesGPU, options.profile})
                .moveInto(addRuntime))
      return error;
  codeGen.finish = [&](llvm::Module &code) {
    if (addRuntime)
      addRuntime(code);
    if (!model.target.variants.empty())
      addVariantChoice(code, model.info, model.target);
    addProcessorCheck(code, options.name, model.target);
    if (artifact == Artifact::SharedLibrary)
      addDescription(code, describe());
  };
  CodeKind kind = artifact == Artifact::Assembly ? CodeKind::Assembly
                  : artifact == Artifact::LLVMIR ? CodeKind::LLVMIR
                                                 : CodeKind::Object;
  if (llvm::Error error = generateCode(parts, getProcessor(), kind, codeGen)
                              .moveInto(model.code))
    return error;
  if (kind == CodeKind::Object)
    warnOfDependencies(module.getLoc(), model);
  return llvm::Error::success();
}

llvm::Error Compilation::link() {
  if (artifact == Artifact::WasmModule)
    return linkWasmModule(model.code, describe()).moveInto(model.code);
  if (artifact != Artifact::SharedLibrary)
    return llvm::Error::success();
  return linkSharedLibrary(model.code, model.target,
                           options.soname.empty() ? options.name + ".so"
                                                  : options.soname)
      .moveInto(model.code);
}

FailureOr<CompiledModel> qnn::compileModel(ModuleOp module,
                                           const CompileOptions &options,
                                           Artifact artifact) {
  Location nowhere = UnknownLoc::get(module.getContext());
  CompiledModel model;
  if (failed(report(nowhere, getCodeTarget(options).moveInto(model.target))) ||
      failed(checkCompilable(nowhere, options, model.target, artifact)))
    return failure();
  Compilation compilation(module, options, artifact, model);
  FailureOr<Signature> signature = getSignature(module);
  if (failed(signature) || failed(compilation.lower()))
    return failure();
  model.info.name = options.name;
  model.info.signature = std::move(*signature);
  model.info.maxThreads = getMaxThreads(options);

  if (options.beforeStage)
    options.beforeStage("codegen");
  if (failed(report(module.getLoc(), compilation.generate())) ||
      failed(report(module.getLoc(), compilation.link())))
    return failure();
  if (options.afterStage)
    options.afterStage("codegen", module);
  return model;
}
