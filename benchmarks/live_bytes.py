"""The most bytes of activations that a model's own op order keeps alive at once."""

import copy
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from contenders import Tensor

Op = tuple[Sequence[Hashable], Sequence[Hashable]]


def peak(
    ops: Sequence[Op],
    inputs: Sequence[Hashable],
    outputs: Sequence[Hashable],
    sizes: Mapping[Hashable, int],
) -> int:
    """Tensors without a size, and those that depend on no input, are not counted."""
    last_use = {tensor: i for i, (operands, _) in enumerate(ops) for tensor in operands}
    last_use |= {tensor: len(ops) for tensor in outputs}
    live = set(inputs)
    largest = 0
    for i, (operands, results) in enumerate(ops):
        if live.intersection(operands):
            live.update(results)
        largest = max(largest, sum(sizes.get(tensor, 0) for tensor in live))
        live = {tensor for tensor in live if last_use.get(tensor, 0) > i}
    return largest


def of_tflite(model: Path) -> int:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_path=str(model))
    return peak(
        [(op["inputs"], op["outputs"]) for op in interpreter._get_ops_details()],
        [detail["index"] for detail in interpreter.get_input_details()],
        [detail["index"] for detail in interpreter.get_output_details()],
        {
            detail["index"]: int(np.prod(detail["shape"])) * np.dtype(detail["dtype"]).itemsize
            for detail in interpreter.get_tensor_details()
        },
    )


def measure_onnx_tensors(proto: Any, inputs: list[Tensor]) -> dict[str, tuple[int, int]]:
    """The elements and element size of every tensor. Shape inference leaves too many open."""
    import onnx
    import onnxruntime

    probed = copy.deepcopy(proto)
    del probed.graph.output[:]
    names = [name for node in probed.graph.node for name in node.output if name]
    probed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(probed.SerializeToString(), options)
    values = {port.name: x for port, x in zip(session.get_inputs(), inputs, strict=True)}
    values |= zip(names, session.run(names, values), strict=True)
    return {name: (x.size, x.itemsize) for name, x in values.items()}


def of_onnx(model: Path, inputs: list[Tensor]) -> int:
    """Inside a QDQ model, each op reads and writes bytes and the pairs take no memory."""
    import onnx

    proto = onnx.load(model)
    graph = proto.graph
    ends = {port.name for port in [*graph.input, *graph.output]}
    source = {
        node.output[0]: node.input[0]
        for node in graph.node
        if node.op_type in ("QuantizeLinear", "DequantizeLinear")
        and not ends & {node.input[0], node.output[0]}
    }

    def resolve(name: str) -> str:
        return resolve(source[name]) if name in source else name

    is_qdq = any(node.op_type == "QuantizeLinear" for node in graph.node)
    sizes: dict[Hashable, int] = {
        name: count * (1 if is_qdq and name not in ends else width)
        for name, (count, width) in measure_onnx_tensors(proto, inputs).items()
    }
    ops = [
        ([resolve(name) for name in node.input], node.output)
        for node in graph.node
        if node.output[0] not in source
    ]
    return peak(ops, [p.name for p in graph.input], [p.name for p in graph.output], sizes)


def of_model(model: Path, inputs: list[Tensor]) -> int:
    return of_tflite(model) if model.suffix == ".tflite" else of_onnx(model, inputs)
