//===- MatMulRules.cpp - Matrix products ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "MatMul.h"
#include "Parameters.h"
#include "Rules.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

static FailureOr<Value> importMatMul(ONNXOp &op) {
  return emitMatMul(op, op.input(0), op.input(1));
}

static FailureOr<Value> importMatMulInteger(ONNXOp &op) {
  return emitMatMul(op, op.input(0), op.input(1), op.input(2), op.input(3));
}

/// Requantizes with scales that differ between rows or batches, which
/// `qnn.requantize` cannot hold together with those of the columns.
static FailureOr<Value> emitRowRequantize(ONNXOp &op, Value sum) {
  auto asColumn = [&](Value scale) {
    return rankOf(scale) == 1 ? op.reshape(scale, {sizeOf(scale), 1}) : scale;
  };
  Value lhsScale = asColumn(op.input(1)), rhsScale = op.input(4);
  Value outputScale = asColumn(op.input(6));
  FailureOr<Shape> shape =
      op.getBroadcastShape({sum, lhsScale, rhsScale, outputScale});
  if (failed(shape))
    return failure();
  if (rankOf(sum) < 2 || ArrayRef(*shape) != shapeOf(sum))
    return op.error() << "the scales do not fit a product of shape "
                      << formatShape(shapeOf(sum));
  FailureOr<Value> zeroPoint = getZeroPoint(op, 7, shape->end()[-2]);
  if (failed(zeroPoint))
    return failure();
  Value ratio =
      emitBinary(op, Binary::Div,
                 emitBinary(op, Binary::Mul, lhsScale, rhsScale), outputScale);
  Value real = emitCast(op.builder, op.loc, sum, elementOf(ratio));
  return op
      .create<NarrowOp>(getTensorType(sum).clone(getOutputElement(op, 7)),
                        emitBinary(op, Binary::Mul, real, ratio), *zeroPoint,
                        -2)
      .getResult();
}

static FailureOr<Value> importQLinearMatMul(ONNXOp &op) {
  Value lhs = op.input(0), rhs = op.input(3), rhsScale = op.input(4);
  FailureOr<Value> sum = emitMatMul(op, lhs, rhs, op.input(2), op.input(5));
  if (failed(sum))
    return failure();
  int64_t columns = rankOf(rhs) > 1 ? shapeOf(rhs).back() : 1;
  if (sizeOf(op.input(1)) != 1 || sizeOf(op.input(6)) != 1 ||
      (rankOf(rhsScale) > 1 && shapeOf(rhsScale).back() != sizeOf(rhsScale)))
    return emitRowRequantize(op, *sum);

  auto weightScale = shapeParameter(op, rhsScale, columns);
  auto output = getParameters(op, 6);
  if (failed(weightScale) || failed(output))
    return failure();
  Value inputScale = op.reshape(op.input(1), {});
  noteParameters(op, lhs, {inputScale, widenZeroPoint(op, op.input(2))});
  return noteParameters(op,
                        emitRequantize(op, *sum, inputScale, *weightScale,
                                       *output, getOutputElement(op, 7), -1),
                        *output);
}

/// The product in a Gemm, after `transA` and `transB`.
static FailureOr<Value> emitGemmProduct(ONNXOp &op, Value lhs, Value rhs,
                                        Value lhsZeroPoint = {},
                                        Value rhsZeroPoint = {}) {
  if (rankOf(lhs) != 2 || rankOf(rhs) != 2)
    return op.error() << "the operands must be matrices, not of shapes "
                      << formatShape(shapeOf(lhs)) << " and "
                      << formatShape(shapeOf(rhs));
  if (op.getFlag("transA"))
    lhs = createTranspose(op.builder, op.loc, lhs, {1, 0});
  if (!op.getFlag("transB"))
    return emitMatMul(op, lhs, rhs, lhsZeroPoint, rhsZeroPoint);

  int64_t rows = shapeOf(lhs)[0], columns = shapeOf(rhs)[0];
  if (failed(verifyCompatibleShape(shapeOf(lhs)[1], shapeOf(rhs)[1])))
    return op.error() << "cannot multiply shape " << formatShape(shapeOf(lhs))
                      << " by the transpose of " << formatShape(shapeOf(rhs));
  Type element =
      elementOf(lhs).isF32() ? elementOf(lhs) : op.builder.getI32Type();
  auto type = op.getResultType({rows, columns}, element);
  auto perRow = shapeParameter(op, widenZeroPoint(op, lhsZeroPoint), rows);
  auto perColumn =
      shapeParameter(op, widenZeroPoint(op, rhsZeroPoint), columns);
  if (failed(type) || failed(perRow) || failed(perColumn))
    return failure();
  return op.create<DenseOp>(*type, lhs, rhs, *perRow, *perColumn).getResult();
}

