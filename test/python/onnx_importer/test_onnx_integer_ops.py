"""Integer operators give the bits of ONNX Runtime, or of NumPy where that refuses the model."""

import numpy as np
import pytest
from onnx import TensorProto
from onnx_harness import ENGINES, Graph

pytestmark = pytest.mark.parametrize("engine", ENGINES)
both_signs = pytest.mark.parametrize("dtype", [np.uint8, np.int8])

CONVOLUTIONS = [
    ((1, 5, 9, 8), (7, 5, 3, 3), {"pads": [1, 0, 2, 1]}),
    ((2, 6, 9, 9), (4, 3, 2, 3), {"group": 2, "strides": [2, 1], "auto_pad": "SAME_LOWER"}),
    ((1, 8, 10, 7), (8, 1, 3, 3), {"group": 8, "dilations": [2, 1], "pads": [2, 1, 2, 1]}),
    ((1, 4, 21), (6, 4, 4), {"strides": [3], "auto_pad": "SAME_UPPER"}),
]
PRODUCTS = [((5, 37), (37, 19)), ((2, 1, 3, 9), (4, 9, 5)), ((9,), (9, 4)), ((3, 4, 9), (9,))]


def quantized(g, shape, dtype, scale=0.05):
    return g.input(shape, dtype), g.scale(scale), g.zero_point(dtype)


def parameters(g, dtype, scale):
    return g.scale(scale), g.zero_point(dtype)


@both_signs
def test_convolutions(tmp_path, engine, dtype):
    g = Graph()
    for image, kernel, attributes in CONVOLUTIONS:
        x, filters = quantized(g, image, dtype), kernel[0]
        w = g.values(kernel, np.int8), g.scale(0.01, filters), g.zero_point(np.int8)
        bias = g.values(filters, np.int16).astype(np.int32)
        g.case("QLinearConv", *x, *w, *parameters(g, dtype, 0.4), bias, **attributes)
        g.case("ConvInteger", x[0], w[0], x[2], w[2], **attributes)
    x, w = quantized(g, (1, 6, 5, 3), dtype), g.values((4, 3, 2, 2), np.int8)
    y = parameters(g, dtype, 0.4)
    g.case("ms.QLinearConv", *x, w, *parameters(g, np.int8, 0.01), *y, channels_last=1)
    g.check(tmp_path, engine)


@both_signs
def test_matrix_products(tmp_path, engine, dtype):
    g = Graph()
    for left, right in PRODUCTS:
        x, w = quantized(g, left, dtype), g.values(right, np.int8)
        columns = right[1:] if len(right) == 2 else ()
        zero_point = g.zero_point(np.int8, columns)
        g.case("MatMulInteger", x[0], w)
        g.case("MatMulInteger", x[0], w, x[2], zero_point)
        g.case(
            "QLinearMatMul", *x, w, g.scale(0.01, columns), zero_point, *parameters(g, dtype, 0.4)
        )
    for trans_a, trans_b in [(0, 0), (0, 1), (1, 1)]:
        x = quantized(g, (11, 3) if trans_a else (3, 11), dtype)
        w = g.values((6, 11) if trans_b else (11, 6), np.int8)
        operands = (
            *x,
            w,
            g.scale(0.01, 6),
            g.zero_point(np.int8, 6),
            g.values(6, np.int16).astype(np.int32),
        )
        attributes = {"transA": trans_a, "transB": trans_b, "alpha": 0.7}
        g.case("ms.QGemm", *operands, *parameters(g, dtype, 0.4), **attributes)
        g.case("ms.QGemm", *operands, **attributes)
    g.check(tmp_path, engine)


def test_parameters_per_row_and_batch(tmp_path, engine):
    g, expected = Graph(), []
    a, b = g.values((2, 4, 4), np.uint8), g.values((2, 4, 3), np.int8)
    for rows, columns in [((4,), (3,)), ((2, 4, 1), (2, 1, 3))]:
        za, zb = g.zero_point(np.uint8, rows), g.zero_point(np.int8, columns)
        sa, sb = g.scale(0.05, rows), g.scale(0.01, columns)
        sy, zy = parameters(g, np.uint8, 0.2)
        g.case("MatMulInteger", g.feed(a), b, za, zb)
        g.case("QLinearMatMul", g.feed(a), sa, za, b, sb, zb, sy, zy)
        total = (a.astype(np.int32) - za.reshape(-1, 4, 1)) @ (b.astype(np.int32) - zb)
        real = total.astype(np.float32) * (sa.reshape(-1, 4, 1) * sb / sy)
        expected += [total, np.clip(np.rint(real) + zy, 0, 255).astype(np.uint8)]
    g.check(tmp_path, engine, expected=expected)


