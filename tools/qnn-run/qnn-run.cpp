//===- qnn-run.cpp - Runs a model -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Inputs.h"
#include "Layers.h"
#include "Mains.h"
#include "QNN/Driver/Diagnostics.h"
#include "QNN/Driver/Executable.h"
#include "QNN/Driver/Load.h"
#include "QNN/Support/Files.h"
#include "Reports.h"
#include "Tool.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::qnn;
namespace cl = llvm::cl;

namespace {
struct Flags {
  explicit Flags(Tool &tool) : tool(tool) {}

  Tool &tool;
  ImportFlags import{tool};
  CompileFlags compile{tool};
  cl::list<std::string> inputs{
      "input", cl::value_desc("[NAME=]FILE"),
      cl::desc("An input as .npy, .pb or .bin, or several as .npz; repeatable"),
      cl::cat(tool.category)};
  cl::opt<bool> sampleInputs{"sample-inputs",
                             cl::desc("Run on fixed pseudo-random inputs"),
                             cl::cat(tool.category)};
  cl::opt<bool> quantizeInputs{
      "quantize-inputs", cl::desc("Quantize float data for quantized inputs"),
      cl::cat(tool.category)};
  cl::opt<std::string> outputDir{
      "output-dir", cl::value_desc("DIR"),
      cl::desc("Write output0.npy, output1.npy, ... instead of a summary"),
      cl::cat(tool.category)};
  cl::opt<std::string> dumpLayers{
      "dump-layers", cl::value_desc("DIR"),
      cl::desc("Write the outputs of every source op, and index.tsv"),
      cl::cat(tool.category)};
  cl::opt<Engine> compareEngine{
      "compare-engine", cl::desc("Compare every layer with another engine's"),
      getEngineValues(), cl::cat(tool.category)};
  cl::opt<std::string> compareTarget{
      "compare-target", cl::value_desc("T"),
      cl::desc("Compare every layer with another target's"),
      cl::cat(tool.category)};
  cl::opt<unsigned> threads{"threads", cl::init(1), cl::value_desc("N"),
                            cl::desc("Threads to use (default: 1)"),
                            cl::cat(tool.category)};
  cl::opt<unsigned> steps{
      "steps", cl::init(1), cl::value_desc("N"),
      cl::desc("Give a recurrent model its inputs N times, and keep the last "
               "outputs"),
      cl::cat(tool.category)};
  cl::opt<bool> benchmark{"benchmark",
                          cl::desc("Report the time per inference"),
                          cl::cat(tool.category)};
  cl::opt<bool> profile{
      "profile",
      cl::desc("Report the time of each layer, or under qemu what it executes"),
      cl::cat(tool.category)};
  cl::opt<unsigned> runs{
      "runs", cl::value_desc("N"),
      cl::desc("How many inferences to time (default: a second's worth)"),
      cl::cat(tool.category)};
};
} // namespace

static LogicalResult writeFolder(Tool &tool, StringRef path,
                                 const Folder &folder) {
  if (std::error_code error = llvm::sys::fs::create_directories(path))
    return emitError(tool.getLocation())
           << "cannot make the folder '" << path << "': " << error.message();
  SmallVector<OutputFile> files;
  for (const auto &[name, contents] : folder)
    files.push_back({(path + "/" + name).str(), contents});
  return report(tool.getLocation(), writeFiles(files));
}

static CompileOptions getCompileOptions(const Flags &flags) {
  CompileOptions options = flags.compile.getOptions();
  options.maxThreads = flags.threads;
  std::optional<Target> target =
      llvm::expectedToOptional(Target::parse(options.target));
  // Only the marks of its layers can time a run in another process.
  options.profile =
      flags.profile || (flags.benchmark && target && target->triple.isWasm());
  return options;
}

static bool isComparing(const Flags &flags) {
  return flags.compareEngine.getNumOccurrences() > 0 ||
         !flags.compareTarget.empty();
}

/// These are runs of their own, because ops whose results are kept do not fuse.
static LogicalResult inspectLayers(Tool &tool, const Flags &flags,
                                   llvm::MemoryBufferRef file,
                                   ImportOptions importOptions,
                                   ArrayRef<HostTensor> inputs,
                                   raw_ostream &os) {
  importOptions.exposeLayers = true;
  OwningOpRef<ModuleOp> module =
      loadModel(file, tool.getContext(), importOptions);
  if (!module)
    return failure();
  CompileOptions options = getCompileOptions(flags);
  auto ours = runLayers(*module, options, inputs, flags.steps);
  if (failed(ours) ||
      (!flags.dumpLayers.empty() &&
       failed(writeFolder(tool, flags.dumpLayers, dumpLayers(*ours)))))
    return failure();
  if (!isComparing(flags))
    return success();

  if (flags.compareEngine.getNumOccurrences() > 0)
    options.engine = flags.compareEngine;
  if (!flags.compareTarget.empty())
    options.target = flags.compareTarget;
  auto theirs = runLayers(*module, options, inputs, flags.steps);
  if (failed(theirs))
    return failure();
  if (std::optional<std::string> where = findFirstDifference(*ours, *theirs))
    return module->emitError() << "the first layer that differs is " << *where;
  os << "all " << ours->size() << " layers agree\n";
  return success();
}

