#!/usr/bin/env python3
"""Races compiled models against LiteRT (XNNPACK), ONNX Runtime and OpenVINO.

All contenders share one process, and take turns: a neighbour on the machine then slows them
alike. A ratio is the median, over the rounds, of our time divided by the peer's in that round.
Inputs and expected outputs are inputN.npy and outputN.npy beside the model or in its case0
folder. Without them, inputs are seeded noise and the reference engine gives the outputs.
"""

import argparse
import ctypes
import hashlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

import contenders
import live_bytes
import numpy as np
from contenders import Contender, Tensor
from report import OURS, Entry, Race, format_table

ROOT = Path(__file__).resolve().parent.parent
TURN_SECONDS = 0.01
# Long enough for the previous contender's threads to stop spinning.
THREAD_PAUSE_SECONDS = 0.06


def build_native(folder: Path) -> ctypes.CDLL:
    library = folder / "native.so"
    source = Path(__file__).with_name("native.c")
    compiler = os.environ.get("CC", "cc")
    flags = ["-O2", "-shared", "-fPIC", "-pthread", f"-I{ROOT / 'include'}"]
    subprocess.run([compiler, *flags, str(source), "-o", str(library)], check=True)
    native = ctypes.CDLL(str(library))
    native.measure_peak.restype = ctypes.c_double
    native.create_threads.restype = ctypes.c_void_p
    native.create_profiler.restype = ctypes.c_void_p
    return native


def processor_name() -> str:
    info = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    name = info.get("model name", "unknown")
    return f"{name}, family {info.get('cpu family', '?')} model {info.get('model', '?')}"


def numbered(folder: Path, stem: str) -> list[Path]:
    return sorted(folder.glob(f"{stem}[0-9]*.npy"), key=lambda path: int(path.stem[len(stem) :]))


def stored(model: Path, stem: str) -> list[Tensor]:
    paths = numbered(model.parent, stem) or numbered(model.parent / "case0", stem)
    return [np.ascontiguousarray(np.load(path)) for path in paths]


def noise(header: str) -> list[Tensor]:
    generator = np.random.default_rng(0)
    return [
        np.asarray(generator.integers(0, 128, tensor.shape), tensor.dtype)
        for tensor in contenders.declared_tensors(header, "INPUT")
    ]


def run_reference(tools: Path, model: Path, inputs: list[Tensor], cache: Path) -> list[Tensor]:
    """The interpreter takes a minute on a large model, so its outputs are kept."""
    digest = hashlib.sha256(model.read_bytes() + b"".join(tensor.tobytes() for tensor in inputs))
    folder = cache / digest.hexdigest()[:16]
    if not numbered(folder, "output"):
        folder.mkdir(parents=True, exist_ok=True)
        command = [str(tools / "qnn-run"), str(model), f"--output-dir={folder}"]
        for i, tensor in enumerate(inputs):
            np.save(folder / f"input{i}.npy", tensor)
            command.append(f"--input={folder / f'input{i}.npy'}")
        subprocess.run([*command, "--engine=reference"], check=True)
    return [np.load(path) for path in numbered(folder, "output")]


def time_turn(contender: Contender, pause: float) -> float:
    """The median time of one run, once the caches are warm again."""
    time.sleep(pause)
    contender.run()
    times: list[float] = []
    end = time.perf_counter() + TURN_SECONDS
    while not times or time.perf_counter() < end:
        start = time.perf_counter()
        contender.run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def take_turns(field: list[Contender], rounds: int, pause: float) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {contender.name: [] for contender in field}
    for _ in range(rounds):
        for contender in field:
            times[contender.name].append(time_turn(contender, pause))
    return times


def paired_ratio(ours: list[float], theirs: list[float]) -> float:
    return statistics.median(a / b for a, b in zip(ours, theirs, strict=True))


def is_equal(contender: Contender, expected: list[Tensor]) -> bool:
    """Peers may give their outputs in another order or shape."""
    contender.run()
    outputs = contender.outputs()
    return all(any(np.array_equal(a.ravel(), b.ravel()) for b in outputs) for a in expected)


