//===- DenseView.cpp - A buffer in another shape --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Conversion/Common/DenseView.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

Value qnn::createDenseView(OpBuilder &builder, Location loc, MemRefType type,
                           Value buffer, ValueRange openSizes) {
  SmallVector<OpFoldResult> sizes =
      getMixedValues(type.getShape(), openSizes, builder);
  SmallVector<OpFoldResult> strides(sizes.size(), builder.getIndexAttr(1));
  // The verifier wants a stride to be static exactly if the type's is.
  SmallVector<int64_t> stated = type.getStridesAndOffset().first;
  for (size_t i = sizes.size(); i-- > 1;) {
    if (ShapedType::isStatic(stated[i - 1])) {
      strides[i - 1] = builder.getIndexAttr(stated[i - 1]);
      continue;
    }
    Value inner = getValueOrCreateConstantIndexOp(builder, loc, strides[i]);
    strides[i - 1] = builder.createOrFold<arith::MulIOp>(
        loc, getValueOrCreateConstantIndexOp(builder, loc, sizes[i]), inner);
  }
  return memref::ReinterpretCastOp::create(
      builder, loc, type, buffer, builder.getIndexAttr(0), sizes, strides);
}

SmallVector<Value> qnn::getOpenSizes(OpBuilder &builder, Location loc,
                                     Value shaped) {
  SmallVector<Value> sizes;
  for (auto [axis, size] :
       llvm::enumerate(cast<ShapedType>(shaped.getType()).getShape()))
    if (ShapedType::isDynamic(size))
      sizes.push_back(linalg::createOrFoldDimOp(builder, loc, shaped,
                                                static_cast<int64_t>(axis)));
  return sizes;
}

MemRefType qnn::getBufferType(Type tensorType) {
  auto type = cast<RankedTensorType>(getSignless(tensorType));
  return MemRefType::get(type.getShape(), type.getElementType());
}

Value qnn::readAsBuffer(ImplicitLocOpBuilder &builder, Value tensor) {
  MemRefType type = getBufferType(tensor.getType());
  return bufferization::ToBufferOp::create(
      builder, type,
      createBitcast(builder, builder.getLoc(), tensor, type.getElementType()),
      /*read_only=*/true);
}

Value qnn::takeAsTensor(ImplicitLocOpBuilder &builder, Value buffer,
                        RankedTensorType type) {
  Value tensor = bufferization::ToTensorOp::create(
      builder, getSignless(type), buffer, /*restrict=*/true, /*writable=*/true);
  return createBitcast(builder, builder.getLoc(), tensor,
                       type.getElementType());
}
