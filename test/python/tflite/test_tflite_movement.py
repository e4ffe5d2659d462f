"""Data movement and shape computations against TensorFlow."""

import pytest
from tflite_builder import Kind, Model, options
from tflite_oracle import check, run_tensorflow

TYPES = ["int8", "uint8", "float32"]
INT32 = Kind("int32")


@pytest.mark.parametrize("dtype", TYPES)
def test_rearrangements(dtype, tmp_path):
    m = Model()
    x = m.input(dtype, [2, 4, 6, 8])
    m.op("RESHAPE", [x, [3, -1]])
    m.op("RESHAPE", [x], None, options("Reshape", new_shape=[-1, 2, 2]))
    m.op("TRANSPOSE", [x, [3, 0, 2, 1]])
    m.op("SQUEEZE", [m.op("EXPAND_DIMS", [x, -2])], None, options("Squeeze", squeeze_dims=[3]))
    m.op("DEPTH_TO_SPACE", [x], None, options("DepthToSpace", block_size=2))
    m.op("SPACE_TO_DEPTH", [x], None, options("SpaceToDepth", block_size=2))
    batches = m.op("SPACE_TO_BATCH_ND", [x, [3, 2], [[1, 1], [0, 2]]])
    m.op("BATCH_TO_SPACE_ND", [batches, [3, 2], [[2, 0], [1, 2]]])
    batches = m.op("SPACE_TO_BATCH_ND", [m.input(dtype, [1, 7, 3]), [4], [[1, 4]]])
    m.op("BATCH_TO_SPACE_ND", [batches, [2], [[1, 0]]])
    m.op("TILE", [x, [1, 2, 1, 3]])
    m.op("BROADCAST_TO", [m.input(dtype, [3, 1]), [2, 3, 4]])
    check(m, tmp_path)


@pytest.mark.parametrize("dtype", TYPES)
def test_joins_and_pads(dtype, tmp_path):
    m = Model()
    x = m.input(dtype, [2, 4, 6])
    other = m.input(dtype if dtype == "uint8" else x.kind, [2, 3, 6])
    m.op("CONCATENATION", [x, other, x], None, options("Concatenation", axis=-2))
    m.op("PACK", [x, m.input(x.kind, [2, 4, 6])], None, options("Pack", values_count=2, axis=2))
    margins = [[0, 1], [3, 2], [1, 0]]
    m.op("PAD", [x, margins])
    m.op("PADV2", [x, margins, m.constant([9], x.kind)])
    m.op("PADV2", [x, margins, m.input(x.kind, [1])])
    for mode in range(2):
        m.op("MIRROR_PAD", [x, margins], None, options("MirrorPad", mode=mode))
    check(m, tmp_path)


@pytest.mark.parametrize("dtype", TYPES)
def test_indexing(dtype, tmp_path):
    m = Model()
    x = m.input(dtype, [3, 4, 6])
    m.op("SLICE", [x, [1, 0, 2], [-1, 3, 2]])
    m.op("REVERSE_V2", [x, [1]])
    m.op("SPLIT", [-1, x], [x.kind] * 3, options("Split", num_splits=3))
    m.op("SPLIT_V", [x, [1, -1, 2], 2], [x.kind] * 3, options("SplitV", num_splits=3))
    m.op("UNPACK", [x], [x.kind] * 4, options("Unpack", num=4, axis=1))
    indices = m.input(INT32, values=[[2, 0], [1, 2], [0, 3]])
    m.op("GATHER", [x, indices], None, options("Gather", axis=1))
    m.op("GATHER", [x, indices], None, options("Gather", axis=2, batch_dims=1))
    m.op("GATHER", [x, 2], None, options("Gather", axis=-1))
    m.op("GATHER_ND", [x, indices])
    m.op("EMBEDDING_LOOKUP", [m.input(INT32, values=[2, 2, 0]), x], x.kind)
    check(m, tmp_path)


def test_strided_slice(tmp_path):
    m = Model()
    x = m.input("int8", [5, 6, 7])
    for _ in range(20):
        begin, end = (m.rng.integers(-8, 9, 3) for _ in range(2))
        strides = m.rng.choice([-2, -1, 1, 1, 3], 3)
        masks = {"begin_mask": m.integer(0, 7), "end_mask": m.integer(0, 7)}
        m.op("STRIDED_SLICE", [x, begin, end, strides], None, options("StridedSlice", **masks))
    for masks in [
        {"shrink_axis_mask": 5},
        {"shrink_axis_mask": 1, "begin_mask": 1},
        {"ellipsis_mask": 1, "shrink_axis_mask": 4},
        {"ellipsis_mask": 2, "new_axis_mask": 1},
        {"new_axis_mask": 6},
        {"offset": True},
    ]:
        operands = [x, [1, 2, -3], [3, 4, 2 if "offset" in masks else 6], [1, 1, 1]]
        m.op("STRIDED_SLICE", operands, None, options("StridedSlice", **masks))
    check(m, tmp_path)


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_dynamic_update_slice(dtype, tmp_path):
    m = Model()
    x = m.input(dtype, [4, 5])
    for starts in [[1, 2], [-3, 9]]:
        m.op("DYNAMIC_UPDATE_SLICE", [x, m.input(x.kind, [2, 2]), m.input(INT32, values=starts)])
    check(m, tmp_path, expected=run_tensorflow(m, resolver="BUILTIN_WITHOUT_DEFAULT_DELEGATES"))


def test_shape_computations(tmp_path):
    m = Model()
    x = m.input("int8", [2, 3, 4])
    shape = m.op("SHAPE", [x], INT32, options("Shape", out_type=2))
    batch = m.op(
        "STRIDED_SLICE", [shape, [0], [1], [1]], None, options("StridedSlice", shrink_axis_mask=1)
    )
    rows = m.op("MUL", [batch, 3], None, options("Mul"))
    flat = m.op("PACK", [rows, -1], None, options("Pack", values_count=2))
    m.op("RESHAPE", [x, flat])
    m.op("RANK", [x], INT32)
    m.op("BROADCAST_ARGS", [shape, [5, 1, 1, 4]])
    real = Kind("float32")
    m.op("ZEROS_LIKE", [m.op("FILL", [shape, m.input(real, [])], real)])
    m.op("RANGE", [rows, -4, -3])
    m.op("RANGE", [m.constant(value, real) for value in (0.5, 2, 0.1)])
    on, off = m.constant(2, real), m.constant(-1, real)
    indices = m.input(INT32, values=[[0, 3], [7, 1]])
    for axis in (-1, 1):
        m.op("ONE_HOT", [indices, 4, on, off], real, options("OneHot", axis=axis))
    check(m, tmp_path)


def test_input_shape_follows_the_data(tmp_path):
    m = Model()
    x = m.input("int8", [3, 5])
    m.main.tensors[x.index].shape = [1, 5]
    m.main.tensors[x.index].shapeSignature = [-1, 5]
    m.op("TRANSPOSE", [x, [1, 0]])
    check(m, tmp_path)


def test_steps_through_empty_tensors(tmp_path):
    m = Model()
    nothing = m.input("float32", [0, 5])
    m.op("TOPK_V2", [nothing, 3], [nothing.kind, INT32])
    x = m.input("float32", [3, 5])
    m.op("DYNAMIC_UPDATE_SLICE", [x, nothing, m.input(INT32, values=[1, 0])])
    m.op("DYNAMIC_UPDATE_SLICE", [nothing, nothing, m.input(INT32, values=[0, 0])])
    check(m, tmp_path)
