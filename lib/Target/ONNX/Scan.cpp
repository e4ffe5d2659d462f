//===- Scan.cpp - Loops along a sequence ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scan.h"

#include "QNN/Target/Import/Emitters.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

Value onnx::emitElementAt(NodeContext &node, Value sequence, Value position) {
  return node.reshape(
      emitExtractStep(node.builder, node.loc, sequence, 0, position),
      shapeOf(sequence).drop_front());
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
  next->push_back(emitInsertStep(node.builder, node.loc, next->front(),
                                 loop.getRegionIterArgs().back(), 0, position));
  node.create<scf::YieldOp>(*next);
  return ScanResult{loop.getResults().back(),
                    ScanState(loop.getResults().drop_back())};
}
