"""Code for NVIDIA's GPUs: on one if there is one, and otherwise in the simulation."""

import ctypes
import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import qnn_mlir
from assemble_ptx import check_graphs, find_faults
from compare_engines import compare
from tool_runner import (
    CORPUS,
    DIGITS,
    ROOT,
    SAMPLE,
    assert_same,
    execute,
    find_program,
    get_undefined_symbols,
    refusal,
    run_files,
    run_text,
    write_model,
)

CUDA = "--target=cuda-sm80"
TYPES = {"i8": np.int8, "ui8": np.uint8}


without_gpu = pytest.mark.skipif(Path("/dev/nvidiactl").exists(), reason="NVIDIA's driver is here")


@pytest.mark.parametrize("length", [1, 3, 4, 5, 13, 64, 131])
def test_reduction_length_in_every_signedness(tmp_path, length):
    """Both operands and all zero points come at run time, as MatMulInteger's may."""
    random = np.random.default_rng(length)
    parameters, lines, inputs, expected = [], [], [], []
    for n, (left, right) in enumerate((a, b) for a in TYPES for b in TYPES):
        x, w, zx, zw = (
            random.integers(0, 256, shape).astype(TYPES[name])
            for name, shape in [
                (left, (2, 67, length)),
                (right, (length, 35)),
                (left, 67),
                (right, 35),
            ]
        )
        inputs += [x, w, zx.astype(np.int32), zw.astype(np.int32)]
        expected.append((x - inputs[-2][:, None]) @ (w - inputs[-1]))
        tx, tw = f"tensor<2x67x{length}x{left}>", f"tensor<{length}x35x{right}>"
        parameters.append(f"%x{n}: {tx}, %w{n}: {tw}, %a{n}: tensor<67xi32>, %b{n}: tensor<35xi32>")
        lines.append(f"""%y{n} = qnn.batch_matmul %x{n}, %w{n} input_zero_point(%a{n} : tensor<67xi32>)
          weight_zero_point(%b{n} : tensor<35xi32>) : {tx}, {tw} -> !y""")
    text = f"""!y = tensor<2x67x35xi32>
      func.func @main({", ".join(parameters)}) -> (!y, !y, !y, !y) {{
        {" ".join(lines)}
        return %y0, %y1, %y2, %y3 : !y, !y, !y, !y
      }}"""
    assert_same(run_text(tmp_path, text, inputs, CUDA), expected)
    execute("qnn-compile", tmp_path / "model.mlir", "-o", tmp_path / "a.ptx")
    dots = set(re.findall(r"dp4a\.(\w+\.\w+)", (tmp_path / "a.ptx").read_text()))
    assert dots == {"s32.s32", "s32.u32", "u32.s32", "u32.u32"}


@pytest.mark.parametrize(
    ("engine", "has_ranges", "count"),
    [("tuned", False, 50), ("tuned", True, 10), ("linalg", False, 10)],
)
def test_random_graphs_equal_the_interpreter(engine, has_ranges, count):
    options = [CUDA, f"--engine={engine}"]
    assert not list(compare(range(40000, 40000 + count), [options], has_ranges=has_ranges))


def test_ptxas_takes_the_kernels_and_spills_nothing():
    assert not [*find_faults(DIGITS), *check_graphs(range(40000, 40015))]


@pytest.mark.skipif(not CORPUS.is_dir(), reason="no corpus; set QNN_CORPUS")
@pytest.mark.parametrize("name", ["ad01", "kws", "resnet8", "vww"])
def test_mlperf_tiny(tmp_path, name):
    folder = CORPUS / f"tflite-models/mlperf_{name}_int8"
    outputs = run_files(
        tmp_path, folder / "model.tflite", f"--input={folder}/case0/input0.npy", CUDA
    )
    assert_same(outputs, [np.load(folder / "case0/output0.npy")])


