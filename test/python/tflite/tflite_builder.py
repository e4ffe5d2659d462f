"""Builds TFLite files with TensorFlow's own schema, so that the importer's is checked too."""

from dataclasses import dataclass

import flatbuffers
import numpy as np
from tensorflow.lite.python import schema_py_generated as schema

SAME, VALID = 0, 1
NONE, RELU, RELU_N1_TO_1, RELU6, TANH = range(5)


@dataclass(frozen=True)
class Kind:
    """An element type, with scales and zero points if it is quantized."""

    dtype: str
    scale: float | list | None = None
    zero_point: int = 0
    axis: int = 0


@dataclass(frozen=True)
class Tensor:
    index: int
    kind: Kind


def camel_case(name):
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def options(table, **fields):
    result = getattr(schema, f"{table}OptionsT")()
    for name, value in fields.items():
        assert hasattr(result, camel_case(name)), name
        setattr(result, camel_case(name), value)
    return result


class Model:
    """A model whose outputs are, unless told otherwise, the results of all of its ops."""

    def __init__(self, seed=0):
        self.rng = np.random.default_rng(seed)
        self.file = schema.ModelT()
        self.file.version = 3
        self.file.buffers = [schema.BufferT()]
        self.file.operatorCodes = []
        self.file.subgraphs = []
        self.inputs = []
        self.main = self.add_subgraph()

    def add_subgraph(self):
        """Starts a subgraph, which takes the tensors and ops that follow."""
        self.graph = schema.SubGraphT()
        self.graph.tensors, self.graph.operators = [], []
        self.graph.inputs, self.graph.outputs = [], []
        self.file.subgraphs.append(self.graph)
        return self.graph

    def integer(self, least, greatest):
        return int(self.rng.integers(least, greatest + 1))

    def kind(self, dtype, reach=None):
        """Random parameters under which the type spans about `[-reach, reach]`."""
        if dtype not in ("int8", "uint8", "int16"):
            return Kind(dtype)
        reach = (reach or 4) * self.rng.uniform(0.7, 1.4)
        if dtype == "int16":
            return Kind(dtype, reach / 32768)
        return Kind(dtype, reach / 128, self.integer(-30, 30) + (128 if dtype == "uint8" else 0))

    def random(self, dtype, shape):
        if dtype == "float32":
            return np.asarray(self.rng.normal(0, 2, shape), dtype)
        if dtype == "bool":
            return np.asarray(self.rng.random(shape) < 0.5)
        least, greatest = max(np.iinfo(dtype).min, -32767), min(np.iinfo(dtype).max, 32767)
        return np.asarray(self.rng.integers(least, greatest + 1, shape), dtype)

    def tensor(self, kind, shape=(), name=None, variable=False):
        tensor = schema.TensorT()
        tensor.name = name or f"t{len(self.graph.tensors)}"
        tensor.shape = list(shape)
        tensor.type = getattr(schema.TensorType, kind.dtype.upper())
        tensor.isVariable = variable
        if kind.scale is not None:
            parameters = tensor.quantization = schema.QuantizationParametersT()
            parameters.scale = np.atleast_1d(kind.scale).astype(np.float32)
            parameters.zeroPoint = [kind.zero_point] * len(parameters.scale)
            parameters.quantizedDimension = kind.axis
        self.graph.tensors.append(tensor)
        return Tensor(len(self.graph.tensors) - 1, kind)

    def input(self, kind, shape=None, values=None):
        kind = self.kind(kind) if isinstance(kind, str) else kind
        values = self.random(kind.dtype, shape) if values is None else np.array(values, kind.dtype)
        tensor = self.tensor(kind, values.shape)
        self.graph.inputs.append(tensor.index)
        if self.graph is self.main:
            self.inputs.append(values)
        return tensor

    def constant(self, values, kind=None, shape=None):
        kind = kind or Kind("int32")
        values = np.array(values, "uint8" if kind.dtype == "int4" else kind.dtype)
        tensor = self.tensor(kind, values.shape if shape is None else shape)
        buffer = schema.BufferT()
        buffer.data = np.frombuffer(values.tobytes(), np.uint8)
        self.graph.tensors[-1].buffer = len(self.file.buffers)
        self.file.buffers.append(buffer)
        return tensor

    def weights(self, kind, shape):
        return self.constant(self.random(kind.dtype, shape), kind)

    def opcode(self, name):
        code = schema.OperatorCodeT()
        if hasattr(schema.BuiltinOperator, name):
            code.builtinCode = getattr(schema.BuiltinOperator, name)
        else:
            code.builtinCode, code.customCode = schema.BuiltinOperator.CUSTOM, name
        code.version = 2 if name == "BROADCAST_TO" else 1  # It has no version 1.
        code.deprecatedBuiltinCode = min(code.builtinCode, 127)
        self.file.operatorCodes.append(code)
        return len(self.file.operatorCodes) - 1

    def op(self, name, inputs, result=None, settings=None, *, exposed=True, intermediates=()):
        """Adds an op. Plain integers are int32 constants; `result` is a kind or a list of them."""
        inputs = [x if x is None or isinstance(x, Tensor) else self.constant(x) for x in inputs]
        result = inputs[0].kind if result is None else result
        kinds = result if isinstance(result, list) else [result]
        label = f"{len(self.graph.operators)}:{name}"
        results = [self.tensor(kind, name=f"{label}:{kind.dtype}") for kind in kinds]
        op = schema.OperatorT()
        op.opcodeIndex = self.opcode(name)
        op.inputs = [-1 if x is None else x.index for x in inputs]
        op.outputs = [x.index for x in results]
        op.intermediates = [x.index for x in intermediates]
        if isinstance(settings, bytes | bytearray):
            op.customOptions = list(settings)
        elif settings is not None:
            op.builtinOptions = settings
            op.builtinOptionsType = getattr(schema.BuiltinOptions, type(settings).__name__[:-1])
        self.graph.operators.append(op)
        if exposed:
            self.graph.outputs += op.outputs
        return results if isinstance(result, list) else results[0]

    def serialize(self):
        builder = flatbuffers.Builder()
        builder.Finish(self.file.Pack(builder), b"TFL3")
        return bytes(builder.Output())
