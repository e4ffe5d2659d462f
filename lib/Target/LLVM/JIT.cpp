//===- JIT.cpp - Running an object in this process ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Target/LLVM/JIT.h"

#include "QNN/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/TargetParser/Host.h"

#include <dlfcn.h>

using namespace llvm;
namespace qnn = mlir::qnn;

Error qnn::checkHostCanRun(const Target &target) {
  Triple host(sys::getProcessTriple());
  StringRef prefix = "this machine cannot run code for '";
  if (target.triple.getArch() != host.getArch() ||
      target.triple.getObjectFormat() != host.getObjectFormat())
    return createStringError(prefix + target.name + "': it is " + host.str());
  SmallVector<std::string> missing;
  for (const auto &feature : detectHostFeatures())
    if (!feature.second && target.hasFeature(feature.first()))
      missing.push_back(feature.first().str());
  if (missing.empty() || target.name == "host")
    return Error::success();
  sort(missing);
  return createStringError(prefix + target.name + "': its processor lacks " +
                           join(missing, ", "));
}

static Expected<std::shared_ptr<orc::LLJIT>>
createJIT(StringRef object, const qnn::SymbolOverrides &overrides) {
  qnn::initializeLLVMTargets();
  auto jit =
      orc::LLJITBuilder().setPlatformSetUp(orc::setUpInactivePlatform).create();
  if (!jit)
    return jit.takeError();
  orc::JITDylib &main = (*jit)->getMainJITDylib();
  if (auto process = (*jit)->getProcessSymbolsJITDylib())
    main.addToLinkOrder(*process);
  for (const auto &[name, address] : overrides)
    cantFail(main.define(orc::absoluteSymbols(
        {{(*jit)->mangleAndIntern(name),
          {orc::ExecutorAddr::fromPtr(address), JITSymbolFlags::Exported}}})));
  // The first look-up links the object, which is not read after that.
  if (Error error = (*jit)->addObjectFile(MemoryBuffer::getMemBuffer(
          object, "", /*RequiresNullTerminator=*/false)))
    return error;
  return std::move(*jit);
}

static qnn::SymbolFinder findIn(const std::shared_ptr<orc::LLJIT> &jit) {
  return [jit](const Twine &name) {
    return expectedToOptional(jit->lookup(name.str()))
        .value_or(orc::ExecutorAddr())
        .toPtr<void *>();
  };
}

Expected<qnn::SymbolFinder> qnn::linkInProcess(StringRef object) {
  auto jit = createJIT(object, {});
  if (!jit)
    return jit.takeError();
  return findIn(*jit);
}

static Expected<qnn::LoadedObject> findEntryPoints(qnn::LoadedObject loaded,
                                                   StringRef name) {
  auto bind = [&](auto &function, StringRef suffix) {
    function = reinterpret_cast<std::decay_t<decltype(function)>>(
        loaded.find(name + suffix));
  };
  bind(loaded.init, "_init");
  bind(loaded.run, "_run");
  bind(loaded.runOffloaded, "_run_offloaded");
  bind(loaded.runShaped, "_run_shaped");
  bind(loaded.canRun, "_can_run");
  bind(loaded.getError, "_error");
  bind(loaded.release, "_release");
  if (!loaded.init || !loaded.run)
    return createStringError("the code lacks " + name + "_init or " + name +
                             "_run");
  return loaded;
}

Expected<qnn::LoadedObject>
qnn::LoadedObject::load(StringRef object, StringRef modelName,
                        const SymbolOverrides &overrides) {
  LoadedObject loaded;
  if (Error error = createJIT(object, overrides).moveInto(loaded.jit))
    return error;
  if (Error error = loaded.jit->lookup((modelName + "_init").str()).takeError())
    return error;
  loaded.find = findIn(loaded.jit);
  return findEntryPoints(std::move(loaded), modelName);
}

Expected<qnn::LoadedObject> qnn::LoadedObject::open(StringRef library,
                                                    StringRef modelName) {
  // The loader would also answer a path that it knows with the old library.
  SmallString<128> path;
  if (std::error_code error = sys::fs::createTemporaryFile("qnn", "so", path))
    return createStringError("cannot make a temporary file: " +
                             error.message());
  FileRemover remover(path);
  if (Error error = writeFiles({{path.str().str(), library}}))
    return error;
  void *handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    return createStringError(Twine("cannot open the library's copy: ") +
                             dlerror());
  LoadedObject loaded;
  loaded.find =
      [owner = std::shared_ptr<void>(handle, dlclose)](const Twine &name) {
        return dlsym(owner.get(), name.str().c_str());
      };
  return findEntryPoints(std::move(loaded), modelName);
}
