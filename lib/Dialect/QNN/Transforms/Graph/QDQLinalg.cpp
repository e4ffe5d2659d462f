//===- QDQLinalg.cpp - Named linalg contractions in QDQ form --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A host compiler hands over linalg ops. Those with dequantized operands become
// float qnn contractions here, which the other patterns then fold.

#include "QDQ.h"
#include "QNN/Dialect/QNN/IR/TensorData.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::qnn;

static LogicalResult checkOperands(linalg::LinalgOp op,
                                   PatternRewriter &rewriter) {
  if (!op.hasPureTensorSemantics() ||
      !getElementTypeOrSelf(op->getResult(0)).isF32())
    return failure();
  if (!matchDequantized(op->getOperand(0)) ||
      !op->getOperand(1).getDefiningOp<DequantizeOp>())
    return rewriter.notifyMatchFailure(op, "an operand is not dequantized");
  return success();
}

static bool isZeroTensor(Value value) {
  auto fill = value.getDefiningOp<linalg::FillOp>();
  return matchPattern(fill ? fill.value() : value, m_AnyZeroFloat());
}

/// Replaces `op` by `product` plus the value that `op` accumulates into.
static LogicalResult replaceWithSum(linalg::LinalgOp op, Value product,
                                    PatternRewriter &rewriter) {
  Value init = op.getDpsInits().front();
  if (isZeroTensor(init)) {
    rewriter.replaceOp(op, product);
    return success();
  }
  auto broadcast = init.getDefiningOp<linalg::BroadcastOp>();
  if (broadcast && getTensorType(broadcast.getInput()).getRank() == 1) {
    int64_t axis = 0;
    while (llvm::is_contained(broadcast.getDimensions(), axis))
      ++axis;
    rewriter.replaceOpWithNewOp<BiasAddOp>(op, product.getType(), product,
                                           broadcast.getInput(), axis);
    return success();
  }
  rewriter.replaceOp(
      op, createElementwise(rewriter, op.getLoc(), rewriter.getF32Type(),
                            {product, init},
                            [](OpBuilder &b, Location loc, ValueRange x) {
                              return arith::AddFOp::create(b, loc, x[0], x[1]);
                            }));
  return success();
}

template <typename MatmulOp>
static LogicalResult raiseMatmul(MatmulOp op, PatternRewriter &rewriter) {
  if (failed(checkOperands(op, rewriter)))
    return failure();
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  SmallVector<AffineMap> usual =
      MatmulOp::getDefaultIndexingMaps(op.getContext());
  bool isDense =
      usual[1].getNumResults() == 2 && maps[1] == usual[1].getSubMap({1, 0});
  if (maps[0] != usual[0] || maps[2] != usual[2] ||
      (maps[1] != usual[1] && !isDense))
    return rewriter.notifyMatchFailure(op, "its indexing maps are unusual");
  auto create = [&](auto kind) -> Value {
    return decltype(kind)::create(rewriter, op.getLoc(), op.getType(0),
                                  op.getOperand(0), op.getOperand(1), Value(),
                                  Value());
  };
  return replaceWithSum(
      op, isDense ? create(DenseOp()) : create(BatchMatMulOp()), rewriter);
}

namespace {

template <typename NamedOp>
struct RaiseConvolution : OpRewritePattern<NamedOp> {
  /// A `kernelLayout` without I belongs to a depthwise convolution.
  RaiseConvolution(MLIRContext *context, StringRef layout,
                   StringRef kernelLayout)
      : OpRewritePattern<NamedOp>(context), layout(layout),
        kernelLayout(kernelLayout) {}

  LogicalResult matchAndRewrite(NamedOp op,
                                PatternRewriter &rewriter) const override;

  StringRef layout;
  StringRef kernelLayout;
};

} // namespace

template <typename NamedOp>
LogicalResult
RaiseConvolution<NamedOp>::matchAndRewrite(NamedOp op,
                                           PatternRewriter &rewriter) const {
  if (failed(checkOperands(op, rewriter)))
    return failure();
  Value weights = op.getOperand(1);
  RankedTensorType kernel = getTensorType(weights);
  if (!kernel.hasStaticShape())
    return rewriter.notifyMatchFailure(op, "its kernel has a dynamic shape");
  SmallVector<int64_t> strides(op.getStrides().template getValues<int64_t>());
  SmallVector<int64_t> dilations(
      op.getDilations().template getValues<int64_t>());
  // Linalg lets a result be smaller than its input allows.
  for (size_t i : {0, 1}) {
    size_t axis = layout.find('H') + i;
    int64_t in = getTensorType(op.getOperand(0)).getDimSize(axis);
    int64_t out = getTensorType(op.getResult(0)).getDimSize(axis);
    int64_t taps = kernel.getDimSize(kernelLayout.find('H') + i);
    if (ShapedType::isStatic(in) && ShapedType::isStatic(out) &&
        out != (in - (taps - 1) * dilations[i] - 1) / strides[i] + 1)
      return rewriter.notifyMatchFailure(op, "it leaves out part of its input");
  }

  std::string fullLayout = kernelLayout.str();
  int64_t groups = 1;
  if (!kernelLayout.contains('I')) {
    groups = kernel.getDimSize(kernelLayout.find('O'));
    SmallVector<int64_t> shape(kernel.getShape());
    shape.push_back(1);
    fullLayout += 'I';
    weights = createReshape(rewriter, op.getLoc(), weights, shape);
  }
  Value product = Conv2DOp::create(
      rewriter, op.getLoc(), op.getType(0), op.getOperand(0), weights, Value(),
      Value(), strides, dilations, ArrayRef<int64_t>{0, 0, 0, 0}, groups,
      layout, fullLayout);
  return replaceWithSum(op, product, rewriter);
}

void qnn::populateQDQLinalgPatterns(RewritePatternSet &patterns) {
  MLIRContext *context = patterns.getContext();
  patterns.add(raiseMatmul<linalg::MatmulOp>);
  patterns.add(raiseMatmul<linalg::BatchMatmulOp>);
  patterns.add<RaiseConvolution<linalg::Conv2DNhwcHwcfOp>>(context, "NHWC",
                                                           "HWIO");
  patterns.add<RaiseConvolution<linalg::Conv2DNhwcFhwcOp>>(context, "NHWC",
                                                           "OHWI");
  patterns.add<RaiseConvolution<linalg::Conv2DNchwFchwOp>>(context, "NCHW",
                                                           "OIHW");
  patterns.add<RaiseConvolution<linalg::DepthwiseConv2DNhwcHwcOp>>(
      context, "NHWC", "HWO");
  patterns.add<RaiseConvolution<linalg::DepthwiseConv2DNchwChwOp>>(
      context, "NCHW", "OHW");
}
