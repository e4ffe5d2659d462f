"""Runs the project's tools on TFLite files."""

import numpy as np
from tool_runner import run_tool

ENGINES = ["reference", "linalg", "tuned"]


def run_model(model, inputs, folder, *flags):
    """The outputs of `model` on the files `inputs`."""
    folder.mkdir()
    inputs = [f"--input={path}" for path in inputs]
    result = run_tool("qnn-run", model, *inputs, f"--output-dir={folder}", *flags)
    assert result.returncode == 0, result.stderr[:2000]
    count = len(list(folder.glob("output*.npy")))
    return [np.load(folder / f"output{i}.npy") for i in range(count)]
