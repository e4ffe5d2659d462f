"""Gets exact answers from ONNX Runtime.

Its uint8 x int8 kernels saturate on processors without VNNI, and its optimizer changes bits. So
signed weights are shifted to uint8, which changes no product, and the optimizer is kept off.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, numpy_helper

Array = NDArray[Any]
Level = onnxruntime.GraphOptimizationLevel

# For each integer operator, the inputs that hold the weights and their zero point.
WEIGHT_INPUTS = {
    "ConvInteger": (1, 3),
    "MatMulInteger": (1, 3),
    "QGemm": (3, 5),
    "QLinearConv": (3, 5),
    "QLinearMatMul": (3, 5),
}


def _shift_to_unsigned(tensor: TensorProto) -> Array:
    return (numpy_helper.to_array(tensor).astype(np.int16) + 128).astype(np.uint8)


def _signed_initializers(graph: onnx.GraphProto) -> dict[str, TensorProto]:
    return {t.name: t for t in graph.initializer if t.data_type == TensorProto.INT8}


def with_unsigned_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """A copy in which integer operators with uint8 activations have uint8 weights."""
    model = onnx.shape_inference.infer_shapes(model)
    # Before IR version 4, every initializer had to be an input too.
    model.ir_version = max(model.ir_version, 4)
    graph = model.graph
    types = {v.name: v.type.tensor_type.elem_type for v in [*graph.input, *graph.value_info]}
    signed = _signed_initializers(graph)
    shifted = {"": np.array(128, np.uint8)}
    for node in graph.node:
        if node.op_type not in WEIGHT_INPUTS:
            continue
        weights, zero_point = WEIGHT_INPUTS[node.op_type]
        is_signed = types.get(node.input[0]) == TensorProto.INT8 or signed.keys() & node.input[2:3]
        if is_signed or node.input[weights] not in signed:
            continue
        node.input.extend([""] * (zero_point + 1 - len(node.input)))
        for index in (weights, zero_point):
            if name := node.input[index]:
                shifted[name] = _shift_to_unsigned(signed[name])
            node.input[index] = f"{name}/unsigned"
    graph.initializer.extend(
        numpy_helper.from_array(values, f"{name}/unsigned") for name, values in shifted.items()
    )
    return model


def _run(model: onnx.ModelProto, feeds: Mapping[str, Array], level: Any) -> list[Array]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.add_session_config_entry("session.disable_double_qdq_remover", "1")
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    return list(session.run(None, dict(feeds)))


def run_literally(model: onnx.ModelProto, feeds: Mapping[str, Array]) -> list[Array]:
    """Runs each node as written, with exact integer accumulation."""
    return _run(with_unsigned_weights(model), feeds, Level.ORT_DISABLE_ALL)


def run_fused(model: onnx.ModelProto, feeds: Mapping[str, Array]) -> list[Array]:
    """Runs a QDQ model as the integer operators that ONNX Runtime fuses it into.

    Every int8 initializer is shifted, so the model must have explicit zero points and float ends.
    """
    unsigned = onnx.ModelProto()
    unsigned.CopyFrom(model)
    del unsigned.graph.value_info[:]
    for name, tensor in _signed_initializers(unsigned.graph).items():
        tensor.CopyFrom(numpy_helper.from_array(_shift_to_unsigned(tensor), name))
    return _run(unsigned, feeds, Level.ORT_ENABLE_EXTENDED)


def input_names(model: onnx.ModelProto) -> list[str]:
    """The inputs that no initializer makes constant, in order."""
    constants = {tensor.name for tensor in model.graph.initializer}
    return [value.name for value in model.graph.input if value.name not in constants]
