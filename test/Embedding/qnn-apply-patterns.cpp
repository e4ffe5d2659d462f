//===- qnn-apply-patterns.cpp - Uses the stages without passes ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Conversion/QNNToLinalg/Passes.h"
#include "QNN/Conversion/QNNToTosa/Passes.h"
#include "QNN/Conversion/QuantToQNN/Passes.h"
#include "QNN/Conversion/TosaToQNN/Passes.h"
#include "QNN/Dialect/QNN/Transforms/Expansion/Passes.h"
#include "QNN/Dialect/QNN/Transforms/Fusion/Passes.h"
#include "QNN/Dialect/QNN/Transforms/Graph/Passes.h"
#include "QNN/InitAll.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::qnn;

static LogicalResult applyPatterns(StringRef name, ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  if (name == "quant-to-qnn")
    populateQuantToQNNPatterns(patterns);
  else if (name == "tosa-to-qnn")
    populateTosaToQNNPatterns(patterns);
  else if (name == "fold-qdq")
    populateFoldQDQPatterns(patterns);
  else if (name == "approximate-math")
    populateApproximateMathPatterns(patterns);
  else if (name == "cheapen")
    populateCheapenPatterns(patterns);
  else if (name == "expand")
    populateExpandPatterns(patterns);
  else if (name == "expand-zero-points")
    populateExpandZeroPointsPatterns(patterns);
  else if (name == "inline-fused")
    populateInlineFusedPatterns(patterns);
  else if (name == "to-linalg")
    populateQNNToLinalgPatterns(patterns);
  else if (name == "to-tosa")
    populateQNNToTosaPatterns(patterns);
  else
    return module.emitError("no such step: ") << name;
  return applyPatternsGreedily(module, std::move(patterns));
}

static LogicalResult applyStep(StringRef name, ModuleOp module) {
  if (name == "fold-constants")
    foldConstants(module);
  else if (name == "normalize-layout")
    normalizeLayout(module);
  else if (name == "form-tables")
    formTables(module);
  else
    return applyPatterns(name, module);
  return success();
}

// qnn-apply-patterns FILE STEP...
int main(int argc, char **argv) {
  DialectRegistry registry;
  registerAllQNNDialects(registry);
  MLIRContext context(registry);
  context.allowUnregisteredDialects();
  for (StringRef dialect : {"qnn", "scf", "tosa"})
    context.getOrLoadDialect(dialect);

  OwningOpRef<ModuleOp> module =
      parseSourceFile<ModuleOp>(argc > 1 ? argv[1] : "-", &context);
  if (!module)
    return 1;
  for (int i = 2; i < argc; ++i)
    if (failed(applyStep(argv[i], *module)) || failed(verify(*module)))
      return 1;
  module->print(llvm::outs());
  return 0;
}
