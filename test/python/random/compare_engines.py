"""Checks that all engines give the interpreter's bits on seeded random graphs.

A case depends only on its seed, so `--seed N --count 1 --keep DIR` reproduces one.
"""

import argparse
import copy
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from case_builder import Array, Case, Tensor, list_inputs, write_function
from graphs import FAMILIES, generate
from open_sizes import RUNS

BIN_DIR = Path(os.environ.get("QNN_BIN_DIR", Path(__file__).parents[3] / "build" / "bin"))
ENGINES = ("reference", "linalg", "tuned")
ORACLE = ("--engine=reference", "--as-written")
SSA_NAME = re.compile(r"%s\d+_\d+")


class RunError(Exception):
    pass


def save(cases: Sequence[Case], folder: Path, run: int = 0, is_fixed: bool = False) -> list[str]:
    """Writes the model and the inputs of `run`, and gives the arguments that name them."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.mlir").write_text(write_function(cases, run if is_fixed else None))
    arguments = [str(folder / "model.mlir")]
    for index, data in enumerate(list_inputs(cases, run)):
        np.save(folder / f"input{index}.npy", data)
        arguments.append(f"--input={folder / f'input{index}.npy'}")
    return arguments


def run_once(cases: Sequence[Case], options: Sequence[str], run: int) -> list[Array]:
    """The oracle sees only fixed sizes."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [
            str(BIN_DIR / "qnn-run"),
            *save(cases, folder, run, is_fixed=options == ORACLE),
            f"--output-dir={folder}",
            *options,
        ]
        process = subprocess.run(
            command, check=False, capture_output=True, text=True, errors="replace"
        )
        if process.returncode != 0:
            lines = process.stderr.splitlines()
            lines = [line for line in lines if "error" in line][:1] or lines[:3]
            raise RunError(
                f"exit status {process.returncode}: " + "\n".join(line[:300] for line in lines)
            )
        count = sum(len(case.outputs) for case in cases)
        return [np.load(folder / f"output{index}.npy") for index in range(count)]


def list_runs(case: Case) -> range:
    return RUNS if case.has_ranges else RUNS[:1]


def run(cases: Sequence[Case], options: Sequence[str]) -> list[Array]:
    """The first output of each run, then the second, and so on."""
    runs = [run_once(cases, options, run) for run in list_runs(cases[0])]
    return [array for arrays in zip(*runs, strict=True) for array in arrays]


def describe_difference(expected: Array, actual: Array) -> str | None:
    """Compares bits, but for the sign and payload of a NaN."""
    if (expected.shape, expected.dtype) != (actual.shape, actual.dtype):
        return f"got {actual.dtype}{actual.shape}, expected {expected.dtype}{expected.shape}"
    differs = (expected != actual) | (np.signbit(expected) != np.signbit(actual))
    wrong = np.argwhere(differs & ~(np.isnan(expected) & np.isnan(actual)))
    if len(wrong) == 0:
        return None
    at = tuple(wrong[0].tolist())
    return (
        f"{len(wrong)} of {expected.size} differ; at {at} got {actual[at]}, expected {expected[at]}"
    )


def find_faults(
    cases: Sequence[Case], options: Sequence[str], expected: list[Array] | None = None
) -> Iterator[tuple[Case, str]]:
    """The cases on which `options` differs from the oracle. A batch that fails is halved."""
    try:
        pairs = zip(expected or run(cases, ORACLE), run(cases, options), strict=True)
    except RunError as error:
        half = len(cases) // 2
        faults = [
            f for part in (cases[:half], cases[half:]) if half for f in find_faults(part, options)
        ]
        yield from faults or [(cases[0], f"in a batch of {len(cases)}, {error}")]
        return
    for case in cases:
        differences = [
            describe_difference(*next(pairs)) for _ in case.outputs for _ in list_runs(case)
        ]
        if any(differences):
            yield case, next(filter(None, differences))


def keep_only(case: Case, output: Tensor) -> Case:
    """The part of `case` that computes `output`."""
    needed = set(SSA_NAME.findall(output.name))
    part = copy.copy(case)
    part.outputs, part.lines = [output], []
    for line in reversed(case.lines):
        names = SSA_NAME.findall(line)
        if names[0] in needed:
            needed.update(names)
            part.lines.insert(0, line)
    part.inputs = [(tensor, data) for tensor, data in case.inputs if tensor.name in needed]
    return part


def shrink(case: Case, options: Sequence[str], fault: str) -> tuple[Case, str]:
    """Cuts a faulty case off after the first op that goes wrong."""
    for result in case.results:
        for part, part_fault in find_faults([keep_only(case, result)], options):
            return part, part_fault
    return case, fault


def compare(
    seeds: range,
    configurations: Sequence[Sequence[str]],
    batch: int = 50,
    keep: Path | None = None,
    family: str | None = None,
    has_ranges: bool = False,
) -> Iterator[str]:
    """Gives a report of each fault."""
    for start in range(0, len(seeds), batch):
        cases = [generate(seed, family, has_ranges) for seed in seeds[start : start + batch]]
        try:
            expected = run(cases, ORACLE)
        except RunError:
            expected = None  # find_faults will name the case.
        for options in configurations:
            for case, fault in find_faults(cases, options, expected):
                part, part_fault = shrink(case, options, fault)
                if keep:
                    for index in list_runs(part):
                        save([part], keep / str(case.seed) / str(index), index)
                text = re.sub(r"dense<([^>]{48})[^>]+>", r"dense<\1...>", write_function([part]))
                yield f"seed {case.seed}, {' '.join(options)}: {part_fault}\n{text}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first case's seed")
    parser.add_argument("--count", type=int, default=200, help="the number of cases")
    parser.add_argument("--batch", type=int, default=50, help="cases in one function")
    parser.add_argument("--engine", action="append", choices=ENGINES, help="default: all")
    parser.add_argument("--target", action="append", help="default: host")
    parser.add_argument("--family", choices=[f.__name__ for f in FAMILIES], help="only these")
    parser.add_argument("--ranges", action="store_true", help="leave sizes open until run time")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--option", action="append", default=[], help="for qnn-run")
    parser.add_argument("--max-faults", type=int, default=10, help="stop after this many")
    parser.add_argument("--keep", type=Path, help="save each faulty case in a folder under this")
    arguments = parser.parse_args()

    engines = arguments.engine or ENGINES
    configurations = [["--engine=reference"]] if "reference" in engines else []
    configurations += [
        [
            f"--engine={engine}",
            f"--target={target}",
            f"--threads={arguments.threads}",
            *arguments.option,
        ]
        for engine in engines
        if engine != "reference"
        for target in arguments.target or ["host"]
    ]
    seeds = range(arguments.seed, arguments.seed + arguments.count)
    faults = 0
    kinds = {"family": arguments.family, "has_ranges": arguments.ranges}
    for report in compare(seeds, configurations, arguments.batch, arguments.keep, **kinds):
        print(report, flush=True)
        faults += 1
        if faults == arguments.max_faults:
            print(f"stopped after {faults} faults")
            return 1
    print(f"{len(seeds)} cases, {len(configurations)} configurations, {faults} faults")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
