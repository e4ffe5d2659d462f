#!/usr/bin/env python3
"""Times the YOLOv5s-shaped network with its activations as tables, as float, and removed."""

import argparse
import statistics
import tempfile
from pathlib import Path

import contenders
import race
import report

VARIANTS = {
    "removed": ("yolov5s-qdq-no-activations", []),
    "tables (the default)": ("yolov5s-qdq", []),
    "float (`--no-tables`)": ("yolov5s-qdq", ["--no-tables"]),
}


def measure(tools: Path, models: Path, target: str, rounds: int) -> list[str]:
    inputs = race.stored(models / "yolov5s-qdq" / "model.onnx", "input")
    with tempfile.TemporaryDirectory() as temporary:
        field = []
        for i, (name, (model, options)) in enumerate(VARIANTS.items()):
            folder = Path(temporary) / str(i)
            folder.mkdir()
            command = [str(tools / "qnn-compile"), str(models / model / "model.onnx")]
            contenders.compile_model([*command, f"--target={target}", *options], folder)
            field.append(contenders.load_compiled(name, folder, inputs, None)[0])
        times = race.take_turns(field, rounds, pause=0)
    return [
        f"| `{target}` | {name} | {statistics.median(values) * 1e3:.1f} "
        f"| {race.paired_ratio(values, times['removed']):.2f} |"
        for name, values in times.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="the folder that make_models.py wrote")
    parser.add_argument("--bin", type=Path, default=race.ROOT / "build" / "bin", help="the tools")
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--write", action="store_true", help="also update docs/performance.md")
    args = parser.parse_args()
    lines = ["| Target | Activations | ms | Ratio to none |", "| --- | --- | ---: | ---: |"]
    for target in ["host", *["x86-64-avx2"] * ("avx512f" in Path("/proc/cpuinfo").read_text())]:
        lines += measure(args.bin, args.models, target, args.rounds)
    print("\n".join(lines))
    if args.write:
        report.fill_section("activations", "\n".join(lines))


if __name__ == "__main__":
    main()