static LogicalResult runAndReport(Tool &tool, const Flags &flags,
                                  const Invocation &invocation,
                                  raw_ostream &os) {
  const Executable &executable = *invocation.executable;
  bool isTimed = executable.getCostUnit() == "seconds";
  if (flags.benchmark && !isTimed)
    return emitError(tool.getLocation())
           << "an emulated target cannot be timed; --profile counts its "
           << executable.getCostUnit();
  if (failed(invocation.run(flags.steps)))
    return failure();
  bool isMeasured = flags.benchmark || flags.profile;
  if (!flags.outputDir.empty()) {
    Folder folder;
    for (size_t index : llvm::seq(invocation.outputs.size()))
      folder.emplace_back(llvm::formatv("output{0}.npy", index),
                          writeNpy(invocation.getOutput(index)));
    if (failed(writeFolder(tool, flags.outputDir, folder)))
      return failure();
  } else if (!isMeasured || !flags.inputs.empty()) {
    for (size_t index : llvm::seq(invocation.outputs.size()))
      printSummary(os, invocation.getOutput(index));
  }
  if (!isMeasured)
    return success();

  // State that grows would run out of room, so each run repeats the last step.
  auto rewind = [&] {
    if (!executable.getSignature().takesShapes)
      return success();
    invocation.executable->reset();
    return invocation.run(flags.steps - 1);
  };
  // Counts are exact, so those of the run above will do.
  auto nothing = [] { return success(); };
  FailureOr<Measurements> measurements =
      isTimed ? measure(executable, flags.runs, rewind,
                        [&] { return invocation.run(); })
              : measure(executable, 1, nothing, nothing);
  if (failed(measurements))
    return failure();
  if (flags.profile)
    printProfile(os, executable, *measurements);
  if (flags.benchmark)
    printTimes(os, *measurements);
  return success();
}

static LogicalResult checkFlags(Location loc, const Flags &flags) {
  if (flags.profile && flags.compile.getOptions().engine == Engine::Reference)
    return emitError(loc) << "--profile needs a compiled engine";
  if (flags.sampleInputs && !flags.inputs.empty())
    return emitError(loc) << "give either --input or --sample-inputs";
  if (flags.steps == 0)
    return emitError(loc) << "--steps must be at least 1";
  return checkThreadCount(loc, flags.threads);
}

static LogicalResult run(Tool &tool, const Flags &flags) {
  if (failed(checkFlags(tool.getLocation(), flags)))
    return failure();
  auto file = flags.import.readModel();
  FailureOr<ImportOptions> options = flags.import.getOptions();
  auto inputs = readInputs(flags.inputs, tool.getContext());
  if (failed(file) || failed(options) || failed(inputs))
    return failure();
  OwningOpRef<ModuleOp> module =
      loadModelFor(*inputs, **file, tool.getContext(), *options);
  if (!module)
    return failure();
  FailureOr<Signature> signature = getSignature(*module);
  if (failed(signature))
    return failure();
  if (flags.inputs.empty() &&
      (flags.sampleInputs || flags.benchmark || flags.profile))
    inputs = makeSampleInputs(signature->inputs);
  else
    inputs = report(module->getLoc(),
                    fitToInputs(std::move(*inputs), signature->inputs,
                                flags.quantizeInputs));
  if (failed(inputs))
    return failure();

  std::string text;
  llvm::raw_string_ostream os(text);
  if ((!flags.dumpLayers.empty() || isComparing(flags)) &&
      failed(inspectLayers(tool, flags, **file, *options, *inputs, os)))
    return failure();
  file->reset();
  CompileOptions compileOptions = getCompileOptions(flags);
  compileOptions.freedWeights = FreedWeights::All;
  Location loc = module->getLoc();
  auto executable = createExecutable(std::move(module), compileOptions);
  if (!executable ||
      failed(
          runAndReport(tool, flags, {std::move(executable), *inputs, loc}, os)))
    return failure();
  return report(tool.getLocation(), writeFiles({{"-", text}}));
}

int qnn::runMain(int argc, char **argv) {
  Tool tool(argc, argv);
  Flags flags(tool);
  tool.parseCommandLine("Runs a TFLite, ONNX or MLIR model\n");
  return failed(run(tool, flags)) ? 1 : 0;
}
