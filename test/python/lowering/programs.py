"""Builds modules of small cases, and runs them on the interpreter and on upstream's tools."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
from tool_runner import BIN_DIR

LLVM = Path(shutil.which("mlir-runner") or "/usr/lib/llvm-22/bin/mlir-runner").resolve().parents[1]
DTYPES = {
    "i4": np.int8,
    "ui4": np.uint8,
    "i8": np.int8,
    "ui8": np.uint8,
    "i16": np.int16,
    "ui16": np.uint16,
    "i32": np.int32,
    "i64": np.int64,
    "f32": np.float32,
}
TO_LLVM = (
    "builtin.module(convert-elementwise-to-linalg,one-shot-bufferize{bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map},convert-linalg-to-loops,"
    "expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-math-to-llvm,convert-math-to-libm,"
    "convert-to-llvm,"
    "reconcile-unrealized-casts)"
)


class Free(int):
    """A size that is `?` when a case is written with dynamic shapes."""


def limits(element):
    bits = int(element.lstrip("ui"))
    return (0, 2**bits - 1) if element[0] == "u" else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def tensor_type(shape, element, dynamic=False):
    sizes = ["?" if dynamic and isinstance(size, Free) else str(size) for size in shape]
    return f"tensor<{'x'.join([*sizes, element])}>"


def dense(array):
    return f'dense<"0x{array.tobytes().hex()}">'


class Case:
    """A function under construction. Its data are arguments, and so are its parameters if
    `runtime` is set."""

    def __init__(self, rng, runtime=False, dynamic=False, constant_op="qnn.constant {} : {}"):
        self.rng, self.runtime, self.dynamic = rng, runtime, dynamic
        self.constant_op = constant_op
        self.arguments, self.lines, self.results, self.types = [], [], [], {}

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def between(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def integers(self, shape, element, bounds=None):
        """Random values, a fifth of them at the ends of the range."""
        low, high = bounds or limits(element)
        values = self.rng.integers(low, high, shape, endpoint=True)
        ends = self.rng.choice([low, high], shape)
        return np.where(self.rng.random(shape) < 0.2, ends, values)

    def name(self, shape, element):
        name = f"%v{len(self.types)}"
        self.types[name] = tensor_type(shape, element, self.dynamic)
        return name

    def data(self, shape, element, values=None):
        if values is None:
            values = self.integers(shape, element)
        name = self.name(shape, element)
        self.arguments.append((name, shape, element, np.asarray(values, DTYPES[element])))
        return name

    def parameter(self, values, element, constant=False):
        values = np.asarray(values, DTYPES[element])
        if self.runtime and not constant:
            return self.data(values.shape, element, values)
        name = self.name(values.shape, element)
        stored = values & 15 if element.endswith("i4") else values
        self.lines.append(f"{name} = " + self.constant_op.format(dense(stored), self.types[name]))
        return name

    def typed(self, name):
        return f"{name} : {self.types[name]}"

    def op(self, text, shape, element, returned=True):
        """Adds an op, in whose text `RESULT` stands for its result's type."""
        name = self.name(shape, element)
        self.lines.append(f"{name} = {text.replace('RESULT', self.types[name])}")
        if returned:
            self.results.append((name, shape, element))
        return name

    def function(self, name):
        arguments = ", ".join(f"{a[0]}: {self.types[a[0]]}" for a in self.arguments)
        types = ", ".join(self.types[result[0]] for result in self.results)
        names = ", ".join(result[0] for result in self.results)
        body = "\n  ".join([*self.lines, f"return {names} : {types}"])
        return f"func.func @{name}({arguments}) -> ({types}) {{\n  {body}\n}}\n"

    def call(self, name):
        """The lines that call the function, and the static values that they give."""
        lines, operands, values = [], [], []
        for i, (argument, shape, element, data) in enumerate(self.arguments):
            static = tensor_type(shape, element)
            stored = data & 15 if element.endswith("i4") else data
            lines.append(f"%{name}_c{i} = qnn.constant {dense(stored)} : {static}")
            cast = f"tensor.cast %{name}_c{i} : {static} to {self.types[argument]}"
            lines.append(f"%{name}_a{i} = {cast}")
            operands.append(f"%{name}_a{i}")
        inputs = ", ".join(self.types[argument[0]] for argument in self.arguments)
        outputs = ", ".join(self.types[result[0]] for result in self.results)
        call = f"call @{name}({', '.join(operands)}) : ({inputs}) -> ({outputs})"
        lines.append(f"%{name}:{len(self.results)} = {call}")
        for i, (result, shape, element) in enumerate(self.results):
            static = tensor_type(shape, element)
            lines.append(
                f"%{name}_r{i} = tensor.cast %{name}#{i} : {self.types[result]} to {static}"
            )
            values.append((f"%{name}_r{i}", shape, element))
        return lines, values


