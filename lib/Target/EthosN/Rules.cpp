//===- Rules.cpp - What Arm's Support Library 6.0.0 accepts ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// The library compares scales in single precision, so this file does too.

#include "Hardware.h"
#include "Layer.h"
#include "mlir/IR/Matchers.h"

#include <charconv>

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::ethosn;

static constexpr int64_t kKernelSizes[] = {1, 2, 3, 5, 7, 9};
static constexpr int64_t kMaxPadding = 7;
/// Bytes of each SRAM bank that hold the post-processing engine's code.
static constexpr int64_t kEngineCodeBytes = 4096;
static constexpr Extent kOneByOne = {1, 1};
static constexpr Extent kTwoByTwo = {2, 2};
static constexpr Extent kThreeByThree = {3, 3};
static constexpr Padding kNoPadding = {};

static int64_t roundUp(int64_t value, int64_t multiple) {
  return llvm::divideCeilSigned(value, multiple) * multiple;
}

/// The fewest digits that read back as `value`.
static std::string toShortestString(float value) {
  std::array<char, 32> text;
  return {text.data(),
          std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

static bool isWholeImageWindow(const Tensor &image) {
  return image.height() == image.width() &&
         (image.height() == 7 || image.height() == 8);
}

namespace {

class Checker : public Verdict {
public:
  Checker(const Layer &layer, const Hardware &hardware)
      : layer(layer), input(layer.inputs.front()),
        output(layer.outputs.front()), sram(hardware.sramBytes),
        banks(hardware.sramBanks) {}

  void run();

private:
  void checkDepth(const Shape &shape, StringRef rule, StringRef what);
  void checkInputs();
  void checkKind();
  void checkOutputDepth() {
    checkDepth(output.shape, "output-depth", "result");
  }
  void checkSameType();
  void checkSameQuantization();
  void checkFixedQuantization(int64_t steps, int64_t unsignedZeroPoint);
  void checkPadding();
  void checkKernel();
  void checkStride();
  void checkConvolutionScales();
  void checkRescaling();
  void checkConvolution();
  void checkDepthwise();
  void checkTransposeConvolution();
  void checkFullyConnected();
  void checkMaxPool();
  void checkStridedMaxPool();
  void checkUnstridedMaxPool();
  void checkAveragePool();
  void checkTranspose();
  void checkResize();

  const Layer &layer;
  const Tensor &input;
  const Tensor &output;
  int64_t sram;
  int64_t banks;
};

} // namespace

void Checker::checkDepth(const Shape &shape, StringRef rule, StringRef what) {
  require(shape[2] == 1 || shape[3] <= sram / 64, rule,
          "its " + what + " must have at most " + Twine(sram / 64) +
              " channels, but has " + Twine(shape[3]));
}

void Checker::checkInputs() {
  for (const Tensor &tensor : layer.inputs)
    require(tensor.shape[0] == 1, "batch",
            "the batch size must be 1, but is " + Twine(tensor.shape[0]));
  for (const Tensor &tensor : layer.inputs)
    checkDepth(tensor.shape, "depth", "input");
  for (const Tensor &tensor : layer.inputs)
    require(tensor.elementType.isInteger(8) &&
                tensor.elementType == input.elementType,
            "dtype", "its inputs must be all int8 or all uint8");
  require(!layer.isChannelsFirst, "layout", "the layout must be NHWC");
  for (const Tensor &tensor :
       llvm::concat<const Tensor>(layer.inputs, layer.outputs))
    require(
        tensor.quantization.has_value(), "activation-per-channel",
        "each activation must have one known, constant scale and zero point");
}

void Checker::checkSameType() {
  require(output.elementType == input.elementType, "output-type",
          "its result must have the input's element type");
}

void Checker::checkSameQuantization() {
  checkSameType();
  for (const Tensor &result : layer.outputs)
    require(result.quantization == input.quantization, "output-type",
            "its result must have the input's scale and zero point");
}

void Checker::checkFixedQuantization(int64_t steps, int64_t unsignedZeroPoint) {
  checkSameType();
  Quantization fixed{1.0F / static_cast<float>(steps),
                     unsignedZeroPoint +
                         getIntegerRange(input.elementType).first};
  require(output.quantization == fixed, "output-type",
          "its result must have scale 1/" + Twine(steps) + " and zero point " +
              Twine(fixed.zeroPoint));
}

void Checker::checkPadding() {
  require(*llvm::max_element(layer.padding) <= kMaxPadding, "padding",
          "the padding of each side must be at most 7");
}

void Checker::checkKernel() {
  for (int64_t size : layer.kernel)
    require(llvm::is_contained(kKernelSizes, size), "kernel",
            "each kernel size must be 1, 2, 3, 5, 7 or 9, but one is " +
                Twine(size));
}

void Checker::checkStride() {
  require(layer.strides == kOneByOne || layer.strides == kTwoByTwo, "stride",
          "the stride must be 1x1 or 2x2");
}

void Checker::checkConvolutionScales() {
  for (float weightScale : layer.weights->scales)
    require(input.quantization->scale * weightScale /
                    output.quantization->scale <
                65536.0F,
            "scale-ratio",
            "input scale * weight scale / output scale must be below 65536");
}

void Checker::checkRescaling() {
  for (const Tensor &tensor : layer.inputs)
    require(tensor.quantization->scale < 128.0F * output.quantization->scale,
            "scale-ratio",
            "an input's scale must be below 128 times the result's");
}

void Checker::checkConvolution() {
  checkOutputDepth();
  checkSameType();
  checkKernel();
  checkStride();
  require(layer.strides == kOneByOne || !llvm::is_contained(layer.kernel, 9),
          "kernel-stride", "a kernel of size 9 must have stride 1");
  checkPadding();
  checkConvolutionScales();
}

void Checker::checkDepthwise() {
  bool hasMultiplier = layer.weights->shape[3] > 1;
  checkOutputDepth();
  require(!hasMultiplier || layer.weights->scales.size() == 1,
          "weight-per-channel",
          "with a depth multiplier the weights must have one scale");
  checkSameType();
  require(!hasMultiplier || input.channels() == 1, "multiplier",
          "with a depth multiplier the input must have one channel");
  require(layer.kernel[0] == layer.kernel[1], "kernel",
          "a depthwise kernel must be square");
  checkKernel();
  checkStride();
  require(layer.strides == kOneByOne || layer.kernel != kOneByOne,
          "kernel-stride", "a 1x1 depthwise kernel must have stride 1");
  checkPadding();
  checkConvolutionScales();
}

void Checker::checkTransposeConvolution() {
  checkOutputDepth();
  checkSameType();
  checkKernel();
  require(layer.strides == kTwoByTwo, "stride", "the stride must be 2x2");
  checkPadding();
  require(layer.padding != kNoPadding || !llvm::is_contained(layer.kernel, 9),
          "wide-kernel-unpadded", "a kernel of size 9 must have some padding");
  checkConvolutionScales();
}

void Checker::checkFullyConnected() {
  require(layer.weights->scales.size() == 1, "weight-per-channel",
          "the weights must have one scale");
  checkSameType();
  require(input.height() == 1 && input.width() == 1, "flat-input",
          "the input must be a single row");
  checkConvolutionScales();
}

void Checker::checkStridedMaxPool() {
  bool isPadded = layer.padding != kNoPadding;
  if (layer.kernel == kOneByOne && !isPadded)
    return;
  require(
      (layer.kernel == kTwoByTwo || layer.kernel == kThreeByThree) &&
          (!isPadded || layer.padding == Padding{0, 0, 1, 1}),
      "pool-window",
      "with stride 2 the window must be 1x1 unpadded, or 2x2 or 3x3 with no "
      "padding or with 1 at the end");
  require(layer.kernel != kThreeByThree || input.width() <= 417, "pool-width",
          "a 3x3 window needs a width of at most 417");
  int64_t parity = (layer.kernel[0] + isPadded) % 2;
  require(input.height() % 2 == parity && input.width() % 2 == parity, "parity",
          Twine("this window needs an ") + (parity ? "odd" : "even") +
              " height and width");
}

void Checker::checkUnstridedMaxPool() {
  auto [rows, columns] = layer.kernel;
  int64_t lowH = (rows - 1) / 2, highH = rows / 2;
  int64_t lowW = (columns - 1) / 2, highW = columns / 2;
  bool isSame = layer.padding == Padding{lowH, lowW, highH, highW} ||
                layer.padding == Padding{highH, highW, lowH, lowW} ||
                layer.padding == Padding{highH, highW, highH, highW};
  int64_t longest = std::max(rows, columns);
  require(
      (layer.padding == kNoPadding && longest <= 9) ||
          (isSame && longest <= 17),
      "pool-window",
      "with stride 1 the window must be unpadded and at most 9x9, or padded "
      "as SAME and at most 17x17");
  int64_t limit = 8 * ((sram - kEngineCodeBytes) / 2048);
  require((rows == 1 || input.height() <= limit) &&
              (columns == 1 || input.width() <= limit),
          "sram-fit", "a pooled dimension must be at most " + Twine(limit));
}

void Checker::checkMaxPool() {
  checkSameQuantization();
  checkStride();
  if (layer.strides == kTwoByTwo)
    checkStridedMaxPool();
  else
    checkUnstridedMaxPool();
  require(input.height() >= layer.kernel[0] && input.width() >= layer.kernel[1],
          "pool-input-small", "the input must be as large as the window");
}

void Checker::checkAveragePool() {
  checkSameQuantization();
  if (layer.padding == kNoPadding &&
      layer.kernel == Extent{input.height(), input.width()}) {
    require(isWholeImageWindow(input), "pool-window",
            "a window over the whole image must be 7x7 or 8x8");
    return;
  }
  require(layer.kernel == kThreeByThree && layer.strides == kOneByOne &&
              layer.padding == Padding{1, 1, 1, 1},
          "pool-window", "the window must be 3x3 with stride 1 and padding 1");
  int64_t buffers = input.channels() > banks ? 4 : 2;
  require(buffers * roundUp(input.height(), 8) * roundUp(input.width(), 8) +
                  kEngineCodeBytes <=
              sram / banks,
          "sram-fit", "a channel of the image must fit one bank of SRAM");
}

void Checker::checkTranspose() {
  require(layer.permutation[0] == 0, "batch-axis", "the batch must stay first");
  checkOutputDepth();
  checkSameQuantization();
  auto inBricks = [](int64_t h, int64_t w, int64_t c) {
    return roundUp(h, 8) * roundUp(w, 8) * roundUp(c, 16);
  };
  auto throughEngines = [&](int64_t h, int64_t w, int64_t c) {
    int64_t weightBytes =
        (banks == 8 ? 58 : 59) * llvm::divideCeilSigned(c, banks);
    return 2 * inBricks(h, w, c) +
           banks * (roundUp(weightBytes, 16) + kEngineCodeBytes);
  };
  int64_t h = input.height(), w = input.width(), c = input.channels();
  int64_t bytes = 0;
  if (layer.permutation == Shape{0, 2, 3, 1} ||
      layer.permutation == Shape{0, 3, 1, 2})
    bytes = inBricks(h, w, c);
  else if (layer.permutation == Shape{0, 2, 1, 3})
    bytes = throughEngines(h, w, c);
  else if (layer.permutation != Shape{0, 1, 2, 3})
    bytes = throughEngines(w, c, h);
  require(bytes <= sram, "sram-fit",
          "it needs " + Twine(bytes) + " bytes of SRAM, but there are " +
              Twine(sram));
}

void Checker::checkResize() {
  require((output.height() + 1) / 2 == input.height() &&
              (output.width() + 1) / 2 == input.width(),
          "resize-factor", "each size n must become 2n or 2n - 1");
  checkSameType();
}

void Checker::checkKind() {
  switch (layer.kind) {
  case LayerKind::Convolution:
    return checkConvolution();
  case LayerKind::DepthwiseConvolution:
    return checkDepthwise();
  case LayerKind::TransposeConvolution:
    return checkTransposeConvolution();
  case LayerKind::FullyConnected:
    return checkFullyConnected();
  case LayerKind::MaxPool:
    return checkMaxPool();
  case LayerKind::AveragePool:
    return checkAveragePool();
  case LayerKind::Transpose:
    return checkTranspose();
  case LayerKind::Resize:
    return checkResize();
  case LayerKind::Relu:
    return checkSameQuantization();
  case LayerKind::Reinterpret:
    return checkSameType();
  case LayerKind::Sigmoid:
    return checkFixedQuantization(256, 0);
  case LayerKind::Tanh:
    return checkFixedQuantization(128, 128);
  case LayerKind::LeakyRelu:
    checkSameType();
    require(
        layer.alpha > 0 && layer.alpha < 1, "alpha",
        "leaky relu alpha must be less than 1 and greater than 0, but was " +
            toShortestString(layer.alpha));
    return;
  case LayerKind::Addition:
  case LayerKind::Multiplication:
    checkSameType();
    require(input.shape == layer.inputs[1].shape && input.shape == output.shape,
            "broadcast", "its operands must have the same shape");
    return;
  case LayerKind::Mean:
    require(isWholeImageWindow(input), "mean-size",
            "the image must be 7x7 or 8x8");
    return checkSameQuantization();
  case LayerKind::Concatenation:
    checkRescaling();
    checkOutputDepth();
    checkSameType();
    require(layer.axis != 0, "batch-axis", "the axis must not be the batch");
    return;
  case LayerKind::Split:
    require(layer.axis != 0, "batch-axis", "the axis must not be the batch");
    return checkSameQuantization();
  case LayerKind::Reshape:
    require(output.shape[0] == 1, "batch", "the result's batch size must be 1");
    checkOutputDepth();
    return checkSameQuantization();
  case LayerKind::Requantize:
    checkRescaling();
    require(output.elementType.isInteger(8), "output-dtype",
            "its result must be int8 or uint8");
    return;
  case LayerKind::DepthToSpace:
    checkSameQuantization();
    require(layer.blockSize == 2, "block-size", "the block size must be 2");
    return;
  case LayerKind::Pad:
    checkSameQuantization();
    return checkPadding();
  }
}

void Checker::run() {
  checkInputs();
  if (!isSupported())
    return;
  checkKind();
  // The library checks these only once the layer is part of a network.
  if (layer.weights)
    checkDepth(layer.weights->shape, "constant", "weight tensor");
  checkDepth(output.shape, "output", "result");
}

Verdict qnn::ethosn::checkRules(const Layer &layer, const Hardware &hardware) {
  Checker checker(layer, hardware);
  checker.run();
  return checker;
}
