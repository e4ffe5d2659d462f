//===- Cheapen.cpp - Affine forms of 8-bit ops ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Dialect/QNN/Transforms/Fusion/Passes.h"

#include "QNN/Dialect/QNN/IR/QNN.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "QNN/Interpreter/Interpreter.h"
#include "QNN/Support/AffineFit.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::qnn {
#define GEN_PASS_DEF_QNNCHEAPENPASS
#include "QNN/Dialect/QNN/Transforms/Fusion/Passes.h.inc"
} // namespace mlir::qnn

using namespace mlir;
using namespace mlir::qnn;

/// Smaller tensors do not repay the search.
static constexpr int64_t kFewestElements = 256;

static bool isByteTensor(Value value) {
  return getElementTypeOrSelf(value).isInteger(8);
}

/// The results of `op` for all values of its first `count` operands, the last
/// of which changes fastest. The other operands are per-tensor constants.
static FailureOr<TensorData> tabulate(Operation *op, unsigned count) {
  int64_t size = int64_t{1} << (8 * count);
  Block block;
  OpBuilder builder(op->getContext());
  builder.setInsertionPointToStart(&block);
  Operation *copy = builder.clone(*op);
  copy->getResult(0).setType(getTensorType(op->getResult(0)).clone(size));
  builder.setInsertionPoint(copy);

  DenseMap<Value, TensorData> known;
  for (unsigned i = 0; i < count; ++i) {
    RankedTensorType type = getTensorType(op->getOperand(i)).clone(size);
    int64_t least = getIntegerRange(type.getElementType()).first;
    TensorData values = TensorData::zeros(type);
    for (int64_t j = 0; j < size; ++j)
      values.setInt(j, least + (j >> (8 * (count - 1 - i)) & 255));
    copy->setOperand(i, block.addArgument(type, op->getLoc()));
    known[copy->getOperand(i)] = values;
  }
  return evaluate(copy->getResult(0), known);
}

static Value emitForm(OpBuilder &builder, Location loc, const AffineForm &form,
                      ValueRange elements, ValueRange tensors) {
  ImplicitLocOpBuilder b(loc, builder);
  auto number = [&](int64_t value) -> Value {
    return arith::ConstantOp::create(
        b, b.getI32IntegerAttr(static_cast<int32_t>(value)));
  };
  auto accumulate = [&](Value sum, ArrayRef<int32_t> factors) {
    for (auto [element, tensor, factor] :
         llvm::zip(elements, tensors, factors)) {
      Value wide =
          getElementTypeOrSelf(tensor).isUnsignedInteger()
              ? Value(arith::ExtUIOp::create(b, b.getI32Type(), element))
              : Value(arith::ExtSIOp::create(b, b.getI32Type(), element));
      sum = arith::AddIOp::create(
          b, sum, arith::MulIOp::create(b, wide, number(factor)));
    }
    return sum;
  };
  Value sum = number(form.offset);
  if (form.fineShift != 0) {
    Value fine = accumulate(number(form.fineOffset), form.fineFactors);
    sum = arith::AddIOp::create(
        b, sum, arith::ShRSIOp::create(b, fine, number(form.fineShift)));
  }
  return arith::ShRSIOp::create(b, accumulate(sum, form.factors),
                                number(form.shift));
}

/// `slopes` are about the steps of the result for one step of each input.
static LogicalResult cheapen(Operation *op, ArrayRef<double> slopes,
                             PatternRewriter &rewriter) {
  ValueRange inputs = op->getOperands().take_front(slopes.size());
  RankedTensorType type = getTensorType(op->getResult(0));
  if (!llvm::all_of(inputs, isByteTensor) || !isByteTensor(op->getResult(0)) ||
      (type.hasStaticShape() && type.getNumElements() < kFewestElements))
    return failure();
  for (Value parameter : op->getOperands().drop_front(slopes.size())) {
    std::optional<TensorData> data = matchConstant(parameter);
    if (!data || data->size() != 1)
      return failure();
  }
  FailureOr<TensorData> table = tabulate(op, slopes.size());
  if (failed(table))
    return failure();

  ByteFunction function;
  for (int64_t i = 0; i < table->size(); ++i)
    function.results.push_back(static_cast<int16_t>(table->getInt(i)));
  function.leastResult = getIntegerRange(type.getElementType()).first;
  for (auto [input, slope] : llvm::zip_equal(inputs, slopes))
    function.inputs.push_back(
        {getIntegerRange(getElementTypeOrSelf(input)).first, slope});
  std::optional<AffineForm> form = fitAffineForm(function);
  if (!form)
    return failure();

  Value wide = createElementwise(
      rewriter, op->getLoc(), rewriter.getI32Type(),
      llvm::to_vector_of<ElementwiseInput>(inputs),
      [&](OpBuilder &builder, Location loc, ValueRange elements) {
        return emitForm(builder, loc, *form, elements, inputs);
      });
  rewriter.replaceOpWithNewOp<NarrowOp>(op, type, wide, Value(), -1);
  return success();
}

static double getScale(Value scale) {
  return scale ? matchUniformFloat(scale).value_or(1) : 1;
}

template <typename OpTy>
static LogicalResult cheapenSum(OpTy op, PatternRewriter &rewriter) {
  double sign = std::is_same_v<OpTy, SubOp> ? -1 : 1;
  double output = getScale(op.getOutputScale());
  return cheapen(op,
                 {getScale(op.getLhsScale()) / output,
                  sign * getScale(op.getRhsScale()) / output},
                 rewriter);
}

static LogicalResult cheapenRequantize(RequantizeOp op,
                                       PatternRewriter &rewriter) {
  return cheapen(op,
                 getScale(op.getInputScale()) * getScale(op.getWeightScale()) /
                     getScale(op.getOutputScale()),
                 rewriter);
}

void qnn::populateCheapenPatterns(RewritePatternSet &patterns) {
  patterns.add(cheapenSum<AddOp>);
  patterns.add(cheapenSum<SubOp>);
  patterns.add(cheapenRequantize);
}

namespace {
struct QNNCheapenPass : qnn::impl::QNNCheapenPassBase<QNNCheapenPass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateCheapenPatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace
