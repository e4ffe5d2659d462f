//===- Summary.h - How each source op is computed -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DRIVER_SUMMARY_H
#define QNN_DRIVER_SUMMARY_H

#include "QNN/Driver/Compile.h"

namespace mlir::qnn {

/// What is left of one source op once QDQ patterns and constants are folded.
struct LayerSummary {
  /// Its result. The name is the source tensor's, and the shape has channels
  /// last wherever the compiler has moved them.
  TensorInfo output;
  std::vector<SmallVector<int64_t>> inputShapes;
  /// Such as "conv2d+bias_add+requantize".
  std::string ops;
  int64_t macs = 0;
  /// "npu"; "view" if nothing is computed; "merged" if a neighbour does its
  /// work; or "tuned" or "portable", then "integer", "table" or "float".
  std::string runsAs;
  /// Why it is in float, on a slow path or not on the accelerator.
  std::vector<std::string> reasons;
  /// The tuned kernels that are built around it, as a profile names them.
  std::vector<std::string> kernels;
};

/// What firmware must set aside for a model, beside its arena.
struct FirmwareSummary {
  uint64_t flashBytes = 0;
  /// Without the frames of `memcpy` and the runtime library.
  uint64_t stackBytes = 0;
};

struct ModelSummary {
  /// A table of the layers with their reasons, then the totals.
  std::string format() const;

  std::vector<LayerSummary> layers;
  int64_t arenaBytes = 0;
  int64_t constantBytes = 0;
  /// Empty unless the model takes shapes. Then a layer's input shapes, and its
  /// multiply-accumulates, are the greatest.
  std::vector<TensorInfo> inputs = {};
  /// For an ELF target with no operating system.
  std::optional<FirmwareSummary> firmware = std::nullopt;
};

/// Lowers a copy of `module`, and watches what becomes of its ops.
FailureOr<ModelSummary> summarizeModel(ModuleOp module, CompileOptions options);

} // namespace mlir::qnn

#endif // QNN_DRIVER_SUMMARY_H
