//===- RowReduction.cpp - Reductions of the last dimension ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RowReduction.h"

#include "Builder/ScalarBody.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

using Values = VectorBuilder::Values;

/// Smaller tensors are not worth the time to compile a kernel.
static constexpr int64_t kFewestElements = 2048;
static constexpr int64_t kCyclesPerColumn = 5;

llvm::Error tuned::checkTransposable(Value tensor, const Layer &layer) {
  RankedTensorType type = getTensorType(tensor);
  Type element = type.getElementType();
  if (!layer.hooks.getMachine().hasUnalignedScalars)
    return refuse("this target cannot load small pieces from any address");
  Sizes sizes = layer.sizes.get(tensor);
  if (!sizes.isBounded() ||
      multiplySizes(sizes.getGreatest()) < kFewestElements)
    return refuse("its shape is unbounded, or has under " +
                  Twine(kFewestElements) + " elements");
  if (!element.isF32() && !element.isInteger(8) && !element.isInteger(16) &&
      !element.isInteger(32))
    return refuse("its elements are not f32 or integers of 8 to 32 bits");
  return llvm::Error::success();
}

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

llvm::Expected<RowReduction> RowReduction::describe(Operation *any,
                                                    const Layer &layer) {
  auto op = dyn_cast<linalg::GenericOp>(any);
  if (!op || !isRowReduction(op))
    return refuse("it is no plain reduction of one tensor's last dimension");
  if (llvm::Error error = checkTransposable(op.getInputs()[0], layer))
    return error;
  OpResult result = *llvm::find_if(
      op->getResults(), [](Value value) { return !value.use_empty(); });
  Type type = getElementTypeOrSelf(result);
  Size length = layer.sizes.get(op.getInputs()[0]).back();
  Size rows = layer.sizes.get(result).getProduct();
  int64_t lanes = layer.hooks.getMachine().lanes;
  if (rows.getGreatest() < lanes)
    return refuse("it reduces fewer rows than a register has lanes");
  if (!type.isIntOrFloat() || type.getIntOrFloatBitWidth() % 8 != 0)
    return refuse("its elements are not whole bytes");
  return RowReduction{op, result, rows, length,
                      real(rows.ceilDiv(lanes) * length * kCyclesPerColumn)};
}

void RowReduction::emit(Kernel &kernel, const Index &row) const {
  VectorBuilder &b = kernel.getBuilder();
  int64_t lanes = kernel.getMachine().lanes;
  Source input = kernel.addSource(op->getOperand(0), length);
  // Lanes for which there is no row repeat the last.
  SmallVector<Index> rowStarts;
  for (int64_t lane = 0; lane < lanes; ++lane)
    rowStarts.push_back(input.locate(
        rows.getLeast() >= lanes ? row + lane : b.min(row + lane, rows - 1)));
  Values state =
      llvm::map_to_vector(op->getOperands().drop_front(), [&](Value init) {
        return b.splat(b.emit<arith::ConstantOp>(getInitialValue(init)), lanes);
      });
  auto reduceRange = [&](const Size &begin, const Size &end, int64_t count) {
    state =
        b.loop(begin, end, count, state, [&](const Index &column, Values next) {
          Values pieces = b.loadColumns(input.array, rowStarts, column);
          for (int64_t i = 0; i < count; ++i) {
            next.insert(next.begin(), pieces[i]);
            next = emitBodyOnVectors(b, op, next, lanes, nullptr, column + i);
          }
          return next;
        });
  };
  int64_t square =
      VectorBuilder::kColumns * 4 / getElementBytes(input.array.element);
  Size whole = length.floorDiv(square) * square;
  reduceRange(0, whole, square);
  reduceRange(whole, length, (length - whole).asConstant().value_or(1));
  kernel.storeResults(row, state[result.getResultNumber()], 0, lanes,
                      getLimit(row, lanes, rows));
}
