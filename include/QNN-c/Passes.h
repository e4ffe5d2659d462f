//===- Passes.h - C API of the passes -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_C_PASSES_H
#define QNN_C_PASSES_H

#include "mlir-c/Pass.h"

// Declares `mlirCreateQNN<Pass>` and `mlirRegisterQNN<Pass>` for each pass, and
// `mlirRegisterQNNPasses`, which is called once to give `mlirParsePassPipeline`
// the names of all passes and pipelines.
#include "QNN-c/Passes.capi.h.inc"

#endif // QNN_C_PASSES_H
