"""Runs a few lines of MLIR with qnn-run."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[3]
BIN_DIR = Path(os.environ.get("QNN_BIN_DIR", ROOT / "build" / "bin"))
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
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.mlir").write_text(
            f"func.func @main({arguments}) -> ({types}) {{\n{define_parameters(body)}{body}\n"
            f"return {', '.join(results)} : {types}\n}}\n"
        )
        command = [BIN_DIR / "qnn-run", folder / "model.mlir", f"--output-dir={folder}"]
        for index, (_, _, array) in enumerate(inputs):
            np.save(folder / f"input{index}.npy", array)
            command.append(f"--input={folder / f'input{index}.npy'}")
        subprocess.run(command + ENGINES[engine], check=True, stdout=subprocess.DEVNULL)
        return [np.load(folder / f"output{index}.npy") for index in range(len(results))]
