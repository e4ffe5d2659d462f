//===- TiledKernel.cpp - 8-bit products through shared memory -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A block of 16 by 16 threads computes a tile of up to 64 by 64 sums. In each
// step, it puts 64 bytes of each row and each column in shared memory. A word
// holds four channels of one tap, with zeros past the last channel.
//
// With x and w as they are stored, a result is
//
//   sum(x * w) - zw * sum(x) - zx * (sum(w) - length * zw).

#include "Product.h"

#include "QNN/Dialect/QNN/Emit/Windows.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::to_gpu;

static constexpr int64_t kSide = 16, kMostSumsPerSide = 4;
/// A quad is four words, which one instruction loads from shared memory.
static constexpr int64_t kWordBytes = 4, kQuadWords = 4, kStepQuads = 4;
/// Sets the quads of a step apart, so that their stores go to different banks.
static constexpr int64_t kSkew = 2;
static constexpr int64_t kEachByte = 0x01010101;
static constexpr int64_t kFewestColumnsOfAGroup = 8;

StringRef to_gpu::findObstacleToTiles(const Product &product) {
  if (!getElementType(product.op.getInput()).isInteger(8) ||
      !getElementType(product.weights).isInteger(8) ||
      !product.op.getType().getElementType().isInteger(32))
    return "it does not sum products of bytes in 32 bits";
  if (product.op.getGroups() > 1 && product.columns < kFewestColumnsOfAGroup)
    return "its groups are too narrow";
  if (product.convolution && !isPerTensor(product.op.getInputZeroPoint()))
    return "its input has a zero point for each channel";
  return "";
}

namespace {
/// The rows or the columns of the result.
struct Side {
  explicit Side(int64_t extent)
      : extent(extent),
        perThread(std::min(llvm::divideCeilSigned(extent, kSide),
                           kMostSumsPerSide)) {}
  int64_t getTile() const { return kSide * perThread; }
  int64_t countTiles() const {
    return llvm::divideCeilSigned(extent, getTile());
  }

  int64_t extent, perThread;
  /// The block's first, and the thread's first within the block.
  Scalar start = 0, own = 0;
  /// [quad][place in the tile].
  Value shared;
};

class TiledKernel {
public:
  TiledKernel(DeviceKernel &kernel, const Product &given);
  std::string emit();

private:
  using WordLoader = function_ref<Scalar(Scalar, Scalar, Scalar)>;

  Scalar loadWord(Value tensor, Scalars indices);
  Scalar loadInputWord(Scalar row, Scalar tap, Scalar channel);
  void stage(const Side &side, Scalar step, WordLoader load);
  Value dot(Value sum, Value x, Value w);
  Values multiplyQuads(Scalar quad, Values sums);
  void finish(ArrayRef<Value> sums);

  DeviceKernel &kernel;
  LaunchBuilder &b;
  Product product;
  Side rows, columns;
  int64_t tapWords;
  /// sum(w) of each column, unless zx is 0.
  Value weightSums;
  /// Unless zw is 0, sum(x) of each of a thread's rows follows its sums.
  bool sumsRows;
  Scalar batch = 0, thread = 0;
};
} // namespace

TiledKernel::TiledKernel(DeviceKernel &kernel, const Product &given)
    : kernel(kernel), b(kernel.getBuilder()), product(given),
      rows(product.rows), columns(product.columns),
      tapWords(llvm::divideCeilSigned(product.channels, kWordBytes)),
      sumsRows(!isZero(product.op.getWeightZeroPoint())) {
  TensorBuilder outside(product.op.getLoc(), OpBuilder(product.op));
  int64_t rank = getTensorType(product.weights).getRank();
  if (!isZero(product.op.getInputZeroPoint()))
    weightSums = outside.sum(
        outside.getI32Type(), product.weights,
        llvm::to_vector(llvm::seq(product.convolution ? 1 : rank - 1, rank)));
  SmallVector<int64_t> none(rank), tail(rank);
  tail.back() = tapWords * kWordBytes - product.channels;
  product.weights = outside.pad(product.weights, none, tail, 0);
}

