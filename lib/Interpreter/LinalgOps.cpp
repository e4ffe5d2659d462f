//===- LinalgOps.cpp - Structured ops -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ScalarProgram.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::interpreter;

using linalg::LinalgOp;

namespace {
/// An operand, and how the loops walk over it.
struct Access {
  /// The index of the element that `position` reads.
  int64_t locate(ArrayRef<int64_t> position) const;

  TensorData data;
  AffineMap map;
  /// Holds unless the map divides.
  std::optional<View> view = std::nullopt;
  /// The body's argument for this operand, if it is used.
  BlockArgument argument = {};
  Bits mask = 0;
};

struct LoopNest {
  Shape sizes;
  /// Inputs, then results.
  SmallVector<Access, 4> accesses;
};
} // namespace

static int64_t evaluateIndex(AffineExpr expr, ArrayRef<int64_t> position) {
  return evaluateAffine(expr, position, position.size()).value_or(-1);
}

int64_t Access::locate(ArrayRef<int64_t> position) const {
  if (view)
    return view->locate(position);
  int64_t index = 0;
  for (auto [expr, size] : llvm::zip(map.getResults(), data.getShape()))
    index = index * size + evaluateIndex(expr, position);
  return index;
}

static bool isLinear(AffineExpr expr) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  return !binary ||
         (llvm::is_contained({AffineExprKind::Add, AffineExprKind::Mul},
                             expr.getKind()) &&
          isLinear(binary.getLHS()) && isLinear(binary.getRHS()));
}

/// Checks that the loops stay inside the operand, and finds its view.
static LogicalResult resolve(Access &access, ArrayRef<int64_t> sizes) {
  ArrayRef<AffineExpr> exprs = access.map.getResults();
  ArrayRef<int64_t> shape = access.data.getShape();
  auto isInside = [&](size_t axis, ArrayRef<int64_t> position) {
    int64_t index = evaluateIndex(exprs[axis], position);
    return index >= 0 && index < shape[axis];
  };
  if (!llvm::all_of(exprs, isLinear))
    return tryEachPosition(sizes, [&](ArrayRef<int64_t> position) {
      return success(llvm::all_of(llvm::seq(exprs.size()), [&](size_t axis) {
        return isInside(axis, position);
      }));
    });

  View view{0, Shape(sizes.size(), 0)};
  View dense = View::dense(shape);
  for (auto [axis, stride] : llvm::enumerate(dense.strides)) {
    Shape unit(sizes.size(), 0);
    Shape lowest = unit;
    Shape highest = unit;
    int64_t origin = evaluateIndex(exprs[axis], unit);
    view.offset += origin * stride;
    for (size_t loop = 0; loop < sizes.size(); ++loop) {
      unit[loop] = 1;
      int64_t slope = evaluateIndex(exprs[axis], unit) - origin;
      unit[loop] = 0;
      view.strides[loop] += slope * stride;
      (slope < 0 ? lowest : highest)[loop] = sizes[loop] - 1;
    }
    if (!isInside(axis, lowest) || !isInside(axis, highest))
      return failure();
  }
  access.view = std::move(view);
  return success();
}

/// Whether `evaluate` was given an input that has another shape than its type.
static bool hasReshapedInput(LinalgOp op, const Frame &frame) {
  return llvm::any_of(op.getDpsInputs(), [&](Value input) {
    auto type = dyn_cast<ShapedType>(input.getType());
    return type && failed(verifyCompatibleShape(type.getShape(),
                                                frame.get(input).getShape()));
  });
}

/// One loop over the elements of an elementwise op, whatever its maps say.
static FailureOr<LoopNest> buildFlatLoop(LinalgOp op, const Frame &frame) {
  if (!isElementwiseGeneric(op))
    return frame.emitError(op) << "got an operand of the wrong shape";
  FailureOr<Shape> shape = getCommonShape(op, op.getDpsInputs(), frame);
  if (failed(shape))
    return failure();
  FailureOr<TensorData> result = frame.allocate(op->getResult(0), *shape);
  if (failed(result))
    return failure();
  LoopNest nest{{result->size()}, {}};
  Tensors operands = frame.get(op.getDpsInputs());
  operands.push_back(*result);
  for (const TensorData &data : operands)
    nest.accesses.push_back({data, {}, View{0, {data.size() == 1 ? 0 : 1}}});
  return nest;
}

