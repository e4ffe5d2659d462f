//===- Passes.td - Passes that simplify a network's graph -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_TRANSFORMS_GRAPH_PASSES_TD
#define QNN_DIALECT_QNN_TRANSFORMS_GRAPH_PASSES_TD

include "mlir/Pass/PassBase.td"

def FoldConstantsPass : Pass<"qnn-fold-constants"> {
  let summary = "Computes what depends on constants alone";
  let description = [{
    Runs the interpreter on each `qnn`, `linalg`, `tensor`, `arith` or `math` op
    whose operands are all constant. Only values that something else uses become
    a `qnn.constant`. Empty and filled tensors, scalars, tensors of indices and
    the shapes of reshapes stay as they are.
  }];
  let options = [
    Option<"maxElements", "max-elements", "int64_t", "int64_t(1) << 28",
           "Most elements or loop iterations of one folded op">,
    Option<"maxGrowth", "max-growth", "int64_t", "65536",
           "Most elements that a result may have beyond its operands'">
  ];
  let dependentDialects = ["::mlir::qnn::QNNDialect"];
}

def FoldQDQPass : Pass<"qnn-fold-qdq"> {
  let summary = "Turns dequantize, float op, quantize into integer ops";
  let description = [{
    Folds op by op, in the convention of the `qnn.quantize` after the op. With
    `onnx`, the result has the bits of the equivalent graph of ONNX Runtime's
    integer operators, which may be a step away from the literal float meaning.

    | Float op | Becomes |
    |---|---|
    | A `qnn` contraction, or a `linalg` matrix product or 2-D convolution | The integer contraction, then `qnn.requantize`, or `qnn.dequantize` of the accumulator if no quantize follows |
    | Its bias | An integer `qnn.bias_add` if it is a whole number of accumulator steps; otherwise it is added in float |
    | Add, subtract, multiply | `qnn.add`, `qnn.sub`, `qnn.mul` |
    | Average pool, mean, softmax, activation, concatenation | Their quantized forms |
    | A float product by constant weights that are dequantized in blocks along its depth | `qnn.block_dense` |
    | A clip before the quantize | `qnn.clamp` |
    | Reshape, transpose, slice, gather, pad, max pool, nearest resize | The same op on stored values |
    | None, and equal parameters | Nothing |

    The last four rows change no bit, and apply in every `scope`. With
    `qdq-models` the others apply unless the input is already made of integer
    operators or follows another convention than `onnx`: there a float op between
    a dequantize and a quantize is meant literally.
  }];
  let options = [
    Option<"scope", "scope", "::mlir::qnn::QDQScope",
           "::mlir::qnn::QDQScope::All", "Where folding may change bits",
           [{::llvm::cl::values(
             clEnumValN(::mlir::qnn::QDQScope::All, "all", "Everywhere"),
             clEnumValN(::mlir::qnn::QDQScope::QDQModels, "qdq-models",
                        "In models of ONNX's QDQ form"),
             clEnumValN(::mlir::qnn::QDQScope::Exact, "exact", "Nowhere"))}]>,
    Option<"roundBias", "round-bias", "bool", "false",
           "Round a bias that is no whole number of accumulator steps">,
    Option<"remarks", "remarks", "bool", "true",
           "Give the reason for each op left in float">,
    Option<"strict", "strict", "bool", "false",
           "Make an op left in float an error">
  ];
  let dependentDialects = ["::mlir::qnn::QNNDialect"];
}

def FollowTVMPass : Pass<"qnn-follow-tvm"> {
  let summary = "Gives an imported model the arithmetic of TVM's front ends";
  let description = [{
    Each op in a `tflite`, `litert` or `onnx` convention becomes what the front end
    of TVM 0.19 for that format made of it: the same op in a `tvm` convention, or a
    float op between a dequantize and a quantize. An op that has no such form here
    keeps its arithmetic, with a warning.
  }];
  let options = [
    Option<"rounding", "rounding", "std::string", "\"upward\"",
           "A tvm convention, without its prefix">
  ];
  let dependentDialects = ["::mlir::qnn::QNNDialect"];
}

