"""Baseline x86-64 has no instruction for these, and its objects may not call libm."""

import ctypes
import ctypes.util
import platform

import numpy as np
import pytest
from tool_runner import execute, get_undefined_symbols, run_text

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="runs x86-64 code")
EDGES = [0, 0.3, 0.49999997, 0.5, 1, 1.5, 2.5, 3, 2**23 - 0.5, 2**23 + 1, 1e-45, 4e-45, 3e38]


def make_operands(arity):
    random = np.random.default_rng(arity)
    edges = np.array([*EDGES, np.inf, np.nan], np.float32)
    edges = np.concatenate([edges, -edges])
    parts = [
        np.stack(np.meshgrid(*[edges] * arity)).reshape(arity, -1),
        random.integers(0, 2**32, (arity, 4000), np.uint32).view(np.float32),
        random.normal(0, 50, (arity, 4000)).astype(np.float32),
    ]
    if arity == 3:
        # The product is a tie between two floats, which an addend too small for a double breaks.
        ties = [[4097, 4097, 2.0**-40], [4097, 4097, -(2.0**-40)], [4097, 4099, -(2.0**-40)]]
        parts.append(np.array(ties, np.float32).T)
    return list(np.concatenate(parts, axis=1))


@pytest.mark.parametrize(
    ("op", "function", "arity"),
    [
        ("math.roundeven", "rintf", 1),
        ("math.round", "roundf", 1),
        ("math.floor", "floorf", 1),
        ("math.ceil", "ceilf", 1),
        ("math.trunc", "truncf", 1),
        ("arith.remf", "fmodf", 2),
        ("math.fma", "fmaf", 3),
    ],
)
def test_bits_equal_libm(tmp_path, op, function, arity):
    operands = make_operands(arity)
    tensor = f"tensor<{operands[0].size}xf32>"
    names = [f"%x{i}" for i in range(arity)]
    model = f"""
      func.func @main({", ".join(f"{name}: {tensor}" for name in names)}) -> {tensor} {{
        %y = {op} {", ".join(names)} : {tensor}
        return %y : {tensor}
      }}"""
    options = ["--target=x86-64", "--engine=linalg"]
    [actual] = run_text(tmp_path, model, operands, *options)
    execute("qnn-compile", tmp_path / "model.mlir", "-o", tmp_path / "net.o", *options)
    assert not get_undefined_symbols(tmp_path / "net.o")

    oracle = getattr(ctypes.CDLL(ctypes.util.find_library("m")), function)
    oracle.restype, oracle.argtypes = ctypes.c_float, [ctypes.c_float] * arity
    expected = np.array([oracle(*row) for row in zip(*operands, strict=True)], np.float32)
    np.testing.assert_array_equal(actual, expected)
    np.testing.assert_array_equal(
        np.signbit(actual[actual == 0]), np.signbit(expected[actual == 0])
    )
