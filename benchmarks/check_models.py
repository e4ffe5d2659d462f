#!/usr/bin/env python3
"""Checks qnn-run against ONNX Runtime on the models that make_models.py wrote.

Statically quantized models must give equal bits, a QDQ one those of its integer operators. In
MiniLM, float sums feed later quantizers, so its error against the float model must instead be
within a tenth of ONNX Runtime's.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnx_oracle
from onnx_oracle import Array

MAX_ERROR_RATIO = 1.1


def run_qnn(command: list[str], folder: Path, count: int) -> list[Array]:
    inputs = [f"--input={path}" for path in sorted(folder.glob("input*.npy"))]
    with tempfile.TemporaryDirectory() as out:
        subprocess.run(
            [*command, folder / "model.onnx", *inputs, f"--output-dir={out}"], check=True
        )
        return [np.load(Path(out) / f"output{index}.npy") for index in range(count)]


def compare_bits(actual: list[Array], expected: list[Array]) -> tuple[bool, str]:
    if [a.shape for a in actual] != [e.shape for e in expected]:
        return False, "the outputs' shapes differ"
    wrong = sum(np.count_nonzero(a != e) for a, e in zip(actual, expected, strict=True))
    return wrong == 0, f"{wrong} of {sum(e.size for e in expected)} values differ"


def compare_errors(actual: Array, peer: Array, truth: Array) -> tuple[bool, str]:
    ours, theirs = (float(np.sqrt(np.mean((x - truth) ** 2))) for x in (actual, peer))
    verdict = f"RMS error against float {ours:.5f}, ONNX Runtime's {theirs:.5f}"
    return ours <= MAX_ERROR_RATIO * theirs, verdict


def check(command: list[str], folder: Path) -> tuple[bool, str]:
    model = onnx.load(folder / "model.onnx")
    names = onnx_oracle.input_names(model)
    feeds = {name: np.load(folder / f"input{index}.npy") for index, name in enumerate(names)}
    is_qdq = any(node.op_type == "Conv" for node in model.graph.node)
    expected = (onnx_oracle.run_fused if is_qdq else onnx_oracle.run_literally)(model, feeds)
    # In a static model, a convolution or matrix product that stays in float is then an error.
    is_dynamic = (folder / "float.onnx").exists()
    actual = run_qnn(
        command if is_dynamic else [*command, "--strict-integer"], folder, len(expected)
    )
    if not is_dynamic:
        return compare_bits(actual, expected)
    truth = onnx_oracle.run_literally(onnx.load(folder / "float.onnx"), feeds)
    return compare_errors(actual[0], expected[0], truth[0])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="each holds a model.onnx")
    parser.add_argument("--qnn-run", default="build/bin/qnn-run")
    parser.add_argument("--engine", default="tuned")
    args = parser.parse_args()
    all_agree = True
    for folder in args.folders:
        agrees, verdict = check([args.qnn_run, f"--engine={args.engine}"], folder)
        print(f"{'ok  ' if agrees else 'FAIL'} {folder.name}: {verdict}", flush=True)
        all_agree &= agrees
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
