"""The most bytes of activations that a model's own op order keeps alive at once."""

from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path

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


def of_onnx(model: Path, inputs: list[Tensor]) -> int:
    """The float tensors between a QDQ pair count as bytes, as no runtime stores them."""
    import onnx

    proto = onnx.load(model)
    for port, tensor in zip(proto.graph.input, inputs, strict=False):
        for dimension, size in zip(port.type.tensor_type.shape.dim, tensor.shape, strict=True):
            dimension.dim_value = size
    del proto.graph.value_info[:]
    graph = onnx.shape_inference.infer_shapes(proto, data_prop=True).graph
    source = {
        node.output[0]: node.input[0]
        for node in graph.node
        if node.op_type in ("QuantizeLinear", "DequantizeLinear")
    }
    ends = {port.name for port in [*graph.input, *graph.output]}
    source = {result: operand for result, operand in source.items() if not ends & {result, operand}}

    def resolve(name: str) -> str:
        return resolve(source[name]) if name in source else name

    is_qdq = any(node.op_type == "QuantizeLinear" for node in graph.node)
    sizes: dict[Hashable, int] = {}
    for value in [*graph.input, *graph.value_info, *graph.output]:
        info = value.type.tensor_type
        width = np.dtype(onnx.helper.tensor_dtype_to_np_dtype(info.elem_type)).itemsize
        count = int(np.prod([dimension.dim_value for dimension in info.shape.dim]))
        sizes[value.name] = count * (1 if is_qdq and value.name not in ends else width)
    ops = [
        ([resolve(name) for name in node.input], node.output)
        for node in graph.node
        if node.output[0] not in source
    ]
    return peak(ops, [p.name for p in graph.input], [p.name for p in graph.output], sizes)


def of_model(model: Path, inputs: list[Tensor]) -> int:
    return of_tflite(model) if model.suffix == ".tflite" else of_onnx(model, inputs)
