"""Runs the project's tools on TFLite files."""

import os
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[3]
BIN_DIR = Path(os.environ.get("QNN_BIN_DIR", ROOT / "build/bin"))
ENGINES = ["reference", "linalg", "tuned"]


def run_tool(name, *arguments):
    return subprocess.run(
        [BIN_DIR / name, *arguments], capture_output=True, text=True, errors="replace", check=False
    )


def run_model(model, inputs, folder, *flags):
    """The outputs of `model` on the files `inputs`."""
    folder.mkdir()
    inputs = [f"--input={path}" for path in inputs]
    result = run_tool("qnn-run", model, *inputs, f"--output-dir={folder}", *flags)
    assert result.returncode == 0, result.stderr[:2000]
    count = len(list(folder.glob("output*.npy")))
    return [np.load(folder / f"output{i}.npy") for i in range(count)]
