//===- ModelFuzzer.cpp - Feeds the importers arbitrary files --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Driver/Load.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/ErrorHandling.h"

using namespace mlir;
using namespace mlir::qnn;

/// A file must give either a module or an error, never both or neither.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  // A context keeps every attribute, so it is replaced now and then.
  constexpr int kRunsPerContext = 200;
  static std::unique_ptr<MLIRContext> context;
  static int64_t runs = 0;
  if (runs++ % kRunsPerContext == 0)
    context = createContext();

  bool hasError = false;
  ScopedDiagnosticHandler handler(context.get(), [&](Diagnostic &diagnostic) {
    hasError |= diagnostic.getSeverity() == DiagnosticSeverity::Error;
  });
  llvm::MemoryBufferRef file({reinterpret_cast<const char *>(data), size},
                             "fuzz");
  std::optional<ModelFormat> format = detectFormat(file, context.get());
  if (!format || format == ModelFormat::MLIR)
    return -1;
  if (static_cast<bool>(loadModel(file, context.get())) == hasError)
    llvm::report_fatal_error("an importer's result and its errors disagree");
  return 0;
}
