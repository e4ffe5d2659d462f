"""Compiling or loading a model, and calling it."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._describe import Summary, Tensor, describe_model, describe_tensor
from ._options import Options, check_threads, check_type, convert_options, copy_options
from ._threads import compile_interruptibly, make_lock

Source = str | os.PathLike[str] | bytes | bytearray | memoryview
MAX_FILE_BYTES = 2**31


class CompileWarning(UserWarning):
    """One of the compiler's warnings."""


class LayerOutput(NamedTuple):
    """One result of the source model's op number `op`."""

    op: int
    name: str
    values: NDArray[Any]


def read_source(source: Source) -> tuple[bytes, str]:
    """The contents, and the path that diagnostics and external data go by."""
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source), "<bytes>"
    with Path(source).open("rb") as file:
        if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
            raise _core.CompileError(f"{source}: the file is larger than the limit of 2 GiB")
        return file.read(), os.path.abspath(source)


def fit(value: ArrayLike, tensor: Tensor) -> NDArray[Any]:
    """The same memory, if that is dense and aligned and has the tensor's type."""
    array = np.asarray(value)
    dtype = array.dtype.newbyteorder("=")
    type_fits = dtype == tensor.dtype or (dtype == np.float64 and tensor.dtype == np.float32)
    shape = next(filter(tensor.takes, (array.shape, (1, *array.shape))), None)
    if not type_fits or shape is None:
        hint = "; its quantize() converts floats" if tensor.scale and dtype.kind == "f" else ""
        raise (ValueError if type_fits else TypeError)(
            f"input {tensor.name!r} expects {tensor.describe_type()}, "
            f"but was given {dtype}{list(array.shape)}{hint}"
        )
    return np.require(array, tensor.dtype, ["C", "A"]).reshape(shape)


def bind(
    tensors: Sequence[Tensor], ordered: Sequence[ArrayLike], named: Mapping[str, ArrayLike]
) -> list[NDArray[Any]]:
    rest = [
        tensor.alias if tensor.alias in named and tensor.name not in named else tensor.name
        for tensor in tensors[len(ordered) :]
    ]
    if len(ordered) > len(tensors) or sorted(named) != sorted(rest):
        raise TypeError(
            f"the model takes the inputs {[tensor.name for tensor in tensors]}, "
            f"but was given {len(ordered)} by position and {list(named)} by name"
        )
    values = [*ordered, *(named[name] for name in rest)]
    return [fit(value, tensor) for value, tensor in zip(values, tensors, strict=True)]


def run_session(
    session: _core.Session, inputs: list[NDArray[Any]], outputs: Sequence[Tensor]
) -> tuple[NDArray[Any], ...]:
    arrays = [np.empty(tensor.shape, tensor.dtype) for tensor in outputs]
    for array, shape in zip(arrays, session.run(inputs, arrays), strict=True):
        if array.shape != tuple(shape):
            array.resize(shape, refcheck=False)
    return tuple(arrays)


class Runnable:
    """Has its own arena and state. Calls from several threads take turns."""

    def __init__(self, open_session: Callable[[], _core.Session]) -> None:
        self._lock = make_lock()
        self._session = compile_interruptibly(self._lock, open_session)
        self.inputs = tuple(map(describe_tensor, self._session.inputs()))
        self.outputs = tuple(map(describe_tensor, self._session.outputs()))

    def __call__(self, /, *inputs: ArrayLike, **named: ArrayLike) -> tuple[NDArray[Any], ...]:
        """Runs one inference without the GIL, and returns new arrays in the model's order."""
        arrays = bind(self.inputs, inputs, named)
        self._prepare(self._session)
        with self._lock:
            return run_session(self._session, arrays, self.outputs)

    def reset(self) -> None:
        """Gives a recurrent model its initial state again."""
        with self._lock:
            self._session.reset()

    def _prepare(self, session: _core.Session) -> None:
        if not session.is_prepared():
            compile_interruptibly(self._lock, session.prepare)
            self._pass_on_warnings(stacklevel=4)

    def _pass_on_warnings(self, stacklevel: int = 3) -> None:
        with self._lock:
            messages = self._session.take_warnings()
        for message in messages:
            warnings.warn(message.rstrip(), CompileWarning, stacklevel=stacklevel)

    def __repr__(self) -> str:
        def show(tensors: Sequence[Tensor]) -> str:
            return ", ".join(f"{t.name!r}: {t.describe_type()}" for t in tensors)

        return f"<qnn_mlir.{type(self).__name__} ({show(self.inputs)}) -> ({show(self.outputs)})>"