@both_signs
def test_elementwise(tmp_path, engine, dtype):
    g = Graph()
    # Round scales give many ties, at which the order of an addition's operands shows.
    for left, right in [((64, 64), (64, 64)), ((64, 1), (1, 64)), ((1, 64), (64, 1)), ((), (256,))]:
        a = g.input(left, dtype), 0.03, g.zero_point(dtype)
        b = g.input(right, dtype), 0.07, g.zero_point(dtype)
        g.case("ms.QLinearAdd", *a, *b, 0.1, g.zero_point(dtype))
        g.case("ms.QLinearMul", *a, *b, *parameters(g, dtype, 0.2))
    x, y = quantized(g, (4, 64), dtype), quantized(g, (4, 64), dtype)
    g.case("ms.QLinearLeakyRelu", *x, *parameters(g, dtype, 0.04), alpha=0.2)
    g.case("ms.QLinearSigmoid", *x, 1 / 256, dtype(np.iinfo(dtype).min))
    g.case("ms.QLinearConcat", *parameters(g, dtype, 0.06), *x, *y, axis=-1)
    g.case("ms.QLinearWhere", g.feed(g.values(64) > 0), *x, *y, *parameters(g, dtype, 0.06))
    cube = quantized(g, (3, 4, 5), dtype)
    for opset in (11, 13):
        g.case("ms.QLinearSoftmax", *cube, 1 / 256, dtype(np.iinfo(dtype).min), axis=1, opset=opset)
    g.check(tmp_path, engine)


@both_signs
def test_pools(tmp_path, engine, dtype):
    g = Graph()
    x, y = quantized(g, (2, 5, 8, 9), dtype), parameters(g, dtype, 0.03)
    for attributes in [
        {"kernel_shape": [3, 2], "pads": [1, 1, 1, 0], "count_include_pad": 1},
        {"kernel_shape": [3, 2], "strides": [2, 2], "ceil_mode": 1},
        {"kernel_shape": [2, 2], "auto_pad": "SAME_UPPER", "channels_last": 1},
        {"kernel_shape": [8, 9]},
    ]:
        g.case("ms.QLinearAveragePool", *x, *y, **attributes)
    g.case("ms.QLinearAveragePool", *quantized(g, (1, 3, 11), dtype), *y, kernel_shape=[4])
    for channels_last in (0, 1):
        g.case("ms.QLinearGlobalAveragePool", *x, *y, channels_last=channels_last)
    g.case("MaxPool", x[0], kernel_shape=[3, 2], strides=[2, 2], pads=[1, 0, 1, 0], ceil_mode=1)
    g.check(tmp_path, engine)


def test_conversions(tmp_path, engine):
    g = Graph()
    x = g.input((3, 10, 4))
    for dtype in (np.uint8, np.int8, np.uint16, np.int16):
        for shape, attributes in [((), {}), ((4,), {"axis": -1}), ((3, 3, 4), {"block_size": 4})]:
            operands = g.scale(0.01, shape), g.zero_point(dtype, shape)
            q = g.case("QuantizeLinear", x, *operands, **attributes)
            g.case("DequantizeLinear", q, *operands, **attributes)
    g.case("QuantizeLinear", x, 0.02)
    for dtype in (TensorProto.INT4, TensorProto.UINT4):
        g.case("DequantizeLinear", g.node("QuantizeLinear", x, 0.2, output_dtype=dtype), 0.2)
    g.check(tmp_path, engine)


def test_dynamic_quantization(tmp_path, engine):
    g = Graph()
    for op, shape, kernel, attributes in [
        ("MatMulInteger", (2, 7, 33), (33, 10), {}),
        ("ConvInteger", (1, 3, 8, 8), (5, 3, 3, 3), {"pads": [1] * 4}),
    ]:
        q, scale, zero_point = g.case("DynamicQuantizeLinear", g.input(shape), outputs=3)
        total = g.node(op, q, g.values(kernel, np.int8), zero_point, np.int8(3), **attributes)
        real = g.node("Cast", total, to=TensorProto.FLOAT)
        g.case("Add", g.node("Mul", real, g.node("Mul", scale, g.scale(0.01))), g.values(()))
    w, scales, zero_points = (
        g.values((33, 10), np.uint8),
        g.scale(0.01, 10),
        g.zero_point(np.uint8, 10),
    )
    g.case("ms.DynamicQuantizeMatMul", g.input((7, 33)), w, scales, zero_points)
    x, scale, zero_point = quantized(g, (7, 33), np.uint8)
    g.case("ms.MatMulIntegerToFloat", x, w, scale, scales, zero_point, zero_points)
    g.check(tmp_path, engine)
