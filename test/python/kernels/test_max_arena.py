"""--max-arena, on the first blocks of a MobileNet."""

import re

import numpy as np
import pytest
from guard_pages import run_guarded
from test_tuned_kernels import constant, tensor
from tool_runner import execute, refusal, run_text

# The output channels, the window and the stride; no channels mean depthwise.
LAYERS = [(16, 3, 2), (0, 3, 1), (8, 1, 1), (96, 1, 1), (0, 3, 2), (16, 1, 1)]
RESIDUAL = [(96, 1, 1), (0, 5, 1), (16, 1, 1)]


def write_network(shape):
    random = np.random.default_rng(0)
    first = image = tensor(shape, np.int8)
    lines = [
        constant("s", np.array(0.05, np.float32)),
        constant("z", np.array(-7, np.int32)),
        constant("zero", np.array(0, np.int32)),
    ]
    for i, (outputs, taps, stride) in enumerate(LAYERS + RESIDUAL):
        groups = 1 if outputs else shape[3]
        weights = random.integers(-127, 128, (outputs or groups, taps, taps, shape[3] // groups))
        shape = (1, *(-(-size // stride) for size in shape[1:3]), len(weights))
        sums, result, pad = tensor(shape, np.int32), tensor(shape, np.int8), taps // 2
        lines += [
            constant(f"w{i}", weights.astype(np.int8)),
            constant(f"s{i}", np.array(1 / (80 * np.sqrt(weights[0].size)), np.float32)),
            f"%a{i} = qnn.conv2d %x{i}, %w{i} input_zero_point(%z) {{groups = {groups},"
            f" strides = array<i64: {stride}, {stride}>,"
            f" padding = array<i64: {pad}, {pad}, {pad}, {pad}>}}"
            f" : {image}, {tensor(weights.shape, np.int8)} -> {sums}",
            f"%x{i + 1} = qnn.requantize %a{i} from(%s, %zero) weight_scale(%s{i} : tensor<f32>)"
            f" to(%s, %z) tflite : {sums} -> {result}",
        ]
        image = result
    lines += [
        f"%y = qnn.add %x{len(LAYERS)} from(%s, %z), %x{len(LAYERS + RESIDUAL)} from(%s, %z)"
        f" to(%s, %z) tflite : {image}, {image} -> {image}",
        f"return %y : {image}",
    ]
    return "\n".join([f"func.func @main(%x0: {first}) -> {image} {{", *lines, "}"])


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    """The model's file, an input, and the interpreter's outputs."""
    folder = tmp_path_factory.mktemp("network")
    x = np.random.default_rng(1).integers(-128, 128, (1, 122, 90, 3)).astype(np.int8)
    expected = run_text(folder, write_network(x.shape), [x], "--engine=reference")
    assert len(np.unique(expected[0])) > 100
    return folder / "model.mlir", x, expected


def read_arena(folder):
    return int(re.search(r"NET_ARENA_SIZE (\d+)", (folder / "net.h").read_text())[1])


@pytest.mark.parametrize("threads", [1, 3])
def test_a_third_of_the_arena_gives_the_same_bits(tmp_path, network, threads):
    model, x, expected = network
    execute("qnn-compile", model, "-o", tmp_path / "net.o", f"--max-threads={threads}")
    limit = read_arena(tmp_path) // 3 + 15_000 * (threads - 1)
    run_guarded(tmp_path, model, [x], expected, f"--max-threads={threads}", f"--max-arena={limit}")
    assert read_arena(tmp_path) <= limit


def test_the_error_gives_the_least_arena_that_works(tmp_path, network):
    model, x, expected = network
    command = ["qnn-compile", model, "-o", tmp_path / "net.o", "--max-threads=1"]
    message = refusal(*command, "--max-arena=1000")
    least = int(re.search(r"error: the arena needs (\d+) bytes, but max-arena is 1000", message)[1])
    assert not list(tmp_path.iterdir())
    run_guarded(tmp_path, model, [x], expected, "--max-threads=1", f"--max-arena={least}")
    assert read_arena(tmp_path) <= least
    assert "the arena needs" in refusal(*command, f"--max-arena={least - 1}")


def test_a_limit_that_is_met_changes_nothing(tmp_path, network):
    command = ["qnn-compile", network[0], "-o", tmp_path / "net.o"]
    execute(*command)
    unlimited = (tmp_path / "net.o").read_bytes()
    execute(*command, f"--max-arena={read_arena(tmp_path)}")
    assert (tmp_path / "net.o").read_bytes() == unlimited


def test_the_summary_names_the_stream_of_each_layer(network):
    summary = execute("qnn-compile", network[0], "--summary", "--force-kernel=stream").stdout
    rows = [line for line in summary.splitlines() if line.startswith("conv2d")]
    assert len(rows) == len(LAYERS + RESIDUAL)
    assert all(" stream 31x23x16 " in row for row in rows)


@pytest.mark.parametrize("target", ["aarch64-dotprod", "hexagon-v66"])
def test_streams_on_an_emulated_target(tmp_path, network, target):
    model, x, expected = network
    options = [f"--target={target}", "--threads=2", "--force-kernel=stream:rows=2", "--profile"]
    np.testing.assert_array_equal(run_text(tmp_path, model.read_text(), [x], *options), expected)
