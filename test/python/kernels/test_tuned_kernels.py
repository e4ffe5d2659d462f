"""Layers large enough to reach each kernel's special forms, against the interpreter."""

import re
from pathlib import Path

import numpy as np
import pytest
from tool_runner import execute, run_text

TYPES = {"int8": "i8", "uint8": "ui8", "int32": "i32", "int64": "i64", "float32": "f32"}
HAS_AVX2 = "avx2" in Path("/proc/cpuinfo").read_text().split()
needs_avx2 = pytest.mark.skipif(not HAS_AVX2, reason="needs a processor with AVX2")
VECTOR_TARGETS = ["host", "aarch64-dotprod", "hexagon-v66"]


def tensor(shape, dtype):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{TYPES[np.dtype(dtype).name]}>"


def constant(name, array):
    data = array.tobytes().hex()
    return f'%{name} = qnn.constant dense<"0x{data}"> : {tensor(array.shape, array.dtype)}'


def check(tmp_path, x, result, body, kernel, target="host", *more):
    """Runs `body`, from %x to %y, on three threads, and expects `kernel` in the profile."""
    lines = "\n".join(body)
    text = f"func.func @main(%x: {tensor(x.shape, x.dtype)}) -> {result} {{\n{lines}\nreturn %y : {result}\n}}"
    options = [f"--target={target}", "--threads=3", *more]
    [expected] = run_text(tmp_path, text, [x], "--engine=reference")
    [actual] = run_text(tmp_path, text, [x], *options)
    profile = execute("qnn-run", tmp_path / "model.mlir", *options, "--profile", "--runs=1")
    assert kernel in profile.stdout
    assert len(np.unique(expected)) > 10
    np.testing.assert_array_equal(actual, expected)


def extreme_input(random, shape, dtype):
    """Mostly the two ends of the range, where a saturating sum would show."""
    limits = np.iinfo(dtype)
    noise = random.integers(limits.min, limits.max + 1, shape)
    return np.choose(random.choice([0, 1, 1, 2], shape), [limits.min, limits.max, noise]).astype(
        dtype
    )


