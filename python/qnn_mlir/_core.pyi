import enum
from collections.abc import Callable, Sequence
from typing import Any, overload

from numpy.typing import NDArray

version: str
tools: dict[str, Callable[[Sequence[bytes]], int]]

def set_linker_command(command: Sequence[bytes], /) -> None: ...

class CompileError(RuntimeError): ...

class Engine(enum.Enum):
    tuned = 0
    linalg = 1
    reference = 2

class ImportOptions:
    expose_layers: bool
    litert_rounding: bool
    signature: str
    tvm_rounding: str
    ignore_accuracy_level: bool
    last_position: str
    def add_shape(self, name: str, shape: Sequence[int], least: Sequence[int], /) -> None: ...
    def add_state(self, input: str, output: str, /) -> None: ...

# It has an attribute for each name in QNN/Pipelines/Options.def.
class CompileOptions: ...

class TensorInfo:
    name: bytes
    alias: bytes
    dtype: str
    shape: list[int]
    least_shape: list[int]
    scale: float | None
    zero_point: int

class LayerSummary:
    output: TensorInfo
    input_shapes: list[list[int]]
    ops: str
    macs: int
    runs_as: str
    reasons: list[str]

class ModelSummary:
    layers: list[LayerSummary]
    arena_bytes: int
    weight_bytes: int
    def format(self) -> str: ...

class Stop:
    def watch(self) -> None: ...
    def request(self) -> None: ...

class Session:
    @overload
    def __init__(self, library: bytes, path: str, threads: int, /) -> None: ...
    @overload
    def __init__(
        self, model: bytes, path: str, importing: ImportOptions, compiling: CompileOptions, /
    ) -> None: ...
    def inputs(self) -> list[TensorInfo]: ...
    def outputs(self) -> list[TensorInfo]: ...
    def source_ops(self) -> list[int | None]: ...
    def is_native(self) -> bool: ...
    def is_prepared(self) -> bool: ...
    def prepare(self) -> None: ...
    def run(
        self, inputs: list[NDArray[Any]], outputs: list[NDArray[Any]], /
    ) -> list[list[int]]: ...
    def reset(self) -> None: ...
    def save(self, path: str, header: str, name: str | None, max_threads: int, /) -> None: ...
    def summarize(self) -> ModelSummary: ...
    def take_warnings(self) -> list[str]: ...
