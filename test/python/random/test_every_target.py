"""The random differential test on every target, each with cases of its own."""

import platform
import shutil
from pathlib import Path

import pytest
from compare_engines import compare

EMULATED = {
    "aarch64": "qemu-aarch64",
    "aarch64-dotprod": "qemu-aarch64",
    "aarch64-i8mm": "qemu-aarch64",
    "hexagon-v66": "qemu-hexagon",
    "thumbv7em-none-eabihf:cortex-m7": "qemu-arm",
    "riscv64-linux-gnu:generic-rv64:+m,+f,+d,+c": "qemu-riscv64",
    "riscv64-linux-gnu:generic-rv64:+m,+f,+d,+c,+v": "qemu-riscv64",
    "armv7-linux-gnueabihf:cortex-a15:+neon": "qemu-arm",
    "i686-linux-gnu": "qemu-i386",
}
# With the flag by which Linux says that the processor can run it.
X86 = {
    "x86-64": "sse2",
    "x86-64-avx2": "avx2",
    "x86-64-avxvnni": "avx_vnni",
    "x86-64-avx512vnni": "avx512_vnni",
}
SMALL = {
    "cortex-m0plus": "qemu-system-arm",
    "cortex-m4": "qemu-system-arm",
    "cortex-m55": "qemu-system-arm",
    "wasm32-simd": "node",
}
PROGRAMS = EMULATED | SMALL

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")


def check(target, count, *options, has_ranges=False):
    first = 1000 * (1 + [*EMULATED, *X86, *SMALL].index(target))
    seeds, flags = range(first, first + count), [f"--target={target}", *options]
    reports = list(compare(seeds, [flags], has_ranges=has_ranges))
    assert not reports, "\n".join(reports)


@pytest.mark.parametrize("target", PROGRAMS)
def test_emulated_target_equals_the_interpreter(target):
    if not shutil.which(PROGRAMS[target]):
        pytest.skip(f"needs {PROGRAMS[target]}")
    # Counting also finds the misaligned accesses that qemu lets a Hexagon make.
    options = ["--profile"] if target == "hexagon-v66" else []
    check(target, 10 if ":" in target or target == "cortex-m0plus" else 30, "--threads=2", *options)


@pytest.mark.parametrize("target", X86)
def test_x86_target_equals_the_interpreter(target):
    is_native = X86[target] in Path("/proc/cpuinfo").read_text().split()
    check(target, 30, *([] if is_native else ["--emulate-dot"]))


@pytest.mark.parametrize("target", ["aarch64-dotprod", "hexagon-v66", "cortex-m55"])
def test_ranges_on_an_emulated_target(target):
    if not shutil.which(PROGRAMS[target]):
        pytest.skip(f"needs {PROGRAMS[target]}")
    check(target, 10, "--threads=2", has_ranges=True)
