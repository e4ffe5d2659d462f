//===- DynamicRange.cpp - Integer products of float inputs ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "DynamicRange.h"

#include "ModelImporter.h"
#include "QNN/Dialect/QNN/Emit/Rounding.h"

#include <cmath>

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tflite;

/// The bits of the greatest `magnitude` of an element, which is neither
/// negative nor NaN. Such floats order as their bits do, and LLVM vectorizes
/// that.
static Value findLargest(TFLiteOp &op, Value x, int64_t firstAxis,
                         function_ref<Scalar(Scalar)> magnitude) {
  // One long loop is faster than one over a few channels.
  Sizes sizes = op.sizesOf(x), shape = sizes.takeFront(firstAxis);
  shape.push_back(sizes.dropFront(firstAxis).getProduct());
  Value bits = TensorBuilder(op.loc, op.builder)
                   .reduce(op.builder.getI32Type(), op.reshape(x, shape),
                           firstAxis, 0, [&](Scalars in) {
                             return maximum(
                                 in[1], maximum(0, magnitude(in[0])).bitcast());
                           });
  return op.reshape(
      bits, getReducedShape(shapeOf(x), getAxisRange(firstAxis, rankOf(x))));
}

/// The nearest whole number within `limit` of 0, with ties away from zero.
static Scalar roundAndClamp(const Scalar &x, int limit) {
  // Adding the float below one half, and truncating, is exact.
  Scalar clamped = minimum(limit, maximum(-limit, x));
  return (clamped + copySign(Scalar(0x1.fffffep-2).to(kF32), clamped)).to(kI32);
}

static DynamicInput quantizeSymmetric(TFLiteOp &op, Value x, int64_t axis) {
  Type f32 = op.builder.getF32Type();
  Value bits = findLargest(op, x, axis, absolute);
  Value scale = emitFormula(op, f32, bits, [](Scalars in) {
    return select(in[0] == 0, 1, in[0].bitcast() / INT8_MAX);
  });
  Value inverse = emitFormula(op, f32, bits, [](Scalars in) {
    return select(in[0] == 0, 1, INT8_MAX / in[0].bitcast());
  });
  Value values =
      emitFormula(op, op.builder.getI8Type(), {x, inverse}, [](Scalars in) {
        return roundAndClamp(in[0] * in[1], INT8_MAX);
      });
  return {values, scale, nullptr};
}

static DynamicInput quantizeAsymmetric(TFLiteOp &op, Value x, int64_t axis) {
  Type f32 = op.builder.getF32Type();
  Value reach[] = {findLargest(op, x, axis, [](Scalar v) { return -v; }),
                   findLargest(op, x, axis, [](Scalar v) { return v; })};
  auto widen = [](const Scalar &bits) { return bits.bitcast().to(kF64); };
  auto getStep = [&](Scalars in) {
    Scalar below = in[0].bitcast();
    return (below + in[1].bitcast()).to(kF64) / UINT8_MAX;
  };
  Value scale = emitFormula(op, f32, reach, [&](Scalars in) {
    Scalar step = getStep(in);
    return select(step == 0, 1, step);
  });
  Value zeroPoint =
      emitFormula(op, op.builder.getI32Type(), reach, [&](Scalars in) {
        Scalar step = getStep(in);
        Scalar below = widen(in[0]) / step, above = widen(in[1]) / step;
        Scalar zero = select(below - INT8_MIN < above + INT8_MAX,
                             below + INT8_MIN, INT8_MAX - above);
        zero = roundAway(minimum(INT8_MAX, maximum(INT8_MIN, zero)));
        return select(step == 0, 0, zero);
      });
  Value inverse =
      emitFormula(op, f32, scale, [](Scalars in) { return 1 / in[0]; });
  Value values = emitFormula(
      op, op.builder.getI8Type(), {x, inverse, zeroPoint}, [](Scalars in) {
        Scalar steps = roundAndClamp(in[0] * in[1], 2 * UINT8_MAX);
        return clamp(steps + in[2], INT8_MIN, INT8_MAX);
      });
  return {values, scale, zeroPoint};
}

