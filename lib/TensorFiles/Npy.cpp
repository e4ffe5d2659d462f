//===- Npy.cpp - NumPy's array files --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Formats.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace mlir::qnn;
namespace qnn = mlir::qnn;

namespace {
/// The Python dictionary at the start of the file.
struct Header {
  StringRef descr;
  bool isFortranOrder = false;
  SmallVector<int64_t> shape;
};

class HeaderParser {
public:
  explicit HeaderParser(StringRef text) : rest(text) {}

  std::optional<Header> parse() {
    Header header;
    bool hasType = false, hasOrder = false, hasShape = false;
    if (!accept("{"))
      return std::nullopt;
    while (!accept("}")) {
      StringRef key;
      if (!parseString(key) || !accept(":"))
        return std::nullopt;
      bool isRead = false;
      if (key == "descr")
        isRead = hasType = parseString(header.descr);
      else if (key == "fortran_order")
        isRead = hasOrder = parseBool(header.isFortranOrder);
      else if (key == "shape" && !hasShape)
        isRead = hasShape = parseShape(header.shape);
      if (!isRead)
        return std::nullopt;
      accept(",");
    }
    if (hasType && hasOrder && hasShape)
      return header;
    return std::nullopt;
  }

private:
  bool accept(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  bool parseString(StringRef &value) {
    for (StringRef quote : {"'", "\""}) {
      if (accept(quote)) {
        std::tie(value, rest) = rest.split(quote);
        return true;
      }
    }
    return false;
  }

  bool parseBool(bool &value) {
    value = accept("True");
    return value || accept("False");
  }

  bool parseShape(SmallVectorImpl<int64_t> &shape) {
    if (!accept("("))
      return false;
    while (!accept(")")) {
      if (rest.consumeInteger(10, shape.emplace_back()))
        return false;
      accept("L"); // As Python 2 wrote them.
      accept(",");
    }
    return true;
  }

  StringRef rest;
};
} // namespace

static Expected<ElementType> parseElementType(StringRef descr) {
  StringRef rest = descr.ltrim("<>|=");
  ElementType type;
  if (!rest.empty() && StringRef("bfiu").contains(rest.front()) &&
      !rest.drop_front().getAsInteger(10, type.bytes)) {
    type.kind = static_cast<ElementType::Kind>(rest.front());
    unsigned least = type.kind == ElementType::Float ? 2 : 1;
    unsigned most = type.kind == ElementType::Bool ? 1 : 8;
    if (isPowerOf2_32(type.bytes) && type.bytes >= least && type.bytes <= most)
      return type;
  }
  return createStringError("the array's type '" + descr.take_front(32) +
                           "' is not a bool, an integer or a real number");
}

static void copyFromFortranOrder(StringRef data, HostTensor &tensor) {
  ArrayRef<int64_t> shape = tensor.info.shape;
  size_t width = tensor.info.elementType.bytes;
  for (size_t index = 0; index < data.size() / width; ++index) {
    size_t rest = index, source = 0;
    for (int64_t size : reverse(shape)) {
      source = source * size + rest % size;
      rest /= size;
    }
    std::copy_n(data.data() + source * width, width,
                &tensor.bytes[index * width]);
  }
}

Expected<HostTensor> qnn::readNpy(StringRef bytes) {
  DataExtractor file(bytes, /*IsLittleEndian=*/true, /*AddressSize=*/8);
  DataExtractor::Cursor cursor(0);
  StringRef magic = file.getBytes(cursor, kNpyMagic.size());
  unsigned version = file.getU8(cursor);
  file.skip(cursor, 1);
  uint64_t length = file.getUnsigned(cursor, version == 1 ? 2 : 4);
  StringRef text = file.getBytes(cursor, length);
  if (errorToBool(cursor.takeError()))
    return createStringError("the .npy header is truncated");
  if (magic != kNpyMagic || version < 1 || version > 3)
    return createStringError("this is not a .npy file of version 1, 2 or 3");
  std::optional<Header> header = HeaderParser(text).parse();
  if (!header)
    return createStringError("the .npy header does not describe a plain array");

  TensorInfo info;
  info.shape = header->shape;
  StringRef data = bytes.drop_front(cursor.tell());
  if (Error error = parseElementType(header->descr).moveInto(info.elementType))
    return error;
  if (Error error = checkDataSize(info, data.size()))
    return error;
  HostTensor tensor = {info, {data.begin(), data.end()}};
  if (header->isFortranOrder)
    copyFromFortranOrder(data, tensor);
  if (header->descr.starts_with(">"))
    for (auto it = tensor.bytes.begin(); it != tensor.bytes.end();
         it += info.elementType.bytes)
      std::reverse(it, it + info.elementType.bytes);
  return tensor;
}

std::string qnn::writeNpy(const HostTensor &tensor) {
  constexpr size_t kPrefixBytes = 10, kDataAlignment = 64;
  ElementType type = tensor.info.elementType;
  std::string header = formatv(
      "{{'descr': '{0}{1}{2}', 'fortran_order': False, 'shape': ({3}{4}), }",
      type.bytes == 1 ? '|' : '<', static_cast<char>(type.kind), type.bytes,
      iterator_range(tensor.info.shape),
      tensor.info.shape.size() == 1 ? "," : "");
  size_t length =
      alignTo(kPrefixBytes + header.size() + 1, kDataAlignment) - kPrefixBytes;
  header.resize(length - 1, ' ');

  std::string file = kNpyMagic.str();
  file += {1, 0, static_cast<char>(length), static_cast<char>(length >> 8)};
  file += header + '\n';
  file.append(tensor.bytes.begin(), tensor.bytes.end());
  return file;
}
