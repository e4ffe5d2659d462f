//===- GenericHooks.h - Plain vector code for any processor ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_TARGETS_GENERICHOOKS_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_TARGETS_GENERICHOOKS_H

#include "QNN/Conversion/QNNToVector/TargetHooks.h"

namespace mlir::qnn::tuned {

class GenericHooks : public TargetHooks {
public:
  explicit GenericHooks(const Target &target);

  /// One product a step needs no shuffles, and leaves weights at their size.
  Dot getMatrixDot(Type input, int64_t rows) const override;
};

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_TARGETS_GENERICHOOKS_H
