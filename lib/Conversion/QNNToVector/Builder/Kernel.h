//===- Kernel.h - A kernel under construction -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_BUILDER_KERNEL_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_BUILDER_KERNEL_H

#include "QNN/Conversion/QNNToVector/TargetHooks.h"

#include "QNN/Conversion/Common/DenseView.h"
#include "QNN/Conversion/Common/FunctionPool.h"
#include "QNN/Conversion/Common/KernelCall.h"
#include "QNN/Dialect/QNN/IR/SizeAnalysis.h"
#include "QNN/Dialect/QNN/IR/TensorData.h"

namespace mlir::qnn::tuned {

/// A buffer for a tensor of `type`, which has these `sizes`.
Value allocateBuffer(VectorBuilder &b, Type type, const Sizes &sizes);

/// Where the elements of a tensor lie: in itself or, if it is the open corner
/// of a fixed tensor as a growing state is, in that.
struct Storage {
  static Storage find(Value tensor, SizeAnalysis &sizes);

  Value tensor;
  Sizes sizes;
};

/// Some of the channels of a buffer that has a result's rows.
struct Destination {
  MemRefType type;
  Sizes sizes;
  int64_t firstChannel = 0;
};

/// The rows that a kernel reads.
struct Source {
  Index locate(const Index &row) const { return row * rowSize; }

  Array array;
  Size rowSize;
};

/// The rows that a kernel writes.
struct Sink {
  Array array;
  /// The elements from one row to the next, if there are gaps between them.
  std::optional<int64_t> rowStride;
  Index firstChannel;
};

/// A dimension of a kernel's work, which is cut into ranges of `size`.
struct WorkAxis {
  Size extent = 1;
  int64_t size = 1;
  /// Whether the last range moves back to fit, as far as the extent allows.
  bool movesBack = true;
  /// Whether it goes down the image, so that a stream can take a part of it.
  /// Ranges that move back are then no longer than one row.
  bool goesDown = false;
};

/// Some of the rows of an image.
struct RowWindow {
  Index first, count;
  int64_t height;
};

/// Emits the work on one range of each axis, given where they start.
using RangeBody = function_ref<void(ArrayRef<Index>)>;

/// Collects the body, operands, constants and scratch of one kernel, which
/// follows KernelABI.h.
class Kernel {
public:
  /// Starts a kernel that will replace the op of `result`, its only used one.
  /// With a `destination`, the result is written there and is itself left
  /// empty. The IR around the op stays as it is until the kernel is emitted.
  Kernel(OpResult result, const TargetHooks &hooks, SizeAnalysis &sizes,
         std::optional<Destination> destination = {});

  VectorBuilder &getBuilder() { return builder; }
  /// That of the call, if not the op's.
  void setLocation(Location loc) { callLocation = loc; }
  /// Builds in front of the call, to prepare an input.
  VectorBuilder getCallerBuilder() const { return {op->getLoc(), op}; }
  const TargetHooks &getHooks() const { return hooks; }
  Sizes getSizes(Value tensor) const { return sizes.get(tensor); }
  Storage findStorage(Value tensor) const {
    return Storage::find(tensor, sizes);
  }
  const Machine &getMachine() const { return hooks.getMachine(); }

  /// The elements of a tensor from outside the kernel.
  Array addInput(Value tensor);
  Source addSource(Value tensor, const Size &rowSize) {
    return {addInput(tensor), rowSize};
  }
  const Sink &getSink() const { return sink; }
  /// Runs `emit` with `scratch` as the sink, which then stands for `tensor`,
  /// and for its reshapes.
  void keepIn(const Array &scratch, Value tensor, function_ref<void()> emit);
  /// Runs `emit`, whose work is then only that of `window`, and makes no tasks.
  /// The scratch that it adds is free again afterwards.
  void restrictTo(const RowWindow &window, function_ref<void()> emit);

  /// Writes `count` lanes of `vector`, from `first` on, to the sink; or only
  /// `limit`, if that is fewer.
  void storeResults(const Index &index, Value vector, int64_t first,
                    int64_t count, const std::optional<Index> &limit);
  KernelInfo &getInfo() { return info; }
  /// Promises that no input is read past its end.
  void setReadsExactly() { info.readsExactly = true; }

  /// Whether even a parameter with one value is loaded, and not written into
  /// the code, which layers that differ only in such values can then share.
  bool sharesCode = false;

  /// Whether other kernels pack the same weights.
  bool sharesWeights = false;

  /// Whether no segment passes the last channel, so that constants for each
  /// channel need nothing after it.
  bool staysInRows = false;

  /// Starts another block of constants. Equal blocks are stored once.
  void separateConstants();
  /// A copy of `data`, aligned for vectors.
  Array addConstant(const TensorData &data);
  /// A constant of zeros, to be filled before another is added.
  std::pair<Array, TensorData> addZeros(RankedTensorType type);
  template <typename T>
  Array addConstant(Type element, ArrayRef<T> values) {
    return addBytes(element, {reinterpret_cast<const char *>(values.data()),
                              values.size() * sizeof(T)});
  }

  /// Memory of the running thread, aligned for vectors.
  Array addScratch(Type element, int64_t count);

  /// The task driver: makes a task of each combination of ranges, and runs the
  /// share that a call is given.
  /// `prepare` runs whenever a range other than the last axis's is new.
  void forEachRange(ArrayRef<WorkAxis> axes, RangeBody compute,
                    RangeBody prepare = nullptr);
  /// That of the range from `start` on.
  Index getLength(const WorkAxis &axis, const Index &start);
  /// For work that carries on from one task to the next: the first of the
  /// `tasks` that this call runs, and their end.
  std::pair<Index, Index> getShare(const Size &tasks);

  /// Replaces the op by a call of the finished kernel. `buffer` is that of the
  /// destination, if there is one.
  void finish(FunctionPool &pool, StringRef name, Value buffer);

private:
  Array addBytes(Type element, ArrayRef<char> bytes);
  Array flatten(Value memref, const Sizes &shape);
  Value readSize(const Size &size);
  void forEachRangeInWindow(ArrayRef<WorkAxis> axes, SmallVector<Index> starts,
                            RangeBody compute, RangeBody prepare);
  Value storeConstants(SmallVector<char, 0> block, SymbolTable &symbols);
  Value createCall(func::FuncOp callee, SymbolTable &symbols, Value buffer);

  OpResult replaced;
  Operation *op;
  Location callLocation;
  const TargetHooks &hooks;
  SizeAnalysis &sizes;
  VectorBuilder builder;
  OwningOpRef<func::FuncOp> function;
  llvm::MapVector<Value, Array> inputs;
  DenseMap<Value, Array> kept;
  /// The products of unknowns that are arguments, and the sizes made of them.
  SmallVector<std::pair<Size, Value>, 0> sizeArguments, knownSizes;
  Sink sink;
  /// Scratch for a vector that is only partly stored.
  Array spill;
  BlockArgument scratchArgument;
  /// Unlike a `std::vector`, these bytes grow without making a copy.
  SmallVector<std::pair<BlockArgument, SmallVector<char, 0>>, 1> constants;
  int64_t scratchEnd = 0, scratchBytes = 0;
  std::optional<RowWindow> window;
  bool hasReadInput = false;
  KernelInfo info;
};

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_BUILDER_KERNEL_H
