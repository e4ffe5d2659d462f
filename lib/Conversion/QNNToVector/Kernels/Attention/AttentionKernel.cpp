//===- AttentionKernel.cpp - Attention ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Kernels/KernelKind.h"

#include "QNN/Dialect/QNN/Emit/Transformer.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

using Values = VectorBuilder::Values;

/// The values of this many keys stay in the first cache while all rows use
/// them.
static constexpr int64_t kKeysPerPass = 64;
/// The registers in a row of a tile of products. Wide ones broadcast less.
static constexpr int64_t kMostColumns = 8;
/// About the instructions of a softmax, for each register.
static constexpr double kSoftmaxInstructions = 40;

namespace {
/// A matrix in an array.
struct Strided {
  Array array;
  Index start;
  Size rowStride, columnStride;

  Index locate(const Index &row, const Index &column) const {
    return start + row * rowStride + column * columnStride;
  }
};

/// An operand of rank 4, read where it lies.
struct Input {
  Array array;
  Sizes strides;
};

/// What the lanes of a vector of scores are.
enum class Lanes : uint8_t { Keys, Rows };

struct KeyRange {
  Index begin, end;
};

/// A row is one query of one head. The rows that share keys are numbered with
/// the head last, so that neighbours see nearly the same keys. A task takes a
/// tile of them, and only its scores are stored.
///
/// Every sum runs within one lane, which keeps the op's order. With many rows
/// the lanes are rows. With few they are keys, transposed in registers.
class Attention {
public:
  Attention(Kernel &kernel, AttentionOp op, Epilogue &epilogue);
  void emit();

private:
  Input addInput(Value tensor);
  KeyRange findKeys(const Index &step);
  /// `row` counts within the group.
  Index locate(Value tensor, const Index &row, const Index &key = 0);
  Strided getHead(const Input &input) const {
    return {input.array, batch * input.strides[0] + group * input.strides[1],
            input.strides[2], 1};
  }
  /// Scores lie as [row][key], or as [part][key][row of the part].
  Index locateScore(Lanes order, const Index &row, const Index &key) {
    if (order == Lanes::Keys)
      return row * scoreStride + key;
    return (b.div(row, partRows) * scoreStride + key) * partRows +
           b.rem(row, partRows);
  }
  /// The registers of results in each of `height` rows.
  int64_t countColumns(int64_t height) const {
    return floorPowerOf2(
        std::clamp<int64_t>((machine.registers - 4) / height, 1,
                            std::min(ceilDiv(width, lanes), kMostColumns)));
  }
  Scalar wrap(Value value) { return {b, value}; }
  Value fill(int64_t count, float value) {
    return b.floatConstant(VectorType::get(count, b.getF32Type()), value);
  }
  Value multiplyAdd(Value sum, Value lhs, Value rhs) {
    return b.emit<arith::AddFOp>(sum, b.emit<arith::MulFOp>(lhs, rhs));
  }

  Values multiplyTile(const Array &scalars, ArrayRef<Index> rowStarts,
                      const Size &step, const Strided &vectors,
                      const KeyRange &steps, ValueRange sums,
                      bool prefetches = false);
  void mixValues(Lanes order, const Index &firstRow, const Index &endRow,
                 int64_t height, const KeyRange &range);
  void clearResults(int64_t count);
  void storeResults(const Index &firstRow, const Index &count);

  Values scoreKeys(const Index &firstRow, const Index &key, const Index &end);
  void emitStep(const Index &step);

  void scoreRows(const KeyRange &range);
  void weighRows(const Index &firstRow, const Index &part,
                 const KeyRange &range);
  void emitTile(const Index &firstRow);

  Kernel &kernel;
  VectorBuilder &b;
  const Machine &machine;
  AttentionOp op;
  Epilogue &epilogue;
  Sizes queryShape, keyShape;
  int64_t lanes, groupSize, depth, width, resultStride, scoreStride;
  Size rows;
  /// The rows of a tile, and of a part whose softmax is found together.
  int64_t tileRows, partRows;
  DenseMap<Value, Input> inputs;
  /// Scratch: a tile's queries with its rows last, the keys that each row sees,
  /// its scores and its results.
  Array turned, bounds, scores, results;

