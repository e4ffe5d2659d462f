//===- TransformerOps.td - Packed weights and attention -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_IR_TRANSFORMEROPS_TD
#define QNN_DIALECT_QNN_IR_TRANSFORMEROPS_TD

include "QNN/Dialect/QNN/IR/QNNBase.td"

// Assembly format of an optional `name(%operand : type)`.
class QNN_OptionalFormat<string name> {
  string format = " (`" # name # "` `(` $" # name # "^ `:` type($" # name #
      ") `)`)? ";
}

class QNN_BlockOp<string mnemonic, Type input, dag attributes>
    : QNN_TensorOp<mnemonic, [QNN_BlockWeightsInterface, QNN_Anchor,
                              DeclareOpInterfaceMethods<QNN_CompoundInterface>]> {
  let arguments = !con((ins input:$input, 2DTensorOf<[UI8]>:$weights,
                            2DTensorOf<[F32]>:$scales,
                            Optional<2DTensorOf<[UI8, F32]>>:$zero_points,
                            QNN_IntAttr:$bits, QNN_IntAttr:$block_size),
                       attributes);
  let results = (outs QNN_FloatTensor:$result);
  let assemblyFormat = "$input `,` $weights `scales` `(` $scales `:` " #
      "type($scales) `)`" # QNN_OptionalFormat<"zero_points">.format #
      "attr-dict `:` type($input) `,` type($weights) `->` type($result)";
}

def QNN_BlockDenseOp : QNN_BlockOp<"block_dense", RankedTensorOf<[F32, I8]>,
                                   (ins UnitAttr:$round_input)> {
  let summary = "Fully connected layer with packed, block-quantized weights";
  let description = [{
    `[..., K]` by N rows of K weights gives `[..., N]`. A row of `weights` packs
    unsigned values `w` of `bits` bits, the first in the lowest bits of its byte.
    Each `block_size` of them share a scale `sw` and a zero point `zw`, which is
    `2^(bits - 1)` if absent. The last block may be short.

    - f32 input: the result adds `f32(x * ((float(w) - float(zw)) * sw))` to 0, in
      the order of K. Those are the bits of `qnn.dequantize` and `qnn.dense`.
    - i8 input: with `P` the integer sum of `x * (w - zw)` over a block, the result
      adds `f32(float(P) * sw)` to 0, in the order of the blocks.
    - f32 input with `round_input`: let `a` be the greatest `|x|` of a block, or
      NaN if one is. `P` takes `rne(f32(x * (127 / a)))` for `x`, saturated to i8,
      and the result adds `f32(float(P) * ((a / 127) * sw))`.

    Constraints: `bits` is 2, 4 or 8. K and N are fixed, and K is not 0. Scales and
    zero points are `[N, blocks]`. Only the first form takes f32 zero points.

    ```mlir
    %x = qnn.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
    %w = qnn.constant dense<[[0xA9, 0x07]]> : tensor<1x2xui8>
    %s = qnn.constant dense<[[0.5, 4.0]]> : tensor<1x2xf32>
    %y = qnn.block_dense %x, %w scales(%s : tensor<1x2xf32>) {bits = 4, block_size = 2}
        : tensor<3xf32>, tensor<1x2xui8> -> tensor<1xf32>
    // %y is [-9.5]
    ```
  }];
  let extraClassDeclaration = [{
    int64_t getDepth() { return getInput().getType().getShape().back(); }
    bool sumsIntegers() {
      return getRoundInput() || !getInput().getType().getElementType().isF32();
    }
  }];
}

def QNN_BlockGatherOp : QNN_BlockOp<"block_gather", RankedTensorOf<[I32, I64]>,
                                    (ins QNN_IntAttr:$depth)> {
  let summary = "Real values of some rows of packed, block-quantized weights";
  let description = [{
    Indices `[...]` give `[..., depth]`: for each, `f32((float(w) - float(zw)) * sw)`
    along that row. A negative index counts from the end, and one that is out of
    range gives zeros.

    Constraints are those of `qnn.block_dense`, with `depth` for K. N is not 0.

    ```mlir
    %i = qnn.constant dense<[-1, 2]> : tensor<2xi32>
    %w = qnn.constant dense<[[0x00], [0xA7]]> : tensor<2x1xui8>
    %s = qnn.constant dense<[[1.0], [0.5]]> : tensor<2x1xf32>
    %y = qnn.block_gather %i, %w scales(%s : tensor<2x1xf32>)
        {bits = 4, block_size = 2, depth = 2}
        : tensor<2xi32>, tensor<2x1xui8> -> tensor<2x2xf32>
    // %y is [[-0.5, 1.0], [0.0, 0.0]]
    ```
  }];
  let extraClassDeclaration = QNN_OwnSizes;
}

