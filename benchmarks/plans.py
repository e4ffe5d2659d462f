#!/usr/bin/env python3
"""Checks the cost model: how much slower is the chosen plan than the best that can be forced?

Seeded convolutions are compiled in groups, once as usual and once for every tile, dot and patch.
A group's objects then take turns in one process, and each layer counts with its best time.
"""

import argparse
import ctypes
import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import contenders
import numpy as np
from count import BIN_DIR, constant
from race import build_native, noise, processor_name
from report import fill_section

GROUP = 20
ROUNDS = 20
USUAL = "usual"
SIDES = (5, 7, 8, 10, 13, 14, 16, 19, 20, 28, 32, 38, 40, 56, 64, 75, 80, 112, 128)
CHANNELS = [8, 12, 16, 24, 32, 40, 48, 64, 72, 80, 96, 112, 128, 144, 160, 192, 255, 256, 320]
CHANNELS += [384, 480, 512, 576, 768, 960, 1024, 1280, 2048]
AVX2_DOTS = ("vpmaddwd", "vpmaddubsw", "vpmaddubsw+vpaddw")
LEAST_MACS, MOST_MACS = 500_000, 120_000_000


@dataclass(frozen=True)
class Layer:
    side: int
    inputs: int
    outputs: int
    taps: int
    stride: int
    convention: str

    @property
    def result_side(self) -> int:
        return -(-self.side // self.stride)

    @property
    def macs(self) -> int:
        return (self.result_side * self.taps) ** 2 * self.inputs * self.outputs

    @property
    def has_patches(self) -> bool:
        return (self.taps, self.stride) == (3, 1)

    def __str__(self) -> str:
        window = f"{self.taps}x{self.taps}/{self.stride}"
        return (
            f"{window}, {self.side}x{self.side}x{self.inputs} to {self.outputs}, {self.convention}"
        )


def draw_layers(count: int, seed: int) -> list[Layer]:
    random = np.random.default_rng(seed)
    windows = [(1, 1)] * 10 + [(3, 1)] * 4 + [(3, 2)] * 3 + [(1, 2), (5, 1), (7, 2)]
    layers: set[Layer] = set()
    while len(layers) < count:
        taps, stride = windows[random.integers(len(windows))]
        inputs = 3 if taps > 1 and random.random() < 0.05 else int(random.choice(CHANNELS))
        sizes = int(random.choice(SIDES)), inputs, int(random.choice(CHANNELS))
        layer = Layer(*sizes, taps, stride, str(random.choice(["tflite", "onnx"])))
        if LEAST_MACS <= layer.macs <= MOST_MACS:
            layers.add(layer)
    return sorted(layers, key=lambda layer: (layer.has_patches, str(layer)[::-1]))


def write_model(layers: Sequence[Layer]) -> str:
    """Each layer has an input and an output of its own. A last one marks their end."""
    random = np.random.default_rng(0)
    arguments, results = [], []
    lines = [constant("zero", 0, "i32"), constant("scale", 0.05, "f32")]
    for i, layer in enumerate([*layers, Layer(4, 16, 16, 1, 1, "tflite")]):
        element, zero_point = ("i8", -128) if layer.convention == "tflite" else ("ui8", 123)
        image = f"tensor<1x{layer.side}x{layer.side}x{layer.inputs}x{element}>"
        result = f"tensor<1x{layer.result_side}x{layer.result_side}x{layer.outputs}x{{}}>"
        sums, result = result.format("i32"), result.format(element)
        shape = (layer.outputs, layer.taps, layer.taps, layer.inputs)
        scales = random.uniform(0.5, 1, layer.outputs) / (30 * np.prod(shape[1:]) ** 0.5)
        lines += [
            constant(f"w{i}", random.normal(0, 36, shape).clip(-127, 127), "i8"),
            constant(f"s{i}", scales, "f32"),
            constant(f"z{i}", zero_point, "i32"),
            f"%a{i} = qnn.conv2d %x{i}, %w{i} input_zero_point(%z{i}) "
            f"{{padding = array<i64: {', '.join([str(layer.taps // 2)] * 4)}>, "
            f"strides = array<i64: {layer.stride}, {layer.stride}>}} "
            f": {image}, tensor<{'x'.join(map(str, shape))}xi8> -> {sums}",
            f"%y{i} = qnn.requantize %a{i} from(%scale, %zero) "
            f"weight_scale(%s{i} : tensor<{layer.outputs}xf32>) to(%scale, %z{i}) "
            f"{layer.convention} : {sums} -> {result}",
        ]
        arguments.append(f"%x{i}: {image}")
        results.append(result)
    types = ", ".join(results)
    lines.append(f"return {', '.join(f'%y{i}' for i in range(len(results)))} : {types}")
    return "\n".join([f"func.func @main({', '.join(arguments)}) -> ({types}) {{", *lines, "}"])


def list_plans(has_patches: bool, dots: Sequence[str], lanes: int) -> Iterator[str]:
    registers = 32 if lanes == 16 else 16
    for vectors in range(1, 9):
        for rows in range(1, min(16, (registers - 1) // vectors - 1) + 1):
            # Fewer sums than these only wait for each other.
            if rows * vectors >= registers // 4:
                tile = f"tile={rows}x{vectors * lanes}"
                yield from (f"matrix:{tile}:dot={dot}" for dot in dots)
                yield from (f"winograd:{tile}:patch={size}" for size in (2, 4) if has_patches)


def compile_plan(model: Path, plan: str, target: str) -> tuple[Path, list[str]]:
    """Gives the object's folder, and what each layer got."""
    folder = model.parent / plan
    summary = folder / "summary.txt"
    if plan == USUAL or not summary.exists():
        folder.mkdir(exist_ok=True)
        command = [str(BIN_DIR / "qnn-compile"), str(model), f"--target={target}"]
        command += ["--max-threads=1", "--profile", "--summary", "--name=model"]
        command += ["-o", str(folder / "model.so")]
        command += [] if plan == USUAL else [f"--force-kernel={plan}"]
        summary.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
    found = re.findall(r"  (matrix|winograd) \S+ (.*)", summary.read_text())
    return folder, [" ".join(parts) for parts in found[:-1]]


def allocate(size: int) -> contenders.Tensor:
    memory = np.zeros(size + contenders.ARENA_ALIGNMENT, np.uint8)
    return memory[-memory.ctypes.data % contenders.ARENA_ALIGNMENT :]


def time_layers(folders: Sequence[Path], count: int, native: ctypes.CDLL) -> contenders.Tensor:
    """Gives [plan][layer]. All plans use the same buffers, so that none is luckier in them."""
    header = (folders[0] / "model.h").read_text()
    libraries = [ctypes.CDLL(str(folder / "model.so")) for folder in folders]
    arena = allocate(max(library.model_arena_size() for library in libraries))
    outputs = [allocate(y.nbytes) for y in contenders.declared_tensors(header, "OUTPUT")]
    starts = np.zeros(2 * count + 2)
    arguments = [
        arena.ctypes.data_as(ctypes.c_void_p),
        contenders.pointers(noise(header)),
        contenders.pointers(outputs),
        ctypes.c_void_p(native.create_profiler(starts.ctypes.data_as(ctypes.c_void_p))),
    ]
    best = np.full((len(libraries), count), np.inf)
    for _ in range(ROUNDS):
        for times, library in zip(best, libraries, strict=True):
            for _ in range(3):
                library.model_run(*arguments)
                # A copy of its input comes before each layer.
                np.minimum(times, np.diff(starts)[1::2], out=times)
    return best


def measure(
    layers: Sequence[Layer], args: argparse.Namespace, folder: Path, native: ctypes.CDLL
) -> Iterator[tuple[str, dict[str, float]]]:
    """For each layer, the chosen plan and the seconds of every plan."""
    folder.mkdir(parents=True, exist_ok=True)
    model = folder / "model.mlir"
    model.write_text(write_model(layers))
    has_patches = any(layer.has_patches for layer in layers)
    plans = [USUAL, *list_plans(has_patches, args.dots, args.lanes)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        built = list(pool.map(lambda plan: compile_plan(model, plan, args.target), plans))
    seconds = time_layers([path for path, _ in built], len(layers), native)
    for i, chosen in enumerate(built[0][1]):
        # A plan counts with its first time, so that one which many fall back on gains nothing.
        times: dict[str, float] = {}
        for (_, kernels), row in zip(built, seconds, strict=True):
            times.setdefault(kernels[i], float(row[i]))
        yield chosen, times


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layers", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--avx2", action="store_true", help="even if there is AVX-512 VNNI")
    parser.add_argument("--keep", type=Path, help="keep the forced objects here, and reuse them")
    parser.add_argument("--json", type=Path, help="also write every time here")
    parser.add_argument("--write", action="store_true", help="update docs/performance.md")
    args = parser.parse_args()
    if args.avx2 or "avx512_vnni" not in Path("/proc/cpuinfo").read_text().split():
        args.target, args.lanes, args.dots = "x86-64-avx2", 8, AVX2_DOTS
    else:
        args.target, args.lanes, args.dots = "host", 16, ("vpdpbusd",)
    return args


def main() -> None:
    args = parse_arguments()
    layers = draw_layers(args.layers, args.seed)
    results = []
    with tempfile.TemporaryDirectory() as temporary:
        native = build_native(Path(temporary))
        for first in range(0, len(layers), GROUP):
            folder = (args.keep or Path(temporary)) / str(first)
            results += list(measure(layers[first : first + GROUP], args, folder, native))
            if not args.keep:
                shutil.rmtree(folder)

    losses = [times[chosen] / min(times.values()) - 1 for chosen, times in results]
    ranked = sorted(zip(losses, map(str, layers), results, strict=True), key=lambda row: -row[0])
    for loss, layer, (chosen, times) in ranked[:10]:
        print(f"{loss:4.0%}  {layer}: {chosen}, not {min(times, key=times.__getitem__)}")
    text = (
        f"Target `{args.target}`, on {processor_name()}. Over {len(layers)} layers of seed "
        f"{args.seed}, the chosen plan takes **{statistics.mean(losses):.1%}** longer than the "
        f"best on average, and **{max(losses):.0%}** at worst."
    )
    print(text)
    if args.json:
        args.json.write_text(json.dumps(dict(zip(map(str, layers), results, strict=True))))
    if args.write:
        fill_section("plans", text)


if __name__ == "__main__":
    main()
