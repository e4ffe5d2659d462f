//===- Signs.h - Stores bytes with the sign that dots take ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_SIGNS_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_SIGNS_H

#include "QNN/Conversion/QNNToVector/TargetHooks.h"

namespace mlir::qnn::tuned {

/// If only contractions read the bytes that `fused` gives, and their dot takes
/// the other sign, moves these bytes and their zero point by 128. The readers
/// then need no pass over their input to flip it.
void matchSignToDot(FusedOp fused, const TargetHooks &hooks);

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_SIGNS_H
