//===- Product.h - A contraction as products of matrices ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOGPU_PRODUCT_H
#define QNN_LIB_CONVERSION_QNNTOGPU_PRODUCT_H

#include "DeviceKernel.h"

#include "QNN/Dialect/QNN/IR/QNN.h"

namespace mlir::qnn::to_gpu {

/// A contraction of static shape, as `batches` products of
/// [rows][taps][channels] by [columns][taps][channels]. A convolution's batches
/// are its groups, and its rows are pixels.
class Product {
public:
  using Indices = SmallVector<Scalar>;

  /// Lays the weights out in front of `op`.
  explicit Product(ContractionInterface op);

  /// Where padding lies, `isInside` is false, and the indices are still valid.
  struct InputPlace {
    Indices indices;
    Scalar isInside;
  };
  InputPlace locateInput(Scalar batch, Scalar row, Scalar tap,
                         Scalar channel) const;
  Indices locateWeight(Scalar batch, Scalar column, Scalar tap,
                       Scalar channel) const;
  Indices locateResult(Scalar batch, Scalar row, Scalar column) const;

  Scalar loadInputZeroPoint(DeviceKernel &kernel,
                            const InputPlace &place) const;
  Scalar loadWeightZeroPoint(DeviceKernel &kernel, Scalar batch,
                             Scalar column) const;

  /// Ops are handles, whose getters are not const.
  mutable ContractionInterface op;
  /// Null for a product of matrices.
  mutable ConvolutionInterface convolution;
  /// OHWI, or [..., columns, channels].
  Value weights;
  int64_t batches = 1, rows = 1, columns = 1, taps = 1, channels = 1;

private:
  /// The result's indices but for its channel.
  Indices locateRow(Scalar batch, Scalar row) const;
};

/// Why `emitTiledKernel` cannot take `product`; empty if it can.
StringRef findObstacleToTiles(const Product &product);

/// Each fills the kernel, and gives the name of its plan.
std::string emitTiledKernel(DeviceKernel &kernel, const Product &product);
std::string emitDirectKernel(DeviceKernel &kernel, const Product &product);

} // namespace mlir::qnn::to_gpu

#endif // QNN_LIB_CONVERSION_QNNTOGPU_PRODUCT_H
