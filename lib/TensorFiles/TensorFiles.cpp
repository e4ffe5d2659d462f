//===- TensorFiles.cpp - Tensors in ordinary files ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Formats.h"
#include "QNN/Support/Files.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>

using namespace llvm;
using namespace mlir::qnn;
namespace qnn = mlir::qnn;

HostTensor HostTensor::zeros(const TensorInfo &info) {
  return {info, std::vector<char>(info.getNumBytes())};
}

double HostTensor::get(int64_t index) const {
  ElementType type = info.elementType;
  uint64_t bits = 0;
  std::memcpy(&bits, &bytes[index * type.bytes], type.bytes);
  if (type.kind == ElementType::Signed)
    return static_cast<double>(SignExtend64(bits, 8 * type.bytes));
  if (type.kind != ElementType::Float)
    return static_cast<double>(bits);
  if (type.bytes == 2)
    return APFloat(APFloat::IEEEhalf(), APInt(16, bits)).convertToDouble();
  return type.bytes == 4 ? bit_cast<float>(static_cast<uint32_t>(bits))
                         : bit_cast<double>(bits);
}

Error qnn::checkDataSize(const TensorInfo &info, uint64_t numBytes) {
  constexpr size_t kMaxRank = 32;
  if (info.shape.size() > kMaxRank)
    return createStringError(formatv("rank {0} is over the limit of {1}",
                                     info.shape.size(), kMaxRank));
  std::string type = formatTensorType(info.elementType, info.shape);
  uint64_t bound = info.elementType.bytes;
  for (int64_t size : info.shape) {
    if (size < 0)
      return createStringError(type + " has a negative size");
    bound = SaturatingMultiply<uint64_t>(bound, std::max<int64_t>(size, 1));
  }
  if (bound > kMaxTensorFileBytes)
    return createStringError(type + " is over the limit of 2 GiB");
  if (info.getNumBytes() == numBytes)
    return Error::success();
  return createStringError(formatv(
      "{0} takes {1} bytes, but the file has {2}{3}", type, info.getNumBytes(),
      numBytes, numBytes < info.getNumBytes() ? "; is it truncated?" : ""));
}

static Expected<std::vector<HostTensor>> asList(Expected<HostTensor> tensor) {
  if (!tensor)
    return tensor.takeError();
  std::vector<HostTensor> list;
  list.push_back(std::move(*tensor));
  return list;
}

Expected<std::vector<HostTensor>> qnn::readTensors(MemoryBufferRef file) {
  StringRef bytes = file.getBuffer(), path = file.getBufferIdentifier();
  if (bytes.starts_with(kNpyMagic))
    return asList(readNpy(bytes));
  // Raw data may start with anything, so only a long signature overrules it.
  if ((path.ends_with_insensitive(".bin") ||
       path.ends_with_insensitive(".raw")) &&
      !bytes.starts_with("version https://git-lfs"))
    return asList(HostTensor{{}, {bytes.begin(), bytes.end()}, /*isRaw=*/true});
  if (bytes.starts_with("PK"))
    return readNpz(bytes);
  if (std::optional<StringRef> what = describeWrongFile(bytes))
    return createStringError("this is not a tensor: the file is " + *what);
  // A TensorProto starts with its dimensions or, for a scalar, its type.
  if (StringRef("\x08\x0a\x10").contains(bytes.front()))
    return asList(readTensorProto(bytes));
  return createStringError("this is not a .npy, an .npz or an ONNX tensor; a "
                           "file of raw data must end in .bin");
}
