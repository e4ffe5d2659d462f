"""Times int8 products on a GPU beside cuBLASLt's. benchmarks/cuda runs this."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

# Rows, reduction length and columns: squares, then BERT's and a 7B decoder's layers.
SHAPES = [
    (1024, 1024, 1024),
    (4096, 4096, 4096),
    (384, 768, 768),
    (384, 768, 3072),
    (384, 3072, 768),
    (16, 4096, 4096),
    (512, 4096, 11008),
]
RUNS = 50


def profile_product(rows: int, depth: int, columns: int) -> str:
    """The kernel's row of the profile, which leaves out the copies to and from the device."""
    weights = np.random.default_rng(0).integers(-127, 128, (columns, depth), np.int8)
    x, w = f"tensor<{rows}x{depth}xi8>", f"tensor<{columns}x{depth}xi8>"
    y = f"tensor<{rows}x{columns}xi32>"
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "product.mlir"
        model.write_text(f"""func.func @main(%x: {x}) -> {y} {{
          %w = qnn.constant dense<"0x{weights.tobytes().hex()}"> : {w}
          %y = qnn.dense %x, %w : {x}, {w} -> {y}
          return %y : {y}
        }}""")
        command = ["qnn-run", str(model), "--target=cuda-sm80", "--profile", f"--runs={RUNS}"]
        profile = subprocess.check_output(command, text=True)
    return next(line for line in profile.splitlines() if re.search(r"product \d", line))


def main() -> None:
    print("| Product | Ours, ms | cuBLASLt, ms | Ratio |\n|---|---:|---:|---:|")
    for shape in SHAPES:
        ours = float(profile_product(*shape).split()[1]) / 1000
        theirs = float(subprocess.check_output([sys.argv[1], *map(str, (*shape, RUNS))]))
        print(f"| {'x'.join(map(str, shape))} | {ours:.4f} | {theirs:.4f} | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
