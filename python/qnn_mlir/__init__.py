"""Compiles pre-quantized TFLite and ONNX models to exact, fast native code."""

from . import _loader, _tools  # noqa: F401
from ._compare import Comparison, Difference, compare
from ._core import CompileError
from ._core import version as __version__
from ._describe import Layer, Summary, Tensor
from ._model import CompileWarning, LayerOutput, Library, Model, compile, load
from ._options import Options

__all__ = [
    "Comparison",
    "CompileError",
    "CompileWarning",
    "Difference",
    "Layer",
    "LayerOutput",
    "Library",
    "Model",
    "Options",
    "Summary",
    "Tensor",
    "__version__",
    "compare",
    "compile",
    "load",
]

_tools.use_own_linker()
