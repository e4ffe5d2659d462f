//===- ModelImporter.cpp - Translates subgraphs op by op ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ModelImporter.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tflite;

/// The index that stands for an optional operand that is left out.
constexpr int64_t kAbsent = -1;
constexpr int kMaxSubgraphDepth = 8;

Location ModelImporter::getLocation(const Tensor &tensor) const {
  return getSourceLocation(fileLoc.getContext(), path, tensor.name);
}

FailureOr<Location> ModelImporter::getLocation(const schema::SubGraph &graph,
                                               int64_t opIndex) {
  const auto *outputs = graph.operators()->Get(opIndex)->outputs();
  int64_t first = getSize(outputs) ? outputs->Get(0) : kAbsent;
  StringRef name;
  if (first >= 0 && first < getSize(graph.tensors()))
    name = getText(graph.tensors()->Get(first)->name());
  if (failed(file.charge(name.size(), fileLoc)))
    return failure();
  return getSourceLocation(fileLoc.getContext(), path, name, opIndex);
}

Value ModelImporter::getSharedConstant(StringRef key, Location loc,
                                       function_ref<TensorData()> create) {
  Value &constant = sharedConstants[key];
  if (!constant)
    constant = createConstant(getBuilder(), loc, create());
  return constant;
}

FailureOr<Value> ModelImporter::getConstant(const Tensor &tensor,
                                            Location loc) {
  Value &constant = constants[{tensor.data.data(), tensor.data.size(),
                               tensor.getType(), tensor.sparsity}];
  if (!constant) {
    FailureOr<TensorData> data = file.readConstant(tensor, loc);
    if (failed(data))
      return failure();
    constant = createConstant(getBuilder(), getLocation(tensor), *data);
  }
  return constant;
}

//===----------------------------------------------------------------------===//
// Variables
//===----------------------------------------------------------------------===//

void ModelImporter::addVariable(StringRef key, StringRef name,
                                const TensorData &initial, Location loc) {
  variableIndices[key] = variables.size();
  variables.push_back({name.str(), model.addState(initial, {name}, loc)});
}

FailureOr<Value> ModelImporter::readVariable(StringRef key, Location loc) {
  auto found = variableIndices.find(key);
  if (found == variableIndices.end())
    return emitError(loc) << "variable " << getBuilder().getStringAttr(key)
                          << " is read before it has a value";
  return variables[found->second].value;
}

LogicalResult ModelImporter::writeVariable(StringRef key, Value value,
                                           Location loc) {
  auto refuse = [&] {
    return emitError(loc) << "variable " << getBuilder().getStringAttr(key);
  };
  if (isInRegion)
    return refuse()
           << " cannot be written in a branch or a loop that depends on data";
  if (isInitializing) {
    std::optional<TensorData> initial = matchConstant(value);
    if (!initial || variableIndices.contains(key))
      return refuse() << " must be initialized once, with a constant";
    addVariable(key, key, *initial, loc);
    return file.charge(initial->getBytes().size(), loc);
  }
  if (!variableIndices.contains(key)) {
    // It is written before it is read, so its first value is never seen.
    RankedTensorType type = getTensorType(value);
    if (failed(file.charge(type.getNumElements(), loc)))
      return failure();
    addVariable(key, key, TensorData::zeros(type), loc);
  }
  Value &current = variables[variableIndices[key]].value;
  if (current.getType() != value.getType())
    return refuse() << " holds " << current.getType() << ", not "
                    << value.getType();
  current = value;
  return success();
}

