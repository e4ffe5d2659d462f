//===- CUDA.cpp - Code for NVIDIA GPUs ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Target/CUDA/CUDA.h"

#include "DriverAPI.h"
#include "HostKernels.h"
#include "Runtime.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;
using namespace mlir::qnn;

Target cuda::getHostTarget() {
  return llvm::cantFail(Target::parse(llvm::sys::getProcessTriple()));
}

static OwningOpRef<ModuleOp> takeKernels(ModuleOp module) {
  registerNVVMDialectTranslation(*module.getContext());
  OwningOpRef<ModuleOp> kernels = ModuleOp::create(module.getLoc());
  for (auto device :
       llvm::make_early_inc_range(module.getOps<gpu::GPUModuleOp>())) {
    kernels->getBody()->getOperations().splice(
        kernels->end(), device.getBody()->getOperations());
    device.erase();
  }
  return kernels;
}

static CodeGenOptions getKernelOptions(const CodeGenOptions &whole) {
  CodeGenOptions options;
  options.shouldStop = whole.shouldStop;
  return options;
}

llvm::Expected<std::string> cuda::generatePTX(ModuleOp module,
                                              const Target &target,
                                              const CodeGenOptions &options) {
  CodeGenOptions own = getKernelOptions(options);
  SmallVector<std::string> needed;
  own.finish = [&](llvm::Module &kernels) {
    for (llvm::Function &function : kernels)
      if (function.isDeclaration() && !function.isIntrinsic())
        needed.push_back(function.getName().str());
  };
  llvm::Expected<std::string> code =
      generateCode(*takeKernels(module), target, CodeKind::Assembly, own);
  if (code && !needed.empty())
    return llvm::createStringError("the kernels would need " +
                                   llvm::join(needed, ", ") +
                                   " from a library");
  return code;
}

static llvm::Expected<std::string>
generateSimulatedImage(ModuleOp module, const CodeGenOptions &whole) {
  CodeGenOptions options = getKernelOptions(whole);
  options.prepare = cuda::retargetToHost;
  llvm::Expected<std::string> object =
      generateCode(*takeKernels(module), llvm::cantFail(Target::parse("host")),
                   CodeKind::Object, options);
  if (!object)
    return object;
  std::string image;
  llvm::raw_string_ostream os(image);
  llvm::support::endian::write<uint64_t>(os, object->size(),
                                         llvm::endianness::little);
  os << *object;
  return image;
}

llvm::Expected<std::function<void(llvm::Module &)>>
cuda::prepareRuntime(ModuleOp module, const Target &target, ModelInfo &info,
                     const CodeGenOptions &codeGen, RuntimeOptions options) {
  std::vector<std::string> names;
  for (auto device : module.getOps<gpu::GPUModuleOp>())
    for (auto kernel : device.getOps<LLVM::LLVMFuncOp>())
      if (!kernel.isExternal())
        names.push_back(kernel.getName().str());
  DevicePlan plan(info, std::move(names));
  plan.isProfiled = options.isProfiled;
  if (llvm::Error error =
          (options.isSimulated ? generateSimulatedImage(module, codeGen)
                               : generatePTX(module, target, codeGen))
              .moveInto(plan.image))
    return error;
  info.arenaBytes = plan.getRecordBytes();
  info.deviceBytes = plan.bytes;
  return [plan = std::move(plan)](llvm::Module &host) {
    defineRuntime(host, plan);
  };
}

bool cuda::hasDevice() {
  auto driver =
      llvm::sys::DynamicLibrary::getLibrary(kDriverLibrary.str().c_str());
  auto *init = reinterpret_cast<Result (*)(unsigned)>(
      driver.getAddressOfSymbol("cuInit"));
  auto *getDevice = reinterpret_cast<Result (*)(int *, int)>(
      driver.getAddressOfSymbol("cuDeviceGet"));
  int device = 0;
  return init && getDevice && init(0) == kSuccess &&
         getDevice(&device, 0) == kSuccess;
}
