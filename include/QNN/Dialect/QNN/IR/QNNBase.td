//===- QNNBase.td - The dialect, its enums and types ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_IR_QNNBASE_TD
#define QNN_DIALECT_QNN_IR_QNNBASE_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def QNN_Dialect : Dialect {
  let name = "qnn";
  let cppNamespace = "::mlir::qnn";
  let summary = "Pre-quantized neural networks with exact arithmetic";
  let description = [{
    Ops work on builtin ranked tensors. Signless integers are signed; unsigned
    ones are written `ui8`, `ui16` and `ui4`.

    Scales (`f32`) and zero points (`i32`) are tensor operands, so they may be
    computed at run time. One of rank 0 applies to the whole tensor, and its
    type is not printed. One of rank 1 runs along the op's `axis`. A negative
    axis counts from the end.

    Notation: `s` is a scale, `z` a zero point, and `x`, `w` and `y` the input,
    weights and result. `sat` clamps to the result type, `rne` rounds to nearest
    with ties to even, and `rnd` with ties away from zero. `f32(...)` rounds
    every step inside to single precision. `>>` floors.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::tensor::TensorDialect"
  ];
  let hasConstantMaterializer = 1;
  let useDefaultAttributePrinterParser = 1;
  let extraClassDeclaration = [{
    /// Attributes of a model's arguments and results: the source tensor's name
    /// (string), scale (f32) and zero point (i32).
    static constexpr ::llvm::StringLiteral kNameAttr = "qnn.name";
    static constexpr ::llvm::StringLiteral kScaleAttr = "qnn.scale";
    static constexpr ::llvm::StringLiteral kZeroPointAttr = "qnn.zero_point";
    /// Marks an argument as recurrent state, and holds its initial elements.
    /// State arguments come last; as many last results are their next values.
    static constexpr ::llvm::StringLiteral kStateAttr = "qnn.state";
  }];
}

//===----------------------------------------------------------------------===//
// Enums
//===----------------------------------------------------------------------===//

class QNN_Enum<string name, string summary, list<EnumCase> cases>
    : I32Enum<name, summary, cases> {
  let cppNamespace = "::mlir::qnn";
}

def QNN_Convention : QNN_Enum<"Convention", "whose arithmetic to follow", [
  I32EnumCase<"TFLite", 0, "tflite">,
  I32EnumCase<"ONNX", 1, "onnx">,
  I32EnumCase<"TVMUpward", 2, "tvm_upward">,
  I32EnumCase<"TVMToNearest", 3, "tvm_tonearest">,
  I32EnumCase<"LiteRT", 4, "litert">
]>;
def QNN_ConventionAttr : EnumAttr<QNN_Dialect, QNN_Convention, "convention">;

def QNN_Precision : QNN_Enum<"Precision", "precision of a ratio of scales", [
  I32EnumCase<"Double", 0, "double">,
  I32EnumCase<"SingleProduct", 1, "single_product">,
  I32EnumCase<"Single", 2, "single">
]>;
def QNN_PrecisionAttr : EnumAttr<QNN_Dialect, QNN_Precision, "precision">;

def QNN_Rounding : QNN_Enum<"Rounding", "how a product is rounded", [
  I32EnumCase<"Twice", 0, "twice">,
  I32EnumCase<"Upward", 1, "upward">,
  I32EnumCase<"Away", 2, "away">,
  I32EnumCase<"Floor", 3, "floor">,
  I32EnumCase<"Float", 4, "float">
]>;
def QNN_RoundingAttr : EnumAttr<QNN_Dialect, QNN_Rounding, "rounding">;

def QNN_ActivationKind : QNN_Enum<"ActivationKind", "unary function", [
  I32EnumCase<"Abs", 0, "abs">,
  I32EnumCase<"Clip", 1, "clip">,
  I32EnumCase<"Elu", 2, "elu">,
  I32EnumCase<"Erf", 3, "erf">,
  I32EnumCase<"Exp", 4, "exp">,
  I32EnumCase<"Gelu", 5, "gelu">,
  I32EnumCase<"GeluTanh", 6, "gelu_tanh">,
  I32EnumCase<"HardSigmoid", 7, "hardsigmoid">,
  I32EnumCase<"HardSwish", 8, "hardswish">,
  I32EnumCase<"LeakyRelu", 9, "leaky_relu">,
  I32EnumCase<"Log", 10, "log">,
  I32EnumCase<"Rsqrt", 11, "rsqrt">,
  I32EnumCase<"Sigmoid", 12, "sigmoid">,
  I32EnumCase<"Silu", 13, "silu">,
  I32EnumCase<"Sqrt", 14, "sqrt">,
  I32EnumCase<"Tanh", 15, "tanh">
]>;
def QNN_ActivationKindAttr
    : EnumAttr<QNN_Dialect, QNN_ActivationKind, "activation">;

