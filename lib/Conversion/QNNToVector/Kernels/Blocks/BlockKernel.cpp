//===- BlockKernel.cpp - Products by block-quantized weights --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PackedBlocks.h"

#include "QNN/Dialect/QNN/Emit/Transformer.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

using Values = VectorBuilder::Values;
using Place = PackedBlocks::Place;

/// The weights of one channel that unrolled code multiplies.
static constexpr int64_t kRun = 32;
/// Inputs are rounded and staged in multiples of this.
static constexpr int64_t kStagedLanes = 16;
/// A band of rows stays in the second cache while all weights pass by.
static constexpr int64_t kBandBytes = 192 << 10;
static constexpr int64_t kFloatBandRows = 256;
/// Reading a weight from memory takes as long as multiplying it by this many
/// rows.
static constexpr double kRowsPerRead = 2;

namespace {
/// A task multiplies a band of rows by one group of channels: in tiles, and
/// then in single rows.
class BlockProduct {
public:
  BlockProduct(BlockDenseOp op, const Layer &layer);

  KernelPlan describe() const;
  void emit(Kernel &target);

private:
  Value loadPiece(const Index &start, int64_t size);
  void stageRow(const Index &start, const Index &firstSlot);
  Values unpackStep(const Place &at, const Index &word, int64_t step);
  Values multiplyRun(const Place &at, const Index &run, int64_t size,
                     const Index &row, Values products);
  Values addIntegers(const Place &at, int64_t size, const Index &row,
                     Values sums);
  /// Calls `body` on the real weights of each step of a block.
  Values forEachStep(const Place &at, int64_t size, ValueRange initial,
                     function_ref<Values(Index, Values, Values)> body);
  Values addFloats(const Index &row, const Index &k, int64_t step,
                   ArrayRef<Value> columns, Values sums);
  void fillPanel(const Index &group);
  Values loadPanel(const Index &k);
  Values multiplyPanel(const Index &row, const Values &sums);
  void emitTile(const Index &band, const Index &row, int64_t height,
                const Index &group);

  /// A signed dot of bytes takes 8-bit weights less 128.
  bool isCentered() const {
    return weights.weightsPerWord == dot.getDepth() && !dot.hasUnsignedWeights;
  }
  VectorBuilder &builder() const { return kernel->getBuilder(); }
  Place getColumn(const Place &at, int64_t column) const {
    return {at.group, at.block, column * lanes};
  }

  BlockDenseOp op;
  const TargetHooks &hooks;
  Epilogue &epilogue;
  PackedBlocks weights;
  Dot dot;
  Size rows;
  int64_t lanes, stagedBlock, tileRows, bandRows;

  Kernel *kernel = nullptr;
  Array input;
  /// For integers, a band's operands, and the scale and sum of each block.
  /// A sum is already multiplied by a zero point that all blocks share.
  Array staged, inputScales, inputSums;
  /// The factors that round one row.
  Array inverses;
  /// A group's unpacked weights, which all tiles of a band use.
  Array panel;
};
} // namespace

BlockProduct::BlockProduct(BlockDenseOp op, const Layer &layer)
    : op(op), hooks(layer.hooks), epilogue(*layer.epilogue), weights(op, hooks),
      dot(weights.dot), rows(epilogue.getShape().getRows()),
      lanes(hooks.getMachine().lanes),
      stagedBlock(roundUp(weights.blockSize, kStagedLanes)) {
  int64_t registers = hooks.getMachine().registers;
  // Integers leave half of the registers to unpacking and to the float sums.
  tileRows = std::min<int64_t>(registers / 2 / weights.columns, 4);
  int64_t rowBytes = weights.blocks * (stagedBlock * 4 / dot.getDepth() + 8);
  if (!op.sumsIntegers()) {
    dot = hooks.getMatrixDot(Float32Type::get(op.getContext()), 1);
    tileRows = std::clamp<int64_t>((registers - 2) / weights.columns - 1, 1, 8);
    // The panel is dear, and the rows are read in place.
    rowBytes = kBandBytes / kFloatBandRows;
  }
  tileRows = std::min(tileRows, rows.getGreatest());
  bandRows = std::min(std::max<int64_t>(kBandBytes / rowBytes / tileRows, 4) *
                          tileRows,
                      rows.getGreatest());
}

