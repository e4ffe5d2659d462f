//===- JITExecutable.cpp - Compiled code in this process ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Conversion/Common/KernelABI.h"
#include "QNN/Driver/Diagnostics.h"
#include "QNN/Driver/Executable.h"
#include "QNN/Runtime/qnn_thread_pool.h"
#include "QNN/Target/CUDA/CUDA.h"
#include "QNN/Target/LLVM/JIT.h"
#include "QNN/Target/LLVM/SharedLibrary.h"

#include <chrono>
#include <unistd.h>

using namespace mlir;
using namespace mlir::qnn;

namespace {
using Regions = std::vector<std::unique_ptr<Executable>>;
using Arena = std::unique_ptr<void, void (*)(void *)>;

/// A forked child has none of its parent's threads. It leaves their pool, which
/// it could neither use nor stop, and starts its own.
class Pool {
public:
  explicit Pool(unsigned size) : size(static_cast<int32_t>(size)) {}
  Pool(const Pool &) = delete;
  Pool &operator=(const Pool &) = delete;
  ~Pool() {
    if (owner == getpid())
      qnn_thread_pool_destroy(pool);
  }

  /// Null if the threads cannot be started.
  qnn_thread_pool *get() {
    if (!pool || (size > 1 && owner != getpid())) {
      pool = qnn_thread_pool_create(size);
      owner = getpid();
    }
    return pool;
  }

private:
  int32_t size;
  pid_t owner = 0;
  qnn_thread_pool *pool = nullptr;
};

double readSeconds() {
  return std::chrono::duration<double>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

/// Charges what passes between two calls of `enter` to the first one's layer.
struct Profiler {
  static constexpr int32_t kNoLayer = -1;

  static void enter(void *profiler, int32_t layer) {
    auto &self = *static_cast<Profiler *>(profiler);
    double now = self.countsThreads
                     ? static_cast<double>(cuda::countSimulatedThreads())
                     : readSeconds();
    if (self.layer != kNoLayer)
      self.costs[self.layer] += now - self.start;
    self.layer = layer;
    self.start = now;
  }

  bool isOn = false;
  /// The time of a simulation says nothing of a GPU's.
  bool countsThreads = false;
  std::vector<double> costs = {};
  int32_t layer = kNoLayer;
  double start = 0;
};

class JITExecutable : public Executable {
public:
  JITExecutable(ModelInfo info, LoadedObject code, Arena arena,
                Profiler profiler, Location loc, Regions regions)
      : Executable(std::move(info)), code(std::move(code)),
        arena(std::move(arena)), pool(getInfo().maxThreads), loc(loc),
        regions(std::move(regions)), profiler(std::move(profiler)) {
    this->code.init(this->arena.get());
  }
  JITExecutable(const JITExecutable &) = delete;
  JITExecutable &operator=(const JITExecutable &) = delete;
  ~JITExecutable() override {
    if (code.release)
      code.release(arena.get());
  }

  LogicalResult run(ArrayRef<const void *> inputs,
                    ArrayRef<void *> outputs) override {
    return runInRanges(inputs, {}, outputs, {});
  }

  /// Without shapes, runs at the greatest.
  LogicalResult runInRanges(ArrayRef<const void *> inputs,
                            ArrayRef<const int64_t *> inputShapes,
                            ArrayRef<void *> outputs,
                            ArrayRef<int64_t *> outputShapes) override {
    qnn_thread_pool *started = pool.get();
    if (!started)
      return emitError(loc)
             << "cannot start " << getInfo().maxThreads << " threads";
    qnn_profiled_threads threads = {started->threads, Profiler::enter,
                                    &profiler};
    if (profiler.isOn)
      profiler.costs.assign(getInfo().layers.size(), 0);
    qnn_accelerator accelerator = {runRegion, &regions};
    bool hasShapes = !inputShapes.empty() || !outputShapes.empty();
    int status =
        hasShapes ? code.runShaped(arena.get(), inputs.data(),
                                   inputShapes.data(), outputs.data(),
                                   outputShapes.data(), &threads.threads)
        : code.runOffloaded
            ? code.runOffloaded(arena.get(), inputs.data(), outputs.data(),
                                &threads.threads, &accelerator)
            : code.run(arena.get(), inputs.data(), outputs.data(),
                       &threads.threads);
    if (profiler.isOn)
      Profiler::enter(&profiler, Profiler::kNoLayer);
    if (status == kBadShapes)
      return emitError(loc, kRefusedShapes);
    if (status >= kNoDevice)
      return emitError(loc)
             << "the GPU cannot run the model: " << code.getError(arena.get());
    return success(status == kRan);
  }

  void reset() override { code.init(arena.get()); }
  ArrayRef<double> getLayerCosts() const override { return profiler.costs; }
  StringRef getCostUnit() const override {
    return profiler.countsThreads ? "threads" : "seconds";
  }

private:
  static int runRegion(void *regions, int32_t number, const void *const *inputs,
                       void *const *outputs) {
    Executable &region = *(*static_cast<Regions *>(regions))[number];
    const Signature &signature = region.getSignature();
    return failed(region.run({inputs, signature.inputs.size()},
                             {outputs, signature.outputs.size()}));
  }

  LoadedObject code;
  Arena arena;
  Pool pool;
  Location loc;
  Regions regions;
  Profiler profiler;
};
} // namespace

static std::unique_ptr<Executable> start(llvm::Expected<LoadedObject> loaded,
                                         const ModelInfo &info,
                                         StringRef target, Location loc,
                                         Profiler profiler = {},
                                         Regions regions = {}) {
  FailureOr<LoadedObject> code = report(loc, std::move(loaded));
  if (failed(code))
    return nullptr;
  if (code->canRun && code->canRun() == 0) {
    emitError(loc) << "this machine cannot run code for '" << target
                   << "': its processor or its system lacks an extension";
    return nullptr;
  }
  Arena arena(std::aligned_alloc(kernel_abi::kAlignment, info.arenaBytes),
              std::free);
  if (!arena) {
    emitError(loc) << "cannot allocate an arena of " << info.arenaBytes
                   << " bytes";
    return nullptr;
  }
  return std::make_unique<JITExecutable>(info, std::move(*code),
                                         std::move(arena), std::move(profiler),
                                         loc, std::move(regions));
}

std::unique_ptr<Executable>
qnn::createJITExecutable(const CompiledModel &model,
                         const CompileOptions &options, Location loc,
                         Regions regions) {
  if (model.info.regions && model.info.regions->size() != regions.size()) {
    emitError(loc) << "the model calls " << model.info.regions->size()
                   << " regions, but was given " << regions.size();
    return nullptr;
  }
  if (!model.target.isGPU() &&
      failed(report(loc, checkHostCanRun(model.target))))
    return nullptr;
  SymbolOverrides overrides =
      options.simulatesGPU ? cuda::getSimulatedDriver() : SymbolOverrides();
  return start(LoadedObject::load(model.code, model.info.name, overrides),
               model.info, model.target.name, loc,
               {options.profile, options.simulatesGPU}, std::move(regions));
}

std::unique_ptr<Executable> qnn::createLibraryExecutable(StringRef library,
                                                         unsigned threads,
                                                         Location loc) {
  FailureOr<Description> model = report(loc, readDescription(library));
  if (failed(model) || failed(checkThreadCount(loc, threads)))
    return nullptr;
  if (model->needsCallbacks) {
    emitError(loc, "the library was compiled to call a profiler or an "
                   "accelerator, which only a C program can give it");
    return nullptr;
  }
  // This names what is lacking, but for `host`, which meant another machine.
  std::optional<Target> target =
      llvm::expectedToOptional(Target::parse(model->target));
  if (target && !target->isGPU() &&
      failed(report(loc, checkHostCanRun(*target))))
    return nullptr;
  model->info.maxThreads = threads;
  return start(LoadedObject::open(library, model->info.name), model->info,
               model->target, loc);
}
