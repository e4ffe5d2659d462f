"""Runs a few lines of MLIR on an emulated Hexagon."""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from tool_runner import BIN_DIR


def element(dtype):
    dtype = np.dtype(dtype)
    return {"f": "f", "i": "i", "u": "ui"}[dtype.kind] + str(8 * dtype.itemsize)


def tensor(array, dtype=None):
    sizes = "".join(f"{size}x" for size in array.shape)
    return f"tensor<{sizes}{element(dtype or array.dtype)}>"


class Program:
    """Collects inputs, ops, and the results that the ops must give."""

    def __init__(self):
        self.inputs, self.lines, self.results = [], [], []

    def input(self, array):
        for index, known in enumerate(self.inputs):
            if known is array:
                return f"%in{index}"
        self.inputs.append(array)
        return self.input(array)

    def op(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def constant(self, array):
        return self.op(f'qnn.constant dense<"0x{array.tobytes().hex()}"> : {tensor(array)}')

    def expect(self, text, expected):
        self.results.append((self.op(text), text, expected))

    def expect_elementwise(self, body, arrays, expected):
        """`body` computes %y from %a, %b and %c."""
        empty = self.op(f"tensor.empty() : {tensor(expected)}")
        maps = ", ".join(["affine_map<(i) -> (i)>"] * (len(arrays) + 1))
        arguments = "".join(
            f"%{n}: {element(x.dtype)}, " for n, x in zip("abc", arrays, strict=False)
        )
        self.expect(
            f'linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}} '
            f"ins({', '.join(map(self.input, arrays))} : {', '.join(map(tensor, arrays))}) "
            f"outs({empty} : {tensor(expected)}) {{\n"
            f"^bb0({arguments}%out: {element(expected.dtype)}):\n{body}\n"
            f"linalg.yield %y : {element(expected.dtype)}\n}} -> {tensor(expected)}",
            expected,
        )

    def text(self):
        arguments = ", ".join(f"%in{i}: {tensor(x)}" for i, x in enumerate(self.inputs))
        types = ", ".join(tensor(expected) for _, _, expected in self.results)
        names = ", ".join(name for name, _, _ in self.results)
        body = "\n".join(self.lines)
        return f"func.func @main({arguments}) -> ({types}) {{\n{body}\nreturn {names} : {types}\n}}"

    def check(self, engine="tuned"):
        """Compares bits, except those of NaN, and gives the kernel of each layer.

        The program links only if the object needs no library, and the profile fails on a
        misaligned scalar access.
        """
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "model.mlir").write_text(self.text())
            command = [BIN_DIR / "qnn-run", folder / "model.mlir", f"--output-dir={folder}"]
            command += ["--target=hexagon-v66", f"--engine={engine}", "--profile"]
            for index, array in enumerate(self.inputs):
                np.save(folder / f"input{index}.npy", array)
                command.append(f"--input={folder / f'input{index}.npy'}")
            profile = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
            for index, (_, text, expected) in enumerate(self.results):
                actual = np.load(folder / f"output{index}.npy")
                wrong = (actual != expected) | (np.signbit(actual) != np.signbit(expected))
                wrong &= ~(np.isnan(actual) & np.isnan(expected))
                assert not wrong.any(), (
                    f"{text}\nat {np.argwhere(wrong)[:4].tolist()}: "
                    f"got {actual[wrong][:4]}, expected {expected[wrong][:4]}"
                )
        return re.findall(
            r"^ *\d+ +\d+ +[\d.]+% +(?:[\d.]+ +)?([a-z][\w.]*)", profile, re.MULTILINE
        )

    def check_vectorized(self):
        kernels = self.check()
        assert kernels
        assert not [kernel for kernel in kernels if kernel.startswith("linalg")]
