//===- Loops.cpp - Loops over one axis of a tensor ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Loops.h"

#include "Formulas.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tflite;

SmallVector<Value> tflite::createLoop(SourceOp &op, int64_t count,
                                      ValueRange initial, LoopBody body) {
  Value zero = arith::ConstantIndexOp::create(op.builder, op.loc, 0);
  if (count == 1)
    return body(zero, initial);
  Value end = arith::ConstantIndexOp::create(op.builder, op.loc, count);
  Value one = arith::ConstantIndexOp::create(op.builder, op.loc, 1);
  auto loop = scf::ForOp::create(op.builder, op.loc, zero, end, one, initial);
  OpBuilder::InsertionGuard guard(op.builder);
  op.builder.setInsertionPointToStart(loop.getBody());
  scf::YieldOp::create(op.builder, op.loc,
                       body(loop.getInductionVar(), loop.getRegionIterArgs()));
  return loop.getResults();
}

Value tflite::createEmpty(SourceOp &op, ArrayRef<int64_t> shape,
                          Type elementType) {
  return tensor::EmptyOp::create(op.builder, op.loc, shape, elementType);
}

Value tflite::createIota(SourceOp &op, int64_t count) {
  return emitGenerate(
      op.builder, op.loc, RankedTensorType::get(count, op.builder.getI32Type()),
      [&](OpBuilder &, Location, ValueRange at) {
        return Scalar(op.builder, at[0]).to(kI32).materialize(op.builder);
      });
}

/// An i32 that orders as `x` does.
static Scalar getOrderedBits(const Scalar &x) {
  if (!x.getType().isFloat())
    return x.to(kI32);
  // Adding 0 turns -0 into 0.
  Scalar bits = (x + 0).bitcast();
  return bits ^ ((bits >> 31) & INT32_MAX);
}

Value tflite::createTopIndices(SourceOp &op, Value input, int64_t count) {
  OpBuilder &builder = op.builder;
  Type i32 = builder.getI32Type(), i64 = builder.getI64Type();
  SmallVector<int64_t> shape(getTensorType(input).getShape());
  int64_t axis = getTensorType(input).getRank() - 1, length = shape.back();
  shape.back() = 1;
  if (count == 1)
    return createReshape(
        builder, op.loc,
        *emitArgReduce(builder, op.loc, input, Reduction::Max, axis, i32),
        shape);

  // With its position below its value each key is unique, so the next largest
  // element is the largest that is under the last one.
  Value keys = createFormula(
      op, i64, {input, createIota(op, length)}, [&](ArrayRef<Scalar> x) {
        Scalar high = getOrderedBits(x[0]).to(kI64) << 32;
        return high | (x[1] ^ INT32_MAX).to(kI64);
      });
  auto findLargest = [&](Value candidates) {
    return *emitReduce(builder, op.loc, candidates, Reduction::Max, axis,
                       /*keepDims=*/true);
  };
  shape.back() = count;
  Value initial[] = {findLargest(keys), createEmpty(op, shape, i32)};
  return createLoop(op, count, initial, [&](Value index, ValueRange state) {
    Value position = createFormula(op, i32, state[0], [](ArrayRef<Scalar> x) {
      return x[0].to(kI32) ^ INT32_MAX;
    });
    Value rest =
        createFormula(op, i64, {keys, state[0]}, [&](ArrayRef<Scalar> x) {
          return select(x[0] < x[1], x[0], INT64_MIN);
        });
    return SmallVector<Value>{
        findLargest(rest),
        emitInsertStep(op.builder, op.loc, position, state[1], axis, index)};
  })[1];
}
