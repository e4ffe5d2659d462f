//===- Executable.cpp - Choosing how to run a model -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Driver/Executable.h"

#include "QNN/Conversion/ModelToLLVM/Passes.h"
#include "QNN/Driver/Diagnostics.h"
#include "QNN/Driver/EmulatedExecutable.h"
#include "QNN/Driver/Load.h"
#include "QNN/Target/CUDA/CUDA.h"
#include "QNN/Target/LLVM/JIT.h"
#include "QNN/Target/Offload/Partitioner.h"
#include "QNN/Target/Qemu/Emulator.h"

using namespace mlir;
using namespace mlir::qnn;

Executable::~Executable() = default;

LogicalResult Executable::runShaped(Location loc, ArrayRef<const void *> inputs,
                                    ArrayRef<const int64_t *> inputShapes,
                                    ArrayRef<void *> outputs,
                                    ArrayRef<int64_t *> outputShapes) {
  const Signature &signature = getSignature();
  if (failed(report(loc, checkInputShapes(signature.inputs, inputShapes))))
    return failure();
  if (signature.takesShapes)
    return runInRanges(inputs, inputShapes, outputs, outputShapes);
  for (auto [output, shape] : llvm::zip_equal(signature.outputs, outputShapes))
    llvm::copy(output.shape, shape);
  return run(inputs, outputs);
}

LogicalResult Executable::runGreatest(ArrayRef<const void *> inputs,
                                      ArrayRef<void *> outputs) {
  std::vector<TensorInfo> results = getSignature().outputs;
  return runInRanges(inputs,
                     llvm::map_to_vector(getSignature().inputs,
                                         [](const TensorInfo &input) {
                                           return input.shape.data();
                                         }),
                     outputs,
                     llvm::map_to_vector(results, [](TensorInfo &output) {
                       return output.shape.data();
                     }));
}

/// Compiles an outlined function as a model of its own, to stand in for the
/// accelerator.
static std::unique_ptr<Executable> createStandIn(func::FuncOp region,
                                                 const CompileOptions &host) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(region.getLoc());
  func::FuncOp model = region.clone();
  model.setName(kModelFunction);
  model.setPublic();
  model->removeAttr(kOffloadTargetAttr);
  module->push_back(model);
  CompileOptions options;
  options.engine = host.engine;
  options.maxThreads = 1;
  options.asWritten = true;
  options.shouldStop = host.shouldStop;
  options.freedWeights = FreedWeights::Derived;
  return createExecutable(std::move(module), options);
}

std::unique_ptr<Executable>
qnn::createExecutable(OwningOpRef<ModuleOp> module,
                      const CompileOptions &options) {
  Location nowhere = UnknownLoc::get(module->getContext());
  FailureOr<Target> target = report(nowhere, getCodeTarget(options));
  if (failed(target))
    return nullptr;

  if (options.engine == Engine::Reference) {
    FailureOr<Signature> signature = getSignature(*module);
    if (failed(signature) || failed(runStages(*module, options)))
      return nullptr;
    return createInterpreterExecutable(std::move(module),
                                       std::move(*signature));
  }

  bool isEmulated = needsEmulator(*target);
  if (failed(report(nowhere, isEmulated
                                 ? findEmulator(*target).takeError()
                                 : checkHostCanRun(target->isGPU()
                                                       ? cuda::getHostTarget()
                                                       : *target))))
    return nullptr;
  if (isEmulated && options.callsRegions()) {
    emitError(nowhere, "code that calls its regions cannot run under qemu; "
                       "--offload-mode=inline can");
    return nullptr;
  }
  std::vector<std::unique_ptr<Executable>> regions;
  CompileOptions watched = options;
  watched.simulatesGPU |= target->isGPU() && !cuda::hasDevice();
  if (watched.simulatesGPU && !options.simulatesGPU)
    emitWarning(nowhere, "there is no NVIDIA GPU here, so the kernels run in a "
                         "simulation on the host");
  watched.afterStage = [&](StringRef stage, ModuleOp lowered) {
    if (stage == "offload" && options.callsRegions())
      for (func::FuncOp region : getRegions(lowered))
        regions.push_back(createStandIn(region, options));
    if (options.afterStage)
      options.afterStage(stage, lowered);
  };
  FailureOr<CompiledModel> model = compileModel(*module, watched);
  if (failed(model) || llvm::is_contained(regions, nullptr))
    return nullptr;
  if (isEmulated)
    return createEmulatedExecutable(*model, options, module->getLoc());
  return createJITExecutable(*model, watched, module->getLoc(),
                             std::move(regions));
}