static FailureOr<LoopNest> buildLoops(LinalgOp op, const Frame &frame) {
  LoopNest nest{Shape(op.getNumLoops(), ShapedType::kDynamic), {}};
  for (auto [operand, map] :
       llvm::zip(op->getOpOperands(), op.getIndexingMapsArray())) {
    TensorData data = frame.get(operand.get());
    if (data.getShape().size() != map.getNumResults())
      return frame.emitError(op) << "got an operand of the wrong rank";
    for (auto [expr, size] : llvm::zip(map.getResults(), data.getShape())) {
      auto loop = dyn_cast<AffineDimExpr>(expr);
      if (!loop)
        continue;
      int64_t &known = nest.sizes[loop.getPosition()];
      if (ShapedType::isStatic(known) && known != size)
        return frame.emitError(op)
               << "got sizes " << known << " and " << size << " for one loop";
      known = size;
    }
    nest.accesses.push_back(
        {op.isDpsInit(&operand) ? duplicate(data) : data, map});
  }
  if (!llvm::is_contained(nest.sizes, 0))
    for (Access &access : nest.accesses)
      if (failed(resolve(access, nest.sizes)))
        return frame.emitError(op) << "reaches outside an operand";
  return nest;
}

/// Runs a transpose, broadcast, fill or copy without its body.
static bool tryCopy(LinalgOp op, LoopNest &nest) {
  Block *body = op.getBlock();
  if (op->getNumResults() != 1 || !llvm::hasSingleElement(*body))
    return false;
  Value yielded = body->getTerminator()->getOperand(0);
  Access &target = nest.accesses.back();
  for (const Access &source : ArrayRef(nest.accesses).drop_back()) {
    if (source.argument == yielded && source.view && target.view) {
      copyElements(nest.sizes, source.data, *source.view, target.data,
                   *target.view);
      return true;
    }
  }
  return false;
}

static LogicalResult runLoops(LinalgOp op, LoopNest &nest, Frame &frame) {
  ScalarProgram program(*op.getBlock(), frame);
  MutableArrayRef<Access> results =
      MutableArrayRef(nest.accesses).take_back(op->getNumResults());
  return tryEachPosition(nest.sizes, [&](ArrayRef<int64_t> position) {
    for (const Access &access : nest.accesses)
      if (access.argument)
        program.setArgument(
            access.argument.getArgNumber(),
            readBits(access.data, access.locate(position), access.mask));
    if (failed(program.run(position)))
      return failure();
    for (unsigned i = 0; i < results.size(); ++i)
      writeBits(results[i].data, results[i].locate(position),
                program.getResult(i));
    return success();
  });
}

LogicalResult interpreter::executeLinalgOp(Operation *operation, Frame &frame) {
  // The ScalarProgram around it has set the value, unless that is being folded.
  if (auto index = dyn_cast<linalg::IndexOp>(operation))
    return success(bool(frame.get(index.getResult())));
  auto op = dyn_cast<LinalgOp>(operation);
  if (!op || !op.hasPureTensorSemantics())
    return frame.emitUnsupported(operation);
  FailureOr<LoopNest> nest = hasReshapedInput(op, frame)
                                 ? buildFlatLoop(op, frame)
                                 : buildLoops(op, frame);
  if (failed(nest))
    return failure();
  for (auto [access, argument] :
       llvm::zip(nest->accesses, op.getBlock()->getArguments())) {
    access.argument = argument.use_empty() ? BlockArgument() : argument;
    access.mask = getMask(argument.getType());
  }
  if (!tryCopy(op, *nest) && failed(runLoops(op, *nest, frame)))
    return failure();
  for (auto [result, access] :
       llvm::zip(op->getResults(),
                 ArrayRef(nest->accesses).take_back(op->getNumResults())))
    frame.set(result, access.data);
  return success();
}
