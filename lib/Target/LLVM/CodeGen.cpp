//===- CodeGen.cpp - From the LLVM dialect to machine code ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Target/LLVM/CodeGen.h"

#include "FloatLibrary.h"
#include "Optimize.h"
#include "QNN/Support/TargetRegistry.h"
#include "StackDepth.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/ConstantMerge.h"

#include <mutex>

using namespace llvm;
namespace qnn = mlir::qnn;

static Expected<std::unique_ptr<TargetMachine>>
createMachine(const qnn::Target &target, bool isForSharedLibrary) {
  std::string error;
  const Target *backEnd = TargetRegistry::lookupTarget(target.triple, error);
  if (!backEnd)
    return createStringError(error);
  TargetOptions options;
  options.AllowFPOpFusion = FPOpFusion::Strict;
  // Firmware has no loader to fill a global offset table.
  bool isStatic = target.isBareMetal() && !isForSharedLibrary;
  std::unique_ptr<TargetMachine> machine(backEnd->createTargetMachine(
      target.triple, target.cpu, target.features, options,
      isStatic ? Reloc::Static : Reloc::PIC_, getDefinition(target).codeModel));
  if (!machine)
    return createStringError("LLVM cannot generate code for it");
  return machine;
}

static void setAttributes(Module &module, const qnn::Target &target) {
  for (Function &function : module) {
    if (function.isIntrinsic())
      continue;
    function.setDoesNotThrow();
    if (!target.cpu.empty())
      function.addFnAttr("target-cpu", target.cpu);
    if (!target.features.empty())
      function.addFnAttr("target-features", target.features);
  }
}

/// Debuggers, profilers and Windows itself walk the stack by these. Arm's own
/// kind of table would need a routine from the compiler's runtime library.
static void addUnwindTables(Module &module, const TargetMachine &machine) {
  if (machine.getMCAsmInfo()->getExceptionHandlingType() !=
      ExceptionHandling::ARM)
    for (Function &function : module.getFunctionDefs())
      function.setUWTableKind(UWTableKind::Async);
}

/// These platforms also walk the stack by a chain of frame records.
static void keepFramePointers(Module &module) {
  const Triple &triple = module.getTargetTriple();
  if (triple.isOSDarwin() ||
      (triple.isAArch64() && (triple.isOSWindows() || triple.isAndroid())))
    for (Function &function : module.getFunctionDefs())
      function.addFnAttr("frame-pointer", "non-leaf");
}

namespace {
/// LLVM cannot abandon a module, but it can skip every optional pass.
struct StopGate : OptPassGate {
  explicit StopGate(std::function<bool()> shouldStop)
      : shouldStop(std::move(shouldStop)) {}
  bool isEnabled() const override { return shouldStop && shouldStop(); }
  bool shouldRunPass(StringRef, StringRef) const override {
    return !isEnabled();
  }
  std::function<bool()> shouldStop;
};

/// And once stopped, it gets nothing to select instructions for.
struct EmptyWhenStopped : FunctionPass {
  static inline char id;
  EmptyWhenStopped() : FunctionPass(id) {}
  bool runOnFunction(Function &function) override {
    if (!function.getContext().getOptPassGate().isEnabled())
      return false;
    function.dropAllReferences();
    LLVMContext &context = function.getContext();
    new UnreachableInst(context, BasicBlock::Create(context, "", &function));
    return true;
  }
};
} // namespace

static Error emit(Module &module, TargetMachine &machine, qnn::CodeKind kind,
                  raw_pwrite_stream &os) {
  if (kind == qnn::CodeKind::LLVMIR) {
    module.print(os, nullptr);
    return Error::success();
  }
  legacy::PassManager passes;
  passes.add(new TargetLibraryInfoWrapperPass(
      qnn::getLibraryInfo(module.getTargetTriple())));
  passes.add(new EmptyWhenStopped());
  if (machine.addPassesToEmitFile(passes, os, nullptr,
                                  kind == qnn::CodeKind::Object
                                      ? CodeGenFileType::ObjectFile
                                      : CodeGenFileType::AssemblyFile))
    return createStringError("LLVM cannot write this kind of file for it");
  passes.run(module);
  return Error::success();
}

