//===- RotaryRules.cpp - Rotary position embeddings -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Heads.h"
#include "Rules.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

/// Input 0 has `heads` heads, unless it has rank 4.
static FailureOr<Value> rotateInput(ONNXOp &op, int64_t heads, Value cosines,
                                    Value sines, Value positions) {
  FailureOr<Value> split = splitHeads(op, op.input(0), heads);
  if (failed(split))
    return failure();
  int64_t turned = op.getInt("rotary_embedding_dim", 0);
  turned = turned != 0 ? turned : shapeOf(*split)[3];
  for (Value *table : {&cosines, &sines}) {
    if (rankOf(*table) == 0 || turned < 2 || turned % 2 != 0 ||
        shapeOf(*table).back() < turned / 2)
      return op.error() << "tables of shape " << formatShape(shapeOf(*table))
                        << " cannot turn " << turned << " channels";
    SmallVector<OpenRange, 4> ranges = getOpenRanges(op.sizesOf(*table));
    ranges.back().size = turned / 2;
    *table = *emitOpenSlice(op.builder, op.loc, *table, ranges);
  }
  FailureOr<Value> rotated = emitRotation(op, *split, cosines, sines, positions,
                                          op.getStrictFlag("interleaved"));
  return failed(rotated) || rankOf(op.input(0)) == 4 ? rotated
                                                     : joinHeads(op, *rotated);
}

static FailureOr<Value> importRotaryEmbedding(ONNXOp &op) {
  return rotateInput(op, op.getInt("num_heads", 0), op.input(1), op.input(2),
                     op.input(3));
}

static FailureOr<Value> importRuntimeRotaryEmbedding(ONNXOp &op) {
  Value input = op.input(0), positions = op.input(1), cosines = op.input(2);
  if (op.getFlag("is_packed_batching") || op.getFloat("scale", 1) != 1)
    return op.error() << "packed batches and a scale are not supported";
  if (rankOf(input) < 3 || rankOf(cosines) != 2 || shapeOf(cosines)[1] < 1)
    return op.error() << "needs an input of rank 3 or 4, and tables of rank 2";
  int64_t heads = op.getInt("num_heads", 0);
  if (heads == 0)
    heads = shapeOf(input).back() / (2 * shapeOf(cosines)[1]);
  if (rankOf(positions) < 2 && sizeOf(positions) == 1)
    positions = emitPositions(op, positions, op.sizesOf(input).end()[-2]);
  return rotateInput(op, heads, cosines, op.input(3), positions);
}

ArrayRef<Rule> onnx::getRotaryRules() {
  static constexpr Rule kRules[] = {
      {"RotaryEmbedding", "FFFi??", importRotaryEmbedding},
      {"com.microsoft.RotaryEmbedding", "FIFF??", importRuntimeRotaryEmbedding},
  };
  return kRules;
}
