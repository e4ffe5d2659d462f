//===- ModelFile.cpp - Checked access to a TFLite file --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ModelFile.h"

#include "QNN/Target/Import/ModelBuilder.h"
#include "QNN/Target/TFLite/Import.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tflite;

constexpr uint32_t kSchemaVersion = 3;
/// How much more than its own size a file may take to read.
constexpr uint64_t kBudgetFactor = 16, kBudgetBase = uint64_t{1} << 26;

bool qnn::isTFLiteModel(StringRef bytes) {
  return bytes.substr(sizeof(flatbuffers::uoffset_t))
      .starts_with(schema::ModelIdentifier());
}

std::string tflite::getTypeName(schema::TensorType type) {
  StringRef name = schema::EnumNameTensorType(type);
  return name.empty() ? "type " + std::to_string(static_cast<int>(type))
                      : name.lower();
}

ModelFile::ModelFile(ArrayRef<uint8_t> bytes)
    : bytes(bytes), model(schema::GetModel(bytes.data())),
      budget(kBudgetBase + (kBudgetFactor * bytes.size())) {}

FailureOr<ModelFile> ModelFile::open(llvm::MemoryBufferRef buffer,
                                     Location loc) {
  // FlatBuffers asserts that a buffer is under its limit, not at it.
  if (failed(checkFileSize(loc, buffer.getBufferSize() + 1)))
    return failure();
  if (!isTFLiteModel(buffer.getBuffer()))
    return emitError(loc) << "not a TFLite model: its identifier is missing";
  ArrayRef<uint8_t> bytes(buffer.getBuffer().bytes_begin(),
                          buffer.getBufferSize());
  flatbuffers::Verifier verifier(bytes.data(), bytes.size());
  if (!schema::VerifyModelBuffer(verifier))
    return emitError(loc) << "the TFLite model is truncated or corrupt";
  ModelFile file(bytes);
  if (file.model->version() != kSchemaVersion)
    return emitError(loc) << "the model has schema version "
                          << file.model->version() << ", not "
                          << kSchemaVersion;
  return file;
}

LogicalResult ModelFile::charge(uint64_t count, Location loc) {
  if (count > budget)
    return emitError(loc) << "the model expands to over " << kBudgetFactor
                          << " times the size of its file";
  budget -= count;
  return success();
}

template <typename T>
static FailureOr<const T *>
getEntry(const flatbuffers::Vector<flatbuffers::Offset<T>> *table,
         int64_t index, StringRef what, Location loc) {
  if (index < 0 || index >= getSize(table))
    return emitError(loc) << what << " " << index
                          << " is out of range: there are " << getSize(table);
  return table->Get(index);
}

FailureOr<const schema::SubGraph *> ModelFile::getSubgraph(int64_t index,
                                                           Location loc) const {
  return getEntry(model->subgraphs(), index, "subgraph", loc);
}

FailureOr<std::string> ModelFile::getOpName(const schema::Operator &op,
                                            Location loc) {
  FailureOr<const schema::OperatorCode *> code = getEntry(
      model->operator_codes(), op.opcode_index(), "operator code", loc);
  if (failed(code))
    return failure();
  // Old files set only the deprecated field.
  auto builtin = std::max(
      (*code)->builtin_code(),
      static_cast<schema::BuiltinOperator>((*code)->deprecated_builtin_code()));
  if (builtin == schema::BuiltinOperator::CUSTOM) {
    StringRef custom = getText((*code)->custom_code());
    if (failed(charge(custom.size(), loc)))
      return failure();
    return ("CUSTOM:" + custom).str();
  }
  std::string name = schema::EnumNameBuiltinOperator(builtin);
  return name.empty() ? "builtin " + std::to_string(static_cast<int>(builtin))
                      : name;
}

FailureOr<ArrayRef<uint8_t>> ModelFile::getRange(uint64_t offset, uint64_t size,
                                                 Location loc) const {
  if (offset > bytes.size() || size > bytes.size() - offset)
    return emitError(loc) << size << " bytes at offset " << offset
                          << " lie beyond the end of the file";
  return bytes.slice(offset, size);
}

static ArrayRef<uint8_t> getBytes(const flatbuffers::Vector<uint8_t> *vector) {
  return vector ? ArrayRef(vector->data(), vector->size())
                : ArrayRef<uint8_t>();
}

FailureOr<ArrayRef<uint8_t>>
ModelFile::getCustomOptions(const schema::Operator &op, Location loc) const {
  if (op.large_custom_options_offset() > 1)
    return getRange(op.large_custom_options_offset(),
                    op.large_custom_options_size(), loc);
  return getBytes(op.custom_options());
}

