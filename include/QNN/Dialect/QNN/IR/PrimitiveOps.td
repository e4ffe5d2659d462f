//===- PrimitiveOps.td - Rounding with explicit constants -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_IR_PRIMITIVEOPS_TD
#define QNN_DIALECT_QNN_IR_PRIMITIVEOPS_TD

include "QNN/Dialect/QNN/IR/QNNBase.td"

def QNN_RescaleOp : QNN_Op<"rescale", [AttrSizedOperandSegments,
                                       AllShapesMatch<["input", "result"]>]> {
  let summary = "Multiplies integers by a fixed-point or float constant";
  let description = [{
    A primitive: `sat(round(u) + zy)` with `u = x - zx`, which wraps in 32 bits
    (64 for an i64 input). `m` is the multiplier, not negative, and `n` the
    shift. Products wrap in 64 bits.

    | Rounding | `round(u)` | `n` |
    |---|---|---|
    | `twice` | `h = ((u << max(31 - n, 0)) * m + 2^30) >> 31`, the left shift wrapping in 32 bits; then `rnd(h / 2^max(n - 31, 0))` | 0 to 62 |
    | `upward` | `(u * m + 2^(n - 1)) >> n` | 1 to 62 |
    | `away` | `rnd(u * m / 2^n)` | 1 to 62 |
    | `floor` | `(u * m) >> n` | 0 to 62 |
    | `float` | `rne(f32(float(u) * m))`, with `m` an f32 | none |
  }];
  let arguments = (ins QNN_IntegerTensor:$input,
                       RankedTensorOf<[I32, F32]>:$multiplier,
                       Optional<RankedTensorOf<[I32]>>:$shift,
                       Optional<QNN_ZeroPoint>:$input_zero_point,
                       Optional<QNN_ZeroPoint>:$output_zero_point,
                       QNN_RoundingAttr:$rounding, QNN_AxisAttr:$axis);
  let results = (outs QNN_IntegerTensor:$result);
  let assemblyFormat = "$rounding $input `multiplier` `(` " #
      QNN_ZeroPointFormat<"multiplier">.format # " `)`" #
      QNN_OptionalZeroPointFormat<"shift">.format #
      QNN_OptionalZeroPointFormat<"input_zero_point">.format #
      QNN_OptionalZeroPointFormat<"output_zero_point">.format #
      QNN_TypesFormat<>.format;
}

def QNN_NarrowOp : QNN_Op<"narrow", [AllShapesMatch<["input", "result"]>]> {
  let summary = "Rounds, adds a zero point and saturates";
  let description = [{
    A primitive: `sat(x + z)` for integers and `sat(rne(x) + z)` for floats. The
    sum does not wrap. NaN gives the type's minimum.
  }];
  let arguments = (ins QNN_AccumulatorTensor:$input,
                       Optional<QNN_ZeroPoint>:$zero_point, QNN_AxisAttr:$axis);
  let results = (outs QNN_IntegerTensor:$result);
  let assemblyFormat = "$input" #
      QNN_OptionalZeroPointFormat<"zero_point">.format # QNN_TypesFormat<>.format;
}

#endif // QNN_DIALECT_QNN_IR_PRIMITIVEOPS_TD
