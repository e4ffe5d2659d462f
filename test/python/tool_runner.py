"""Runs the tools as a user does."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BIN_DIR = Path(os.environ.get("QNN_BIN_DIR", ROOT / "build/bin")).resolve()
CORPUS = Path(os.environ.get("QNN_CORPUS", ROOT.parent / "shared/corpus"))
DIGITS = ROOT / "examples/digits/digits.tflite"
SAMPLE = ROOT / "examples/digits/sample.npy"
ENGINES = ["reference", "linalg", "tuned"]


def find_program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, f"none of {names} is installed"
    return path


def run_tool(name, *arguments):
    """Leaves the exit status to the caller."""
    command = [BIN_DIR / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=300)


def execute(program, *arguments, status=0, **options):
    command = [BIN_DIR / program, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, timeout=300, **options)
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    assert result.returncode == status, result.stderr
    return result


def refusal(program, *arguments, **options):
    return execute(program, *arguments, status=1, **options).stderr


def run_files(folder, model, *options, **run_options):
    outputs = folder / "outputs"
    shutil.rmtree(outputs, ignore_errors=True)
    execute("qnn-run", model, f"--output-dir={outputs}", *options, **run_options)
    return [np.load(outputs / f"output{i}.npy") for i in range(len(list(outputs.iterdir())))]


def write_model(folder, text):
    path = folder / "model.mlir"
    path.write_text(text)
    return path


def run_arrays(folder, model, inputs, *options):
    for index, array in enumerate(inputs):
        np.save(folder / f"input{index}.npy", array)
    files = [f"--input={folder}/input{index}.npy" for index in range(len(inputs))]
    return run_files(folder, model, *files, *options)


def run_text(folder, text, inputs, *options):
    return run_arrays(folder, write_model(folder, text), inputs, *options)


def assert_same(actual, expected):
    for got, want in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(got, want, strict=True)


def get_undefined_symbols(path):
    nm = find_program("llvm-nm-22", "llvm-nm")
    return set(execute(nm, "-u", "--format=just-symbols", path).stdout.split())
