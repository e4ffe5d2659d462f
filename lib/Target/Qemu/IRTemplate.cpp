//===- IRTemplate.cpp - Objects from LLVM IR text -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "IRTemplate.h"

#include "QNN/Target/LLVM/CodeGen.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMIRToLLVMTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Import.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

std::string qnn::qemu::substitute(StringRef text,
                                  const llvm::StringMap<std::string> &values) {
  std::string result;
  while (text.contains('$')) {
    auto [before, after] = text.split('$');
    StringRef name =
        after.take_while([](char c) { return llvm::isUpper(c) || c == '_'; });
    result += before;
    result += values.at(name);
    text = after.drop_front(name.size());
  }
  return result += text;
}

llvm::Expected<std::string>
qnn::qemu::compileTemplate(StringRef text,
                           const llvm::StringMap<std::string> &values,
                           const Target &target) {
  llvm::LLVMContext llvmContext;
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> parsed =
      llvm::parseAssemblyString(substitute(text, values), problem, llvmContext);
  if (!parsed)
    return llvm::createStringError("bad harness: " + problem.getMessage());

  // The model's own route to an object keeps the two in one ABI.
  DialectRegistry registry;
  registry.insert<DLTIDialect>();
  registerLLVMDialectImport(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  OwningOpRef<ModuleOp> module =
      translateLLVMIRToModule(std::move(parsed), &context);
  if (!module)
    return llvm::createStringError("bad harness: it has no form in MLIR");
  return generateCode(*module, target, CodeKind::Object);
}
