//===- ScalarBody.cpp - A linalg body on vectors --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ScalarBody.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

static bool dividesByVariable(Operation &op) {
  return isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
             arith::FloorDivSIOp, arith::CeilDivSIOp, arith::CeilDivUIOp>(op) &&
         !op.getOperand(1).getDefiningOp<arith::ConstantOp>();
}

ValueRange tuned::cloneOnVectors(VectorBuilder &b, Operation &scalar,
                                 ValueRange inputs, int64_t lanes) {
  Operation *copy = b.clone(scalar);
  copy->setOperands(inputs);
  if (lanes != 0)
    for (Value result : copy->getResults())
      result.setType(VectorType::get(lanes, result.getType()));
  return copy->getResults();
}

SmallVector<Value> tuned::emitBodyOnVectors(VectorBuilder &b,
                                            linalg::GenericOp op,
                                            ValueRange arguments, int64_t lanes,
                                            function_ref<Value()> getValid,
                                            const Index &index) {
  IRMapping mapping;
  mapping.map(op.getBody()->getArguments(), arguments);
  auto getVector = [&](Value scalar) {
    if (Value vector = mapping.lookupOrNull(scalar))
      return vector;
    Operation *source = scalar.getDefiningOp();
    return b.splat(isa<linalg::IndexOp>(source)
                       ? b.materialize(index)
                       : b.clone(*source)->getResult(0),
                   lanes);
  };

  for (Operation &scalar : op.getBody()->without_terminator()) {
    if (isa<arith::ConstantOp, linalg::IndexOp>(scalar))
      continue;
    SmallVector<Value> inputs =
        llvm::map_to_vector(scalar.getOperands(), getVector);
    if (getValid && dividesByVariable(scalar)) {
      Value mask = getValid();
      inputs[1] = b.select(mask, inputs[1], b.like(inputs[1], 1));
    }
    mapping.map(scalar.getResults(), cloneOnVectors(b, scalar, inputs, lanes));
  }
  return llvm::map_to_vector(op.getBody()->getTerminator()->getOperands(),
                             getVector);
}
