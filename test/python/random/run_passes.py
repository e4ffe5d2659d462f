"""Drives seeded random graphs through every pass, in orders that no pipeline has.

A pass may refuse what it is given, with an error. It may not crash, hang or leave invalid IR.
Each round also compiles its graphs for one target, and compares them with the interpreter.
"""

import argparse
import itertools
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from case_builder import write_function
from compare_engines import BIN_DIR, compare
from graphs import generate

CASES_PER_ROUND = 8
STAGES = [f"qnn-{name}-pipeline" for name in ("graph", "math", "lowering", "arena", "llvm")]
TARGETS = ["host", "x86-64", "aarch64", "aarch64-dotprod", "aarch64-i8mm", "hexagon-v66"]
CONFIGURATIONS = [*(f"--target={name}" for name in TARGETS), "--engine=linalg", "--offload=ethos-n"]


def list_passes() -> list[str]:
    reference = (Path(__file__).parents[3] / "docs/passes.md").read_text()
    return re.findall(r"^## `([\w-]+)`", reference, re.MULTILINE)


def run_opt(text: str, options: Sequence[str]) -> subprocess.CompletedProcess[str]:
    command = [str(BIN_DIR / "qnn-opt"), *(f"--{option}" for option in options)]
    return subprocess.run(
        command, input=text, capture_output=True, text=True, errors="replace", timeout=300
    )


def find_fault(text: str, passes: Sequence[str]) -> str | None:
    result = run_opt(text, passes)
    if result.returncode == 0:
        return None
    if result.returncode != 1 or "error: " not in result.stderr:
        return f"exit status {result.returncode}: {result.stderr[:1500]}"
    # A refusal comes from the pass, so it does not need the verifier.
    if run_opt(text, [*passes, "verify-each=false"]).returncode != 1:
        return f"invalid IR: {result.stderr[:600]}"
    return None


def drive(seed: int, passes: Sequence[str]) -> Iterator[str]:
    """Runs each of `passes` after some stages and another pass. Gives a report of each fault."""
    rng = random.Random(seed)
    first = seed * CASES_PER_ROUND
    text = write_function([generate(case) for case in range(first, first + CASES_PER_ROUND)])
    texts = [text]
    for stage in STAGES:
        result = run_opt(texts[-1], [stage])
        if result.returncode != 0:
            yield f"round {seed}, {stage}: {result.stderr[:1500]}"
            return
        texts.append(result.stdout)
    for name in passes:
        done = rng.randrange(len(texts))
        order = [*rng.sample(list_passes(), rng.randrange(2)), name]
        if fault := find_fault(texts[done], order):
            yield f"round {seed}, {' '.join(STAGES[:done] + order)}: {fault}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first round's seed")
    parser.add_argument("--minutes", type=float, default=1, help="start no round after this")
    arguments = parser.parse_args()
    end = time.monotonic() + 60 * arguments.minutes
    faults = 0
    for rounds, seed in enumerate(itertools.count(arguments.seed), start=1):
        cases = range(seed * CASES_PER_ROUND, (seed + 1) * CASES_PER_ROUND)
        option = CONFIGURATIONS[seed % len(CONFIGURATIONS)]
        for report in itertools.chain(drive(seed, list_passes()), compare(cases, [[option]])):
            print(report, flush=True)
            faults += 1
        if time.monotonic() > end:
            print(f"{rounds} rounds of {CASES_PER_ROUND} graphs, {faults} faults")
            break
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
