"""A small network, quantized by ONNX Runtime in each of its forms."""

import numpy as np
import onnx
import pytest
from onnx_harness import ENGINES, Graph, assert_outputs, onnx_oracle, run_model
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

pytestmark = pytest.mark.parametrize("engine", ENGINES)
SHAPE = (2, 3, 16, 16)


def make_network(dynamic=False):
    g = Graph(opset=17)

    def conv(x, filters, depth, size, **attributes):
        weights = g.values((filters, depth, size, size)) / (size * depth**0.5)
        return g.node("Conv", x, weights, g.values(filters), pads=[size // 2] * 4, **attributes)

    x = g.node("Relu", conv(g.input(SHAPE), 8, 3, 3))
    x = g.node("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
    y = g.node("LeakyRelu", conv(x, 8, 1, 3, group=8), alpha=0.1)
    x = g.node("Concat", g.node("Add", x, conv(y, 8, 8, 1)), y, axis=1)
    x = conv(x, 12, 16, 3, strides=[2, 2])
    # A float mean would be summed in another order, and could flip a later dynamic quantizer.
    x = g.node("Flatten", g.node("GlobalMaxPool" if dynamic else "GlobalAveragePool", x))
    g.case("Gemm", x, g.values((10, 12)), g.values(10), transB=1)
    return g, onnx.shape_inference.infer_shapes(g.model())


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, g):
        self.feeds = ({name: g.values(SHAPE) for name in g.feeds} for _ in range(4))

    def get_next(self):
        return next(self.feeds, None)


def quantize(folder, form, activations):
    g, model = make_network()
    quantization.quantize_static(
        model,
        folder / "quantized.onnx",
        Calibration(g),
        quant_format=form,
        per_channel=True,
        activation_type=activations,
        weight_type=QuantType.QInt8,
    )
    return onnx.load(folder / "quantized.onnx"), g.feeds


def test_integer_operators(tmp_path, engine):
    model, feeds = quantize(tmp_path, QuantFormat.QOperator, QuantType.QUInt8)
    actual = run_model(model, feeds, tmp_path, f"--engine={engine}")
    assert_outputs(model, actual, onnx_oracle.run_literally(model, feeds))


@pytest.mark.parametrize("activations", [QuantType.QUInt8, QuantType.QInt8])
def test_qdq(tmp_path, engine, activations):
    model, feeds = quantize(tmp_path, QuantFormat.QDQ, activations)
    actual = run_model(model, feeds, tmp_path, f"--engine={engine}", "--strict-integer")
    assert_outputs(model, actual, onnx_oracle.run_fused(model, feeds))


def test_dynamic_with_symbolic_batch(tmp_path, engine):
    g, model = make_network(dynamic=True)
    quantization.quantize_dynamic(model, tmp_path / "quantized.onnx", weight_type=QuantType.QUInt8)
    model = onnx.load(tmp_path / "quantized.onnx")
    del model.graph.value_info[:]
    for port in [*model.graph.input, *model.graph.output]:
        port.type.tensor_type.shape.dim[0].dim_param = "batch"
    feeds = {name: np.concatenate([x, -x[:1]]) for name, x in g.feeds.items()}
    actual = run_model(model, feeds, tmp_path, f"--engine={engine}")
    assert_outputs(model, actual, onnx_oracle.run_literally(model, feeds))
