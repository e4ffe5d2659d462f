//===- TosaToQNN.cpp - The bridge from TOSA -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Conversion/TosaToQNN/Passes.h"

#include "QNN/Dialect/QNN/Emit/TensorBuilder.h"
#include "QNN/Dialect/QNN/IR/QNN.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::qnn {
#define GEN_PASS_DEF_CONVERTTOSATOQNNPASS
#include "QNN/Conversion/TosaToQNN/Passes.h.inc"
} // namespace mlir::qnn

using namespace mlir;
using namespace mlir::qnn;

static bool isCandidate(Operation *op) {
  return isa<tosa::Conv2DOp, tosa::DepthwiseConv2DOp, tosa::TransposeConv2DOp,
             tosa::MatMulOp, tosa::RescaleOp, tosa::ClampOp, tosa::TableOp,
             tosa::MaxPool2dOp, tosa::AvgPool2dOp>(op) &&
         !isa<FloatType>(getElementTypeOrSelf(op->getOperand(0)));
}

static StringRef findTypeObstacle(Type type) {
  if (!isa<RankedTensorType>(type))
    return "a tensor has no rank";
  auto integer = dyn_cast<IntegerType>(getElementTypeOrSelf(type));
  if (!integer)
    return "it has quantized types; run --convert-quant-to-qnn first";
  if (!llvm::is_contained({4, 8, 16, 32}, integer.getWidth()) ||
      integer.isSigned() || integer.isUnsignedInteger(32))
    return "qnn has no such integer type (48 bits, for one)";
  return {};
}

static bool isQuantized(Value tensor) {
  return getElementType(tensor).isInteger(8) ||
         getElementType(tensor).isInteger(16);
}

/// Why a candidate cannot be converted, or nothing.
static StringRef findObstacle(Operation *op) {
  for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
    if (StringRef obstacle = findTypeObstacle(value.getType());
        !obstacle.empty())
      return obstacle;
  if (!isa<tosa::RescaleOp, tosa::ClampOp>(op) &&
      !isQuantized(op->getOperand(0)))
    return "its input has neither 8 nor 16 bits";
  auto when = [](bool condition, StringRef text) {
    return condition ? text : StringRef();
  };
  return TypeSwitch<Operation *, StringRef>(op)
      .Case([&](tosa::DepthwiseConv2DOp conv) {
        return when(getTensorType(conv.getWeight()).isDynamicDim(2),
                    "its number of channels is dynamic");
      })
      .Case([&](tosa::TransposeConv2DOp conv) {
        return when(conv.getOutPad()[0] > 0 || conv.getOutPad()[2] > 0,
                    "it pads the front of its result");
      })
      .Case([&](tosa::RescaleOp rescale) {
        if (rescale.getRoundingMode() == tosa::RoundingMode::INEXACT_ROUND)
          return StringRef("INEXACT_ROUND does not define its bits");
        return when(
            (rescale.getInputUnsigned() && !isQuantized(rescale.getInput())) ||
                (rescale.getOutputUnsigned() && !isQuantized(rescale)),
            "its unsigned tensor has neither 8 nor 16 bits");
      })
      .Case([&](tosa::TableOp table) {
        if (!getElementType(table.getInput1()).isSignlessInteger(8))
          return StringRef("a 16-bit table interpolates");
        return when(getTensorType(table.getTable()).getDimSize(0) != 256,
                    "its table does not have 256 entries");
      })
      .Case([&](tosa::AvgPool2dOp pool) {
        return when(llvm::count(pool.getPad(), 0) != 4,
                    "with padding, its multiplier varies over the image");
      })
      .Default(StringRef());
}

/// A zero point, multiplier or shift as an i32 parameter.
static Value widenParameter(TensorBuilder &builder, Value parameter) {
  unsigned width = getElementType(parameter).getIntOrFloatBitWidth();
  bool isUnsigned = getElementType(parameter).isUnsignedInteger();
  return builder.mapParameters(
      kI32, {builder.toSignless(parameter)}, [&](Scalars x) {
        return isUnsigned ? x[0] & llvm::maxUIntN(width) : x[0];
      });
}

static Value widenZeroPoint(TensorBuilder &builder, Value zeroPoint) {
  Value wide = widenParameter(builder, zeroPoint);
  return matchUniformInt(wide) == 0 ? Value() : wide;
}