DynamicInput tflite::quantizeInput(TFLiteOp &op, Value x, int64_t firstAxis,
                                   bool isAsymmetric) {
  return isAsymmetric ? quantizeAsymmetric(op, x, firstAxis)
                      : quantizeSymmetric(op, x, firstAxis);
}

FailureOr<DynamicWeights> tflite::getDynamicWeights(TFLiteOp &op, size_t index,
                                                    int64_t channelAxis) {
  const Tensor &tensor = op.getTensor(index);
  Value values = op.input(index);
  auto count = static_cast<int64_t>(tensor.scales.size());
  if (count != 1 && (channelAxis < 0 || channelAxis >= rankOf(values) ||
                     tensor.quantizedAxis != channelAxis ||
                     count != shapeOf(values)[channelAxis]))
    return op.error() << "tensor " << quoteName(op.loc, tensor)
                      << " must have one scale"
                      << (channelAxis < 0 ? "" : ", or one for each channel");
  if (llvm::any_of(tensor.zeroPoints, [](int32_t z) { return z != 0; }) ||
      !llvm::all_of(tensor.scales, [](float s) { return std::isfinite(s); }))
    return op.error() << "with float inputs, tensor "
                      << quoteName(op.loc, tensor)
                      << " must have finite scales and zero point 0";
  // Old converters called the same bytes uint8.
  TensorBuilder builder(op.loc, op.builder);
  return DynamicWeights{builder.toSignless(values),
                        createFloatParameter(builder, op.loc, tensor.scales)};
}

Value tflite::getRealWeights(TFLiteOp &op, size_t index) {
  Value stored = op.input(index);
  if (isFloat(stored))
    return stored;
  FailureOr<DynamicWeights> weights = getDynamicWeights(op, index, -1);
  if (failed(weights))
    return emitCast(op.builder, op.loc, stored, op.builder.getF32Type());
  return emitFormula(op, op.builder.getF32Type(),
                     {weights->values, weights->scales},
                     [](Scalars x) { return x[0].to(kF32) * x[1]; });
}

Value tflite::scaleSums(TFLiteOp &op, Value sums, const DynamicInput &input,
                        const DynamicWeights &weights, bool scalesInTurn) {
  // Such models are quantized for their size above all.
  if (auto product = sums.getDefiningOp<ContractionInterface>())
    product->setAttr(kCompactAttr, op.builder.getUnitAttr());
  Value scale =
      sizeOf(input.scale) == 1 ? op.reshape(input.scale, {}) : input.scale;
  return emitFormula(op, op.builder.getF32Type(), {sums, weights.scales, scale},
                     [&](Scalars x) {
                       Scalar sum = x[0].to(kF32);
                       return scalesInTurn ? sum * x[1] * x[2]
                                           : sum * (x[1] * x[2]);
                     });
}

Value tflite::createDynamicDense(TFLiteOp &op, Value rows,
                                 const DynamicWeights &weights,
                                 bool isAsymmetric) {
  Sizes shape = op.sizesOf(rows);
  Size count = shape.dropBack(1).getProduct();
  DynamicInput input = quantizeInput(
      op, op.reshape(rows, {count, shape.back()}), 1, isAsymmetric);
  shape.back() = shapeOf(weights.values).front();
  Value zeroPoint;
  if (isAsymmetric)
    zeroPoint =
        op.reshape(input.zeroPoint, count == 1 ? Sizes() : Sizes{count});
  Value sums = op.create<DenseOp>(
      RankedTensorType::get(Sizes{count, shape.back()}.getStatic(),
                            op.builder.getI32Type()),
      input.values, weights.values, zeroPoint, Value());
  return op.reshape(scaleSums(op, sums, input, weights), shape);
}

namespace {
/// The weights of input 1 as the file has them, and as a block op takes them.
struct BlockWeights {
  TensorData values, scales;
  Value packed;
  int64_t blockSize;
};
} // namespace

