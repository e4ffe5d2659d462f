//===- Launch.cpp - Builds launches and their loops -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Launch.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::to_gpu;

static constexpr int64_t kThreadsPerBlock = 128;

SmallVector<Scalar> to_gpu::delinearize(Scalar position, Scalars extents) {
  Scalar zero = Scalar(0).to(kIndex);
  SmallVector<Scalar> indices(extents.size(), zero);
  position = position.to(kIndex);
  for (size_t i = extents.size(); i-- > 0;) {
    if (extents[i].is(1))
      continue;
    Scalar outer = i == 0 ? zero : position / extents[i];
    indices[i] = position - outer * extents[i];
    position = outer;
  }
  return indices;
}

Values LaunchBuilder::toValues(Scalars indices) {
  return llvm::map_to_vector(indices, [&](Scalar index) {
    return index.to(kIndex).materialize(*this);
  });
}

void LaunchBuilder::launch(Scalar blocks, int64_t threads, TypeRange shared,
                           function_ref<void(gpu::LaunchOp)> body) {
  Values sizes = toValues({blocks, threads, 1});
  auto op = gpu::LaunchOp::create(*this, sizes[0], sizes[2], sizes[2], sizes[1],
                                  sizes[2], sizes[2], Value(), Type(),
                                  ValueRange(), shared);
  InsertionGuard guard(*this);
  setInsertionPointToStart(&op.getBody().front());
  body(op);
  gpu::TerminatorOp::create(*this);
}

void LaunchBuilder::launchForEach(Scalars extents,
                                  function_ref<void(Scalars)> body) {
  Scalar count = Scalar(1).to(kIndex);
  for (Scalar extent : extents)
    count = count * extent;
  if (count.is(0))
    return;
  int64_t threads = count.isConstant()
                        ? std::min(count.getInt(), kThreadsPerBlock)
                        : kThreadsPerBlock;
  // A grid may not be empty.
  launch(maximum((count + (threads - 1)) / threads, 1), threads, {},
         [&](gpu::LaunchOp op) {
           Scalar position =
               wrap(op.getBlockIds().x) * threads + wrap(op.getThreadIds().x);
           when(position < count,
                [&] { body(delinearize(position, extents)); });
         });
}

void LaunchBuilder::when(Scalar condition, function_ref<void()> body) {
  auto op = scf::IfOp::create(*this, condition.materialize(*this),
                              /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPoint(op.thenYield());
  body();
}

Values LaunchBuilder::loop(Scalars extents, const Values &values,
                           function_ref<Values(Scalars, Values)> body) {
  if (extents.empty())
    return body({}, values);
  auto goOn = [&](Scalar first, const Values &carried) {
    return loop(extents.drop_front(), carried, [&](Scalars rest, Values inner) {
      SmallVector<Scalar> indices{first};
      llvm::append_range(indices, rest);
      return body(indices, std::move(inner));
    });
  };
  if (extents.front().is(1))
    return goOn(Scalar(0).to(kIndex), values);
  Values bounds = toValues({0, extents.front(), 1});
  return scf::ForOp::create(
             *this, bounds[0], bounds[1], bounds[2], values,
             [&](OpBuilder &nested, Location, Value index, ValueRange carried) {
               InsertionGuard guard(*this);
               restoreInsertionPoint(nested.saveInsertionPoint());
               scf::YieldOp::create(*this, goOn(wrap(index), carried));
             })
      .getResults();
}

Values LaunchBuilder::locate(OpOperand &operand, ValueRange point) {
  AffineMap map = cast<linalg::LinalgOp>(operand.getOwner())
                      .getMatchingIndexingMap(&operand);
  return llvm::map_to_vector(map.getResults(), [&](AffineExpr index) {
    return affine::expandAffineExpr(*this, getLoc(), index, point, {});
  });
}

Values LaunchBuilder::computePoint(linalg::LinalgOp op, ValueRange point,
                                   ValueRange elements, IRMapping captures) {
  Block &body = *op.getBlock();
  captures.map(body.getArguments(), elements);
  SmallVector<Operation *> stale;
  for (Operation &original : body.without_terminator())
    clone(original, captures)->walk([&](Operation *copy) {
      if (isa<linalg::IndexOp, tensor::ExtractOp>(copy))
        stale.push_back(copy);
    });
  // A user of the results sees them through the replacements below.
  Operation *yield = clone(*body.getTerminator(), captures);
  for (Operation *copy : stale) {
    IRRewriter rewriter(copy);
    if (auto index = dyn_cast<linalg::IndexOp>(copy))
      rewriter.replaceOp(copy, point[index.getDim()]);
    else if (isa<MemRefType>(copy->getOperand(0).getType()))
      rewriter.replaceOpWithNewOp<memref::LoadOp>(
          copy, copy->getOperand(0), copy->getOperands().drop_front());
  }
  Values results = yield->getOperands();
  yield->erase();
  return results;
}
