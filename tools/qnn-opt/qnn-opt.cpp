//===- qnn-opt.cpp - The pass driver --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Mains.h"
#include "QNN/InitAll.h"
#include "QNN/Pipelines/Statistics.h"
#include "QNN/Support/Files.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;

static int fail(const Twine &message) {
  llvm::errs() << "error: " << message << '\n';
  return EXIT_FAILURE;
}

static MlirOptMainConfig getConfig() {
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (llvm::cl::getRegisteredOptions()["mlir-pass-statistics"]
          ->getNumOccurrences() != 0)
    config.setPassPipelineSetupFn([given = config](PassManager &pm) {
      pm.addInstrumentation(qnn::createPassStatistics(llvm::errs()));
      return given.setupPassPipeline(pm);
    });
  return config;
}

int qnn::optMain(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  DialectRegistry registry;
  qnn::registerAllQNNDialects(registry);
  registerAllPasses();
  qnn::registerAllQNNPasses();
  auto [inputPath, outputPath] =
      registerAndParseCLIOptions(argc, argv, "qnn pass driver\n", registry);
  MlirOptMainConfig config = getConfig();

  std::string problem;
  std::unique_ptr<llvm::MemoryBuffer> input =
      config.shouldShowDialects() || config.shouldListPasses()
          ? llvm::MemoryBuffer::getMemBuffer("")
          : openInputFile(inputPath, &problem);
  if (!input)
    return fail(problem);
  // Standard output gets the parts that passed; a file gets all or nothing.
  std::string output;
  llvm::raw_string_ostream stream(output);
  LogicalResult result =
      MlirOptMain(stream, std::move(input), registry, config);
  if (succeeded(result) || outputPath == "-")
    if (llvm::Error error = qnn::writeFiles({{outputPath, output}}))
      return fail(toString(std::move(error)));
  return asMainReturnCode(result);
}
