//===- PrimitiveOps.cpp - Rounding with explicit constants ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Checks.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::checks;

FailureOr<Shape> RescaleOp::inferShape(GenericAdaptor<OperandShapes> op,
                                       EmitErrorFn emitError) {
  if (failed(checkAlongAxis({{"multiplier", op.getMultiplier()},
                             {"shift", op.getShift()},
                             {"input zero point", op.getInputZeroPoint()},
                             {"output zero point", op.getOutputZeroPoint()}},
                            op.getInput(), op.getAxis(), emitError)))
    return failure();
  return Shape(op.getInput());
}

LogicalResult RescaleOp::verify() {
  Rounding rounding = getRounding();
  bool hasFloatMultiplier = getElementTypeOrSelf(getMultiplier()).isF32();
  if (rounding == Rounding::Float) {
    if (!hasFloatMultiplier || getShift())
      return emitOpError("float rounding takes an f32 multiplier and no shift");
    return success();
  }
  if (hasFloatMultiplier || !getShift())
    return emitOpError("integer rounding takes an i32 multiplier and a shift");
  if (rounding == Rounding::Twice &&
      getElementTypeOrSelf(getInput()).isInteger(64))
    return emitOpError("cannot round an i64 input twice");
  if (failed(verifyRange(*this, "multiplier", getMultiplier(), {0, INT32_MAX})))
    return failure();
  bool addsHalf = rounding == Rounding::Upward || rounding == Rounding::Away;
  return verifyRange(*this, "shift", getShift(), {addsHalf ? 1 : 0, 62});
}

FailureOr<Shape> NarrowOp::inferShape(GenericAdaptor<OperandShapes> op,
                                      EmitErrorFn emitError) {
  if (failed(checkAlongAxis({{"zero point", op.getZeroPoint()}}, op.getInput(),
                            op.getAxis(), emitError)))
    return failure();
  return Shape(op.getInput());
}
