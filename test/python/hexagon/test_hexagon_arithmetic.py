"""The arithmetic that Hexagon lacks, in vectors and in scalars, against NumPy's IEEE results."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from hexagon_runner import Program, element

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
COUNT = 12001


def edge_floats(dtype):
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny - info.smallest_subnormal, info.tiny, 0.5, 1]
    sizes += [1 + info.eps, 1.5, info.max, np.inf, np.nan]
    return np.array([sign * size for size in sizes for sign in (1, -1)], dtype)


def random_floats(random, dtype):
    """Any bits; or short significands, which make ties, near 1 or near the subnormals."""
    info = np.finfo(dtype)
    bits = np.frombuffer(random.bytes(COUNT * info.bits // 8), dtype)
    lengths = random.integers(1, info.nmant + 2, COUNT)
    short = np.ldexp(random.integers(-(2**lengths), 2**lengths), -lengths)
    centers = random.choice([0, 0, info.minexp, info.minexp // 2], COUNT)
    scaled = np.ldexp(short, centers + random.integers(-14, 15, COUNT)).astype(dtype)
    return np.where(random.random(COUNT) < 0.25, bits, scaled)


def float_operands(dtype, count):
    random = np.random.default_rng(count)
    edges = np.array(list(itertools.product(edge_floats(dtype), repeat=count)))
    return [np.concatenate([column, random_floats(random, dtype)]) for column in edges.T]


def fused_multiply_add(a, b, c):
    """Rounds the exact result, which is a rational number."""
    if not (np.isfinite(a) and np.isfinite(b)):
        return a * b + c
    if not np.isfinite(c):
        return c
    exact = Fraction(float(a)) * Fraction(float(b)) + Fraction(float(c))
    if exact == 0:
        return a * b + c
    info = np.finfo(a.dtype)
    power = exact.numerator.bit_length() - exact.denominator.bit_length()
    unit = max(power, info.minexp) - info.nmant
    size = np.ldexp(float(round(abs(exact) / Fraction(2) ** unit)), unit)
    return a.dtype.type(size if exact > 0 else -size)


def check(program, engine):
    if engine == "tuned":
        program.check_vectorized()
    else:
        program.check(engine)


@pytest.mark.parametrize(
    ("dtype", "engine"), [(np.float32, "tuned"), (np.float32, "linalg"), (np.float64, "linalg")]
)
def test_float_arithmetic(dtype, engine):
    program, kind = Program(), element(dtype)
    a, b = float_operands(dtype, 2)
    for op, expected in {"addf": a + b, "subf": a - b, "mulf": a * b, "divf": a / b}.items():
        program.expect_elementwise(f"%y = arith.{op} %a, %b : {kind}", [a, b], expected)
    unary = {"sqrt": np.sqrt, "floor": np.floor, "roundeven": np.rint, "absf": np.abs}
    for op, function in unary.items():
        program.expect_elementwise(f"%y = math.{op} %a : {kind}", [a], function(a))
    x, y, z = float_operands(dtype, 3)
    z[-3000:] = -(x * y)[-3000:]  # What is left is the product's rounding error.
    fused = np.array(list(map(fused_multiply_add, x, y, z)), dtype)
    program.expect_elementwise(f"%y = math.fma %a, %b, %c : {kind}", [x, y, z], fused)
    check(program, engine)


@pytest.mark.parametrize("engine", ["tuned", "linalg"])
def test_float_order(engine):
    program = Program()
    a, b = float_operands(np.float32, 2)
    outcomes = {"oeq": a == b, "olt": a < b, "oge": a >= b, "une": a != b, "ule": ~(a > b)}
    for predicate, holds in outcomes.items():
        for dtype in (np.int8, np.int32):
            program.expect_elementwise(
                f"%p = arith.cmpf {predicate}, %a, %b : f32\n"
                f"%y = arith.extui %p : i1 to {element(dtype)}",
                [a, b],
                holds.astype(dtype),
            )
    greatest = np.where(a == b, np.where(np.signbit(a), b, a), np.maximum(a, b))
    least = np.where(a == b, np.where(np.signbit(a), a, b), np.minimum(a, b))
    program.expect_elementwise("%y = arith.maximumf %a, %b : f32", [a, b], greatest)
    program.expect_elementwise("%y = arith.minimumf %a, %b : f32", [a, b], least)
    check(program, engine)


@pytest.mark.parametrize(
    ("dtype", "engine"), [(np.float32, "tuned"), (np.float32, "linalg"), (np.float64, "linalg")]
)
def test_extremes_that_ignore_nan(dtype, engine):
    program = Program()
    a, b = float_operands(dtype, 2)
    a, b = a[(a != 0) | (b != 0)], b[(a != 0) | (b != 0)]  # Either of two zeros may be chosen.
    greatest = np.where(np.isnan(a) | (b > a), b, a)
    least = np.where(np.isnan(a) | (b < a), b, a)
    for op, expected in {"maxnumf": greatest, "minnumf": least}.items():
        program.expect_elementwise(f"%y = arith.{op} %a, %b : {element(dtype)}", [a, b], expected)
    check(program, engine)


def random_integers(random, dtype):
    info = np.iinfo(dtype)
    values = random.integers(info.min, info.max, COUNT, dtype, endpoint=True)
    values >>= random.integers(0, info.bits, COUNT, dtype)
    return np.concatenate([np.array([info.min, info.max, info.min + 1, 0], dtype), values])


def test_vector_conversions():
    program = Program()
    words = random_integers(np.random.default_rng(0), np.int32)
    for op, source in (("sitofp", words), ("uitofp", words.view(np.uint32))):
        program.expect_elementwise(
            f"%y = arith.{op} %a : i32 to f32", [words], source.astype(np.float32)
        )
    (floats,) = float_operands(np.float32, 1)
    floats = np.concatenate([floats, words.astype(np.float32)])
    floats = floats[(floats >= -(2.0**31)) & (floats < 2.0**31)]
    program.expect_elementwise(
        "%y = arith.fptosi %a : f32 to i32", [floats], floats.astype(np.int32)
    )
    program.check_vectorized()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_half_floats(dtype):
    program, kind = Program(), element(dtype)
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(dtype)[::7]
    ties = halves + np.spacing(halves.astype(np.float16)).astype(dtype) / 2
    x = np.concatenate([halves, ties, np.nextafter(ties, 0), *float_operands(dtype, 1)])
    program.expect_elementwise(
        f"%h = arith.truncf %a : {kind} to f16\n%y = arith.extf %h : f16 to {kind}",
        [x],
        x.astype(np.float16).astype(dtype),
    )
    program.check()


@pytest.mark.parametrize(
    ("dtype", "engine"),
    [(np.int8, "tuned"), (np.int32, "tuned"), (np.int32, "linalg"), (np.int64, "linalg")],
)
def test_integer_division(dtype, engine):
    program, kind, random = Program(), element(dtype), np.random.default_rng(0)
    a, b = random_integers(random, dtype), random.permutation(random_integers(random, dtype))
    b[(b == 0) | ((b == -1) & (a == np.iinfo(dtype).min))] = 3
    unsigned = f"u{a.itemsize}"
    results = {"divsi": (a - np.fmod(a, b)) // b, "remsi": np.fmod(a, b)}
    results["divui"], results["remui"] = np.divmod(a.view(unsigned), b.view(unsigned))
    for op, expected in results.items():
        program.expect_elementwise(f"%y = arith.{op} %a, %b : {kind}", [a, b], expected.view(dtype))
    program.expect_elementwise(
        f"%d = arith.constant 49 : {kind}\n%y = arith.divsi %a, %d : {kind}",
        [a],
        (a - np.fmod(a, 49)) // 49,
    )
    check(program, engine)
