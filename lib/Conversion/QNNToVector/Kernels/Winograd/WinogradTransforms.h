//===- WinogradTransforms.h - Winograd in integers ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An m by m patch of a 3x3 convolution takes (m + 2)^2 multiplications, one for
// each point, instead of 9 m^2:
//
//   Y = A' [(G w G') * (B' x B)] A
//
// The usual G has fractions. Scaling it keeps everything in integers, and makes
// the sums 4 times Y for m = 2, and 576 times for m = 4. They may wrap on the
// way: 9 has an inverse modulo 2^32, so only the power of two costs bits.
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_WINOGRAD_WINOGRADTRANSFORMS_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_WINOGRAD_WINOGRADTRANSFORMS_H

#include "QNN/Conversion/QNNToVector/VectorBuilder.h"

namespace mlir::qnn::tuned {

/// The bits of an i32 that the scaling takes from a result.
inline unsigned getWinogradShift(int64_t patchSize) {
  return patchSize == 2 ? 2 : 6;
}

/// How many times too large the sums are.
inline int64_t getWinogradScale(int64_t patchSize) {
  return patchSize == 2 ? 4 : 576;
}

/// The point whose sum goes once into each result.
inline int64_t getCommonPoint(int64_t patchSize) { return patchSize + 3; }

/// From 9 weights to the points. They fit 16 bits if the weights fit 9 bits for
/// a patch size of 2, and 8 bits for 4.
SmallVector<int32_t, 36> transformWeights(ArrayRef<int32_t> weights,
                                          int64_t patchSize);

/// From a window of bytes, extended to i16, to as many points.
SmallVector<Value> transformWindow(VectorBuilder &b, ArrayRef<Value> window,
                                   int64_t patchSize);

/// From the points' i32 sums to the patch's.
SmallVector<Value> transformSums(VectorBuilder &b, ArrayRef<Value> sums,
                                 int64_t patchSize);

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_WINOGRAD_WINOGRADTRANSFORMS_H
