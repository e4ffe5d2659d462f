//===- Import.cpp - A TFLite model's interface and op list ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Target/TFLite/Import.h"

#include "ModelImporter.h"

#include <cmath>

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tflite;

/// Enough for shapes and indices. Weights are left to `qnn-fold-constants`.
constexpr int64_t kMaxShapeElements = 4096;

ModelImporter::ModelImporter(ModelFile &file, StringRef path,
                             MLIRContext *context, const ImportOptions &options)
    : file(file), path(path), options(options),
      fileLoc(getFileLocation(context, path)), model(fileLoc),
      folder(kMaxShapeElements) {
  for (ArrayRef<Rule> group :
       {getActivationRules(), getArithmeticRules(), getContractionRules(),
        getControlFlowRules(), getDetectionRules(), getIndexingRules(),
        getMovementRules(), getRecurrentRules(), getReductionRules(),
        getShapeRules(), getWindowRules()})
    for (const Rule &rule : group)
      rules[rule.name] = &rule;
}

LogicalResult ModelImporter::findUnsupportedOps(const schema::SubGraph &graph,
                                                UnsupportedOps &unsupported) {
  if (failed(checkOpCount(fileLoc, getSize(graph.operators()))))
    return failure();
  for (int64_t index : llvm::seq(getSize(graph.operators()))) {
    const schema::Operator &op = *graph.operators()->Get(index);
    FailureOr<Location> loc = getLocation(graph, index);
    if (failed(loc))
      return failure();
    FailureOr<std::string> name = file.getOpName(op, *loc);
    if (failed(name))
      return failure();
    if (*name == "CUSTOM:edgetpu-custom-op")
      return emitError(*loc)
             << "the model is compiled for the Edge TPU; use the file that was "
                "given to the Edge TPU compiler";
    if (*name == "CUSTOM:ethos-u")
      return emitError(*loc) << "the model is compiled for the Ethos-U; use "
                                "the file that was given to Vela";
    const Rule *rule = rules.lookup(*name);
    if (!rule) {
      unsupported.add(*name, *loc);
      continue;
    }
    // A missing operand is reported when the op is translated.
    if (rule->dataOperand >= getSize(op.inputs()))
      continue;
    int64_t data = op.inputs()->Get(rule->dataOperand);
    if (data < 0 || data >= getSize(graph.tensors()))
      continue;
    schema::TensorType type = graph.tensors()->Get(data)->type();
    if (!(rule->types & getTypeBit(type)))
      unsupported.add(*name + " on " + getTypeName(type), *loc);
  }
  return success();
}

/// The shape that the options give input `index`, or else the file's.
static ArrayRef<int64_t> getInputShape(const ImportOptions &options,
                                       const Tensor &tensor, size_t index,
                                       llvm::BitVector &isUsed) {
  size_t numUnnamed = 0;
  for (auto [i, given] : llvm::enumerate(options.inputShapes)) {
    if (given.name.empty() ? numUnnamed++ == index
                           : given.name == tensor.name) {
      isUsed.set(i);
      return given.shape;
    }
  }
  return tensor.shape;
}

/// Only sizes that are -1 in the tensor's signature may change.
static LogicalResult checkInputShape(const schema::Tensor &source,
                                     const Tensor &tensor,
                                     ArrayRef<int64_t> shape, Location loc) {
  SmallVector<int64_t> signature = tensor.shape;
  if (getSize(source.shape_signature()) ==
      static_cast<int64_t>(signature.size()))
    for (auto [i, size] : llvm::enumerate(signature))
      if (source.shape_signature()->Get(i) == -1)
        size = -1;
  if (!llvm::equal(signature, shape, [](int64_t declared, int64_t given) {
        return declared == -1 || declared == given;
      }))
    return emitError(loc) << "input " << quoteName(loc, tensor) << " has shape "
                          << formatShape(signature) << ", not "
                          << formatShape(shape);
  return checkShape(loc, shape);
}

FailureOr<SmallVector<Value>>
ModelImporter::addInputs(const schema::SubGraph &graph) {
  FailureOr<SmallVector<int64_t>> indices =
      file.readInts(graph.inputs(), fileLoc);
  if (failed(indices))
    return failure();
  llvm::BitVector isUsed(options.inputShapes.size());
  SmallVector<Value> arguments;
  for (auto [position, index] : llvm::enumerate(*indices)) {
    FailureOr<const Tensor *> found = file.getTensor(graph, index, fileLoc);
    if (failed(found))
      return failure();
    const Tensor &tensor = **found;
    Location loc = getLocation(tensor);
    if (!(getTypeBit(tensor.fileType) & kAnyType))
      return emitError(loc)
             << "input " << quoteName(loc, tensor) << " is "
             << getTypeName(tensor.fileType) << ", which is not supported";
    ArrayRef<int64_t> shape = getInputShape(options, tensor, position, isUsed);
    if (failed(
            checkInputShape(*graph.tensors()->Get(index), tensor, shape, loc)))
      return failure();
    arguments.push_back(model.addInput(tensor.getType().clone(shape),
                                       getPortInfo(tensor), loc));
  }
  if (int unused = isUsed.find_first_unset(); unused >= 0)
    return emitError(fileLoc)
           << "shape " << formatShape(options.inputShapes[unused].shape)
           << " is for an input that the model does not have"
           << (options.inputShapes[unused].name.empty() ? "" : ": ")
           << options.inputShapes[unused].name;
  return arguments;
}

PortInfo ModelImporter::getPortInfo(const Tensor &tensor) {
  // Converters leave a scale of 0 on tensors that are not quantized.
  if (tensor.scales.size() != 1 || !tensor.elementType.isInteger() ||
      tensor.scales.front() <= 0 || !std::isfinite(tensor.scales.front()))
    return {tensor.name};
  return {tensor.name, tensor.scales.front(), tensor.zeroPoints.front()};
}

OwningOpRef<ModuleOp> ModelImporter::importModel() {
  FailureOr<const schema::SubGraph *> main = file.getSubgraph(0, fileLoc);
  UnsupportedOps unsupported;
  if (failed(main) || failed(findUnsupportedOps(**main, unsupported)) ||
      failed(unsupported.report()))
    return nullptr;
  FailureOr<SmallVector<Value>> arguments = addInputs(**main);
  if (failed(arguments))
    return nullptr;
  FailureOr<SmallVector<Operand>> outputs =
      importSubgraph(**main, *arguments, fileLoc);
  if (failed(outputs))
    return nullptr;
  for (const Operand &output : *outputs)
    model.addOutput(output.value, getPortInfo(*output.tensor));
  for (const Variable &variable : variables)
    model.addNextState(variable.value, {variable.name});
  return model.finish();
}

OwningOpRef<ModuleOp> qnn::importTFLite(llvm::MemoryBufferRef buffer,
                                        MLIRContext *context,
                                        const ImportOptions &options) {
  StringRef path = buffer.getBufferIdentifier();
  FailureOr<ModelFile> file =
      ModelFile::open(buffer, getFileLocation(context, path));
  if (failed(file))
    return nullptr;
  return ModelImporter(*file, path, context, options).importModel();
}
