//===- SupportLibrary.cpp - Calls Arm's Support Library -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Backend.h"

#include <ethosn_support_library/Support.hpp>

#include <sstream>

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::ethosn;
namespace arm = ::ethosn::support_library;

static uint32_t narrow(int64_t value) { return static_cast<uint32_t>(value); }

static arm::TensorShape convert(const Shape &shape) {
  return {narrow(shape[0]), narrow(shape[1]), narrow(shape[2]),
          narrow(shape[3])};
}

static arm::DataType convert(Type type) {
  return type.isUnsignedInteger() ? arm::DataType::UINT8_QUANTIZED
                                  : arm::DataType::INT8_QUANTIZED;
}

static arm::QuantizationInfo getQuantization(const Tensor &tensor) {
  return {static_cast<int32_t>(tensor.quantization->zeroPoint),
          tensor.quantization->scale};
}

static arm::TensorInfo getInfo(const Tensor &tensor) {
  return {convert(tensor.shape), convert(tensor.elementType),
          arm::DataFormat::NHWC, getQuantization(tensor)};
}

static arm::Padding getPadding(const Layer &layer) {
  auto [top, left, bottom, right] = layer.padding;
  return {narrow(top), narrow(bottom), narrow(left), narrow(right)};
}

static arm::QuantizationInfo
getQuantization(int64_t zeroPoint, ArrayRef<float> scales, unsigned axis) {
  arm::QuantizationInfo info(
      static_cast<int32_t>(zeroPoint),
      arm::QuantizationScales(scales.data(), scales.size()));
  if (scales.size() > 1)
    info.SetQuantizationDim(axis);
  return info;
}

static std::vector<char> pack(const Weights &weights) {
  std::vector<char> bytes;
  for (int64_t h : llvm::seq(weights.shape[0]))
    for (int64_t w : llvm::seq(weights.shape[1]))
      for (int64_t i : llvm::seq(weights.shape[2]))
        for (int64_t o : llvm::seq(weights.shape[3]))
          bytes.push_back(weights.values.read<char>(
              h * weights.strides[0] + w * weights.strides[1] +
              i * weights.strides[2] + o * weights.strides[3]));
  return bytes;
}

namespace {

/// A tensor of the library's network, and how its buffer lists refer to it.
struct Operand {
  Operand() = default;
  Operand(const arm::TensorAndId<arm::Operand> &added, uint32_t index = 0)
      : tensor(added.tensor), id(added.operationId, index) {}

  std::shared_ptr<arm::Operand> tensor;
  std::pair<uint32_t, uint32_t> id;
};

class NetworkBuilder {
public:
  NetworkBuilder(const Network &source, std::shared_ptr<arm::Network> target);

  SmallVector<Operand> inputs;
  SmallVector<Operand> outputs;

private:
  Operand use(const Tensor &tensor);
  void addSplit(const Layer &layer);
  Operand addWeighted(const Layer &layer, arm::Operand &input);
  Operand addLayer(const Layer &layer);

  std::shared_ptr<arm::Network> network;
  DenseMap<Value, Operand> operands;
};

} // namespace

/// Ops may read the same stored values with different parameters.
Operand NetworkBuilder::use(const Tensor &tensor) {
  Operand &operand = operands[tensor.value];
  if (!operand.tensor) {
    auto constant =
        arm::AddConstant(network, getInfo(tensor),
                         matchConstant(tensor.value)->getBytes().data());
    operand = arm::TensorAndId<arm::Operand>{arm::GetOperand(constant.tensor),
                                             constant.operationId};
  }
  if (arm::GetTensorInfo(operand.tensor).m_QuantizationInfo ==
      getQuantization(tensor))
    return operand;
  return arm::AddReinterpretQuantization(network, *operand.tensor,
                                         getQuantization(tensor));
}

void NetworkBuilder::addSplit(const Layer &layer) {
  std::vector<uint32_t> sizes;
  for (const Tensor &output : layer.outputs)
    sizes.push_back(narrow(output.shape[layer.axis]));
  arm::TensorsAndId parts = arm::AddSplit(
      network, *use(layer.inputs.front()).tensor, {narrow(layer.axis), sizes});
  for (auto [index, output] : llvm::enumerate(layer.outputs))
    operands[output.value] =
        Operand({parts.tensors[index], parts.operationId}, index);
}

