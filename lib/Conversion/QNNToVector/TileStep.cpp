//===- TileStep.cpp - One step of a register tile -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TileStep.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

SmallVector<Value> tuned::multiplyStep(Kernel &kernel, const Dot &dot,
                                       SmallVector<Value> accumulators,
                                       const TileOperands &operands,
                                       const Index &firstActivation,
                                       const Index &firstWeight) {
  VectorBuilder &b = kernel.getBuilder();
  const Machine &machine = kernel.getMachine();
  int64_t width = machine.lanes * dot.getDepth();
  auto vectors =
      static_cast<int64_t>(accumulators.size() / operands.rowOffsets.size());
  SmallVector<Value> columns;
  for (int64_t vector = 0; vector < vectors; ++vector) {
    Value weights =
        b.load(operands.weights, firstWeight + vector * width, width,
               width * getElementBytes(operands.weights.element));
    columns.push_back(b.convert(weights, dot.getOperandType()));
  }
  Value *sum = accumulators.begin();
  for (int64_t offset : operands.rowOffsets) {
    Value word = b.load(operands.activations, firstActivation + offset,
                        dot.getDepth(), machine.hasUnalignedScalars ? 0 : 4);
    word = b.extract(b.bitcast(word, dot.getAccumulatorType()), 0);
    word = b.bitcast(b.splat(word, machine.lanes), dot.getOperandType());
    for (Value column : columns) {
      *sum = kernel.getHooks().dot(b, dot, *sum, word, column);
      ++sum;
    }
  }
  return accumulators;
}
