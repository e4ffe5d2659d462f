//===- Emulator.cpp - Runs foreign code under qemu ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Target/Qemu/Emulator.h"

#include "Counter.h"
#include "Harness.h"
#include "Platform.h"

#include "QNN/Support/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Host.h"

#include <algorithm>
#include <cstring>

using namespace llvm;
using namespace mlir::qnn::qemu;
namespace qnn = mlir::qnn;
using qnn::Emulator;

/// The harness's memory passes through files that `readFile` must accept.
static constexpr size_t kMostMemoryBytes = size_t{1} << 30;
/// Fills memory at first, so that nothing comes to rely on zeros.
static constexpr char kGarbage = '\x5a';

static Expected<Emulator> describeGuest(const qnn::Target &target) {
  const qnn::TargetDefinition &definition = getDefinition(target);
  if (definition.getEmulator &&
      (target.triple.isOSBinFormatELF() || target.triple.isOSBinFormatWasm()))
    if (std::optional<Emulator> emulator = definition.getEmulator(target))
      return *emulator;
  return createStringError("code for '" + target.name + "' cannot be emulated");
}

bool qnn::needsEmulator(const Target &target) {
  return target.triple.getArch() != Triple(sys::getProcessTriple()).getArch() &&
         !errorToBool(describeGuest(target).takeError());
}

static Expected<std::string> findProgram(const Emulator &guest,
                                         const qnn::Target &target) {
  for (StringRef suffix : {"", "-static"})
    if (auto path = sys::findProgramByName((guest.program + suffix).str()))
      return *path;
  return createStringError("running code for '" + target.name + "' needs " +
                           guest.program +
                           ", which is not on the PATH; on Debian it is in the "
                           "package " +
                           getPackage(guest));
}

Expected<std::string> qnn::findEmulator(const Target &target) {
  Expected<Emulator> guest = describeGuest(target);
  if (!guest)
    return guest.takeError();
  return findProgram(*guest, target);
}

namespace {
class QemuModel : public qnn::EmulatedModel {
public:
  QemuModel(const qnn::ModelInfo &info, const Emulator &guest, bool isCounting)
      : info(info), guest(guest), layout(info), isCounting(isCounting) {}
  QemuModel(const QemuModel &) = delete;
  QemuModel &operator=(const QemuModel &) = delete;
  ~QemuModel() override {
    if (!folder.empty() && owner == sys::Process::getProcessId())
      (void)sys::fs::remove_directories(folder);
  }

  Error prepare(StringRef object, const qnn::Target &target);

  Error run(ArrayRef<const void *> inputs, ArrayRef<void *> outputs) override {
    return runShaped(inputs, {}, outputs, {});
  }
  Error runShaped(ArrayRef<const void *> inputs,
                  ArrayRef<const int64_t *> inputShapes,
                  ArrayRef<void *> outputs,
                  ArrayRef<int64_t *> outputShapes) override;
  void reset() override { memory[MemoryLayout::kIsFresh] = 1; }
  ArrayRef<uint64_t> getLayerCounts() const override { return counts; }
  StringRef getCountUnit() const override { return guest.countUnit; }

private:
  std::string getPath(StringRef name) const {
    return (folder + "/" + name).str();
  }
  Expected<std::unique_ptr<MemoryBuffer>>
  execute(ArrayRef<std::string> flags, StringRef standardInput) const;
  Error prepareCounter();
  Error readMarks(StringRef bytes);

  qnn::ModelInfo info;
  Emulator guest;
  MemoryLayout layout;
  bool isCounting;
  std::string emulator;
  SmallString<128> folder;
  /// Forked children share the folder, and leave its removal to this process.
  sys::Process::Pid owner = sys::Process::getProcessId();
  SmallVector<std::string> arguments;
  std::string memory;
  std::vector<uint64_t> counts;
};
} // namespace

/// Runs the emulator, and returns its standard output.
Expected<std::unique_ptr<MemoryBuffer>>
QemuModel::execute(ArrayRef<std::string> flags, StringRef standardInput) const {
  std::string process = std::to_string(sys::Process::getProcessId());
  std::string input = getPath("stdin" + process),
              output = getPath("stdout" + process),
              log = getPath("stderr" + process), problem;
  // A redirection does not truncate its file.
  if (Error error =
          qnn::writeFiles({{input, standardInput}, {output, ""}, {log, ""}}))
    return error;
  SmallVector<StringRef> command{emulator};
  append_range(command, flags);
  int status = sys::ExecuteAndWait(emulator, command, std::nullopt,
                                   {input, output, log}, 0, 0, &problem);
  if (status == 0)
    return qnn::readFile(output);
  if (problem.empty())
    problem = "exit status " + std::to_string(status);
  auto messages = expectedToOptional(qnn::readFile(log));
  StringRef first =
      messages ? (*messages)->getBuffer().trim().split('\n').first : "";
  return createStringError(guest.program + " failed (" + problem + ")" +
                           (first.empty() ? "" : ": ") + first);
}