namespace {
struct Findings {
  std::string errors;
  qnn::StackDepth stack;
};
} // namespace

static void keepDiagnostic(const DiagnosticInfo *diagnostic, void *context) {
  auto &[errors, stack] = *static_cast<Findings *>(context);
  stack.note(*diagnostic);
  if (diagnostic->getSeverity() != DS_Error)
    return;
  raw_string_ostream os(errors);
  DiagnosticPrinterRawOStream printer(os);
  diagnostic->print(printer);
  os << '\n';
}

static std::unique_ptr<Module> translate(mlir::ModuleOp source,
                                         const TargetMachine &machine,
                                         LLVMContext &context) {
  auto setString = [&](StringRef name, const std::string &value) {
    source->setAttr(name, mlir::StringAttr::get(source.getContext(), value));
  };
  setString(mlir::LLVM::LLVMDialect::getTargetTripleAttrName(),
            machine.getTargetTriple().str());
  setString(mlir::LLVM::LLVMDialect::getDataLayoutAttrName(),
            machine.createDataLayout().getStringRepresentation());
  return mlir::translateModuleToLLVMIR(source, context, "qnn-model");
}

static void optimizeFor(Module &module, const qnn::Target &target,
                        TargetMachine &machine) {
  qnn::inlineFloatLibrary(module, machine);
  const qnn::TargetDefinition &definition = getDefinition(target);
  if (definition.beforeOptimization)
    definition.beforeOptimization(module, target);
  setAttributes(module, target);
  qnn::optimize(module, machine);
  if (definition.afterOptimization)
    definition.afterOptimization(module, target);
}

static void mergeConstants(Module &module) {
  for (GlobalVariable &global : module.globals())
    if (global.isConstant() && global.hasLocalLinkage())
      global.setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  llvm::ModuleAnalysisManager analyses;
  ConstantMergePass().run(module, analyses);
}

static Error compile(ArrayRef<qnn::CodePart> parts, const qnn::Target &target,
                     qnn::CodeKind kind, const qnn::CodeGenOptions &options,
                     raw_pwrite_stream &os) {
  auto machine = createMachine(target, options.isForSharedLibrary);
  if (!machine)
    return machine.takeError();
  Findings findings;
  auto &[errors, stack] = findings;
  StopGate gate(options.shouldStop);
  LLVMContext context;
  context.setOptPassGate(gate);
  context.setDiagnosticHandlerCallBack(keepDiagnostic, &findings);
  SmallVector<std::unique_ptr<Module>> modules;
  for (const qnn::CodePart &part : parts)
    if (!modules.emplace_back(translate(part.module, **machine, context)))
      return createStringError("the module has no form in LLVM IR");
  if (options.afterTranslation)
    options.afterTranslation();

  std::unique_ptr<Module> module;
  for (auto [part, own] : zip_equal(parts, modules)) {
    if (options.prepare)
      options.prepare(*own);
    optimizeFor(
        *own, part.target,
        *cantFail(createMachine(part.target, options.isForSharedLibrary)));
    if (!module)
      module = std::move(own);
    else if (Linker::linkModules(*module, std::move(own)))
      return createStringError(errors);
  }
  if (parts.size() > 1)
    mergeConstants(*module);
  if (options.finish)
    options.finish(*module);
  if (!target.isBareMetal() && !target.isGPU())
    addUnwindTables(*module, **machine);
  keepFramePointers(*module);
  if (options.reportStack)
    qnn::StackDepth::watch(*module);
  if (Error error = emit(*module, **machine, kind, os))
    return error;
  if (options.reportStack)
    options.reportStack(stack.getGreatest(*module));
  if (gate.isEnabled())
    errors = "it was stopped";
  return errors.empty() ? Error::success() : createStringError(errors);
}

