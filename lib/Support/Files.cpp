//===- Files.cpp - Reading and writing whole files ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Support/Files.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
namespace fs = llvm::sys::fs;
namespace qnn = mlir::qnn;

static constexpr uint64_t kMaxFileBytes = uint64_t{1} << 31;

static Error cannot(StringRef verb, StringRef path, const Twine &reason) {
  return createStringError("cannot " + verb + " '" + path + "': " + reason);
}

static Error tooLarge(StringRef path) {
  return cannot("read", path, "it is larger than the limit of 2 GiB");
}

/// A pipe or device has no size to check beforehand, and may never end.
static Expected<std::unique_ptr<MemoryBuffer>> readStream(fs::file_t file,
                                                          StringRef path) {
  constexpr size_t kChunkBytes = 1 << 16;
  SmallVector<char, 0> bytes;
  while (bytes.size() <= kMaxFileBytes) {
    size_t size = bytes.size();
    bytes.resize_for_overwrite(size + kChunkBytes);
    Expected<size_t> count =
        fs::readNativeFile(file, MutableArrayRef(bytes).drop_front(size));
    if (!count)
      return cannot("read", path, toString(count.takeError()));
    bytes.truncate(size + *count);
    if (*count == 0)
      return std::make_unique<SmallVectorMemoryBuffer>(std::move(bytes), path);
  }
  return tooLarge(path);
}

Expected<std::unique_ptr<MemoryBuffer>> qnn::readFile(StringRef path) {
  if (path == "-")
    return readStream(fs::getStdinHandle(), "<stdin>");
  Expected<fs::file_t> file = fs::openNativeFileForRead(path);
  if (!file)
    return cannot("read", path, toString(file.takeError()));
  scope_exit close([&] { (void)fs::closeFile(*file); });
  fs::file_status status;
  if (fs::status(*file, status) || !fs::is_regular_file(status))
    return readStream(*file, path);
  if (status.getSize() > kMaxFileBytes)
    return tooLarge(path);
  auto buffer = MemoryBuffer::getOpenFile(*file, path, status.getSize());
  if (!buffer)
    return cannot("read", path, buffer.getError().message());
  return std::move(*buffer);
}

std::optional<StringRef> qnn::describeWrongFile(StringRef contents) {
  static constexpr std::pair<StringLiteral, StringLiteral> kPrefixes[] = {
      {"version https://git-lfs",
       "a Git LFS pointer; `git lfs pull` fetches the file itself"},
      {"<!doctype html", "an HTML page; download the raw file instead"},
      {"<html", "an HTML page; download the raw file instead"},
      {"<?xml", "an XML document, perhaps a server's error message"},
      {"\x1f\x8b\x08", "a gzip archive; unpack it first"},
      {"\x89HDF", "an HDF5 file, such as a Keras model"},
      {"\x89PNG", "a PNG image"},
      {"\xff\xd8\xff", "a JPEG image"},
      {"\177ELF", "an object file or program"},
      {"\xff\xfe", "UTF-16 text; save it as UTF-8"},
      {"\xfe\xff", "UTF-16 text; save it as UTF-8"},
  };
  if (contents.empty())
    return "empty";
  contents.consume_front("\xef\xbb\xbf");
  for (auto [prefix, description] : kPrefixes)
    if (contents.ltrim().starts_with_insensitive(prefix))
      return description;
  return std::nullopt;
}

static Error writeAndFlush(raw_fd_ostream &stream,
                           const qnn::OutputFile &file) {
  stream << file.contents;
  stream.flush();
  std::error_code error = stream.error();
  stream.clear_error();
  return error ? cannot("write", file.path, error.message()) : Error::success();
}

static Error writeInPlace(const qnn::OutputFile &file) {
  std::error_code error;
  raw_fd_ostream stream(file.path, error);
  if (error)
    return cannot("write", file.path, error.message());
  return writeAndFlush(stream, file);
}

Error qnn::writeFiles(ArrayRef<OutputFile> files) {
  SmallVector<std::pair<std::string, std::string>> renames;
  scope_exit removeTemporaries([&] {
    for (const auto &[temporary, path] : renames) {
      (void)fs::remove(temporary);
      sys::DontRemoveFileOnSignal(temporary);
    }
  });

  for (const OutputFile &file : files) {
    // A device or pipe must not be replaced, and a folder cannot be.
    if (file.path == "-" ||
        (fs::exists(file.path) && !fs::is_regular_file(file.path))) {
      if (Error error = writeInPlace(file))
        return error;
      continue;
    }
    SmallString<128> path;
    if (fs::real_path(file.path, path))
      path = file.path;
    // Only the name is a pattern: the folder's own '%' must stay.
    SmallString<128> temporary = sys::path::parent_path(path), name;
    fs::createUniquePath(".qnn-%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
    sys::path::append(temporary, name);
    int descriptor = -1;
    if (std::error_code error = fs::openFileForWrite(
            temporary, descriptor, fs::CD_CreateNew, fs::OF_None,
            file.isExecutable ? fs::all_all : fs::all_read | fs::all_write))
      return cannot("write", file.path, error.message());
    sys::RemoveFileOnSignal(temporary);
    renames.emplace_back(temporary, path);
    raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
    if (Error error = writeAndFlush(stream, file))
      return error;
  }
  for (const auto &[temporary, path] : renames)
    if (std::error_code error = fs::rename(temporary, path))
      return cannot("write", path, error.message());
  return Error::success();
}
