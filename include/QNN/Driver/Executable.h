//===- Executable.h - A model that is ready to run ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DRIVER_EXECUTABLE_H
#define QNN_DRIVER_EXECUTABLE_H

#include "QNN/Driver/Compile.h"

namespace mlir::qnn {

/// A model with its own arena and state. It serves one call at a time, and
/// reports through the context of the module that it was made from.
class Executable {
public:
  virtual ~Executable();

  /// Runs one inference, on dense buffers as the signature describes them.
  virtual LogicalResult run(ArrayRef<const void *> inputs,
                            ArrayRef<void *> outputs) = 0;

  /// The same at given shapes, for which the buffers are dense. Each output has
  /// room for the shape that it gets, which is written to `outputShapes`.
  LogicalResult runShaped(Location loc, ArrayRef<const void *> inputs,
                          ArrayRef<const int64_t *> inputShapes,
                          ArrayRef<void *> outputs,
                          ArrayRef<int64_t *> outputShapes);

  /// Gives a recurrent model its initial state again.
  virtual void reset() = 0;

  /// What each of the info's layers cost in the last run. Empty unless the
  /// model was compiled with `profile`.
  virtual ArrayRef<double> getLayerCosts() const { return {}; }

  /// What the costs count. Only an executable that has "seconds" may be timed.
  virtual StringRef getCostUnit() const { return "seconds"; }

  /// Whether a run starts another process, so that only the layers' costs tell
  /// its time.
  virtual bool runsElsewhere() const { return false; }

  const ModelInfo &getInfo() const { return info; }
  const Signature &getSignature() const { return info.signature; }

protected:
  explicit Executable(ModelInfo info) : info(std::move(info)) {}

  /// For a model that takes shapes, which are within its ranges.
  virtual LogicalResult runInRanges(ArrayRef<const void *> inputs,
                                    ArrayRef<const int64_t *> inputShapes,
                                    ArrayRef<void *> outputs,
                                    ArrayRef<int64_t *> outputShapes) {
    return run(inputs, outputs);
  }
  /// `runInRanges` at the greatest shapes.
  LogicalResult runGreatest(ArrayRef<const void *> inputs,
                            ArrayRef<void *> outputs);

private:
  ModelInfo info;
};

/// Prepares a module from `loadModel` for the options' engine and target, with
/// `maxThreads` threads. Gives null after a diagnostic.
std::unique_ptr<Executable> createExecutable(OwningOpRef<ModuleOp> module,
                                             const CompileOptions &options);

/// Loads an object that was compiled with `options` into this process. If its
/// regions are called, `regions` computes them.
std::unique_ptr<Executable>
createJITExecutable(const CompiledModel &model, const CompileOptions &options,
                    Location loc,
                    std::vector<std::unique_ptr<Executable>> regions = {});

/// Opens the contents of a shared library that `compileModel` has linked.
std::unique_ptr<Executable>
createLibraryExecutable(StringRef library, unsigned threads, Location loc);

/// Interprets a module that has been through the reference engine's stages.
std::unique_ptr<Executable>
createInterpreterExecutable(OwningOpRef<ModuleOp> module, Signature signature);

} // namespace mlir::qnn

#endif // QNN_DRIVER_EXECUTABLE_H
