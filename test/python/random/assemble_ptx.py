"""Has NVIDIA's ptxas assemble the kernels of models, and of seeded random graphs."""

import argparse
import re
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from case_builder import write_function
from compare_engines import BIN_DIR
from graphs import generate

PTXAS = Path(sysconfig.get_path("purelib")) / "nvidia/cu13/bin/ptxas"
# ptxas may fuse a float operation that names no rounding.
INEXACT = re.compile(r"\.approx|\.ftz|\.full\b|\b(?:add|sub|mul|mad)\.f(?:32|64)")
SPILLS = re.compile(r"properties for (\w+)\n.*?(\d+) bytes spill stores, (\d+) bytes spill loads")


def find_faults(model: Path, options: Sequence[str] = ()) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        ptx = Path(folder) / "kernels.ptx"
        command = [BIN_DIR / "qnn-compile", model, "-o", ptx, *options]
        compiled = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if compiled.returncode != 0:
            yield compiled.stderr
            return
        text = ptx.read_text()
        yield from (f"the kernels use {found}" for found in set(INEXACT.findall(text)))
        for gpu in ("sm_80", "sm_90"):
            command = [PTXAS, "-v", f"-arch={gpu}", ptx, "-o", ptx.with_suffix(".cubin")]
            assembled = subprocess.run(command, capture_output=True, text=True)
            spills = SPILLS.findall(assembled.stderr)
            if assembled.returncode != 0 or len(spills) < text.count(".entry "):
                yield f"{gpu}: {assembled.stderr}"
            for kernel, stores, loads in spills:
                if "product" in kernel and int(stores) + int(loads):
                    yield f"{gpu}: {kernel} spills {stores} bytes"


def check_graphs(seeds: range, batch: int = 25) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.mlir"
        for start in range(0, len(seeds), batch):
            some = seeds[start : start + batch]
            model.write_text(write_function([generate(seed, None, False) for seed in some]))
            yield from (f"seeds {some[0]} to {some[-1]}: {fault}" for fault in find_faults(model))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="*")
    parser.add_argument("--count", type=int, default=0, help="the number of random graphs")
    parser.add_argument("--option", action="append", default=[], help="for qnn-compile")
    arguments = parser.parse_args()
    faults = [
        f"{model}: {fault}"
        for model in arguments.models
        for fault in find_faults(model, arguments.option)
    ]
    faults += check_graphs(range(arguments.count))
    print(
        *faults,
        f"{len(arguments.models)} models, {arguments.count} graphs, {len(faults)} faults",
        sep="\n",
    )
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
