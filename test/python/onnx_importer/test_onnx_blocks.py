"""Block-quantized weights, against ONNX Runtime."""

import numpy as np
import pytest
import qnn_mlir
from ml_dtypes import int4, uint4
from onnx_harness import ENGINES, Graph, assert_outputs, count_kernels, onnx_oracle

every_engine = pytest.mark.parametrize("engine", ENGINES)
TOLERANCE = 2e-5


def blocks(g, depth, rows, bits=4, size=32):
    """The weights, scales and packed zero points of a MatMulNBits, and its attributes."""
    count = -(-depth // size)
    weights = g.values((rows, count, size * bits // 8), np.uint8)
    scales = g.values((rows, count)) / 2**bits / 4
    zero_points = g.values((rows, -(-count * bits // 8)), np.uint8)
    return weights, scales, zero_points, {"K": depth, "N": rows, "bits": bits, "block_size": size}


def run(g, **options):
    return qnn_mlir.compile(g.model().SerializeToString(), **options)(**g.feeds)


@every_engine
def test_products(engine, tmp_path):
    g = Graph()
    for bits, size, depth, level in [
        (2, 16, 80, 0),
        (4, 32, 100, 1),
        (8, 64, 128, 0),
        (4, 16, 48, 4),
        (4, 32, 96, 4),
        (4, 128, 200, 4),
    ]:
        weights, scales, zero_points, sizes = blocks(g, depth, 21, bits, size)
        for x in (g.input((1, depth)), g.input((2, 7, depth))):
            for rest in [(), (zero_points, None, g.values(21))]:
                g.case("ms.MatMulNBits", x, weights, scales, *rest, accuracy_level=level, **sizes)
    g.check(tmp_path, engine, TOLERANCE)


@every_engine
def test_group_indices_and_float_zero_points(engine, tmp_path):
    """Beside group indices ONNX Runtime ignores packed zero points, so it gets floats."""
    g, oracle = Graph(), Graph()
    weights, scales, packed, sizes = blocks(g, 64, 19, size=16)
    x = oracle.feed(g.feeds[g.input((5, 64))])
    unpacked = np.stack([packed & 15, packed >> 4], -1).reshape(19, 4).astype(np.float32)
    fractions, in_order = g.scale(7, scales.shape), np.arange(64, dtype=np.int32) // 16
    uneven = g.random.integers(0, 4, 64, np.int32)
    for groups in (None, in_order, g.random.permutation(in_order), uneven):
        for pair in [(None, None), (packed, unpacked), (fractions, fractions)]:
            for graph, zeros in zip((g, oracle), pair, strict=True):
                graph.case("ms.MatMulNBits", x, weights, scales, zeros, groups, **sizes)
    g.check(tmp_path, engine, TOLERANCE, onnx_oracle.run_literally(oracle.model(), oracle.feeds))


@every_engine
def test_the_float_form_sums_in_order(engine):
    g = Graph()
    x, (weights, scales, _, sizes) = g.input((9, 64)), blocks(g, 64, 21)
    g.case("ms.MatMulNBits", x, weights, scales, accuracy_level=4, **sizes)
    stored = np.stack([weights & 15, weights >> 4], -1).reshape(21, 2, 32)
    real = ((stored.astype(np.float32) - 8) * scales[..., None]).reshape(21, 64)
    expected = np.cumsum(g.feeds[x][:, None] * real, axis=2)[..., -1]
    np.testing.assert_array_equal(run(g, engine=engine, ignore_accuracy_level=True)[0], expected)
    assert not np.allclose(run(g, engine=engine)[0], expected, atol=1e-4)


@every_engine
def test_gathers(engine, tmp_path):
    g = Graph()
    indices = g.feed(np.array([[0, -1, 4], [2, 77, -78]]))
    for bits in (2, 4, 8):
        data, scales = g.values((5, 8 * bits), np.uint8), g.values((5, 4))
        for rest in [(), (g.values((5, bits // 2), np.uint8),)]:
            g.case(
                "ms.GatherBlockQuantized", data, indices, scales, *rest, bits=bits, block_size=16
            )
    for dtype, least in [(int4, -8), (uint4, 0)]:
        for shape, grid, axes in [
            ((5, 40), (5, 3), (0, 1)),
            ((32, 5), (2, 5), (1, 0)),
            ((3, 5, 20), (3, 5, 2), (1, 2)),
        ]:
            data, zeros = (
                g.random.integers(least, least + 16, x).astype(dtype) for x in (shape, grid)
            )
            settings = {"gather_axis": axes[0], "quantize_axis": axes[1], "block_size": 16}
            for rest in [(), (zeros,)]:
                g.case("ms.GatherBlockQuantized", data, indices, g.values(grid), *rest, **settings)
    g.check(tmp_path, engine)


def test_dequantized_blocks_stay_packed():
    g = Graph()
    x = g.input((6, 256))
    for dtype, least, count in [(int4, -8, 16), (uint4, 0, 16), (np.int8, -128, 256)]:
        stored, zeros = (
            g.random.integers(least, least + count, shape).astype(dtype)
            for shape in [(256, 96), (8, 96)]
        )
        scales = g.values((8, 96)) / count / 8
        g.case("MatMul", x, g.node("DequantizeLinear", stored, scales, axis=0, block_size=32))
        real = g.node("DequantizeLinear", stored.T, scales.T, zeros.T, axis=1, block_size=32)
        g.case("Gemm", x, real, transB=1)
    model = g.model()
    assert_outputs(model, run(g), onnx_oracle.run_literally(model, g.feeds), TOLERANCE)
    assert_outputs(model, run(g), run(g, engine="reference", literal_qdq=True))
    assert count_kernels(qnn_mlir.compile(model.SerializeToString()), "blocks ") == 6


@pytest.mark.parametrize("engine", ["linalg", "tuned"])
@pytest.mark.parametrize("level", [0, 4])
def test_a_shared_table_is_stored_once(engine, level, tmp_path):
    g = Graph()
    weights, scales, _, sizes = blocks(g, 256, 8192)
    table = g.node("Reshape", weights, np.array([8192, -1]))
    rows = g.node("ms.GatherBlockQuantized", table, g.feed(np.array([3, 5])), scales, block_size=32)
    g.case("ms.MatMulNBits", rows, weights, scales, accuracy_level=level, **sizes)
    qnn_mlir.compile(g.model().SerializeToString(), engine=engine).save(tmp_path / "net.o")
    assert (tmp_path / "net.o").stat().st_size < 1.1 * (weights.nbytes + scales.nbytes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bits": 3}, "bits must be 2, 4 or 8"),
        ({"K": 48}, "the input's last size must be K"),
        ({"block_size": 16}, "do not fit the scales"),
        ({"block_size": 0}, "must be positive"),
        ({"bits": 8}, "input 1 must be uint8, with 64 values in each of 5 rows"),
        ({"weight_prepacked": 1}, "packed for a GPU"),
        ({"groups": np.full(64, 2, np.int32)}, "K group indices, each below 2"),
    ],
)
def test_bad_products(change, message):
    g = Graph()
    weights, scales, _, sizes = blocks(g, 64, 5)
    sizes |= change
    groups = sizes.pop("groups", None)
    g.case("ms.MatMulNBits", g.input((1, 64)), weights, scales, None, groups, **sizes)
    with pytest.raises(qnn_mlir.CompileError, match=message):
        run(g)
