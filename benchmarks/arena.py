#!/usr/bin/env python3
"""Measures what --max-arena costs in time, on one thread, and checks the outputs.

The inputs and the expected outputs are beside the model, as for race.py.
"""

import argparse
from pathlib import Path

import race
from builds import race_builds
from report import fill_section


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("limits", nargs="+", type=int, metavar="BYTES")
    parser.add_argument("--bin", type=Path, default=race.ROOT / "build" / "bin", help="the tools")
    parser.add_argument("--write", action="store_true", help="update docs/performance.md")
    args = parser.parse_args()
    limits = {f"{limit:,}" if limit else "none": limit for limit in [0, *args.limits]}
    builds = race_builds(
        args.bin, args.model, {name: f"--max-arena={n}" for name, n in limits.items()}
    )
    lines = [f"{args.model.parent.name} for `host`, on {race.processor_name()}.", ""]
    lines += ["| `--max-arena` | Arena, bytes | Time |", "| ---: | ---: | ---: |"]
    lines += [f"| {build.name} | {build.arena:,} | {build.time:.2f} |" for build in builds]
    print("\n".join(lines))
    if args.write:
        fill_section("arena", "\n".join(lines))


if __name__ == "__main__":
    main()
