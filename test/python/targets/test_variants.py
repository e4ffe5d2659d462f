"""Objects that choose their kernels, and the platforms' names, on emulated processors."""

import os
import platform
import re
import shutil

import numpy as np
import pytest
from compare_engines import compare
from guard_pages import STRICT, run_guarded
from tool_runner import (
    CORPUS,
    ROOT,
    assert_same,
    execute,
    find_program,
    refusal,
    run_files,
    run_text,
    write_model,
)

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")
MOBILENET = CORPUS / "tflite-models/mobilenet_v2_int8"
PIPED = ROOT / "test/python/piped.c"


def make_dense(rows, depth, columns, groups=1):
    """The text of a product with random weights, its input and its result."""
    random = np.random.default_rng(columns)
    x = random.integers(-128, 128, (1, 1, rows, groups * depth), np.int8)
    w = random.integers(-128, 128, (groups * columns, 1, 1, depth), np.int8)
    y = np.einsum(
        "rgd,gcd->rgc",
        x.reshape(rows, groups, depth).astype(np.int32) - 3,
        w.reshape(groups, columns, depth).astype(np.int32),
    ).reshape(1, 1, rows, -1)
    tx, tw, ty = (f"tensor<{'x'.join(map(str, a.shape))}xi{8 * a.itemsize}>" for a in (x, w, y))
    text = f"""
      func.func @main(%x: {tx}) -> {ty} {{
        %w = qnn.constant dense<"0x{w.tobytes().hex()}"> : {tw}
        %z = qnn.constant dense<3> : tensor<i32>
        %y = qnn.conv2d %x, %w input_zero_point(%z) {{groups = {groups}}} : {tx}, {tw} -> {ty}
        return %y : {ty}
      }}"""
    return text, x, y


def build(folder, model, target, x):
    x.tofile(folder / "x.bin")
    execute("qnn-compile", model, f"--target={target}", "-o", folder / "net.o")
    sources = [f"-I{folder}", PIPED, folder / "net.o"]
    execute(find_program("clang-22", "cc"), *STRICT, "-no-pie", *sources, "-o", folder / "app")


def read_result(folder, like):
    return np.fromfile(folder / "y.bin", like.dtype).reshape(like.shape)


def emulate(folder, cpu, **environment):
    command = ["-cpu", cpu, folder / "app", folder / "x.bin", folder / "y.bin"]
    return execute(find_program("qemu-x86_64"), *command, env=os.environ | environment).stdout


def trace(folder):
    return {"QEMU_LOG": "in_asm", "QEMU_LOG_FILENAME": str(folder / "trace")}


def find_variants_run(folder):
    return set(re.findall(r"IN: \w+\.(\d)_run", (folder / "trace").read_text()))


@pytest.fixture(scope="module")
def any_x86(tmp_path_factory):
    folder = tmp_path_factory.mktemp("any")
    text, x, y = make_dense(37, 200, 100)
    build(folder, write_model(folder, text), "x86-64-any", x)
    return folder, y


# Without XSAVE, no system can have turned on the registers of AVX.
@pytest.mark.parametrize(
    ("cpu", "variant"),
    [
        ("core2duo", "3"),
        ("SandyBridge", "3"),
        ("Haswell", "2"),
        ("Haswell,-xsave", "3"),
        ("Haswell,-bmi2", "3"),
    ],
)
def test_x86_object_takes_the_best_variant_that_can_run(any_x86, cpu, variant):
    folder, y = any_x86
    assert emulate(folder, cpu, **trace(folder)) == "1\n"
    assert find_variants_run(folder) == {variant}
    assert_same([read_result(folder, y)], [y])


@pytest.mark.parametrize(
    ("cpu", "linux", "variant"),
    [
        ("cortex-a53", "6.1.0", "2"),
        ("cortex-a76", "4.14.0", "1"),
        ("max", "10.0.0", "0"),
        ("max", "4.9.112", "2"),
        ("max", "4.10.0", "2"),
        ("max", "3.18.0", "2"),
    ],
)
def test_aarch64_object_takes_the_best_variant_that_can_run(tmp_path, cpu, linux, variant):
    text, x, y = make_dense(37, 200, 100)
    np.save(tmp_path / "x.npy", x)
    environment = os.environ | trace(tmp_path) | {"QEMU_CPU": cpu, "QEMU_UNAME": linux}
    options = [f"--input={tmp_path}/x.npy", "--target=aarch64-any"]
    assert_same(run_files(tmp_path, write_model(tmp_path, text), *options, env=environment), [y])
    assert find_variants_run(tmp_path) == {variant}


