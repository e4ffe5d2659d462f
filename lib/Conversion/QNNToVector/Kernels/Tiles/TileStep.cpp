//===- TileStep.cpp - One step of a register tile -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TileStep.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

using Values = VectorBuilder::Values;

static int64_t countVectors(const Values &accumulators,
                            const TileOperands &operands) {
  return static_cast<int64_t>(accumulators.size() / operands.rowOffsets.size());
}

static Size getStepSize(const Kernel &kernel, const Dot &dot,
                        const Values &accumulators,
                        const TileOperands &operands) {
  return operands.unpackedStride != 0
             ? operands.unpackedStride
             : countVectors(accumulators, operands) *
                   kernel.getMachine().lanes * dot.getDepth();
}

/// Adds `steps` steps, whose activations come in one load for each row.
static Values multiplyLoad(Kernel &kernel, const Dot &dot, Values accumulators,
                           const TileOperands &operands,
                           const Index &firstActivation,
                           const Index &firstWeight, int64_t steps) {
  VectorBuilder &b = kernel.getBuilder();
  const Machine &machine = kernel.getMachine();
  int64_t width = machine.lanes * dot.getDepth();
  int64_t vectors = countVectors(accumulators, operands);
  int64_t alignment =
      operands.unpackedStride != 0
          ? 0
          : std::min(width * getElementBytes(operands.weights.element),
                     machine.getVectorBytes());
  auto loadRow = [&](size_t row) {
    return b.load(
        operands.activations, firstActivation + operands.rowOffsets[row],
        ceilPowerOf2(steps) * dot.getDepth(),
        machine.hasUnalignedScalars ? 0
                                    : std::min<int64_t>(4, dot.stepBits / 8));
  };
  Values rows(operands.rowOffsets.size());
  auto getRow = [&](size_t row) {
    return rows[row] ? rows[row] : rows[row] = loadRow(row);
  };
  for (int64_t step = 0; step < steps; ++step) {
    Values columns;
    Index first =
        firstWeight + getStepSize(kernel, dot, accumulators, operands) * step;
    for (int64_t i = 0; i < vectors; ++i) {
      Value weights =
          b.load(operands.weights, first + i * width, width, alignment);
      columns.push_back(b.convert(weights, dot.getOperandType()));
    }
    kernel.getHooks().multiplyStep(b, dot, accumulators, getRow, step, columns);
  }
  return accumulators;
}

/// Adds two steps of a dot that joins them.
static Values multiplyJoined(Kernel &kernel, const Dot &dot,
                             Values accumulators, const TileOperands &operands,
                             const Index &firstActivation,
                             const Index &firstWeight) {
  VectorBuilder &b = kernel.getBuilder();
  int64_t lanes = kernel.getMachine().lanes, depth = dot.getDepth();
  int64_t vectors = countVectors(accumulators, operands);
  Values columns;
  for (int64_t i = 0; i < 2 * vectors; ++i)
    columns.push_back(b.load(operands.weights, firstWeight + i * lanes * depth,
                             lanes * depth, lanes * depth));
  auto broadcast = [&](int64_t offset) {
    Value bytes = b.load(operands.activations, firstActivation + offset, depth);
    Value word = b.extract(b.bitcast(bytes, b.getI32Type()), 0);
    return b.bitcast(b.splat(word, lanes), dot.getOperandType());
  };
  Value *sum = accumulators.begin();
  for (int64_t offset : operands.rowOffsets) {
    std::array row{broadcast(offset), broadcast(offset + depth)};
    for (int64_t i = 0; i < vectors; ++i, ++sum)
      *sum = kernel.getHooks().dotTwice(b, dot, *sum, row,
                                        {columns[i], columns[vectors + i]});
  }
  return accumulators;
}

Values tuned::multiplyStep(Kernel &kernel, const Dot &dot, Values accumulators,
                           const TileOperands &operands,
                           const Index &firstActivation,
                           const Index &firstWeight) {
  return multiplyLoad(kernel, dot, std::move(accumulators), operands,
                      firstActivation, firstWeight, 1);
}

Values tuned::multiplyRun(Kernel &kernel, const Dot &dot, Values accumulators,
                          const TileOperands &operands,
                          const Index &firstActivation,
                          const Index &firstWeight, const Size &steps) {
  int64_t depth = dot.getDepth(),
          group = dot.joinsSteps() ? 2 : dot.stepsPerLoad;
  Size stepSize = getStepSize(kernel, dot, accumulators, operands);
  auto multiplyFrom = [&](const Index &step, int64_t count, Values sums) {
    VectorBuilder &b = kernel.getBuilder();
    if (operands.prefetchStep != 0)
      b.prefetch(operands.weights,
                 operands.prefetchStart + step * operands.prefetchStep);

    Index activation = firstActivation + step * depth;
    Index weight = firstWeight + step * stepSize;
    if (dot.joinsSteps() && count == 2)
      return multiplyJoined(kernel, dot, std::move(sums), operands, activation,
                            weight);
    return multiplyLoad(kernel, dot, std::move(sums), operands, activation,
                        weight, count);
  };
  auto multiplyRange = [&](const Size &begin, const Size &end, int64_t count) {
    accumulators = kernel.getBuilder().loop(
        begin, end, count, accumulators, [&](const Index &step, Values sums) {
          return multiplyFrom(step, count, std::move(sums));
        });
  };
  Size looped = steps.getGreatest() <= kMostUnrolledSteps
                    ? 0
                    : steps.floorDiv(group) * group;
  multiplyRange(0, looped, group);
  if (steps.isOpen()) {
    multiplyRange(looped, steps, 1);
    return accumulators;
  }
  for (int64_t step = looped.getLeast(); step < steps.getLeast(); step += group)
    accumulators = multiplyFrom(step, std::min(group, steps.getLeast() - step),
                                accumulators);
  return accumulators;
}
