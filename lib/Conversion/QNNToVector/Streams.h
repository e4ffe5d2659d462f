//===- Streams.h - Chooses the layers that pass rows ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_STREAMS_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_STREAMS_H

#include "KernelTable.h"

namespace mlir::qnn::tuned {

struct Stream {
  /// In order. They follow each other in their block.
  SmallVector<Operation *> layers;
  /// Those that the last layer computes in one step.
  int64_t rows;
};

struct LayerCost {
  double cycles = 0;
  int64_t scratchBytes = 0;
  bool readsExactly = false;
};

struct StreamSearch {
  /// The streams that make `block` fastest within `arenaBytes`, or else as
  /// small as it can be.
  SmallVector<Stream> run(Block &block) const;

  const Machine &machine;
  SizeAnalysis &sizes;
  /// `INT64_MAX` for no limit. So is 0, unless the machine `savesMemory`.
  int64_t arenaBytes;
  int64_t threads;
  /// If set, streams are as long as they can be, whatever they cost.
  const PlanSettings *forced;
  /// For a `qnn.fused` with `Layer::streamedRows`; nothing if it has no kernel.
  function_ref<std::optional<LayerCost>(FusedOp, int64_t)> estimate;
};

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_STREAMS_H
