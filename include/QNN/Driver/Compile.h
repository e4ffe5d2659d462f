//===- Compile.h - From a model to its code -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DRIVER_COMPILE_H
#define QNN_DRIVER_COMPILE_H

#include "QNN/Pipelines/Pipelines.h"
#include "QNN/Support/ModelInfo.h"
#include "QNN/Support/Target.h"
#include "mlir/IR/BuiltinOps.h"

#include <functional>

namespace mlir::qnn {

enum class Artifact : uint8_t {
  Object,
  SharedLibrary,
  Assembly,
  LLVMIR,
  WasmModule,
  PTX
};

/// Large constants belong to the context, and by default stay as long as it.
enum class FreedWeights : uint8_t {
  None,
  /// Those that compiling makes, once the module no longer uses them.
  Derived,
  /// Also the module's own, which no other module may then share.
  All
};

struct CompileOptions : PipelineOptions {
  /// Called on each stage's pass manager, to add instrumentation.
  std::function<void(PassManager &)> configurePasses;
  /// Called around each stage. The last is "codegen".
  std::function<void(StringRef stage)> beforeStage;
  std::function<void(StringRef stage, ModuleOp)> afterStage;
  /// A shared library's SONAME. The default is `name`, with `.so`.
  std::string soname;
  /// Asked between passes, patterns and functions. Once it says so, it must
  /// keep saying so, and compiling soon fails. The context's action handler is
  /// replaced meanwhile.
  std::function<bool()> shouldStop;
  FreedWeights freedWeights = FreedWeights::None;
  /// Gives a GPU's object kernels for the simulated driver.
  bool simulatesGPU = false;
};

/// What a file with the extension of `path` holds, if that is known.
std::optional<Artifact> findArtifact(StringRef path);

struct CompiledModel {
  ModelInfo info;
  Target target;
  /// The contents of the artifact's file.
  std::string code;
};

LogicalResult checkThreadCount(Location loc, unsigned count);

/// Emits the options' error, or their warnings. `runStages` does so too.
LogicalResult checkOptions(const PipelineOptions &options,
                           MLIRContext *context);

/// Runs the stages of the options' engine on a module from `loadModel`, up to
/// the one named `lastStage` if there is one. Of a target's variants, it takes
/// the first.
LogicalResult runStages(ModuleOp module, const CompileOptions &options,
                        StringRef lastStage = {});

/// Lowers `module`, in place, and compiles it.
FailureOr<CompiledModel> compileModel(ModuleOp module,
                                      const CompileOptions &options,
                                      Artifact artifact = Artifact::Object);

} // namespace mlir::qnn

#endif // QNN_DRIVER_COMPILE_H
