//===- QuantToQNN.cpp - The bridge from quantized types -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Conversion/QuantToQNN/Passes.h"

#include "QNN/Dialect/QNN/Emit/ChangeTypes.h"
#include "QNN/Dialect/QNN/Emit/TensorBuilder.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

#include <cmath>

namespace mlir::qnn {
#define GEN_PASS_DEF_CONVERTQUANTTOQNNPASS
#include "QNN/Conversion/QuantToQNN/Passes.h.inc"
} // namespace mlir::qnn

using namespace mlir;
using namespace mlir::qnn;

namespace {
/// A quantized type's parameters, as qnn ops take them.
struct Parameters {
  SmallVector<float> scales;
  SmallVector<int32_t> zeroPoints;
  SmallVector<int64_t> shape;
  int64_t axis = -1;
  int64_t blockSize = 0;
  /// Why qnn cannot express the type, if it cannot.
  StringRef obstacle;
};
} // namespace

static quant::QuantizedType getUniformType(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (!isa<quant::UniformQuantizedType, quant::UniformQuantizedPerAxisType,
           quant::UniformQuantizedSubChannelType>(element))
    return {};
  return cast<quant::QuantizedType>(element);
}

/// `type` with its uniform quantized elements, if any, as their integers.
static Type getStorageType(Type type) {
  quant::QuantizedType quantized = getUniformType(type);
  if (!quantized || !quantized.getStorageType().isInteger())
    return type;
  auto integer = IntegerType::get(
      type.getContext(), quantized.getStorageTypeIntegralWidth(),
      quantized.isSigned() ? IntegerType::Signless : IntegerType::Unsigned);
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? Type(shaped.clone(integer)) : integer;
}

/// qnn has blocks along one axis, and a value for each index of the others.
static Parameters getBlocks(quant::UniformQuantizedSubChannelType type,
                            ShapedType tensor) {
  Parameters result;
  if (!tensor.hasStaticShape()) {
    result.obstacle = "blocks need a static shape";
    return result;
  }
  ArrayRef<int64_t> counts = type.getScales().getType().getShape();
  result.shape.assign(tensor.getShape().begin(), tensor.getShape().end());
  result.axis = 0;
  result.blockSize = 1;
  for (auto [axis, size] : type.getBlockSizeInfo())
    if (size > result.blockSize)
      std::tie(result.axis, result.blockSize) = std::pair(axis, size);
  if (result.blockSize > 1)
    result.shape[result.axis] = counts[result.axis];

  SmallVector<int64_t> strides = computeStrides(result.shape);
  SmallVector<int64_t> sourceStrides = computeStrides(counts);
  for (int64_t i = 0; i < computeProduct(result.shape); ++i) {
    SmallVector<int64_t> index = delinearize(i, strides);
    for (auto [position, size, count] : llvm::zip(index, result.shape, counts))
      position /= size / count;
    int64_t source = linearize(index, sourceStrides);
    APInt zeroPoint = type.getZeroPoints().getValues<APInt>()[source];
    result.scales.push_back(static_cast<float>(
        type.getScales().getValues<APFloat>()[source].convertToDouble()));
    result.zeroPoints.push_back(static_cast<int32_t>(
        type.isSigned() ? zeroPoint.getSExtValue()
                        : static_cast<int64_t>(zeroPoint.getZExtValue())));
  }
  return result;
}

static Parameters readParameters(Type type) {
  quant::QuantizedType quantized = getUniformType(type);
  if (auto blocked = dyn_cast<quant::UniformQuantizedSubChannelType>(quantized))
    return getBlocks(blocked, cast<ShapedType>(type));
  Parameters result;
  if (auto uniform = dyn_cast<quant::UniformQuantizedType>(quantized)) {
    result.scales.push_back(static_cast<float>(uniform.getScale()));
    result.zeroPoints.push_back(static_cast<int32_t>(uniform.getZeroPoint()));
    return result;
  }
  auto perAxis = cast<quant::UniformQuantizedPerAxisType>(quantized);
  llvm::append_range(result.scales, perAxis.getScales());
  llvm::append_range(result.zeroPoints, perAxis.getZeroPoints());
  result.shape.push_back(static_cast<int64_t>(result.scales.size()));
  result.axis = perAxis.getQuantizedDimension();
  return result;
}