/// The interpreter resets int8 variables to their zero point, and others to 0.
static TensorData getResetValue(const Tensor &tensor) {
  TensorData data = TensorData::zeros(tensor.getType());
  if (tensor.fileType == schema::TensorType::INT8 && !tensor.zeroPoints.empty())
    llvm::fill(data.getMutableBytes(),
               static_cast<char>(tensor.zeroPoints.front()));
  return data;
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

static LogicalResult refuseType(const Tensor &tensor, Location loc) {
  return emitError(loc) << "tensor " << quoteName(loc, tensor) << " is "
                        << getTypeName(tensor.fileType)
                        << ", which is not supported here";
}

FailureOr<Operand> ModelImporter::getOperand(Frame &frame, int64_t index,
                                             Location loc) {
  FailureOr<const Tensor *> found = file.getTensor(frame.graph, index, loc);
  if (failed(found))
    return failure();
  if (auto known = frame.defined.find(index); known != frame.defined.end())
    return known->second;
  const Tensor &tensor = **found;
  if (!tensor.elementType || tensor.isComplex() ||
      (tensor.isVariable && getTypeBit(tensor.fileType) & kPacked))
    return refuseType(tensor, loc);

  std::string key;
  FailureOr<Value> value;
  if (tensor.isVariable) {
    // No resource variable's key starts with a newline.
    key = "\n" + std::to_string(reinterpret_cast<uintptr_t>(&tensor));
    if (!variableIndices.contains(key)) {
      if (failed(file.charge(tensor.getType().getNumElements(), loc)))
        return failure();
      addVariable(key, tensor.name, getResetValue(tensor), getLocation(tensor));
    }
    value = readVariable(key, loc);
  } else if (tensor.isConstant()) {
    value = getConstant(tensor, loc);
  } else {
    return emitError(loc) << "tensor " << quoteName(loc, tensor)
                          << " is read before any op writes it";
  }
  if (failed(value))
    return failure();
  return Operand{&tensor, *value, key};
}

LogicalResult ModelImporter::bindInputs(Frame &frame, const Rule &rule,
                                        TFLiteOp &op, bool onImaginary) {
  StringRef letters = rule.signature;
  FailureOr<SmallVector<int64_t>> indices =
      file.readInts(op.source.inputs(), op.loc);
  if (failed(indices))
    return failure();
  for (auto [position, index] : llvm::enumerate(*indices)) {
    FailureOr<Operand> operand =
        index == kAbsent ? Operand() : getOperand(frame, index, op.loc);
    if (failed(operand))
      return failure();
    bool isHandle = operand->tensor && !operand->value;
    if (isHandle && (position != 0 || !letters.starts_with('h')))
      return refuseType(*operand->tensor, op.loc);
    if (operand->imaginary && !(rule.types & kComplex))
      return refuseType(*operand->tensor, op.loc);
    if (operand->tensor && operand->tensor->blocks &&
        (position != 1 || !(rule.types & kBlockwise)))
      return op.error() << "cannot take blockwise quantization in input "
                        << position;
    if (operand->imaginary && onImaginary)
      operand->value = operand->imaginary;
    op.addInput(*operand);
  }
  if (letters.starts_with('h') &&
      (indices->empty() || indices->front() == kAbsent || op.input(0)))
    return op.error() << "input 0 must be a handle to a variable";
  return success();
}

LogicalResult ModelImporter::bindResults(Frame &frame, StringRef letters,
                                         TFLiteOp &op,
                                         ArrayRef<int64_t> indices) {
  if (letters == "*" ? indices.empty() : indices.size() != letters.size())
    return op.error() << "cannot have " << indices.size() << " outputs";
  TypeSet types = letters == "h" ? kResource : kMovable;
  if (letters == "p")
    types |= kPacked;
  for (int64_t index : indices) {
    FailureOr<const Tensor *> found =
        file.getTensor(frame.graph, index, op.loc);
    if (failed(found))
      return failure();
    const Tensor &tensor = **found;

    if (!(getTypeBit(tensor.fileType) & types))
      return refuseType(tensor, op.loc);
    if (frame.defined.contains(index) || !tensor.data.empty())
      return op.error() << "tensor " << quoteName(op.loc, tensor)
                        << " already has a value";
    op.results.push_back({&tensor, Value(), ""});
  }
  return success();
}

FailureOr<SmallVector<Operand, 1>>
ModelImporter::applyRule(Frame &frame, const schema::Operator &source,
                         const Rule &rule, ArrayRef<int64_t> outputs,
                         Location loc, bool onImaginary) {
  auto [inputLetters, outputLetters] = rule.signature.split(':');
  if (!rule.signature.contains(':'))
    outputLetters = "A";
  TFLiteOp op(*this, frame.graph, source, rule.name, loc);
  if (failed(bindInputs(frame, rule, op, onImaginary)) ||
      failed(bindResults(frame, outputLetters, op, outputs)))
    return failure();
  FailureOr<SmallVector<Value>> values =
      op.apply(inputLetters, [&] { return rule.import(op); });
  if (failed(values))
    return failure();
  if (outputLetters != "h" && values->size() != outputs.size())
    return op.error() << "gives " << values->size() << " tensors, but has "
                      << outputs.size() << " outputs";
  for (auto [value, result] : llvm::zip(*values, op.results)) {
    bool isComplex =
        result.imaginary ||
        (op.hasComplexInput() && elementOf(value).isF32() && !op.takesApart);
    if (elementOf(value) != result.tensor->elementType ||
        isComplex != result.tensor->isComplex())
      return op.error() << "gives " << (isComplex ? "complex " : "")
                        << elementOf(value) << ", but its output is "
                        << getTypeName(result.tensor->fileType);
    result.value = folder.fold(getBuilder(), value);
  }
  return op.results;
}

LogicalResult ModelImporter::importOp(Frame &frame, int64_t opIndex) {
  const schema::Operator &source = *frame.graph.operators()->Get(opIndex);
  FailureOr<Location> loc = getLocation(frame.graph, opIndex);
  if (failed(loc) || failed(checkOpCount(*loc, ++numImportedOps)))
    return failure();
  FailureOr<std::string> name = file.getOpName(source, *loc);
  FailureOr<SmallVector<int64_t>> outputs =
      file.readInts(source.outputs(), *loc);
  if (failed(name) || failed(outputs))
    return failure();
  const Rule &rule = *rules.lookup(*name);
  auto results =
      applyRule(frame, source, rule, *outputs, *loc, /*onImaginary=*/false);
  if (failed(results))
    return failure();
  // An op that only moves complex numbers moves each of their parts.
  if (llvm::any_of(*results, [](const Operand &result) {
        return result.tensor->isComplex() && !result.imaginary;
      })) {
    auto parts =
        applyRule(frame, source, rule, *outputs, *loc, /*onImaginary=*/true);
    if (failed(parts))
      return failure();
    for (auto [result, part] : llvm::zip_equal(*results, *parts))
      result.imaginary = part.value;
  }
  for (auto [index, result] : llvm::zip_equal(*outputs, *results)) {
    if (result.value && !result.imaginary && options.exposeLayers && depth == 0)
      model.addLayer(result.value, getPortInfo(*result.tensor), opIndex);
    frame.defined[index] = result;
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Subgraphs
//===----------------------------------------------------------------------===//

FailureOr<SmallVector<Operand>>
ModelImporter::importSubgraph(const schema::SubGraph &graph,
                              ArrayRef<Value> arguments, Location caller) {
  FailureOr<SmallVector<int64_t>> inputs =
      file.readInts(graph.inputs(), caller);
  FailureOr<SmallVector<int64_t>> outputs =
      file.readInts(graph.outputs(), caller);
  if (failed(inputs) || failed(outputs))
    return failure();
  if (inputs->size() != arguments.size())
    return emitError(caller) << "a subgraph of " << inputs->size()
                             << " inputs is given " << arguments.size();
  Frame frame = {graph, DenseMap<int64_t, Operand>()};
  for (auto [index, value] : llvm::zip_equal(*inputs, arguments)) {
    FailureOr<const Tensor *> tensor = file.getTensor(graph, index, caller);
    if (failed(tensor))
      return failure();
    if ((*tensor)->elementType != elementOf(value) || (*tensor)->isComplex())
      return refuseType(**tensor, caller);
    frame.defined[index] = {*tensor, value, ""};
  }
  for (int64_t opIndex : llvm::seq(getSize(graph.operators())))
    if (failed(importOp(frame, opIndex)))
      return failure();

  SmallVector<Operand> results;
  for (int64_t index : *outputs) {
    FailureOr<Operand> result = getOperand(frame, index, caller);
    if (failed(result))
      return failure();
    if (!result->value || result->imaginary)
      return refuseType(*result->tensor, caller);
    results.push_back(*result);
  }
  return results;
}

FailureOr<SmallVector<Value>>
ModelImporter::inlineSubgraph(int64_t index, ArrayRef<Value> arguments,
                              Location caller) {
  llvm::SaveAndRestore nested(depth, depth + 1);
  if (depth > kMaxSubgraphDepth)
    return emitError(caller)
           << "subgraphs nest deeper than the limit of " << kMaxSubgraphDepth;
  FailureOr<const schema::SubGraph *> graph = file.getSubgraph(index, caller);
  // The call counts as an op, so that a loop of empty subgraphs ends.
  if (failed(graph) || failed(checkOpCount(caller, ++numImportedOps)) ||
      failed(checkOps(**graph)))
    return failure();
  FailureOr<SmallVector<Operand>> outputs =
      importSubgraph(**graph, arguments, caller);
  if (failed(outputs))
    return failure();
  return llvm::map_to_vector(
      *outputs, [](const Operand &output) { return output.value; });
}

FailureOr<SmallVector<Value>>
ModelImporter::importRegion(int64_t index, ArrayRef<Value> arguments,
                            TFLiteOp &caller) {
  OpBuilder::InsertionGuard guard(getBuilder());
  getBuilder().restoreInsertionPoint(caller.builder.saveInsertionPoint());
  llvm::SaveAndRestore inside(isInRegion, true);
  // The constants that are made in a region cannot be seen after it.
  llvm::SaveAndRestore outerConstants(constants);
  llvm::SaveAndRestore outerShared(sharedConstants);
  if (failed(caller.charge(constants.size())))
    return failure();
  return inlineSubgraph(index, arguments, caller.loc);
}

LogicalResult ModelImporter::inlineInitializer(int64_t index, Location caller) {
  llvm::SaveAndRestore initializing(isInitializing, true);
  return inlineSubgraph(index, {}, caller);
}
