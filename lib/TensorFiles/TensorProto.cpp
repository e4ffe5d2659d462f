//===- TensorProto.cpp - ONNX's tensor files ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// The message is flat, and reading it directly keeps Protobuf optional.

#include "Formats.h"
#include "llvm/Support/DataExtractor.h"

#include <map>

using namespace llvm;
using namespace mlir::qnn;
namespace qnn = mlir::qnn;

namespace {
enum WireType : uint8_t { Varint = 0, Fixed64 = 1, Bytes = 2, Fixed32 = 5 };

enum Field : uint8_t {
  Dims = 1,
  DataType = 2,
  FloatData = 4,
  Int32Data = 5,
  Int64Data = 7,
  RawData = 9,
  DoubleData = 10,
  UInt64Data = 11,
  ExternalData = 13
};

/// The encoded values of each field, joined. That is also how a repeated field
/// is packed, so both of its forms look the same here.
using Fields = std::map<uint64_t, std::string>;
} // namespace

static Error damaged() {
  return createStringError("the ONNX tensor is damaged or truncated");
}

static Expected<Fields> splitFields(StringRef bytes) {
  DataExtractor message(bytes, /*IsLittleEndian=*/true, /*AddressSize=*/8);
  DataExtractor::Cursor cursor(0);
  Fields fields;
  while (cursor && !message.eof(cursor)) {
    uint64_t tag = message.getULEB128(cursor);
    uint64_t wire = tag & 7;
    uint64_t length = wire == Bytes     ? message.getULEB128(cursor)
                      : wire == Fixed32 ? 4
                      : wire == Fixed64 ? 8
                                        : UINT64_MAX;
    uint64_t start = cursor.tell();
    if (wire == Varint)
      message.getULEB128(cursor);
    else
      message.skip(cursor, length);
    if (tag >> 3 <= ExternalData)
      fields[tag >> 3] += bytes.slice(start, cursor.tell());
  }
  if (errorToBool(cursor.takeError()))
    return damaged();
  return fields;
}

static Error forEachVarint(StringRef bytes, function_ref<void(int64_t)> visit) {
  DataExtractor values(bytes, /*IsLittleEndian=*/true, /*AddressSize=*/8);
  DataExtractor::Cursor cursor(0);
  while (cursor && !values.eof(cursor))
    visit(static_cast<int64_t>(values.getULEB128(cursor)));
  return errorToBool(cursor.takeError()) ? damaged() : Error::success();
}

static std::optional<std::pair<ElementType, Field>> lookUpType(int64_t code) {
  struct Entry {
    int64_t code;
    ElementType type;
    Field field;
  };
  static constexpr Entry kTypes[] = {
      {1, {ElementType::Float, 4}, FloatData},
      {2, {ElementType::Unsigned, 1}, Int32Data},
      {3, {ElementType::Signed, 1}, Int32Data},
      {4, {ElementType::Unsigned, 2}, Int32Data},
      {5, {ElementType::Signed, 2}, Int32Data},
      {6, {ElementType::Signed, 4}, Int32Data},
      {7, {ElementType::Signed, 8}, Int64Data},
      {9, {ElementType::Bool, 1}, Int32Data},
      {10, {ElementType::Float, 2}, Int32Data},
      {11, {ElementType::Float, 8}, DoubleData},
      {12, {ElementType::Unsigned, 4}, UInt64Data},
      {13, {ElementType::Unsigned, 8}, UInt64Data}};
  for (const Entry &entry : kTypes)
    if (entry.code == code)
      return std::pair(entry.type, entry.field);
  return std::nullopt;
}

static Expected<std::vector<char>> readVarints(StringRef bytes,
                                               ElementType type) {
  std::vector<char> data;
  bool fits = true;
  if (Error error = forEachVarint(bytes, [&](int64_t value) {
        fits &= type.kind == ElementType::Signed
                    ? isIntN(8 * type.bytes, value)
                    : isUIntN(8 * type.bytes, value);
        for (unsigned byte = 0; byte < type.bytes; ++byte)
          data.push_back(static_cast<char>(value >> (8 * byte)));
      }))
    return error;
  if (!fits)
    return createStringError("a value is out of range for " + type.getName());
  return data;
}

Expected<HostTensor> qnn::readTensorProto(StringRef bytes) {
  Fields fields;
  HostTensor tensor;
  int64_t code = 0;
  if (Error error = splitFields(bytes).moveInto(fields))
    return error;
  if (Error error = forEachVarint(fields[Dims], [&](int64_t size) {
        tensor.info.shape.push_back(size);
      }))
    return error;
  if (Error error =
          forEachVarint(fields[DataType], [&](int64_t value) { code = value; }))
    return error;
  auto entry = lookUpType(code);
  if (!entry)
    return createStringError("this is not an ONNX tensor of bools, integers or "
                             "real numbers");
  if (fields.count(ExternalData))
    return createStringError("the ONNX tensor's data is in another file");

  auto [type, field] = *entry;
  tensor.info.elementType = type;
  if (fields.count(RawData))
    field = RawData;
  const std::string &data = fields[field];
  if (field == RawData || field == FloatData || field == DoubleData)
    tensor.bytes.assign(data.begin(), data.end());
  else if (Error error = readVarints(data, type).moveInto(tensor.bytes))
    return error;
  if (Error error = checkDataSize(tensor.info, tensor.bytes.size()))
    return error;
  return tensor;
}
