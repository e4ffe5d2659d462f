//===- qnn-compile.cpp - From a model to an object ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Mains.h"
#include "QNN/Driver/Diagnostics.h"
#include "QNN/Driver/Load.h"
#include "QNN/Driver/Summary.h"
#include "QNN/Support/Files.h"
#include "QNN/Target/LLVM/Header.h"
#include "Tool.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::qnn;
namespace cl = llvm::cl;

namespace {
struct Flags {
  explicit Flags(Tool &tool) : tool(tool) {}

  Tool &tool;
  ImportFlags import{tool};
  CompileFlags compile{tool};
  cl::opt<std::string> output{
      "o", cl::value_desc("NAME.o|NAME.so"),
      cl::desc("The object or shared library; NAME.h is written beside it"),
      cl::cat(tool.category)};
  cl::opt<std::string> name{
      "name", cl::value_desc("NAME"),
      cl::desc("The prefix of the C symbols (default: from -o)"),
      cl::cat(tool.category)};
  cl::opt<unsigned> maxThreads{
      "max-threads", cl::value_desc("N"),
      cl::desc("The most threads that the arena has scratch for (default: 4, "
               "or 1 without an operating system)"),
      cl::cat(tool.category)};
  cl::opt<Artifact> emit{
      "emit", cl::desc("What to write (default: by the extension of -o)"),
      cl::values(clEnumValN(Artifact::Object, "object", ".o"),
                 clEnumValN(Artifact::SharedLibrary, "shared", ".so"),
                 clEnumValN(Artifact::WasmModule, "wasm", ".wasm"),
                 clEnumValN(Artifact::PTX, "ptx", ".ptx, a GPU's kernels"),
                 clEnumValN(Artifact::Assembly, "asm", ".s"),
                 clEnumValN(Artifact::LLVMIR, "llvm", ".ll, optimized")),
      cl::cat(tool.category)};
  cl::opt<bool> summary{
      "summary",
      cl::desc(
          "Print how each layer is computed, and why; -o is then optional"),
      cl::cat(tool.category)};
  cl::opt<bool> profile{
      "profile",
      cl::desc("Take a qnn_profiled_threads, and call its hook before each "
               "layer"),
      cl::cat(tool.debugCategory)};
  cl::opt<std::string> stopAfter{
      "stop-after-stage", cl::value_desc("STAGE"),
      cl::desc(
          "Write the MLIR after graph, offload, math, lowering, arena or llvm"),
      cl::cat(tool.category)};
};
} // namespace

static std::optional<Artifact> chooseArtifact(const Flags &flags) {
  if (flags.emit.getNumOccurrences() > 0)
    return flags.emit;
  return findArtifact(flags.output);
}

static LogicalResult write(Tool &tool, const Flags &flags, Artifact artifact,
                           const CompiledModel &model) {
  SmallVector<OutputFile> files = {
      {flags.output, model.code, artifact == Artifact::SharedLibrary}};
  std::string header = generateHeader(model.info);
  bool isStream =
      flags.output == "-" || (llvm::sys::fs::exists(flags.output) &&
                              !llvm::sys::fs::is_regular_file(flags.output));
  if (!isStream &&
      (artifact == Artifact::Object || artifact == Artifact::SharedLibrary)) {
    SmallString<128> path(flags.output);
    llvm::sys::path::replace_extension(path, "h");
    if (path == flags.output)
      return emitError(tool.getLocation()) << "-o names the header's own file";
    files.push_back({path.str().str(), header});
  }
  for (const OutputFile &file : files)
    if (llvm::sys::fs::equivalent(file.path, flags.import.model))
      return emitError(tool.getLocation())
             << "writing '" << file.path << "' would replace the model";
  return report(tool.getLocation(), writeFiles(files));
}

static LogicalResult writeStage(Tool &tool, const Flags &flags, ModuleOp module,
                                const CompileOptions &options) {
  if (llvm::none_of(getStages(options.engine), [&](const Stage &stage) {
        return stage.name == flags.stopAfter;
      }))
    return emitError(tool.getLocation())
           << "this engine has no stage '" << flags.stopAfter << "'";
  if (failed(runStages(module, options, flags.stopAfter)))
    return failure();
  std::string text;
  llvm::raw_string_ostream os(text);
  module.print(os, OpPrintingFlags().assumeVerified());
  return report(tool.getLocation(), writeFiles({{flags.output, text}}));
}

static LogicalResult compile(Tool &tool, const Flags &flags) {
  std::optional<Artifact> artifact = chooseArtifact(flags);
  if (flags.output.empty() && !flags.summary)
    return emitError(tool.getLocation())
           << "give -o NAME.o, -o NAME.so or --summary";
  if (!flags.output.empty() && !artifact && flags.stopAfter.empty())
    return emitError(tool.getLocation())
           << "-o must end in .o, .so, .wasm, .ptx, .s or .ll, unless --emit "
              "says what to write";
  if (flags.maxThreads.getNumOccurrences() > 0 &&
      failed(checkThreadCount(tool.getLocation(), flags.maxThreads)))
    return failure();
  auto file = flags.import.readModel();
  FailureOr<ImportOptions> importOptions = flags.import.getOptions();
  if (failed(file) || failed(importOptions))
    return failure();
  OwningOpRef<ModuleOp> module =
      loadModel(**file, tool.getContext(), *importOptions);
  if (!module)
    return failure();

  file->reset();

  CompileOptions options = flags.compile.getOptions();
  if (artifact == Artifact::WasmModule && options.target == "host")
    options.target = "wasm32-simd";
  if (artifact == Artifact::PTX && options.target == "host")
    options.target = "cuda-sm80";
  options.freedWeights = FreedWeights::Derived;
  options.maxThreads = flags.maxThreads;
  options.profile = flags.profile;
  options.name = flags.name.getNumOccurrences() > 0
                     ? flags.name.getValue()
                     : makeModelName(llvm::sys::path::stem(flags.output));
  if (flags.output != "-")
    options.soname = llvm::sys::path::filename(flags.output);
  if (flags.summary) {
    FailureOr<ModelSummary> summary = summarizeModel(*module, options);
    if (failed(summary) ||
        failed(
            report(tool.getLocation(), writeFiles({{"-", summary->format()}}))))
      return failure();
  }
  if (flags.output.empty())
    return success();
  options.freedWeights = FreedWeights::All;
  if (!artifact || !flags.stopAfter.empty())
    return writeStage(tool, flags, *module, options);
  FailureOr<CompiledModel> model = compileModel(*module, options, *artifact);
  return failed(model) ? failure() : write(tool, flags, *artifact, *model);
}

int qnn::compileMain(int argc, char **argv) {
  Tool tool(argc, argv);
  Flags flags(tool);
  tool.parseCommandLine(
      "Compiles a TFLite, ONNX or MLIR model to an object and a C header\n");
  return failed(compile(tool, flags)) ? 1 : 0;
}
