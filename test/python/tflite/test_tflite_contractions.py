"""Convolutions, matrix products, pooling and resizing against TensorFlow and LiteRT."""

import numpy as np
import pytest
from tflite_builder import NONE, RELU, RELU6, RELU_N1_TO_1, SAME, VALID, Kind, Model, options
from tflite_oracle import check, run_litert, run_tensorflow

TYPES = ["int8", "uint8", "int16", "float32"]
ACTIVATIONS = [NONE, RELU, RELU6, RELU_N1_TO_1]
SUM_TOLERANCE = 1e-4


def layer(m, x, shape, axis, *, per_channel=True, bias="default"):
    """Weights, bias and output kind, scaled so that few results saturate."""
    dtype, channels = x.kind.dtype, shape[axis]
    if dtype == "float32":
        return m.weights(x.kind, shape), bias and m.weights(x.kind, [channels]), x.kind
    reach = 1 / np.sqrt(np.prod(shape) / channels)
    kind = m.kind("uint8", reach)
    if dtype != "uint8":
        scales = kind.scale * m.rng.uniform(0.5, 1.5, channels if per_channel else 1)
        kind = Kind("int8", list(scales), axis=axis)
    if bias:
        bias_type = bias if bias != "default" else "int64" if dtype == "int16" else "int32"
        scales = np.float32(kind.scale) * np.float32(x.kind.scale)
        values = m.rng.integers(-3000, 3000, channels)
        bias = m.constant(values, Kind(bias_type, list(np.atleast_1d(scales))))
    return m.weights(kind, shape), bias, m.kind(dtype)


def window(m, case):
    return {
        "padding": [SAME, VALID][case % 2],
        "stride_h": m.integer(1, 3),
        "stride_w": m.integer(1, 2),
        "fused_activation_function": ACTIVATIONS[case % 4],
    }


@pytest.mark.parametrize("dtype", TYPES)
def test_convolutions(dtype, tmp_path):
    m = Model()
    x = m.input(dtype, [2, 9, 8, 6])
    for case in range(3):
        size = [m.integer(1, 4), m.integer(1, 3)]
        dilation = {"dilation_h_factor": m.integer(1, 2), "dilation_w_factor": m.integer(1, 3)}
        w, b, y = layer(m, x, [4, *size, 3 if case == 2 else 6], 0, per_channel=case != 1)
        m.op("CONV_2D", [x, w, b], y, options("Conv2D", **window(m, case), **dilation))
        w, b, y = layer(m, x, [1, *size, 6 * (case + 1)], 3)
        settings = options(
            "DepthwiseConv2D", **window(m, case + 1), **dilation, depth_multiplier=case + 1
        )
        m.op("DEPTHWISE_CONV_2D", [x, w, b], y, settings)
    check(m, tmp_path, tolerance=SUM_TOLERANCE)


@pytest.mark.parametrize("dtype", TYPES)
def test_transposed_convolution(dtype, tmp_path):
    m = Model()
    x = m.input(dtype, [1, 4, 3, 5])
    cases = [(SAME, 3, 2, 8, 5), (VALID, 3, 2, 10, 7), (SAME, 2, 3, 12, 7), (VALID, 4, 1, 7, 6)]
    for case, (padding, size, stride, height, width) in enumerate(cases):
        w, b, y = layer(m, x, [3, size, size, 5], 0, bias="default" if case else None)
        settings = options(
            "TransposeConv",
            padding=padding,
            stride_h=stride,
            stride_w=stride,
            fused_activation_function=ACTIVATIONS[case],
        )
        m.op("TRANSPOSE_CONV", [[1, height, width, 3], w, x, *([b] if b else [])], y, settings)
    check(m, tmp_path, tolerance=SUM_TOLERANCE)