  /// The task's.
  Index batch, group;
};
} // namespace

Attention::Attention(Kernel &kernel, AttentionOp op, Epilogue &epilogue)
    : kernel(kernel), b(kernel.getBuilder()), machine(kernel.getMachine()),
      op(op), epilogue(epilogue), queryShape(kernel.getSizes(op.getQueries())),
      keyShape(kernel.getSizes(op.getKeys())), lanes(machine.lanes),
      groupSize(op.getGroupSize()), depth(queryShape[3].getLeast()),
      width(op.getType().getDimSize(3)),
      resultStride(roundUp(
          width, std::clamp(ceilPowerOf2(width), lanes, kMostColumns * lanes))),
      // The last vector, or tile, of keys may pass the end.
      scoreStride(roundUp(keyShape[2].getGreatest(), lanes) + 2 * lanes),
      rows(queryShape[2] * groupSize) {
  // Lanes are wasted past the last row, and where rows see different keys.
  auto wastesLittle = [&](int64_t count) {
    if (rows.isOpen() || op.getBefore() || op.getAfter())
      return 8 * real(count) <= real(rows);
    return 16 * (roundUp(rows.getLeast(), count) - rows.getLeast()) <=
           rows.getLeast();
  };
  int64_t columns = floorPowerOf2(
      std::clamp<int64_t>(machine.registers / 2, 2, kMostColumns));
  while (columns > 2 && !wastesLittle(columns * lanes))
    columns /= 2;
  tileRows = columns * lanes;
  partRows = std::min<int64_t>(columns, 4) * lanes;
  for (Value operand : op->getOperands())
    inputs[operand] = addInput(operand);
}

Input Attention::addInput(Value tensor) {
  Storage storage = kernel.findStorage(tensor);
  Sizes strides = storage.sizes.getStrides();
  for (auto [stride, size] :
       llvm::zip(strides, getTensorType(tensor).getShape()))
    if (size == 1)
      stride = 0;
  return {kernel.addInput(storage.tensor), strides};
}

KeyRange Attention::findKeys(const Index &step) {
  auto read = [&](Value list) {
    return b.toIndex(b.loadScalar(inputs[list].array, batch));
  };
  Index position = step + (op.getPositions() ? read(op.getPositions())
                                             : keyShape[2] - queryShape[2]);
  Index begin = 0, end = keyShape[2];
  if (op.getLengths())
    end = b.min(end, read(op.getLengths()));
  if (std::optional<int64_t> after = op.getAfter())
    end = b.min(end, position + *after + 1);
  end = b.max(end, 0);
  if (std::optional<int64_t> before = op.getBefore())
    begin = b.min(b.max(position - *before, 0), end);
  return {begin, end};
}

Index Attention::locate(Value tensor, const Index &row, const Index &key) {
  const Sizes &strides = inputs[tensor].strides;
  return batch * strides[0] +
         (group * groupSize + b.rem(row, groupSize)) * strides[1] +
         b.div(row, groupSize) * strides[2] + key * strides[3];
}

//===----------------------------------------------------------------------===//
// Both ways
//===----------------------------------------------------------------------===//

/// Adds, for each of `steps`, one scalar of each row times a row of `vectors`.
Values Attention::multiplyTile(const Array &scalars, ArrayRef<Index> rowStarts,
                               const Size &step, const Strided &vectors,
                               const KeyRange &steps, ValueRange sums,
                               bool prefetches) {
  auto columns = static_cast<int64_t>(sums.size() / rowStarts.size());
  return b.loop(
      steps.begin, steps.end, 1, sums, [&](const Index &i, Values state) {
        if (prefetches)
          b.prefetch(vectors.array, vectors.locate(i + kKeysPerPass, 0),
                     columns * lanes);
        Values loaded;
        for (int64_t column = 0; column < columns; ++column)
          loaded.push_back(
              b.load(vectors.array, vectors.locate(i, column * lanes), lanes));
        Value *sum = state.begin();
        for (const Index &start : rowStarts) {
          Value scalar =
              b.splat(b.loadScalar(scalars, start + i * step), lanes);
          for (Value vector : loaded) {
            *sum = multiplyAdd(*sum, scalar, vector);
            ++sum;
          }
        }
        return state;
      });
}

