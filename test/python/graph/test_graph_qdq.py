"""A QDQ model gives the bits of the integer-operator model that the same quantizer writes."""

import numpy as np
import pytest
from graph_harness import Graph, assert_equal, run_model, run_onnxruntime, tool

quantization = pytest.importorskip("onnxruntime.quantization")

SHAPE = (1, 4, 12, 12)


def weights(rng, *shape):
    return (rng.standard_normal(shape) / np.sqrt(np.prod(shape[1:]))).astype(np.float32)


def conv(graph, rng, x, inputs, outputs, size=3, **attributes):
    kernel = weights(rng, outputs, inputs // attributes.get("group", 1), size, size)
    return graph.node("Conv", x, kernel, weights(rng, outputs), pads=[size // 2] * 4, **attributes)


def residual(graph, rng):
    a = graph.node("Relu", conv(graph, rng, "x", 4, 8))
    b = conv(graph, rng, conv(graph, rng, a, 8, 8, group=8), 8, 8, size=1)
    c = graph.node("MaxPool", graph.node("Add", a, b), kernel_shape=[2, 2], strides=[2, 2])
    d = graph.node("Flatten", graph.node("GlobalAveragePool", conv(graph, rng, c, 8, 32)))
    return graph.node("Gemm", d, weights(rng, 40, 32), weights(rng, 40), transB=1)


def gated(graph, rng):
    a = graph.node("LeakyRelu", conv(graph, rng, "x", 4, 8, strides=[2, 2]), alpha=0.1)
    gate = conv(graph, rng, graph.node("GlobalAveragePool", a), 8, 8, size=1)
    b = graph.node("Add", gate, graph.node("Mul", a, gate))
    return conv(graph, rng, b, 8, 8)


def branches(graph, rng):
    a = conv(graph, rng, "x", 4, 6)
    b = graph.node("AveragePool", conv(graph, rng, "x", 4, 3), kernel_shape=[3, 3], pads=[1] * 4)
    c = graph.node("Reshape", graph.node("Concat", a, b, axis=1), np.array([9, 144]))
    return graph.node("MatMul", c, weights(rng, 20, 144).T.copy())


class Samples(quantization.CalibrationDataReader):
    def __init__(self, arrays):
        self.arrays = iter(arrays)

    def get_next(self):
        array = next(self.arrays, None)
        return None if array is None else {"x": array}


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("network", [residual, gated, branches])
def test_qdq_equals_operators(tmp_path, network, per_channel):
    rng = np.random.default_rng(1)
    graph = Graph(SHAPE)
    source = graph.save(tmp_path / "float.onnx", [network(graph, rng)])
    samples = rng.standard_normal((4, *SHAPE)).astype(np.float32)
    # Left alone, the two forms would give an average pool different parameters.
    fixed = [{"scale": np.array(0.03, np.float32), "zero_point": np.array(120, np.uint8)}]
    pools = [node for node in graph.nodes if node.op_type == "AveragePool"]
    overrides = {name: fixed for node in pools for name in (*node.input, *node.output)}
    for form in quantization.QuantFormat:
        # Narrow weights keep ONNX Runtime's AVX2 kernels from saturating.
        quantization.quantize_static(
            source,
            tmp_path / f"{form.name}.onnx",
            Samples(samples),
            quant_format=form,
            per_channel=per_channel,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            extra_options={"TensorQuantOverrides": overrides},
        )
    qdq = tmp_path / "QDQ.onnx"
    for x in samples[:2]:
        expected = run_onnxruntime(tmp_path / "QOperator.onnx", [x])
        assert_equal(run_model(qdq, [x], "--strict-integer"), expected)

    imported = tool("qnn-translate", "--import-onnx", qdq).stdout
    passes = ["--qnn-fold-qdq", "--qnn-fold-constants", "--qnn-normalize-layout"]
    assert tool("qnn-opt", *passes, stdin=imported).stdout.count("linalg.transpose") <= 2