/// The fields that the schema here gives a kind of options; 0 if it lacks it.
static size_t countKnownFields(schema::BuiltinOptions kind) {
  const flatbuffers::TypeTable &kinds = *schema::BuiltinOptionsTypeTable();
  for (size_t i : llvm::seq<size_t>(1, kinds.num_elems))
    if (kinds.values[i] == static_cast<int64_t>(kind))
      return kinds.type_refs[kinds.type_codes[i].sequence_ref]()->num_elems;
  return 0;
}

FailureOr<int> ModelFile::findUnknownOption(const schema::Operator &op,
                                            Location loc) {
  const auto *table =
      static_cast<const flatbuffers::Table *>(op.builtin_options());
  if (!table || op.builtin_options_type() == schema::BuiltinOptions::NONE)
    return -1;
  // The file's verifier passed over the kinds that it does not know.
  flatbuffers::Verifier verifier(bytes.data(), bytes.size());
  if (!table->VerifyTableStart(verifier))
    return emitError(loc) << "the TFLite model is truncated or corrupt";
  size_t end =
      flatbuffers::ReadScalar<flatbuffers::voffset_t>(table->GetVTable());
  if (failed(charge(end, loc)))
    return failure();
  // A vtable holds two sizes, then the offset of each field.
  for (size_t field = countKnownFields(op.builtin_options_type());
       2 * (field + 2) < end; ++field)
    if (table->CheckField(flatbuffers::FieldIndexToOffset(field)))
      return static_cast<int>(field);
  return -1;
}

FailureOr<const schema::SignatureDef *> ModelFile::getSignature(StringRef key,
                                                                Location loc) {
  SmallVector<Attribute> keys;
  for (int64_t i : llvm::seq(getSize(model->signature_defs()))) {
    const schema::SignatureDef *signature = model->signature_defs()->Get(i);
    StringRef other = getText(signature->signature_key());
    if (other == key)
      return signature;
    if (failed(charge(other.size(), loc)))
      return failure();
    keys.push_back(StringAttr::get(loc.getContext(), other));
  }
  return emitError(loc) << "the file has no signature "
                        << StringAttr::get(loc.getContext(), key)
                        << (keys.empty() ? ", nor any other" : ", only ")
                        << keys;
}

const schema::SignatureDef *ModelFile::findFirstSignature() const {
  for (int64_t i : llvm::seq(getSize(model->signature_defs())))
    if (model->signature_defs()->Get(i)->subgraph_index() == 0)
      return model->signature_defs()->Get(i);
  return nullptr;
}

LogicalResult ModelFile::reportSignature(Location loc) {
  if (getSize(model->signature_defs()) < 2)
    return success();
  SmallVector<Attribute> compiled, others;
  for (const schema::SignatureDef *signature : *model->signature_defs()) {
    StringRef key = getText(signature->signature_key());
    if (failed(charge(key.size(), loc)))
      return failure();
    (signature->subgraph_index() == 0 ? compiled : others)
        .push_back(StringAttr::get(loc.getContext(), key));
  }
  if (others.empty())
    return success();
  InFlightDiagnostic warning = emitWarning(loc)
                               << "the file has several signatures: compiling ";
  if (compiled.empty())
    warning << "its first subgraph";
  warning << compiled << ", and not " << others << "; --signature chooses";
  return success();
}

FailureOr<ArrayRef<uint8_t>> ModelFile::getBuffer(uint32_t index,
                                                  Location loc) const {
  if (index == 0 && getSize(model->buffers()) == 0)
    return ArrayRef<uint8_t>();
  FailureOr<const schema::Buffer *> buffer =
      getEntry(model->buffers(), index, "buffer", loc);
  if (failed(buffer))
    return failure();
  if ((*buffer)->offset() > 1)
    return getRange((*buffer)->offset(), (*buffer)->size(), loc);
  return getBytes((*buffer)->data());
}

FailureOr<SmallVector<int64_t>>
ModelFile::readInts(const flatbuffers::Vector<int32_t> *vector, Location loc) {
  if (failed(charge(getSize(vector) * sizeof(int32_t), loc)))
    return failure();
  SmallVector<int64_t> values;
  if (vector)
    values.append(vector->begin(), vector->end());
  return values;
}

static Type getElementType(Builder builder, schema::TensorType type) {
  switch (type) {
  case schema::TensorType::COMPLEX64:
  case schema::TensorType::FLOAT32:
  case schema::TensorType::FLOAT16:
    return builder.getF32Type();
  case schema::TensorType::BOOL:
    return builder.getI1Type();
  case schema::TensorType::INT4:
  case schema::TensorType::INT8:
    return builder.getI8Type();
  case schema::TensorType::UINT8:
    return builder.getIntegerType(8, /*isSigned=*/false);
  case schema::TensorType::INT16:
    return builder.getI16Type();
  case schema::TensorType::INT32:
    return builder.getI32Type();
  case schema::TensorType::INT64:
    return builder.getI64Type();
  default:
    return {};
  }
}

