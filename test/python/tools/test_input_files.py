"""Inputs as people really have them. The models return their inputs."""

import io

import numpy as np
import onnx
import pytest
from tool_runner import assert_same, refusal, run_files, write_model

X = np.linspace(-3, 20, 24, dtype=np.float32).reshape(1, 2, 3, 4)
Q = np.array([-128, 0, 127], np.int8)
FLOAT = 'tensor<1x2x3x4xf32> {qnn.name = "x"}'
QUANTIZED = 'tensor<3xi8> {qnn.name = "q", qnn.scale = 0.5 : f32, qnn.zero_point = 1 : i32}'


def make_identity(folder, *arguments):
    types = ", ".join(argument.split()[0] for argument in arguments)
    parameters = ", ".join(f"%a{i}: {argument}" for i, argument in enumerate(arguments))
    values = ", ".join(f"%a{i}" for i in range(len(arguments)))
    text = f"func.func @main({parameters}) -> ({types}) {{ return {values} : {types} }}"
    return write_model(folder, text)


def npy(array, version=None):
    data = io.BytesIO()
    np.lib.format.write_array(data, array, version)
    return data.getvalue()


def npz(save, *arrays, **named):
    data = io.BytesIO()
    save(data, *arrays, **named)
    return data.getvalue()


def typed_proto(array):
    kind = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
    return onnx.helper.make_tensor("", kind, array.shape, array.ravel()).SerializeToString()


def feed(folder, argument, contents, *options, name="data"):
    (folder / name).write_bytes(contents)
    return (
        make_identity(folder, argument),
        f"--input={folder / name}",
        "--engine=reference",
        *options,
    )


GOOD_FILES = {
    "version 1": npy(X, (1, 0)),
    "version 2": npy(X, (2, 0)),
    "version 3": npy(X, (3, 0)),
    "big-endian": npy(X.astype(">f4")),
    "Fortran order": npy(np.asfortranarray(X)),
    "float64": npy(X.astype(np.float64)),
    "no batch": npy(X[0]),
    "all at once": npy(np.asfortranarray(X[0].astype(">f8"))),
    "npz": npz(np.savez, x=X),
    "compressed npz": npz(np.savez_compressed, x=X),
    "positional npz": npz(np.savez, X),
    "raw proto": onnx.numpy_helper.from_array(X, "other").SerializeToString(),
    "typed proto": typed_proto(X),
}


@pytest.mark.parametrize("kind", GOOD_FILES)
def test_every_form_gives_the_same_tensor(tmp_path, kind):
    assert_same(run_files(tmp_path, *feed(tmp_path, FLOAT, GOOD_FILES[kind])), [X])


@pytest.mark.parametrize("encode", [npy, typed_proto])
@pytest.mark.parametrize(
    ("element", "dtype"),
    [("i1", "?"), ("i8", "i1"), ("ui8", "u1"), ("i16", "i2"), ("i32", "i4"), ("i64", "i8")],
)
def test_integer_types(tmp_path, element, dtype, encode):
    array = np.array([0, 1, -1, -(2**62) - 1]).astype(dtype)
    arguments = feed(tmp_path, f"tensor<4x{element}>", encode(array))
    assert_same(run_files(tmp_path, *arguments), [array])


def test_raw_data(tmp_path):
    assert_same(run_files(tmp_path, *feed(tmp_path, FLOAT, X.tobytes(), name="x=1.BIN")), [X])
    looks_like_text = feed(tmp_path, "tensor<2xui8>", b"\xff\xfe", name="x.bin")
    assert_same(run_files(tmp_path, *looks_like_text), [np.array([255, 254], np.uint8)])
    message = refusal("qnn-run", *feed(tmp_path, FLOAT, bytes(95), name="x.bin"))
    assert "input 'x' expects float32[1, 2, 3, 4], which is 96 bytes, but was given 95" in message


def test_inputs_by_name(tmp_path):
    model = make_identity(tmp_path, FLOAT, QUANTIZED)
    np.savez(tmp_path / "both.npz", q=Q, x=X)
    np.save(tmp_path / "q.npy", Q)
    np.save(tmp_path / "x.npy", X)
    for options in (["--input=both.npz"], ["--input=q=q.npy", "--input=x.npy"]):
        assert_same(run_files(tmp_path, model, *options, cwd=tmp_path), [X, Q])
    for options, cause in [
        (
            ["--input=x.npy"],
            "takes 2 inputs: 'x' float32[1, 2, 3, 4], 'q' int8[3]; but was given 1",
        ),
        (["--input=q=q.npy", "--input=q=q.npy"], "input 'q' was given twice"),
        (["--input=z=q.npy", "--input=x.npy"], "no input is named 'z'"),
        (["--input=x=both.npz"], "takes one array, not 2"),
    ]:
        assert cause in refusal("qnn-run", model, *options, cwd=tmp_path)


def test_quantizing_float_data(tmp_path):
    data = npy(np.array([-np.inf, 1.25, 63.4]))
    assert "--quantize-inputs" in refusal("qnn-run", *feed(tmp_path, QUANTIZED, data))
    # 2.5 steps round to 2, and 127 + 1 saturates.
    outputs = run_files(tmp_path, *feed(tmp_path, QUANTIZED, data, "--quantize-inputs"))
    assert_same(outputs, [np.array([-128, 3, 127], np.int8)])
    nans = feed(tmp_path, QUANTIZED, npy(np.full(3, np.nan)), "--quantize-inputs")
    assert "is NaN" in refusal("qnn-run", *nans)


BAD_FILES = {
    "expects float32[1, 2, 3, 4], but was given int32[1, 2, 3, 4]": npy(X.astype(np.int32)),
    "input 'x' expects float32[1, 2, 3, 4], but was given float32[1, 4, 3, 2]": npy(
        X.swapaxes(1, 3)
    ),
    "takes 96 bytes, but the file has 95; is it truncated?": npy(X)[:-1],
    "takes 96 bytes, but the file has 97": npy(X) + b"\0",
    "header is truncated": npy(X)[:40],
    "'|O' is not a bool": npy(np.array([None])),
    "'<c8' is not a bool": npy(X.astype(np.complex64)),
    "does not describe a plain array": npy(np.zeros(2, [("a", "f4")])),
    "negative size": npy(X).replace(b"(1, 2", b"(1,-2"),
    "over the limit": npy(X).replace(b"4), }" + b" " * 18, b"4611686018427387904), }"),
    "archive is damaged or truncated": GOOD_FILES["npz"][:-30],
    "array 'x': the .npz archive is damaged": GOOD_FILES["npz"].replace(X.tobytes(), bytes(96)),
    "ONNX tensor is damaged or truncated": GOOD_FILES["raw proto"][:-5],
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\n",
    "a PNG image": b"\x89PNG\r\n\x1a\n",
    "must end in .bin": b"1.0, 2.0",
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_bad_file_is_explained(tmp_path, cause):
    assert cause in refusal("qnn-run", *feed(tmp_path, FLOAT, BAD_FILES[cause]))
