//===- Tool.h - What the command-line tools share -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TOOLS_COMMON_TOOL_H
#define QNN_TOOLS_COMMON_TOOL_H

#include "QNN/Driver/Compile.h"
#include "QNN/Target/Import/ImportOptions.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"

namespace mlir::qnn {

/// A tool's process: its command line, and a context that prints diagnostics.
/// Construct it before any flags.
class Tool {
public:
  Tool(int &argc, char **&argv);

  /// Fills all flags in `category`, or exits.
  void parseCommandLine(StringRef overview);

  MLIRContext *getContext() { return context.get(); }
  /// The place of problems that belong to no file.
  Location getLocation() { return UnknownLoc::get(getContext()); }

  llvm::cl::OptionCategory category{"Options"};
  llvm::cl::OptionCategory debugCategory{"Options for debugging the compiler"};

private:
  llvm::InitLLVM llvm;
  ArrayRef<char *> arguments;
  std::unique_ptr<MLIRContext> context;
};

/// The model's file, and how to import it.
struct ImportFlags {
  explicit ImportFlags(Tool &tool);

  FailureOr<std::unique_ptr<llvm::MemoryBuffer>> readModel() const;
  FailureOr<ImportOptions> getOptions() const;

  Tool &tool;
  llvm::cl::opt<std::string> model;
  llvm::cl::list<std::string> inputShapes;
  llvm::cl::list<std::string> states;
  llvm::cl::opt<bool> useLiteRTRounding;
  llvm::cl::opt<std::string> signature;
  llvm::cl::opt<std::string> tvmRounding;
  llvm::cl::opt<bool> ignoreAccuracyLevel;
  llvm::cl::opt<std::string> lastPosition;
};

class CompileFlags {
public:
  explicit CompileFlags(Tool &tool);

  CompileOptions getOptions() const;

private:
  PipelineOptions values;
  std::vector<std::unique_ptr<llvm::cl::Option>> bound;
  std::string registeredNames;
  llvm::cl::opt<bool> noTables;
  llvm::cl::list<std::string> printAfter;
  llvm::cl::opt<bool> timeStages;
  llvm::cl::opt<bool> verifyEach;
};

} // namespace mlir::qnn

#endif // QNN_TOOLS_COMMON_TOOL_H
