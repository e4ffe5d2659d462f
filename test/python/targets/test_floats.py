"""Processors whose float units are not IEEE's give NumPy's bits all the same."""

import platform
import re

import numpy as np
import pytest
from tool_runner import assert_same, execute, run_text, write_model

NEON = "armv7-linux-gnueabihf:cortex-a15:+neon"
HELIUM = "thumbv8.1m.main-none-eabihf:cortex-m55"
X87 = ["i686-linux-gnu", "i686-linux-gnu:pentium3"]
COUNT = 4096
PROGRAM = """
!t = tensor<4096xF>
!b = tensor<4096xi1>
func.func @main(%x: !t, %y: !t) -> (!t, !t, !t, !t, !t, !t, !t, !t, !b, tensor<F>) {
  %sum = arith.addf %x, %y : !t
  %product = arith.mulf %x, %y : !t
  %quotient = arith.divf %x, %y : !t
  %size = math.absf %x : !t
  %root = math.sqrt %size : !t
  %square = arith.mulf %x, %x : !t
  %chain = arith.subf %square, %y : !t
  %greater = arith.maximumf %x, %y : !t
  %floor = math.floor %x : !t
  %nearest = math.roundeven %y : !t
  %less = arith.cmpf olt, %x, %y : !t
  %start = arith.constant dense<1.0> : tensor<F>
  %least = linalg.reduce { arith.minimumf } ins(%size : !t) outs(%start : tensor<F>) dimensions = [0]
  return %sum, %product, %quotient, %root, %chain, %greater, %floor, %nearest, %less, %least
      : !t, !t, !t, !t, !t, !t, !t, !t, !b, tensor<F>
}
"""

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")


def make_data(dtype):
    """Ordinary values, subnormals, and a sum that rounding twice gets wrong."""
    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    scales = rng.choice([1, 1, 1000, float(limits.tiny), float(limits.tiny) ** 0.5], COUNT)
    x, y = ((rng.normal(size=COUNT) * scales).astype(dtype) for _ in range(2))
    x[0], y[0] = 1, limits.eps / 2 * (1 + limits.eps)
    return x, y


@pytest.mark.parametrize("engine", ["tuned", "linalg"])
@pytest.mark.parametrize(
    ("target", "bits"),
    [
        (NEON, 32),
        ("armv8a-linux-gnueabihf:cortex-a53", 32),
        ("thumbv7em-none-eabi:cortex-m4", 32),
        ("thumbv7em-none-eabi:cortex-m4", 64),
        ("cortex-m0plus", 32),
        ("cortex-m4", 64),
        (HELIUM, 32),
        ("wasm32-simd", 32),
        (X87[0], 32),
        (X87[0], 64),
        (X87[1], 64),
    ],
)
def test_bits_are_numpys(tmp_path, target, bits, engine):
    x, y = make_data(f"float{bits}")
    expected = [x + y, x * y, x / y, np.sqrt(abs(x)), x * x - y, np.maximum(x, y)]
    expected += [np.floor(x), np.rint(y), x < y, abs(x).min()]
    options = [f"--target={target}", f"--engine={engine}"]
    actual = run_text(tmp_path, PROGRAM.replace("F", f"f{bits}"), [x, y], *options)
    assert [a.tobytes() == b.tobytes() for a, b in zip(actual, expected, strict=True)] == [
        True
    ] * 10


@pytest.mark.parametrize("engine", ["tuned", "linalg"])
def test_helium_computes_no_floats(tmp_path, engine):
    """Its vectors would flush subnormals."""
    model = write_model(tmp_path, PROGRAM.replace("F", "f32"))
    options = [f"--target={HELIUM}", f"--engine={engine}", "--emit=asm", "-o", "-"]
    text = execute("qnn-compile", model, *options).stdout
    assert re.search(r"vmul\.f32\s+s\d", text)
    assert not re.findall(r"\bv(?!abs|neg|mov)\w+\.f32\b.*\bq\d.*", text)


@pytest.mark.parametrize("target", [NEON, "cortex-m4"])
def test_a_32_bit_processor_converts_long_integers(tmp_path, target):
    text = """func.func @main(%x: tensor<64xi64>) -> (tensor<64xf64>, tensor<64xf64>) {
      %signed = arith.sitofp %x : tensor<64xi64> to tensor<64xf64>
      %unsigned = arith.uitofp %x : tensor<64xi64> to tensor<64xf64>
      return %signed, %unsigned : tensor<64xf64>, tensor<64xf64>
    }"""
    x = np.random.default_rng(0).integers(-(2**63), 2**63, 64) >> np.arange(64) // 4
    expected = [x.astype(np.float64), x.view(np.uint64).astype(np.float64)]
    assert_same(run_text(tmp_path, text, [x], f"--target={target}"), expected)


@pytest.mark.parametrize("pair", [(np.nan, 2.5), (1.5, np.nan), (-0.0, 0.0)])
def test_hexagon_chooses_scalars_by_their_comparison(tmp_path, pair):
    """Its own minimum and maximum would drop a NaN, and order the zeros."""
    text = """func.func @main(%a: tensor<f32>, %b: tensor<f32>) -> tensor<2xf32> {
      %x = tensor.extract %a[] : tensor<f32>
      %y = tensor.extract %b[] : tensor<f32>
      %less = arith.cmpf olt, %x, %y : f32
      %low = arith.select %less, %x, %y : f32
      %high = arith.select %less, %y, %x : f32
      %both = tensor.from_elements %low, %high : tensor<2xf32>
      return %both : tensor<2xf32>
    }"""
    inputs = [np.array(value, np.float32) for value in pair]
    [both] = run_text(tmp_path, text, inputs, "--target=hexagon-v66")
    assert both.tobytes() == np.array(inputs[::-1]).tobytes()
