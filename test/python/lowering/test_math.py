"""`qnn-approximate-math` against double-precision libm, and `qnn-emulate-fma` against fractions."""

import math
from fractions import Fraction

import numpy as np
import pytest
from programs import as_bits, qnn_opt, qnn_run

COUNT = 60_000
SPECIAL = [
    0,
    -0.0,
    np.inf,
    -np.inf,
    np.nan,
    1,
    -1,
    0.5,
    -0.5,
    2,
    -2,
    3,
    -3,
    1e-45,
    3e38,
    -2.5,
]
# The function, and the error allowed in units in the last place.
FUNCTIONS = {
    "exp": (np.exp, 1.1),
    "expm1": (np.expm1, 0.501),
    "log": (np.log, 1.1),
    "log1p": (np.log1p, 0.501),
    "atan": (np.arctan, 0.501),
    "tanh": (np.tanh, 2),
    "erf": (np.vectorize(math.erf), 2),
    "erfc": (np.vectorize(math.erfc), 0.501),
    "sin": (np.sin, 0.501),
    "cos": (np.cos, 0.501),
    "rsqrt": (lambda x: 1 / np.sqrt(x), 1.5),
    "floor": (np.floor, 0),
    "ceil": (np.ceil, 0),
    "trunc": (np.trunc, 0),
    "roundeven": (np.rint, 0),
    "round": (lambda x: np.copysign(np.floor(abs(x) + 0.5), x), 0),
}
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def sample(rng):
    """Special values, any bit patterns, the range that networks use, and halves."""
    third = COUNT // 3
    parts = [
        rng.integers(0, 2**32, third, np.uint32).view(np.float32),
        rng.normal(0, 2, third),
        rng.uniform(-110, 110, third - 1000),
        np.arange(-500, 500) / 2,
    ]
    values = np.concatenate(parts).astype(np.float32)
    values[: len(SPECIAL)] = SPECIAL
    return values


def compute(op, inputs, folder, rewrite="--qnn-approximate-math"):
    kind = f"tensor<{len(inputs[0])}xf32>"
    names = [f"%x{i}" for i in range(len(inputs))]
    text = f"""func.func @main({", ".join(f"{name}: {kind}" for name in names)}) -> {kind} {{
      %y = math.{op} {", ".join(names)} : {kind}
      return %y : {kind}
    }}"""
    text = qnn_opt(text, rewrite)
    assert f"math.{op} " not in text
    compiled = qnn_run(text, folder, "linalg", inputs)[0]
    assert as_bits(compiled) == as_bits(qnn_run(text, folder, "reference", inputs)[0])
    return compiled


def assert_within(actual, exact, units):
    rounded = exact.astype(np.float32)
    special = ~np.isfinite(rounded) | (exact == 0)
    assert as_bits(actual[special]) == as_bits(rounded[special])
    errors = abs(actual - exact)[~special] / np.spacing(abs(rounded[~special]))
    assert errors.max() <= units


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function(name, tmp_path):
    function, units = FUNCTIONS[name]
    x = sample(np.random.default_rng(1))
    assert_within(compute(name, [x], tmp_path), function(x.astype(np.float64)), units)


def test_power(tmp_path):
    rng = np.random.default_rng(2)
    grid = [axis.ravel() for axis in np.meshgrid(SPECIAL, SPECIAL)]
    base, exponent = (
        np.concatenate([axis, rng.permutation(sample(rng))]).astype(np.float32) for axis in grid
    )
    exact = np.power(base.astype(np.float64), exponent.astype(np.float64))
    assert_within(compute("powf", [base, exponent], tmp_path), exact, 0.501)


def test_fma(tmp_path):
    # The product of two odd 13-bit numbers may be a tie, which a tiny addend breaks.
    rng = np.random.default_rng(3)
    a, b = (rng.integers(2048, 4096, (2, 2000)) * 2 + 1).astype(np.float32)
    c = (rng.normal(size=2000) * 10.0 ** rng.integers(-20, 9, 2000)).astype(np.float32)
    actual = compute("fma", [a, b, c], tmp_path, "--qnn-emulate-fma")
    assert (actual != (a.astype(np.float64) * b + c).astype(np.float32)).any()
    for x, y, z, result in zip(a, b, c, actual, strict=True):
        exact = Fraction(float(x)) * Fraction(float(y)) + Fraction(float(z))
        for direction in (-np.inf, np.inf):
            neighbour = np.nextafter(result, np.float32(direction))
            assert abs(Fraction(float(result)) - exact) <= abs(Fraction(float(neighbour)) - exact)
