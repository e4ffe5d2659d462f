//===- QNNBase.td - The dialect, its enums and types ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_IR_QNNBASE_TD
#define QNN_DIALECT_QNN_IR_QNNBASE_TD

include "QNN/Dialect/QNN/IR/Interfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def QNN_Dialect : Dialect {
  let name = "qnn";
  let cppNamespace = "::mlir::qnn";
  let summary = "Pre-quantized neural networks with exact arithmetic";
  let description = [{
    Ops work on builtin ranked tensors. Signless integers are signed; unsigned
    ones are written `ui8`, `ui16` and `ui4`. Sizes may be dynamic. Static sizes,
    windows, strides, dilations and padding are below 2^31.

    **Parameters.** Scales (`f32`) and zero points (`i32`) are tensor operands,
    so they may be computed at run time. One of rank 0 applies to the whole
    tensor, and its type is not printed. One of rank 1 runs along the op's
    `axis`, and has that axis's size or size 1. A negative axis counts from the
    end. Constant scales are positive and finite, and constant zero points lie in
    the range of their tensor's type. Other values at run time give unspecified
    results.

    **Conventions.** An op that rounds names whose arithmetic it follows.

    | Convention | Reference |
    |---|---|
    | `tflite` | TensorFlow 2.19's reference kernels |
    | `litert` | `tflite`, but for the `qnn.requantize` of LiteRT 1.3's fully connected layer |
    | `litert2` | `litert`, but as in LiteRT 2.4 the scales of `qnn.mul`, `qnn.div`, `qnn.prelu`, `abs`, `clip`, `leaky_relu` and the i16 `qnn.softmax` are combined in double, not in `f32(...)` |
    | `onnx` | ONNX Runtime's formulas, with exact accumulation |
    | `tvm_upward`, `tvm_tonearest` | Relay QNN of TVM 0.19, with that `rounding` and a `compute_dtype` of int64 |
    | `tvm_upward_f32`, `tvm_tonearest_f32`, `tvm_upward_f64`, `tvm_tonearest_f64` | the same with float32 or float64. All six are written `tvm` |

    Where a reference has no such op, or its arithmetic overflows, the formula
    given here is the definition.

    **Notation.** `x`, `w` and `y` are the input, weights and result, with scales
    `sx`, `sw`, `sy` and zero points `zx`, `zw`, `zy`; `u` is `x - zx`. Integers
    wrap in 32 bits and reals are doubles, unless a formula says otherwise.

    | Term | Meaning |
    |---|---|
    | `f32(...)` | every step inside is rounded to single precision, unfused |
    | `rne`, `rnd` | the nearest integer, with ties to even or away from zero |
    | `sat` | clamps to the result type; the sum inside does not wrap, and NaN gives the minimum |
    | `sat16`, `sat32` | clamp to i16 and i32 |
    | `>>`, `div` | floor and truncate |
    | `DQ(x)`, `Q(v)` | `qnn.dequantize`, and `qnn.quantize` in the op's convention |
    | `fix(r)` | `(m, e)` with `m = rnd(r * 2^(31 - e))` in `[2^30, 2^31)`, or `(0, 0)` if `e < -31` |
    | `H(a, b)` | `min((a * b + 2^30) >> 31, 2^31 - 1)`, in 64 bits |
    | `D(a, k)` | `rnd(a / 2^k)` |
    | `R(u, r)` | `qnn.rescale twice` to i32 by `m` and `n = 31 - e`, where `(m, e) = fix(min(r, 2^30 - 1))`; `R(-u, -r)` if `r < 0` |
    | `U(u, r)` | the same with `upward` |
    | `M(u, r)` | `U` for `tvm_upward`, and the same with `away` for `tvm_tonearest`. In the other `tvm` conventions, `floor(V(zy + 0.5)) - zy` upward and `rnd(V(zy)) - zy` to nearest |
    | `V(c)` | `f32(fma(float(x) - float(zx), r, c))` in the `_f32` conventions, and `(x - zx) * r + c` in the `_f64` ones. Where `u` is a product, it stands for `x` |

    In the examples, `%s0.5` stands for a constant scale of 0.5 and `%z1` for a
    constant zero point of 1.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect"
  ];
  let hasCanonicalizer = 1;
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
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
  I32EnumCase<"LiteRT", 4, "litert">,
  I32EnumCase<"LiteRT2", 5, "litert2">,
  I32EnumCase<"TVMUpwardF32", 6, "tvm_upward_f32">,
  I32EnumCase<"TVMToNearestF32", 7, "tvm_tonearest_f32">,
  I32EnumCase<"TVMUpwardF64", 8, "tvm_upward_f64">,
  I32EnumCase<"TVMToNearestF64", 9, "tvm_tonearest_f64">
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
  I32EnumCase<"NearestHalfUp", 4, "nearest_half_up">,
  I32EnumCase<"NearestPreferFloor", 5, "nearest_prefer_floor">,
  I32EnumCase<"NearestPreferCeil", 6, "nearest_prefer_ceil">,
  I32EnumCase<"BilinearFixed", 7, "bilinear_fixed">,
  I32EnumCase<"Trilinear", 8, "trilinear">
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
def QNN_SummandTensor : RankedTensorOf<QNN_StorageTypes # [I32]>;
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

// An F32Attr that may be an f64 instead.
def QNN_RealAttr : FloatAttrBase<F32, "32-bit or 64-bit float attribute"> {
  let predicate = Or<[F32Attr.predicate, F64Attr.predicate]>;
}

//===----------------------------------------------------------------------===//
// Op classes
//===----------------------------------------------------------------------===//

class QNN_Op<string mnemonic, list<Trait> traits = []>
    : Op<QNN_Dialect, mnemonic, traits # [Pure]>;

// Implements shape inference, and checks the result type, with `inferShape`.
// Reifies the result's sizes with `reifySize`.
def QNN_ShapeRule : TraitList<[
  DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface,
                            ["reifyResultShapes"]>,
  DeclareOpInterfaceMethods<InferShapedTypeOpInterface,
                            ["inferReturnTypeComponents"]>,
  NativeOpTrait<"QNNShapeRule", [], [{
    /// The result's shape, given the operands' shapes. Fails if those do
    /// not fit each other or the attributes.
    static ::mlir::FailureOr<shape_rule::Shape>
    inferShape(GenericAdaptor<shape_rule::OperandShapes> op,
               shape_rule::EmitErrorFn emitError);
  }], [{
    ::llvm::LogicalResult $cppClass::inferReturnTypeComponents(
        MLIRContext *context, std::optional<Location> location,
        ValueShapeRange operands, DictionaryAttr attributes,
        OpaqueProperties properties, RegionRange regions,
        SmallVectorImpl<ShapedTypeComponents> &results) {
      return shape_rule::infer(
          context, location, getOperationName(), operands, results,
          [&](auto shapes, auto emitError) {
            return inferShape({shapes, attributes, properties, regions},
                              emitError);
          });
    }
    ::llvm::LogicalResult $cppClass::reifyResultShapes(
        OpBuilder &builder, ReifiedRankedShapedTypeDims &shapes) {
      return shape_rule::reify(*this, shapes, [&](int64_t dimension) {
        return reifySize(builder, dimension);
      });
    }
  }]>
]>;

// An op with one result, whose shape follows from its operands.
class QNN_TensorOp<string mnemonic, list<Trait> traits = []>
    : QNN_Op<mnemonic, traits # [QNN_ShapeRule]> {
  let hasVerifier = 1;
}

// Members of an op whose sizes do not follow from its interfaces.
defvar QNN_OwnSizes = [{
  ::mlir::OpFoldResult reifySize(::mlir::OpBuilder &builder, int64_t dimension);
}];
// Members of an elementwise op that is one step of arithmetic.
defvar QNN_OneStep = "int getStepsPerElement() { return 1; }";
// Members of an op that has an `output_scale`, and of one with an `input_scale`.
defvar QNN_QuantizedResult = [{
  Quantized getQuantizedResult() {
    return {getResult(), getOutputScale(), getOutputZeroPoint()};
  }
}];
defvar QNN_QuantizedInput = [{
  ::llvm::SmallVector<Quantized, 2> getQuantizedOperands() {
    return {{getInput(), getInputScale(), getInputZeroPoint()}};
  }
}];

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
class QNN_RealUnaryOp<string mnemonic, dag attributes, string prefix = "",
                      list<Trait> traits = []>
    : QNN_TensorOp<mnemonic,
                   traits # [AttrSizedOperandSegments, QNN_QuantizedInterface]> {
  let extraClassDeclaration =
      !strconcat(QNN_QuantizedInput, QNN_QuantizedResult);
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
