//===- TransposingKernels.cpp - Kernels for upstream ops ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TransposingKernels.h"

#include "ScalarBody.h"

#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

using Values = VectorBuilder::Values;

/// Smaller tensors are not worth the time to compile a kernel.
static constexpr int64_t kFewestElements = 2048;
/// Shuffles are cheapest within this many bytes.
static constexpr int64_t kBlockBytes = 16;

static bool isWorthAKernel(Value input) {
  RankedTensorType type = getTensorType(input);
  Type element = type.getElementType();
  return type.hasStaticShape() && type.getNumElements() >= kFewestElements &&
         (element.isF32() || element.isInteger(8) || element.isInteger(16) ||
          element.isInteger(32));
}

/// Transposes the squares that the vectors form, each `rows.size()` lanes wide.
static Values transposeSquares(VectorBuilder &b, Values rows) {
  auto size = static_cast<int64_t>(rows.size());
  int64_t lanes = getLanes(rows.front());
  for (int64_t round = 1; round < size; round *= 2) {
    Values zipped;
    for (int64_t row = 0; row < size; ++row)
      zipped.push_back(b.shuffle(
          rows[row / 2], rows[row / 2 + size / 2], lanes, [&](int64_t i) {
            return i / size * size + (row % 2 * size + i % size) / 2 +
                   i % 2 * lanes;
          }));
    rows = std::move(zipped);
  }
  return rows;
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

static TypedAttr getInitialValue(Value init) {
  TypedAttr value;
  if (auto fill = init.getDefiningOp<linalg::FillOp>())
    matchPattern(fill.value(), m_Constant(&value));
  return value && value.getType() == getElementTypeOrSelf(init) ? value
                                                                : TypedAttr();
}

static bool isRowReduction(linalg::GenericOp op) {
  unsigned rank = op.getNumLoops();
  if (!op.hasPureTensorSemantics() || op.getNumDpsInputs() != 1 ||
      op.getNumReductionLoops() != 1 ||
      op.getIteratorTypesArray().back() != utils::IteratorType::reduction)
    return false;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  auto isLocalOrConstant = [&](Value value) {
    return value.getParentBlock() == op.getBody() ||
           value.getDefiningOp<arith::ConstantOp>();
  };
  auto hasVectorForm = [&](Operation &nested) {
    if (auto index = dyn_cast<linalg::IndexOp>(nested))
      return index.getDim() == rank - 1;
    return (isa<arith::ConstantOp, linalg::YieldOp>(nested) ||
            OpTrait::hasElementwiseMappableTraits(&nested)) &&
           llvm::all_of(nested.getOperands(), isLocalOrConstant);
  };
  return rank > 1 && maps.front().isIdentity() &&
         llvm::all_of(llvm::drop_begin(maps),
                      [&](AffineMap map) {
                        return map == maps.front().dropResult(rank - 1);
                      }) &&
         llvm::all_of(op.getOutputs(),
                      [](Value init) { return getInitialValue(init); }) &&
         llvm::all_of(*op.getBody(), hasVectorForm);
}

void tuned::convertRowReduction(linalg::GenericOp op, const TargetHooks &hooks,
                                KernelLibrary &library) {
  SmallVector<OpResult> used = llvm::filter_to_vector(
      op->getResults(), [](Value result) { return !result.use_empty(); });
  if (used.size() != 1 || !isRowReduction(op) ||
      !isWorthAKernel(op.getInputs()[0]))
    return;
  Type resultType = getElementTypeOrSelf(used.front());
  int64_t length = getTensorType(op.getInputs()[0]).getShape().back();
  int64_t rows = getTensorType(used.front()).getNumElements();
  int64_t lanes = hooks.getMachine().lanes;
  if (rows < lanes || !resultType.isIntOrFloat() ||
      resultType.getIntOrFloatBitWidth() % 8 != 0)
    return;

  Kernel kernel(used.front(), hooks);
  VectorBuilder &b = kernel.getBuilder();
  Array input = kernel.addInput(op.getInputs()[0]);
  constexpr int64_t kSquare = 4;
  auto reduceColumns = [&](const Index &row, const Index &column, int64_t count,
                           Values state) {
    Values pieces;
    for (int64_t i = 0; i < kSquare; ++i) {
      Values parts;
      for (int64_t lane = i; lane < lanes; lane += kSquare)
        parts.push_back(b.load(input, (row + lane) * length + column, kSquare));
      pieces.push_back(b.concat(parts));
    }
    pieces = transposeSquares(b, pieces);
    for (int64_t i = 0; i < count; ++i) {
      state.insert(state.begin(), pieces[i]);
      state = emitBodyOnVectors(b, op, state, SmallVector<bool>(lanes, true),
                                column + i);
    }
    return state;
  };

  auto [begin, end] = kernel.defineTasks(ceilDiv(rows, lanes));
  b.loop(begin, end, 1, [&](const Index &task) {
    Index row = b.placePiece(task, lanes, rows);
    Values state = llvm::map_to_vector(op.getOutputs(), [&](Value init) {
      return b.splat(b.emit<arith::ConstantOp>(getInitialValue(init)), lanes);
    });
    int64_t whole = length / kSquare * kSquare;
    state =
        b.loop(0, whole, kSquare, state, [&](const Index &column, Values next) {
          return reduceColumns(row, column, kSquare, std::move(next));
        });
    if (whole != length)
      state = reduceColumns(row, whole, length - whole, state);
    hooks.storeLanes(b, kernel.getOutput(), row,
                     state[used.front().getResultNumber()], 0, lanes);
  });
  kernel.finish(library,
                {llvm::formatv("row reduction {0}x{1}", rows, length), 0,
                 static_cast<double>(5 * ceilDiv(rows, lanes) * length)});
}

//===----------------------------------------------------------------------===//
// Transposes
//===----------------------------------------------------------------------===//

namespace {
struct Dimension {
  int64_t size, inputStride, outputStride;
};
} // namespace

/// The result's dimensions, without those of size 1, and joined where they
/// follow each other in the input too.
static SmallVector<Dimension> getDimensions(linalg::TransposeOp op) {
  ArrayRef<int64_t> shape = op.getInit().getType().getShape();
  SmallVector<int64_t> inputStrides =
      computeStrides(op.getInput().getType().getShape());
  SmallVector<Dimension> dimensions;
  for (auto [size, source, stride] :
       llvm::zip_equal(shape, op.getPermutation(), computeStrides(shape))) {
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

void tuned::convertTranspose(linalg::TransposeOp op, const TargetHooks &hooks,
                             KernelLibrary &library) {
  if (!op.hasPureTensorSemantics() || !isWorthAKernel(op.getInput()))
    return;
  SmallVector<Dimension> outer = getDimensions(op);
  Dimension across = outer.pop_back_val();
  auto *found =
      llvm::find_if(outer, [](Dimension d) { return d.inputStride == 1; });
  if (found == outer.end())
    return;
  Dimension along = *found;
  outer.erase(found);
  int64_t size =
      kBlockBytes / getElementBytes(getElementTypeOrSelf(op.getInput()));
  // Several squares side by side fill a register.
  int64_t width =
      std::min(size * hooks.getMachine().getVectorBytes() / kBlockBytes,
               static_cast<int64_t>(llvm::bit_floor<uint64_t>(across.size)));
  if (along.size < size || width < size)
    return;

  SmallVector<int64_t> counts =
      llvm::map_to_vector(outer, [](Dimension d) { return d.size; });
  counts.push_back(ceilDiv(across.size, width));
  Kernel kernel(op->getResult(0), hooks);
  kernel.setReadsExactly();
  VectorBuilder &b = kernel.getBuilder();
  Array input = kernel.addInput(op.getInput());
  auto [begin, end] = kernel.defineTasks(llvm::product_of(counts));
  b.loop(begin, end, 1, [&](const Index &task) {
    SmallVector<Index> at = b.delinearize(task, counts);
    Index to = b.placePiece(at.back(), width, across.size),
          from = to * across.inputStride;
    for (auto [dimension, position] : llvm::zip(outer, at)) {
      from = from + position * dimension.inputStride;
      to = to + position * dimension.outputStride;
    }
    b.loop(0, ceilDiv(along.size, size), 1, [&](const Index &piece) {
      Index first = b.placePiece(piece, size, along.size);
      Values rows;
      for (int64_t row = 0; row < size; ++row) {
        Values parts;
        for (int64_t i = row; i < width; i += size)
          parts.push_back(
              b.load(input, from + first + i * across.inputStride, size));
        rows.push_back(b.concat(parts));
      }
      rows = transposeSquares(b, rows);
      for (int64_t row = 0; row < size; ++row)
        b.store(kernel.getOutput(), to + (first + row) * along.outputStride,
                rows[row]);
    });
  });
  int64_t elements = op.getInput().getType().getNumElements();
  kernel.finish(
      library, {llvm::formatv("transpose {0}x{1}", across.size, along.size), 0,
                2 * static_cast<double>(elements) / static_cast<double>(size)});
}