@pytest.mark.parametrize(
    ("target", "cpu", "answer"),
    [
        ("x86-64", "core2duo", 1),
        ("x86-64-avx2", "core2duo", 0),
        ("x86-64-avx2", "Haswell", 1),
        ("x86-64-avxvnni", "Haswell", 0),
        ("x86-64-avx512vnni", "Haswell", 0),
    ],
)
def test_object_for_one_processor_says_whether_it_can_run(tmp_path, target, cpu, answer):
    text, x, _ = make_dense(5, 16, 8)
    build(tmp_path, write_model(tmp_path, text), target, x)
    assert emulate(tmp_path, cpu) == f"{answer}\n"


# Narrower than a panel, a whole number of panels, and a last one that moves back.
@pytest.mark.parametrize(
    ("columns", "groups"), [(10, 1), (24, 1), (128, 1), (250, 1), (24, 3), (72, 2)]
)
@pytest.mark.parametrize("target", ["x86-64-any/sse2", "x86-64-any/avxvnni", "aarch64-any/neon"])
def test_variant_reads_the_panels_of_another(tmp_path, target, columns, groups):
    text, x, y = make_dense(23, 45, columns, groups)
    options = [f"--target={target}", *(["--emulate-dot"] if "vnni" in target else [])]
    assert_same(run_text(tmp_path, text, [x], *options), [y])
    assert (
        " panel " in execute("qnn-compile", tmp_path / "model.mlir", *options, "--summary").stdout
    )


@pytest.mark.parametrize("target", ["x86-64-any/sse2", "x86-64-any", "aarch64-any/neon"])
def test_random_graphs(target):
    assert not list(compare(range(30000, 30015), [[f"--target={target}", "--threads=2"]]))


def test_open_sizes_under_guard(tmp_path):
    model = write_model(
        tmp_path,
        """
      func.func @main(%x: tensor<?x3xi8>) -> tensor<?x2xi32> {
        %w = qnn.constant dense<[[1, 2, 3], [-1, 0, 1]]> : tensor<2x3xi8>
        %y = qnn.dense %x, %w : tensor<?x3xi8>, tensor<2x3xi8> -> tensor<?x2xi32>
        return %y : tensor<?x2xi32>
      }""",
    )
    x, y = np.int8([[1, 2, 3], [4, 5, 7]]), np.int32([[14, 2], [35, 3]])
    run_guarded(tmp_path, model, [x], [y], "--target=x86-64-any", "--input-shape=1..9x3")


@pytest.mark.parametrize("target", ["x86-64-any", "aarch64-any"])
def test_variants_store_a_large_dense_layer_once(tmp_path, target):
    model = write_model(tmp_path, make_dense(1, 1024, 1024)[0])
    execute("qnn-compile", model, f"--target={target}", "-o", tmp_path / "net.o")
    assert (tmp_path / "net.o").stat().st_size < 1.1 * 2**20


def test_what_needs_one_processor_names_the_variants(tmp_path):
    model = write_model(tmp_path, make_dense(1, 4, 4)[0])
    message = refusal("qnn-run", model, "--target=x86-64-any", "--profile")
    assert "profile one of x86-64-any/avx512vnni, x86-64-any/avxvnni" in message
    message = refusal("qnn-opt", model, "--convert-qnn-to-vector=target=aarch64-any")
    assert "name one of aarch64-any/i8mm, aarch64-any/dotprod, aarch64-any/neon" in message


