//===- TFLiteFuzzer.cpp - Fuzzes the TFLite importer ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ImporterFuzzer.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  return mlir::qnn::fuzzImporter(mlir::qnn::ModelFormat::TFLite, {data, size});
}
