"""Random channels-first graphs equal ONNX Runtime once their transposes have been moved.

All values are small whole numbers, so that no order of summing rounds.
"""

import math
import os

import numpy as np
import pytest
from graph_harness import Graph, assert_equal, run_model, run_onnxruntime

pytest.importorskip("onnxruntime")

SEEDS = range(int(os.environ.get("QNN_LAYOUT_CASES", "40")))


class RandomGraph(Graph):
    """Each step takes a tensor and its shape, and gives another."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        super().__init__(self.pick([1, 1, 2], [1, 4, 6], [1, 4, 5], [3, 6]))
        self.tensors = [("x", self.shape)]
        steps = [getattr(self, name) for name in sorted(dir(self)) if name.startswith("step_")]
        for _ in range(14):
            x, shape = self.tensors[-1 if self.rng.random() < 0.8 else self.below(self.tensors)]
            step = self.step_conv if self.rng.random() < 0.25 else steps[self.below(steps)]
            if math.prod(shape) < 4000 and (result := step(x, list(shape))):
                self.tensors.append(result)

    def below(self, items):
        return int(self.rng.integers(len(items)))

    def pick(self, *choices):
        return [options[self.below(options)] for options in choices]

    def integers(self, *shape):
        return self.rng.integers(-3, 4, shape).astype(np.float32)

    def bounded(self, x):
        return self.node("Clip", x, np.float32(-50), np.float32(50))

    def step_conv(self, x, shape):
        if len(shape) not in (3, 4):
            return None
        outputs, size = self.pick([1, 4, 6], [1, 3])
        spatial = len(shape) - 2
        kernel = self.integers(outputs, shape[1], *[size] * spatial)
        y = self.node("Conv", x, kernel, self.integers(outputs), pads=[size // 2] * 2 * spatial)
        return self.bounded(y), [shape[0], outputs, *shape[2:]]

    def step_pool(self, x, shape):
        if len(shape) != 4:
            return None
        return self.node("MaxPool", x, kernel_shape=[3, 3], pads=[1] * 4), shape

    def step_transpose(self, x, shape):
        order = self.rng.permutation(len(shape)).tolist()
        return self.node("Transpose", x, perm=order), [shape[i] for i in order]

    def step_reshape(self, x, shape):
        axis = self.below(shape)
        if len(shape) > 2 and self.rng.random() < 0.5:
            shape[axis : axis + 2] = [math.prod(shape[axis : axis + 2])]
        elif len(shape) < 5:
            [factor] = self.pick([f for f in range(1, shape[axis] + 1) if shape[axis] % f == 0])
            shape[axis : axis + 1] = [factor, shape[axis] // factor]
        return self.node("Reshape", x, np.array(shape)), shape

    def step_broadcast(self, x, shape):
        other = [self.pick([1, size])[0] for size in shape[self.below(shape) :]]
        return self.node("Sub", x, self.integers(*other)), shape

    def step_join(self, x, shape):
        [(y, _)] = self.pick([tensor for tensor in self.tensors if tensor[1] == shape])
        if self.rng.random() < 0.5:
            return self.bounded(self.node("Sub", self.node("Abs", x), y)), shape
        axis = self.below(shape)
        shape[axis] *= 2
        return self.node("Concat", x, y, axis=axis), shape

    def step_slice(self, x, shape):
        axis = self.below(shape)
        start = self.below(range(shape[axis]))
        shape[axis] -= start
        return self.node("Slice", x, [start], [9999], [axis]), shape

    def step_pad(self, x, shape):
        pads = self.rng.integers(0, 2, (2, len(shape)))
        return self.node("Pad", x, pads.ravel(), np.float32(2)), (pads.sum(0) + shape).tolist()

    def step_reduce(self, x, shape):
        axes = sorted({self.below(shape), self.below(shape)})
        return self.node("Sub", x, self.node("ReduceMax", x, axes=axes)), shape

    def step_argmax(self, x, shape):
        axis = self.below(shape)
        keep = len(shape) < 3 or self.rng.random() < 0.5
        shape[axis : axis + 1] = [1] * keep
        y = self.node("ArgMax", x, axis=axis, keepdims=int(keep))
        return self.node("Cast", y, to=1), shape

    def step_dense(self, x, shape):
        if len(shape) < 3:
            return None
        y = self.node("MatMul", self.node("Flatten", x), self.integers(math.prod(shape[1:]), 6))
        return self.bounded(y), [shape[0], 6]

    def step_quantize(self, x, shape):
        axis = self.below(shape)
        scales = 2.0 ** self.rng.integers(0, 3, shape[axis], dtype=np.int8).astype(np.float32)
        zero_points = self.integers(shape[axis]).astype(np.int8)
        y = self.node("QuantizeLinear", x, scales, zero_points, axis=axis)
        return self.node("DequantizeLinear", y, scales, zero_points, axis=axis), shape


@pytest.mark.parametrize("seed", SEEDS)
def test_random_graph(tmp_path, seed):
    graph = RandomGraph(seed)
    used = {name for node in graph.nodes for name in node.input}
    model = graph.save(tmp_path / "model.onnx", [x for x, _ in graph.tensors if x not in used])
    inputs = [graph.integers(*graph.shape)]
    assert_equal(run_model(model, inputs), run_onnxruntime(model, inputs))
