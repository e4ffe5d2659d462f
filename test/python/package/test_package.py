"""The Python package, from the build folder."""

import doctest
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
import qnn_mlir

ROOT = Path(__file__).resolve().parents[3]
DIGITS = ROOT / "examples/digits/digits.tflite"
IMAGE = np.load(ROOT / "examples/digits/sample.npy")
SUBTRACT = b"""
  func.func @main(%a: tensor<1x3xf32> {qnn.name = "self"}, %b: tensor<1x3xf32> {qnn.name = "b:0"})
      -> tensor<1x3xf32> {
    %0 = arith.subf %a, %b : tensor<1x3xf32>
    return %0 : tensor<1x3xf32>
  }"""
COUNTER = b"""
  func.func @main(%x: tensor<i32>, %sum: tensor<i32> {qnn.state = dense<100> : tensor<i32>})
      -> (tensor<i32>, tensor<i32>) {
    %0 = arith.addi %x, %sum : tensor<i32>
    return %0, %0 : tensor<i32>, tensor<i32>
  }"""
A, B = np.float32([[5, 7, 9]]), np.float32([[1, 2, 3]])


def make_onnx(graph):
    text = f'<ir_version: 8, opset_import: ["" : 13]> {graph}'
    return onnx.parser.parse_model(text).SerializeToString()


def make_chain(zero_point=3):
    return make_onnx(f"""
      net (uint8[N, 2] x) => (float[N, 2] y)
      <uint8[2, 2] w = {{1, 2, 3, 4}}, float s = {{0.5}}, float t = {{4.0}}, uint8 z = {{0}},
       uint8 other = {{{zero_point}}}> {{
        product = QLinearMatMul(x, s, z, w, s, z, t, z)
        real = DequantizeLinear(product, t, other)
        curve = Sigmoid(real)
        stored = QuantizeLinear(curve, s, z)
        back = DequantizeLinear(stored, s, z)
        y = Softmax(back)
      }}""")


def test_the_manual(monkeypatch):
    monkeypatch.chdir(ROOT)
    page = str(ROOT / "docs/python.md")
    result = doctest.testfile(page, module_relative=False, optionflags=doctest.ELLIPSIS)
    assert result.attempted > 10
    assert result.failed == 0


@pytest.mark.parametrize("engine", ["tuned", "linalg", "reference"])
def test_arguments_by_position_or_name_in_any_layout(engine):
    model = qnn_mlir.compile(SUBTRACT, engine=engine)
    unaligned = np.frombuffer(b"\0" + A.tobytes(), np.float32, offset=1)
    for (result,) in (
        model(A, B),
        model(A, **{"b:0": B}),
        model(**{"b:0": B, "self": A}),
        model([5.0, 7.0, 9.0], B.astype(">f4")),
        model(unaligned, np.float32([3, 2, 1])[::-1]),
    ):
        np.testing.assert_array_equal(result, np.float32([[4, 5, 6]]), strict=True)


def test_wrong_arguments():
    model = qnn_mlir.compile(SUBTRACT)
    with pytest.raises(TypeError, match=r"takes the inputs \['self', 'b:0'\]"):
        model(A)
    with pytest.raises(TypeError, match="takes the inputs"):
        model(A, **{"self": A})
    with pytest.raises(TypeError, match=r"'b:0' expects float32\[1, 3\], but was given int32"):
        model(A, B.astype(np.int32))
    with pytest.raises(ValueError, match=r"given float32\[3, 1\]"):
        model(A.T, B)


def test_errors_carry_diagnostics(tmp_path):
    with pytest.raises(qnn_mlir.CompileError, match=r"<bytes>:3:\d+: error: .*undeclared"):
        qnn_mlir.compile(SUBTRACT.replace(b"\n      ->", b" ->").replace(b"%a, %b", b"%a, %c"))
    with pytest.raises(qnn_mlir.CompileError, match="unknown target 'z80'"):
        qnn_mlir.compile(SUBTRACT, target="z80")
    with pytest.raises(qnn_mlir.CompileError, match="cannot write"):
        qnn_mlir.compile(SUBTRACT).save(tmp_path / "none/net.o")
    with pytest.raises(FileNotFoundError):
        qnn_mlir.compile(tmp_path / "none")
    with pytest.raises(TypeError, match="unknown options"):
        qnn_mlir.compile(SUBTRACT, thread=2)


