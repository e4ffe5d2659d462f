//===- Tools.cpp - The tools and the linker, inside the module ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tools.h"

#include "Mains.h"
#include "QNN/Target/LLVM/Linker.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#ifdef QNN_SELF_CONTAINED
#include "lld/Common/Driver.h"
LLD_HAS_DRIVER(elf)
LLD_HAS_DRIVER(wasm)
#endif

using namespace mlir::qnn;
namespace nb = nanobind;

/// Paths need not be UTF-8.
using Arguments = std::vector<nb::bytes>;

static std::vector<std::string> toStrings(const Arguments &arguments) {
  std::vector<std::string> strings;
  strings.reserve(arguments.size());
  for (const nb::bytes &argument : arguments)
    strings.emplace_back(argument.c_str(), argument.size());
  return strings;
}

/// A tool takes over LLVM's options and the signals, so it runs once, in a
/// process of its own.
template <int (*Main)(int, char **)>
static int runTool(const Arguments &arguments) {
  std::vector<std::string> strings = toStrings(arguments);
  std::vector<char *> argv(strings.size() + 1);
  llvm::transform(strings, argv.begin(),
                  [](std::string &text) { return text.data(); });
  return Main(static_cast<int>(strings.size()), argv.data());
}

#ifdef QNN_SELF_CONTAINED
static int linkMain(int argc, char **argv) {
  return lld::lldMain(
             {argv, argv + argc}, llvm::outs(), llvm::errs(),
             {{lld::Gnu, lld::elf::link}, {lld::Wasm, lld::wasm::link}})
      .retCode;
}
#endif

void python::bindTools(nb::module_ &module) {
  nb::dict tools;
  tools["qnn-compile"] = nb::cpp_function(runTool<compileMain>);
  tools["qnn-opt"] = nb::cpp_function(runTool<optMain>);
  tools["qnn-run"] = nb::cpp_function(runTool<runMain>);
  tools["qnn-translate"] = nb::cpp_function(runTool<translateMain>);
#ifdef QNN_SELF_CONTAINED
  tools["ld.lld"] = nb::cpp_function(runTool<linkMain>);
#endif
  module.attr("tools") = tools;
  module.def("set_linker_command", [](const Arguments &command) {
    setLinkerCommand(toStrings(command));
  });
}
