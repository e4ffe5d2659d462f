//===- ArenaGoal.h - Finds a plan that fits max-arena ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_DRIVER_ARENAGOAL_H
#define QNN_LIB_DRIVER_ARENAGOAL_H

#include "QNN/Driver/Compile.h"

namespace mlir::qnn {

/// The `arenaGoal` with which `module`, which is about to be lowered, fits
/// `maxArena`; or if none does, the one that comes closest. It lowers copies.
uint64_t findArenaGoal(ModuleOp module, const PipelineOptions &options);

} // namespace mlir::qnn

#endif // QNN_LIB_DRIVER_ARENAGOAL_H
