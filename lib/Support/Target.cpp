//===- Target.cpp - What to compile for -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Support/Target.h"

#include "QNN/Support/TargetRegistry.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"

#include <list>
#include <mutex>

using namespace llvm;
namespace qnn = mlir::qnn;

static std::list<qnn::TargetDefinition> &getDefinitions() {
  static auto definitions = [] {
    std::vector<qnn::TargetDefinition> builtin = qnn::defineBuiltinTargets();
    return std::list(builtin.begin(), builtin.end());
  }();
  return definitions;
}

void qnn::registerTarget(TargetDefinition definition) {
  getDefinitions().push_back(std::move(definition));
}

std::vector<StringRef> qnn::getTargetNames() {
  SetVector<StringRef, std::vector<StringRef>> names;
  names.insert("host");
  for (const TargetDefinition &definition : getDefinitions())
    for (const NamedTarget &named : definition.names)
      names.insert(named.name);
  return names.takeVector();
}

namespace {
struct Registered {
  const qnn::TargetDefinition *definition = nullptr;
  const qnn::NamedTarget *named = nullptr;
  const qnn::TargetVariant *variant = nullptr;
};
} // namespace

static Registered findName(StringRef name) {
  for (const qnn::TargetDefinition &definition : reverse(getDefinitions())) {
    for (const qnn::NamedTarget &named : definition.names) {
      if (name == named.name)
        return {&definition, &named};
      for (const qnn::TargetVariant &variant : named.variants)
        if (name == named.name + "/" + variant.name)
          return {&definition, &named, &variant};
    }
  }
  return {};
}

const qnn::TargetDefinition &qnn::getDefinition(const Target &target) {
  if (const TargetDefinition *definition = findName(target.name).definition)
    return *definition;
  for (const TargetDefinition &definition : reverse(getDefinitions()))
    if (is_contained(definition.architectures, target.triple.getArch()) &&
        (!definition.serves || definition.serves(target)))
      return definition;
  static const TargetDefinition empty;
  return empty;
}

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

StringMap<bool> qnn::detectHostFeatures() {
  StringMap<bool> features = sys::getHostCPUFeatures();
  for (const TargetDefinition &definition : getDefinitions())
    if (definition.detectHostFeatures)
      definition.detectHostFeatures(features);
  return features;
}

static std::string getHostFeatures() {
  SmallVector<std::string> features;
  for (const auto &feature : qnn::detectHostFeatures())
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
  auto [definition, named, variant] = findName(name);
  if (variant) {
    qnn::Target target = make(named->triple, variant->cpu, variant->features);
    target.isVariant = true;
    if (!variant->leader.empty())
      target.leader = named->name + "/" + variant->leader;
    target.sharingCost = variant->sharingCost;
    return target;
  }
  if (named) {
    qnn::Target target = make(named->triple, named->cpu, named->features);
    for (const qnn::TargetVariant &each : named->variants)
      target.variants.push_back(named->name + "/" + each.name);
    return target;
  }
  auto [triple, rest] = name.split(':');
  auto [cpu, features] = rest.split(':');
  return make(triple, cpu, features);
}

static StringRef findNearestName(StringRef name) {
  return *min_element(qnn::getTargetNames(), [&](StringRef a, StringRef b) {
    return name.edit_distance_insensitive(a) <
           name.edit_distance_insensitive(b);
  });
}

static Error unknownTarget(StringRef name) {
  return createStringError(
      "unknown target '" + name + "'; expected one of " +
      join(qnn::getTargetNames(), ", ") +
      ", or TRIPLE[:CPU[:FEATURES]]; the nearest name is '" +
      findNearestName(name) + "'");
}

static bool isPartOfTriples(StringRef part) {
  Triple triple("", part, part, part);
  return triple.getVendor() != Triple::UnknownVendor ||
         triple.getOS() != Triple::UnknownOS ||
         triple.getEnvironment() != Triple::UnknownEnvironment ||
         is_contained(
             {"", "unknown", "none", "elf", "coff", "macho", "threads"}, part);
}

std::optional<std::string> qnn::Target::findMisspelling() const {
  if (name == "host" || findName(name).named)
    return std::nullopt;
  SmallVector<StringRef> parts(split(triple.str(), '-'));
  // Before a system's name, anyone may be the vendor.
  for (StringRef part : drop_begin(parts, parts.size() > 2 ? 2 : 1))
    if (!isPartOfTriples(part))
      return ("'" + name + "' is no target's name, and as a triple its '" +
              part +
              "' means nothing, so the code may be generic and slow; did you "
              "mean '" +
              findNearestName(StringRef(name).split(':').first) + "'?")
          .str();
  return std::nullopt;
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
  if (!info)
    return unknownTarget(name);
  if (name != "host")
    if (Error error = checkCpuAndFeatures(target, *info))
      return error;
  auto resolveFeatures = [&] {
    info.reset(backEnd->createMCSubtargetInfo(target.triple, target.cpu,
                                              target.features));
    target.enabledFeatures.clear();
    for (const auto &feature : info->getEnabledProcessorFeatures())
      target.enabledFeatures.insert(feature.Key);
  };
  resolveFeatures();
  const auto &getPlatformFeatures = getDefinition(target).getPlatformFeatures;
  StringRef first = getPlatformFeatures ? getPlatformFeatures(target) : "";
  if (!first.empty()) {
    target.features = StringRef(first.str() + "," + target.features).rtrim(',');
    resolveFeatures();
  }
  return target;
}
