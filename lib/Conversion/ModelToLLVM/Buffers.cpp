//===- Buffers.cpp - What the passes share --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Buffers.h"
#include "QNN/Conversion/Common/DenseView.h"

#include "QNN/Conversion/ModelToLLVM/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;

func::FuncOp qnn::findModel(ModuleOp module) {
  auto model = module.lookupSymbol<func::FuncOp>(kModelFunction);
  if (model && model.getBody().hasOneBlock())
    return model;
  module.emitError() << "expected a function @" << kModelFunction
                     << " with one block";
  return nullptr;
}

int64_t qnn::getIntAttribute(Operation *op, StringRef name) {
  auto attribute = op->getAttrOfType<IntegerAttr>(name);
  return attribute ? attribute.getValue().getSExtValue() : 0;
}

void qnn::forEachAccess(Value buffer, function_ref<void(OpOperand &)> visit) {
  SmallVector<Value> pending = {buffer};
  while (!pending.empty()) {
    for (OpOperand &use : pending.pop_back_val().getUses()) {
      auto view = dyn_cast<ViewLikeOpInterface>(use.getOwner());
      if (view && view.getViewSource() == use.get())
        pending.push_back(view->getResult(0));
      else
        visit(use);
    }
  }
}

bool qnn::isViewOrConstant(Operation *op) {
  return isa<ViewLikeOpInterface>(op) || op->hasTrait<OpTrait::ConstantLike>();
}

Value qnn::allocateLike(OpBuilder &builder, Location loc, Value like) {
  auto type = cast<MemRefType>(like.getType());
  return memref::AllocOp::create(
      builder, loc, MemRefType::get(type.getShape(), type.getElementType()),
      getOpenSizes(builder, loc, like));
}

Value qnn::addShapeArgument(func::FuncOp model, ArrayRef<int64_t> greatest,
                            bool isOutput,
                            SmallVectorImpl<DictionaryAttr> &attributes) {
  Builder builder(model);
  NamedAttrList list;
  list.set(kShapeAttr, builder.getDenseI64ArrayAttr(greatest));
  if (isOutput)
    list.set(kOutputAttr, builder.getUnitAttr());
  attributes.push_back(list.getDictionary(model.getContext()));
  return model.front().addArgument(
      MemRefType::get(llvm::size(greatest), builder.getI64Type()),
      model.getLoc());
}

static Value stripCasts(Value buffer) {
  while (auto cast = buffer.getDefiningOp<memref::CastOp>())
    buffer = cast.getSource();
  return buffer;
}

void qnn::copyAtOnce(OpBuilder &builder, ValueRange sources,
                     ValueRange destinations) {
  DenseSet<Value> overwritten(destinations.begin(), destinations.end());
  SmallVector<std::pair<Value, Value>> copies;
  for (auto [source, destination] : llvm::zip_equal(sources, destinations)) {
    if (stripCasts(source) == destination)
      continue;
    Value saved = source;
    if (overwritten.contains(
            memref::skipViewLikeOps(cast<MemrefValue>(source)))) {
      saved = allocateLike(builder, destination.getLoc(), source);
      memref::CopyOp::create(builder, destination.getLoc(), source, saved);
    }
    copies.emplace_back(saved, destination);
  }
  for (auto [source, destination] : copies)
    memref::CopyOp::create(builder, destination.getLoc(), source, destination);
}

Value qnn::createView(OpBuilder &builder, Location loc, MemRefType type,
                      Value bytes, int64_t offset) {
  Value shift = arith::ConstantIndexOp::create(builder, loc, offset);
  return memref::ViewOp::create(builder, loc, type, bytes, shift, ValueRange());
}

memref::GlobalOp qnn::createGlobal(SymbolTable &symbols, Location loc,
                                   const Twine &name, ElementsAttr elements,
                                   int64_t alignment) {
  OpBuilder builder(loc.getContext());
  ShapedType type = elements.getShapedType();
  auto global = memref::GlobalOp::create(
      builder, loc, name.str(), builder.getStringAttr("private"),
      MemRefType::get(type.getShape(), type.getElementType()), elements,
      /*constant=*/true, builder.getI64IntegerAttr(alignment));
  symbols.insert(global);
  return global;
}
