//===- Stages.h - Runs some of the stages ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_DRIVER_STAGES_H
#define QNN_LIB_DRIVER_STAGES_H

#include "QNN/Driver/Compile.h"

namespace mlir::qnn {

/// `inspect` sees the module after each stage, and may end the compilation.
LogicalResult
runSomeStages(ModuleOp module, const CompileOptions &options,
              ArrayRef<Stage> stages,
              function_ref<LogicalResult(StringRef stage)> inspect = nullptr);

} // namespace mlir::qnn

#endif // QNN_LIB_DRIVER_STAGES_H