def QNN_AttentionOp : QNN_TensorOp<"attention", [AttrSizedOperandSegments,
    QNN_Anchor, DeclareOpInterfaceMethods<QNN_CompoundInterface>]> {
  let summary = "Scaled dot-product attention";
  let description = [{
    Queries `[B, H, S, D]`, keys `[B, G, T, D]` and values `[B, G, T, W]` give
    `[B, H, S, W]`. Head `h` reads the keys and values of group `h div (H / G)`.

    Query `i` of batch `b` stands at `p = positions[b] + i`, or without those at
    `T - S + i`. It sees key `j` if `j < lengths[b]` and
    `p - before <= j <= p + after`; what is absent sets no limit. So `after = 0`
    is causal, and `before` slides a window. Other keys take no part in any step,
    and a query that sees none gives zeros. All steps are in f32:

    1. A score adds the products of the query and the key to 0, in the order of D.
       It is multiplied by `scale`, and divided by `divisor`.
    2. With a `softcap` c, a score `s` becomes `c * (1 - 2 / (exp(s * (2 / c)) + 1))`,
       which is `c * tanh(s / c)`.
    3. Where `keep` is 0 it becomes `fill`. Then `mask` is added.
    4. The weights are the `qnn.softmax` of the scores, whose sum is in the order of
       T. With `zero_if_masked`, they are 0 if no score is above -inf. With
       `zero_if_nan`, any that is NaN is 0.
    5. The result adds the products of weights and values to 0, in the order of T.

    No result depends on the other queries, or on keys that it does not see. `exp`
    is that of `qnn-approximate-math`: for `x` clamped to 105 in magnitude, take
    `n = rne(x * log2(e))`, `r = (x - n * 0x1.62e4p-1) - n * 0x1.7f7d1cp-20` and `q`
    the sum of `r^k / (k + 2)!` for k from 0 to 5, by Horner's rule. It is
    `((r + (r * r) * q) + 1) * 2^(n >> 1) * 2^(n - (n >> 1))`.

    Constraints: H, G, D and W are fixed and not 0, and G divides H. `keep` and
    `mask` have rank 4, and broadcast to `[B, H, S, T]`. `positions` and `lengths`
    are `[B]`. Positions, `before` and `after` are at most 2^28 in magnitude, and
    the last two are not negative. `softcap` is 0, for none, or positive.

    ```mlir
    %q = qnn.constant dense<1.0> : tensor<1x1x2x1xf32>
    %v = qnn.constant dense<[[[[2.0], [6.0]]]]> : tensor<1x1x2x1xf32>
    %y = qnn.attention %q, %q, %v {after = 0}
        : tensor<1x1x2x1xf32>, tensor<1x1x2x1xf32>, tensor<1x1x2x1xf32> -> tensor<1x1x2x1xf32>
    // %y is [[[[2.0], [4.0]]]]
    ```
  }];
  let arguments = (ins 4DTensorOf<[F32]>:$queries, 4DTensorOf<[F32]>:$keys,
                       4DTensorOf<[F32]>:$values,
                       Optional<4DTensorOf<[F32]>>:$keep,
                       Optional<4DTensorOf<[F32]>>:$mask,
                       Optional<1DTensorOf<[I32]>>:$positions,
                       Optional<1DTensorOf<[I32]>>:$lengths,
                       OptionalAttr<QNN_IntAttr>:$before,
                       OptionalAttr<QNN_IntAttr>:$after,
                       DefaultValuedAttr<F32Attr, "1.0f">:$scale,
                       DefaultValuedAttr<F32Attr, "1.0f">:$divisor,
                       DefaultValuedAttr<F32Attr, "0.0f">:$softcap,
                       DefaultValuedAttr<F32Attr, "0.0f">:$fill,
                       UnitAttr:$zero_if_masked, UnitAttr:$zero_if_nan);
  let results = (outs 4DTensorOf<[F32]>:$result);
  let assemblyFormat = "$queries `,` $keys `,` $values" #
      QNN_OptionalFormat<"keep">.format # QNN_OptionalFormat<"mask">.format #
      QNN_OptionalFormat<"positions">.format #
      QNN_OptionalFormat<"lengths">.format #
      "attr-dict `:` type($queries) `,` type($keys) `,` type($values) `->` " #
      "type($result)";
  let builders = [OpBuilder<(ins "::mlir::Value":$queries, "::mlir::Value":$keys,
                                 "::mlir::Value":$values)>];
  let extraClassDeclaration = [{
    static constexpr int64_t kMaxReach = 1 << 28;

    /// The heads that share keys and values.
    int64_t getGroupSize() {
      return getQueries().getType().getDimSize(1) /
             getKeys().getType().getDimSize(1);
    }
  }];
}

#endif // QNN_DIALECT_QNN_IR_TRANSFORMEROPS_TD