def convolution(random, x, weights, stride=1, convention=None, relu=False, dilation=1):
    """A SAME convolution; with a convention, also a bias and a requantize."""
    outputs, taps = weights.shape[:2]
    shape = (x.shape[0], *(-(-size // stride) for size in x.shape[1:3]), outputs)
    sums, pad = tensor(shape, np.int32), taps // 2 * dilation
    body = [
        constant("w", weights),
        constant("z", np.array(5, np.int32)),
        f"%{'sums' if convention else 'y'} = qnn.conv2d %x, %w input_zero_point(%z)"
        f" {{groups = {x.shape[3] // weights.shape[3]}, strides = array<i64: {stride}, {stride}>,"
        f" dilations = array<i64: {dilation}, {dilation}>,"
        f" padding = array<i64: {pad}, {pad}, {pad}, {pad}>}}"
        f" : {tensor(x.shape, x.dtype)}, {tensor(weights.shape, weights.dtype)} -> {sums}",
    ]
    if not convention:
        return sums, body
    result = tensor(shape, x.dtype)
    scales = random.uniform(0.3, 3, outputs) / (60 * np.sqrt(weights[0].size))
    body += [
        constant("bias", random.integers(-5000, 5000, outputs).astype(np.int32)),
        constant("scales", scales.astype(np.float32)),
        constant("one", np.array(1, np.float32)),
        constant("zero", np.array(0, np.int32)),
        f"%biased = qnn.bias_add %sums, %bias : {sums}, tensor<{outputs}xi32>",
        f"%narrow = qnn.requantize %biased from(%one, %zero)"
        f" weight_scale(%scales : tensor<{outputs}xf32>) to(%one, %z) {convention}"
        f" : {sums} -> {result}",
        f"%y = qnn.clamp %narrow, {5 if relu else np.iinfo(x.dtype).min}, 127 : {result}",
    ]
    return result, body


@needs_avx2
@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
@pytest.mark.parametrize(
    ("shape", "patch"),
    [
        ((1, 16, 16, 32), 4),
        ((2, 15, 11, 45), 4),
        ((1, 37, 64, 24), 4),
        ((2, 3, 19, 45), 2),
        # These sums are too large for patches of 4.
        ((1, 8, 8, 320), 2),
    ],
)
def test_winograd(tmp_path, shape, patch, dtype):
    random = np.random.default_rng(1)
    x = extreme_input(random, shape, dtype)
    weights = extreme_input(random, (37, 3, 3, shape[3]), np.int8)
    check(tmp_path, x, *convolution(random, x, weights), f"patch {patch}", "x86-64-avx2")


@needs_avx2
@pytest.mark.parametrize(("channels", "patch"), [(228, 4), (229, 2)])
def test_winograd_with_the_largest_sums(tmp_path, channels, patch):
    """9 * 228 * 255 * 128 is just below 2^26."""
    random = np.random.default_rng(1)
    x = extreme_input(random, (1, 16, 16, channels), np.uint8)
    x[:, :8] = 255
    weights = extreme_input(random, (16, 3, 3, channels), np.int8)
    weights[0], weights[1] = -128, 127
    check(tmp_path, x, *convolution(random, x, weights), f"patch {patch}", "x86-64-avx2")


@needs_avx2
@pytest.mark.parametrize(("taps", "stride"), [(1, 1), (3, 2), (5, 1)])
def test_pairs_that_would_saturate_get_extra_steps(tmp_path, taps, stride):
    random = np.random.default_rng(2)
    x = extreme_input(random, (1, 11, 13, 202), np.uint8)
    weights = random.integers(-64, 65, (40, taps, taps, 202)).astype(np.int8)
    pairs = weights.reshape(-1, 2)
    for pair in [(127, 127), (-128, -128), (127, 2), (-128, -1), (127, 1), (-128, 0)]:
        pairs[random.integers(0, len(pairs), len(pairs) // 2000)] = pair
    check(tmp_path, x, *convolution(random, x, weights, stride), "vpmaddubsw ", "x86-64-avx2")


@needs_avx2
@pytest.mark.parametrize(("taps", "stride", "channels"), [(1, 1, 202), (3, 2, 200), (5, 1, 132)])
def test_small_weights_join_two_steps(tmp_path, taps, stride, channels):
    random = np.random.default_rng(2)
    x = extreme_input(random, (1, 11, 13, channels), np.uint8)
    weights = random.integers(-32, 33, (40, taps, taps, channels)).astype(np.int8)
    flat = weights.reshape(-1)
    for run in [[127] * 8, [-128] * 8, [33] * 8, [32] * 8, [127, -128] * 4]:
        for first in random.integers(0, len(flat) - 8, 1 + len(flat) // 20000):
            flat[first : first + 8] = run
    check(tmp_path, x, *convolution(random, x, weights, stride), "vpaddw", "x86-64-avx2")


@needs_avx2
@pytest.mark.parametrize(
    ("plan", "kernel"),
    [
        ("matrix:tile=1x8:dot=vpmaddwd", "vpmaddwd tile 1x8"),
        ("matrix:tile=3x24:dot=vpmaddubsw", "vpmaddubsw tile 3x24"),
        ("matrix:tile=4x16:dot=vpmaddubsw+vpaddw", "vpmaddubsw+vpaddw tile 4x16"),
        ("winograd:tile=5x16:patch=2", "tile 5x16 patch 2"),
        ("winograd:tile=1x40:patch=4", "tile 1x40 patch 4"),
    ],
)
def test_a_forced_plan_gives_the_same_bits(tmp_path, plan, kernel):
    random = np.random.default_rng(8)
    x = extreme_input(random, (1, 9, 13, 21), np.int8)
    layer = convolution(random, x, extreme_input(random, (37, 3, 3, 21), np.int8))
    check(tmp_path, x, *layer, kernel, "x86-64-avx2", f"--force-kernel={plan}")


@pytest.mark.parametrize("relu", [False, True])
@pytest.mark.parametrize("convention", ["tflite", "onnx", "tvm_upward", "tvm_tonearest"])
def test_rescale_is_exact_on_every_accumulator(tmp_path, convention, relu):
    """Two inputs with weights 1 and 127 reach every sum in a range of 32,000."""
    random = np.random.default_rng(3)
    x = np.stack(np.meshgrid(np.arange(127), np.arange(-128, 128)), -1)[None].astype(np.int8)
    weights = np.tile(np.array([1, 127], np.int8), (24, 1, 1, 1))
    check(tmp_path, x, *convolution(random, x, weights, 1, convention, relu), "matrix")


@pytest.mark.parametrize("target", ["host", "x86-64"] if HAS_AVX2 else ["host"])
@pytest.mark.parametrize(("channels", "taps", "stride"), [(8, 3, 1), (72, 5, 2), (144, 3, 2)])
def test_depthwise(tmp_path, channels, taps, stride, target):
    random = np.random.default_rng(4)
    x = extreme_input(random, (2, 41, 45, channels), np.int8)
    weights = extreme_input(random, (channels, taps, taps, 1), np.uint8)
    layer = convolution(random, x, weights, stride)
    check(tmp_path, x, *layer, "depthwise", target)


@pytest.mark.parametrize("target", VECTOR_TARGETS)
@pytest.mark.parametrize(
    ("shape", "taps", "stride", "dilation"),
    [
        ((1, 19, 23, 3), 3, 2, 1),
        ((1, 9, 40, 24), 5, 3, 1),
        ((2, 37, 5, 40), 3, 1, 19),
        ((1, 1, 3, 200), 7, 1, 1),
    ],
)
def test_depthwise_strips_at_the_edges(tmp_path, shape, taps, stride, dilation, target):
    random = np.random.default_rng(12)
    x = extreme_input(random, shape, np.int8)
    weights = extreme_input(random, (shape[3], taps, taps, 1), np.int8)
    layer = convolution(random, x, weights, stride, dilation=dilation)
    check(tmp_path, x, *layer, "depthwise", target, "--force-kernel=depthwise")


@needs_avx2
@pytest.mark.parametrize(("outputs", "pixels", "stride"), [(4, 2, 1), (2, 4, 2), (3, 2, 2)])
def test_narrow_pixels_share_a_register(tmp_path, outputs, pixels, stride):
    random = np.random.default_rng(13)
    x = extreme_input(random, (2, 13, 24, 3), np.int8)
    weights = extreme_input(random, (outputs, 3, 3, 3), np.int8)
    layer = convolution(random, x, weights, stride, "tflite")
    check(tmp_path, x, *layer, f"pixels {pixels}", "x86-64-avx2", "--force-kernel=matrix")


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
@pytest.mark.parametrize(
    ("taps", "stride", "padding", "depth"),
    [(2, 2, (0, 0), 1), (4, 2, (1, 1), 4), (3, 2, (0, 0), 4), (3, 2, (1, 0), 4), (5, 3, (4, 0), 4)],
)
def test_a_transposed_convolution_skips_its_gaps(tmp_path, taps, stride, padding, depth, dtype):
    """Each result takes `depth` of the window's taps."""
    random = np.random.default_rng(14)
    x = extreme_input(random, (2, 7, 9, 20), dtype)
    weights = extreme_input(random, (19, taps, taps, 20), np.int8)
    sizes = [(size - 1) * stride + taps - sum(padding) for size in x.shape[1:3]]
    result = tensor((2, *sizes, 19), np.int32)
    body = [
        constant("w", weights),
        constant("z", np.array(5, np.int32)),
        f"%y = qnn.conv2d_transpose %x, %w input_zero_point(%z)"
        f" {{strides = array<i64: {stride}, {stride}>,"
        f" padding = array<i64: {', '.join(map(str, np.repeat(padding, 2)))}>}}"
        f" : {tensor(x.shape, dtype)}, {tensor(weights.shape, np.int8)} -> {result}",
    ]
    check(tmp_path, x, result, body, f"x{20 * depth}x19")


@pytest.mark.parametrize("channels", [4, 21, 150])
@pytest.mark.parametrize(
    ("dtype", "mode"), [(np.uint8, "bilinear half_pixel"), (np.int8, "nearest_floor asymmetric")]
)
def test_resize_gathers_whole_pixels(tmp_path, dtype, mode, channels):
    x = np.random.default_rng(15).integers(0, 256, (2, 5, 7, channels)).astype(dtype)
    result = tensor((2, 17, 20, channels), dtype)
    body = [f"%y = qnn.resize {mode} %x tflite : {tensor(x.shape, dtype)} -> {result}"]
    check(tmp_path, x, result, body, f"gather 680x{channels}")


@pytest.mark.parametrize(
    ("shape", "stride", "dilation"),
    [
        ((1, 70, 75, 8), 1, 64),
        ((2, 9, 400, 150), 1, 190),
        ((1, 40, 90, 5), 2, 33),
        ((1, 20, 20, 8), 1, 30000),
    ],
)
def test_a_large_dilation_needs_no_large_arena(tmp_path, shape, stride, dilation):
    random = np.random.default_rng(9)
    x = extreme_input(random, shape, np.int8)
    weights = extreme_input(random, (9, 3, 3, shape[3]), np.int8)
    check(tmp_path, x, *convolution(random, x, weights, stride, dilation=dilation), "matrix")
    execute("qnn-compile", tmp_path / "model.mlir", "--max-threads=1", "-o", tmp_path / "m.o")
    [arena] = re.findall(r"#define M_ARENA_SIZE (\d+)", (tmp_path / "m.h").read_text())
    assert int(arena) < x.nbytes + (64 << 10)


@pytest.mark.parametrize("stride", [2, 3])
def test_taps_that_reach_the_last_pixel_are_kept(tmp_path, stride):
    """The stride leaves some padding unread, so the last taps lie further in than it suggests."""
    random = np.random.default_rng(11)
    x = extreme_input(random, (1, 2 * stride, 2 * stride, 8), np.int8)
    weights = extreme_input(random, (9, 3, 3, 8), np.int8)
    check(tmp_path, x, *convolution(random, x, weights, stride, dilation=stride + 1), "matrix")


def test_the_parts_of_a_long_concatenation_share_kernels(tmp_path):
    x = np.random.default_rng(10).integers(-999, 999, (3, 16)).astype(np.int32)
    part, count = tensor(x.shape, np.int8), 200
    body = []
    for i in range(count):
        body += [
            constant(f"m{i}", np.array(0.01 + i / 1000, np.float32)),
            f"%p{i} = qnn.rescale float %x multiplier(%m{i} : tensor<f32>)"
            f" : {tensor(x.shape, x.dtype)} -> {part}",
        ]
    result = tensor((3, 16 * count), np.int8)
    names = ", ".join(f"%p{i}" for i in range(count))
    body.append(f"%y = tensor.concat dim(1) {names} : ({', '.join([part] * count)}) -> {result}")
    check(tmp_path, x, result, body, "elementwise 3x16")
    lowered = execute(
        "qnn-compile", tmp_path / "model.mlir", "--stop-after-stage=lowering", "-o", "-"
    )
    assert lowered.stdout.count("qnn.kernel") == 32 + 1


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_kernels_write_into_a_concatenation(tmp_path, dtype):
    random = np.random.default_rng(7)
    x = extreme_input(random, (2, 9, 11, 35), dtype)
    weights = random.integers(-128, 128, (50, 3, 3, 35)).astype(np.int8)
    wide, body = convolution(random, x, weights, convention="onnx")
    image, result = tensor(x.shape, dtype), tensor((2, 9, 11, 155), dtype)
    body = [line.replace("%y", "%a") for line in body] + [
        f"%b = qnn.clamp %x, 3, 90 : {image}",
        "%c = qnn.max_pool %x {window = array<i64: 2, 2>, padding = array<i64: 1, 1, 0, 0>}"
        f" : {image} -> {image}",
        f"%y = tensor.concat dim(3) %c, %x, %a, %b : ({image}, {image}, {wide}, {image}) -> {result}",
    ]
    check(tmp_path, x, result, body, "elementwise 198x35")


@pytest.mark.parametrize(("rows", "length"), [(16, 128), (37, 131), (700, 3)])
def test_float_sums_keep_their_order(tmp_path, rows, length):
    x = np.random.default_rng(5).lognormal(0, 4, (rows, length)).astype(np.float32)
    result = tensor((rows, 1), np.float32)
    body = [f"%y = qnn.mean %x {{axes = array<i64: 1>}} : {tensor(x.shape, x.dtype)} -> {result}"]
    check(tmp_path, x, result, body, "row reduction")


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("permutation", [(0, 3, 1, 2), (0, 2, 3, 1), (3, 0, 2, 1)])
def test_transpose(tmp_path, permutation, dtype):
    x = np.random.default_rng(6).integers(0, 256, (2, 19, 5, 67)).astype(dtype)
    result = tensor(x.transpose(permutation).shape, dtype)
    body = [
        f"%empty = tensor.empty() : {result}",
        f"%y = linalg.transpose ins(%x : {tensor(x.shape, dtype)}) outs(%empty : {result})"
        f" permutation = {list(permutation)}",
    ]
    check(tmp_path, x, result, body, " transpose ")