static FailureOr<BlockWeights> getBlockWeights(TFLiteOp &op) {
  const Tensor &tensor = op.getTensor(1);
  int64_t size = tensor.blocks->block_size();
  std::optional<TensorData> values = matchConstant(op.input(1));
  if (!values || tensor.fileType != schema::TensorType::INT4 ||
      tensor.shape.size() != 2 || values->size() == 0 || size < 1 ||
      tensor.shape[1] % size != 0 || tensor.blocks->zero_points() >= 0 ||
      getSize(tensor.blocks->block_shape()) != 0)
    return op.error() << "blockwise tensor " << quoteName(op.loc, tensor)
                      << " must be a constant int4 matrix, with whole blocks "
                         "along its rows and no zero points";
  ModelFile &file = op.importer.getFile();
  auto stored = file.getTensor(op.graph, tensor.blocks->scales(), op.loc);
  if (failed(stored))
    return failure();
  int64_t rows = tensor.shape[0], depth = tensor.shape[1];
  auto grid =
      RankedTensorType::get({rows, depth / size}, op.builder.getF32Type());
  if ((*stored)->fileType != schema::TensorType::FLOAT16 ||
      (*stored)->getType().getNumElements() != grid.getNumElements())
    return op.error() << "tensor " << quoteName(op.loc, tensor)
                      << " must have a float16 scale for each block";
  FailureOr<TensorData> scales = file.readConstant(**stored, op.loc);
  if (failed(scales))
    return failure();
  TensorData packed = packRows(op.loc.getContext(), rows, depth, 4,
                               [&](int64_t row, int64_t k) {
                                 return values->getInt(row * depth + k) + 8;
                               });
  return BlockWeights{*values, scales->viewAs(grid), op.constant(packed), size};
}

/// For each row, the sum of its blocks' real sums.
static TensorData sumRows(const BlockWeights &weights) {
  int64_t rows = weights.scales.getShape()[0];
  TensorData sums = TensorData::zeros(weights.scales.getType().clone({rows}));
  for (int64_t block = 0; block < weights.scales.size(); ++block) {
    int64_t sum = 0, row = block / weights.scales.getShape()[1];
    for (int64_t i = 0; i < weights.blockSize; ++i)
      sum += weights.values.getInt(block * weights.blockSize + i);
    sums.setFloat(row, sums.getFloat(row) + weights.scales.getFloat(block) *
                                                static_cast<float>(sum));
  }
  return sums;
}

FailureOr<Value> tflite::createBlockDense(TFLiteOp &op, Value rows) {
  FailureOr<BlockWeights> weights = getBlockWeights(op);
  if (failed(weights))
    return failure();
  DynamicInput input = quantizeAsymmetric(op, rows, rankOf(rows) - 1);
  Shape shape(shapeOf(rows));
  shape.back() = weights->scales.getShape()[0];
  Type f32 = op.builder.getF32Type();
  Value sums = op.create<BlockDenseOp>(
      RankedTensorType::get(shape, f32), input.values, weights->packed,
      op.constant(weights->scales), Value(), 4, weights->blockSize);
  return emitFormula(
      op, f32,
      {sums, input.zeroPoint, op.constant(sumRows(*weights)), input.scale},
      [](Scalars x) { return (x[0] - x[1].to(kF32) * x[2]) * x[3]; });
}

FailureOr<Value> tflite::createBlockLookup(TFLiteOp &op) {
  FailureOr<BlockWeights> table = getBlockWeights(op);
  if (failed(table))
    return failure();
  Shape shape(shapeOf(op.input(0)));
  shape.push_back(table->values.getShape()[1]);
  return op
      .create<BlockGatherOp>(
          RankedTensorType::get(shape, op.builder.getF32Type()), op.input(0),
          table->packed, op.constant(table->scales), Value(), 4,
          table->blockSize, shape.back())
      .getResult();
}
