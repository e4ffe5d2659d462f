//===- Emulator.h - Runs foreign code under qemu --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TARGET_QEMU_EMULATOR_H
#define QNN_TARGET_QEMU_EMULATOR_H

#include "QNN/Support/ModelInfo.h"
#include "QNN/Support/Target.h"

#include <memory>

namespace mlir::qnn {

/// Whether `target` is of another architecture than this process, and its
/// definition has an emulator.
bool needsEmulator(const Target &target);

/// The path of the emulator for a target that needs it.
llvm::Expected<std::string> findEmulator(const Target &target);

/// A model's object, linked into a program that an emulator runs once for each
/// inference. The arena is kept between runs.
class EmulatedModel {
public:
  /// With `count`, the object must have been compiled for profiling.
  static llvm::Expected<std::unique_ptr<EmulatedModel>>
  link(llvm::StringRef object, const ModelInfo &info, const Target &target,
       bool count);

  virtual ~EmulatedModel() = default;

  /// When counting, an access that the hardware would trap on, though qemu does
  /// not, is an error.
  virtual llvm::Error run(llvm::ArrayRef<const void *> inputs,
                          llvm::ArrayRef<void *> outputs) = 0;

  /// The same at shapes that the model takes. Without them, at the greatest.
  virtual llvm::Error runShaped(llvm::ArrayRef<const void *> inputs,
                                llvm::ArrayRef<const int64_t *> inputShapes,
                                llvm::ArrayRef<void *> outputs,
                                llvm::ArrayRef<int64_t *> outputShapes) {
    return run(inputs, outputs);
  }

  /// Makes the next run start from the model's initial state.
  virtual void reset() = 0;

  /// What each layer executed in the last run; empty unless counting.
  virtual llvm::ArrayRef<uint64_t> getLayerCounts() const = 0;

  /// "instructions", "packets" on a VLIW processor, or "nanoseconds".
  virtual llvm::StringRef getCountUnit() const = 0;
};

} // namespace mlir::qnn

#endif // QNN_TARGET_QEMU_EMULATOR_H
