//===- Import.cpp - Reads ONNX models and tensors -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Target/ONNX/Import.h"

#include "GraphImporter.h"
#include "Rules.h"
#include "Tensors.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

/// Earlier opsets broadcast by attributes, and predate quantization.
static constexpr int64_t kMinOpset = 7;
/// The last opset whose changes the rules were checked against.
static constexpr int64_t kMaxOpset = 27;
/// Many tensors may name the same external bytes, so the size of the files does
/// not bound that of the constants.
static constexpr int64_t kMaxConstantBytes = int64_t{1} << 32;

/// Of subgraphs and calls of functions. A recursive function has no end.
static constexpr int kMaxNesting = 64;

namespace {
/// What is known of a graph and its subgraphs before any tensor is decoded.
struct Survey {
  void add(const Graph &graph, std::optional<int64_t> parentNode = std::nullopt,
           int depth = 0);

  ImportState &state;
  UnsupportedOps unsupported = {};
  /// Those of a function count at each call.
  uint64_t numOps = 0;
  bool nestsTooDeeply = false;
  /// Of the constants that something reads.
  int64_t constantBytes = 0;
  llvm::StringSet<> readNames = {};
};
} // namespace

void Survey::add(const Graph &graph, std::optional<int64_t> parentNode,
                 int depth) {
  numOps += graph.nodes.size();
  nestsTooDeeply |= depth > kMaxNesting;
  if (nestsTooDeeply || numOps > kMaxOps)
    return;
  readNames.insert_range(graph.outputs);
  for (auto [position, node] : llvm::enumerate(graph.nodes)) {
    int64_t index = parentNode.value_or(position);
    if (!state.rules.contains(node.op) &&
        state.model.functions.contains(node.op))
      add(state.model.functions.at(node.op).body, index, depth + 1);
    else if (!state.rules.contains(node.op))
      unsupported.add(node.op, getNodeLocation(state.builder.getContext(),
                                               state.path, node, index));
    readNames.insert_range(node.inputs);
    for (const NodeAttribute &attribute : node.attributes) {
      if (const auto *tensor = std::get_if<Tensor>(&attribute.value))
        constantBytes += getDecodedBytes(*tensor);
      if (const auto *nested =
              std::get_if<std::unique_ptr<Graph>>(&attribute.value))
        add(**nested, index, depth + 1);
    }
  }
  for (const Tensor &tensor : graph.initializers)
    if (readNames.contains(tensor.name))
      constantBytes += getDecodedBytes(tensor);
}

static LogicalResult checkModel(const Model &model, ImportState &state,
                                Location loc) {
  if (model.opset != 0 && model.opset < kMinOpset)
    return emitError(loc) << "opset " << model.opset
                          << " is not supported: convert the model to opset "
                          << kMinOpset << " or later";
  bool usesDefaultDomain =
      llvm::any_of(model.graph.nodes, [](const Node &node) {
        return !StringRef(node.op).contains('.');
      });
  if (model.opset == 0 && usesDefaultDomain)
    return emitError(loc, "the model names no opset: it may be truncated");
  if (model.graph.outputs.empty())
    return emitError(loc, "the model has no outputs");
  if (model.opset > kMaxOpset)
    emitWarning(loc) << "opset " << model.opset << " is newer than "
                     << kMaxOpset
                     << ", the last that this release knows; ops are given the "
                        "meaning that they had there";
  Survey survey = {state};
  survey.add(model.graph);
  if (survey.nestsTooDeeply)
    return emitError(loc)
           << "a function calls itself, or graphs and calls nest "
              "over "
           << kMaxNesting << " deep";
  if (survey.constantBytes > kMaxConstantBytes)
    return emitError(loc) << "the model's constants take "
                          << survey.constantBytes
                          << " bytes, over the limit of " << kMaxConstantBytes;
  return failure(failed(checkOpCount(loc, survey.numOps)) ||
                 failed(survey.unsupported.report()));
}

/// The graph's inputs, but for those that an initializer makes constant.
static SmallVector<GraphInput> getRuntimeInputs(const Graph &graph) {
  llvm::StringSet<> constants;
  for (const Tensor &tensor : graph.initializers)
    constants.insert(tensor.name);
  return llvm::filter_to_vector(graph.inputs, [&](const GraphInput &input) {
    return !constants.contains(input.name);
  });
}