Scalar TiledKernel::loadWord(Value tensor, Scalars indices) {
  Value buffer = kernel.addInput(tensor);
  Value bytes = vector::LoadOp::create(
      b, VectorType::get(kWordBytes, b.getI8Type()), buffer,
      b.toValues(indices),
      /*nontemporal=*/false, llvm::MaybeAlign(kWordBytes));
  Value word =
      vector::BitCastOp::create(b, VectorType::get(1, b.getI32Type()), bytes);
  return b.wrap(vector::ExtractOp::create(b, word, 0));
}

Scalar TiledKernel::loadInputWord(Scalar row, Scalar tap, Scalar channel) {
  Value input = product.op.getInput();
  Product::InputPlace place = product.locateInput(batch, row, tap, channel);
  Scalar padding = product.loadInputZeroPoint(kernel, place) & 0xff;
  int64_t axis = product.op.getChannelAxes().input;
  if (product.channels % kWordBytes == 0 &&
      axis == getTensorType(input).getRank() - 1)
    return select(place.isInside, loadWord(input, place.indices),
                  padding * kEachByte);

  Scalar word = Scalar(0).to(kI32), first = place.indices[axis];
  for (int64_t i = 0; i < std::min(kWordBytes, product.channels); ++i) {
    Scalar isReal = channel + i < product.channels;
    place.indices[axis] = first + select(isReal, Scalar(i).to(kIndex), 0);
    Scalar byte = select(place.isInside,
                         kernel.load(input, place.indices) & 0xff, padding);
    word = word | (select(isReal, byte, 0) << 8 * i);
  }
  return word;
}

/// Each thread brings one quad. Past the last row or column, that one repeats.
void TiledKernel::stage(const Side &side, Scalar step, WordLoader load) {
  SmallVector<Scalar> at =
      delinearize(thread, {kSide * kSide / kStepQuads, kStepQuads});
  b.when(at[0] < side.getTile(), [&] {
    Scalar line = minimum(side.start + at[0], side.extent - 1);
    int64_t count = product.taps * tapWords;
    Values words;
    for (int64_t i = 0; i < kQuadWords; ++i) {
      Scalar number = (step * kStepQuads + at[1]) * kQuadWords + i;
      SmallVector<Scalar> from =
          delinearize(minimum(number, count - 1), {product.taps, tapWords});
      Scalar word = load(line, from[0], from[1] * kWordBytes);
      words.push_back(select(number < count, word, 0).materialize(b));
    }
    Value quad = vector::FromElementsOp::create(
        b, VectorType::get(kQuadWords, b.getI32Type()), words);
    memref::StoreOp::create(b, quad, side.shared, b.toValues({at[1], at[0]}));
  });
}

/// `x` and `w` are quads.
Value TiledKernel::dot(Value sum, Value x, Value w) {
  auto getSign = [&](Value tensor) {
    return NVVM::DotAccumulateTypeAttr::get(
        b.getContext(), getElementType(tensor).isUnsignedInteger()
                            ? NVVM::DotAccumulateType::UNSIGNED
                            : NVVM::DotAccumulateType::SIGNED);
  };
  for (int64_t i = 0; i < kQuadWords; ++i) {
    auto getWord = [&](Value quad) -> Value {
      Value word = vector::ShuffleOp::create(b, quad, quad, i);
      return vector::BitCastOp::create(
          b, VectorType::get(kWordBytes, b.getI8Type()), word);
    };
    Value left = getWord(x);
    sum = NVVM::DotAccumulate4WayOp::create(
        b, sum.getType(), left, getSign(product.op.getInput()), getWord(w),
        getSign(product.weights), sum);
  }
  return sum;
}

