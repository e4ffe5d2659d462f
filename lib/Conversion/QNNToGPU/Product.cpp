//===- Product.cpp - A contraction as products of matrices ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Product.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::to_gpu;

Product::Product(ContractionInterface op)
    : op(op), convolution(dyn_cast<ConvolutionInterface>(op.getOperation())) {
  TensorBuilder builder(op.getLoc(), OpBuilder(op));
  ChannelAxes axes = op.getChannelAxes();
  int64_t rank = op.getWeights().getType().getRank();
  SmallVector<int64_t> order = llvm::to_vector(llvm::seq(rank));
  if (convolution)
    order = convolution.getKernelAxes().toOHWI();
  else if (axes.weightInputs != rank - 1)
    std::swap(order[rank - 2], order[rank - 1]);
  weights = builder.transpose(builder.widenNibbles(op.getWeights()), order);

  ArrayRef<int64_t> result = op.getType().getShape();
  channels = getTensorType(weights).getShape().back();
  columns = result[axes.result] / op.getGroups();
  if (convolution) {
    batches = op.getGroups();
    taps = multiplySizes(convolution.getWindow());
  } else if (rank > 2) {
    batches = multiplySizes(result.drop_back(2));
  }
  rows = multiplySizes(result) / (batches * columns);
}

Product::Indices Product::locateRow(Scalar batch, Scalar row) const {
  auto extents = llvm::to_vector_of<Scalar>(op.getType().getShape());
  extents[op.getChannelAxes().result] = 1;
  return delinearize(convolution ? row : batch * rows + row, extents);
}

Product::Indices Product::locateResult(Scalar batch, Scalar row,
                                       Scalar column) const {
  Indices indices = locateRow(batch, row);
  indices[op.getChannelAxes().result] =
      convolution ? batch * columns + column : column;
  return indices;
}

/// The last of `indices`, for a `tensor` that is broadcast to them.
static Product::Indices broadcast(Scalars indices, Value tensor) {
  ArrayRef<int64_t> shape = getTensorType(tensor).getShape();
  Product::Indices own(indices.take_back(shape.size()));
  for (auto [index, size] : llvm::zip_equal(own, shape))
    if (size == 1)
      index = 0;
  return own;
}

Product::InputPlace Product::locateInput(Scalar batch, Scalar row, Scalar tap,
                                         Scalar channel) const {
  InputPlace place{locateRow(batch, row), Scalar(1).to(kBool)};
  if (!convolution) {
    place.indices.back() = channel;
    place.indices = broadcast(place.indices, op.getInput());
    return place;
  }
  ImageAxes axes = convolution.getImageAxes();
  place.indices[axes.channels] = batch * channels + channel;
  Indices inWindow =
      delinearize(tap, llvm::to_vector_of<Scalar>(convolution.getWindow()));
  ArrayRef<int64_t> padding = convolution.getPadding();
  for (int64_t i : {0, 1}) {
    Scalar &index = place.indices[axes.height + i];
    index = (index * convolution.getStrides()[i] +
             inWindow[i] * convolution.getDilations()[i] - padding[i])
                .to(kIndex);
    if (padding[i] == 0 && padding[i + 2] == 0)
      continue;
    Scalar nearest = clamp(
        index, 0, op.getInput().getType().getDimSize(axes.height + i) - 1);
    place.isInside = place.isInside & (nearest == index);
    index = nearest;
  }
  return place;
}

Product::Indices Product::locateWeight(Scalar batch, Scalar column, Scalar tap,
                                       Scalar channel) const {
  if (convolution) {
    Indices inWindow =
        delinearize(tap, llvm::to_vector_of<Scalar>(convolution.getWindow()));
    return {batch * columns + column, inWindow[0], inWindow[1], channel};
  }
  Indices indices = locateRow(batch, 0);
  indices.truncate(std::max<size_t>(indices.size(), 2) - 2);
  indices.append({column, channel});
  return broadcast(indices, weights);
}

static Scalar loadZeroPoint(DeviceKernel &kernel, Value zeroPoint,
                            Scalar index) {
  if (std::optional<int64_t> uniform = matchUniformInt(zeroPoint))
    return Scalar(*uniform).to(kI32);
  return kernel.load(zeroPoint, broadcast(index, zeroPoint));
}

Scalar Product::loadInputZeroPoint(DeviceKernel &kernel,
                                   const InputPlace &place) const {
  size_t rank = place.indices.size();
  Scalar index = convolution
                     ? place.indices[convolution.getImageAxes().channels]
                 : rank > 1 ? place.indices[rank - 2]
                            : Scalar(0);
  return loadZeroPoint(kernel, op.getInputZeroPoint(), index);
}

Scalar Product::loadWeightZeroPoint(DeviceKernel &kernel, Scalar batch,
                                    Scalar column) const {
  return loadZeroPoint(kernel, op.getWeightZeroPoint(),
                       convolution ? batch * columns + column : column);
}
