//===- Scan.cpp - Loops along a sequence ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scan.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

namespace {
/// The slice of a sequence that holds one position.
struct Row {
  Row(NodeContext &node, Value sequence, Value position)
      : shape(shapeOf(sequence)),
        offsets(shape.size(), node.builder.getIndexAttr(0)),
        strides(shape.size(), node.builder.getIndexAttr(1)) {
    shape.front() = 1;
    offsets.front() = position;
    sizes = getAsIndexOpFoldResult(node.builder.getContext(), shape);
  }

  Shape shape;
  SmallVector<OpFoldResult> offsets, sizes, strides;
};
} // namespace

Value onnx::emitElementAt(NodeContext &node, Value sequence, Value position) {
  Row row(node, sequence, position);
  ArrayRef<int64_t> shape = ArrayRef(row.shape).drop_front();
  // No offset is inside an empty dimension, so MLIR refuses every slice of it.
  if (llvm::is_contained(shape, 0))
    return node.create<tensor::EmptyOp>(shape, elementOf(sequence));
  return node.reshape(node.create<tensor::ExtractSliceOp>(
                          sequence, row.offsets, row.sizes, row.strides),
                      shape);
}

static Value replaceElementAt(NodeContext &node, Value sequence, Value position,
                              Value element) {
  Row row(node, sequence, position);
  if (llvm::is_contained(row.shape, 0))
    return sequence;
  return node.create<tensor::InsertSliceOp>(node.reshape(element, row.shape),
                                            sequence, row.offsets, row.sizes,
                                            row.strides);
}

FailureOr<ScanResult> onnx::emitScan(NodeContext &node, int64_t length,
                                     bool isReversed, ValueRange initial,
                                     ScanBody body) {
  Shape shape(shapeOf(initial.front()));
  shape.insert(shape.begin(), length);
  auto type = node.getResultType(shape, elementOf(initial.front()));
  if (failed(type))
    return failure();
  auto index = [&](int64_t value) -> Value {
    return node.create<arith::ConstantIndexOp>(value);
  };
  ScanState carried(initial);
  carried.push_back(node.create<tensor::EmptyOp>(*type, ValueRange()));
  Value first = index(0), end = index(length), step = index(1);
  auto loop = node.create<scf::ForOp>(first, end, step, carried);

  OpBuilder::InsertionGuard guard(node.builder);
  node.builder.setInsertionPointToStart(loop.getBody());
  Value position = loop.getInductionVar();
  if (isReversed)
    position = node.create<arith::SubIOp>(index(length - 1), position);
  FailureOr<ScanState> next =
      body(position, loop.getRegionIterArgs().drop_back());
  if (failed(next))
    return failure();
  next->push_back(replaceElementAt(node, loop.getRegionIterArgs().back(),
                                   position, next->front()));
  node.create<scf::YieldOp>(*next);
  return ScanResult{loop.getResults().back(),
                    ScanState(loop.getResults().drop_back())};
}
