//===- ModelInfo.cpp - A model as its caller sees it ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Support/ModelInfo.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"

#include <numeric>

using namespace llvm;
namespace qnn = mlir::qnn;

std::string qnn::ElementType::getName() const {
  if (kind == Bool)
    return "bool";
  const char *prefix = kind == Float    ? "float"
                       : kind == Signed ? "int"
                                        : "uint";
  return prefix + std::to_string(bytes * 8);
}

std::string qnn::formatTensorType(ElementType type, ArrayRef<int64_t> shape) {
  return formatv("{0}[{1}]", type.getName(), iterator_range(shape));
}

std::string qnn::makePrintable(StringRef text) {
  std::string result;
  while (!text.empty()) {
    auto first = static_cast<unsigned char>(text.front());
    size_t length = getUTF8SequenceSize(text.bytes_begin(), text.bytes_end());
    bool isControl =
        first < 0x20 || first == 0x7f ||
        (length == 2 && first == 0xc2 && text.bytes_begin()[1] < 0xa0);
    if (length == 0 || isControl) {
      length = 1;
      result += "\\x" + utohexstr(first, /*LowerCase=*/true, /*Width=*/2);
    } else {
      result += text.take_front(length);
    }
    text = text.drop_front(length);
  }
  return result;
}

int64_t qnn::TensorInfo::getNumElements() const {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1},
                         std::multiplies<>());
}

int64_t qnn::ModelInfo::countMacs() const {
  uint64_t macs = 0;
  for (const LayerInfo &layer : layers)
    macs = SaturatingAdd<uint64_t>(macs, layer.macs);
  return static_cast<int64_t>(std::min<uint64_t>(macs, INT64_MAX));
}