Operand NetworkBuilder::addWeighted(const Layer &layer, arm::Operand &input) {
  const Weights &weights = *layer.weights;
  bool isDepthwise = layer.kind == LayerKind::DepthwiseConvolution;
  arm::TensorInfo kernelInfo(
      convert(weights.shape), convert(weights.values.getElementType()),
      isDepthwise ? arm::DataFormat::HWIM : arm::DataFormat::HWIO,
      getQuantization(weights.zeroPoint, weights.scales, isDepthwise ? 2 : 3));
  SmallVector<float> biasScales =
      llvm::map_to_vector(weights.scales, [&](float scale) {
        return layer.inputs.front().quantization->scale * scale;
      });
  arm::TensorInfo biasInfo(
      {1, 1, 1, static_cast<uint32_t>(weights.bias.size())},
      arm::DataType::INT32_QUANTIZED, arm::DataFormat::NHWC,
      getQuantization(0, biasScales, 3));
  auto kernel =
      arm::AddConstant(network, kernelInfo, pack(weights).data()).tensor;
  auto bias = arm::AddConstant(network, biasInfo, weights.bias.data()).tensor;

  arm::QuantizationInfo output = getQuantization(layer.outputs.front());
  if (layer.kind == LayerKind::FullyConnected)
    return arm::AddFullyConnected(network, input, *bias, *kernel, output);
  auto *add = isDepthwise ? arm::AddDepthwiseConvolution
              : layer.kind == LayerKind::Convolution
                  ? arm::AddConvolution
                  : arm::AddTransposeConvolution;
  return add(network, input, *bias, *kernel,
             {getPadding(layer),
              {narrow(layer.strides[1]), narrow(layer.strides[0])},
              output});
}

Operand NetworkBuilder::addLayer(const Layer &layer) {
  SmallVector<Operand> sources = llvm::map_to_vector(
      layer.inputs, [&](const Tensor &tensor) { return use(tensor); });
  arm::Operand &input = *sources.front().tensor;
  const Tensor &result = layer.outputs.front();
  arm::QuantizationInfo output = getQuantization(result);
  switch (layer.kind) {
  case LayerKind::Convolution:
  case LayerKind::DepthwiseConvolution:
  case LayerKind::TransposeConvolution:
  case LayerKind::FullyConnected:
    return addWeighted(layer, input);
  case LayerKind::Addition:
    return arm::AddAddition(network, input, *sources[1].tensor, output);
  case LayerKind::Multiplication:
    return arm::AddMultiplication(network, input, *sources[1].tensor, output);
  case LayerKind::AveragePool:
  case LayerKind::MaxPool:
    return arm::AddPooling(
        network, input,
        {narrow(layer.kernel[1]), narrow(layer.kernel[0]),
         narrow(layer.strides[1]), narrow(layer.strides[0]), getPadding(layer),
         layer.kind == LayerKind::MaxPool ? arm::PoolingType::MAX
                                          : arm::PoolingType::AVG});
  case LayerKind::Concatenation: {
    std::vector<arm::Operand *> parts;
    for (const Operand &source : sources)
      parts.push_back(source.tensor.get());
    return arm::AddConcatenation(network, parts, {narrow(layer.axis), output});
  }
  case LayerKind::Requantize: {
    arm::RequantizeInfo info(output);
    info.m_OutputDataType = convert(result.elementType);
    return arm::AddRequantize(network, input, info);
  }
  case LayerKind::Resize:
    // The op resamples stored values, so it must not rescale.
    return arm::AddResize(network, input,
                          {layer.isBilinear
                               ? arm::ResizeAlgorithm::BILINEAR
                               : arm::ResizeAlgorithm::NEAREST_NEIGHBOUR,
                           narrow(result.height()), narrow(result.width()),
                           getQuantization(layer.inputs.front())});
  case LayerKind::DepthToSpace:
    return arm::AddDepthToSpace(network, input, narrow(layer.blockSize));
  case LayerKind::LeakyRelu:
    return arm::AddLeakyRelu(network, input, {layer.alpha, output});
  case LayerKind::Mean:
    return arm::AddMeanXy(network, input);
  case LayerKind::Pad:
    return arm::AddStandalonePadding(network, input, getPadding(layer));
  case LayerKind::Reinterpret:
    return arm::AddReinterpretQuantization(network, input, output);
  case LayerKind::Reshape:
    return arm::AddReshape(network, input, convert(result.shape));
  case LayerKind::Sigmoid:
    return arm::AddSigmoid(network, input);
  case LayerKind::Tanh:
    return arm::AddTanh(network, input);
  case LayerKind::Transpose:
    return arm::AddTranspose(network, input, convert(layer.permutation));
  case LayerKind::Relu:
  case LayerKind::Split:
    break;
  }
  return sources.front();
}

