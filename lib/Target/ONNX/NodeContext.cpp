//===- NodeContext.cpp - What a rule sees of one node ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "NodeContext.h"

#include "GraphImporter.h"
#include "Rules.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

NodeContext::NodeContext(GraphImporter &graph, const Node &node, int64_t index,
                         ArrayRef<Value> inputs, Location loc)
    : builder(graph.getState().builder), loc(loc), graph(graph), node(node),
      index(index), inputs(inputs),
      unreadAttributes(node.attributes.size(), true) {}

InFlightDiagnostic NodeContext::error() const {
  return emitError(loc) << node.op << ": ";
}

ImportState &NodeContext::getState() const { return graph.getState(); }

int64_t NodeContext::getOpset() const { return getState().opset; }

FailureOr<SmallVector<Value>> NodeContext::apply(const Rule &rule) {
  if (failed(checkInputs(rule.signature)))
    return failure();
  FailureOr<Value> result = rule.import(*this);
  if (failed(result) || hasBadAttribute)
    return failure();
  if (unreadAttributes.any())
    return error() << "attribute "
                   << builder.getStringAttr(
                          node.attributes[unreadAttributes.find_first()].name)
                   << " is not supported";
  setOutput(0, *result);
  return outputs;
}

void NodeContext::setOutput(size_t index, Value value) {
  if (outputs.size() <= index)
    outputs.resize(index + 1);
  outputs[index] = value;
}

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

/// What a letter of a signature asks for, if `type` is not that.
static std::optional<StringRef> getUnmetDemand(char letter, Type type) {
  auto unless = [](bool isMet, StringRef demand) {
    return isMet ? std::nullopt : std::optional(demand);
  };
  switch (letter) {
  case 'B':
    return unless(type.isInteger(1), "bool");
  case 'F':
  case 'S':
    return unless(type.isF32(), "float32");
  case 'I':
    return unless(type.isSignlessInteger(32) || type.isSignlessInteger(64),
                  "int32 or int64");
  case 'N':
    return unless(type.getIntOrFloatBitWidth() >= 8, "a number type");
  case 'Q':
    return unless(type.isInteger(8) || type.isInteger(16),
                  "an 8-bit or 16-bit integer");
  default:
    return std::nullopt;
  }
}

LogicalResult NodeContext::checkScaleValues(Value scale) {
  std::optional<TensorData> data = tryConstant(scale);
  for (int64_t i = 0; data && i < data->size(); ++i)
    if (failed(checkScale(loc, data->getFloat(i))))
      return failure();
  return success();
}

LogicalResult NodeContext::checkInputs(StringRef signature) {
  auto [fixed, repeated] = signature.split('*');
  std::string letters = fixed.str();
  while (!repeated.empty() && letters.size() < inputs.size())
    letters += repeated;
  if (inputs.size() > letters.size())
    return error() << "takes at most " << letters.size() << " inputs, not "
                   << inputs.size();

  Type leading;
  for (auto [position, written] : llvm::enumerate(letters)) {
    char letter = llvm::toUpper(written);
    Value value = input(position);
    if (!value && letter == written)
      return error() << "input " << position << " is missing";
    if (!value)
      continue;
    Type type = elementOf(value);
    if (letter == 'T' && type != leading)
      return error() << "input " << position << " must be " << leading
                     << ", not " << type;
    if (std::optional<StringRef> demand = getUnmetDemand(letter, type))
      return error() << "input " << position << " must be " << *demand
                     << ", not " << type;
    if (letter == 'S' && failed(checkScaleValues(value)))
      return failure();
    if (StringRef("ANQ").contains(letter))
      leading = type;
  }
  return success();
}

Value NodeContext::fold(Value value) {
  if (!getState().staticValues.contains(value))
    return value;
  return getState().folder.fold(builder, value);
}

std::optional<TensorData> NodeContext::tryConstant(Value value) {
  return matchConstant(fold(value));
}

FailureOr<TensorData> NodeContext::getConstant(size_t index) {
  if (std::optional<TensorData> data = tryConstant(input(index)))
    return *data;
  return error() << "input " << index << " must be known at compile time";
}