KernelPlan BlockProduct::describe() const {
  double dots = real(ceilDiv(weights.rows, lanes)) *
                real(ceilDiv(weights.depth, dot.getDepth()));
  return {
      llvm::formatv("blocks {0}", spell({rows, weights.depth, weights.rows})),
      llvm::formatv("{0}-bit {1} {2}x{3}", weights.bits, dot.name, tileRows,
                    weights.channels),
      dots * dot.cycles * (real(rows) + kRowsPerRead),
      [product = *this](Kernel &target) mutable { product.emit(target); }};
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

/// `size` inputs, and then zeros.
Value BlockProduct::loadPiece(const Index &start, int64_t size) {
  VectorBuilder &b = builder();
  int64_t padded = roundUp(size, kStagedLanes);
  Value piece = b.load(input, start, padded);
  return b.shuffle(piece, b.like(piece, 0), padded,
                   [&](int64_t i) { return i < size ? i : padded + i; });
}

/// Each step is a loop of its own, so that blocks overlap in the processor.
void BlockProduct::stageRow(const Index &start, const Index &firstSlot) {
  VectorBuilder &b = builder();
  // Stores for each block what `compute` makes of its pieces, combined.
  auto reduceBlocks = [&](vector::CombiningKind kind, const Array &results,
                          function_ref<Value(Index, Index, Value)> compute) {
    auto reduce = [&](const Index &block, int64_t size, Values none) {
      Values result = b.loopOverPieces(
          size, kRun, b.constant(b.getI32Type(), 0),
          [&](const Index &run, int64_t count, Values sofar) -> Values {
            Value piece = loadPiece(
                start + block * weights.blockSize + run * kRun, count);
            return {b.emit<vector::ReductionOp>(
                kind, compute(block, run * kRun, piece), sofar.front())};
          });
      b.store(results, firstSlot + block, b.splat(result.front(), 1));
      return none;
    };
    b.loopOverPieces(weights.depth, weights.blockSize, {}, reduce);
  };

  if (op.getRoundInput()) {
    reduceBlocks(vector::CombiningKind::MAXSI, inputScales,
                 [&](const Index &, const Index &, Value piece) {
                   return getMagnitudeBits({b, piece}).materialize(b);
                 });
    b.loop(0, weights.blocks, lanes, [&](const Index &block) {
      Scalar largest(b, b.load(inputScales, firstSlot + block, lanes));
      b.store(inverses, block, (INT8_MAX / largest).materialize(b));
      b.store(inputScales, firstSlot + block,
              (largest / INT8_MAX).materialize(b));
    });
  }
  auto stagePiece = [&](const Index &block, const Index &k, Value piece) {
    Value operands = piece;
    if (op.getRoundInput()) {
      Scalar inverse(b,
                     b.splat(b.loadScalar(inverses, block), getLanes(piece)));
      piece =
          hooks.roundToInt(b, scaleToByte({b, piece}, inverse).materialize(b),
                           /*isBounded=*/true);
      operands = hooks.narrow(b, piece, nullptr, b.getI8Type());
    }
    b.store(staged, (firstSlot + block) * stagedBlock + k,
            b.convert(operands, staged.element));
    piece = b.convert(piece, b.getI32Type());
    if (weights.hasZeroPoints())
      return piece;
    return b.mul(piece,
                 b.like(piece, isCentered() ? 0 : 1 << (weights.bits - 1)));
  };
  reduceBlocks(vector::CombiningKind::ADD, inputSums, stagePiece);
}

/// The weights of step `step`, counted from `word` of a block.
Values BlockProduct::unpackStep(const Place &at, const Index &word,
                                int64_t step) {
  VectorBuilder &b = builder();
  int64_t stepsPerWord = weights.weightsPerWord / dot.getDepth();
  if (hooks.getMachine().prefetches && step % stepsPerWord == 0)
    weights.prefetch(b, at, word + step / stepsPerWord);
  Values columns;
  for (int64_t column = 0; column < weights.columns; ++column) {
    Value packed =
        b.bitcast(weights.loadWords(b, getColumn(at, column),
                                    word + step / stepsPerWord, lanes),
                  dot.getOperandType());
    Value shifted = b.createOrFold<arith::ShRUIOp>(
        packed, b.like(packed, step % stepsPerWord * weights.bits));
    columns.push_back(
        isCentered() ? b.sub(packed, b.like(packed, 128))
                     : b.createOrFold<arith::AndIOp>(
                           shifted, b.like(packed, (1 << weights.bits) - 1)));
  }
  return columns;
}

Values BlockProduct::multiplyRun(const Place &at, const Index &run,
                                 int64_t size, const Index &row,
                                 Values products) {
  VectorBuilder &b = builder();
  Values sums = products;
  if (dot.hasNarrowSums)
    llvm::fill(sums, b.constant(VectorType::get(2 * lanes, b.getI16Type()), 0));
  bool usesPanel = panel && static_cast<int64_t>(sums.size()) > weights.columns;
  int64_t depth = dot.getDepth(), loaded = dot.stepsPerLoad * depth;
  // LLVM would reorder a longer chain of additions, and spill the tile.
  int64_t piece = usesPanel && dot.temporaries != 0 ? loaded : kRun;
  auto multiplyPiece = [&](const Index &number, int64_t count, Values state) {
    Index k = run * kRun + number * piece;
    for (int64_t step = 0; step < ceilDiv(count, depth); ++step) {
      auto getRow = [&](size_t i) {
        Index slot =
            (row + static_cast<int64_t>(i)) * weights.blocks + at.block;
        return b.load(staged,
                      slot * stagedBlock + k + step / dot.stepsPerLoad * loaded,
                      loaded);
      };
      Values columns =
          usesPanel
              ? loadPanel(at.block * stagedBlock + k + step * depth)
              : unpackStep(at, run * (kRun / weights.weightsPerWord), step);
      hooks.multiplyStep(b, dot, state, getRow, step % dot.stepsPerLoad,
                         columns);
    }
    return state;
  };
  // The first piece stands apart, so that its additions to 0 fold.
  int64_t first = std::min(piece, size);
  sums = b.loopOverPieces(
      size - first, piece, multiplyPiece(0, first, sums),
      [&](const Index &number, int64_t count, Values state) {
        return multiplyPiece(number + 1, count, std::move(state));
      });
  if (dot.hasNarrowSums)
    for (auto [sum, before] : llvm::zip_equal(sums, products))
      sum = b.add(before, hooks.widenSums(b, sum));
  return sums;
}

Values BlockProduct::addIntegers(const Place &at, int64_t size,
                                 const Index &row, Values sums) {
  VectorBuilder &b = builder();
  auto readRow = [&](const Array &array, int64_t i) {
    Index slot = (row + i / weights.columns) * weights.blocks + at.block;
    return b.splat(b.loadScalar(array, slot), lanes);
  };
  auto count = static_cast<int64_t>(sums.size());
  Values products = b.loopOverPieces(
      size, kRun,
      Values(count, b.constant(VectorType::get(lanes, b.getI32Type()), 0)),
      [&](const Index &run, int64_t length, Values sofar) {
        return multiplyRun(at, run, length, row, std::move(sofar));
      });
  for (int64_t i = 0; i < count; ++i) {
    Place column = getColumn(at, i % weights.columns);
    Scalar excess(b, readRow(inputSums, i));
    if (weights.hasZeroPoints()) {
      Scalar zero(b, weights.loadZeroPoints(b, column, lanes, b.getI32Type()));
      excess = excess * (isCentered() ? zero - 128 : zero);
    }
    Scalar real = (Scalar(b, products[i]) - excess).to(kF32);
    Scalar scale(b, weights.loadScales(b, column, lanes));
    if (op.getRoundInput())
      scale = Scalar(b, readRow(inputScales, i)) * scale;
    sums[i] = (Scalar(b, sums[i]) + real * scale).materialize(b);
  }
  return sums;
}

//===----------------------------------------------------------------------===//
// Floats
//===----------------------------------------------------------------------===//

Values
BlockProduct::forEachStep(const Place &at, int64_t size, ValueRange initial,
                          function_ref<Values(Index, Values, Values)> body) {
  VectorBuilder &b = builder();
  Values zeros, scales;
  for (int64_t column = 0; column < weights.columns; ++column) {
    zeros.push_back(weights.loadZeroPoints(b, getColumn(at, column), lanes,
                                           b.getF32Type()));
    scales.push_back(weights.loadScales(b, getColumn(at, column), lanes));
  }
  auto unpackWord = [&](const Index &word, int64_t count, Values state) {
    if (hooks.getMachine().prefetches)
      weights.prefetch(b, at, word);
    for (int64_t i = 0; i < count; ++i) {
      Values columns;
      for (int64_t column = 0; column < weights.columns; ++column) {
        Value words = weights.loadWords(b, getColumn(at, column), word, lanes);
        words =
            b.emit<arith::ShRUIOp>(words, b.like(words, weights.getShift(i)));
        columns.push_back(
            weights.dequantize(b, words, zeros[column], scales[column]));
      }
      state =
          body(at.block * weights.blockSize + word * weights.weightsPerWord + i,
               columns, state);
    }
    return state;
  };
  return b.loopOverPieces(size, weights.weightsPerWord, initial, unpackWord);
}

/// Adds the products of input `k + step`, of a load that starts at `k`.
Values BlockProduct::addFloats(const Index &row, const Index &k, int64_t step,
                               ArrayRef<Value> columns, Values sums) {
  auto getRow = [&](size_t i) {
    return builder().load(input,
                          (row + static_cast<int64_t>(i)) * weights.depth + k,
                          dot.stepsPerLoad);
  };
  hooks.multiplyStep(builder(), dot, sums, getRow, step, columns);
  return sums;
}

Values BlockProduct::multiplyPanel(const Index &row, const Values &sums) {
  VectorBuilder &b = builder();
  int64_t steps = std::max<int64_t>(dot.stepsPerLoad, 2);
  return b.loopOverPieces(weights.depth, steps, sums,
                          [&](const Index &piece, int64_t count, Values state) {
                            for (int64_t i = 0; i < count; ++i) {
                              Index k = piece * steps + i;
                              int64_t step = i % dot.stepsPerLoad;
                              state = addFloats(row, k - step, step,
                                                loadPanel(k), state);
                            }
                            return state;
                          });
}

//===----------------------------------------------------------------------===//
// Tasks
//===----------------------------------------------------------------------===//

void BlockProduct::fillPanel(const Index &group) {
  VectorBuilder &b = builder();
  auto store = [&](const Index &k, const Values &columns, Values none) {
    b.store(panel, k * weights.channels, b.concat(columns), 4 * lanes);
    return none;
  };
  auto fillBlock = [&](const Index &block, int64_t size, const Values &none) {
    Place at{group, block, 0};
    if (!op.sumsIntegers())
      return forEachStep(at, size, none, store);
    auto fillRun = [&](const Index &run, int64_t count, const Values &) {
      for (int64_t k = 0; k < count; k += dot.getDepth())
        store(block * stagedBlock + run * kRun + k,
              unpackStep(at, run * (kRun / weights.weightsPerWord),
                         k / dot.getDepth()),
              none);
      return none;
    };
    return b.loopOverPieces(size, kRun, none, fillRun);
  };
  b.loopOverPieces(weights.depth, weights.blockSize, {}, fillBlock);
}

Values BlockProduct::loadPanel(const Index &k) {
  int64_t count = lanes * dot.getDepth();
  return llvm::map_to_vector(llvm::seq(weights.columns), [&](int64_t column) {
    return builder().load(panel, k * weights.channels + column * count, count,
                          4 * lanes);
  });
}

/// `row` counts within the band.
void BlockProduct::emitTile(const Index &band, const Index &row, int64_t height,
                            const Index &group) {
  VectorBuilder &b = builder();
  Values sums(height * weights.columns,
              b.constant(VectorType::get(lanes, b.getF32Type()), 0));
  auto addBlock = [&](const Index &block, int64_t size, Values state) {
    if (op.sumsIntegers())
      return addIntegers({group, block, 0}, size, row, std::move(state));
    return forEachStep({group, block, 0}, size, state,
                       [&](const Index &k, const Values &columns, Values own) {
                         return addFloats(band + row, k, 0, columns,
                                          std::move(own));
                       });
  };
  sums =
      panel && height > 1 && !op.sumsIntegers()
          ? multiplyPanel(band + row, sums)
          : b.loopOverPieces(weights.depth, weights.blockSize, sums, addBlock);

  Index channel = group * weights.channels;
  std::optional<Index> limit;
  if (weights.rows > weights.channels && weights.rows % weights.channels != 0)
    limit = Index(weights.rows) - channel;
  // Several rows at once hide the latency of a long epilogue.
  int64_t together = 8 / weights.columns;
  for (int64_t first = 0; first < height; first += together) {
    SmallVector<Segment> chunk;
    for (int64_t i = first; i < std::min(first + together, height); ++i) {
      Index own = band + row + i;
      chunk.push_back({own * weights.rows + channel, own, channel,
                       weights.channels,
                       std::min(weights.channels, weights.rows), limit});
    }
    epilogue.emit(
        chunk, b.concat(ArrayRef(sums).slice(first * weights.columns,
                                             chunk.size() * weights.columns)));
  }
}

void BlockProduct::emit(Kernel &target) {
  kernel = &target;
  VectorBuilder &b = builder();
  weights.place(target);
  input = target.addInput(op.getInput());
  if (int64_t slots = bandRows * weights.blocks; op.sumsIntegers()) {
    staged = target.addScratch(dot.getOperandType(), slots * stagedBlock);
    inputScales = target.addScratch(b.getF32Type(), slots + lanes);
    inverses = target.addScratch(b.getF32Type(), weights.blocks + lanes);
    inputSums = target.addScratch(b.getI32Type(), slots);
  }
  if (tileRows > 1 && rows.getGreatest() > tileRows)
    panel = target.addScratch(dot.getOperandType(),
                              weights.blocks * stagedBlock * weights.channels);

  auto countRows = [&](const Index &band) {
    return b.min(Index(rows) - band, bandRows);
  };
  auto stageBand = [&](ArrayRef<Index> at) {
    b.loop(0, countRows(at[0]), 1, [&](const Index &row) {
      stageRow((at[0] + row) * weights.depth, row * weights.blocks);
    });
  };
  auto multiplyBand = [&](ArrayRef<Index> at) {
    Index count = countRows(at[0]), tiles = b.div(count, tileRows);
    if (panel)
      b.when(b.isInside(tileRows - 1, count), [&] { fillPanel(at[1]); });
    b.loop(0, tiles, 1, [&](const Index &tile) {
      emitTile(at[0], tile * tileRows, tileRows, at[1]);
    });
    if (tileRows > 1 && rows.mod(tileRows) != 0)
      b.loop(tiles * tileRows, count, 1,
             [&](const Index &row) { emitTile(at[0], row, 1, at[1]); });
  };
  target.forEachRange({{rows, bandRows, /*movesBack=*/false},
                       {ceilDiv(weights.rows, weights.channels)}},
                      multiplyBand, staged ? RangeBody(stageBand) : nullptr);
}

const KernelKind tuned::kBlocksKind{
    "blocks", "",
    [](const Layer &layer) { return isa_and_present<BlockDenseOp>(layer.op); },
    [](const Layer &layer, const PlanSettings &) -> llvm::Expected<KernelPlan> {
      auto op = cast<BlockDenseOp>(layer.op);
      if (llvm::Error error = PackedBlocks::check(op))
        return error;
      return BlockProduct(op, layer).describe();
    }};
