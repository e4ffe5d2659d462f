//===- JIT.h - Running an object in this process --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TARGET_LLVM_JIT_H
#define QNN_TARGET_LLVM_JIT_H

#include "QNN/Runtime/qnn_accelerator.h"
#include "QNN/Runtime/qnn_threads.h"
#include "QNN/Support/Target.h"

#include <functional>
#include <memory>

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace mlir::qnn {

/// Fails, with the reason, unless this process can execute `target`'s code.
llvm::Error checkHostCanRun(const Target &target);

/// Addresses that stand in for this process's symbols of those names.
using SymbolOverrides = llvm::StringMap<void *>;

/// Gives a symbol's address, or null. The code stays while a copy of it lives.
using SymbolFinder = std::function<void *(const llvm::Twine &)>;

/// Links `object` into this process. It must outlive the first look-up.
llvm::Expected<SymbolFinder> linkInProcess(llvm::StringRef object);

/// The entry points of a loaded object, which stay valid while this lives.
struct LoadedObject {
  static llvm::Expected<LoadedObject>
  load(llvm::StringRef object, llvm::StringRef modelName,
       const SymbolOverrides &overrides = {});
  /// Opens a copy of the shared `library`, whose file may then change.
  static llvm::Expected<LoadedObject> open(llvm::StringRef library,
                                           llvm::StringRef modelName);

  void (*init)(void *arena) = nullptr;
  int (*run)(void *arena, const void *const *inputs, void *const *outputs,
             const qnn_threads *threads) = nullptr;
  std::shared_ptr<llvm::orc::LLJIT> jit;
  /// Null unless the model's regions are called.
  int (*runOffloaded)(void *arena, const void *const *inputs,
                      void *const *outputs, const qnn_threads *threads,
                      const qnn_accelerator *accelerator) = nullptr;
  /// Null unless the model takes shapes.
  int (*runShaped)(void *arena, const void *const *inputs,
                   const int64_t *const *inputShapes, void *const *outputs,
                   int64_t *const *outputShapes,
                   const qnn_threads *threads) = nullptr;
  int (*canRun)() = nullptr;
  /// Null unless the model runs on a GPU.
  const char *(*getError)(void *arena) = nullptr;
  void (*release)(void *arena) = nullptr;
  SymbolFinder find;
};

} // namespace mlir::qnn

#endif // QNN_TARGET_LLVM_JIT_H
