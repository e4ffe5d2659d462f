//===- Operand.h - Broadcast inputs of an epilogue ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_EPILOGUE_OPERAND_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_EPILOGUE_OPERAND_H

#include "Builder/Kernel.h"

namespace mlir::qnn::tuned {

/// A run of consecutive results. A kernel sees its result as rows of channels.
struct Segment {
  /// The first result's position, and its row and channel.
  Index offset;
  Index row;
  Index channel;
  int64_t lanes = 0;
  /// The lanes, at the front, that hold results. The others are garbage.
  int64_t valid = 0;
  /// If an open size may leave fewer than that, how many it leaves.
  std::optional<Index> limit = std::nullopt;
};

/// The limit of `valid` results from `start` on, in a row of `extent`.
inline std::optional<Index> getLimit(const Index &start, int64_t valid,
                                     const Size &extent) {
  if (extent.getLeast() >= valid)
    return std::nullopt;
  return Index(extent) - start;
}

/// The segments that are computed together, as one wide vector.
using Chunk = ArrayRef<Segment>;

int64_t countLanes(Chunk chunk);

/// The shape of a kernel's result, whose last dimensions are the channels.
struct ResultShape {
  Sizes sizes;
  size_t channelDimensions = 1;

  Sizes getRowSizes() const { return sizes.dropBack(channelDimensions); }
  Size getRows() const { return getRowSizes().getProduct(); }
  Size getChannels() const {
    return sizes.takeBack(channelDimensions).getProduct();
  }
};

/// A tensor that is read for each result, through strides that may be 0.
class Operand {
public:
  Operand() = default;
  /// `source` is a value from outside the kernel, or constant data.
  Operand(Value source, const Sizes &sizes, Sizes strides);
  Operand(TensorData source, const Sizes &sizes, Sizes strides);

  /// Whether it runs evenly, or not at all, along the last `count` dimensions.
  bool isRegularAlong(const Sizes &sizes, size_t count) const;
  /// Whether it can be read for a segment that goes on into the next rows.
  bool canSpanRows(const ResultShape &shape) const;

  Value load(Kernel &kernel, const ResultShape &shape, Chunk chunk);

private:
  void classify(const Sizes &sizes);
  bool isConstantPerChannel(const ResultShape &shape) const;
  void place(Kernel &kernel, const ResultShape &shape);
  Value loadStored(Kernel &kernel, const ResultShape &shape, Chunk chunk) const;

  Value value;
  TensorData data;
  Sizes strides;
  bool isUniform = false;
  bool isFull = false;
  Array array;
};

/// Values that depend on the channel, continued periodically so that a chunk
/// can be loaded from any channel on.
TensorData repeatChannels(const TensorData &data, const Machine &machine);

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_EPILOGUE_OPERAND_H
