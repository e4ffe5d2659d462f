//===- WasmModule.cpp - A model for WebAssembly engines -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Target/LLVM/WasmModule.h"

#include "QNN/Target/LLVM/Linker.h"
#include "llvm/BinaryFormat/Wasm.h"
#include "llvm/Support/LEB128.h"

using namespace llvm;
namespace qnn = mlir::qnn;

static std::string prefixLength(StringRef bytes) {
  std::string result;
  raw_string_ostream os(result);
  encodeULEB128(bytes.size(), os);
  os << bytes;
  return result;
}

Expected<std::string> qnn::linkWasmModule(StringRef object,
                                          const Description &description) {
  // With the stack first, an overflow traps before it reaches the weights.
  Expected<std::string> module =
      linkObjects({object}, {"-flavor", "wasm", "--no-entry",
                             "--export-dynamic", "--export=__heap_base",
                             "--stack-first", "-zstack-size=1048576"});
  if (!module)
    return module;
  std::string section = prefixLength("qnn.model") + description.toJSON();
  module->push_back(wasm::WASM_SEC_CUSTOM);
  module->append(prefixLength(section));
  return module;
}
