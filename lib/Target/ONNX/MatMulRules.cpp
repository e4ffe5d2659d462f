//===- MatMulRules.cpp - Matrix products ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arithmetic.h"
#include "MatMul.h"
#include "Parameters.h"
#include "Rules.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

static FailureOr<Value> importMatMul(NodeContext &node) {
  return emitMatMul(node, node.input(0), node.input(1));
}

static FailureOr<Value> importMatMulInteger(NodeContext &node) {
  return emitMatMul(node, node.input(0), node.input(1), node.input(2),
                    node.input(3));
}

/// Requantizes with scales that differ between rows or batches, which
/// `qnn.requantize` cannot hold together with those of the columns.
static FailureOr<Value> emitRowRequantize(NodeContext &node, Value sum) {
  auto asColumn = [&](Value scale) {
    return rankOf(scale) == 1 ? node.reshape(scale, {sizeOf(scale), 1}) : scale;
  };
  Value lhsScale = asColumn(node.input(1)), rhsScale = node.input(4);
  Value outputScale = asColumn(node.input(6));
  FailureOr<Shape> shape =
      node.getBroadcastShape({sum, lhsScale, rhsScale, outputScale});
  if (failed(shape))
    return failure();
  if (rankOf(sum) < 2 || ArrayRef(*shape) != shapeOf(sum))
    return node.error() << "the scales do not fit a product of shape "
                        << formatShape(shapeOf(sum));
  FailureOr<Value> zeroPoint = getZeroPoint(node, 7, shape->end()[-2]);
  if (failed(zeroPoint))
    return failure();
  Value ratio = emitBinary(node, Binary::Div,
                           emitBinary(node, Binary::Mul, lhsScale, rhsScale),
                           outputScale);
  Value real = emitCast(node.builder, node.loc, sum, elementOf(ratio));
  return node
      .create<NarrowOp>(getTensorType(sum).clone(getOutputElement(node, 7)),
                        emitBinary(node, Binary::Mul, real, ratio), *zeroPoint,
                        -2)
      .getResult();
}

static FailureOr<Value> importQLinearMatMul(NodeContext &node) {
  Value lhs = node.input(0), rhs = node.input(3), rhsScale = node.input(4);
  FailureOr<Value> sum =
      emitMatMul(node, lhs, rhs, node.input(2), node.input(5));
  if (failed(sum))
    return failure();
  int64_t columns = rankOf(rhs) > 1 ? shapeOf(rhs).back() : 1;
  if (sizeOf(node.input(1)) != 1 || sizeOf(node.input(6)) != 1 ||
      (rankOf(rhsScale) > 1 && shapeOf(rhsScale).back() != sizeOf(rhsScale)))
    return emitRowRequantize(node, *sum);

  auto weightScale = shapeParameter(node, rhsScale, columns);
  auto output = getParameters(node, 6);
  if (failed(weightScale) || failed(output))
    return failure();
  Value inputScale = node.reshape(node.input(1), {});
  noteParameters(node, lhs, {inputScale, widenZeroPoint(node, node.input(2))});
  return noteParameters(node,
                        emitRequantize(node, *sum, inputScale, *weightScale,
                                       *output, getOutputElement(node, 7), -1),
                        *output);
}

/// The product in a Gemm, after `transA` and `transB`.
static FailureOr<Value> emitGemmProduct(NodeContext &node, Value lhs, Value rhs,
                                        Value lhsZeroPoint = {},
                                        Value rhsZeroPoint = {}) {
  if (rankOf(lhs) != 2 || rankOf(rhs) != 2)
    return node.error() << "the operands must be matrices, not of shapes "
                        << formatShape(shapeOf(lhs)) << " and "
                        << formatShape(shapeOf(rhs));
  if (node.getFlag("transA"))
    lhs = createTranspose(node.builder, node.loc, lhs, {1, 0});
  if (!node.getFlag("transB"))
    return emitMatMul(node, lhs, rhs, lhsZeroPoint, rhsZeroPoint);

  int64_t rows = shapeOf(lhs)[0], columns = shapeOf(rhs)[0];
  if (shapeOf(lhs)[1] != shapeOf(rhs)[1])
    return node.error() << "cannot multiply shape " << formatShape(shapeOf(lhs))
                        << " by the transpose of " << formatShape(shapeOf(rhs));
  Type element =
      elementOf(lhs).isF32() ? elementOf(lhs) : node.builder.getI32Type();
  auto type = node.getResultType({rows, columns}, element);
  auto perRow = shapeParameter(node, widenZeroPoint(node, lhsZeroPoint), rows);
  auto perColumn =
      shapeParameter(node, widenZeroPoint(node, rhsZeroPoint), columns);
  if (failed(type) || failed(perRow) || failed(perColumn))
    return failure();
  return node.create<DenseOp>(*type, lhs, rhs, *perRow, *perColumn).getResult();
}

