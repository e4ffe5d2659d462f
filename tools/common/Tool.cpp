//===- Tool.cpp - What the command-line tools share -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tool.h"

#include "QNN/Driver/Diagnostics.h"
#include "QNN/Driver/Load.h"
#include "QNN/InitAll.h"
#include "QNN/Support/Files.h"
#include "QNN/Support/TargetRegistry.h"
#include "QNN/Target/Offload/Registry.h"
#include "mlir/IR/AsmState.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Signals.h"

#include <chrono>
#include <csignal>
#include <cstdio>

using namespace mlir;
using namespace mlir::qnn;
namespace cl = llvm::cl;

[[noreturn]] static void exitOutOfMemory(void *, const char *, bool) {
  (void)std::fputs("error: out of memory\n", stderr);
  llvm::sys::RunInterruptHandlers();
  std::_Exit(1);
}

/// Replaces the line of progress on a terminal. An empty `text` erases it.
static void showProgress(const Twine &text) {
  if (llvm::errs().has_colors())
    llvm::errs() << "\r\033[K" << text;
}

Tool::Tool(int &argc, char **&argv)
    : llvm(argc, argv, /*InstallPipeSignalExitHandler=*/false),
      arguments(argv, argc), context(createContext()) {
  llvm::install_bad_alloc_error_handler(exitOutOfMemory);
  // A write that fails is then an error like any other.
  (void)std::signal(SIGPIPE, SIG_IGN);
  (void)std::signal(SIGXFSZ, SIG_IGN);
  // libLLVM has an option of this name, for link-time optimization.
  if (cl::Option *taken = cl::getRegisteredOptions().lookup("threads"))
    taken->removeArgument();
  context->getDiagEngine().registerHandler([](Diagnostic &diagnostic) {
    showProgress("");
    llvm::errs() << formatDiagnostic(diagnostic);
  });
}

void Tool::parseCommandLine(StringRef overview) {
  cl::SetVersionPrinter([](raw_ostream &os) {
    os << "qnn-mlir " QNN_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
  });
  cl::HideUnrelatedOptions({&category, &debugCategory});
  cl::ParseCommandLineOptions(static_cast<int>(arguments.size()),
                              arguments.data(), overview);
}

ImportFlags::ImportFlags(Tool &tool)
    : tool(tool), model(cl::Positional, cl::Required, cl::desc("MODEL"),
                        cl::cat(tool.category)),
      inputShapes("input-shape", cl::value_desc("[NAME=]1x3x224x224"),
                  cl::desc("Bind an input's symbolic dimensions, to sizes or "
                           "to ranges such as 1..512; repeatable"),
                  cl::cat(tool.category)),
      states("state", cl::value_desc("INPUT=OUTPUT"),
             cl::desc("Feed an output to an input of the next run; * matches "
                      "the same text in both; repeatable"),
             cl::cat(tool.category)),
      useLiteRTRounding("litert-rounding",
                        cl::desc("Round as LiteRT 2.4 does, not as "
                                 "TensorFlow 2.19"),
                        cl::cat(tool.category)),
      signature(
          "signature", cl::value_desc("NAME"),
          cl::desc("Take this signature of a TFLite model, and its names"),
          cl::cat(tool.category)),
      tvmRounding("tvm-rounding", cl::value_desc("MODE"),
                  cl::desc("Compute as TVM 0.19 did: upward or tonearest, with "
                           "_f32 or _f64 for a float compute_dtype"),
                  cl::cat(tool.category)),
      ignoreAccuracyLevel(
          "ignore-accuracy-level",
          cl::desc(
              "Multiply in float where MatMulNBits allows 8-bit activations"),
          cl::cat(tool.category)),
      lastPosition("last-position", cl::value_desc("OUTPUT"),
                   cl::desc("Compute only the last position of this output, "
                            "such as a decoder's logits"),
                   cl::cat(tool.category)) {}

FailureOr<std::unique_ptr<llvm::MemoryBuffer>> ImportFlags::readModel() const {
  return report(tool.getLocation(), readFile(model));
}

static std::optional<InputShape> parseInputShape(StringRef text) {
  InputShape input;
  if (text.contains('=')) {
    input.name = text.rsplit('=').first;
    text = text.rsplit('=').second;
  }
  while (!text.empty()) {
    int64_t &size = input.shape.emplace_back();
    if (text.consumeInteger(10, size) || size < 0)
      return std::nullopt;
    int64_t least = input.least.emplace_back(size);
    if (text.consume_front("..") &&
        (text.consumeInteger(10, size) || size < least))
      return std::nullopt;
    if (!text.empty() && (text.size() == 1 || !(text.consume_front("x") ||
                                                text.consume_front(","))))
      return std::nullopt;
  }
  return input;
}

