//===- Kernel.h - A kernel under construction -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_KERNEL_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_KERNEL_H

#include "TargetHooks.h"

#include "QNN/Dialect/QNN/IR/TensorData.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::qnn::tuned {

/// The step from tensors to the signless buffers of kernels, and back.
MemRefType getBufferType(Type tensorType);
Value readAsBuffer(VectorBuilder &b, Value tensor);
Value takeAsTensor(VectorBuilder &b, Value buffer, RankedTensorType type);

/// Some of the channels of a buffer that has a result's rows.
struct Destination {
  Value buffer;
  int64_t firstChannel = 0;
};

/// The kernels of one symbol table, each kept once.
class KernelLibrary {
public:
  explicit KernelLibrary(Operation *symbolTable) : symbols(symbolTable) {}

  /// Adds `function`, or drops it for an equal one that is already there.
  func::FuncOp insert(OwningOpRef<func::FuncOp> function);

private:
  SymbolTable symbols;
  DenseMap<Attribute, SmallVector<func::FuncOp>> functionsByAttributes;
  unsigned count = 0;
};

/// What a profile says about a kernel.
struct KernelSummary {
  std::string description;
  int64_t multiplyAccumulates = 0;
  double cycles = 0;
};

/// Collects the body, operands, constants and scratch of one kernel, which
/// follows KernelABI.h.
class Kernel {
public:
  /// Starts a kernel that will replace the op of `result`, its only used one.
  /// With a `destination`, the result is written there and is itself left
  /// empty.
  Kernel(OpResult result, const TargetHooks &hooks,
         std::optional<Destination> destination = {});

  VectorBuilder &getBuilder() { return builder; }
  /// Builds in front of the call, to prepare an input.
  VectorBuilder getCallerBuilder() const { return {op->getLoc(), op}; }
  const TargetHooks &getHooks() const { return hooks; }
  const Machine &getMachine() const { return hooks.getMachine(); }

  /// The elements of a tensor from outside the kernel.
  Array addInput(Value tensor);
  Array getOutput() const { return output; }
  /// The elements between the output's rows, if there are gaps between them.
  std::optional<int64_t> getOutputRowStride() const;

  /// Promises that no input is read past its end.
  void setReadsExactly();

  /// A copy of `data`, aligned for vectors.
  Array addConstant(const TensorData &data);
  template <typename T>
  Array addConstant(Type element, ArrayRef<T> values) {
    return addBytes(element, {reinterpret_cast<const char *>(values.data()),
                              values.size() * sizeof(T)});
  }

  /// Memory of the running thread, aligned for vectors.
  Array addScratch(Type element, int64_t count);

  /// Divides the work into `count` tasks, and returns the range of this call.
  std::pair<Index, Index> defineTasks(int64_t count);

  /// Replaces the op by a call of the finished kernel.
  void finish(KernelLibrary &library, const KernelSummary &summary);

private:
  Array addBytes(Type element, ArrayRef<char> bytes);
  Array flatten(Value memref);
  Value createCall(func::FuncOp callee);

  OpResult replaced;
  std::optional<Destination> destination;
  Operation *op;
  const TargetHooks &hooks;
  VectorBuilder builder;
  OwningOpRef<func::FuncOp> function;
  llvm::MapVector<Value, Array> inputs;
  Array output;
  BlockArgument constantsArgument;
  BlockArgument scratchArgument;
  std::vector<char> constants;
  int64_t scratchBytes = 0;
  int64_t taskCount = 0;
};

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_KERNEL_H