/// Adds weighted values to the results, `height` rows at a time.
void Attention::mixValues(Lanes order, const Index &firstRow,
                          const Index &endRow, int64_t height,
                          const KeyRange &range) {
  int64_t columns = countColumns(height);
  auto mixTile = [&](const KeyRange &pass, const Index &row,
                     const Index &channel) {
    SmallVector<Index> starts, places;
    for (int64_t i = 0; i < height; ++i) {
      starts.push_back(locateScore(order, row + i, 0));
      for (int64_t column = 0; column < columns; ++column)
        places.push_back((row + i) * resultStride + channel + column * lanes);
    }
    Strided values = getHead(inputs[op.getValues()]);
    values.start = values.start + channel;
    Values sums = llvm::map_to_vector(places, [&](const Index &place) {
      return b.load(results, place, lanes);
    });
    // Few rows wait for memory; many find the values in a cache.
    sums = multiplyTile(scores, starts, order == Lanes::Keys ? 1 : partRows,
                        values, pass, sums,
                        machine.prefetches && order == Lanes::Keys);
    for (auto [place, sum] : llvm::zip_equal(places, sums))
      b.store(results, place, sum);
  };
  b.loop(range.begin, range.end, kKeysPerPass, [&](const Index &key) {
    KeyRange pass{key, b.min(key + kKeysPerPass, range.end)};
    b.loop(firstRow, endRow, height, [&](const Index &row) {
      b.loop(0, width, columns * lanes,
             [&](const Index &channel) { mixTile(pass, row, channel); });
    });
  });
}

void Attention::clearResults(int64_t count) {
  b.loop(0, count * resultStride, lanes,
         [&](const Index &i) { b.store(results, i, fill(lanes, 0)); });
}

void Attention::storeResults(const Index &firstRow, const Index &count) {
  int64_t valid = std::min(lanes, width);
  b.loop(0, count, 1, [&](const Index &i) {
    Index head = batch * queryShape[1] + group * groupSize +
                 b.rem(firstRow + i, groupSize);
    Index row = head * queryShape[2] + b.div(firstRow + i, groupSize);
    b.loop(0, ceilDiv(width, valid), 1, [&](const Index &piece) {
      Index channel = b.placePiece(piece, valid, width);
      epilogue.emit(Segment{row * width + channel, row, channel, lanes, valid},
                    b.load(results, i * resultStride + channel, lanes));
    });
  });
}

//===----------------------------------------------------------------------===//
// Few rows
//===----------------------------------------------------------------------===//

/// For each head of one query, its products with the keys from `key` on. Lanes
/// from `end` on repeat the last.
Values Attention::scoreKeys(const Index &firstRow, const Index &key,
                            const Index &end) {
  constexpr int64_t kSquare = VectorBuilder::kColumns;
  Strided keys = getHead(inputs[op.getKeys()]);
  SmallVector<Index> keyStarts, queryStarts;
  for (int64_t lane = 0; lane < lanes; ++lane)
    keyStarts.push_back(keys.locate(b.min(key + lane, end - 1), 0));
  for (int64_t head = 0; head < groupSize; ++head)
    queryStarts.push_back(locate(op.getQueries(), firstRow + head));

  auto addColumns = [&](const Index &piece, int64_t count, Values sums) {
    if (machine.prefetches)
      b.prefetch(keys.array,
                 keys.locate(key + 2 * lanes, piece * kSquare * lanes),
                 kSquare * lanes);
    Values columns = b.loadColumns(keys.array, keyStarts, piece * kSquare);
    for (int64_t i = 0; i < count; ++i)
      for (auto [sum, start] : llvm::zip_equal(sums, queryStarts)) {
        Value query = b.loadScalar(inputs[op.getQueries()].array,
                                   start + piece * kSquare + i);
        sum = multiplyAdd(sum, b.splat(query, lanes), columns[i]);
      }
    return sums;
  };
  return b.loopOverPieces(depth, kSquare, Values(groupSize, fill(lanes, 0)),
                          addColumns);
}

