#!/usr/bin/env python3
"""Measures what --max-arena costs in time, on one thread, and checks the outputs.

The inputs and the expected outputs are beside the model, as for race.py.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import contenders
import race
from report import fill_section

ROUNDS = 101


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("limits", nargs="+", type=int, metavar="BYTES")
    parser.add_argument("--bin", type=Path, default=race.ROOT / "build" / "bin", help="the tools")
    parser.add_argument("--write", action="store_true", help="update docs/performance.md")
    args = parser.parse_args()
    inputs, expected = race.stored(args.model, "input"), race.stored(args.model, "output")
    if not expected:
        sys.exit(f"there are no stored outputs beside {args.model}")

    field, arenas = [], []
    with tempfile.TemporaryDirectory() as temporary:
        for limit in [0, *args.limits]:
            folder = Path(temporary) / str(limit)
            folder.mkdir()
            command = [str(args.bin / "qnn-compile"), str(args.model), "--max-threads=1"]
            contenders.compile_model([*command, f"--max-arena={limit}"], folder)
            name = f"{limit:,}" if limit else "none"
            contender, arena = contenders.load_compiled(name, folder, inputs, None)
            if not race.is_equal(contender, expected):
                sys.exit(f"the outputs differ with a limit of {name}")
            field.append(contender)
            arenas.append(arena)

    times = race.take_turns(field, ROUNDS, 0)
    lines = [f"{args.model.parent.name} for `host`, on {race.processor_name()}.", ""]
    lines += ["| `--max-arena` | Arena, bytes | Time |", "| ---: | ---: | ---: |"]
    for (name, own), arena in zip(times.items(), arenas, strict=True):
        lines.append(f"| {name} | {arena:,} | {race.paired_ratio(own, times['none']):.2f} |")
    print("\n".join(lines))
    if args.write:
        fill_section("arena", "\n".join(lines))


if __name__ == "__main__":
    main()
