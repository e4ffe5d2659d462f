//===- qnn-translate.cpp - From a model's file to MLIR --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Mains.h"
#include "QNN/Driver/Diagnostics.h"
#include "QNN/Driver/Load.h"
#include "QNN/Support/Files.h"
#include "Tool.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/AsmState.h"

using namespace mlir;
using namespace mlir::qnn;
namespace cl = llvm::cl;

namespace {
struct Flags {
  explicit Flags(Tool &tool) : tool(tool) {}

  Tool &tool;
  ImportFlags import{tool};
  cl::opt<ModelFormat> format{
      cl::desc("The format, which is otherwise told by content:"),
      cl::values(clEnumValN(ModelFormat::TFLite, "import-tflite", "TFLite"),
                 clEnumValN(ModelFormat::ONNX, "import-onnx", "ONNX")),
      cl::cat(tool.category)};
  cl::opt<std::string> output{"o", cl::init("-"), cl::value_desc("FILE"),
                              cl::desc("Where to write the MLIR"),
                              cl::cat(tool.category)};
  cl::opt<bool> emitBytecode{"emit-bytecode", cl::desc("Write MLIR bytecode"),
                             cl::cat(tool.category)};
  cl::opt<bool> exposeLayers{"expose-layers",
                             cl::desc("Also return every source op's outputs"),
                             cl::cat(tool.category)};
};
} // namespace

static LogicalResult translate(Tool &tool, const Flags &flags) {
  auto file = flags.import.readModel();
  FailureOr<ImportOptions> options = flags.import.getOptions();
  if (failed(file) || failed(options))
    return failure();
  options->exposeLayers = flags.exposeLayers;
  std::optional<ModelFormat> format;
  if (flags.format.getNumOccurrences() > 0)
    format = flags.format;
  OwningOpRef<ModuleOp> module =
      loadModel(**file, tool.getContext(), *options, format);
  if (!module)
    return failure();

  std::string contents;
  llvm::raw_string_ostream os(contents);
  if (!flags.emitBytecode)
    module->print(os, OpPrintingFlags().assumeVerified());
  else if (failed(writeBytecodeToFile(*module, os)))
    return failure();
  return report(tool.getLocation(), writeFiles({{flags.output, contents}}));
}

int qnn::translateMain(int argc, char **argv) {
  Tool tool(argc, argv);
  Flags flags(tool);
  registerAsmPrinterCLOptions();
  tool.parseCommandLine(
      "Imports a TFLite or ONNX model into the qnn dialect\n");
  return failed(translate(tool, flags)) ? 1 : 0;
}
