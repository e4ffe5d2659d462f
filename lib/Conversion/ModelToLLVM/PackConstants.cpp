//===- PackConstants.cpp - All constants in one array ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Buffers.h"
#include "QNN/Conversion/Common/KernelABI.h"
#include "QNN/Conversion/ModelToLLVM/Passes.h"
#include "QNN/Dialect/QNN/IR/TensorData.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/AsmState.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::qnn {
#define GEN_PASS_DEF_QNNPACKCONSTANTSPASS
#include "QNN/Conversion/ModelToLLVM/Passes.h.inc"
} // namespace mlir::qnn

using namespace mlir;
using namespace mlir::qnn;

/// The elements as generated code loads them: indices have the target's width,
/// and the unused bits of a byte are zero.
static TensorData toMemoryForm(const TensorData &data, unsigned indexBitwidth) {
  Type element = data.getElementType();
  unsigned width =
      element.isIndex() ? indexBitwidth : element.getIntOrFloatBitWidth();
  if (width == 8 * getElementBytes(element))
    return data;
  TensorData result = TensorData::zeros(data.getType().clone(
      IntegerType::get(element.getContext(), width, IntegerType::Unsigned)));
  for (int64_t i = 0; i < data.size(); ++i)
    result.setInt(i, data.getInt(i));
  return result;
}

namespace {
/// Lays constants out in the order in which they are added.
class ConstantPool {
public:
  /// Returns the offset of `data`. What follows may take the place of its
  /// slack.
  int64_t add(TensorData data, uint64_t alignment, bool hasSlack) {
    StringRef bytes = llvm::toStringRef(data.getBytes());
    if (hasSlack)
      bytes = bytes.drop_back(
          std::min<size_t>(kernel_abi::kOverreadBytes, bytes.size()));
    auto [entry, isNew] =
        offsets.try_emplace({bytes, alignment}, llvm::alignTo(end, alignment));
    if (isNew) {
      end = entry->second + bytes.size();
      storage.push_back(std::move(data));
    }
    return static_cast<int64_t>(entry->second);
  }

  ElementsAttr toAttribute(MLIRContext *context) const {
    size_t size = end + kernel_abi::kOverreadBytes;
    AsmResourceBlob blob = HeapAsmResourceBlob::allocate(size, /*align=*/1);
    MutableArrayRef<char> bytes = blob.getMutableData();
    llvm::fill(bytes, 0);
    for (const auto &[key, offset] : offsets)
      llvm::copy(key.first, bytes.begin() + offset);
    auto type = RankedTensorType::get({static_cast<int64_t>(size)},
                                      IntegerType::get(context, 8));
    return DenseResourceElementsAttr::get(type, "constants", std::move(blob));
  }

  /// The ops that get a constant of the pool, and its offset.
  SmallVector<std::pair<memref::GetGlobalOp, int64_t>> uses;

private:
  DenseMap<std::pair<StringRef, uint64_t>, size_t> offsets;
  /// Keeps the keys of `offsets` alive.
  SmallVector<TensorData> storage;
  size_t end = 0;
};

struct PackConstantsPass
    : qnn::impl::QNNPackConstantsPassBase<PackConstantsPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    llvm::MapVector<Operation *, SmallVector<memref::GetGlobalOp>> uses;
    module.walk([&](memref::GetGlobalOp use) {
      uses[symbols.lookup(use.getName())].push_back(use);
    });

    // The first has all constants that are not apart.
    std::vector<ConstantPool> pools(1);
    for (auto &[op, globalUses] : uses) {
      auto global = cast<memref::GlobalOp>(op);
      ElementsAttr value = global.getConstantInitValue();
      std::optional<TensorData> data = TensorData::fromAttribute(value);
      if (!data)
        continue;
      ConstantPool &pool =
          apartFrom != 0 && data->getBytes().size() >= apartFrom
              ? pools.emplace_back()
              : pools.front();
      int64_t offset =
          pool.add(toMemoryForm(*data, indexBitwidth),
                   global.getAlignment().value_or(kernel_abi::kAlignment),
                   globalUses.front()->hasAttr(kernel_abi::kSlackAttr));
      for (memref::GetGlobalOp use : globalUses)
        pool.uses.emplace_back(use, offset);
      symbols.erase(global);
    }
    for (auto global :
         llvm::make_early_inc_range(module.getOps<memref::GlobalOp>()))
      if (global.isPrivate() && !uses.contains(global))
        symbols.erase(global);

    IRRewriter rewriter(&getContext());
    int64_t total = 0;
    for (ConstantPool &pool : pools) {
      if (pool.uses.empty())
        continue;
      memref::GlobalOp all =
          createGlobal(symbols, module.getLoc(), kConstantsGlobal,
                       pool.toAttribute(&getContext()), kernel_abi::kAlignment);
      for (auto [use, offset] : pool.uses) {
        rewriter.setInsertionPoint(use);
        Value bytes = memref::GetGlobalOp::create(
            rewriter, use.getLoc(), all.getType(), all.getSymName());
        rewriter.replaceOp(use, createView(rewriter, use.getLoc(),
                                           use.getType(), bytes, offset));
      }
      total += all.getType().getNumElements();
    }
    if (total != 0)
      module->setAttr(kConstantBytesAttr, rewriter.getI64IntegerAttr(total));
  }
};
} // namespace
