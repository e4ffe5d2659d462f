"""Each folded op is within one step of its literal float meaning, as ONNX Runtime computes it."""

import numpy as np
import pytest
from graph_harness import Graph, run_model, run_onnxruntime

pytest.importorskip("onnxruntime")

SHAPE = (1, 4, 6, 6)
INPUT_STEP = np.float32(0.031)
OUTPUT_STEP = np.float32(0.043)


class QDQGraph(Graph):
    def __init__(self, dtype):
        super().__init__(SHAPE)
        self.rng = np.random.default_rng(0)
        self.zero_point = np.array(
            np.iinfo(dtype).max // 2 if np.iinfo(dtype).min == 0 else -9, dtype
        )
        self.x = self.fake("x", INPUT_STEP)

    def fake(self, x, scale):
        stored = self.node("QuantizeLinear", x, scale, self.zero_point)
        return self.node("DequantizeLinear", stored, scale, self.zero_point)

    def reals(self, *shape):
        return self.rng.standard_normal(shape).astype(np.float32)

    def weights(self, *shape, axis=0):
        """Float weights behind a per-axis pair, as PyTorch exports them."""
        scales = self.rng.uniform(0.002, 0.004, shape[axis]).astype(np.float32)
        zero_points = self.rng.integers(-5, 5, shape[axis], dtype=np.int8)
        stored = self.node("QuantizeLinear", self.reals(*shape) / 8, scales, zero_points, axis=axis)
        return self.node("DequantizeLinear", stored, scales, zero_points, axis=axis)

    def reshape(self, x, *shape):
        return self.node("Reshape", x, np.array(shape))

    def clip(self, x):
        return self.node("Clip", x, np.float32(-0.4), np.float32(0.9))


OPS = {
    "conv": lambda g: g.clip(g.node("Conv", g.x, g.weights(5, 4, 3, 3), g.reals(5), pads=[1] * 4)),
    "conv1d": lambda g: g.node("Conv", g.reshape(g.x, 1, 4, 36), g.weights(5, 4, 3)),
    "conv_transpose": lambda g: g.node(
        "ConvTranspose", g.x, g.weights(4, 3, 3, 3, axis=1), g.reals(3), strides=[2, 2]
    ),
    "gemm": lambda g: g.node("Gemm", g.reshape(g.x, 12, 12), g.weights(12, 5, axis=1), g.reals(5)),
    "matmul_add": lambda g: g.node(
        "Add", g.reals(5), g.node("MatMul", g.x, g.node("Transpose", g.weights(5, 6)))
    ),
    "attention": lambda g: g.node("MatMul", g.x, g.node("Transpose", g.x, perm=[0, 1, 3, 2])),
    "sub": lambda g: g.node("Sub", g.fake(g.reals(4, 1, 1), np.float32(0.02)), g.x),
    "softmax": lambda g: g.node("Softmax", g.x, axis=1),
    "mean": lambda g: g.node("ReduceMean", g.x, np.array([1, 3]), keepdims=0),
    "pool": lambda g: g.node(
        "AveragePool", g.x, kernel_shape=[3, 3], pads=[1] * 4, count_include_pad=1
    ),
    "pad": lambda g: g.node("Pad", g.x, np.array([0, 0, 1, 2, 0, 1, 0, 0])),
    "resize": lambda g: g.node("Resize", g.x, "", np.float32([1, 1, 2, 2]), mode="nearest"),
    "gather": lambda g: g.node("Gather", g.x, np.array([3, 0, 3]), axis=1),
    "clip": lambda g: g.clip(g.x),
    "sigmoid": lambda g: g.node("Sigmoid", g.x),
}


@pytest.mark.parametrize("dtype", [np.uint8, np.int16])
@pytest.mark.parametrize("name", OPS)
def test_folded_op(tmp_path, name, dtype):
    graph = QDQGraph(dtype)
    model = graph.save(
        tmp_path / "model.onnx", [graph.fake(OPS[name](graph), OUTPUT_STEP)], opset=21
    )
    inputs = [graph.reals(*SHAPE)]
    [expected] = run_onnxruntime(model, inputs)
    [got] = run_model(model, inputs, "--round-bias", "--strict-integer")
    assert got.shape == expected.shape
    assert np.abs(np.rint((got - expected) / OUTPUT_STEP)).max() <= 1
