"""How qnn-run runs, counts and refuses code for other processors."""

import itertools
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from tool_runner import BIN_DIR, DIGITS, ROOT

LAYERS = ROOT / "test" / "Target" / "Instructions" / "Inputs" / "layers.mlir"
CORTEX_M4 = "thumbv7em-none-eabihf:cortex-m4"

COUNTER = """
func.func @main(%x: tensor<1xi8>, %n: tensor<2xi32> {qnn.state = dense<[10, 20]> : tensor<2xi32>})
    -> (tensor<2xi32>, tensor<2xi32>) {
  %one = arith.constant dense<1> : tensor<2xi32>
  %next = arith.addi %n, %one : tensor<2xi32>
  return %next, %next : tensor<2xi32>, tensor<2xi32>
}
"""

# An input of bytes starts at an odd address, so this promise of alignment is false.
MISALIGNED = """
func.func @main(%x: tensor<8xi8>) -> tensor<1xi32> {
  %c0 = arith.constant 0 : index
  %buffer = bufferization.to_buffer %x read_only : tensor<8xi8> to memref<8xi8>
  %bytes = vector.load %buffer[%c0] {alignment = 4} : memref<8xi8>, vector<4xi8>
  %words = vector.bitcast %bytes : vector<4xi8> to vector<1xi32>
  %word = vector.extract %words[0] : i32 from vector<1xi32>
  %y = tensor.from_elements %word : tensor<1xi32>
  return %y : tensor<1xi32>
}
"""

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-hexagon"),
    reason="needs qemu-user on an x86-64 host",
)


def run(model, target, *options, status=0, **environment):
    process = subprocess.run(
        [BIN_DIR / "qnn-run", model, "--sample-inputs", f"--target={target}", *options],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        check=False,
        capture_output=True,
        text=True,
    )
    assert process.returncode == status, process.stderr
    return process.stderr if status else process.stdout


def write(path, text):
    path.write_text(text)
    return path


def fake_qemu(folder, script):
    """A PATH on which qemu-aarch64 is `script`, with the real one in $real."""
    real = shlex.quote(shutil.which("qemu-aarch64"))
    write(folder / "qemu-aarch64", f"#!/bin/sh\nreal={real}\n{script}\n").chmod(0o755)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"


@pytest.mark.parametrize("target", ["aarch64", "hexagon-v66", CORTEX_M4, "riscv32-none-elf"])
def test_state_lasts_from_one_run_to_the_next(tmp_path, target):
    assert "[13, 23]" in run(write(tmp_path / "m.mlir", COUNTER), target, "--steps=3")


@pytest.mark.parametrize(
    ("target", "unit"), [("aarch64-dotprod", "instructions"), ("hexagon-v66", "packets")]
)
def test_counts_equal_a_trace_of_single_steps(tmp_path, target, unit):
    profile = run(LAYERS, target, "--profile")
    assert re.search(rf"^layer +{unit} ", profile, re.MULTILINE)
    counts = [int(count) for count in re.findall(r"^ +\d+ +(\d+) ", profile, re.MULTILINE)]

    log = tmp_path / "trace"
    single_steps = {"QEMU_SINGLESTEP": 1, "QEMU_ONE_INSN_PER_TB": 1, "QEMU_LOG": "exec,nochain"}
    run(LAYERS, target, "--profile", QEMU_LOG_FILENAME=log, **single_steps)
    is_hook = [line.endswith(" enter_layer") for line in log.read_text().splitlines()]
    starts = [i for i, inside in enumerate(is_hook) if inside and not is_hook[i - 1]]
    assert len(counts) >= 2
    assert counts == [end - start for start, end in itertools.pairwise(starts)]


def test_counts_meet_their_goals():
    command = [sys.executable, ROOT / "benchmarks" / "count.py", "--check", "--only=x128,|table"]
    targets = ["--target=aarch64-dotprod", "--target=aarch64-i8mm", "--target=hexagon-v66"]
    process = subprocess.run([*command, *targets], check=False, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr


def test_counting_finds_a_misaligned_scalar(tmp_path):
    message = run(write(tmp_path / "m.mlir", MISALIGNED), "hexagon-v66", "--profile", status=1)
    assert "misaligned scalar access" in message


def test_plain_aarch64_runs_without_dotprod(tmp_path):
    cpu = tmp_path / "cpu"
    run(LAYERS, "aarch64", PATH=fake_qemu(tmp_path, f'echo "$2" > "{cpu}"; exec $real "$@"'))
    path = fake_qemu(tmp_path, f'exec $real -cpu {cpu.read_text().strip()} "$3"')
    assert "Illegal instruction" in run(LAYERS, "aarch64-dotprod", status=1, PATH=path)


def test_temporary_files_are_removed_whatever_their_path(tmp_path):
    folder = tmp_path / "a b,c=d"
    folder.mkdir()
    assert "instructions" in run(LAYERS, "aarch64", "--profile", TMPDIR=folder)
    assert not list(folder.iterdir())


def test_missing_qemu_is_named(tmp_path):
    message = run(LAYERS, "hexagon-v66", status=1, PATH=tmp_path)
    assert "needs qemu-hexagon, which is not on the PATH" in message


@pytest.mark.parametrize(
    ("script", "options", "expected"),
    [
        ("echo broken >&2; exit 3", [], "qemu-aarch64 failed (exit status 3): broken"),
        ("echo short", [], "qemu-aarch64 ended before the model did"),
        ("echo usage", ["--profile"], "counting needs a qemu with plugins"),
    ],
)
def test_failing_qemu_is_reported(tmp_path, script, options, expected):
    assert expected in run(LAYERS, "aarch64", *options, status=1, PATH=fake_qemu(tmp_path, script))


@pytest.mark.parametrize(
    ("target", "options", "expected"),
    [
        ("aarch64", ["--benchmark"], "cannot be timed; --profile counts its instructions"),
        ("riscv32-none-elf", [], "in the target's runtime library"),
        ("aarch64-apple-macos", [], "this machine cannot run code for"),
        # No processor has both AMD's XOP and AVX-512.
        ("x86_64-linux-gnu:x86-64-v4:+xop", [], "its processor lacks"),
    ],
)
def test_what_cannot_run_is_refused(target, options, expected):
    assert expected in run(LAYERS, target, *options, status=1)


def test_a_32_bit_processor_without_floats():
    output = run(DIGITS, "riscv32-none-elf:generic-rv32:+m,+c", "--compare-engine=reference")
    assert "layers agree" in output
