"""Cortex-M code on emulated boards, and the firmware example."""

import re

import pytest
from tool_runner import BIN_DIR, DIGITS, ROOT, execute, find_program, get_undefined_symbols

TARGETS = [
    "cortex-m0plus",
    "cortex-m3",
    *(f"cortex-{core}{abi}" for core in ("m4", "m7", "m33") for abi in ("", "-soft")),
    *(f"cortex-{core}{abi}" for core in ("m55", "m85") for abi in ("", "-softfp")),
]


def read_number(pattern, text):
    return int(re.search(pattern, text, re.MULTILINE)[1].replace(",", ""))


@pytest.mark.parametrize("target", TARGETS)
def test_every_name_equals_the_interpreter(target):
    options = [f"--target={target}", "--sample-inputs", "--compare-engine=reference"]
    assert "layers agree" in execute("qnn-run", DIGITS, *options).stdout


@pytest.mark.parametrize("target", ["cortex-m3", "cortex-m4-soft", "cortex-m55"])
def test_an_integer_model_needs_no_runtime_library(tmp_path, target):
    execute("qnn-compile", DIGITS, f"--target={target}", "-o", tmp_path / "net.o")
    assert all("_mem" in name for name in get_undefined_symbols(tmp_path / "net.o"))


@pytest.mark.parametrize(("target", "most_products"), [("cortex-m4", 2), ("cortex-m55", 16)])
def test_a_board_counts_each_layer(target, most_products):
    profile = execute("qnn-run", DIGITS, f"--target={target}", "--profile").stdout
    rates = [float(rate) for rate in re.findall(r"% +([\d.]+) +direct", profile)]
    assert rates
    assert all(0 < rate < most_products for rate in rates)


def test_firmware_reads_a_digit_within_the_summary(tmp_path):
    make = [find_program("make"), "-C", ROOT / "examples/firmware", "run", f"OUT={tmp_path}"]
    output = execute(*make, f"QNN_COMPILE={BIN_DIR / 'qnn-compile'}").stdout
    used = read_number(r"^digit 7, with (\d+) bytes of stack", output)
    # Alignment and the unused end of a frame keep their paint.
    assert 0 <= read_number(r"stack ([\d,]+) bytes", output) - used <= 64
    sizes = execute(find_program("arm-none-eabi-size"), tmp_path / "digits.o").stdout
    assert read_number(r"^flash ([\d,]+) bytes", output) == read_number(r"^ *(\d+)", sizes)