static Expected<std::string>
collectInMemory(function_ref<Error(raw_pwrite_stream &)> write) {
  SmallString<0> code;
  raw_svector_ostream os(code);
  if (Error error = write(os))
    return error;
  return code.str().str();
}

static Expected<std::string>
collectInFile(function_ref<Error(raw_pwrite_stream &)> write) {
  SmallString<128> path;
  int file = -1;
  if (std::error_code error =
          sys::fs::createTemporaryFile("qnn", "o", file, path))
    return createStringError("cannot make a temporary file: " +
                             error.message());
  raw_fd_ostream os(file, /*shouldClose=*/true);
  // It lasts while it is open, so not even a kill leaves it behind.
  (void)sys::fs::remove(path);
  Error error = write(os);
  os.flush();
  std::error_code writeError = os.error();
  os.clear_error();
  if (error)
    return error;
  if (writeError)
    return createFileError(path, writeError);
  auto code = MemoryBuffer::getOpenFile(file, path, os.tell(),
                                        /*RequiresNullTerminator=*/false);
  if (!code)
    return createFileError(path, code.getError());
  return (*code)->getBuffer().str();
}

/// Runs `work`, and returns the message of a fatal error that ended it.
static std::optional<std::string> catchFatalError(function_ref<void()> work) {
  static std::mutex mutex;
  std::lock_guard<std::mutex> lock(mutex);
  std::string message = "LLVM crashed";
  ScopedFatalErrorHandler handler(
      [](void *message, const char *reason, bool) {
        *static_cast<std::string *>(message) = reason;
        if (auto *recovery = CrashRecoveryContext::GetCurrent())
          recovery->HandleExit(1);
      },
      &message);
  CrashRecoveryContext::Enable();
  bool finished = CrashRecoveryContext().RunSafely(work);
  CrashRecoveryContext::Disable();
  return finished ? std::nullopt : std::optional(message);
}

Expected<std::string> qnn::generateCode(ModuleOp module, const Target &target,
                                        CodeKind kind,
                                        const CodeGenOptions &options) {
  return generateCode(CodePart{module, target}, target, kind, options);
}

Expected<std::string> qnn::generateCode(ArrayRef<CodePart> parts,
                                        const Target &target, CodeKind kind,
                                        const CodeGenOptions &options) {
  std::string code;
  std::optional<std::string> problem;
  std::optional<std::string> fatal = catchFatalError([&] {
    auto collect = options.usesFile ? collectInFile : collectInMemory;
    auto write = [&](raw_pwrite_stream &os) {
      return compile(parts, target, kind, options, os);
    };
    if (Error error = collect(write).moveInto(code))
      problem = toString(std::move(error));
  });
  if (fatal)
    problem = fatal;
  if (!problem)
    return code;
  return createStringError("cannot generate code for '" + target.name +
                           "': " + StringRef(*problem).split('\n').first);
}

Expected<std::vector<std::string>> qnn::getUndefinedSymbols(StringRef object) {
  auto file = object::ObjectFile::createObjectFile({object, "object"});
  if (!file)
    return file.takeError();
  std::vector<std::string> names;
  for (const object::SymbolRef &symbol : (*file)->symbols()) {
    uint32_t flags = expectedToOptional(symbol.getFlags()).value_or(0);
    StringRef name = expectedToOptional(symbol.getName()).value_or("");
    if ((flags & object::SymbolRef::SF_Undefined) && !name.empty())
      names.push_back(name.str());
  }
  sort(names);
  return names;
}

Expected<uint64_t> qnn::getLoadedBytes(StringRef object) {
  auto file = object::ObjectFile::createObjectFile({object, "object"});
  if (!file)
    return file.takeError();
  uint64_t bytes = 0;
  for (const object::SectionRef &section : (*file)->sections())
    if (section.isBerkeleyText() || section.isBerkeleyData())
      bytes += section.getSize();
  return bytes;
}