@pytest.mark.skipif(not MOBILENET.is_dir(), reason="no corpus; set QNN_CORPUS")
def test_mobilenet_for_any_x86(tmp_path):
    x, y = (np.load(MOBILENET / f"case0/{role}0.npy") for role in ("input", "output"))
    build(tmp_path, MOBILENET / "model.tflite", "x86-64-any", x)
    assert (tmp_path / "net.o").stat().st_size <= 2.5 * (MOBILENET / "model.tflite").stat().st_size
    execute(tmp_path / "app", tmp_path / "x.bin", tmp_path / "y.bin")
    assert_same([read_result(tmp_path, y)], [y])
    for cpu in ("core2duo", "Haswell"):
        (tmp_path / "y.bin").unlink()
        emulate(tmp_path, cpu)
        assert_same([read_result(tmp_path, y)], [y])


@pytest.mark.parametrize("target", ["android-arm64", "android-armv7", "hexagon-v68", "hexagon-v79"])
def test_random_graphs_on_a_platform(target):
    assert not list(compare(range(31000, 31008), [[f"--target={target}"]]))


def test_wide_division_on_armv7(tmp_path):
    text = """!t = tensor<4xi64>
      func.func @main(%x: !t, %y: !t) -> (!t, !t, !t) {
        %0 = arith.divsi %x, %y : !t
        %1 = arith.remsi %x, %y : !t
        %2 = arith.divui %x, %y : !t
        return %0, %1, %2 : !t, !t, !t
      }"""
    x, y = np.int64([7 * 2**40 + 3, -7, -1, -(2**63)]), np.int64([2**40, 2, -2, 2**62])
    expected = [[7, -3, 0, -2], [3, -1, -1, 0], [7, 2**63 - 4, 1, 2]]
    assert_same(run_text(tmp_path, text, [x, y], "--target=android-armv7"), np.int64(expected))


def test_android_object_for_x86_on_linux(tmp_path):
    text, x, y = make_dense(9, 50, 40)
    build(tmp_path, write_model(tmp_path, text), "android-x86-64", x)
    execute(tmp_path / "app", tmp_path / "x.bin", tmp_path / "y.bin")
    assert_same([read_result(tmp_path, y)], [y])


# Its frame takes several pages, which Windows wants touched in order.
DEEP_FRAME = """
  func.func @main(%x: tensor<3xi32>) -> tensor<i32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %a = tensor.extract %x[%c0] : tensor<3xi32>
    %b = tensor.extract %x[%c1] : tensor<3xi32>
    %v = tensor.extract %x[%c2] : tensor<3xi32>
    %to = arith.index_cast %a : i32 to index
    %from = arith.index_cast %b : i32 to index
    %frame = memref.alloca() : memref<50000xi32>
    memref.store %v, %frame[%to] : memref<50000xi32>
    memref.store %a, %frame[%c0] : memref<50000xi32>
    %w = memref.load %frame[%from] : memref<50000xi32>
    %y = tensor.from_elements %w : tensor<i32>
    return %y : tensor<i32>
  }"""


@pytest.fixture(scope="module")
def wine_prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wine")
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.mark.parametrize("has_deep_frame", [False, True])
def test_windows_under_wine(tmp_path, wine_prefix, has_deep_frame):
    text, x, expected = make_dense(37, 200, 100)
    if has_deep_frame:
        text, x, expected = DEEP_FRAME, np.int32([7, 7, 42]), np.array(42, np.int32)
    x.tofile(tmp_path / "x.bin")
    model = write_model(tmp_path, text)
    execute("qnn-compile", model, "--target=windows-x86-64", "-o", tmp_path / "net.obj")
    code = execute("qnn-compile", model, "--target=windows-x86-64", "--emit=asm", "-o", "-").stdout
    assert ("callq\t__chkstk" in code) == has_deep_frame
    compiler = find_program("x86_64-w64-mingw32-gcc")
    execute(compiler, "-I.", PIPED, "net.obj", "-o", "app.exe", cwd=tmp_path)
    wine = find_program("wine64", "/usr/lib/wine/wine64", "wine")
    environment = os.environ | {"WINEPREFIX": str(wine_prefix), "WINEDEBUG": "-all"}
    assert execute(
        wine, "app.exe", "x.bin", "y.bin", cwd=tmp_path, env=environment
    ).stdout.split() == ["1"]
    assert_same([read_result(tmp_path, expected)], [expected])
