"""Saved libraries, pickles and the package's commands."""

import multiprocessing
import os
import pickle
import platform
import subprocess
import sys
from types import MappingProxyType

import numpy as np
import pytest
import qnn_mlir
from tool_runner import DIGITS, SAMPLE, execute, find_program

IMAGE = np.load(SAMPLE)
COUNTER = b"""
  func.func @main(%x: tensor<i32>, %sum: tensor<i32> {qnn.state = dense<100> : tensor<i32>})
      -> (tensor<i32>, tensor<i32>) {
    %0 = arith.addi %x, %sum : tensor<i32>
    return %0, %0 : tensor<i32>, tensor<i32>
  }"""
DOUBLE = """
  func.func @main(%x: tensor<?x2xf32> {qnn.name = "grüße \\22*/\\0A"}) -> tensor<?x2xf32> {
    %0 = arith.addf %x, %x : tensor<?x2xf32>
    return %0 : tensor<?x2xf32>
  }""".encode()


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "my digits.so"
    qnn_mlir.compile(DIGITS).save(path)
    return path


@pytest.fixture(scope="module")
def scores():
    return qnn_mlir.compile(DIGITS, engine="reference")(IMAGE)[0]


def test_library_describes_itself(digits, scores):
    model, library = qnn_mlir.compile(DIGITS, engine="reference"), qnn_mlir.load(digits, threads=2)
    assert (library.inputs, library.outputs) == (model.inputs, model.outputs)
    assert library.outputs[0].scale == 1 / 256
    np.testing.assert_array_equal(library(IMAGE)[0], scores, strict=True)


def test_stripped_and_renamed_library(digits, scores, tmp_path):
    execute(find_program("llvm-strip-22", "strip"), "--strip-all", digits, "-o", tmp_path / "other")
    np.testing.assert_array_equal(qnn_mlir.load(tmp_path / "other")(IMAGE)[0], scores)


def test_ranges_and_odd_names(tmp_path):
    qnn_mlir.compile(DOUBLE, input_shapes=["1..4x2"]).save(tmp_path / "net.so")
    library = qnn_mlir.load((tmp_path / "net.so").read_bytes())
    assert library.inputs[0].name == 'grüße "*/\n'
    assert library.inputs[0].describe_type() == "float32[1..4, 2]"
    assert library(np.float32([[1, 2], [3, 4]]))[0].tolist() == [[2, 4], [6, 8]]
    with pytest.raises(ValueError, match="expects"):
        library(np.zeros((5, 2), np.float32))


def test_file_may_be_replaced_and_each_load_has_its_state(tmp_path):
    path = tmp_path / "net.so"
    qnn_mlir.compile(COUNTER).save(path)
    first, second = qnn_mlir.load(path), qnn_mlir.load(path)
    qnn_mlir.compile(COUNTER.replace(b"100", b"7")).save(path)
    one = np.int32(1)
    assert [int(m(one)[0]) for m in (first, first, second, qnn_mlir.load(path))] == [
        101,
        102,
        101,
        8,
    ]
    first.reset()
    assert first(one)[0] == 101


def test_what_cannot_be_loaded_says_why(digits, tmp_path):
    def fails(source, message):
        with pytest.raises(qnn_mlir.CompileError, match=message):
            qnn_mlir.load(source)

    fails(DIGITS, "digits.tflite: error: this is not a shared library")
    fails(b"", "this is not a shared library")
    fails(b"<html>Sign in</html>", "the file is an HTML page")
    fails(digits.read_bytes()[:9000], "the library is damaged")
    fails(qnn_mlir._core.__file__, "describes no model")
    execute("qnn-compile", DIGITS, "--profile", "-o", tmp_path / "a.so")
    fails(tmp_path / "a.so", "compiled to call a profiler")
    execute("qnn-compile", DIGITS, "--target=hexagon-v66", "-o", tmp_path / "a.so")
    fails(tmp_path / "a.so", "cannot run code for 'hexagon-v66'")
    with pytest.raises(FileNotFoundError):
        qnn_mlir.load(tmp_path / "none.so")
    with pytest.raises(ValueError, match="threads"):
        qnn_mlir.load(digits, threads=0)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")
def test_library_for_a_newer_processor_is_asked_first(tmp_path):
    """`host` names no features, so only the library can tell."""
    execute("qnn-compile", DIGITS, "--target=x86-64-avx512vnni", "-o", tmp_path / "a.so")
    library = (tmp_path / "a.so").read_bytes()
    assert library.count(b'"x86-64-avx512vnni"') == 1
    (tmp_path / "a.so").write_bytes(library.replace(b'"x86-64-avx512vnni"', b'"host"'.ljust(19)))
    script = "import sys, qnn_mlir; qnn_mlir.load(sys.argv[1])"
    command = ["-cpu", "Haswell", sys.executable, "-c", script, tmp_path / "a.so"]
    result = execute(find_program("qemu-x86_64"), *command, status=1, env=with_package())
    assert "its processor or its system lacks an extension" in result.stderr


def with_package():
    return os.environ | {"PYTHONPATH": os.path.dirname(qnn_mlir.__path__[0])}


def test_pickle_keeps_the_options_and_starts_afresh():
    shapes = {"*": [range(1, 5), 2]}
    model = qnn_mlir.compile(DOUBLE, input_shapes=MappingProxyType(shapes))
    shapes["*"][0] = 1
    assert pickle.loads(pickle.dumps(model)).inputs[0].describe_type() == "float32[1..4, 2]"
    counter = qnn_mlir.compile(COUNTER)
    assert counter(np.int32(5))[0] == 105
    assert pickle.loads(pickle.dumps(counter))(np.int32(1))[0] == 101


def test_models_go_to_other_processes(digits, scores, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", with_package()["PYTHONPATH"])
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        for model in (qnn_mlir.compile(DIGITS), qnn_mlir.load(digits)):
            np.testing.assert_array_equal(pool.apply(model, [IMAGE])[0], scores)


@pytest.mark.parametrize(
    ("tool", "arguments", "status", "text"),
    [
        ("run", [DIGITS, f"--input={SAMPLE}"], 0, "at index 7"),
        ("translate", [DIGITS], 0, "qnn.conv2d"),
        ("compile", [DIGITS, "--summary"], 0, "tuned integer"),
        ("opt", ["--help"], 0, "--convert-qnn-to-linalg"),
        ("run", [b"no\xffmodel"], 1, "error: "),
    ],
)
def test_commands(tool, arguments, status, text):
    script = f"import sys; from qnn_mlir._tools import qnn_{tool} as main; sys.exit(main())"
    command = [sys.executable, "-c", script, *arguments]
    result = subprocess.run(command, capture_output=True, env=with_package(), timeout=300)
    assert result.returncode == status
    assert text.encode() in result.stdout + result.stderr
