//===- Layer.h - An operation as the NPU sees it --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_ETHOSN_LAYER_H
#define QNN_LIB_TARGET_ETHOSN_LAYER_H

#include "QNN/Dialect/QNN/IR/TensorData.h"
#include "QNN/Target/Offload/Quantization.h"

#include <array>

namespace mlir::qnn::ethosn {

struct Hardware;

enum class LayerKind : uint8_t {
  Addition,
  AveragePool,
  Concatenation,
  Convolution,
  DepthToSpace,
  DepthwiseConvolution,
  FullyConnected,
  LeakyRelu,
  MaxPool,
  Mean,
  Multiplication,
  Pad,
  Reinterpret,
  Relu,
  Requantize,
  Reshape,
  Resize,
  Sigmoid,
  Split,
  Tanh,
  Transpose,
  TransposeConvolution,
};

/// N, H, W and C.
using Shape = std::array<int64_t, 4>;
/// Height and width.
using Extent = std::array<int64_t, 2>;
/// Top, left, bottom and right.
using Padding = std::array<int64_t, 4>;

struct Tensor {
  int64_t height() const { return shape[1]; }
  int64_t width() const { return shape[2]; }
  int64_t channels() const { return shape[3]; }

  Value value;
  Shape shape;
  Type elementType;
  /// Absent unless it is known, constant and per tensor.
  std::optional<Quantization> quantization;
};

struct Weights {
  /// Height, width, input channels, and output channels or depth multiplier.
  Shape shape;
  /// In any order; `strides` gives the step along each dimension of `shape`.
  TensorData values;
  Shape strides;
  int64_t zeroPoint = 0;
  /// One, or one for each output channel.
  SmallVector<float> scales;
  /// One for each output channel.
  SmallVector<int32_t> bias;
};

/// Members that a kind has no use for keep their defaults.
struct Layer {
  LayerKind kind = LayerKind::Reshape;
  SmallVector<Tensor, 2> inputs;
  /// Only a split has several.
  SmallVector<Tensor, 1> outputs;
  bool isChannelsFirst = false;
  Extent kernel = {1, 1};
  Extent strides = {1, 1};
  Padding padding = {};
  std::optional<Weights> weights;
  /// The bounds of a relu, which may also follow a layer of any other kind.
  std::optional<std::pair<int64_t, int64_t>> clamp;
  float alpha = 0;
  int64_t axis = 0;
  int64_t blockSize = 0;
  Shape permutation = {};
  bool isBilinear = false;
};

/// The first rule that something breaks, as "what must hold [rule]".
class Verdict {
public:
  /// Returns `holds`.
  bool require(bool holds, StringRef rule, const Twine &text) {
    if (!holds && refusal.empty())
      refusal = (text + " [" + rule + "]").str();
    return holds;
  }
  bool isSupported() const { return refusal.empty(); }
  const std::string &getRefusal() const { return refusal; }

private:
  std::string refusal;
};

/// Applies the Support Library's rules, in its order.
Verdict checkRules(const Layer &layer, const Hardware &hardware);

} // namespace mlir::qnn::ethosn

#endif // QNN_LIB_TARGET_ETHOSN_LAYER_H
