//===- Report.h - Tells how a function was partitioned --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_OFFLOAD_REPORT_H
#define QNN_LIB_TARGET_OFFLOAD_REPORT_H

#include "QNN/Target/Offload/Partitioner.h"

#include <deque>

namespace mlir::qnn {

/// Where the ops of one function go.
struct Placement {
  /// All composites. Those outside `regions` have a refusal.
  std::deque<Composite> composites;
  std::vector<OffloadRegion> regions;
};

/// Explains each op left on the host, as errors if `strict`.
LogicalResult reportRefusals(const Placement &placement, bool strict);

void reportSummary(FunctionOpInterface function, const Placement &placement,
                   StringRef target);

/// Writes the placement as one Graphviz graph.
void printGraphviz(raw_ostream &out, FunctionOpInterface function,
                   const Placement &placement);

} // namespace mlir::qnn

#endif // QNN_LIB_TARGET_OFFLOAD_REPORT_H