@pytest.mark.parametrize(
    ("option", "value", "error", "expected"),
    [
        ("target", None, TypeError, "a string, not None"),
        ("engine", "fast", ValueError, "'tuned' or 'linalg' or 'reference', not 'fast'"),
        ("max_arena", "1k", TypeError, "a number of bytes"),
        ("max_arena", -1, ValueError, "a number of bytes"),
        ("threads", "2", TypeError, "an integer from 1 to 256"),
        ("threads", 2**40, ValueError, "an integer from 1 to 256"),
        ("tables", "no", TypeError, "True or False"),
        ("litert_rounding", None, TypeError, "True or False"),
        ("ethos_n", True, TypeError, "a string"),
        ("input_shapes", (1, 28, 28, 1), TypeError, "a shape of integers for each input"),
        ("input_shapes", "1x3", TypeError, "a shape of integers"),
        ("input_shapes", {"x": (1, 2.5)}, TypeError, "a shape of integers"),
        ("input_shapes", {0: (1, 3)}, TypeError, "a shape of integers"),
        ("input_shapes", [(None, 3)], TypeError, "a shape of integers"),
    ],
)
def test_a_wrong_option_is_named(option, value, error, expected):
    with pytest.raises(error, match=f"option '{option}' expects {expected}"):
        qnn_mlir.compile(SUBTRACT, **{option: value})


def test_saving_options(tmp_path):
    model = qnn_mlir.compile(SUBTRACT, target="thumbv7em-none-eabihf:cortex-m4")
    assert "NET_MAX_THREADS 1\n" in model.save(tmp_path / "net.o").read_text()
    with pytest.raises(ValueError, match="option 'max_threads' expects"):
        model.save(tmp_path / "net.o", max_threads=0)
    with pytest.raises(TypeError, match="option 'name' expects a string"):
        model.save(tmp_path / "net.o", name=3)


def test_saving_a_webassembly_module(tmp_path):
    qnn_mlir.compile(DIGITS, target="wasm32-simd").save(tmp_path / "net.wasm")
    module = (tmp_path / "net.wasm").read_bytes()
    assert module.startswith(b"\0asm")
    assert b"qnn.model" in module


def test_regions_that_are_called(tmp_path):
    model = qnn_mlir.compile(DIGITS, offload="ethos-n", offload_mode="call")
    np.testing.assert_array_equal(model(IMAGE), qnn_mlir.compile(DIGITS, engine="reference")(IMAGE))
    assert "NET_NUM_REGIONS 1\n" in model.save(tmp_path / "net.o").read_text()
    assert model.summary().layers[0].runs_as == "npu"


def test_a_misspelt_target_is_a_warning():
    with pytest.warns(qnn_mlir.CompileWarning, match="did you mean 'aarch64-dotprod'"):
        qnn_mlir.compile(SUBTRACT, target="aarch64-dotprd")


def test_a_fatal_error_in_llvm_is_an_exception(tmp_path):
    source = ROOT / "test/Tools/llvm-fatal-error.mlir"
    for _ in range(2):
        with pytest.raises(qnn_mlir.CompileError, match="Cannot select"):
            qnn_mlir.compile(source, target="hexagon-v66").save(tmp_path / "net.o")
    assert qnn_mlir.compile(SUBTRACT)(A, B)[0].tolist() == [[4, 5, 6]]


def test_warnings_are_pythons(tmp_path):
    model = qnn_mlir.compile(SUBTRACT, target="riscv32-unknown-elf")
    with pytest.warns(qnn_mlir.CompileWarning, match="__subsf3"):
        model.save(tmp_path / "net.o")


def test_inputs_are_not_copied():
    model = qnn_mlir.compile(b"""
      func.func @main(%x: tensor<1000000xi32>) -> tensor<1xi32> {
        %0 = tensor.extract_slice %x[999999] [1] [1] : tensor<1000000xi32> to tensor<1xi32>
        return %0 : tensor<1xi32>
      }""")
    x = np.arange(1000000, dtype=np.int32)
    x.flags.writeable = False
    tracemalloc.start()
    (last,) = model(x)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert last.tolist() == [999999]
    assert peak < x.nbytes / 10


