//===- StructureOps.td - Constants, movement and regions ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_IR_STRUCTUREOPS_TD
#define QNN_DIALECT_QNN_IR_STRUCTUREOPS_TD

include "QNN/Dialect/QNN/IR/QNNBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"

def QNN_ConstantOp : QNN_Op<"constant", [ConstantLike,
                                         AllTypesMatch<["value", "result"]>]> {
  let summary = "A constant tensor, which may be unsigned";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
}

def QNN_ConcatenateOp : QNN_Op<"concatenate", [SameVariadicOperandSize]> {
  let summary = "Joins tensors, rescaling those whose parameters differ";
  let arguments = (ins Variadic<QNN_QuantizedTensor>:$inputs,
                       Variadic<0DTensorOf<[F32]>>:$input_scales,
                       Variadic<0DTensorOf<[I32]>>:$input_zero_points,
                       QNN_Scale:$output_scale,
                       QNN_ZeroPoint:$output_zero_point,
                       QNN_ConventionAttr:$convention, QNN_IntAttr:$axis);
  let results = (outs QNN_QuantizedTensor:$result);
  let assemblyFormat = "$inputs `from` `(` `[` custom<Scale>($input_scales, " #
      "type($input_scales)) `]` `,` `[` custom<ZeroPoint>(" #
      "$input_zero_points, type($input_zero_points)) `]` `)`" #
      QNN_PairFormat<"to", "output_">.format #
      "$convention attr-dict `:` type($inputs) `->` type($result)";
}

def QNN_PadOp : QNN_Op<"pad", [AllElementTypesMatch<["input", "result"]>]> {
  let summary = "Surrounds a quantized tensor with one stored value";
  let arguments = (ins QNN_QuantizedTensor:$input, QNN_ZeroPoint:$value,
                       DenseI64ArrayAttr:$low, DenseI64ArrayAttr:$high);
  let results = (outs QNN_QuantizedTensor:$result);
  let assemblyFormat = "$input `,` " # QNN_ZeroPointFormat<"value">.format #
      " `low` $low `high` $high" # QNN_TypesFormat<>.format;
}

def QNN_ResizeOp
    : QNN_Op<"resize", [AllElementTypesMatch<["input", "result"]>]> {
  let summary = "Resamples stored values to another height and width";
  let description = [{
    The result type gives the new height and width. `scales`, ONNX's factors for
    the two, replaces their ratio to the input's. `shifted_half_pixel` is
    `(i + 0.5) * ratio`, TFLite's half-pixel rule for nearest neighbours.
  }];
  let arguments = (ins QNN_ActivationTensor:$input, QNN_ResizeModeAttr:$mode,
                       QNN_CoordinatesAttr:$coordinates,
                       QNN_ConventionAttr:$convention, QNN_LayoutAttr:$layout,
                       OptionalAttr<DenseF32ArrayAttr>:$scales);
  let results = (outs QNN_ActivationTensor:$result);
  let assemblyFormat = "$mode $coordinates $input $convention" #
      QNN_TypesFormat<>.format;
}

def QNN_FusedOp : Op<QNN_Dialect, "fused", [RecursiveMemoryEffects,
    RecursivelySpeculatable, SingleBlock]> {
  let summary = "Ops that become one kernel";
  let description = [{
    Holds an anchor (a contraction or a pooling) and elementwise ops after it,
    or elementwise ops alone. The body uses values from outside directly.
    Inlining it gives back the unfused program.
  }];
  let results = (outs AnyRankedTensor:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$region attr-dict `:` type($result)";
}

def QNN_YieldOp : QNN_Op<"yield", [Terminator, HasParent<"FusedOp">]> {
  let summary = "Gives the result of a `qnn.fused`";
  let arguments = (ins AnyRankedTensor:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

#endif // QNN_DIALECT_QNN_IR_STRUCTUREOPS_TD
