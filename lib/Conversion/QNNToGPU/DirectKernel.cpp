//===- DirectKernel.cpp - A thread for each sum ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Product.h"

using namespace mlir;
using namespace mlir::qnn;

/// It adds in the order that the ops state for floats.
std::string to_gpu::emitDirectKernel(DeviceKernel &kernel,
                                     const Product &product) {
  LaunchBuilder &b = kernel.getBuilder();
  ScalarType type = ScalarType::of(product.op.getType().getElementType());
  b.launchForEach(
      {product.rows, product.batches, product.columns}, [&](Scalars own) {
        Scalar row = own[0], batch = own[1], column = own[2];
        auto addProduct = [&](Scalars at, const Values &sum) -> Values {
          Product::InputPlace place =
              product.locateInput(batch, row, at[0], at[1]);
          Scalar x = kernel.load(product.op.getInput(), place.indices);
          Scalar w =
              kernel.load(product.weights,
                          product.locateWeight(batch, column, at[0], at[1]));
          if (!type.isFloat()) {
            x = (x - product.loadInputZeroPoint(kernel, place)).to(type);
            w = (w - product.loadWeightZeroPoint(kernel, batch, column))
                    .to(type);
          }
          x = select(place.isInside, x, Scalar(0).to(type));
          return {(b.wrap(sum.front()) + x * w).materialize(b)};
        };
        Values sum = b.loop({product.taps, product.channels},
                            {Scalar(0).to(type).materialize(b)}, addProduct);
        kernel.store(b.wrap(sum.front()),
                     product.locateResult(batch, row, column));
      });
  return "direct";
}
