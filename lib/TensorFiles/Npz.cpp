//===- Npz.cpp - NumPy's zip archives -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Formats.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CRC.h"
#include "llvm/Support/DataExtractor.h"

#define ZLIB_CONST
#include <zlib.h>

using namespace llvm;
using namespace mlir::qnn;
namespace qnn = mlir::qnn;

namespace {
/// An entry of the zip file's central directory.
struct Member {
  StringRef name;
  StringRef data;
  unsigned method = 0;
  uint32_t checksum = 0;
  uint64_t size = 0;
};
} // namespace

static Error damaged() {
  return createStringError("the .npz archive is damaged or truncated");
}

/// Reads the entry at `cursor`, and finds its data behind its local header.
static Member readMember(DataExtractor &zip, DataExtractor::Cursor &cursor) {
  Member member;
  uint64_t start = cursor.tell();
  cursor.seek(start + 10);
  member.method = zip.getU16(cursor);
  cursor.seek(start + 16);
  member.checksum = zip.getU32(cursor);
  uint64_t storedSize = zip.getU32(cursor);
  member.size = zip.getU32(cursor);
  uint64_t nameLength = zip.getU16(cursor);
  uint64_t extraLength = zip.getU16(cursor);
  extraLength += zip.getU16(cursor);
  cursor.seek(start + 42);
  uint64_t localHeader = zip.getU32(cursor);
  member.name = zip.getBytes(cursor, nameLength);
  uint64_t next = cursor.tell() + extraLength;

  cursor.seek(localHeader + 26);
  uint64_t localLength = zip.getU16(cursor);
  localLength += zip.getU16(cursor);
  zip.skip(cursor, localLength);
  member.data = zip.getBytes(cursor, storedSize);
  cursor.seek(next);
  return member;
}

/// The output grows with what really inflates, whatever size was claimed.
static Expected<std::string> inflateMember(const Member &member) {
  z_stream stream = {};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
    return createStringError("cannot start zlib");
  stream.next_in = member.data.bytes_begin();
  stream.avail_in = member.data.size();
  std::string bytes;
  std::vector<Bytef> chunk(1 << 16);
  int status = Z_OK;
  while (status == Z_OK && bytes.size() <= member.size) {
    stream.next_out = chunk.data();
    stream.avail_out = chunk.size();
    status = inflate(&stream, Z_NO_FLUSH);
    bytes.append(chunk.data(), stream.next_out);
  }
  inflateEnd(&stream);
  if (status != Z_STREAM_END)
    return damaged();
  return bytes;
}

static Expected<HostTensor> readArray(const Member &member) {
  constexpr unsigned kStored = 0;
  if (member.method != kStored && member.method != Z_DEFLATED)
    return createStringError("it is compressed in a way that NumPy never uses");
  Expected<std::string> bytes =
      member.method == kStored ? member.data.str() : inflateMember(member);
  if (!bytes)
    return bytes.takeError();
  if (bytes->size() != member.size ||
      llvm::crc32(arrayRefFromStringRef(*bytes)) != member.checksum)
    return damaged();
  return readNpy(*bytes);
}

Expected<std::vector<HostTensor>> qnn::readNpz(StringRef bytes) {
  size_t end = bytes.rfind("PK\x05\x06");
  if (end == StringRef::npos)
    return damaged();
  DataExtractor zip(bytes, /*IsLittleEndian=*/true, /*AddressSize=*/8);
  DataExtractor::Cursor cursor(end + 10);
  unsigned count = zip.getU16(cursor);
  zip.skip(cursor, 4);
  cursor.seek(zip.getU32(cursor));
  SmallVector<Member> members;
  uint64_t totalBytes = 0;
  while (members.size() < count &&
         bytes.substr(cursor.tell()).starts_with("PK\x01\x02")) {
    members.push_back(readMember(zip, cursor));
    totalBytes += members.back().size;
  }
  if (errorToBool(cursor.takeError()) || members.size() != count)
    return damaged();
  if (totalBytes > kMaxTensorFileBytes)
    return createStringError("the arrays are over the limit of 2 GiB");

  std::vector<HostTensor> tensors;
  for (const Member &member : members) {
    StringRef name = member.name;
    name.consume_back(".npy");
    Expected<HostTensor> tensor = readArray(member);
    if (!tensor)
      return createStringError("array '" + name +
                               "': " + toString(tensor.takeError()));
    // NumPy's names for arrays that were saved by position.
    if (name != "arr_" + std::to_string(tensors.size()))
      tensor->info.name = name;
    tensors.push_back(std::move(*tensor));
  }
  return tensors;
}