def add_dense_layers(m, dtype, rows=3):
    x = m.input(dtype, [2, rows, 20])
    for case, depth in enumerate([20, 20, 40, 20]):
        bias = None if case == 3 else "default"
        w, b, y = layer(m, x, [17, depth], 0, per_channel=case == 1, bias=bias)
        settings = options(
            "FullyConnected", keep_num_dims=case == 1, fused_activation_function=ACTIVATIONS[case]
        )
        m.op("FULLY_CONNECTED", [x, w, b], y, settings)


@pytest.mark.parametrize("dtype", TYPES)
def test_fully_connected(dtype, tmp_path):
    m = Model()
    add_dense_layers(m, dtype)
    check(m, tmp_path, tolerance=SUM_TOLERANCE)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
def test_litert_rounding(dtype, tmp_path):
    m = Model()
    add_dense_layers(m, dtype, rows=200)
    expected = run_litert(m, tmp_path)
    assert not all(map(np.array_equal, expected, run_tensorflow(m)))
    check(m, tmp_path, "--litert-rounding", expected=expected)


def test_mixed_widths(tmp_path):
    m = Model()
    x = m.input("int16", [1, 5, 5, 8])
    narrow_sums = {"quantized_bias_type": 2}
    w, b, y = layer(m, x, [4, 3, 3, 8], 0, bias="int32")
    m.op("CONV_2D", [x, w, b], y, options("Conv2D", stride_h=1, stride_w=1, **narrow_sums))
    w, b, y = layer(m, x, [4, 8], 0, bias="int32")
    m.op("FULLY_CONNECTED", [x, w, b], y, options("FullyConnected", **narrow_sums))

    x = m.input("int8", [1, 5, 5, 7])
    nibbles = m.constant(m.random("uint8", [11]), Kind("int4", [0.05] * 3), [3, 1, 1, 7])
    bias = m.constant([5, -60, 7], Kind("int32", [0.05 * x.kind.scale] * 3))
    m.op("CONV_2D", [x, nibbles, bias], m.kind("int8"), options("Conv2D", stride_h=1, stride_w=1))
    m.op("DEQUANTIZE", [m.constant([0.1, -6e4, 1e-7], Kind("float16"))], Kind("float32"))
    check(m, tmp_path)


@pytest.mark.parametrize("dtype", ["int8", "int16", "float32"])
def test_batch_matmul(dtype, tmp_path):
    m = Model()
    for adj_x, adj_y, left, right in [
        (False, False, [2, 3, 5, 7], [3, 7, 4]),
        (True, False, [2, 1, 7, 5], [3, 7, 4]),
        (False, True, [2, 5, 7], [4, 7]),
    ]:
        operands = [m.input(dtype, left), m.input(dtype, right)]
        settings = options("BatchMatMul", adj_x=adj_x, adj_y=adj_y)
        m.op("BATCH_MATMUL", operands, m.kind(dtype, 40), settings)
    check(m, tmp_path, tolerance=SUM_TOLERANCE)


@pytest.mark.parametrize("dtype", TYPES)
def test_pooling_and_resizing(dtype, tmp_path):
    m = Model()
    x = m.input(dtype, [2, 7, 6, 3])
    for case in range(2):
        for name in ["AVERAGE_POOL_2D", "MAX_POOL_2D"]:
            size = {"filter_height": m.integer(2, 4), "filter_width": m.integer(1, 3)}
            m.op(name, [x], None, options("Pool2D", **window(m, case), **size))
    for corners, centers in [(False, False), (True, False), (False, True)]:
        mode = {"align_corners": corners, "half_pixel_centers": centers}
        size = [m.integer(8, 20), m.integer(2, 12)]
        m.op("RESIZE_NEAREST_NEIGHBOR", [x, size], None, options("ResizeNearestNeighbor", **mode))
        if dtype == "uint8":
            # Exact ratios: on others TensorFlow's builds differ, by fusing products or not.
            size = [25, 11] if corners else [28, 3]
        m.op("RESIZE_BILINEAR", [x, size], None, options("ResizeBilinear", **mode))
    check(m, tmp_path, tolerance=1e-6)