def NormalizeLayoutPass : Pass<"qnn-normalize-layout"> {
  let summary = "Puts channels last, and removes the transposes that takes";
  let description = [{
    Convolutions, pools and resizes become NHWC with OHWI kernels, and a
    `qnn.batch_matmul` by a constant matrix becomes `qnn.dense`. Transposes then
    move forward until they cancel, or go into the weights of a dense layer.
    Arguments and results keep their layout; the transposes there work on the
    narrow side of a quantize or dequantize. A `qnn.pad` with the zero point
    joins the convolution after it. No integer result changes.
  }];
  let dependentDialects = ["::mlir::qnn::QNNDialect"];
}

def RaiseLinalgPass : Pass<"qnn-raise-linalg"> {
  let summary = "Turns linalg's integer contractions and casts into qnn ops";
  let description = [{
    No bit changes. Named and generic ops are recognized alike, by their indexing
    maps and their bodies.

    | `linalg` | Becomes |
    |---|---|
    | A sum in i32 or i64 of products of 8- or 16-bit values, each extended with or without its sign, less a constant zero point | `qnn.dense`, `qnn.batch_matmul` or `qnn.conv2d`, with transposes where the layout needs them. A convolution has one or two dimensions, and may be depthwise or grouped |
    | Its initial value | Nothing if it is zero, `qnn.bias_add` if it is a broadcast vector, and otherwise an addition |
    | A `tensor.pad` of the image with its zero point | The convolution's padding |
    | Divide by a scale, round, add a zero point, clamp, convert to 8 or 16 bits | `qnn.quantize` |
    | Subtract a zero point, convert to f32, multiply by a scale | `qnn.dequantize` |

    The last two are torch-mlir's forms. Their parameters are constants, per tensor
    or per channel.
  }];
  let dependentDialects = ["::mlir::qnn::QNNDialect"];
}

def FormAttentionPass : Pass<"qnn-form-attention"> {
  let summary = "Turns attention that is spelt in plain ops into one op";
  let description = [{
    Two float `qnn.batch_matmul` ops around a `qnn.softmax` of the last axis become
    a `qnn.attention`, with the same bits. Before the softmax the scores may be
    multiplied by a number, divided by one, replaced by one where a condition
    fails, and added to a mask, in that order. After it, NaN may be replaced by 0.
    Keys and values that are repeated for a group of heads are read from before the
    repetition.
  }];
  let dependentDialects = ["::mlir::qnn::QNNDialect"];
}

def FormTablesPass : Pass<"qnn-form-tables"> {
  let summary = "Turns functions of one 8-bit tensor into table lookups";
  let description = [{
    An elementwise graph from one 8-bit tensor to another, with constant
    per-tensor parameters, becomes a `qnn.lookup`. The interpreter fills the
    table, so every inner rounding is kept. Clamps stay clamps unless they follow
    a table, and a lone `qnn.requantize` stays as it is.
  }];
  let dependentDialects = ["::mlir::qnn::QNNDialect"];
}

def ResolveSizesPass : Pass<"qnn-resolve-sizes"> {
  let summary = "Computes open sizes from the arguments' own";
  let description = [{
    In a function whose open arguments all have `qnn.ranges`, replaces each
    `tensor.dim` by arithmetic on the sizes of the arguments, and on those that
    depend on data. A tensor that is only measured is then free to be fused away.

    With `check`, whatever an op needs of its sizes and the ranges do not prove
    becomes a `cf.assert`, as early as its sizes are known. What can never hold
    is an error.
  }];
  let options = [
    Option<"check", "check", "bool", "false", "Assert what the ops need">
  ];
  let dependentDialects = ["::mlir::qnn::QNNDialect"];
}

#endif // QNN_DIALECT_QNN_TRANSFORMS_GRAPH_PASSES_TD
