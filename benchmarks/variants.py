#!/usr/bin/env python3
"""Measures what an object for any x86-64 processor costs in size and time."""

import argparse
from pathlib import Path

import race
from builds import race_builds
from report import fill_section

TARGETS = ["host", "x86-64-any", "x86-64", "x86-64-any/sse2"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--bin", type=Path, default=race.ROOT / "build" / "bin", help="the tools")
    parser.add_argument("--write", action="store_true", help="update docs/performance.md")
    args = parser.parse_args()
    file = args.model.stat().st_size
    lines = [f"{args.model.parent.name}, on {race.processor_name()}.", ""]
    lines += ["| `--target` | Library, to the model's file | Time |", "| --- | ---: | ---: |"]
    for build in race_builds(args.bin, args.model, {name: f"--target={name}" for name in TARGETS}):
        lines.append(f"| `{build.name}` | {build.size / file:.2f} | {build.time:.3f} |")
    print("\n".join(lines))
    if args.write:
        fill_section("variants", "\n".join(lines))


if __name__ == "__main__":
    main()