static FailureOr<Value> importGemm(NodeContext &node) {
  float alpha = node.getFloat("alpha", 1), beta = node.getFloat("beta", 1);
  FailureOr<Value> product =
      emitGemmProduct(node, node.input(0), node.input(1));
  if (failed(product))
    return failure();
  Value scaled = emitScaled(node, *product, alpha);
  if (!node.input(2) || beta == 0)
    return scaled;
  return emitMatrixBias(node, scaled, emitScaled(node, node.input(2), beta));
}

static FailureOr<Value> importQGemm(NodeContext &node) {
  // With one of them alone, ONNX Runtime's result is neither of the two forms.
  if (!node.input(7) != !node.input(8))
    return node.error() << "y_scale and y_zero_point must be given together";
  FailureOr<Value> sum = emitGemmProduct(node, node.input(0), node.input(3),
                                         node.input(2), node.input(5));
  if (succeeded(sum))
    sum = emitMatrixBias(node, *sum, node.input(6));
  if (failed(sum))
    return failure();
  auto input = getParameters(node, 1);
  auto weightScale = shapeParameter(node, node.input(4), shapeOf(*sum)[1]);
  if (failed(input) || failed(weightScale))
    return failure();
  noteParameters(node, node.input(0), *input);
  Value inputScale = emitScaled(node, input->scale, node.getFloat("alpha", 1));
  if (!node.input(7)) {
    Value real = emitCast(node.builder, node.loc, *sum, elementOf(inputScale));
    return emitBinary(node, Binary::Mul, real,
                      emitBinary(node, Binary::Mul, inputScale, *weightScale));
  }
  FailureOr<Parameters> output = getParameters(node, 7);
  if (failed(output))
    return failure();
  return noteParameters(node,
                        emitRequantize(node, *sum, inputScale, *weightScale,
                                       *output, getOutputElement(node, 8), -1),
                        *output);
}

static FailureOr<Value> importMatMulIntegerToFloat(NodeContext &node) {
  FailureOr<Value> product =
      emitScaledMatMul(node, node.input(0), node.input(2), node.input(4),
                       node.input(1), node.input(3), node.input(5));
  if (failed(product))
    return failure();
  return emitMatrixBias(node, *product, node.input(6));
}

static FailureOr<Value> importDynamicQuantizeMatMul(NodeContext &node) {
  FailureOr<Value> product = emitDynamicMatMul(
      node, node.input(0), node.input(1), node.input(2), node.input(3));
  if (failed(product))
    return failure();
  return emitMatrixBias(node, *product, node.input(4));
}

/// The first `columns` values of each of `rows` rows of the constant input
/// `index`, which packs values of `bits` bits, the first lowest.
static FailureOr<Value> unpackRows(NodeContext &node, size_t index,
                                   int64_t rows, int64_t columns, int64_t bits,
                                   Type element) {
  FailureOr<TensorData> packed = node.getConstant(index);
  auto type = node.getResultType({rows, columns}, element);
  if (failed(packed) || failed(type))
    return failure();
  int64_t rowBytes = packed->size() / rows;
  if (!packed->getElementType().isUnsignedInteger(8) ||
      packed->size() % rows != 0 || rowBytes * 8 < columns * bits)
    return node.error() << "input " << index << " must be uint8, with "
                        << columns << " values in each of " << rows << " rows";
  TensorData values = TensorData::zeros(*type);
  for (int64_t i = 0; i < values.size(); ++i) {
    int64_t bit = i % columns * bits;
    int64_t byte = packed->getInt(i / columns * rowBytes + bit / 8);
    values.setInt(i, (byte >> (bit % 8)) & ((1 << bits) - 1));
  }
  return node.constant(values);
}