def test_other_threads_run_during_a_call():
    """With the GIL held and never handed over, the watcher could not see a call under way."""
    model = qnn_mlir.compile(DIGITS, engine="reference")
    started, progress, seen = threading.Event(), ["calling"], []
    watcher = threading.Thread(target=lambda: (started.wait(), seen.append(progress[0])))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        watcher.start()
        started.set()
        for _ in range(1000):
            if seen:
                break
            model(IMAGE)
        progress[0] = "done"
        watcher.join()
    finally:
        sys.setswitchinterval(interval)
    assert seen == ["calling"]


def test_state_is_kept_reset_and_never_raced():
    model = qnn_mlir.compile(COUNTER)
    with ThreadPoolExecutor(4) as pool:
        sums = pool.map(lambda _: int(model(np.int32(1))[0]), range(200))
        assert sorted(sums) == list(range(101, 301))
    model.reset()
    assert model(np.int32(5))[0] == 105


def test_models_compile_in_several_threads():
    with ThreadPoolExecutor(3) as pool:
        results = pool.map(lambda i: qnn_mlir.compile(SUBTRACT)(A * i, B)[0], range(3))
        for i, result in enumerate(results):
            np.testing.assert_array_equal(result, A * i - B)


def test_quantize_and_dequantize():
    tensor = qnn_mlir.Tensor("q", (3,), np.dtype(np.int8), 0.5, 1)
    assert tensor.quantize([-np.inf, 1.25, 63.4]).tolist() == [-128, 3, 127]
    assert tensor.dequantize(np.int8([-128, 3])).tolist() == [-64.5, 1]


def test_saved_files_equal_the_tools(tmp_path):
    qnn_mlir.compile(DIGITS).save(tmp_path / "net.o")
    saved = {path: path.read_bytes() for path in tmp_path.iterdir()}
    subprocess.run([ROOT / "build/bin/qnn-compile", DIGITS, "-o", tmp_path / "net.o"], check=True)
    assert len(saved) == 2
    assert saved == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_summary():
    summary = qnn_mlir.compile(make_chain(), input_shapes={"x": (5, 2)}).summary()
    layers = {layer.output.name: layer for layer in summary.layers}
    product = layers["product"]
    assert (product.macs, product.input_shapes, product.runs_as) == (20, ((5, 2),), "tuned integer")
    assert product.output == qnn_mlir.Tensor("product", (5, 2), np.dtype(np.uint8), 4.0, 0)
    assert layers["curve"].runs_as == "merged"
    assert layers["stored"].runs_as == "tuned table"
    assert layers["y"].runs_as.endswith("float")
    assert any("stays in float" in reason for reason in layers["y"].reasons)
    assert "20 multiply-accumulates" in str(summary)


def test_comparison_names_the_first_layer_that_differs():
    x = np.uint8([[10, 20]])
    ours, theirs = (qnn_mlir.compile(make_chain(z), input_shapes=[(1, 2)]) for z in (3, 5))
    first = qnn_mlir.compare(ours, theirs, x).first
    # The products 70 and 100 are 4 and 6 steps of 4.
    assert (first.ours.tolist(), first.theirs.tolist()) == ([[4, 12]], [[-4, 4]])
    assert str(first) == "op 1, 'real': 2 of 2 values, by up to 8"
    assert str(qnn_mlir.compare(ours, "onnxruntime", x=x)) == "all 6 layers agree"
    with pytest.raises(ValueError, match="can be compared with 'onnxruntime'"):
        qnn_mlir.compare(ours, "litert", x)


@pytest.mark.parametrize("order", ["tensorflow, qnn_mlir", "qnn_mlir, tensorflow"])
def test_beside_tensorflow_which_has_its_own_llvm(order):
    script = f"""
import {order}, numpy
assert qnn_mlir.compile({str(DIGITS)!r})(numpy.load({str(DIGITS.with_name("sample.npy"))!r}))[0].argmax() == 7
assert tensorflow.function(lambda x: x + 1, jit_compile=True)(tensorflow.constant(1)) == 2
"""
    subprocess.run(
        [sys.executable, "-c", script], check=True, cwd=Path(qnn_mlir.__file__).parents[1]
    )
