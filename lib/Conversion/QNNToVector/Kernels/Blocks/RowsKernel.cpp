//===- RowsKernel.cpp - Rows of a block-quantized table -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PackedBlocks.h"

#include "QNN/Dialect/QNN/Emit/Scalar.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

using Values = VectorBuilder::Values;

static constexpr double kCyclesPerWeight = 1;

/// Each word becomes one vector.
static void emitRows(Kernel &kernel, BlockGatherOp op, Epilogue &epilogue) {
  VectorBuilder &b = kernel.getBuilder();
  PackedBlocks table(op, kernel.getHooks());
  table.place(kernel);
  Array indices = kernel.addInput(op.getInput());
  int64_t lanes = table.weightsPerWord;

  kernel.forEachRange(
      {{epilogue.getShape().getRows()}}, [&](ArrayRef<Index> at) {
        Scalar wanted(b, b.loadScalar(indices, at[0]));
        wanted = select(wanted < 0, wanted + table.rows, wanted);
        Scalar inside = clamp(wanted, 0, table.rows - 1);
        Value exists = (wanted == inside).materialize(b);
        Index row = b.toIndex(inside.materialize(b));

        auto emitBlock = [&](const Index &block, int64_t size, Values none) {
          PackedBlocks::Place place{b.div(row, table.channels), block,
                                    b.rem(row, table.channels)};
          auto spread = [&](Value one) {
            return b.splat(b.extract(one, 0), lanes);
          };
          Value scale = spread(table.loadScales(b, place, 1));
          Value zero =
              spread(table.loadZeroPoints(b, place, 1, b.getF32Type()));
          return b.loopOverPieces(
              size, lanes, none,
              [&](const Index &word, int64_t valid, const Values &) {
                Value words = spread(table.loadWords(b, place, word, 1));
                Value shifts = b.enumerate(
                    lanes, [&](int64_t i) { return table.getShift(i); });
                Value real = table.dequantize(
                    b, b.emit<arith::ShRUIOp>(words, shifts), zero, scale);
                Index channel = block * table.blockSize + word * lanes;
                epilogue.emit(Segment{at[0] * table.depth + channel, at[0],
                                      channel, lanes, valid},
                              b.select(exists, real, b.like(real, 0)));
                return none;
              });
        };
        b.loopOverPieces(table.depth, table.blockSize, {}, emitBlock);
      });
}

const KernelKind tuned::kBlockRowsKind{
    "block-rows", "",
    [](const Layer &layer) { return isa_and_present<BlockGatherOp>(layer.op); },
    [](const Layer &layer, const PlanSettings &) -> llvm::Expected<KernelPlan> {
      auto op = cast<BlockGatherOp>(layer.op);
      if (llvm::Error error = PackedBlocks::check(op))
        return error;
      Sizes shape{layer.epilogue->getShape().getRows(), op.getDepth()};
      return KernelPlan{
          "block rows " + spell(shape), "",
          real(shape.getProduct()) * kCyclesPerWeight,
          [=](Kernel &kernel) { emitRows(kernel, op, *layer.epilogue); }};
    }};
