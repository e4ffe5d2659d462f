#!/usr/bin/env python3
"""Counts what single layers and whole models execute on AArch64 and Hexagon, under qemu.

The counts are exact and repeatable: instructions on AArch64, packets on Hexagon. They are not
times, since qemu models no stalls and no caches. Every counted run must give the reference
engine's bits.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

BIN_DIR = Path(os.environ.get("QNN_BIN_DIR", Path(__file__).parents[1] / "build" / "bin"))
TARGETS = ("aarch64", "aarch64-dotprod", "aarch64-i8mm", "hexagon-v66")
# Each framework's usual activations: their type and zero point.
ACTIVATIONS = {"tflite": ("i8", -5), "onnx": ("ui8", 123)}
# What --check asks of convolutions, in multiply-accumulates for each instruction or packet.
LEAST_CONVOLUTION_RATE = {"aarch64-dotprod": 9, "aarch64-i8mm": 12, "hexagon-v66": 64}
# And of a table, in instructions or packets for 128 bytes.
MOST_TABLE_COST = {"hexagon-v66": 16}


@dataclass(frozen=True)
class Layer:
    name: str
    kind: str
    text: str
    # Multiply-accumulates, or the bytes of the result if there are none.
    work: int

    @property
    def multiplies(self) -> bool:
        return self.kind in ("convolution", "depthwise")

    def rate(self, count: int) -> float:
        return self.work / count if self.multiplies else count / (self.work / 128)


@dataclass(frozen=True)
class Counts:
    total: int
    # A model copies its input to the arena, which a layer within a model need not.
    without_copies: int


def constant(name: str, values: np.typing.ArrayLike, element: str) -> str:
    array = np.asarray(values).astype({"i8": "i1", "i32": "<i4", "f32": "<f4"}[element])
    shape = "".join(f"{size}x" for size in array.shape)
    data = array.tobytes().hex()
    return f'%{name} = qnn.constant dense<"0x{data}"> : tensor<{shape}{element}>'


def function(image: str, inputs: Sequence[str], lines: Sequence[str]) -> str:
    arguments = ", ".join(f"%{name}: {image}" for name in inputs)
    body = "\n  ".join([*lines, f"return %y : {image}"])
    return f"func.func @main({arguments}) -> {image} {{\n  {body}\n}}\n"


def convolution(convention: str, taps: int, size: int, channels: int, groups: int = 1) -> Layer:
    """With a bias, and a requantization by channel that spreads the results over their range."""
    random = np.random.default_rng(0)
    element, zero_point = ACTIVATIONS[convention]
    image, sums = (f"tensor<1x{size}x{size}x{channels}x{name}>" for name in (element, "i32"))
    shape = (channels, taps, taps, channels // groups)
    length = taps * taps * channels // groups
    padding = ", ".join([str(taps // 2)] * 4)
    lines = [
        constant("w", random.integers(-127, 128, shape), "i8"),
        constant("b", random.integers(-2000, 2000, channels), "i32"),
        constant("sw", random.uniform(0.5, 1, channels) / (100 * length**0.5), "f32"),
        constant("s", 0.05, "f32"),
        constant("z", zero_point, "i32"),
        f"%0 = qnn.conv2d %x, %w input_zero_point(%z) "
        f"{{padding = array<i64: {padding}>, groups = {groups}}} "
        f": {image}, tensor<{'x'.join(map(str, shape))}xi8> -> {sums}",
        f"%1 = qnn.bias_add %0, %b : {sums}, tensor<{channels}xi32>",
        f"%y = qnn.requantize %1 from(%s, %z0) weight_scale(%sw : tensor<{channels}xf32>) "
        f"to(%s, %z) {convention} : {sums} -> {image}",
    ]
    kind = "convolution" if groups == 1 else "depthwise"
    return Layer(
        f"{taps}x{taps} {kind}, {size}x{size}x{channels}, {convention}",
        kind,
        function(image, ["x"], [constant("z0", 0, "i32"), *lines]),
        size * size * channels * length,
    )


def table(size: int) -> Layer:
    image = f"tensor<{size}xi8>"
    lines = [
        constant("t", np.random.default_rng(0).permutation(256), "i8"),
        f"%y = qnn.lookup %x, %t : {image}, tensor<256xi8> -> {image}",
    ]
    return Layer(f"table, {size} bytes", "table", function(image, ["x"], lines), size)


def binary(op: str, convention: str, size: int) -> Layer:
    element, zero_point = ACTIVATIONS[convention]
    image = f"tensor<{size}x{element}>"
    lines = [
        constant("sa", 0.031, "f32"),
        constant("sb", 0.047, "f32"),
        constant("s", 0.059, "f32"),
        constant("z", zero_point, "i32"),
        f"%y = qnn.{op} %a from(%sa, %z), %b from(%sb, %z) to(%s, %z) {convention} "
        f": {image}, {image} -> {image}",
    ]
    return Layer(f"{op}, {size} bytes, {convention}", op, function(image, "ab", lines), size)


def average_pool(convention: str, size: int, channels: int) -> Layer:
    element, zero_point = ACTIVATIONS[convention]
    image = f"tensor<1x{size}x{size}x{channels}x{element}>"
    lines = [
        constant("s", 0.05, "f32"),
        constant("z", zero_point, "i32"),
        f"%y = qnn.avg_pool %x from(%s, %z) to(%s, %z) {convention} "
        "{window = array<i64: 3, 3>, padding = array<i64: 1, 1, 1, 1>} "
        f": {image} -> {image}",
    ]
    name = f"3x3 average pool, {size}x{size}x{channels}, {convention}"
    return Layer(name, "pool", function(image, ["x"], lines), size * size * channels)


def make_layers() -> Iterator[Layer]:
    for convention in ACTIVATIONS:
        for taps, size, channels in (
            (1, 28, 128),
            (1, 14, 512),
            (3, 14, 128),
            (3, 7, 256),
        ):
            yield convolution(convention, taps, size, channels)
        yield convolution(convention, 3, 28, 128, groups=128)
        yield binary("add", convention, 65536)
        yield binary("mul", convention, 65536)
        yield average_pool(convention, 28, 128)
    yield table(65536)


def run(model: Path, *options: str) -> tuple[str, list[bytes]]:
    """What qnn-run prints, and its outputs."""
    with tempfile.TemporaryDirectory() as folder:
        command = [str(BIN_DIR / "qnn-run"), str(model), "--sample-inputs", *options]
        process = subprocess.run(
            [*command, f"--output-dir={folder}"],
            check=False,
            stdout=subprocess.PIPE,
            text=True,
        )
        if process.returncode != 0:
            sys.exit(f"failed: {' '.join(command)}")
        return process.stdout, [path.read_bytes() for path in sorted(Path(folder).iterdir())]


def count(model: Path, targets: Sequence[str], engine: str = "tuned") -> Iterator[Counts]:
    _, expected = run(model, "--engine=reference")
    for target in targets:
        profile, outputs = run(model, "--profile", f"--target={target}", f"--engine={engine}")
        if outputs != expected:
            sys.exit(f"{model}: {target} differs from the reference engine")
        rows = re.findall(r"^ *\d+ +(\d+) (.*)", profile, re.MULTILINE)
        yield Counts(
            sum(int(executed) for executed, _ in rows),
            sum(int(executed) for executed, kernel in rows if "memref.copy" not in kernel),
        )


def print_row(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(title: str, targets: Sequence[str]) -> None:
    print()
    print_row([title, *(f"`{target}`" for target in targets)])
    print_row(["---", *["---:"] * len(targets)])


def misses_goal(layer: Layer, target: str, rate: float) -> bool:
    if layer.kind == "convolution":
        return rate < LEAST_CONVOLUTION_RATE.get(target, 0)
    return layer.kind == "table" and rate > MOST_TABLE_COST.get(target, rate)


def count_layers(layers: Sequence[Layer], targets: Sequence[str]) -> Iterator[str]:
    """Prints a row for each layer, and yields the goals that are missed."""
    for layer in layers:
        with tempfile.TemporaryDirectory() as folder:
            model = Path(folder) / "layer.mlir"
            model.write_text(layer.text)
            rates = [layer.rate(counts.without_copies) for counts in count(model, targets)]
        print_row([layer.name, *(f"{rate:.1f}" for rate in rates)])
        for target, rate in zip(targets, rates, strict=True):
            if misses_goal(layer, target, rate):
                yield f"{layer.name} on {target}: {rate:.1f}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="count these instead of the layers")
    parser.add_argument("--target", action="append", help=f"default: {', '.join(TARGETS)}")
    parser.add_argument("--engine", action="append", choices=("tuned", "linalg"), help="for models")
    parser.add_argument("--only", default="", metavar="REGEX", help="the layers to count")
    parser.add_argument("--check", action="store_true", help="fail if a layer misses its goal")
    args = parser.parse_args()
    targets = args.target or TARGETS

    if args.models:
        print_heading("Millions of instructions or packets", targets)
        for model in args.models:
            for engine in args.engine or ["tuned"]:
                totals = [f"{counts.total / 1e6:.2f}" for counts in count(model, targets, engine)]
                name = model.parent.name if model.stem == "model" else model.stem
                print_row([f"`{name}`, {engine}", *totals])
        return 0

    layers = [layer for layer in make_layers() if re.search(args.only, layer.name)]
    if not layers:
        parser.error(f"no layer matches '{args.only}'")
    misses: list[str] = []
    for title, multiplies in (
        ("Multiply-accumulates for each instruction or packet", True),
        ("Instructions or packets for 128 bytes", False),
    ):
        if group := [layer for layer in layers if layer.multiplies == multiplies]:
            print_heading(title, targets)
            misses += count_layers(group, targets)
    if args.check and misses:
        print("goals missed:", *misses, sep="\n  ", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