def race_model(model: Path, args: argparse.Namespace, pool: int | None, folder: Path) -> Entry:
    inputs = stored(model, "input")
    command = [str(args.bin / "qnn-compile"), str(model), f"--target={args.target}"]
    command += [f"--max-threads={args.threads}", *args.option]
    if model.suffix == ".onnx":
        command += [f"--input-shape={'x'.join(map(str, tensor.shape))}" for tensor in inputs]
    seconds, header = contenders.compile_model(command, folder)
    expected = stored(model, "output") if inputs else []
    inputs = inputs or noise(header)
    if not expected and not args.no_check:
        expected = run_reference(args.bin, model, inputs, args.cache or folder)

    ours, arena_bytes = contenders.load_compiled(OURS, folder, inputs, pool)
    field = [ours]
    for name in args.peers:
        peer, formats = contenders.PEERS[name]
        if model.suffix in formats:
            try:
                field.append(peer(model, inputs, args.threads))
            except RuntimeError as error:
                print(
                    f"{name} refuses {model}: {str(error).strip()[:200]}",
                    file=sys.stderr,
                )
    exact = {contender.name: is_equal(contender, expected) for contender in field if expected}

    alone = [contenders.load_compiled("alone", folder, inputs, None)[0]] if pool else []
    times = take_turns(field + alone, args.rounds, THREAD_PAUSE_SECONDS if pool else 0)
    to_one_thread = paired_ratio(times[OURS], times.pop("alone")) if pool else None
    ratios = {peer.name: paired_ratio(times[OURS], times[peer.name]) for peer in field[1:]}
    macs = re.search(r"MODEL_MULTIPLY_ACCUMULATES (\d+)", header)
    return Entry(
        name=model.parent.name if model.stem == "model" else model.stem,
        seconds={name: statistics.median(values) for name, values in times.items()},
        ratios=ratios,
        to_one_thread=to_one_thread,
        exact=exact,
        macs=int(macs[1]) if macs else 0,
        compile_seconds=seconds,
        arena_bytes=arena_bytes,
        live_bytes=live_bytes.of_model(model, inputs),
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", nargs="+", type=Path, help=".tflite or .onnx files")
    parser.add_argument("--bin", type=Path, default=ROOT / "build" / "bin", help="the tools")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--avx2", action="store_true", help="hide newer instructions from all")
    parser.add_argument("--peers", type=lambda text: text.split(","), default=contenders.PEERS)
    parser.add_argument("--option", action="append", default=[], help="for qnn-compile")
    parser.add_argument("--no-check", action="store_true", help="skip the reference engine")
    parser.add_argument("--cache", type=Path, help="keep the reference engine's outputs here")
    parser.add_argument("--json", type=Path, help="also write the results here")
    args = parser.parse_args()
    if unknown := set(args.peers) - set(contenders.PEERS):
        parser.error(f"unknown peers {sorted(unknown)}; choose from {list(contenders.PEERS)}")
    args.target = "x86-64-avx2" if args.avx2 else "host"
    return args


def main() -> None:
    args = parse_arguments()
    with tempfile.TemporaryDirectory() as temporary:
        native = build_native(Path(temporary))
        if args.avx2 and native.limit_to_avx2() != 0:
            sys.exit("--avx2 needs Linux on an x86-64 processor with CPUID faulting")
        pool = native.create_threads(args.threads) if args.threads > 1 else None
        peak = max(native.measure_peak() for _ in range(20)) * args.threads
        race = Race(processor_name(), args.target, args.threads, peak, [])
        for i, model in enumerate(args.models):
            print(f"racing {model}", file=sys.stderr)
            folder = Path(temporary) / str(i)
            folder.mkdir()
            race.entries.append(race_model(model, args, pool, folder))
    print(format_table(race))
    if args.json:
        args.json.write_text(json.dumps(asdict(race), indent=1))


if __name__ == "__main__":
    main()
