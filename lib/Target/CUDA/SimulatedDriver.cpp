//===- SimulatedDriver.cpp - Runs a GPU object's kernels on the host ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// It stands in for the driver, so the object's own runtime is what calls it. It
// is as strict as a GPU where it can be: the host cannot touch device memory,
// which starts as garbage, and all threads of a block must reach a barrier.

#include "QNN/Target/CUDA/CUDA.h"

#include "DriverAPI.h"
#include "HostKernels.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Memory.h"

#include <list>
#include <sys/mman.h>
#include <ucontext.h>

using namespace llvm;
using namespace mlir::qnn::cuda;
namespace qnn = mlir::qnn;

static constexpr size_t kStackBytes = 64 << 10, kMostThreadsInABlock = 1024;
static constexpr int kGarbage = 0x5a;

namespace {
struct Kernel {
  void (*runThread)(void **arguments);
  bool waits;
  SimulatedThread *state;
};

struct LoadedModule {
  qnn::SymbolFinder find;
  std::list<Kernel> kernels;
};

/// Each thread of a block that has barriers runs on a stack of its own, until
/// it ends or waits.
class BlockScheduler {
public:
  BlockScheduler(const Kernel &kernel, void **arguments,
                 ArrayRef<SimulatedThread::Sizes> threads)
      : kernel(kernel), arguments(arguments), threads(threads),
        contexts(threads.size()),
        stacks(new char[threads.size() * kStackBytes]) {}

  /// Fails if some threads end while others wait.
  bool run(bool isReversed);

private:
  static void start() {
    active->kernel.runThread(active->arguments);
    ++active->numEnded;
  }
  static void wait() { swapcontext(active->current, &active->scheduler); }

  static inline thread_local BlockScheduler *active = nullptr;
  const Kernel &kernel;
  void **arguments;
  ArrayRef<SimulatedThread::Sizes> threads;
  std::vector<ucontext_t> contexts;
  std::unique_ptr<char[]> stacks;
  ucontext_t scheduler = {}, *current = nullptr;
  size_t numEnded = 0;
};

/// Each object has a context of its own, and so at most one allocation.
struct Context {
  sys::OwningMemoryBlock memory;
  size_t bytes = 0;
};
} // namespace

static thread_local Context *context = nullptr;
static thread_local uint64_t numThreadsRun = 0;

bool BlockScheduler::run(bool isReversed) {
  active = this;
  numEnded = 0;
  kernel.state->waitAtBarrier = wait;
  for (auto [number, own] : enumerate(contexts)) {
    getcontext(&own);
    own.uc_stack.ss_sp = &stacks[number * kStackBytes];
    own.uc_stack.ss_size = kStackBytes;
    own.uc_link = &scheduler;
    makecontext(&own, start, 0);
  }
  while (numEnded == 0) {
    for (size_t turn : seq(threads.size())) {
      size_t number = isReversed ? threads.size() - 1 - turn : turn;
      kernel.state->thread = threads[number];
      current = &contexts[number];
      swapcontext(&scheduler, current);
    }
  }
  active = nullptr;
  return numEnded == threads.size();
}

static void forEachIndex(SimulatedThread::Sizes sizes,
                         function_ref<void(SimulatedThread::Sizes)> visit) {
  for (uint32_t z : seq(sizes[2]))
    for (uint32_t y : seq(sizes[1]))
      for (uint32_t x : seq(sizes[0]))
        visit({x, y, z});
}

/// Lets this process at the device's memory while the result lives.
static auto unlockMemory() {
  auto protect = [block = context->memory.getMemoryBlock()](int flags) {
    (void)mprotect(block.base(), block.allocatedSize(), flags);
  };
  protect(PROT_READ | PROT_WRITE);
  return scope_exit([protect] { protect(PROT_NONE); });
}

static Result copy(void *to, const void *from, size_t bytes,
                   const void *onDevice) {
  if (!context)
    return kInvalidContext;
  size_t offset = reinterpret_cast<uintptr_t>(onDevice) -
                  reinterpret_cast<uintptr_t>(context->memory.base());
  if (offset > context->bytes || bytes > context->bytes - offset)
    return kInvalidValue;
  auto unlocked = unlockMemory();
  std::copy_n(static_cast<const char *>(from), bytes, static_cast<char *>(to));
  return kSuccess;
}

static Result cuGetErrorString(Result result, const char **text) {
  *text = result == kOutOfMemory         ? "out of memory"
          : result == kMisalignedAddress ? "misaligned address"
          : result == kLaunchFailed
              ? "some threads of a block never reach a barrier"
              : "the simulated driver refuses a call";
  return kSuccess;
}

static Result cuInit(unsigned flags) {
  return flags == 0 ? kSuccess : kInvalidValue;
}

static Result cuDeviceGet(int *device, int ordinal) {
  *device = ordinal;
  return kSuccess;
}

static Result cuDevicePrimaryCtxRetain(Context **retained, int) {
  *retained = new Context();
  return kSuccess;
}

static Result cuCtxPushCurrent(Context *pushed) {
  return std::exchange(context, pushed) ? kInvalidContext : kSuccess;
}