void Attention::emitStep(const Index &step) {
  KeyRange range = findKeys(step);
  Index firstRow = step * groupSize;
  auto scorePiece = [&](const Index &key, Values largest) {
    Values products = scoreKeys(firstRow, key, range.end);
    Scalar isSeen = wrap(b.enumerate(lanes, [](int64_t i) { return i; })) <
                    wrap(b.splat(b.toI32(range.end - key), lanes));
    for (int64_t head = 0; head < groupSize; ++head) {
      Scalar score = adjustScore(op, wrap(products[head]), [&](Value mask) {
        Index at = locate(mask, firstRow + head, key);
        const Input &input = inputs[mask];
        return wrap(input.strides[3] == 0
                        ? b.splat(b.loadScalar(input.array, at), lanes)
                        : b.load(input.array, at, lanes));
      });
      score = select(isSeen, score, -INFINITY);
      b.store(scores, locateScore(Lanes::Keys, head, key),
              score.materialize(b));
      largest[head] = maximum(wrap(largest[head]), score).materialize(b);
    }
    return largest;
  };
  Values largest =
      b.loop(range.begin, range.end, lanes,
             Values(groupSize, fill(lanes, -INFINITY)), scorePiece);
  for (Value &vector : largest) {
    Scalar all = wrap(b.extract(vector, 0));
    for (int64_t lane = 1; lane < lanes; ++lane)
      all = maximum(all, wrap(b.extract(vector, lane)));
    vector = b.splat(all.materialize(b), lanes);
  }

  auto change = [&](function_ref<Scalar(Scalar, int64_t)> formula) {
    b.loop(range.begin, range.end, lanes, [&](const Index &key) {
      for (int64_t head = 0; head < groupSize; ++head) {
        Index at = locateScore(Lanes::Keys, head, key);
        b.store(scores, at,
                formula(wrap(b.load(scores, at, lanes)), head).materialize(b));
      }
    });
  };
  change([&](const Scalar &score, int64_t head) {
    return raiseScore(score, wrap(largest[head]));
  });
  Values sums =
      b.loop(range.begin, range.end, 1,
             Values(groupSize, b.constant(b.getF32Type(), 0)),
             [&](const Index &key, Values state) {
               for (int64_t head = 0; head < groupSize; ++head)
                 state[head] = b.emit<arith::AddFOp>(
                     state[head],
                     b.loadScalar(scores, locateScore(Lanes::Keys, head, key)));
               return state;
             });
  change([&](const Scalar &raised, int64_t head) {
    return weighScore(op, raised, wrap(b.splat(sums[head], lanes)),
                      wrap(largest[head]));
  });
  clearResults(groupSize);
  mixValues(Lanes::Keys, 0, groupSize, groupSize, range);
  storeResults(firstRow, groupSize);
}

//===----------------------------------------------------------------------===//
// Many rows
//===----------------------------------------------------------------------===//

void Attention::scoreRows(const KeyRange &range) {
  int64_t columns = tileRows / lanes;
  int64_t height =
      std::clamp<int64_t>((machine.registers - 2) / columns - 1, 1, 8);
  Strided keys = getHead(inputs[op.getKeys()]);
  b.loop(range.begin, range.end, height, [&](const Index &key) {
    SmallVector<Index> starts;
    for (int64_t i = 0; i < height; ++i)
      starts.push_back(keys.locate(b.min(key + i, range.end - 1), 0));
    Values sums =
        multiplyTile(keys.array, starts, 1, {turned, 0, tileRows, 1},
                     {0, depth}, Values(height * columns, fill(lanes, 0)));
    for (int64_t i = 0; i < height * columns; ++i)
      b.store(scores,
              locateScore(Lanes::Rows, i % columns * lanes, key + i / columns),
              sums[i]);
  });
}

