//===- Harness.h - The program around a model -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_QEMU_HARNESS_H
#define QNN_LIB_TARGET_QEMU_HARNESS_H

#include "QNN/Support/ModelInfo.h"
#include "QNN/Support/TargetRegistry.h"

namespace mlir::qnn::qemu {

/// Where things lie in the harness's one block of memory. The harness reads the
/// block from standard input, runs one inference and writes the block to
/// standard output.
struct MemoryLayout {
  explicit MemoryLayout(const ModelInfo &info);

  /// A byte that is not zero if the arena has to be initialized.
  static constexpr size_t kIsFresh = 0;
  /// A byte that gets the status of the run.
  static constexpr size_t kStatus = 1;
  llvm::SmallVector<size_t> inputs, outputs, inputShapes, outputShapes;
  size_t arena = 0;
  size_t size = 0;
};

/// Links `object` into a program for `guest` that needs no C library. With
/// `marksLayers`, it tells the counter of each layer that it enters.
llvm::Expected<std::string>
linkHarness(llvm::StringRef object, const ModelInfo &info, const Target &target,
            const Emulator &guest, bool marksLayers);

} // namespace mlir::qnn::qemu

#endif // QNN_LIB_TARGET_QEMU_HARNESS_H
