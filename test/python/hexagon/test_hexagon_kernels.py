"""HVX's integer forms of the rescales, and its partial loads and stores, against NumPy."""

import numpy as np
import pytest
from hexagon_runner import Program, tensor

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
INT32 = np.iinfo(np.int32)


def saturate(values, dtype):
    return np.clip(values, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def near_ties(multipliers, dtype):
    """For each multiplier, a column of the inputs around the steps of the result."""
    random = np.random.default_rng(0)
    limit = 1 << (np.iinfo(dtype).bits - 1)
    levels = np.concatenate([np.arange(-4, 4), random.integers(-limit, limit, 120)]) + 0.5
    steps = np.floor(levels[:, None] / multipliers)
    units = np.maximum(np.spacing(np.abs(steps).astype(np.float32)) / 2, 1)
    extremes = np.outer([INT32.min, INT32.max, -1, 0, 1], np.ones(len(multipliers)))
    inputs = [steps + offset * units for offset in range(-2, 4)]
    return saturate(np.nan_to_num(np.concatenate([*inputs, extremes])), np.int32)


def float_multipliers(least_exponent):
    """Powers of two make exact ties. Near-reciprocals make ties that come from rounding."""
    random = np.random.default_rng(1)
    exponents = random.integers(least_exponent, 3, (3, 33))
    return np.concatenate(
        [
            np.ldexp(1.0, exponents[0]),
            np.ldexp(random.uniform(1, 2, 33), exponents[1]),
            np.ldexp(
                8 / random.integers(5, 8, 33) + random.integers(-2, 3, 33) / 2**23, exponents[2]
            ),
        ]
    ).astype(np.float32)


@pytest.mark.parametrize("dtype", [np.int8, np.int16])
def test_float_rescale(dtype):
    program = Program()
    zero_point = program.constant(np.array(-3, np.int32))
    extremes = np.array([0, -0.0, 1e-45, 1e-30, 1e30, 3e38], np.float32)
    cases = [
        (float_multipliers(-7), program.constant),
        (np.concatenate([float_multipliers(-32), extremes]), program.constant),
        (float_multipliers(-32), program.input),
    ]
    for multipliers, give in cases:
        x = near_ties(multipliers, dtype)
        expected = saturate(np.rint(x.astype(np.float32) * multipliers) - 3, dtype)
        program.expect(
            f"qnn.rescale float {program.input(x)} "
            f"multiplier({give(multipliers)} : {tensor(multipliers)}) "
            f"output_zero_point({zero_point}) : {tensor(x)} -> {tensor(expected)}",
            expected,
        )
    program.check_vectorized()


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int32])
def test_rescale_with_one_rounding(dtype):
    program, random = Program(), np.random.default_rng(0)
    shifts = np.tile(np.arange(1, 63, dtype=np.int32), 2)
    multipliers = np.concatenate([np.full(62, 1 << 30), random.integers(0, 1 << 31, 62)])
    multipliers = (multipliers >> random.integers(0, 31, 124) * (shifts < 31)).astype(np.int32)
    x = near_ties(np.ldexp(multipliers, -shifts), dtype)
    product = x.astype(np.int64) * multipliers
    half = np.int64(1) << (shifts - 1)
    for rounding, term in {"floor": 0, "upward": half, "away": half - (product < 0)}.items():
        expected = saturate((product + term) >> shifts, dtype)
        program.expect(
            f"qnn.rescale {rounding} {program.input(x)} "
            f"multiplier({program.constant(multipliers)} : {tensor(multipliers)}) "
            f"shift({program.constant(shifts)} : {tensor(shifts)}) "
            f": {tensor(x)} -> {tensor(expected)}",
            expected,
        )
    program.check_vectorized()


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.uint16])
def test_narrowing_floats(dtype):
    program = Program()
    ties = np.arange(-70000, 70000, 13.5, np.float32)
    ties = np.concatenate([ties, np.arange(-300, 300, 0.5, np.float32)])
    extremes = np.array([0, 1e-45, 2**22, 2**23 + 1, 2**31, 3e38, np.inf, np.nan], np.float32)
    x = np.concatenate([ties, np.nextafter(ties, 0), extremes, -extremes])
    expected = saturate(np.nan_to_num(np.rint(x) + 5, nan=-np.inf), dtype)
    program.expect(
        f"qnn.narrow {program.input(x)} zero_point({program.constant(np.array(5, np.int32))}) "
        f": {tensor(x)} -> {tensor(expected)}",
        expected,
    )
    program.check_vectorized()


def test_tables_of_every_length():
    program, random = Program(), np.random.default_rng(0)
    table = random.permutation(256).astype(np.uint8)
    for size in (2, 3, 16, 31, 32, 33, 64, 100, 127, 128, 129, 1000):
        x = random.permutation(np.arange(size) + 120).astype(np.uint8)
        program.expect(
            f"qnn.lookup {program.input(x)}, {program.constant(table)} "
            f": {tensor(x)}, {tensor(table)} -> {tensor(x)}",
            table[x],
        )
    program.check_vectorized()


def test_copies_at_every_alignment():
    """The rows have an odd length, so each part starts at all offsets in a register."""
    program, random = Program(), np.random.default_rng(0)
    parts = [random.integers(-128, 128, (128, n), np.int8) for n in (2, 40, 127, 128, 129, 301)]
    expected = np.concatenate(parts, axis=1)
    program.expect(
        f"tensor.concat dim(1) {', '.join(map(program.input, parts))} "
        f": ({', '.join(map(tensor, parts))}) -> {tensor(expected)}",
        expected,
    )
    program.check()


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16])
@pytest.mark.parametrize("constant_weights", [True, False])
def test_products_of_odd_sizes(dtype, constant_weights):
    program, random = Program(), np.random.default_rng(0)
    zero_point = program.constant(np.array(7, np.int32))
    for weight_type, (rows, length, channels) in (
        (np.int8, (5, 3, 7)),
        (np.uint8, (19, 67, 33)),
        (np.int8, (3, 130, 161)),
    ):
        x = random.integers(-32768, 32768, (rows, length)).astype(dtype)
        w = random.integers(0, 256, (channels, length)).astype(weight_type)
        expected = (x.astype(np.int32) - 7) @ (w.astype(np.int32) - 7).T
        program.expect(
            f"qnn.dense {program.input(x)}, "
            f"{program.constant(w) if constant_weights else program.input(w)} "
            f"input_zero_point({zero_point}) weight_zero_point({zero_point}) "
            f": {tensor(x)}, {tensor(w)} -> {tensor(expected)}",
            expected,
        )
    assert program.check().count("matrix") == 3
