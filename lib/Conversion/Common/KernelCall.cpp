//===- KernelCall.cpp - Typed access to the calls of a model --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Conversion/Common/KernelCall.h"

#include "QNN/Conversion/Common/KernelABI.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::kernel_abi;

static constexpr std::pair<StringLiteral, int64_t KernelInfo::*> kCounts[] = {
    {kMacsAttr, &KernelInfo::macs},
    {kTasksAttr, &KernelInfo::tasks},
    {kCostAttr, &KernelInfo::cycles},
    {kSlicesAttr, &KernelInfo::slices},
    {kSliceBytesAttr, &KernelInfo::sliceBytes}};

std::optional<KernelInfo> KernelInfo::read(Operation *function) {
  if (!function)
    return std::nullopt;
  KernelInfo info;
  info.isTuned = function->hasAttr(kKernelAttr);
  auto description = function->getAttrOfType<StringAttr>(
      info.isTuned ? kKernelAttr : kOutlinedAttr);
  if (!description)
    return std::nullopt;
  info.description = description;
  info.readsExactly = function->hasAttr(kExactReadsAttr);
  for (auto [name, field] : kCounts)
    if (auto count = function->getAttrOfType<IntegerAttr>(name))
      info.*field = count.getInt();
  return info;
}

void KernelInfo::write(Operation *function) const {
  Builder builder(function);
  function->setAttr(isTuned ? kKernelAttr : kOutlinedAttr,
                    builder.getStringAttr(description));
  if (readsExactly)
    function->setAttr(kExactReadsAttr, builder.getUnitAttr());
  for (auto [name, field] : kCounts)
    if (this->*field != 0)
      function->setAttr(name, builder.getI64IntegerAttr(this->*field));
}

std::optional<KernelCall> KernelCall::match(Operation *op,
                                            const SymbolTable &symbols) {
  auto call = dyn_cast<CallOpInterface>(op);
  auto symbol = call ? dyn_cast<SymbolRefAttr>(call.getCallableForCallee())
                     : SymbolRefAttr();
  Operation *callee =
      symbol ? symbols.lookup(symbol.getRootReference()) : nullptr;
  if (std::optional<KernelInfo> info = KernelInfo::read(callee))
    return KernelCall{call, callee, *info};
  return std::nullopt;
}

bool KernelCall::overreads(OpOperand &use) const {
  size_t written = info.tasks ? 2 : 1;
  return info.isTuned && !info.readsExactly && !use.get().getType().isIndex() &&
         use.getOperandNumber() + written < getBuffers().size();
}

bool KernelCall::runsAllTasks() const {
  OperandRange range = CallOpInterface(op).getArgOperands().take_back(2);
  return isZeroInteger(range[0]) && isConstantIntValue(range[1], info.tasks);
}

Location KernelCall::joinLayers(ArrayRef<Location> layers) {
  MLIRContext *context = layers.front().getContext();
  return FusedLoc::get(context, layers, UnitAttr::get(context));
}

SmallVector<Location> KernelCall::getLayers() const {
  if (auto joined = dyn_cast<FusedLocWith<UnitAttr>>(op->getLoc()))
    return llvm::to_vector(joined.getLocations());
  return {op->getLoc()};
}