void Attention::weighRows(const Index &firstRow, const Index &part,
                          const KeyRange &range) {
  using Step = function_ref<std::pair<Scalar, Scalar>(Index, Scalar, Scalar)>;
  // `step` gives a key's new scores and the next state.
  auto scan = [&](float initial, Step step) {
    return wrap(
        b.loop(range.begin, range.end, 1, fill(partRows, initial),
               [&](const Index &key, Values state) -> Values {
                 Value old = b.load(
                     scores, (part * scoreStride + key) * partRows, partRows);
                 auto [score, next] = step(key, wrap(old), wrap(state[0]));
                 b.store(scores, (part * scoreStride + key) * partRows,
                         score.materialize(b));
                 return {next.materialize(b)};
               })
            .front());
  };
  DenseMap<Value, SmallVector<Index>> maskRows;
  for (Value mask : {op.getKeep(), op.getMask()})
    for (int64_t i = 0; mask && i < partRows; ++i)
      if (const Sizes &strides = inputs[mask].strides;
          i == 0 || strides[1] != 0 || strides[2] != 0)
        maskRows[mask].push_back(
            locate(mask, b.min(firstRow + part * partRows + i, rows - 1)));
  auto readMask = [&](Value mask, const Index &key) {
    const Input &input = inputs[mask];
    Values all = llvm::map_to_vector(maskRows[mask], [&](const Index &start) {
      return b.loadScalar(input.array, start + key * input.strides[3]);
    });
    return wrap(all.size() == 1
                    ? b.splat(all.front(), partRows)
                    : b.emit<vector::FromElementsOp>(
                          VectorType::get(partRows, b.getF32Type()), all));
  };

  Scalar begins = wrap(b.load(bounds, part * partRows, partRows));
  Scalar ends = wrap(b.load(bounds, part * partRows + tileRows, partRows));
  Scalar largest =
      scan(-INFINITY, [&](const Index &key, Scalar score, const Scalar &sofar) {
        score = adjustScore(op, score,
                            [&](Value mask) { return readMask(mask, key); });
        Scalar position = wrap(b.splat(b.toI32(key), partRows));
        if (op.getBefore())
          score = select(position < begins, -INFINITY, score);
        if (op.getAfter())
          score = select(position < ends, score, -INFINITY);
        return std::pair(score, maximum(sofar, score));
      });
  Scalar sum =
      scan(0, [&](const Index &, const Scalar &score, const Scalar &sofar) {
        Scalar raised = raiseScore(score, largest);
        return std::pair(raised, sofar + raised);
      });
  scan(0, [&](const Index &, const Scalar &raised, const Scalar &unused) {
    return std::pair(weighScore(op, raised, sum, largest), unused);
  });
}

