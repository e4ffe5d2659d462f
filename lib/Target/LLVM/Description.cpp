//===- Description.cpp - What a saved model says of itself ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Target/LLVM/Description.h"

#include "llvm/Support/JSON.h"

using namespace llvm;
namespace qnn = mlir::qnn;

static json::Value toText(StringRef name) {
  return json::isUTF8(name) ? name.str() : json::fixUTF8(name);
}

static json::Value describe(const qnn::TensorInfo &tensor) {
  json::Object entry{{"name", toText(tensor.name)},
                     {"type", tensor.elementType.getName()},
                     {"shape", json::Array(tensor.shape)},
                     {"bytes", tensor.getNumBytes()}};
  if (tensor.scale) {
    entry["scale"] = *tensor.scale;
    entry["zeroPoint"] = tensor.zeroPoint;
  }
  if (!tensor.alias.empty())
    entry["alias"] = toText(tensor.alias);
  if (!tensor.leastShape.empty()) {
    entry["leastShape"] = json::Array(tensor.leastShape);
    entry["symbols"] = json::Array(map_range(tensor.symbols, toText));
  }
  return entry;
}

std::string qnn::Description::toJSON() const {
  std::string text;
  raw_string_ostream(text) << json::Value(json::Object{
      {"name", info.name},
      {"target", toText(target)},
      {"arenaBytes", info.arenaBytes},
      {"takesShapes", info.signature.takesShapes},
      {"needsCallbacks", needsCallbacks},
      {"inputs", json::Array(map_range(info.signature.inputs, describe))},
      {"outputs", json::Array(map_range(info.signature.outputs, describe))}});
  return text;
}

// LLVM finds these by the types of their arguments.
namespace mlir::qnn {
// NOLINTBEGIN(misc-use-internal-linkage)
bool fromJSON(const json::Value &value, ElementType &type, json::Path path) {
  for (auto kind : {ElementType::Bool, ElementType::Float, ElementType::Signed,
                    ElementType::Unsigned})
    for (unsigned bytes : {1, 2, 4, 8})
      if (type = {kind, bytes}; value.getAsString() == type.getName())
        return true;
  path.report("expected an element type");
  return false;
}

bool fromJSON(const json::Value &value, TensorInfo &tensor, json::Path path) {
  json::ObjectMapper fields(value, path);
  std::vector<int64_t> shape, least;
  std::optional<double> scale;
  if (!fields || !fields.map("name", tensor.name) ||
      !fields.map("type", tensor.elementType) || !fields.map("shape", shape) ||
      !fields.map("scale", scale) ||
      !fields.mapOptional("zeroPoint", tensor.zeroPoint) ||
      !fields.mapOptional("alias", tensor.alias) ||
      !fields.mapOptional("leastShape", least) ||
      !fields.mapOptional("symbols", tensor.symbols))
    return false;
  tensor.shape = to_vector(shape);
  tensor.leastShape = to_vector(least);
  tensor.scale = scale;
  return true;
}

bool fromJSON(const json::Value &value, Description &model, json::Path path) {
  json::ObjectMapper fields(value, path);
  Signature &signature = model.info.signature;
  return fields && fields.map("name", model.info.name) &&
         fields.map("target", model.target) &&
         fields.map("arenaBytes", model.info.arenaBytes) &&
         fields.map("takesShapes", signature.takesShapes) &&
         fields.map("needsCallbacks", model.needsCallbacks) &&
         fields.map("inputs", signature.inputs) &&
         fields.map("outputs", signature.outputs);
}
// NOLINTEND(misc-use-internal-linkage)
} // namespace mlir::qnn

Expected<qnn::Description> qnn::Description::fromJSON(StringRef text) {
  return json::parse<Description>(text, "the model's description");
}
