//===- BandStager.h - Copies a band's input to scratch --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_BANDSTAGER_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_BANDSTAGER_H

#include "MatrixPlan.h"

namespace mlir::qnn::tuned {

/// Where a band of the matrix kernel lies.
struct Band {
  Index batch, group;
  /// Its first output pixel.
  Index y, x;
};

/// Writes what `band` reads, padded and encoded, to `scratch` with the strides
/// of `plan`. Stores go up to one register past what they mean to write.
void stageBand(Kernel &kernel, const Contraction &contraction,
               const MatrixPlan &plan, const Band &band, const Array &scratch);

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_BANDSTAGER_H