void Attention::emitTile(const Index &firstRow) {
  // Lanes for which there is no row repeat the last.
  auto getRow = [&](const Index &i) { return b.min(firstRow + i, rows - 1); };
  b.loop(0, tileRows, lanes, [&](const Index &first) {
    SmallVector<Index> starts;
    for (int64_t lane = 0; lane < lanes; ++lane)
      starts.push_back(locate(op.getQueries(), getRow(first + lane)));
    b.loop(0, depth, VectorBuilder::kColumns, [&](const Index &k) {
      Values columns = b.loadColumns(inputs[op.getQueries()].array, starts, k);
      for (int64_t i = 0; i < VectorBuilder::kColumns; ++i)
        b.store(turned, (k + i) * tileRows + first, columns[i]);
    });
  });
  b.loop(0, tileRows, 1, [&](const Index &i) {
    KeyRange own = findKeys(b.div(getRow(i), groupSize));
    b.store(bounds, i, b.splat(b.toI32(own.begin), 1));
    b.store(bounds, i + tileRows, b.splat(b.toI32(own.end), 1));
  });
  auto combine = [&](int64_t first, vector::CombiningKind kind) {
    return b.toIndex(
        b.emit<vector::ReductionOp>(kind, b.load(bounds, first, tileRows)));
  };
  using vector::CombiningKind;
  KeyRange all{combine(0, CombiningKind::MINSI),
               combine(tileRows, CombiningKind::MAXSI)};
  Index count = b.min(Index(rows) - firstRow, tileRows);
  scoreRows(all);
  b.loop(0, b.divideUp(count, partRows), 1,
         [&](const Index &part) { weighRows(firstRow, part, all); });

  // A weight of 0 would not hide a value that is not finite, so each row takes
  // for itself the keys that not all rows see.
  Index shared = combine(0, CombiningKind::MAXSI);
  KeyRange common{shared,
                  b.max(shared, combine(tileRows, CombiningKind::MINSI))};
  auto mixEdge = [&](bool isFront) {
    b.loop(0, count, 1, [&](const Index &i) {
      Index begin = b.toIndex(b.loadScalar(bounds, i));
      Index end = b.toIndex(b.loadScalar(bounds, i + tileRows));
      mixValues(Lanes::Rows, i, i + 1, 1,
                isFront ? KeyRange{begin, b.min(end, common.begin)}
                        : KeyRange{common.end, end});
    });
  };
  clearResults(tileRows);
  if (op.getBefore())
    mixEdge(/*isFront=*/true);
  mixValues(Lanes::Rows, 0, count,
            floorPowerOf2(std::clamp<int64_t>(
                machine.registers / 2 / countColumns(1), 1, tileRows)),
            common);
  if (op.getAfter())
    mixEdge(/*isFront=*/false);
  storeResults(firstRow, count);
}

void Attention::emit() {
  // Queries go one by one if this is not negative. With few keys, each would
  // mostly wait for its own latencies.
  Size margin =
      (lanes - rows).min((1 - queryShape[2]).max(keyShape[2] - kKeysPerPass));
  bool mayBeFew = groupSize <= lanes && margin.getGreatest() >= 0;
  bool mayBeMany = !mayBeFew || margin.getLeast() < 0;
  Type f32 = b.getF32Type();
  turned = kernel.addScratch(f32, roundUp(depth, VectorBuilder::kColumns) *
                                      tileRows);
  bounds = kernel.addScratch(b.getI32Type(), 2 * tileRows);
  results = kernel.addScratch(f32, tileRows * resultStride);
  scores =
      kernel.addScratch(f32, (mayBeMany ? tileRows : groupSize) * scoreStride);
  kernel.forEachRange(
      {{queryShape[0]}, {keyShape[1]}, {rows, tileRows, /*movesBack=*/false}},
      [&](ArrayRef<Index> at) {
        batch = at[0];
        group = at[1];
        auto emitFew = [&] {
          b.loop(0, queryShape[2], 1,
                 [&](const Index &step) { emitStep(step); });
        };
        auto emitMany = [&] { emitTile(at[2]); };
        if (mayBeFew && mayBeMany)
          b.when(b.isEqual(margin.isNegative(), 0), emitFew, emitMany);
        else if (mayBeFew)
          emitFew();
        else
          emitMany();
      });
}

const KernelKind tuned::kAttentionKind{
    "attention", "",
    [](const Layer &layer) { return isa_and_present<AttentionOp>(layer.op); },
    [](const Layer &layer, const PlanSettings &) -> llvm::Expected<KernelPlan> {
      auto op = cast<AttentionOp>(layer.op);
      const Machine &machine = layer.hooks.getMachine();
      Sizes shape = layer.sizes.get(op.getQueries());
      shape.insert(shape.end() - 1, layer.sizes.get(op.getKeys())[2]);
      double instructions =
          2 * real(shape.back() + op.getType().getDimSize(3)) +
          kSoftmaxInstructions;
      return KernelPlan{"attention " + spell(shape), "",
                        real(shape.dropBack(1).getProduct()) * instructions /
                            real(machine.lanes) / machine.opsPerCycle,
                        [=](Kernel &kernel) {
                          Attention(kernel, op, *layer.epilogue).emit();
                        }};
    }};
