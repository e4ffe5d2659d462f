//===- Layers.h - The outputs of every source op --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TOOLS_QNN_RUN_LAYERS_H
#define QNN_TOOLS_QNN_RUN_LAYERS_H

#include "Invocation.h"

namespace mlir::qnn {

struct LayerOutput {
  int64_t sourceOp = 0;
  HostTensor tensor;
};

/// Runs a copy of a model that was imported with `exposeLayers`.
FailureOr<std::vector<LayerOutput>> runLayers(ModuleOp module,
                                              const CompileOptions &options,
                                              ArrayRef<HostTensor> inputs,
                                              unsigned steps);

/// One .npy file for each, and an index of their names.
Folder dumpLayers(ArrayRef<LayerOutput> layers);

/// Says how two runs of the same layers first differ, if they do.
std::optional<std::string> findFirstDifference(ArrayRef<LayerOutput> ours,
                                               ArrayRef<LayerOutput> theirs);

} // namespace mlir::qnn

#endif // QNN_TOOLS_QNN_RUN_LAYERS_H
