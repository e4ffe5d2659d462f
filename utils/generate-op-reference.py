#!/usr/bin/env python3
"""Prints docs/ops.md, the op reference, from the dialect's TableGen records."""

import argparse
import json
import re
import subprocess
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]

INCLUDE = Path(__file__).resolve().parents[1] / "include"
FAMILIES = {
    "QuantizationOps.td": "Quantization",
    "ContractionOps.td": "Contractions",
    "ElementwiseOps.td": "Elementwise ops",
    "ReductionOps.td": "Reductions",
    "StructureOps.td": "Constants, movement and regions",
    "TransformerOps.td": "Packed weights and attention",
    "PrimitiveOps.td": "Primitives",
}
ABBREVIATIONS = {
    r"(\d+)-bit signless integer": r"i\1",
    r"(\d+)-bit unsigned integer": r"ui\1",
    r"(\d+)-bit integer": r"i\1",
    r"32-bit float": "f32",
    r"^ranked tensor of ": "",
    r" (values|attribute)\b": "",
    r" or ": ", ",
    r"dense array with exactly (\d+) elements": r"array of \1",
}


def load_records(llvm: Path) -> dict[str, Any]:
    source = INCLUDE / "QNN/Dialect/QNN/IR/QNNOps.td"
    tablegen = llvm / "bin" / "llvm-tblgen"
    command = [
        str(tablegen),
        "--dump-json",
        f"-I{INCLUDE}",
        f"-I{llvm / 'include'}",
        str(source),
    ]
    records: dict[str, Any] = json.loads(subprocess.check_output(command))
    return records


def describe_type(records: dict[str, Any], record: Record) -> str:
    while (
        record.get("baseAttr")
        and not record.get("enum")
        and "with exactly" not in record["summary"]
    ):
        record = records[record["baseAttr"]["def"]]
    if record.get("enum"):
        cases = records[record["enum"]["def"]]["enumerants"]
        return ", ".join(f"`{records[case['def']]['str']}`" for case in cases)
    summary: str = record["summary"]
    for pattern, replacement in ABBREVIATIONS.items():
        summary = re.sub(pattern, replacement, summary)
    return summary


def describe_default(record: Record) -> str:
    if record.get("defaultValue"):
        value = re.sub(r'^\w+::|["{}]|(?<=\d)f$', "", record["defaultValue"])
        return f"`{value.lower() if '::' in record['defaultValue'] else value}`"
    return "absent" if record.get("isOptional") or "Optional" in record["!superclasses"] else ""


def describe_op(records: dict[str, Any], op: Record) -> Iterator[str]:
    yield f"### `qnn.{op['opName']}`\n\n{op['summary']}.\n"
    yield "| Name | Role | Type | Default |\n|---|---|---|---|"
    for field in ("arguments", "results"):
        for reference, name in op[field]["args"]:
            record = records[reference["def"]]
            role = "attribute" if "Attr" in record["!superclasses"] else "operand"
            role = "result" if field == "results" else role
            cells = f"`{name}`", role, describe_type(records, record), describe_default(record)
            yield f"| {' | '.join(cells)} |"
    yield ""
    if op["description"]:
        yield textwrap.dedent(op["description"]).strip() + "\n"


def describe_dialect(records: dict[str, Any]) -> Iterator[str]:
    families: dict[str, list[Record]] = {title: [] for title in FAMILIES.values()}
    ops = [records[name] for name in records["!instanceof"]["Op"]]
    for op in sorted(ops, key=lambda op: int(op["!locs"][0].rpartition(":")[2])):
        families[FAMILIES[op["!locs"][0].partition(":")[0]]].append(op)

    yield "<!-- Generated from the .td files: utils/generate-op-reference.py > docs/ops.md -->\n"
    yield "# The qnn dialect\n\n| Family | Ops |\n|---|---|"
    for title, members in families.items():
        links = (f"[`{op['opName']}`](#qnn{op['opName']})" for op in members)
        yield f"| {title} | {', '.join(links)} |"
    yield "\n## Types, conventions and notation\n"
    yield textwrap.dedent(records["QNN_Dialect"]["description"]).strip() + "\n"
    for title, members in families.items():
        yield f"## {title}\n"
        for op in members:
            yield from describe_op(records, op)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llvm", type=Path, default=Path("/usr/lib/llvm-22"), help="LLVM's prefix")
    print("\n".join(describe_dialect(load_records(parser.parse_args().llvm))).rstrip())


if __name__ == "__main__":
    main()
