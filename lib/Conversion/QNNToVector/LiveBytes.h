//===- LiveBytes.h - What the arena holds at each op ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_LIVEBYTES_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_LIVEBYTES_H

#include "QNN/Dialect/QNN/IR/SizeAnalysis.h"

namespace mlir::qnn::tuned {

/// An estimate, made on tensors, of what their buffers will take.
struct Footprint {
  Operation *op;
  /// The results of earlier ops that this op or a later one reads.
  int64_t earlier = 0;
  /// The caller's inputs that are first copied for it, and its own results.
  int64_t inputs = 0, results = 0;
};

/// For each op of `block` that computes or moves elements. An input is copied
/// for a reader that `overreads`.
SmallVector<Footprint>
estimateFootprints(Block &block, SizeAnalysis &sizes,
                   function_ref<bool(Operation *)> overreads);

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_LIVEBYTES_H