Values TiledKernel::multiplyQuads(Scalar quad, Values sums) {
  auto loadAll = [&](const Side &side) {
    return llvm::map_to_vector(
        llvm::seq(side.perThread), [&](int64_t i) -> Value {
          return memref::LoadOp::create(
              b, side.shared, b.toValues({quad, side.own + i * kSide}));
        });
  };
  Values xs = loadAll(rows), ws = loadAll(columns);
  if (sumsRows)
    ws.push_back(
        Scalar(kEachByte).to(kI32).materialize(b, xs.front().getType()));
  Value *sum = sums.begin();
  for (Value w : ws)
    for (Value x : xs) {
      *sum = dot(*sum, x, w);
      ++sum;
    }
  return sums;
}

/// `sums` are [column][row].
void TiledKernel::finish(ArrayRef<Value> sums) {
  for (int64_t i = 0; i < columns.perThread * rows.perThread; ++i) {
    Scalar row = rows.start + rows.own + i % rows.perThread * kSide;
    Scalar column = columns.start + columns.own + i / rows.perThread * kSide;
    b.when((row < rows.extent) & (column < columns.extent), [&] {
      Scalar sum = b.wrap(sums[i]);
      Scalar zw = product.loadWeightZeroPoint(kernel, batch, column);
      if (sumsRows)
        sum = sum -
              zw * b.wrap(sums.take_back(rows.perThread)[i % rows.perThread]);
      if (weightSums) {
        Scalar zx = product.loadInputZeroPoint(
            kernel, product.locateInput(batch, row, 0, 0));
        Scalar total =
            kernel.load(weightSums, product.locateWeight(batch, column, 0, 0));
        sum = sum - zx * (total - zw * (product.taps * product.channels));
      }
      kernel.store(sum, product.locateResult(batch, row, column));
    });
  }
}

std::string TiledKernel::emit() {
  auto getSharedType = [&](const Side &side) {
    return MemRefType::get({kStepQuads, side.getTile() + kSkew},
                           VectorType::get(kQuadWords, b.getI32Type()),
                           MemRefLayoutAttrInterface(),
                           gpu::AddressSpaceAttr::get(
                               b.getContext(), gpu::AddressSpace::Workgroup));
  };
  int64_t quads = llvm::divideCeilSigned(product.taps * tapWords, kQuadWords);
  auto takeStep = [&](Scalars step, Values sums) {
    stage(rows, step[0], [&](Scalar row, Scalar tap, Scalar channel) {
      return loadInputWord(row, tap, channel);
    });
    stage(columns, step[0], [&](Scalar column, Scalar tap, Scalar channel) {
      return loadWord(product.weights,
                      product.locateWeight(batch, column, tap, channel));
    });
    gpu::BarrierOp::create(b);
    sums = b.loop({std::min(quads, kStepQuads)}, sums,
                  [&](Scalars quad, Values sofar) {
                    return multiplyQuads(quad[0], std::move(sofar));
                  });
    gpu::BarrierOp::create(b);
    return sums;
  };
  b.launch(
      product.batches * rows.countTiles() * columns.countTiles(), kSide * kSide,
      {getSharedType(rows), getSharedType(columns)}, [&](gpu::LaunchOp op) {
        SmallVector<Scalar> block = delinearize(
            b.wrap(op.getBlockIds().x),
            {product.batches, rows.countTiles(), columns.countTiles()});
        thread = b.wrap(op.getThreadIds().x);
        batch = block[0];
        SmallVector<Scalar> place = delinearize(thread, {kSide, kSide});
        for (auto [i, side] : llvm::enumerate(std::array{&rows, &columns})) {
          side->start = block[i + 1] * side->getTile();
          side->own = place[i];
          side->shared = op.getWorkgroupAttributions()[i];
        }
        Values zeros((columns.perThread + sumsRows) * rows.perThread,
                     Scalar(0).to(kI32).materialize(b));
        finish(b.loop({llvm::divideCeilSigned(quads, kStepQuads)}, zeros,
                      takeStep));
      });
  return llvm::formatv("dp4a tile {0}x{1}", rows.getTile(), columns.getTile());
}

std::string to_gpu::emitTiledKernel(DeviceKernel &kernel,
                                    const Product &product) {
  return TiledKernel(kernel, product).emit();
}
