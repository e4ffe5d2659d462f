//===- CodeGen.h - From the LLVM dialect to machine code ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TARGET_LLVM_CODEGEN_H
#define QNN_TARGET_LLVM_CODEGEN_H

#include "QNN/Support/Target.h"
#include "mlir/IR/BuiltinOps.h"

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::qnn {

enum class CodeKind : uint8_t { Object, Assembly, LLVMIR };

struct CodeGenOptions {
  /// Makes even a bare-metal target's code position-independent.
  bool isForSharedLibrary = false;
  /// Asked between passes. Once it says so, it must keep saying so.
  std::function<bool()> shouldStop;
  /// Called once LLVM has its own copy of the module's constants.
  std::function<void()> afterTranslation;
  /// Writes the code to a temporary file, and reads it only after LLVM has
  /// freed its two copies of the constants.
  bool usesFile = false;
  /// Is told the bytes of the deepest chain of the code's own frames.
  std::function<void(uint64_t)> reportStack;
  /// Changes to each part as it was translated, and to the optimized whole.
  std::function<void(llvm::Module &)> prepare, finish;
};

/// A module of the LLVM dialect, and the processor that its functions are for.
struct CodePart {
  ModuleOp module;
  Target target;
};

/// Optimizes and compiles a module of the LLVM dialect. Equal modules give
/// equal bytes. A fatal error inside LLVM comes back as an error; because LLVM
/// reports those to the whole process, calls take turns.
llvm::Expected<std::string> generateCode(ModuleOp module, const Target &target,
                                         CodeKind kind,
                                         const CodeGenOptions &options = {});

/// The same for the variants of `target`, whose equal constants are merged.
llvm::Expected<std::string> generateCode(ArrayRef<CodePart> parts,
                                         const Target &target, CodeKind kind,
                                         const CodeGenOptions &options = {});

/// The symbols that `object` needs from outside, in order.
llvm::Expected<std::vector<std::string>> getUndefinedSymbols(StringRef object);

/// The bytes of code and constants in an ELF `object`.
llvm::Expected<uint64_t> getLoadedBytes(StringRef object);

} // namespace mlir::qnn

#endif // QNN_TARGET_LLVM_CODEGEN_H
