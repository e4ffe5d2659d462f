//===- LiveBytes.cpp - What the arena holds at each op --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LiveBytes.h"

#include "QNN/Conversion/Common/KernelABI.h"
#include "QNN/Dialect/QNN/IR/QNN.h"
#include "QNN/Dialect/QNN/IR/TensorData.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

static bool isView(Operation *op) {
  return isReshape(op) || isa<tensor::BitcastOp, tensor::CastOp>(op);
}

static bool takesMemory(Operation &op) {
  return !op.hasTrait<OpTrait::ConstantLike>() && !isView(&op) &&
         !isa<tensor::EmptyOp>(op) &&
         llvm::any_of(op.getResultTypes(), llvm::IsaPred<RankedTensorType>);
}

static int64_t countBytes(Value value, SizeAnalysis &sizes) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type || !type.getElementType().isIntOrFloat() ||
      !sizes.get(value).isBounded())
    return 0;
  return static_cast<int64_t>(
      llvm::alignTo(multiplySizes(sizes.get(value).getGreatest()) *
                        getElementBytes(type.getElementType()),
                    kernel_abi::kAlignment));
}

/// The ops of its block that read `value`, or a view of it.
static SmallVector<Operation *> findReaders(Value value) {
  SmallVector<Operation *> readers;
  for (SmallVector<Value> views{value}; !views.empty();) {
    for (Operation *user : views.pop_back_val().getUsers()) {
      if (isView(user))
        views.push_back(user->getResult(0));
      else if (Operation *own =
                   value.getParentBlock()->findAncestorOpInBlock(*user))
        readers.push_back(own);
    }
  }
  return readers;
}

SmallVector<Footprint>
tuned::estimateFootprints(Block &block, SizeAnalysis &sizes,
                          function_ref<bool(Operation *)> overreads) {
  SmallVector<Footprint> footprints;
  DenseMap<Operation *, size_t> places;
  for (Operation &op : llvm::make_filter_range(block, takesMemory)) {
    places[&op] = footprints.size();
    footprints.push_back({&op});
  }
  SmallVector<int64_t> changes(footprints.size() + 1);
  auto keep = [&](size_t first, ArrayRef<Operation *> readers, int64_t bytes) {
    size_t last = first;
    for (Operation *reader : readers)
      last = std::max(last, places.lookup(reader));
    changes[first + 1] += bytes;
    changes[last + 1] -= bytes;
    return bytes;
  };

  for (Value argument : block.getArguments()) {
    SmallVector<Operation *> readers = findReaders(argument);
    if (llvm::none_of(readers, overreads))
      continue;
    size_t first = footprints.size();
    for (Operation *reader : readers)
      first = std::min(first, places.lookup_or(reader, first));
    footprints[first].inputs +=
        keep(first, readers, countBytes(argument, sizes));
  }
  for (auto [place, footprint] : llvm::enumerate(footprints)) {
    for (Value result : footprint.op->getResults()) {
      SmallVector<Operation *> readers = findReaders(result);
      // An output is computed in the caller's buffer.
      if (readers.size() != 1 ||
          !readers.front()->hasTrait<OpTrait::IsTerminator>())
        footprint.results += keep(place, readers, countBytes(result, sizes));
    }
  }
  int64_t live = 0;
  for (auto [footprint, change] : llvm::zip(footprints, changes))
    footprint.earlier = live += change;
  return footprints;
}
