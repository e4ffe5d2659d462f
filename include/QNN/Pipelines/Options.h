//===- Options.h - The options of compilation -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_PIPELINES_OPTIONS_H
#define QNN_PIPELINES_OPTIONS_H

#include "llvm/Support/CommandLine.h"

#include <optional>
#include <string>

namespace mlir::qnn {

enum class Engine : uint8_t { Tuned, Linalg, Reference };

inline llvm::cl::ValuesClass getEngineValues() {
  return llvm::cl::values(
      clEnumValN(Engine::Tuned, "tuned", "Kernels written for the target"),
      clEnumValN(Engine::Linalg, "linalg", "The portable lowering alone"),
      clEnumValN(Engine::Reference, "reference", "The interpreter"));
}

struct OptionInfo {
  /// How the tools offer an option: under one of two headings, or each in its
  /// own way.
  enum Flag : uint8_t { Common, Debugging, PerTool };

  /// Makes a command line's or a pipeline's `option` describe and set `field`.
  template <typename Option, typename T>
  std::unique_ptr<Option> bind(std::unique_ptr<Option> option, T &field) const {
    option->setDescription(description);
    option->setValueStr(value);
    option->setCallback([&field](const T &given) { field = given; });
    if constexpr (std::is_same_v<T, Engine>)
      getEngineValues().apply(*option);
    return option;
  }

  llvm::StringRef name;
  Flag flag;
  llvm::StringRef value, description;
};

struct PipelineOptions {
#define QNN_OPTION(Type, field, initial, ...) Type field = initial;
#include "QNN/Pipelines/Options.def"

  /// Short for an `offload` of "ethos-n" with these `offloadOptions`.
  std::optional<std::string> ethosN;
  /// What the lowering aims at in place of `maxArena`. It only estimates the
  /// arena, so a driver may have to ask for less.
  std::optional<uint64_t> arenaGoal;

  bool callsRegions() const { return offloadMode == "call"; }

  /// Calls `visit(field, info)` for each option.
  template <typename Visitor>
  void forEach(Visitor visit) {
#define QNN_OPTION(Type, field, initial, name, flag, ...)                      \
  visit(field, OptionInfo{name, OptionInfo::flag, __VA_ARGS__});
#include "QNN/Pipelines/Options.def"
  }
};

} // namespace mlir::qnn

#endif // QNN_PIPELINES_OPTIONS_H