Error QemuModel::prepareCounter() {
  auto help = execute({"--help"}, "");
  if (!help)
    return help.takeError();
  if (!(*help)->getBuffer().contains("-plugin"))
    return createStringError("counting needs a qemu with plugins, and " +
                             emulator + " was built without them");
  auto version = execute({"--version"}, "");
  if (!version)
    return version.takeError();
  unsigned major = 0;
  StringRef number = (*version)->getBuffer().split("version ").second;
  if (number.consumeInteger(10, major))
    return createStringError("cannot tell the version of " + emulator);

  Expected<std::string> plugin = buildCounter(guest, major);
  if (!plugin)
    return plugin.takeError();
  // qemu splits an option at a comma, unless it is doubled.
  std::string path = getPath("counter.so"), option = "file=";
  for (char c : path)
    option.append(c == ',' ? 2 : 1, c);
  arguments.append({"-plugin", option});
  return qnn::writeFiles({{path, *plugin}});
}

Error QemuModel::prepare(StringRef object, const qnn::Target &target) {
  if (layout.size > kMostMemoryBytes)
    return createStringError("the arena, inputs and outputs take " +
                             Twine(layout.size) +
                             " bytes, but at most 1 GiB can be emulated");
  if (Error error = findProgram(guest, target).moveInto(emulator))
    return error;
  SmallString<128> created;
  if (std::error_code error = sys::fs::createUniqueDirectory("qnn", created))
    return createStringError("cannot make a temporary folder: " +
                             error.message());
  folder = created;

  Expected<std::string> program =
      linkHarness(object, info, target, guest, isCounting);
  if (!program)
    return program.takeError();
  if (isCounting && guest.kind != Emulator::Kind::Node)
    if (Error error = prepareCounter())
      return error;
  arguments.append(getArguments(guest));
  arguments.push_back(getPath("program"));
  memory.assign(layout.size, kGarbage);
  reset();
  return qnn::writeFiles({{arguments.back(), *program, /*isExecutable=*/true}});
}

/// Charges what lies between two marks to the first one's layer.
Error QemuModel::readMarks(StringRef bytes) {
  std::vector<Mark> marks(bytes.size() / sizeof(Mark));
  if (marks.empty() || bytes.size() % sizeof(Mark) != 0)
    return createStringError(guest.program + " gave no counts");
  std::memcpy(marks.data(), bytes.data(), bytes.size());
  counts.assign(info.layers.size(), 0);
  if (marks.front().misalignedScalars != 0)
    return createStringError("the model made a misaligned scalar access before "
                             "its first layer, which hardware would trap on");
  for (auto [mark, next] : zip(marks, drop_begin(marks))) {
    if (static_cast<uint64_t>(mark.layer) >= counts.size())
      return createStringError(guest.program + " counted an unknown layer");
    counts[mark.layer] += next.executed - mark.executed;
    if (next.misalignedScalars != 0)
      return createStringError(
          "layer " + Twine(mark.layer) + " (" + info.layers[mark.layer].kernel +
          ") made " + Twine(next.misalignedScalars) +
          " misaligned scalar accesses, which hardware would trap on");
  }
  return Error::success();
}

Error QemuModel::runShaped(ArrayRef<const void *> inputs,
                           ArrayRef<const int64_t *> inputShapes,
                           ArrayRef<void *> outputs,
                           ArrayRef<int64_t *> outputShapes) {
  for (auto [i, tensor] : enumerate(info.signature.inputs)) {
    ArrayRef<int64_t> shape(inputShapes.empty() ? tensor.shape.data()
                                                : inputShapes[i],
                            tensor.shape.size());
    std::copy_n(static_cast<const char *>(inputs[i]),
                tensor.withShape(shape).getNumBytes(),
                &memory[layout.inputs[i]]);
    std::copy_n(reinterpret_cast<const char *>(shape.data()),
                shape.size() * sizeof(int64_t), &memory[layout.inputShapes[i]]);
  }
  auto written = execute(arguments, memory);
  if (!written)
    return written.takeError();

  // The marks come first, as the harness writes its memory when it is done.
  StringRef bytes = (*written)->getBuffer();
  if (bytes.size() < layout.size)
    return createStringError(guest.program + " ended before the model did");
  if (char status = bytes.take_back(layout.size)[MemoryLayout::kStatus])
    return createStringError(status == 2
                                 ? Twine(qnn::kRefusedShapes)
                                 : "the model gave status " + Twine(+status));
  if (isCounting)
    if (Error error = readMarks(bytes.drop_back(layout.size)))
      return error;
  memory = bytes.take_back(layout.size);
  memory[MemoryLayout::kIsFresh] = 0;
  for (auto [i, tensor] : enumerate(info.signature.outputs)) {
    SmallVector<int64_t> shape = tensor.shape;
    if (info.signature.takesShapes)
      std::copy_n(&memory[layout.outputShapes[i]],
                  shape.size() * sizeof(int64_t),
                  reinterpret_cast<char *>(shape.data()));
    std::copy_n(&memory[layout.outputs[i]],
                tensor.withShape(shape).getNumBytes(),
                static_cast<char *>(outputs[i]));
    if (!outputShapes.empty())
      copy(shape, outputShapes[i]);
  }
  return Error::success();
}

Expected<std::unique_ptr<qnn::EmulatedModel>>
qnn::EmulatedModel::link(StringRef object, const ModelInfo &info,
                         const Target &target, bool count) {
  Expected<Emulator> guest = describeGuest(target);
  if (!guest)
    return guest.takeError();
  auto model = std::make_unique<QemuModel>(info, *guest, count);
  if (Error error = model->prepare(object, target))
    return error;
  return model;
}
