//===- ImporterFuzzer.h - Feeds an importer arbitrary files ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TEST_FUZZ_IMPORTERFUZZER_H
#define QNN_TEST_FUZZ_IMPORTERFUZZER_H

#include "QNN/Driver/Load.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ErrorHandling.h"

namespace mlir::qnn {

/// A file must give either a module or an error, never both or neither.
/// Returns what libFuzzer expects of a target.
inline int fuzzImporter(ModelFormat format, ArrayRef<uint8_t> bytes) {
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
  llvm::MemoryBufferRef file(llvm::toStringRef(bytes), "fuzz");
  if (static_cast<bool>(loadModel(file, context.get(), {}, format)) == hasError)
    llvm::report_fatal_error("an importer's result and its errors disagree");
  return 0;
}

} // namespace mlir::qnn

#endif // QNN_TEST_FUZZ_IMPORTERFUZZER_H