def QNN_ResizeMode : QNN_Enum<"ResizeMode", "interpolation", [
  I32EnumCase<"Bilinear", 0, "bilinear">,
  I32EnumCase<"NearestFloor", 1, "nearest_floor">,
  I32EnumCase<"NearestCeil", 2, "nearest_ceil">,
  I32EnumCase<"NearestHalfDown", 3, "nearest_half_down">,
  I32EnumCase<"NearestHalfUp", 4, "nearest_half_up">
]>;
def QNN_ResizeModeAttr : EnumAttr<QNN_Dialect, QNN_ResizeMode, "resize_mode">;

def QNN_Coordinates : QNN_Enum<"Coordinates", "where a result pixel lies", [
  I32EnumCase<"Asymmetric", 0, "asymmetric">,
  I32EnumCase<"AlignCorners", 1, "align_corners">,
  I32EnumCase<"HalfPixel", 2, "half_pixel">,
  I32EnumCase<"PyTorchHalfPixel", 3, "pytorch_half_pixel">,
  I32EnumCase<"ShiftedHalfPixel", 4, "shifted_half_pixel">
]>;
def QNN_CoordinatesAttr : EnumAttr<QNN_Dialect, QNN_Coordinates, "coordinates">;

//===----------------------------------------------------------------------===//
// Types and attributes
//===----------------------------------------------------------------------===//

defvar QNN_StorageTypes = [I8, UI8, I16, UI16];

def QNN_QuantizedTensor : RankedTensorOf<QNN_StorageTypes>;
def QNN_ActivationTensor : RankedTensorOf<QNN_StorageTypes # [F32]>;
def QNN_WeightTensor : RankedTensorOf<QNN_StorageTypes # [I<4>, UI<4>, F32]>;
def QNN_AccumulatorTensor : RankedTensorOf<[I32, I64, F32]>;
def QNN_IntegerTensor
    : RankedTensorOf<QNN_StorageTypes # [I<4>, UI<4>, I32, I64]>;
def QNN_FloatTensor : RankedTensorOf<[F32]>;
def QNN_Scale : RankedTensorOf<[F32]>;
def QNN_ZeroPoint : RankedTensorOf<[I32]>;

class QNN_ArrayAttr<int size, string value> : DefaultValuedAttr<
    ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<size>]>, value>;
def QNN_StepsAttr : QNN_ArrayAttr<2, "{1, 1}">;
// Top, left, bottom, right.
def QNN_PaddingAttr : QNN_ArrayAttr<4, "{0, 0, 0, 0}">;
def QNN_LayoutAttr : DefaultValuedStrAttr<StrAttr, "NHWC">;

// An I64Attr that C++ reads as signed.
def QNN_IntAttr : TypedSignlessIntegerAttrBase<I64, "int64_t",
                                               "64-bit integer attribute"> {
  let convertFromStorage = "$_self.getInt()";
}
def QNN_AxisAttr : DefaultValuedAttr<QNN_IntAttr, "-1">;

//===----------------------------------------------------------------------===//
// Op classes
//===----------------------------------------------------------------------===//

class QNN_Op<string mnemonic, list<Trait> traits = []>
    : Op<QNN_Dialect, mnemonic, traits # [Pure]>;

// Assembly format of a scale or zero point.
class QNN_ScaleFormat<string name> {
  string format = "custom<Scale>($" # name # ", type($" # name # "))";
}
class QNN_ZeroPointFormat<string name> {
  string format = "custom<ZeroPoint>($" # name # ", type($" # name # "))";
}

// Assembly format `keyword(%scale, %zeroPoint)`.
class QNN_PairFormat<string keyword, string prefix, string anchor = ""> {
  string format = " `" # keyword # "` `(` " #
      QNN_ScaleFormat<prefix # "scale">.format # anchor # " `,` " #
      QNN_ZeroPointFormat<prefix # "zero_point">.format # " `)` ";
}

// Assembly format of an optional `keyword(%zeroPoint)`.
class QNN_OptionalZeroPointFormat<string name> {
  string format = " (`" # name # "` `(` " # QNN_ZeroPointFormat<name>.format #
      "^ `)`)? ";
}

class QNN_TypesFormat {
  string format = " attr-dict `:` type($input) `->` type($result)";
}

// An op that takes quantized tensors with scales, zero points and a convention,
// or f32 tensors with none of them.
class QNN_RealUnaryOp<string mnemonic, dag attributes, string prefix = "">
    : QNN_Op<mnemonic, [AttrSizedOperandSegments]> {
  let arguments = !con((ins QNN_ActivationTensor:$input,
                            Optional<QNN_Scale>:$input_scale,
                            Optional<QNN_ZeroPoint>:$input_zero_point,
                            Optional<QNN_Scale>:$output_scale,
                            Optional<QNN_ZeroPoint>:$output_zero_point,
                            OptionalAttr<QNN_ConventionAttr>:$convention),
                       attributes);
  let results = (outs QNN_ActivationTensor:$result);
  let assemblyFormat = prefix # " $input (" #
      QNN_PairFormat<"from", "input_", "^">.format #
      QNN_PairFormat<"to", "output_">.format # " $convention)?" #
      QNN_TypesFormat<>.format;
}

#endif // QNN_DIALECT_QNN_IR_QNNBASE_TD
