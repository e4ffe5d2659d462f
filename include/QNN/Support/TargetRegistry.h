//===- TargetRegistry.h - What the compiler knows of a processor ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_SUPPORT_TARGETREGISTRY_H
#define QNN_SUPPORT_TARGETREGISTRY_H

#include "QNN/Support/Target.h"
#include "llvm/Support/CodeGen.h"

#include <functional>
#include <memory>
#include <vector>

namespace llvm {
class IRBuilderBase;
class Module;
class Value;
} // namespace llvm

namespace mlir::qnn {
namespace tuned {
class TargetHooks;
} // namespace tuned

/// One of the processors that an object chooses among; see `Target`.
struct TargetVariant {
  std::string name, cpu, features, leader;
  double sharingCost = 1;
};

/// What `--target=NAME` stands for.
struct NamedTarget {
  std::string name, triple, cpu, features;
  /// The best comes first, and the last has the `cpu` and `features` above.
  std::vector<TargetVariant> variants = {};
};

/// How another program runs a target's code.
struct Emulator {
  enum class Kind : uint8_t {
    /// qemu-user, as a static Linux program.
    Linux,
    /// qemu-system-arm, as the firmware of a Cortex-M55 board.
    Board,
    /// Node.js, as a WebAssembly module.
    Node
  };

  struct SystemCalls {
    llvm::StringRef instruction;
    /// Of inline assembly: the result, the call's number and three arguments.
    llvm::StringRef constraints;
    int read = 63, write = 64, exit = 93;
  };

  llvm::StringRef program;
  /// The value of `-cpu`; empty for qemu's own choice.
  llvm::StringRef cpu;
  SystemCalls calls;
  /// How many bytes the program's `memcpy` and `memset` move at once.
  int copyBytes = 32;
  llvm::StringRef countUnit = "instructions";
  bool trapsOnMisalignedScalars = false;
  Kind kind = Kind::Linux;
};

/// All that the compiler knows of a family of processors beyond what LLVM does.
/// Any field may be left empty.
struct TargetDefinition {
  std::vector<NamedTarget> names;
  /// It also serves `host` and the triples of these architectures.
  std::vector<llvm::Triple::ArchType> architectures;

  /// What the platform's rules turn on or off. The target's own features follow
  /// these, and so override them.
  std::function<llvm::StringRef(const Target &)> getPlatformFeatures;
  /// Adds what LLVM does not detect, if this process runs on such a processor.
  std::function<void(llvm::StringMap<bool> &)> detectHostFeatures;
  std::optional<llvm::CodeModel::Model> codeModel;

  /// The registers, caches and instructions for the tuned kernels. Null gives
  /// plain vector code. With `emulateDot`, the code is compiled for the host.
  std::function<std::unique_ptr<tuned::TargetHooks>(const Target &,
                                                    bool emulateDot)>
      createHooks;
  bool canEmulateDot = false;

  /// Changes to the module on either side of LLVM's optimizer.
  std::function<void(llvm::Module &, const Target &)> beforeOptimization,
      afterOptimization;

  std::function<std::optional<Emulator>(const Target &)> getEmulator;
  /// Whether its vectors compute floats in software.
  bool emulatesFloats = false;
  /// Which of the processors of its `architectures` it serves, if not all.
  std::function<bool(const Target &)> serves;

  /// Fills a function, for the oldest processor of the family, that asks
  /// whether the target's code can run. Gives an i1, or null if it cannot tell.
  std::function<llvm::Value *(llvm::IRBuilderBase &, const Target &)>
      emitProcessorCheck;
};

/// Where two definitions claim a name or an architecture, the later one has it.
/// The built-in ones come first, unasked. No other thread may be compiling.
void registerTarget(TargetDefinition definition);

/// `host`, then all names in the order of their registration.
std::vector<llvm::StringRef> getTargetNames();

/// The definition that serves `target`, or an empty one.
const TargetDefinition &getDefinition(const Target &target);

/// One for each folder of `lib/Conversion/QNNToVector/Targets`.
std::vector<TargetDefinition> defineBuiltinTargets();

} // namespace mlir::qnn

#endif // QNN_SUPPORT_TARGETREGISTRY_H
