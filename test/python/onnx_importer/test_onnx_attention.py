"""Attention, rotary positions and fused norms, against ONNX Runtime and ONNX's reference."""

import numpy as np
import pytest
import qnn_mlir
from onnx_harness import ENGINES, Graph, assert_outputs, count_kernels, onnx_oracle

every_engine = pytest.mark.parametrize("engine", ENGINES)
TOLERANCE = 1e-5
i32, i64 = np.int32, np.int64


def rotary_tables(g, *shape):
    angles = g.values(shape)
    return np.cos(angles), np.sin(angles)


@every_engine
def test_rotary_embedding(engine, tmp_path):
    g = Graph(opset=23)
    positions = g.feed(g.random.integers(0, 9, (2, 5)))
    for x in (g.input((2, 3, 5, 16)), g.input((2, 5, 48))):
        for interleaved, turned in [(0, 0), (1, 0), (0, 8), (1, 12)]:
            settings = {"interleaved": interleaved, "rotary_embedding_dim": turned, "num_heads": 3}
            tables = rotary_tables(g, 9, turned // 2 or 8)
            g.case("RotaryEmbedding", x, *tables, positions, **settings)
            g.case("RotaryEmbedding", x, *rotary_tables(g, 2, 5, turned // 2 or 8), **settings)
            g.case("ms.RotaryEmbedding", x, positions, *tables, **settings)
            g.case("ms.RotaryEmbedding", x, g.feed(i64([3])), *tables, **settings)
    g.check(tmp_path, engine, TOLERANCE)


@every_engine
def test_group_query_attention(engine, tmp_path):
    g = Graph()
    heads = {"num_heads": 6, "kv_num_heads": 2}
    # A first prompt, a later chunk, one token, and buffers with room to spare.
    for batch, steps, past, totals in [
        (2, 7, 0, [7, 7]),
        (1, 5, 6, [11]),
        (2, 1, 9, [10, 10]),
        (2, 1, 12, [4, 9]),
        (1, 3, 12, [3]),
    ]:
        split = [g.input((batch, steps, 16 * count)) for count in (6, 2, 2)]
        cache = [None, None]
        if past:
            filled = np.arange(past)[:, None] < i32(totals).reshape(-1, 1, 1, 1) - steps
            cache = [g.feed(g.values((batch, 2, past, 16)) * filled) for _ in range(2)]
        rest = *cache, g.feed(i32(totals) - 1), i32(max(totals))
        tables = rotary_tables(g, 16, 8)
        bias = g.input((1, 6, steps, max(totals)))
        for operands, settings in [
            ((*split, *rest), {"scale": 0.4}),
            ((*split, *rest), {"local_window_size": 3, "softcap": 1.5}),
            ((*split, *rest, *tables), {"do_rotary": 1, "rotary_interleaved": 1}),
            ((g.input((batch, steps, 160)), None, None, *rest, *tables), {"do_rotary": 1}),
            ((*split, *rest, None, None, None, bias), {}),
        ]:
            g.case("ms.GroupQueryAttention", *operands, outputs=3, **heads, **settings)
    g.check(tmp_path, engine, TOLERANCE)


@every_engine
def test_given_positions_and_a_run_time_total(engine, tmp_path):
    g = Graph()
    cache = [g.input((1, 1, 4, 16)) for _ in range(2)]
    operands = g.input((1, 2, 64)), None, None, *cache, g.feed(i32([5])), g.feed(np.array(6, i32))
    operands += *rotary_tables(g, 16, 8), g.feed(i64([[11, 2]]))
    g.case("ms.GroupQueryAttention", *operands, outputs=3, num_heads=2, kv_num_heads=1, do_rotary=1)
    g.check(tmp_path, engine, TOLERANCE)


@every_engine
def test_multi_head_attention(engine, tmp_path):
    g = Graph()
    q, k, v = g.input((2, 5, 24)), g.input((2, 5, 24)), g.input((2, 5, 24))
    past = g.input((2, 3, 4, 8)), g.input((2, 3, 4, 8))
    padding = g.feed(i32([[1] * 9, [1] * 6 + [0] * 3]))
    g.case("ms.MultiHeadAttention", q, k, v, g.values(72), g.feed(i32([5, 2])), num_heads=3)
    g.case("ms.MultiHeadAttention", q, g.input((2, 11, 24)), g.input((2, 11, 12)), num_heads=3)
    g.case("ms.MultiHeadAttention", q, *past, num_heads=3, scale=0.2)
    for causal in (0, 1):
        operands = q, k, v, None, padding, g.input((1, 3, 5, 9)), *past
        g.case("ms.MultiHeadAttention", *operands, outputs=3, num_heads=3, unidirectional=causal)
    g.check(tmp_path, engine, TOLERANCE)


@every_engine
def test_standard_attention(engine, tmp_path):
    g = Graph(opset=23)
    q, k, v = g.input((2, 4, 5, 8)), g.input((2, 2, 7, 8)), g.input((2, 2, 7, 6))
    visible = g.random.random((5, 7)) < 0.7
    visible[:, 0], visible[3] = True, False
    g.case("Attention", q, k, v, g.feed(visible), scale=0.5)
    g.case("Attention", q, k, v, g.input((2, 1, 5, 7)), is_causal=1, softcap=2.0)
    flat = [g.input((2, 5, width)) for width in (32, 16, 12)]
    g.case("Attention", *flat, None, k, v, outputs=3, is_causal=1, q_num_heads=4, kv_num_heads=2)
    g.check(tmp_path, engine, TOLERANCE)


@every_engine
def test_fused_norms(engine, tmp_path):
    g = Graph()
    x, skip = g.input((2, 5, 24)), g.input((2, 5, 24))
    for rest in [(), (g.values(24),)]:
        names = g.node(
            "ms.SkipSimplifiedLayerNormalization", x, skip, g.values(24), *rest, outputs=4
        )
        g.nodes[-1].output[1:3] = "", ""
        g.outputs += names[::3]
    tokens, segments = (g.feed(g.random.integers(0, n, (2, 5), i32)) for n in (9, 2))
    mask = g.feed(i32([[1, 1, 1, 0, 0], [1] * 5]))
    for dtype in (np.uint8, np.int8):
        stored = [g.values(shape, dtype) for shape in [(9, 8), (7, 8), (2, 8), 8, 8]]
        parameters = [*(g.scale(0.02) for _ in stored), *(g.zero_point(dtype) for _ in stored)]
        g.case(
            "ms.QEmbedLayerNormalization", tokens, segments, *stored, mask, *parameters, outputs=2
        )
    g.check(tmp_path, engine, TOLERANCE)


def test_a_norm_or_a_softmax_is_one_kernel():
    g = Graph(opset=23)
    x = g.input((3, 21, 70))
    g.case("LayerNormalization", x, g.values(70), g.values(70))
    g.case("RMSNormalization", x, g.values(70))
    g.case("Softmax", g.node("Add", x, g.input((3, 1, 70))))
    # These sums are spread along the rows, not across them.
    square = g.input((50, 50))
    sums = g.node("ReduceSum", square, i64([1]), keepdims=0)
    g.case("Sub", square, sums)
    model = g.model()
    tuned, plain = (
        qnn_mlir.compile(model.SerializeToString(), engine=e) for e in ("tuned", "reference")
    )
    assert count_kernels(tuned, "row chain 63x70") == 3
    assert_outputs(model, tuned(**g.feeds), plain(**g.feeds))


def test_plain_ops_become_attention_with_the_same_bits():
    g = Graph()

    def attend(q, k, v, *steps, hides_nan=False):
        scores = g.node("MatMul", q, k)
        for step in steps:
            scores = step(scores)
        weights = g.node("Softmax", scores, axis=-1)
        if hides_nan:
            weights = g.node("Where", g.node("IsNaN", weights), 0.0, weights)
        g.case("MatMul", weights, v)

    def repeat(heads):
        wide = g.node("Expand", g.node("Unsqueeze", heads, i64([2])), i64([2, 2, 3, 21, 8]))
        return g.node("Reshape", wide, i64([2, 6, 21, 8]))

    q, k, v = g.input((2, 6, 19, 8)), g.input((2, 6, 8, 21)), g.input((2, 6, 21, 5))
    causal, mask = np.tri(19, 21, 2, bool), g.input((2, 1, 1, 21))
    attend(g.input((2, 6, 1, 8)), k, v)
    attend(
        q,
        k,
        v,
        lambda x: g.node("Div", x, 8**0.5),
        lambda x: g.node("Where", causal, x, -1e30),
        lambda x: g.node("Add", mask, x),
    )
    attend(
        g.input((3, 2, 8)), g.input((3, 8, 9)), g.input((3, 9, 4)), lambda x: g.node("Mul", 0.3, x)
    )
    # As PyTorch writes its own attention, with one query that sees no key.
    keys = g.node("Reshape", repeat(g.input((2, 2, 21, 8))), i64([12, 21, 8]))
    keys = g.node("Reshape", g.node("Transpose", keys, perm=[0, 2, 1]), i64([2, 6, 8, 21]))
    values, hidden = repeat(g.input((2, 2, 21, 8))), np.where(np.tri(19, 21, -1), 0, -np.inf)
    attend(q, g.node("Mul", keys, 0.6), values, lambda x: g.node("Add", x, hidden), hides_nan=True)

    model = g.model()
    tuned, plain = (
        qnn_mlir.compile(model.SerializeToString(), engine=e) for e in ("tuned", "reference")
    )
    assert count_kernels(tuned, "attention ") == 4
    assert_outputs(model, tuned(**g.feeds), plain(**g.feeds))
    assert_outputs(model, tuned(**g.feeds), onnx_oracle.run_literally(model, g.feeds), TOLERANCE)


@pytest.mark.parametrize(
    ("total", "settings", "message"),
    [
        (3, {"num_heads": 3}, "cannot split shape .* into 5 heads"),
        (4, {}, "total_sequence_length does not fit"),
        (3, {"do_rotary": 1}, "do_rotary needs tables"),
        (3, {"smooth_softmax": 1}, "smooth_softmax.* not supported"),
    ],
)
def test_bad_group_query_attention(total, settings, message):
    g = Graph()
    operands = g.input((1, 3, 64)), None, None, None, None, i32([2]), i32(total)
    g.case("ms.GroupQueryAttention", *operands, **{"num_heads": 2, "kv_num_heads": 1} | settings)
    with pytest.raises(qnn_mlir.CompileError, match=message):
        qnn_mlir.compile(g.model().SerializeToString())
