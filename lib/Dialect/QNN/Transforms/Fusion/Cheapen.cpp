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

using ZeroPoints = std::optional<std::array<int64_t, 2>>;

static Value emitForm(OpBuilder &builder, Location loc, const AffineForm &form,
                      ValueRange elements, ValueRange tensors,
                      ZeroPoints productZeroPoints) {
  ImplicitLocOpBuilder b(loc, builder);
  auto number = [&](int64_t value) -> Value {
    return arith::ConstantOp::create(
        b, b.getI32IntegerAttr(static_cast<int32_t>(value)));
  };
  SmallVector<Value> terms;
  for (auto [element, tensor] : llvm::zip(elements, tensors))
    terms.push_back(
        getElementTypeOrSelf(tensor).isUnsignedInteger()
            ? Value(arith::ExtUIOp::create(b, b.getI32Type(), element))
            : Value(arith::ExtSIOp::create(b, b.getI32Type(), element)));
  if (productZeroPoints) {
    for (auto [term, zeroPoint] : llvm::zip(terms, *productZeroPoints))
      term = arith::SubIOp::create(b, term, number(zeroPoint));
    terms = {arith::MulIOp::create(b, terms[0], terms[1])};
  }
  auto accumulate = [&](Value sum, ArrayRef<int32_t> factors) {
    for (auto [term, factor] : llvm::zip(terms, factors))
      sum = arith::AddIOp::create(
          b, sum, arith::MulIOp::create(b, term, number(factor)));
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

/// Whether it maps the whole range of a byte onto that of the other sign.
static bool onlyChangesSign(const ByteFunction &function) {
  return function.inputs.size() == 1 &&
         function.inputs[0].least != function.leastResult &&
         llvm::equal(function.results, llvm::seq(function.leastResult,
                                                 function.leastResult + 256));
}

static Value flipSign(OpBuilder &builder, Location loc, Value input,
                      RankedTensorType type) {
  Value flipped = createElementwise(
      builder, loc, builder.getI8Type(), {input},
      [](OpBuilder &body, Location at, ValueRange elements) -> Value {
        return arith::XOrIOp::create(
            body, at, elements[0],
            arith::ConstantIntOp::create(body, at, INT8_MIN, 8));
      });
  return createBitcast(builder, loc, flipped, type.getElementType());
}

/// `slopes` are about the steps of the result for one step of each input.
static LogicalResult cheapen(Operation *op, ArrayRef<double> slopes,
                             PatternRewriter &rewriter,
                             ZeroPoints productZeroPoints = std::nullopt) {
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
  if (onlyChangesSign(function)) {
    rewriter.replaceOp(op, flipSign(rewriter, op->getLoc(), inputs[0], type));
    return success();
  }
  std::optional<AffineForm> form =
      productZeroPoints ? fitProductForm(function, *productZeroPoints)
                        : fitAffineForm(function);
  if (!form)
    return failure();

  Value wide = createElementwise(
      rewriter, op->getLoc(), rewriter.getI32Type(),
      llvm::to_vector_of<ElementwiseInput>(inputs),
      [&](OpBuilder &builder, Location loc, ValueRange elements) {
        return emitForm(builder, loc, *form, elements, inputs,
                        productZeroPoints);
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

/// The other conventions multiply in integers already.
static LogicalResult cheapenProduct(MulOp op, PatternRewriter &rewriter) {
  std::optional<int64_t> lhs = matchUniformInt(op.getLhsZeroPoint());
  std::optional<int64_t> rhs = matchUniformInt(op.getRhsZeroPoint());
  if (op.getConvention() != Convention::ONNX || !lhs || !rhs)
    return failure();
  double slope = getScale(op.getLhsScale()) * getScale(op.getRhsScale()) /
                 getScale(op.getOutputScale());
  return cheapen(op, {slope, slope}, rewriter, std::array{*lhs, *rhs});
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
  using Base::Base;

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateCheapenPatterns(patterns);
    if (avoidFloats)
      patterns.add(cheapenProduct);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace
