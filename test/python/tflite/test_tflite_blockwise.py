"""Blockwise 4-bit weights, against LiteRT. TensorFlow 2.19 has no such quantization."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as litert
from tflite_builder import RELU, Kind, Model, options
from tflite_oracle import check, run_litert, save
from tool_runner import run_tool

FLOAT = Kind("float32")


def weights(m, rows, depth, size, **changes):
    scales = m.constant(m.rng.normal(0, 0.05, (rows, depth // size)), Kind("float16"))
    tensor = m.constant(m.random("uint8", rows * depth // 2), Kind("int4"), (rows, depth))
    details = litert.BlockwiseQuantizationT()
    vars(details).update({"scales": scales.index, "zeroPoints": -1, "blockSize": size} | changes)
    parameters = m.graph.tensors[-1].quantization = litert.QuantizationParametersT()
    parameters.detailsType = litert.QuantizationDetails.BlockwiseQuantization
    parameters.details = details
    return tensor


def test_products_and_lookups(tmp_path):
    m = Model()
    settings = options("FullyConnected", fused_activation_function=RELU)
    for count, depth, size in [(1, 64, 32), (7, 256, 128)]:
        x, matrix = m.input(FLOAT, [count, depth]), weights(m, 20, depth, size)
        m.op("FULLY_CONNECTED", [x, matrix, m.weights(FLOAT, [20])], None, settings)
        m.op("EMBEDDING_LOOKUP", [m.input(Kind("int32"), values=[3, 0, 19]), matrix], FLOAT)
    # Only its optimized kernel knows the blocks.
    check(m, tmp_path, expected=run_litert(m, tmp_path, "BUILTIN_WITHOUT_DEFAULT_DELEGATES"))


@pytest.mark.parametrize(
    ("op", "changes", "message"),
    [
        ("BATCH_MATMUL", {}, "cannot take blockwise quantization in input 1"),
        ("FULLY_CONNECTED", {"blockSize": 24}, "with whole blocks"),
        ("FULLY_CONNECTED", {"zeroPoints": 1}, "no zero points"),
        ("FULLY_CONNECTED", {"blockSize": 16}, "a float16 scale for each block"),
        ("FULLY_CONNECTED", {"scales": 99}, "tensor 99"),
    ],
)
def test_bad_blocks(op, changes, message, tmp_path):
    m = Model()
    m.op(op, [m.input(FLOAT, values=np.ones((1, 64))), weights(m, 64, 64, 32, **changes)])
    result = run_tool("qnn-translate", save(m, tmp_path)[0])
    assert result.returncode == 1
    assert message in result.stderr