static FailureOr<Value> importGemm(ONNXOp &op) {
  float alpha = op.getFloat("alpha", 1), beta = op.getFloat("beta", 1);
  FailureOr<Value> product = emitGemmProduct(op, op.input(0), op.input(1));
  if (failed(product))
    return failure();
  Value scaled = emitScaled(op, *product, alpha);
  if (!op.input(2) || beta == 0)
    return scaled;
  return emitMatrixBias(op, scaled, emitScaled(op, op.input(2), beta));
}

static FailureOr<Value> importQGemm(ONNXOp &op) {
  // With one of them alone, ONNX Runtime's result is neither of the two forms.
  if (!op.input(7) != !op.input(8))
    return op.error() << "y_scale and y_zero_point must be given together";
  FailureOr<Value> sum =
      emitGemmProduct(op, op.input(0), op.input(3), op.input(2), op.input(5));
  if (succeeded(sum))
    sum = emitMatrixBias(op, *sum, op.input(6));
  if (failed(sum))
    return failure();
  auto input = getParameters(op, 1);
  auto weightScale = shapeParameter(op, op.input(4), shapeOf(*sum)[1]);
  if (failed(input) || failed(weightScale))
    return failure();
  noteParameters(op, op.input(0), *input);
  Value inputScale = emitScaled(op, input->scale, op.getFloat("alpha", 1));
  if (!op.input(7)) {
    Value real = emitCast(op.builder, op.loc, *sum, elementOf(inputScale));
    return emitBinary(op, Binary::Mul, real,
                      emitBinary(op, Binary::Mul, inputScale, *weightScale));
  }
  FailureOr<Parameters> output = getParameters(op, 7);
  if (failed(output))
    return failure();
  return noteParameters(op,
                        emitRequantize(op, *sum, inputScale, *weightScale,
                                       *output, getOutputElement(op, 8), -1),
                        *output);
}

static FailureOr<Value> importMatMulIntegerToFloat(ONNXOp &op) {
  FailureOr<Value> product =
      emitScaledMatMul(op, op.input(0), op.input(2), op.input(4), op.input(1),
                       op.input(3), op.input(5));
  if (failed(product))
    return failure();
  return emitMatrixBias(op, *product, op.input(6));
}

static FailureOr<Value> importDynamicQuantizeMatMul(ONNXOp &op) {
  FailureOr<Value> product =
      emitDynamicMatMul(op, op.input(0), op.input(1), op.input(2), op.input(3));
  if (failed(product))
    return failure();
  return emitMatrixBias(op, *product, op.input(4));
}

static FailureOr<Value> importFusedMatMul(ONNXOp &op) {
  if (op.getFlag("transBatchA") || op.getFlag("transBatchB"))
    return op.error() << "transposed batch dimensions are not supported";
  auto transposeIf = [&](StringRef flag, Value operand) {
    return op.getFlag(flag) ? swapLastAxes(op, operand) : operand;
  };
  Value lhs = transposeIf("transA", op.input(0));
  FailureOr<Value> product =
      emitMatMul(op, lhs, transposeIf("transB", op.input(1)));
  if (failed(product))
    return failure();
  return emitScaled(op, *product, op.getFloat("alpha", 1));
}

ArrayRef<Rule> onnx::getMatMulRules() {
  static constexpr Rule kRules[] = {
      {"Gemm", "FFf??", importGemm},
      {"MatMul", "FF??", importMatMul},
      {"MatMulInteger", "QQqq??", importMatMulInteger},
      {"QLinearMatMul", "QFtQFtFq??", importQLinearMatMul},
      {"com.microsoft.DynamicQuantizeMatMul", "FQFtf??",
       importDynamicQuantizeMatMul},
      {"com.microsoft.FusedMatMul", "FF??", importFusedMatMul},
      {"com.microsoft.MatMulIntegerToFloat", "QQFFqqf??",
       importMatMulIntegerToFloat},
      {"com.microsoft.QGemm", "QFtQFtifq?", importQGemm},
  };
  return kRules;
}