FailureOr<ImportOptions> ImportFlags::getOptions() const {
  ImportOptions options;
  options.useLiteRTRounding = useLiteRTRounding;
  options.signature = signature;
  options.tvmRounding = tvmRounding;
  options.ignoreAccuracyLevel = ignoreAccuracyLevel;
  options.lastPosition = lastPosition;
  for (StringRef text : inputShapes) {
    std::optional<InputShape> input = parseInputShape(text);
    if (!input)
      return emitError(tool.getLocation())
             << "--input-shape takes sizes such as 1x3x224x224 or "
                "NAME=1..8x128, not '"
             << text << "'";
    options.inputShapes.push_back(std::move(*input));
  }
  for (StringRef text : states) {
    auto [input, output] = text.split('=');
    if (input.empty() || output.empty())
      return emitError(tool.getLocation())
             << "--state takes INPUT=OUTPUT, not '" << text << "'";
    options.states.push_back({input.str(), output.str()});
  }
  return options;
}

CompileFlags::CompileFlags(Tool &tool)
    : noTables("no-tables", cl::desc("Form no lookup tables"),
               cl::cat(tool.category)),
      printAfter("print-after-stage", cl::CommaSeparated,
                 cl::value_desc("all|STAGE,..."),
                 cl::desc("Print the IR after graph, offload, math, lowering, "
                          "arena or llvm"),
                 cl::cat(tool.debugCategory)),
      timeStages("time-stages", cl::desc("Report the time of each stage"),
                 cl::cat(tool.debugCategory)),
      verifyEach("verify-each-pass", cl::desc("Verify the IR after every pass"),
                 cl::cat(tool.debugCategory)) {
  values.forEach([&](auto &field, const OptionInfo &info) {
    using Typed = cl::opt<std::decay_t<decltype(field)>>;
    cl::cat category(info.flag == OptionInfo::Common ? tool.category
                                                     : tool.debugCategory);
    if (info.flag != OptionInfo::PerTool)
      bound.push_back(
          info.bind(std::make_unique<Typed>(info.name, category), field));
  });
  registerAllQNNAccelerators();
  registeredNames =
      "\nTargets: " + llvm::join(getTargetNames(), ", ") +
      "\nAccelerators: " + llvm::join(getAcceleratorNames(), ", ") + "\n";
  cl::extrahelp help(registeredNames);
  // --mlir-print-ir-after-all, --mlir-timing and so on; see --help-hidden.
  registerAsmPrinterCLOptions();
  registerPassManagerCLOptions();
  registerDefaultTimingManagerCLOptions();
}

static void printModule(StringRef stage, ModuleOp module) {
  constexpr int64_t kMaxElements = 64, kMaxResourceChars = 256;
  llvm::raw_fd_ostream os(fileno(stderr), /*shouldClose=*/false);
  os << "// ----- After the " << stage << " stage\n";
  module.print(os, OpPrintingFlags()
                       .elideLargeElementsAttrs(kMaxElements)
                       .elideLargeResourceString(kMaxResourceChars));
  os << '\n';
}

CompileOptions CompileFlags::getOptions() const {
  CompileOptions options;
  static_cast<PipelineOptions &>(options) = values;
  options.formTables = !noTables;
  // Options alone are for the first accelerator.
  if (options.offload.empty() && !options.offloadOptions.empty())
    options.offload = getAcceleratorNames().front();
  options.configurePasses = [this](PassManager &pm) {
    (void)applyPassManagerCLOptions(pm);
    applyDefaultTimingPassManagerCLOptions(pm);
    if (verifyEach)
      pm.enableVerifier();
  };
  options.beforeStage = [](StringRef stage) {
    ArrayRef<Stage> stages = getStages(Engine::Tuned);
    auto done =
        llvm::find_if(stages,
                      [&](const Stage &other) { return other.name == stage; }) -
        stages.begin();
    showProgress(llvm::formatv("Compiling, stage {0} of {1}: {2}", done + 1,
                               stages.size() + 1, stage));
  };
  using Clock = std::chrono::steady_clock;
  options.afterStage = [this, start = Clock::now()](StringRef stage,
                                                    ModuleOp module) mutable {
    std::chrono::duration<double> elapsed = Clock::now() - start;
    showProgress("");
    if (timeStages)
      llvm::errs() << llvm::formatv("{0,8:f3} s  {1}\n", elapsed.count(),
                                    stage);
    if (stage != "codegen" && (llvm::is_contained(printAfter, stage) ||
                               llvm::is_contained(printAfter, "all")))
      printModule(stage, module);
    start = Clock::now();
  };
  return options;
}
