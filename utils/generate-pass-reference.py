#!/usr/bin/env python3
"""Prints docs/passes.md, the pass reference, from the TableGen records of all passes."""

import argparse
import json
import subprocess
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]

INCLUDE = Path(__file__).resolve().parents[1] / "include"


def load_passes(source: Path, llvm: Path) -> list[Record]:
    """The passes that `source` defines, in its order, with their options' records."""
    command = [str(llvm / "bin" / "llvm-tblgen"), "--dump-json", str(source)]
    command += [f"-I{INCLUDE}", f"-I{llvm / 'include'}"]
    records: dict[str, Any] = json.loads(subprocess.check_output(command))
    passes: list[Record] = [records[name] for name in records["!instanceof"]["PassBase"]]
    for record in passes:
        record["options"] = [records[option["def"]] for option in record["options"]]
    return sorted(passes, key=lambda record: int(record["!locs"][0].rpartition(":")[2]))


def table_cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def describe_pass(record: Record, header: Path) -> Iterator[str]:
    yield f"## `{record['argument']}`\n\n{record['summary']}. Declared in `{header}`.\n"
    if record["description"]:
        yield textwrap.dedent(record["description"]).strip() + "\n"
    if not record["options"]:
        return
    yield "| Option | Default | Meaning |\n|---|---|---|"
    for option in record["options"]:
        value = option["defaultValue"].strip('"')
        default = f"`{value}`" if value else ""
        yield f"| `{option['argument']}` | {default} | {table_cell(option['description'])} |"
    yield ""


def describe_all(llvm: Path) -> Iterator[str]:
    # The dialect's own passes first, then conversions and targets.
    sources = sorted(INCLUDE.glob("QNN/**/Passes.td"), key=lambda p: ("Dialect" not in p.parts, p))
    passes = [
        (record, source.relative_to(INCLUDE).with_suffix(".h"))
        for source in sources
        for record in load_passes(source, llvm)
    ]
    yield "<!-- Made from the .td files: utils/generate-pass-reference.py > docs/passes.md -->\n"
    yield "# Passes\n\nEach is an option of `qnn-opt`: `--qnn-expand=use-tables=false`.\n"
    yield "| Pass | Job |\n|---|---|"
    for record, _ in passes:
        name = record["argument"]
        yield f"| [`{name}`](#{name}) | {table_cell(record['summary'])} |"
    yield ""
    for record, header in passes:
        yield from describe_pass(record, header)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llvm", type=Path, default=Path("/usr/lib/llvm-22"), help="LLVM's prefix")
    print("\n".join(describe_all(parser.parse_args().llvm)).rstrip())


if __name__ == "__main__":
    main()