class Library(Runnable):
    """A saved model. Its pickle holds the library, and starts from the initial state."""

    def __init__(self, source: Source, *, threads: int = 1) -> None:
        self.__setstate__((*read_source(source), check_threads("threads", threads)))

    def __getstate__(self) -> tuple[bytes, str, int]:
        return self._origin

    def __setstate__(self, origin: tuple[bytes, str, int]) -> None:
        self._origin = origin
        super().__init__(lambda: _core.Session(*origin))


class Model(Runnable):
    """A compiled model. Its pickle holds the source, which is then compiled again."""

    def __init__(self, source: Source, **options: Unpack[Options]) -> None:
        self._options = copy_options(options)
        self._importing, self._compiling = convert_options(self._options)
        self._start(*read_source(source))

    def __getstate__(self) -> tuple[bytes, str, Options]:
        return self._data, self._path, self._options

    def __setstate__(self, origin: tuple[bytes, str, Options]) -> None:
        data, path, self._options = origin
        self._importing, self._compiling = convert_options(self._options)
        self._start(data, path)

    def _start(self, data: bytes, path: str) -> None:
        self._data, self._path = data, path
        self._layer_session: _core.Session | None = None
        super().__init__(self._open_session)
        # Code for another processor may only be meant for saving.
        if self._session.is_native():
            compile_interruptibly(self._lock, self._session.prepare)
        self._pass_on_warnings(stacklevel=4)

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        name: str | None = None,
        max_threads: int | None = None,
    ) -> Path:
        """Writes NAME.o, .obj, .so or .wasm, and NAME.h beside it. Returns the header's path.

        NAME.ptx has no header, and its own path is returned.
        """
        path = Path(path)
        if path.suffix not in (".o", ".obj", ".so", ".wasm", ".ptx"):
            raise ValueError(f"the path must end in .o, .obj, .so, .wasm or .ptx: {path}")
        check_type("name", name, str | None)
        threads = 0 if max_threads is None else check_threads("max_threads", max_threads)
        header = path if path.suffix == ".ptx" else path.with_suffix(".h")
        arguments = (str(path), str(header), name, threads)
        compile_interruptibly(self._lock, lambda: self._session.save(*arguments))
        self._pass_on_warnings()
        return header

    def summary(self) -> Summary:
        """How each layer is computed, and why."""
        return describe_model(compile_interruptibly(self._lock, self._session.summarize))

    def run_layers(self, /, *inputs: ArrayLike, **named: ArrayLike) -> list[LayerOutput]:
        """The results of every source op in one inference from the initial state."""
        arrays = bind(self.inputs, inputs, named)
        self._importing.expose_layers = True
        session = self._layer_session = self._layer_session or compile_interruptibly(
            self._lock, self._open_session
        )
        self._prepare(session)
        with self._lock:
            tensors = [describe_tensor(info) for info in session.outputs()]
            session.reset()
            results = run_session(session, arrays, tensors)
            return [
                LayerOutput(op, tensor.name, values)
                for op, tensor, values in zip(session.source_ops(), tensors, results, strict=True)
                if op is not None
            ]

    def _open_session(self) -> _core.Session:
        return _core.Session(self._data, self._path, self._importing, self._compiling)


def compile(source: Source, **options: Unpack[Options]) -> Model:
    """Compiles a TFLite, ONNX or MLIR model, from its path or its bytes.

    Raises CompileError, whose text is the compiler's diagnostics.
    """
    return Model(source, **options)


def load(source: Source, *, threads: int = 1) -> Library:
    """Opens a shared library that `save` or qnn-compile wrote, from its path or its bytes.

    This runs the library's code, so take it only from those you trust. Raises CompileError if
    it is no such library, or this machine cannot run it.
    """
    return Library(source, threads=threads)