static FailureOr<Value> importMatMulNBits(NodeContext &node) {
  // This allows a runtime to be less accurate.
  node.ignore({"accuracy_level"});
  int64_t depth = node.getInt("K", 0), columns = node.getInt("N", 0);
  int64_t bits = node.getInt("bits", 4),
          blockSize = node.getInt("block_size", 0);
  if (bits != 2 && bits != 4 && bits != 8)
    return node.error() << "bits must be 2, 4 or 8";
  if (node.input(4))
    return node.error() << "group indices are not supported";
  if (failed(checkShape(node.loc, {columns, depth})))
    return failure();
  if (std::min({depth, columns, blockSize}) < 1 ||
      sizeOf(node.input(2)) !=
          columns * llvm::divideCeilSigned(depth, blockSize))
    return node.error() << "K, N and block_size do not fit the scales";

  OpBuilder &builder = node.builder;
  Shape blocks = {columns, sizeOf(node.input(2)) / columns};
  auto weights = unpackRows(node, 1, columns, depth, bits,
                            builder.getIntegerType(8, /*isSigned=*/false));
  FailureOr<Value> zeroPoint =
      node.input(3)
          ? unpackRows(node, 3, columns, blocks[1], bits, builder.getI32Type())
          : emitSplat(builder, node.loc,
                      RankedTensorType::get(blocks, builder.getI32Type()),
                      1 << (bits - 1));
  if (failed(weights) || failed(zeroPoint))
    return failure();
  Value real = node.create<DequantizeOp>(
      getTensorType(*weights).clone(builder.getF32Type()), *weights,
      node.reshape(node.input(2), blocks), *zeroPoint, 1,
      std::min(blockSize, depth));
  FailureOr<Value> product = emitMatMul(
      node, node.input(0), createTranspose(builder, node.loc, real, {1, 0}));
  if (failed(product))
    return failure();
  return emitMatrixBias(node, *product, node.input(5));
}

static FailureOr<Value> importFusedMatMul(NodeContext &node) {
  if (node.getFlag("transBatchA") || node.getFlag("transBatchB"))
    return node.error() << "transposed batch dimensions are not supported";
  auto transposeIf = [&](StringRef flag, Value operand) {
    Shape permutation = getAxisRange(0, rankOf(operand));
    if (node.getFlag(flag) && permutation.size() > 1)
      std::swap(permutation.back(), permutation.end()[-2]);
    return createTranspose(node.builder, node.loc, operand, permutation);
  };
  Value lhs = transposeIf("transA", node.input(0));
  FailureOr<Value> product =
      emitMatMul(node, lhs, transposeIf("transB", node.input(1)));
  if (failed(product))
    return failure();
  return emitScaled(node, *product, node.getFloat("alpha", 1));
}

ArrayRef<Rule> onnx::getMatMulRules() {
  static constexpr Rule kRules[] = {
      {"Gemm", "FFf", importGemm},
      {"MatMul", "FF", importMatMul},
      {"MatMulInteger", "QQqq", importMatMulInteger},
      {"QLinearMatMul", "QStQStSq", importQLinearMatMul},
      {"com.microsoft.DynamicQuantizeMatMul", "FQStf",
       importDynamicQuantizeMatMul},
      {"com.microsoft.FusedMatMul", "FF", importFusedMatMul},
      {"com.microsoft.MatMulIntegerToFloat", "QQSSqqf",
       importMatMulIntegerToFloat},
      {"com.microsoft.MatMulNBits", "FQFqif", importMatMulNBits},
      {"com.microsoft.QGemm", "QStQStisq", importQGemm},
  };
  return kRules;
}
