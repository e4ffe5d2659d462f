//===- Executable.cpp - Choosing how to run a model -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Driver/Executable.h"

#include "QNN/Driver/Diagnostics.h"
#include "QNN/Driver/EmulatedExecutable.h"
#include "QNN/Driver/Load.h"
#include "QNN/Target/LLVM/JIT.h"
#include "QNN/Target/Qemu/Emulator.h"

using namespace mlir;
using namespace mlir::qnn;

Executable::~Executable() = default;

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
  if (failed(report(nowhere, isEmulated ? findEmulator(*target).takeError()
                                        : checkHostCanRun(*target))))
    return nullptr;
  FailureOr<CompiledModel> model = compileModel(*module, options);
  if (failed(model))
    return nullptr;
  if (isEmulated)
    return createEmulatedExecutable(*model, options, module->getLoc());
  return createJITExecutable(*model, options, module->getLoc());
}