# Doubles x until it passes 1000, and adds that to a total that it keeps.
LOOP = b"""
  func.func @main(%x: tensor<i32>, %total: tensor<i32> {qnn.state = dense<5> : tensor<i32>})
      -> (tensor<i32>, tensor<i32>) {
    %limit = arith.constant 1000 : i32
    %grown = scf.while (%a = %x) : (tensor<i32>) -> tensor<i32> {
      %value = tensor.extract %a[] : tensor<i32>
      %isSmall = arith.cmpi slt, %value, %limit : i32
      scf.condition(%isSmall) %a : tensor<i32>
    } do {
    ^body(%b: tensor<i32>):
      %twice = arith.addi %b, %b : tensor<i32>
      scf.yield %twice : tensor<i32>
    }
    %sum = arith.addi %grown, %total : tensor<i32>
    return %sum, %sum : tensor<i32>, tensor<i32>
  }"""


@pytest.mark.filterwarnings("ignore:.*simulation")
def test_control_flow_and_state():
    model = qnn_mlir.compile(LOOP, target="cuda-sm80")
    assert [int(model(np.int32(x))[0]) for x in (3, 1000)] == [1541, 2541]
    model.reset()
    assert model(np.int32(600))[0] == 1205


def write_rotation(folder, waits, alignment=4):
    """Each of four threads takes its neighbour's element from shared memory."""
    return write_model(
        folder,
        f"""
      func.func @main(%x: tensor<2x4xi32>) -> tensor<2x4xi32> {{
        %c1 = arith.constant 1 : index
        %c2 = arith.constant 2 : index
        %c4 = arith.constant 4 : index
        %in = bufferization.to_buffer %x read_only : tensor<2x4xi32> to memref<2x4xi32>
        %out = memref.alloc() : memref<2x4xi32>
        gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c2, %gz = %c1)
            threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1)
            workgroup(%shared : memref<4xi32, #gpu.address_space<workgroup>>) {{
          %one = vector.load %in[%by, %tx] {{alignment = {alignment}}} : memref<2x4xi32>, vector<1xi32>
          %own = vector.extract %one[0] : i32 from vector<1xi32>
          memref.store %own, %shared[%tx] : memref<4xi32, #gpu.address_space<workgroup>>
          %waits = arith.cmpi ult, %tx, {waits} : index
          scf.if %waits {{ gpu.barrier }}
          %next = arith.addi %tx, %c1 : index
          %place = arith.remui %next, %sx : index
          %other = memref.load %shared[%place] : memref<4xi32, #gpu.address_space<workgroup>>
          memref.store %other, %out[%by, %tx] : memref<2x4xi32>
          gpu.terminator
        }}
        %y = bufferization.to_tensor %out restrict : memref<2x4xi32> to tensor<2x4xi32>
        return %y : tensor<2x4xi32>
      }}""",
    )


@without_gpu
def test_simulation_has_blocks_shared_memory_and_barriers(tmp_path):
    x = np.arange(8, dtype=np.int32).reshape(2, 4)
    np.save(tmp_path / "x.npy", x)
    options = [f"--input={tmp_path}/x.npy", CUDA, "--engine=linalg"]
    assert_same(run_files(tmp_path, write_rotation(tmp_path, "%c4"), *options), [np.roll(x, -1, 1)])
    assert "never reach a barrier" in refusal("qnn-run", write_rotation(tmp_path, "%c2"), *options)
    assert "misaligned address" in refusal("qnn-run", write_rotation(tmp_path, "%c4", 8), *options)


@without_gpu
def test_simulation_says_so_and_is_not_timed():
    result = execute("qnn-run", DIGITS, f"--input={SAMPLE}", CUDA)
    assert "at index 7" in result.stdout
    assert "the kernels run in a simulation on the host" in result.stderr
    assert "cannot be timed" in refusal("qnn-run", DIGITS, CUDA, "--benchmark")
    assert "dp4a tile" in execute("qnn-run", DIGITS, CUDA, "--profile").stdout