static LogicalResult addInputs(const Graph &graph, GraphImporter &importer,
                               ModelBuilder &model,
                               const ImportOptions &options, Location fileLoc) {
  SmallVector<GraphInput> inputs = getRuntimeInputs(graph);
  auto shapes = bindInputShapes(
      fileLoc, llvm::to_vector_of<DeclaredShape>(inputs), options);
  if (failed(shapes))
    return failure();
  for (auto [input, shape] : llvm::zip_equal(inputs, *shapes)) {
    Location loc = getSourceLocation(fileLoc.getContext(),
                                     importer.getState().path, input.name);
    FailureOr<Type> element = getElementType(loc, input.type);
    if (failed(element))
      return failure();
    PortInfo port{input.name};
    port.ranges = shape.ranges;
    Value value =
        model.addInput(RankedTensorType::get(shape.shape, *element), port, loc);
    if (failed(importer.defineInput(input.name,
                                    {value, getFloatFormat(input.type)}, loc)))
      return failure();
  }
  return success();
}

static PortInfo describePort(StringRef name, Value value,
                             const ImportState &state) {
  auto known = state.quantization.find(value);
  if (known == state.quantization.end())
    return {name};
  return {name, known->second.scale, known->second.zeroPoint};
}

/// ONNX gives an input's parameters only at the nodes that read it.
static void describeInputs(ModuleOp module, ImportState &state) {
  auto main = cast<func::FuncOp>(module.getBody()->front());
  for (BlockArgument argument : main.getArguments()) {
    auto known = state.quantization.find(argument);
    if (known == state.quantization.end())
      continue;
    main.setArgAttr(argument.getArgNumber(), QNNDialect::kScaleAttr,
                    state.builder.getF32FloatAttr(known->second.scale));
    main.setArgAttr(argument.getArgNumber(), QNNDialect::kZeroPointAttr,
                    state.builder.getI32IntegerAttr(known->second.zeroPoint));
  }
}

/// Exposes the nodes' outputs that depend on the model's inputs.
static void addLayers(const Graph &graph, GraphImporter &importer,
                      ModelBuilder &model) {
  const ImportState &state = importer.getState();
  for (auto [index, node] : llvm::enumerate(graph.nodes)) {
    for (StringRef name : node.outputs) {
      Value value = name.empty() ? Value() : importer.lookupOutput(name);
      if (value && !state.staticValues.contains(value))
        model.addLayer(value, describePort(name, value, state),
                       static_cast<int64_t>(index));
    }
  }
}

OwningOpRef<ModuleOp> qnn::importONNX(llvm::MemoryBufferRef buffer,
                                      MLIRContext *context,
                                      const ImportOptions &options) {
  Location loc = getFileLocation(context, buffer.getBufferIdentifier());
  if (failed(checkFileSize(loc, buffer.getBufferSize())))
    return nullptr;
  llvm::Expected<Model> source = parseModel(buffer.getBuffer());
  if (!source) {
    emitError(loc, llvm::toString(source.takeError()));
    return nullptr;
  }

  const Graph &graph = source->graph;
  ModelBuilder model(loc);
  ImportState state(model, buffer.getBufferIdentifier(), *source);
  state.ignoreAccuracyLevel = options.ignoreAccuracyLevel;
  GraphImporter importer(state, graph);
  if (failed(checkModel(*source, state, loc)) ||
      failed(addInputs(graph, importer, model, options, loc)) ||
      failed(importer.importNodes()))
    return nullptr;
  FailureOr<SmallVector<GraphValue>> outputs = importer.getOutputs(loc);
  if (failed(outputs))
    return nullptr;
  for (auto [name, output] : llvm::zip_equal(graph.outputs, *outputs))
    model.addOutput(output.value, describePort(name, output.value, state));
  if (options.exposeLayers)
    addLayers(graph, importer, model);

  OwningOpRef<ModuleOp> module = model.finish();
  if (module)
    describeInputs(*module, state);
  return module;
}

FailureOr<TensorData> qnn::readONNXTensor(llvm::MemoryBufferRef buffer,
                                          MLIRContext *context) {
  Location loc = getFileLocation(context, buffer.getBufferIdentifier());
  llvm::Expected<Tensor> tensor = parseTensor(buffer.getBuffer());
  if (!tensor)
    return emitError(loc, llvm::toString(tensor.takeError()));
  return decodeTensor(loc, *tensor, buffer.getBufferIdentifier());
}