NetworkBuilder::NetworkBuilder(const Network &source,
                               std::shared_ptr<arm::Network> target)
    : network(std::move(target)) {
  for (const Tensor &input : source.inputs) {
    inputs.emplace_back(arm::AddInput(network, getInfo(input)));
    operands[input.value] = inputs.back();
  }
  for (const Layer *layer : source.layers) {
    if (layer->kind == LayerKind::Split) {
      addSplit(*layer);
      continue;
    }
    Operand result = addLayer(*layer);
    if (layer->clamp)
      result = arm::AddRelu(network, *result.tensor,
                            {static_cast<int16_t>(layer->clamp->first),
                             static_cast<int16_t>(layer->clamp->second)});
    operands[layer->outputs.front().value] = result;
  }
  for (const Tensor &output : source.outputs) {
    outputs.push_back(operands.at(output.value));
    arm::AddOutput(network, *outputs.back().tensor);
  }
}

/// The buffers in the driver's order, each with its place in the function.
template <typename BufferInfo>
static llvm::json::Array describeBuffers(const std::vector<BufferInfo> &buffers,
                                         ArrayRef<Operand> operands,
                                         ArrayRef<Tensor> tensors,
                                         StringRef positionKey) {
  llvm::json::Array descriptions;
  for (const BufferInfo &buffer : buffers) {
    const Operand *found = llvm::find_if(operands, [&](const Operand &operand) {
      return operand.id == std::pair(buffer.m_SourceOperationId,
                                     buffer.m_SourceOperationOutputIndex);
    });
    if (found == operands.end())
      throw std::runtime_error("a buffer belongs to no argument or result");
    const Tensor &tensor = tensors[found - operands.begin()];
    descriptions.push_back(llvm::json::Object{
        {positionKey, found - operands.begin()},
        {"bytes", buffer.m_Size},
        {"shape", llvm::json::Array(tensor.shape)},
        {"type", tensor.elementType.isUnsignedInteger() ? "uint8" : "int8"},
        {"scale", tensor.quantization->scale},
        {"zero_point", tensor.quantization->zeroPoint}});
  }
  return descriptions;
}

static llvm::json::Object estimate(const Network &source,
                                   const std::vector<char> &capabilities) {
  std::shared_ptr<arm::Network> network =
      arm::CreateEstimationNetwork(capabilities);
  NetworkBuilder builder(source, network);
  arm::EstimationOptions options;
  options.m_Current = true;
  std::vector<arm::PassPerformanceData> passes =
      arm::EstimatePerformance(*network, {}, options).m_Stream;
  uint64_t mceCycles = 0, pleCycles = 0, dramBytes = 0;
  for (const arm::PassPerformanceData &pass : passes) {
    const arm::PassStats &stats = pass.m_Stats;
    mceCycles += stats.m_Mce.m_CycleCount;
    pleCycles += stats.m_Ple.m_CycleCount;
    for (const arm::MemoryStats &memory :
         {stats.m_Input.m_MemoryStats, stats.m_Output.m_MemoryStats,
          stats.m_Weights.m_MemoryStats})
      dramBytes += uint64_t{memory.m_DramParallel} + memory.m_DramNonParallel;
  }
  return llvm::json::Object{{"passes", passes.size()},
                            {"mce_cycles", mceCycles},
                            {"ple_cycles", pleCycles},
                            {"dram_bytes", dramBytes}};
}

llvm::Expected<std::string> qnn::ethosn::getSupportLibraryVersion() {
  return arm::GetLibraryVersion().ToString();
}

llvm::Expected<CompiledNetwork>
qnn::ethosn::runSupportLibrary(const Network &source,
                               const Hardware &hardware) try {
  std::vector<char> capabilities = arm::GetFwAndHwCapabilities(
      arm::EthosNVariantFromString(hardware.variant.c_str()),
      narrow(hardware.sramBytes));
  std::shared_ptr<arm::Network> network = arm::CreateNetwork(capabilities);
  NetworkBuilder builder(source, network);
  std::vector<std::unique_ptr<arm::CompiledNetwork>> results =
      arm::Compile(*network, {});
  if (results.empty())
    return llvm::createStringError("it found no way to run the region on " +
                                   hardware.variant);
  const arm::CompiledNetwork &compiled = *results.front();
  std::ostringstream serialized;
  compiled.Serialize(serialized);
  return CompiledNetwork{
      serialized.str(),
      llvm::json::Object{
          {"inputs",
           describeBuffers(compiled.GetInputBufferInfos(), builder.inputs,
                           source.inputs, "argument")},
          {"outputs",
           describeBuffers(compiled.GetOutputBufferInfos(), builder.outputs,
                           source.outputs, "result")},
          {"intermediate_bytes", compiled.GetIntermediateBufferSize()},
          {"estimate", estimate(source, capabilities)}}};
} catch (const std::exception &error) {
  return llvm::createStringError(Twine(error.what()));
}