/// A release follows the pop of the context that it is for.
static thread_local Context *lastPopped = nullptr;

static Result cuCtxPopCurrent(Context **popped) {
  *popped = lastPopped = std::exchange(context, nullptr);
  return *popped ? kSuccess : kInvalidContext;
}

static Result cuDevicePrimaryCtxRelease(int) {
  delete std::exchange(lastPopped, nullptr);
  return kSuccess;
}

static Result cuCtxSynchronize() {
  return context ? kSuccess : kInvalidContext;
}

/// The image is an object for the host, after its size.
static Result cuModuleLoadData(LoadedModule **module, const char *image) {
  std::optional<qnn::SymbolFinder> find = expectedToOptional(qnn::linkInProcess(
      {image + sizeof(uint64_t), support::endian::read64le(image)}));
  if (!find || !(*find)(SimulatedThread::kSymbol))
    return kInvalidImage;
  *module = new LoadedModule{*find, {}};
  return kSuccess;
}

static Result cuModuleUnload(LoadedModule *module) {
  delete module;
  return kSuccess;
}

static Result cuModuleGetFunction(Kernel **kernel, LoadedModule *module,
                                  const char *name) {
  void *thread = module->find(Twine(name) + kThreadSuffix);
  *kernel = &module->kernels.emplace_back(Kernel{
      reinterpret_cast<void (*)(void **)>(thread),
      module->find(Twine(name) + kWaitsSuffix) != nullptr,
      static_cast<SimulatedThread *>(module->find(SimulatedThread::kSymbol))});
  return thread ? kSuccess : kNotFound;
}

static Result cuMemAlloc(void **address, size_t bytes) {
  if (!context || context->bytes != 0 || bytes == 0)
    return kInvalidValue;
  std::error_code error;
  context->memory = sys::OwningMemoryBlock(sys::Memory::allocateMappedMemory(
      bytes, nullptr, sys::Memory::MF_READ, error));
  if (error)
    return kOutOfMemory;
  context->bytes = bytes;
  auto unlocked = unlockMemory();
  *address = std::memset(context->memory.base(), kGarbage, bytes);
  return kSuccess;
}

static Result cuMemFree(void *address) {
  if (!context || address != context->memory.base())
    return kInvalidValue;
  context->bytes = 0;
  return context->memory.release() ? kInvalidValue : kSuccess;
}

static Result cuMemcpyHtoD(void *to, const void *from, size_t bytes) {
  return copy(to, from, bytes, to);
}

static Result cuMemcpyDtoH(void *to, const void *from, size_t bytes) {
  return copy(to, from, bytes, from);
}

static Result cuLaunchKernel(const Kernel *kernel, unsigned gridX,
                             unsigned gridY, unsigned gridZ, unsigned blockX,
                             unsigned blockY, unsigned blockZ,
                             unsigned sharedBytes, void *stream,
                             void **arguments, void **extra) {
  SimulatedThread &state = *kernel->state;
  state.gridSize = {gridX, gridY, gridZ};
  state.blockSize = {blockX, blockY, blockZ};
  SmallVector<SimulatedThread::Sizes> threads;
  forEachIndex(state.blockSize,
               [&](SimulatedThread::Sizes index) { threads.push_back(index); });
  if (!context || threads.empty() || threads.size() > kMostThreadsInABlock ||
      is_contained(state.gridSize, 0) || sharedBytes != 0 || stream || extra)
    return kInvalidValue;

  auto unlocked = unlockMemory();
  std::optional<BlockScheduler> scheduler;
  if (kernel->waits)
    scheduler.emplace(*kernel, arguments, threads);
  // Threads take turns in both orders, so that a kernel can rely on neither.
  bool isSound = true, isReversed = true;
  forEachIndex(state.gridSize, [&](SimulatedThread::Sizes block) {
    state.block = block;
    if (scheduler)
      isSound &= scheduler->run(isReversed);
    for (size_t turn = 0; !scheduler && turn < threads.size(); ++turn) {
      state.thread = threads[isReversed ? threads.size() - 1 - turn : turn];
      kernel->runThread(arguments);
    }
    isReversed = !isReversed;
    numThreadsRun += threads.size();
  });
  if (std::exchange(state.misalignment, 0) != 0)
    return kMisalignedAddress;
  return isSound ? kSuccess : kLaunchFailed;
}

static void *openDriver(const char *name, int) {
  return name == kDriverLibrary ? &numThreadsRun : nullptr;
}

static void *findFunction(void *, const char *name) {
#define QNN_CASE(NAME, SUFFIX)                                                 \
  .Case("cu" #NAME SUFFIX, reinterpret_cast<void *>(cu##NAME))
  return StringSwitch<void *>(name) QNN_DRIVER_FUNCTIONS(QNN_CASE).Default(
      nullptr);
}

qnn::SymbolOverrides qnn::cuda::getSimulatedDriver() {
  return {{"dlopen", reinterpret_cast<void *>(openDriver)},
          {"dlsym", reinterpret_cast<void *>(findFunction)}};
}

uint64_t qnn::cuda::countSimulatedThreads() { return numThreadsRun; }