class Caller:
    """A C program's view of a library that holds the real PTX."""

    def __init__(self, folder):
        self.net = ctypes.CDLL(str(folder / "net.so"))
        self.net.net_error.restype = ctypes.c_char_p
        self.storage = np.full(self.net.net_arena_size() + 128, 0x5A, np.uint8)
        self.arena = ctypes.c_void_p(-self.storage.ctypes.data % 128 + self.storage.ctypes.data)
        self.net.net_init(self.arena)

    def run(self, arena=None):
        x, y = ctypes.c_int32(2000), ctypes.c_int32()
        lists = (ctypes.byref(ctypes.pointer(number)) for number in (x, y))
        status = self.net.net_run(arena or self.arena, *lists, None)
        return status, self.net.net_error(self.arena).decode()


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cuda")
    # The mock's memory stays 0, so the loop must end on that.
    model = write_model(folder, LOOP.decode().replace("slt", "sgt"))
    execute("qnn-compile", model, CUDA, "-o", folder / "net.so")
    sources = [ROOT / "test/python/mock_cuda.c", "-Wl,-soname,libcuda.so.1"]
    execute(find_program("clang-22", "cc"), "-shared", "-fPIC", *sources, "-o", folder / "mock.so")
    return folder


@without_gpu
def test_missing_driver_is_a_status(library, tmp_path):
    caller = Caller(library)
    assert caller.run() == (4, "cannot open libcuda.so.1, which is NVIDIA's driver")
    assert caller.run(ctypes.c_void_p(caller.arena.value + 8))[0] == 1
    caller.net.net_release(caller.arena)
    with pytest.raises(qnn_mlir.CompileError, match="the GPU cannot run the model: cannot open"):
        qnn_mlir.load(library / "net.so")(np.int32(1))
    assert not execute("qnn-compile", DIGITS, CUDA, "-o", tmp_path / "net.o").stderr
    assert get_undefined_symbols(tmp_path / "net.o") <= {"dlopen", "dlsym", "memset"}


def drive_the_mock(folder):
    driver = ctypes.CDLL(str(folder / "mock.so"))
    device_bytes = int(re.search(r"NET_DEVICE_BYTES (\d+)", (folder / "net.h").read_text())[1])

    def count_held():
        names = ("retained", "current", "modules", "allocated")
        return [ctypes.c_int.in_dll(driver, name).value for name in names]

    caller = Caller(folder)
    for function, result, status in [
        (b"cuInit", 100, 4),
        (b"cuDeviceGet", 101, 4),
        (b"cuDevicePrimaryCtxRetain", 2, 5),
        (b"cuCtxPushCurrent_v2", 999, 6),
        (b"cuModuleLoadData", 209, 6),
        (b"cuModuleGetFunction", 500, 6),
        (b"cuMemAlloc_v2", 2, 5),
        (b"cuMemcpyHtoD_v2", 700, 6),
        (b"cuLaunchKernel", 701, 6),
        (b"cuMemcpyDtoH_v2", 700, 6),
        (b"cuCtxSynchronize", 719, 6),
    ]:
        driver.mock_fail(function, result)
        assert caller.run() == (status, "as the driver says"), function
        assert count_held() == [0, 0, 0, 0], function
    driver.mock_fail(b"", 0)
    for _ in range(2):
        for _ in range(2):
            assert caller.run() == (0, "")
            caller.net.net_init(caller.arena)
        assert count_held() == [1, 0, 1, device_bytes]
        caller.net.net_release(caller.arena)
        caller.net.net_release(caller.arena)
        assert count_held() == [0, 0, 0, 0]


def test_each_failure_of_the_driver_is_a_status_and_leaks_nothing(library):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(drive_the_mock, library).result(timeout=120)


def test_python_saves_ptx(tmp_path):
    path = qnn_mlir.compile(DIGITS, target="cuda-sm80").save(tmp_path / "net.ptx")
    assert list(tmp_path.iterdir()) == [path]
    assert ".target sm_80" in path.read_text()


def test_refusals(tmp_path):
    message = refusal("qnn-compile", DIGITS, "--target=aarch64", "-o", tmp_path / "a.ptx")
    assert "PTX needs a target such as cuda-sm80, not 'aarch64'" in message
    options = [CUDA, "--offload=ethos-n", "--offload-mode=call", "-o", tmp_path / "a.o"]
    assert "code for a GPU cannot call regions" in refusal("qnn-compile", DIGITS, *options)
    options = ["--target=nvptx-nvidia-cuda", "--sample-inputs"]
    assert "needs 64-bit addresses" in refusal("qnn-run", DIGITS, *options)
    assert not list(tmp_path.iterdir())