FailureOr<Shape> NodeContext::getConstantInts(size_t index) {
  FailureOr<TensorData> data = getConstant(index);
  if (failed(data))
    return failure();
  Shape values;
  for (int64_t i = 0; i < data->size(); ++i)
    values.push_back(data->getInt(i));
  return values;
}

FailureOr<Shape> NodeContext::getIntsFrom(StringRef attribute, size_t index) {
  if (input(index))
    return getConstantInts(index);
  return getInts(attribute);
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

const AttributeValue *NodeContext::findAttribute(StringRef name) {
  for (auto [position, attribute] : llvm::enumerate(node.attributes)) {
    if (attribute.name == name) {
      unreadAttributes.reset(position);
      return &attribute.value;
    }
  }
  return nullptr;
}

void NodeContext::reportWrongKind(StringRef name) {
  error() << "attribute \"" << name << "\" has the wrong type";
  hasBadAttribute = true;
}

int64_t NodeContext::getInt(StringRef name, int64_t fallback) {
  const auto *value = getAttribute<int64_t>(name);
  return value ? *value : fallback;
}

bool NodeContext::getStrictFlag(StringRef name, bool fallback) {
  int64_t value = getInt(name, fallback);
  if (value != 0 && value != 1) {
    error() << "attribute \"" << name << "\" must be 0 or 1, not " << value;
    hasBadAttribute = true;
  }
  return value == 1;
}

float NodeContext::getFloat(StringRef name, float fallback) {
  const auto *value = getAttribute<float>(name);
  return value ? *value : fallback;
}

StringRef NodeContext::getString(StringRef name, StringRef fallback) {
  const auto *value = getAttribute<std::string>(name);
  return value ? StringRef(*value) : fallback;
}

Shape NodeContext::getInts(StringRef name, ArrayRef<int64_t> fallback) {
  const auto *values = getAttribute<std::vector<int64_t>>(name);
  return Shape(values && !values->empty() ? ArrayRef(*values) : fallback);
}

void NodeContext::ignore(ArrayRef<StringRef> names) {
  for (StringRef name : names)
    findAttribute(name);
}

InFlightDiagnostic NodeContext::unsupported(StringRef attribute,
                                            StringRef value) const {
  return error() << attribute << " " << builder.getStringAttr(value)
                 << " is not supported";
}

//===----------------------------------------------------------------------===//
// Emission
//===----------------------------------------------------------------------===//

FailureOr<SmallVector<Value>>
NodeContext::importSubgraph(const Graph &subgraph) {
  GraphImporter importer(getState(), subgraph, &graph, index);
  if (failed(importer.importNodes()))
    return failure();
  return importer.getOutputs(loc);
}

Value NodeContext::reshape(Value value, ArrayRef<int64_t> shape) {
  if (shapeOf(value) == shape)
    return value;
  // Weights are left alone: each use would copy them.
  constexpr int64_t kMaxCopiedElements = 4096;
  if (sizeOf(value) <= kMaxCopiedElements)
    if (std::optional<TensorData> data = matchConstant(value))
      return constant(data->viewAs(data->getType().clone(shape)));
  return createReshape(builder, loc, value, shape);
}

FailureOr<RankedTensorType> NodeContext::getResultType(ArrayRef<int64_t> shape,
                                                       Type element) const {
  if (failed(checkShape(loc, shape)))
    return failure();
  return RankedTensorType::get(shape, element);
}

FailureOr<Shape> NodeContext::getBroadcastShape(ArrayRef<Value> values) const {
  std::optional<Shape> shape =
      broadcastShapes(llvm::map_to_vector(values, shapeOf));
  if (!shape) {
    InFlightDiagnostic diagnostic = error() << "cannot broadcast shapes ";
    llvm::interleave(
        values, [&](Value value) { diagnostic << formatShape(shapeOf(value)); },
        [&] { diagnostic << " and "; });
    return diagnostic;
  }
  if (failed(checkShape(loc, *shape)))
    return failure();
  return *shape;
}
