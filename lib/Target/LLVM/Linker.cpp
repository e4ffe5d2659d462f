//===- Linker.cpp - Linking objects ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Target/LLVM/Linker.h"

#include "QNN/Support/Files.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

#include <fstream>

using namespace llvm;
namespace qnn = mlir::qnn;

static std::vector<std::string> givenCommand;

void qnn::setLinkerCommand(std::vector<std::string> command) {
  givenCommand = std::move(command);
}

static Expected<std::string> findLinker() {
  if (!givenCommand.empty())
    return givenCommand.front();
  if (auto path = sys::findProgramByName("ld.lld", {QNN_LLVM_TOOLS_DIR}))
    return *path;
  std::string version = std::to_string(LLVM_VERSION_MAJOR);
  for (const std::string &name : {"ld.lld-" + version, std::string("ld.lld")})
    if (auto path = sys::findProgramByName(name))
      return *path;
  return createStringError("linking needs ld.lld, which is not on the PATH; on "
                           "Debian it is in the package lld-" +
                           version);
}

/// Mapping the file would hold it in memory twice.
static Expected<std::string> readContents(const std::string &path) {
  uint64_t size = 0;
  if (std::error_code error = sys::fs::file_size(path, size))
    return createFileError(path, error);
  std::string contents(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(contents.data(), size))
    return createStringError("cannot read '" + path + "'");
  return contents;
}

Expected<std::string> qnn::linkObjects(ArrayRef<StringRef> objects,
                                       ArrayRef<StringRef> flags) {
  Expected<std::string> linker = findLinker();
  if (!linker)
    return linker.takeError();
  SmallString<128> folder;
  if (std::error_code error = sys::fs::createUniqueDirectory("qnn", folder))
    return createStringError("cannot make a temporary folder: " +
                             error.message());
  scope_exit removeFolder([&] { (void)sys::fs::remove_directories(folder); });

  SmallVector<OutputFile> files;
  for (auto [index, object] : enumerate(objects))
    files.push_back({(folder + "/" + Twine(index) + ".o").str(), object});
  if (Error error = writeFiles(files))
    return error;

  std::string output = (folder + "/output").str();
  std::string log = (folder + "/log").str();
  SmallVector<StringRef> command = {*linker};
  if (!givenCommand.empty())
    append_range(command, drop_begin(givenCommand));
  append_range(command, flags);
  command.append({"-o", output});
  for (const OutputFile &file : files)
    command.push_back(file.path);
  if (sys::ExecuteAndWait(*linker, command, std::nullopt,
                          {StringRef(), log, log}) == 0)
    return readContents(output);
  std::string messages = expectedToOptional(readContents(log)).value_or("");
  Error error = createStringError(
      (givenCommand.empty() ? *linker : givenCommand.back()) + " failed");
  for (StringRef line : split(StringRef(messages).trim(), '\n'))
    if (!line.empty())
      error = joinErrors(std::move(error), createStringError(line));
  return error;
}
