"""The options of `compile`, and their checks."""

import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, Literal, TypedDict, get_args, get_origin

from . import _core

# A size, a `range` of sizes, or the least and the greatest.
Size = int | range | tuple[int, int]
Shape = Sequence[Size] | str
Shapes = Mapping[str, Shape] | Sequence[Shape]
MAX_THREADS = 256


class Options(TypedDict, total=False):
    """The options of `compile`, which mean what the tools' options do."""

    target: str
    engine: Literal["tuned", "linalg", "reference"]
    threads: int
    max_arena: int
    input_shapes: Shapes
    state: Mapping[str, str]
    literal_qdq: bool
    litert_rounding: bool
    tvm_rounding: str
    ignore_accuracy_level: bool
    last_position: str
    signature: str
    round_bias: bool
    strict_integer: bool
    tables: bool
    force_kernel: str
    offload: str
    offload_options: str
    offload_mode: Literal["inline", "call"]
    ethos_n: str | None


def complain(name: str, expected: str, value: object) -> str:
    return f"option {name!r} expects {expected}, not {reprlib.repr(value)}"


def check_type(name: str, value: object, annotation: Any) -> None:
    if get_origin(annotation) is Literal:
        if not isinstance(value, str) or value not in get_args(annotation):
            raise ValueError(complain(name, " or ".join(map(repr, get_args(annotation))), value))
    elif not isinstance(value, annotation):
        expected = "True or False" if annotation is bool else "a string"
        raise TypeError(complain(name, expected, value))


def check_threads(name: str, value: object) -> int:
    message = complain(name, f"an integer from 1 to {MAX_THREADS}", value)
    if not isinstance(value, Integral):
        raise TypeError(message)
    if not 1 <= int(value) <= MAX_THREADS:
        raise ValueError(message)
    return int(value)


def check_bytes(name: str, value: object) -> int:
    message = complain(name, "a number of bytes", value)
    if not isinstance(value, Integral):
        raise TypeError(message)
    if not 0 <= int(value) < 2**64:
        raise ValueError(message)
    return int(value)


def list_shapes(shapes: Any) -> Iterable[tuple[str, Any]]:
    return shapes.items() if isinstance(shapes, Mapping) else (("", shape) for shape in shapes)


def read_bounds(size: Any, is_text: bool) -> tuple[int, int]:
    if is_text:
        low, high = map(int, size.split("..") if ".." in size else (size, size))
    elif isinstance(size, range) and size.step == 1:
        low, high = size.start, size.stop - 1
    else:
        low, high = size if isinstance(size, tuple | list) else (size, size)
    if (low, high) != (int(low), int(high)):
        raise TypeError
    return int(low), int(high)


def add_states(importing: _core.ImportOptions, states: Any) -> None:
    try:
        for source, target in states.items():
            importing.add_state(source, target)
    except (TypeError, AttributeError):
        expected = "the output for each input, as {'past.*': 'present.*'}"
        raise TypeError(complain("state", expected, states)) from None


def add_shapes(importing: _core.ImportOptions, shapes: Any) -> None:
    try:
        for name, shape in list_shapes(shapes):
            sizes = shape.split("x") if isinstance(shape, str) else shape
            bounds = [read_bounds(size, is_text=isinstance(shape, str)) for size in sizes]
            importing.add_shape(name, [high for _, high in bounds], [low for low, _ in bounds])
    except (TypeError, ValueError, OverflowError):
        expected = (
            "a shape of integers for each input, as [(1, 28, 28, 1)] or {'x': (1, 128)}; "
            "a size may also be a range, as range(1, 513) or (1, 512)"
        )
        raise TypeError(complain("input_shapes", expected, shapes)) from None


def convert_options(options: Options) -> tuple[_core.ImportOptions, _core.CompileOptions]:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(
            f"unknown options {sorted(unknown)}; the options are {sorted(Options.__annotations__)}"
        )
    importing, compiling = _core.ImportOptions(), _core.CompileOptions()
    values: dict[str, Any] = dict(options)
    add_shapes(importing, values.pop("input_shapes", ()))
    add_states(importing, values.pop("state", {}))
    threads = check_threads("threads", values.pop("threads", 1))
    max_arena = check_bytes("max_arena", values.pop("max_arena", 0))
    for name, value in values.items():
        check_type(name, value, Options.__annotations__[name])

    values["max_arena"] = max_arena
    values |= {"engine": _core.Engine[values.get("engine", "tuned")], "max_threads": threads}
    if (ethos_n := values.pop("ethos_n", None)) is not None:
        values |= {"offload": "ethos-n", "offload_options": ethos_n}
    for name, value in values.items():
        if hasattr(importing, name):
            setattr(importing, name, value)
        else:
            setattr(compiling, name.replace("_", "-"), value)
    return importing, compiling


def copy_options(options: Any) -> Any:
    """The same in plain containers, which can be pickled and which the caller cannot change."""
    if isinstance(options, Mapping):
        return {key: copy_options(value) for key, value in options.items()}
    if isinstance(options, list | Iterator):
        return [copy_options(value) for value in options]
    return options
