"""Runs a few lines of MLIR with qnn-run."""

import re
import tempfile
from pathlib import Path

from tool_runner import run_text

ENGINES = {
    "interpreter": ["--engine=reference", "--as-written"],
    "linalg": ["--engine=linalg"],
    "tuned": ["--engine=tuned"],
}


def define_parameters(body):
    """Constants for names such as `%s0.5` and `%z-1`, as the op reference uses them."""
    types = {"s": "f32", "z": "i32"}
    return "".join(
        f"%{kind}{value} = qnn.constant dense<{value}> : tensor<{types[kind]}>\n"
        for kind, value in sorted(set(re.findall(r"%([sz])(-?\d[\d.e-]*)", body)))
    )


def run_mlir(body, results, engine, inputs=()):
    """`results` maps names to types; `inputs` holds a name, a type and an array for each."""
    arguments = ", ".join(f"{name}: {type}" for name, type, _ in inputs)
    types = ", ".join(results.values())
    text = (
        f"func.func @main({arguments}) -> ({types}) {{\n{define_parameters(body)}{body}\n"
        f"return {', '.join(results)} : {types}\n}}\n"
    )
    with tempfile.TemporaryDirectory() as name:
        return run_text(Path(name), text, [array for _, _, array in inputs], *ENGINES[engine])
