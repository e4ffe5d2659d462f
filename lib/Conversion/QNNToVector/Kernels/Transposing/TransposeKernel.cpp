//===- TransposeKernel.cpp - Transposes in registers ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Kernels/RowReduction.h"

#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

using Values = VectorBuilder::Values;

/// Shuffles are cheapest within this many bytes.
static constexpr int64_t kBlockBytes = 16;

static constexpr double kCyclesPerTransposedBlock = 2;

namespace {
struct Dimension {
  Size size, inputStride, outputStride;
};

/// Squares of `size` are read `along` the input's last dimension, and written
/// `across` the result's. Several side by side, `width` in all, fill a
/// register.
struct Transposition {
  SmallVector<Dimension> outer;
  Dimension along, across;
  int64_t size, width;
};
} // namespace

/// The result's dimensions, without those of size 1, and joined where they
/// follow each other in the input too.
static SmallVector<Dimension> getDimensions(linalg::TransposeOp op,
                                            const Sizes &shape,
                                            const Sizes &inputStrides) {
  SmallVector<Dimension> dimensions;
  for (auto [size, source, stride] :
       llvm::zip_equal(shape, op.getPermutation(), shape.getStrides())) {
    if (size == 1)
      continue;
    Dimension next{size, inputStrides[source], stride};
    if (!dimensions.empty() &&
        dimensions.back().inputStride == size * next.inputStride)
      next.size *= dimensions.pop_back_val().size;
    dimensions.push_back(next);
  }
  return dimensions;
}

static void emitTranspose(Kernel &kernel, Value source,
                          const Transposition &t) {
  kernel.setReadsExactly();
  VectorBuilder &b = kernel.getBuilder();
  Source input = kernel.addSource(source, t.across.inputStride);
  SmallVector<WorkAxis> axes = llvm::map_to_vector(
      t.outer, [](const Dimension &d) { return WorkAxis{d.size}; });
  axes.push_back({t.across.size, t.width});
  kernel.forEachRange(axes, [&](ArrayRef<Index> at) {
    Index to = at.back(), from = 0;
    for (auto [dimension, position] : llvm::zip(t.outer, at)) {
      from = from + position * dimension.inputStride;
      to = to + position * dimension.outputStride;
    }
    auto moveSquares = [&](const Index &piece) {
      Index first = b.placePiece(piece, t.size, t.along.size);
      Values rows;
      for (int64_t row = 0; row < t.size; ++row) {
        Values parts;
        for (int64_t i = row; i < t.width; i += t.size)
          parts.push_back(b.load(
              input.array, input.locate(at.back() + i) + from + first, t.size));
        rows.push_back(b.concat(parts));
      }
      rows = b.transposeSquares(rows);
      for (int64_t row = 0; row < t.size; ++row)
        b.store(kernel.getSink().array,
                to + (first + row) * t.along.outputStride, rows[row]);
    };
    auto moveAll = [&] {
      b.loop(0, t.along.size.ceilDiv(t.size), 1, moveSquares);
    };
    auto moveOneByOne = [&] {
      b.loop(0, b.min(t.width, t.across.size), 1, [&](const Index &i) {
        b.loop(0, t.along.size, 1, [&](const Index &j) {
          b.store(
              kernel.getSink().array, to + i + j * t.along.outputStride,
              b.load(input.array, input.locate(at.back() + i) + from + j, 1));
        });
      });
    };
    Size room = (t.along.size - t.size).min(t.across.size - t.width);
    if (room.getLeast() >= 0)
      return moveAll();
    Value spare = b.materialize(room);
    b.when(b.isLess(spare, b.like(spare, 0)), moveOneByOne, moveAll);
  });
}

static llvm::Expected<KernelPlan> matchTranspose(const Layer &layer,
                                                 const PlanSettings &) {
  auto op = cast<linalg::TransposeOp>(layer.op);
  if (llvm::Error error = checkTransposable(layer.op->getOperand(0), layer))
    return error;
  Transposition t{};
  Storage input = Storage::find(op.getInput(), layer.sizes);
  Sizes shape = layer.sizes.get(op->getResult(0));
  t.outer = getDimensions(op, shape, input.sizes.getStrides());
  t.across = t.outer.pop_back_val();
  auto *found = llvm::find_if(
      t.outer, [](const Dimension &d) { return d.inputStride == 1; });
  if (found == t.outer.end())
    return refuse("it leaves the last dimension in place");
  t.along = *found;
  t.outer.erase(found);
  t.size = kBlockBytes / getElementBytes(getElementTypeOrSelf(input.tensor));
  t.width =
      std::min(t.size * layer.hooks.getMachine().getVectorBytes() / kBlockBytes,
               static_cast<int64_t>(
                   llvm::bit_floor<uint64_t>(t.across.size.getGreatest())));
  if (t.along.size.getGreatest() < t.size || t.width < t.size)
    return refuse("it moves a dimension of under " + Twine(kBlockBytes) +
                  " bytes");
  return KernelPlan{
      "transpose " + spell({t.across.size, t.along.size}), "",
      kCyclesPerTransposedBlock * real(shape.getProduct()) / real(t.size),
      [=](Kernel &kernel) { emitTranspose(kernel, input.tensor, t); }};
}

const KernelKind tuned::kTransposeKind{
    "transpose", "",
    [](const Layer &layer) {
      return isa_and_present<linalg::TransposeOp>(layer.op);
    },
    matchTranspose};