static StringRef findTypeObstacle(Type type) {
  quant::QuantizedType quantized = getUniformType(type);
  if (!quantized)
    return "the type is not uniformly quantized";
  if (isa<UnrankedTensorType>(type))
    return "the tensor has no rank";
  if (!quantized.getExpressedType().isF32())
    return "the real type is not f32";
  Type stored = getElementTypeOrSelf(getStorageType(type));
  if (!stored.isInteger(4) && !stored.isInteger(8) && !stored.isInteger(16) &&
      !stored.isSignlessInteger(32))
    return "the storage type is not a 4-, 8- or 16-bit integer, or i32";
  return {};
}

static Parameters getParameters(Type type) {
  StringRef obstacle = findTypeObstacle(type);
  Parameters result = obstacle.empty() ? readParameters(type) : Parameters();
  if (!obstacle.empty())
    result.obstacle = obstacle;
  if (!result.obstacle.empty())
    return result;
  auto [low, high] =
      getIntegerRange(getElementTypeOrSelf(getStorageType(type)));
  for (auto [scale, zeroPoint] : llvm::zip(result.scales, result.zeroPoints)) {
    if (scale <= 0 || !std::isfinite(scale))
      result.obstacle = "a scale is not a positive, finite f32";
    if (zeroPoint < low || zeroPoint > high)
      result.obstacle = "a zero point is outside the storage type";
  }
  return result;
}

static std::pair<Value, Value> createConstants(TensorBuilder &builder,
                                               const Parameters &parameters) {
  Value scale = createConstant(builder, builder.getLoc(),
                               TensorData::of<float>(parameters.shape,
                                                     builder.getF32Type(),
                                                     parameters.scales));
  return {scale, createConstant(builder, builder.getLoc(),
                                TensorData::of<int32_t>(
                                    parameters.shape, builder.getI32Type(),
                                    parameters.zeroPoints))};
}

static Value changeSignedness(OpBuilder &builder, Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (isa<TensorType>(type))
    return builder.createOrFold<tensor::BitcastOp>(value.getLoc(), type, value);
  return UnrealizedConversionCastOp::create(builder, value.getLoc(), type,
                                            value)
      .getResult(0);
}

/// Casts between a quantized type and its storage type, in either direction.
/// `quant.scast` takes only signless integers.
static Value castStorage(OpBuilder &builder, Value value, Type type) {
  if (getUniformType(type))
    return quant::StorageCastOp::create(
        builder, value.getLoc(), type,
        changeSignedness(builder, value, getSignless(value.getType())));
  return changeSignedness(builder,
                          quant::StorageCastOp::create(builder, value.getLoc(),
                                                       getSignless(type),
                                                       value),
                          type);
}

/// Applies `build` to a tensor, or to a scalar as a tensor of rank 0.
static Value applyToTensor(TensorBuilder &builder, Value value,
                           function_ref<Value(Value)> build) {
  if (isa<TensorType>(value.getType()))
    return build(value);
  Value tensor = tensor::FromElementsOp::create(
      builder, RankedTensorType::get({}, value.getType()), value);
  return tensor::ExtractOp::create(builder, build(tensor), ValueRange());
}

static Value convertQuantize(TensorBuilder &builder, quant::QuantizeCastOp op,
                             Convention convention) {
  Parameters parameters = getParameters(op.getType());
  if (!parameters.obstacle.empty())
    return {};
  quant::QuantizedType quantized = getUniformType(op.getType());
  std::pair bounds(quantized.getStorageTypeMin(),
                   quantized.getStorageTypeMax());
  Value stored =
      applyToTensor(builder, op.getInput(), [&](Value input) -> Value {
        auto [scale, zeroPoint] = createConstants(builder, parameters);
        RankedTensorType type =
            getTensorType(input).clone(getStorageType(quantized));
        Value result = QuantizeOp::create(
            builder, type, input, scale, zeroPoint, convention, parameters.axis,
            parameters.blockSize);
        if (bounds == getIntegerRange(type.getElementType()))
          return result;
        return ClampOp::create(builder, type, result, bounds.first,
                               bounds.second);
      });
  return castStorage(builder, stored, op.getType());
}

