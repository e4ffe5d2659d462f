//===- KernelCall.h - Typed access to the calls of a model ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_CONVERSION_COMMON_KERNELCALL_H
#define QNN_CONVERSION_COMMON_KERNELCALL_H

#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/CallInterfaces.h"

namespace mlir::qnn {

/// What the attributes of KernelABI.h say of a function that computes a layer.
struct KernelInfo {
  /// Nothing if `function` is null, or neither a kernel nor outlined loops.
  static std::optional<KernelInfo> read(Operation *function);
  void write(Operation *function) const;

  StringRef description;
  /// False for plain loops, which have no fact below but `macs`.
  bool isTuned = false;
  int64_t macs = 0;
  int64_t tasks = 0;
  int64_t cycles = 0;
  bool readsExactly = false;
  int64_t slices = 0;
  int64_t sliceBytes = 0;
};

/// A call of such a function, in the `func` or the `llvm` dialect.
struct KernelCall {
  static std::optional<KernelCall> match(Operation *op,
                                         const SymbolTable &symbols);

  /// The location of a call that computes several layers, and its parts.
  static Location joinLayers(ArrayRef<Location> layers);
  SmallVector<Location> getLayers() const;

  /// The inputs and sizes, the output and any scratch.
  OperandRange getBuffers() const {
    return CallOpInterface(op).getArgOperands().drop_back(info.tasks ? 2 : 0);
  }
  /// Whether the callee may read past the end of the operand `use`.
  bool overreads(OpOperand &use) const;

  // These are for a kernel with tasks.
  Value getScratch() const { return getBuffers().back(); }
  bool runsAllTasks() const;

  CallOpInterface op;
  Operation *callee;
  KernelInfo info;
};

} // namespace mlir::qnn

#endif // QNN_CONVERSION_COMMON_KERNELCALL_H