static LogicalResult
readQuantization(const schema::QuantizationParameters &source, Tensor &tensor,
                 Location loc) {
  tensor.blocks = source.details_as_BlockwiseQuantization();
  if (tensor.blocks)
    return success();
  if (source.details_type() != schema::QuantizationDetails::NONE)
    return emitError(loc) << "custom quantization is not supported";
  int64_t count = getSize(source.scale());
  if (count == 0)
    return success();
  int64_t zeroPointCount = getSize(source.zero_point());
  if (zeroPointCount != count && zeroPointCount != 1)
    return emitError(loc) << count << " scales come with " << zeroPointCount
                          << " zero points";
  tensor.scales.append(source.scale()->begin(), source.scale()->end());
  for (int64_t i : llvm::seq(zeroPointCount)) {
    // The verifier does not check that 64-bit elements are aligned.
    auto zeroPoint = static_cast<int64_t>(llvm::support::endian::read64le(
        source.zero_point()->Data() + (i * sizeof(int64_t))));
    if (!llvm::isInt<32>(zeroPoint))
      return emitError(loc) << "zero point " << zeroPoint << " is out of range";
    tensor.zeroPoints.push_back(static_cast<int32_t>(zeroPoint));
  }
  // Published models give vectors the axis of the weights that they go with.
  tensor.quantizedAxis =
      tensor.shape.size() == 1 ? 0 : source.quantized_dimension();
  return success();
}

FailureOr<Tensor> ModelFile::readTensor(const schema::Tensor &source,
                                        Location loc) {

  if (source.external_buffer() != 0)
    return emitError(loc) << "weights in another file are not supported";
  FailureOr<SmallVector<int64_t>> shape = readInts(source.shape(), loc);
  if (failed(shape) || failed(checkShape(loc, *shape)))
    return failure();
  FailureOr<ArrayRef<uint8_t>> data = getBuffer(source.buffer(), loc);
  if (failed(data))
    return failure();

  Tensor tensor;
  tensor.name = getText(source.name());
  tensor.fileType = source.type();
  tensor.elementType = getElementType(Builder(loc.getContext()), source.type());
  tensor.shape = std::move(*shape);
  tensor.data = *data;
  tensor.sparsity = source.sparsity();
  tensor.isVariable = source.is_variable();
  if (source.quantization() &&
      failed(readQuantization(*source.quantization(), tensor, loc)))
    return failure();
  return tensor;
}

FailureOr<const Tensor *> ModelFile::getTensor(const schema::SubGraph &graph,
                                               int64_t index, Location loc) {
  FailureOr<const schema::Tensor *> source =
      getEntry(graph.tensors(), index, "tensor", loc);
  if (failed(source))
    return failure();
  auto known = tensors.find(*source);
  if (known == tensors.end()) {
    ScopedDiagnosticHandler naming(loc.getContext(), [&](Diagnostic &error) {
      error << ", in tensor "
            << StringAttr::get(loc.getContext(), getText((*source)->name()));
      return failure();
    });
    FailureOr<Tensor> tensor = readTensor(**source, loc);
    if (failed(tensor))
      return failure();
    known = tensors.emplace(*source, std::move(*tensor)).first;
  }
  const Tensor &tensor = known->second;
  if (failed(charge(tensor.name.size() + tensor.scales.size(), loc)))
    return failure();
  return &tensor;
}

static unsigned getStoredBits(const Tensor &tensor) {
  if (tensor.fileType == schema::TensorType::INT4)
    return 4;
  if (tensor.fileType == schema::TensorType::FLOAT16)
    return 16;
  return 8 * getElementBytes(tensor.elementType);
}

FailureOr<TensorData> ModelFile::readConstant(const Tensor &tensor,
                                              Location loc) {
  ArrayRef<uint8_t> data = tensor.data;
  unsigned bits = getStoredBits(tensor);
  if (tensor.sparsity) {
    if (failed(charge(data.size(), loc)))
      return failure();
    auto count = static_cast<int64_t>(8 * data.size() / bits);
    return densify(
        tensor,
        unpackConstant(tensor.getType().clone({count}), bits,
                       llvm::toStringRef(data.take_front(count * bits / 8))),
        loc);
  }
  uint64_t needed =
      llvm::divideCeil(tensor.getType().getNumElements() * bits, 8);
  if (data.size() != needed)
    return emitError(loc) << "constant "
                          << StringAttr::get(loc.getContext(), tensor.name)
                          << " has " << data.size() << " bytes, but "
                          << getTypeName(tensor.fileType)
                          << formatShape(tensor.shape) << " takes " << needed;
  if (failed(charge(data.size(), loc)))
    return failure();
  return unpackConstant(tensor.getType(), bits, llvm::toStringRef(data));
}