static Value convertDequantize(TensorBuilder &builder,
                               quant::DequantizeCastOp op) {
  Type type = op.getInput().getType();
  Parameters parameters = getParameters(type);
  if (!parameters.obstacle.empty())
    return {};
  Value stored = castStorage(builder, op.getInput(), getStorageType(type));
  return applyToTensor(builder, stored, [&](Value input) -> Value {
    auto [scale, zeroPoint] = createConstants(builder, parameters);
    return DequantizeOp::create(
        builder, getTensorType(input).clone(builder.getF32Type()), input, scale,
        zeroPoint, parameters.axis, parameters.blockSize);
  });
}

void qnn::populateQuantToQNNPatterns(RewritePatternSet &patterns,
                                     Convention convention) {
  addLowering<quant::QuantizeCastOp>(
      patterns, [convention](TensorBuilder &builder, quant::QuantizeCastOp op) {
        return convertQuantize(builder, op, convention);
      });
  addLowering<quant::DequantizeCastOp>(patterns, convertDequantize);
}

static LogicalResult checkCasts(Operation *root) {
  LogicalResult result = success();
  root->walk([&](Operation *op) {
    if (!isa<quant::QuantizeCastOp, quant::DequantizeCastOp>(op))
      return;
    Value quantized =
        isa<quant::QuantizeCastOp>(op) ? op->getResult(0) : op->getOperand(0);
    StringRef obstacle = getParameters(quantized.getType()).obstacle;
    if (!obstacle.empty())
      result = op->emitOpError("has no qnn form: ") << obstacle;
  });
  return result;
}

/// Keeps what the types of arguments and results said.
static void describeSignature(FunctionOpInterface function) {
  Builder builder(function.getContext());
  auto describe = [&](Type type, auto setAttribute) {
    if (!isa<RankedTensorType>(type))
      return;
    Parameters parameters = getParameters(type);
    if (!parameters.obstacle.empty() || !parameters.shape.empty())
      return;
    setAttribute(QNNDialect::kScaleAttr,
                 builder.getF32FloatAttr(parameters.scales.front()));
    setAttribute(QNNDialect::kZeroPointAttr,
                 builder.getI32IntegerAttr(parameters.zeroPoints.front()));
  };
  for (unsigned i = 0; i < function.getNumArguments(); ++i)
    describe(function.getArgumentTypes()[i],
             [&](StringRef name, Attribute value) {
               function.setArgAttr(i, name, value);
             });
  for (unsigned i = 0; i < function.getNumResults(); ++i)
    describe(function.getResultTypes()[i],
             [&](StringRef name, Attribute value) {
               function.setResultAttr(i, name, value);
             });
}

/// Removes a cast that has lost its quantized type, or that is not needed.
static void simplifyCast(Operation *op) {
  if (!isa<quant::StorageCastOp, tensor::BitcastOp>(op))
    return;
  Value input = op->getOperand(0);
  Type type = op->getResult(0).getType();
  auto isInteger = [](Type type) {
    return getElementTypeOrSelf(type).isInteger();
  };
  if (!isInteger(input.getType()) || !isInteger(type))
    return;
  auto producer = input.getDefiningOp<tensor::BitcastOp>();
  if (producer && producer.getSource().getType() == type)
    input = producer.getSource();
  else if (isa<tensor::BitcastOp>(op))
    return;
  OpBuilder builder(op);
  op->getResult(0).replaceAllUsesWith(changeSignedness(builder, input, type));
  op->erase();
  if (producer && producer->use_empty())
    producer.erase();
}

namespace {
struct QuantToQNNPass : qnn::impl::ConvertQuantToQNNPassBase<QuantToQNNPass> {
  using Base::Base;

  void runOnOperation() override {
    Operation *root = getOperation();
    std::optional<Convention> rounding = symbolizeConvention(convention);
    if (!rounding) {
      emitError(root->getLoc()) << "unknown convention '" << convention << "'";
      return signalPassFailure();
    }
    RewritePatternSet patterns(&getContext());
    populateQuantToQNNPatterns(patterns, *rounding);
    if (failed(checkCasts(root)) ||
        failed(rewriteOpsOf<quant::QuantDialect>(root, std::move(patterns))))
      return signalPassFailure();

    root->walk(describeSignature);
    auto mayChange = [](Operation *op) {
      return isa<quant::StorageCastOp>(op) || isTypeAgnostic(op);
    };
    changeTypes(root, getStorageType, mayChange, castStorage);
    root->walk(simplifyCast);
  }
};
} // namespace
