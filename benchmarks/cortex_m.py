#!/usr/bin/env python3
"""Gives what models execute on emulated Cortex-M boards, and the memory that they take.

The last column is llvm-mca's estimate of the cycles for each instruction, from the best to the
worst of the innermost loops that multiply. Every counted run must give the reference engine's bits.
"""

import argparse
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from count import BIN_DIR, count, print_row

TRIPLES = {"cortex-m4": "thumbv7em-none-eabihf", "cortex-m55": "thumbv8.1m.main-none-eabihf"}
MEMORY = ("flash", "weights", "arena", "stack")
# A label, and no other before the branch back to it.
INNERMOST_LOOP = re.compile(r"^(\.LBB\w+):\n((?:\t.*\n)*?)\t.*\s\1$", re.MULTILINE)


def capture(*command: str | Path, text: str = "") -> str:
    return subprocess.run(command, input=text, check=True, stdout=subprocess.PIPE, text=True).stdout


def estimate_loops(assembly: str, target: str) -> Iterator[float]:
    mca = shutil.which("llvm-mca-22") or "llvm-mca"
    assembly = re.sub(r"\s*@.*", "", assembly)
    for _, body in INNERMOST_LOOP.findall(assembly):
        if re.search(r"smla[db]|vmlav|vmul\.i32", body):
            report = capture(mca, f"-mtriple={TRIPLES[target]}", f"-mcpu={target}", text=body)
            totals = dict(re.findall(r"(Instructions|Total Cycles): +(\d+)", report))
            yield int(totals["Total Cycles"]) / int(totals["Instructions"])


def describe(model: Path, target: str) -> list[str]:
    command = (BIN_DIR / "qnn-compile", model, f"--target={target}")
    sizes = dict(re.findall(r"(\w+) ([\d,]+) bytes", capture(*command, "--summary")))
    rates = list(estimate_loops(capture(*command, "--name=m", "--emit=asm", "-o", "-"), target))
    [counts] = count(model, [target])
    return [
        f"{counts.total:,}",
        f"{model.stat().st_size:,}",
        *(sizes[part] for part in MEMORY),
        f"{min(rates):.2f} to {max(rates):.2f}" if rates else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    models = parser.parse_args().models
    for target in TRIPLES:
        columns = ["Instructions", "File", *map(str.capitalize, MEMORY), "Cycles each"]
        print()
        print_row([f"`{target}`", *columns])
        print_row(["---", *["---:"] * len(columns)])
        for model in models:
            name = model.parent.name if model.stem == "model" else model.stem
            print_row([f"`{name}`", *describe(model, target)])


if __name__ == "__main__":
    main()