/// TOSA's order is top, bottom, left, right.
static SmallVector<int64_t> convertPadding(ArrayRef<int64_t> pad) {
  return {pad[0], pad[2], pad[1], pad[3]};
}

/// TOSA's bias may have one element for all channels.
static Value addBias(TensorBuilder &builder, Value sums, Value bias) {
  if (matchUniformInt(bias) == 0)
    return sums;
  if (getTensorType(bias).getDimSize(0) == 1 &&
      getTensorType(sums).getDimSize(3) != 1) {
    Scalar element = builder.getOnlyElement(bias);
    bias = builder.tabulate(kI32, builder.getSize(sums, 3), element,
                            [&](Scalar) { return element; });
  }
  return BiasAddOp::create(builder, sums.getType(), sums, bias, -1);
}

template <typename Op>
static Value convolve(TensorBuilder &builder, Op op, Value weights,
                      int64_t groups, StringRef kernelLayout) {
  Value inputZeroPoint = widenZeroPoint(builder, op.getInputZp());
  Value weightZeroPoint = widenZeroPoint(builder, op.getWeightZp());
  Value sums = Conv2DOp::create(builder, op.getType(), op.getInput(), weights,
                                inputZeroPoint, weightZeroPoint, op.getStride(),
                                op.getDilation(), convertPadding(op.getPad()),
                                groups, "NHWC", kernelLayout);
  return addBias(builder, sums, op.getBias());
}

static Value convert(TensorBuilder &builder, tosa::Conv2DOp op) {
  return convolve(builder, op, op.getWeight(), 1, "OHWI");
}

static Value convert(TensorBuilder &builder, tosa::DepthwiseConv2DOp op) {
  Value weights = builder.split(builder.join(op.getWeight(), 2, 3), 2, 1);
  return convolve(builder, op, weights,
                  getTensorType(op.getWeight()).getDimSize(2), "HWIO");
}

static Value convert(TensorBuilder &builder, tosa::TransposeConv2DOp op) {
  // TOSA's padding adds results, and qnn's removes them.
  SmallVector<int64_t> padding = convertPadding(op.getOutPad());
  SmallVector<int64_t> extra{std::max<int64_t>(padding[2], 0),
                             std::max<int64_t>(padding[3], 0)};
  for (int64_t &amount : padding)
    amount = std::max<int64_t>(-amount, 0);
  Value inputZeroPoint = widenZeroPoint(builder, op.getInputZp());
  Value weightZeroPoint = widenZeroPoint(builder, op.getWeightZp());
  Value sums = Conv2DTransposeOp::create(
      builder, op.getType(), op.getInput(), op.getWeight(), inputZeroPoint,
      weightZeroPoint, op.getStride(), ArrayRef<int64_t>{1, 1}, padding, 1,
      "NHWC", "OHWI", extra);
  return addBias(builder, sums, op.getBias());
}

static Value convert(TensorBuilder &builder, tosa::MatMulOp op) {
  Value inputZeroPoint = widenZeroPoint(builder, op.getAZp());
  Value weightZeroPoint = widenZeroPoint(builder, op.getBZp());
  return BatchMatMulOp::create(builder, op.getType(), op.getA(), op.getB(),
                               inputZeroPoint, weightZeroPoint);
}

static Type makeUnsignedIf(bool isUnsigned, Value tensor) {
  Type type = getElementType(tensor);
  return isUnsigned
             ? IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth(),
                                IntegerType::Unsigned)
             : type;
}

static Value convert(TensorBuilder &builder, tosa::RescaleOp op) {
  auto readZeroPoint = [&](Value zeroPoint, bool isUnsigned) {
    return widenZeroPoint(
        builder,
        builder.bitcast(zeroPoint, makeUnsignedIf(isUnsigned, zeroPoint)));
  };
  Value input = builder.bitcast(
      op.getInput(), makeUnsignedIf(op.getInputUnsigned(), op.getInput()));
  Value multiplier = widenParameter(builder, op.getMultiplier());
  Value shift = widenParameter(builder, op.getShift());
  Value inputZeroPoint = readZeroPoint(op.getInputZp(), op.getInputUnsigned());
  Value outputZeroPoint =
      readZeroPoint(op.getOutputZp(), op.getOutputUnsigned());
  // These agree wherever TOSA defines the result.
  bool roundsTwice = op.getScale32() &&
                     op.getRoundingMode() == tosa::RoundingMode::DOUBLE_ROUND;
  Value result = RescaleOp::create(
      builder,
      getTensorType(input).clone(makeUnsignedIf(op.getOutputUnsigned(), op)),
      input, multiplier, shift, inputZeroPoint, outputZeroPoint,
      roundsTwice ? Rounding::Twice : Rounding::Upward, -1);
  return builder.bitcast(result, getElementType(op));
}