def module(cases):
    """A module whose `main` returns all results of all cases."""
    lines, values = [], []
    for i, case in enumerate(cases):
        more_lines, more_values = case.call(f"case{i}")
        lines += more_lines
        values += more_values
    types = ", ".join(tensor_type(shape, element) for _, shape, element in values)
    lines.append(f"return {', '.join(value[0] for value in values)} : {types}")
    main = f"func.func @main() -> ({types}) {{\n  " + "\n  ".join(lines) + "\n}\n"
    return "".join(case.function(f"case{i}") for i, case in enumerate(cases)) + main


def run(command, text=None):
    done = subprocess.run(
        [str(word) for word in command],
        input=text,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr[:3000]
    return done.stdout


def qnn_opt(text, *passes):
    return run([BIN_DIR / "qnn-opt", *passes], text)


def as_bits(array):
    if array.dtype == np.float32:
        array = np.where(np.isnan(array), np.float32("nan"), array)
    return array.view(f"i{array.itemsize}").ravel().tolist()


def qnn_run(text, folder, engine="reference", inputs=()):
    (folder / "model.mlir").write_text(text)
    command = [BIN_DIR / "qnn-run", folder / "model.mlir", f"--engine={engine}"]
    for i, array in enumerate(inputs):
        np.save(folder / f"input{i}.npy", array)
        command.append(f"--input={folder / f'input{i}.npy'}")
    run([*command, f"--output-dir={folder / engine}"])
    count = len(list((folder / engine).iterdir()))
    return [np.load(folder / engine / f"output{i}.npy") for i in range(count)]


def printer(results):
    """A function that prints what a signless `main` returns."""
    types = [tensor_type(shape, element.lstrip("u")) for _, shape, element in results]
    lines = [f"%r:{len(results)} = call @main() : () -> ({', '.join(types)})"]
    for i, (_, shape, element) in enumerate(results):
        value, narrow, wide = f"%r#{i}", types[i], tensor_type(shape, "i64")
        if element == "f32":
            narrow = tensor_type(shape, "i32")
            lines.append(f"%b{i} = arith.bitcast {value} : {types[i]} to {narrow}")
            value = f"%b{i}"
        if element != "i64":
            lines.append(f"%w{i} = arith.extsi {value} : {narrow} to {wide}")
            value = f"%w{i}"
        lines.append(f"%u{i} = tensor.cast {value} : {wide} to tensor<*xi64>")
        lines.append(f"call @printMemrefI64(%u{i}) : (tensor<*xi64>) -> ()")
    declaration = "func.func private @printMemrefI64(tensor<*xi64>)\n"
    return declaration + "func.func @print() {\n" + "\n".join(lines) + "\nreturn\n}\n"


def run_upstream(lowered, cases):
    """Runs a module of upstream dialects with `mlir-opt` and `mlir-runner` alone."""
    results = [result for case in cases for result in case.results]
    text = lowered.replace("module {", "module {\n" + printer(results), 1)
    text = run([LLVM / "bin" / "mlir-opt", f"--pass-pipeline={TO_LLVM}"], text)
    libraries = [LLVM / "lib" / f"libmlir_{name}_utils.so" for name in ("runner", "c_runner")]
    command = [LLVM / "bin" / "mlir-runner", "-e", "print", "--entry-point-result=void"]
    printed = run([*command, "--shared-libs=" + ",".join(map(str, libraries))], text)
    outputs = []
    for (_, _, element), part in zip(results, printed.split("Unranked Memref")[1:], strict=True):
        numbers = np.array(re.findall(r"-?\d+", part.split("data =")[1]), np.int64)
        signed = numbers.astype(f"i{np.dtype(DTYPES[element]).itemsize}")
        outputs.append(signed.view(DTYPES[element]))
    return outputs


def assert_same_bits(cases, actual, expected):
    owners = [case for case in cases for _ in case.results]
    for case, got, wanted in zip(owners, actual, expected, strict=True):
        assert as_bits(got) == as_bits(wanted), case.function("failing")
