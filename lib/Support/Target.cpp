//===- Target.cpp - What to compile for -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Support/Target.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"

#include <mutex>

using namespace llvm;
namespace qnn = mlir::qnn;

namespace {
struct NamedTarget {
  StringLiteral name, triple, cpu, features;
};
} // namespace

static constexpr StringLiteral kX86 = "x86_64-unknown-linux-gnu";
static constexpr StringLiteral kAArch64 = "aarch64-unknown-linux-gnu";

static constexpr NamedTarget kNamedTargets[] = {
    {"x86-64", kX86, "x86-64", ""},
    {"x86-64-avx2", kX86, "x86-64-v3", ""},
    {"x86-64-avxvnni", kX86, "x86-64-v3", "+avxvnni"},
    {"x86-64-avx512vnni", kX86, "x86-64-v4", "+avx512vnni"},
    {"aarch64", kAArch64, "generic", "+neon"},
    {"aarch64-dotprod", kAArch64, "generic", "+v8.2a,+neon,+dotprod"},
    {"aarch64-i8mm", kAArch64, "generic", "+v8.2a,+neon,+dotprod,+i8mm"},
    // lld cannot link Hexagon's small-data relocations.
    {"hexagon-v66", "hexagon-unknown-linux-musl", "hexagonv66",
     "+hvxv66,+hvx-length128b,-small-data"},
};

void qnn::initializeLLVMTargets() {
  static std::once_flag once;
  std::call_once(once, [] {
    InitializeAllTargetInfos();
    InitializeAllTargets();
    InitializeAllTargetMCs();
    InitializeAllAsmPrinters();
    InitializeAllAsmParsers();
  });
}

static std::string getHostFeatures() {
  SmallVector<std::string> features;
  for (const auto &feature : sys::getHostCPUFeatures())
    features.push_back((feature.second ? "+" : "-") + feature.first().str());
  // Turning a feature off also turns off those that imply it, so "-" goes last.
  sort(features);
  return join(features, ",");
}

static qnn::Target describe(StringRef name) {
  auto make = [&](StringRef triple, StringRef cpu, StringRef features) {
    return qnn::Target{name.str(), Triple(Triple::normalize(triple)), cpu.str(),
                       features.str(), StringSet<>()};
  };
  if (name == "host")
    return make(sys::getProcessTriple(), sys::getHostCPUName(),
                getHostFeatures());
  for (const NamedTarget &named : kNamedTargets)
    if (name == named.name)
      return make(named.triple, named.cpu, named.features);
  auto [triple, rest] = name.split(':');
  auto [cpu, features] = rest.split(':');
  return make(triple, cpu, features);
}

static Error unknownTarget(StringRef name) {
  std::string names = "host";
  for (const NamedTarget &named : kNamedTargets)
    names += (", " + named.name).str();
  return createStringError("unknown target '" + name + "'; expected one of " +
                           names + ", or TRIPLE[:CPU[:FEATURES]]");
}

/// LLVM itself only warns of a CPU or feature that it does not know.
static Error checkCpuAndFeatures(const qnn::Target &target,
                                 const MCSubtargetInfo &info) {
  if (!target.cpu.empty() && !info.isCPUStringValid(target.cpu))
    return createStringError("unknown CPU '" + target.cpu + "' for " +
                             target.triple.str());
  SmallVector<StringRef> features;
  StringRef(target.features).split(features, ',', -1, /*KeepEmpty=*/false);
  for (StringRef feature : features) {
    StringRef key = feature;
    if (!key.consume_front("+") && !key.consume_front("-"))
      return createStringError("feature '" + feature +
                               "' must start with + or -");
    if (none_of(info.getAllProcessorFeatures(),
                [&](const auto &known) { return key == known.Key; }))
      return createStringError("unknown feature '" + key + "' for " +
                               target.triple.str());
  }
  return Error::success();
}

Expected<qnn::Target> qnn::Target::parse(StringRef name) {
  initializeLLVMTargets();
  Target target = describe(name);
  std::string ignored;
  const llvm::Target *backEnd =
      TargetRegistry::lookupTarget(target.triple, ignored);
  if (!backEnd)
    return unknownTarget(name);

  std::unique_ptr<MCSubtargetInfo> info(
      backEnd->createMCSubtargetInfo(target.triple, "", ""));
  if (name != "host")
    if (Error error = checkCpuAndFeatures(target, *info))
      return error;
  info.reset(backEnd->createMCSubtargetInfo(target.triple, target.cpu,
                                            target.features));
  if (!info)
    return unknownTarget(name);
  for (const SubtargetFeatureKV &feature : info->getEnabledProcessorFeatures())
    target.enabledFeatures.insert(feature.Key);
  return target;
}