static Value convert(TensorBuilder &builder, tosa::ClampOp op) {
  auto read = [](Attribute bound) {
    auto integer = cast<IntegerAttr>(bound);
    return integer.getType().isUnsignedInteger()
               ? static_cast<int64_t>(integer.getUInt())
               : integer.getInt();
  };
  return ClampOp::create(builder, op.getInput().getType(), op.getInput(),
                         read(op.getMinVal()), read(op.getMaxVal()));
}

/// TOSA's table starts at -128, and qnn's at 0.
static Value convert(TensorBuilder &builder, tosa::TableOp op) {
  Value source = builder.toSignless(op.getTable());
  Value table =
      builder.generate(getElementType(op.getTable()), {256}, [&](Scalars i) {
        return builder.extract(source, i[0] ^ 128);
      });
  return LookupOp::create(
      builder, getTensorType(op.getInput1()).clone(getElementType(table)),
      op.getInput1(), builder.foldIfConstant(table, source));
}

static Value convert(TensorBuilder &builder, tosa::MaxPool2dOp op) {
  return MaxPoolOp::create(builder, op.getType(), op.getInput(), op.getKernel(),
                           op.getStride(), ArrayRef<int64_t>{1, 1},
                           convertPadding(op.getPad()), "NHWC");
}

static Value convert(TensorBuilder &builder, tosa::AvgPool2dOp op) {
  Value sums = SumPoolOp::create(
      builder, getTensorType(op).clone(builder.getI32Type()), op.getInput(),
      op.getKernel(), op.getStride(), ArrayRef<int64_t>{1, 1},
      ArrayRef<int64_t>{0, 0, 0, 0}, "NHWC");
  // The specification's reciprocal_scale.
  int64_t count = op.getKernel()[0] * op.getKernel()[1];
  unsigned bits = llvm::Log2_64_Ceil(count);
  Value multiplier = builder.toTensor(
      Scalar((((int64_t{1} << 30) + 1) << bits) / count).to(kI32));
  Value shift = builder.toTensor(Scalar(30 + bits).to(kI32));
  Value offset =
      builder.mapParameters(kI32, {widenParameter(builder, op.getInputZp())},
                            [&](Scalars x) { return x[0] * count; });
  return RescaleOp::create(builder, op.getType(), sums, multiplier, shift,
                           offset, widenZeroPoint(builder, op.getOutputZp()),
                           Rounding::Upward, -1);
}

template <typename... Ops>
static void addConversions(RewritePatternSet &patterns) {
  (addLowering<Ops>(patterns,
                    [](TensorBuilder &builder, Ops op) {
                      return isCandidate(op) && findObstacle(op).empty()
                                 ? convert(builder, op)
                                 : Value();
                    }),
   ...);
}

void qnn::populateTosaToQNNPatterns(RewritePatternSet &patterns) {
  addConversions<tosa::Conv2DOp, tosa::DepthwiseConv2DOp,
                 tosa::TransposeConv2DOp, tosa::MatMulOp, tosa::RescaleOp,
                 tosa::ClampOp, tosa::TableOp, tosa::MaxPool2dOp,
                 tosa::AvgPool2dOp>(patterns);
}

namespace {
struct TosaToQNNPass : qnn::impl::ConvertTosaToQNNPassBase<TosaToQNNPass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateTosaToQNNPatterns(patterns);
    if (failed(rewriteOpsOf<tosa::TosaDialect>(getOperation(),
                                               std::move(patterns))))
      return signalPassFailure();
    getOperation()->walk([](Operation *op) {
      if (isCandidate(op))
        emitRemark(op->getLoc())
            << "'" << op->getName() << "' stays in TOSA: " << findObstacle(op);
    });
  }
};
} // namespace
