//===- WasmModule.cpp - A model for WebAssembly engines -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Target/LLVM/WasmModule.h"

#include "QNN/Target/LLVM/Linker.h"
#include "llvm/BinaryFormat/Wasm.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/LEB128.h"

using namespace llvm;
namespace qnn = mlir::qnn;

static json::Value describe(const qnn::TensorInfo &tensor) {
  json::Object entry{{"name", json::isUTF8(tensor.name)
                                  ? tensor.name
                                  : json::fixUTF8(tensor.name)},
                     {"type", tensor.elementType.getName()},
                     {"shape", json::Array(tensor.shape)},
                     {"bytes", tensor.getNumBytes()}};
  if (tensor.scale) {
    entry["scale"] = *tensor.scale;
    entry["zeroPoint"] = tensor.zeroPoint;
  }
  return entry;
}

static std::string prefixLength(StringRef bytes) {
  std::string result;
  raw_string_ostream os(result);
  encodeULEB128(bytes.size(), os);
  os << bytes;
  return result;
}

Expected<std::string> qnn::linkWasmModule(StringRef object,
                                          const ModelInfo &info) {
  // With the stack first, an overflow traps before it reaches the weights.
  Expected<std::string> module =
      linkObjects({object}, {"-flavor", "wasm", "--no-entry",
                             "--export-dynamic", "--export=__heap_base",
                             "--stack-first", "-zstack-size=1048576"});
  if (!module)
    return module;
  std::string section = prefixLength("qnn.model");
  raw_string_ostream(section) << json::Value(json::Object{
      {"name", info.name},
      {"inputs", json::Array(map_range(info.signature.inputs, describe))},
      {"outputs", json::Array(map_range(info.signature.outputs, describe))}});
  module->push_back(wasm::WASM_SEC_CUSTOM);
  module->append(prefixLength(section));
  return module;
}
