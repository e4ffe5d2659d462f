"""Models as people really have them."""

import gzip
import io
import os
import pty
import subprocess
import zipfile

import numpy as np
import onnx
import pytest
from tool_runner import BIN_DIR, DIGITS, SAMPLE, assert_same, execute, refusal, run_files

RUN = [f"--input={SAMPLE}", "--engine=reference"]
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return run_files(tmp_path_factory.mktemp("clean"), DIGITS, *RUN)


@pytest.mark.parametrize("name", ["MODEL.TFLITE", "model.onnx", "model", "my модель 模型.lite"])
def test_any_name(tmp_path, expected, name):
    (tmp_path / name).write_bytes(DIGITS.read_bytes())
    assert_same(run_files(tmp_path, tmp_path / name, *RUN), expected)


def test_standard_input(tmp_path, expected):
    assert_same(run_files(tmp_path, "-", *RUN, input=DIGITS.read_bytes()), expected)


def test_text_with_a_byte_order_mark_and_crlf(tmp_path, expected):
    text = "// From an editor.\n" + execute("qnn-translate", DIGITS).stdout
    (tmp_path / "model.mlir").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert_same(run_files(tmp_path, tmp_path / "model.mlir", *RUN), expected)


def test_bytecode(tmp_path, expected):
    execute("qnn-translate", DIGITS, "--emit-bytecode", "-o", tmp_path / "model.mlirbc")
    assert_same(run_files(tmp_path, tmp_path / "model.mlirbc", *RUN), expected)


def make_zip():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("data.pkl", "")
    return data.getvalue()


def make_float_model():
    return onnx.parser.parse_model("""
      <ir_version: 8, opset_import: ["" : 13]>
      net (float[N, 3] x) => (float[N, 3] y) { y = Relu(x) }""").SerializeToString()


WRONG_FILES = {
    "Git LFS pointer": LFS_POINTER,
    "HTML page": b"\n\n<!DOCTYPE html>\n<html><body>Sign in</body></html>",
    "JSON": b'{"error": "not found"}',
    "empty": b"",
    "gzip archive": gzip.compress(DIGITS.read_bytes()),
    "zip archive": make_zip(),
    "NumPy array": SAMPLE.read_bytes(),
    "UTF-16": "module {}".encode("utf-16"),
    "neither TFLite, ONNX nor MLIR": bytes(64),
    "expected a function @main": b"module {}",
    "1:1: error:": b"Not Found",
}


@pytest.mark.parametrize("cause", WRONG_FILES)
def test_wrong_file_is_named(tmp_path, cause):
    (tmp_path / "model.onnx").write_bytes(WRONG_FILES[cause])
    message = refusal("qnn-compile", "model.onnx", "-o", "net.o", cwd=tmp_path)
    assert message.startswith("model.onnx:")
    assert cause in message
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("whole", [DIGITS.read_bytes(), make_float_model()], ids=["tflite", "onnx"])
def test_truncated_download(tmp_path, whole):
    (tmp_path / "model").write_bytes(whole[: len(whole) // 2])
    assert "truncated" in refusal("qnn-run", tmp_path / "model")


def test_missing_file_folder_and_huge_file(tmp_path):
    assert "No such file" in refusal("qnn-run", tmp_path / "none.onnx")
    assert "Is a directory" in refusal("qnn-run", tmp_path)
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(3 << 30)
    assert "limit of 2 GiB" in refusal("qnn-run", tmp_path / "huge")


def test_float_model_runs_with_a_note_and_takes_its_shape_from_the_input(tmp_path):
    (tmp_path / "model").write_bytes(make_float_model())
    np.save(tmp_path / "x.npy", np.array([[-1, 2, 3], [4, -5, 6]], np.float32))
    result = execute("qnn-run", "model", "--input=x.npy", cwd=tmp_path)
    assert "y: float32[2, 3]\n  [0, 2, 3, 4, 0, 6]" in result.stdout
    assert result.stderr.count("nothing in this model is quantized") == 1

    np.save(tmp_path / "x.npy", np.array([-1, 2, 3], np.float32))
    assert "float32[1, 3]" in execute("qnn-run", "model", "--input=x.npy", cwd=tmp_path).stdout
    assert "--input-shape" in refusal("qnn-run", "model", "--sample-inputs", cwd=tmp_path)
    bound = execute("qnn-run", "model", "--sample-inputs", "--input-shape=x=5x3", cwd=tmp_path)
    assert "float32[5, 3]" in bound.stdout


def test_output_never_replaces_the_model(tmp_path):
    (tmp_path / "net.h").write_bytes(DIGITS.read_bytes())
    assert "would replace the model" in refusal("qnn-compile", "net.h", "-o", "net.o", cwd=tmp_path)


def test_names_cannot_drive_the_terminal(tmp_path):
    (tmp_path / "model.mlir").write_text(r"""
      func.func @main(%x: tensor<i8> {qnn.name = "a\1b[2J\ff"}) -> (tensor<i8> {qnn.name = "é\0a"}) {
        return %x : tensor<i8>
      }""")
    assert r"'a\x1b[2J\xff'" in refusal("qnn-run", tmp_path / "model.mlir")
    assert r"é\x0a: int8[]" in execute("qnn-run", tmp_path / "model.mlir", "--sample-inputs").stdout


def test_progress_shows_only_on_a_terminal(tmp_path):
    assert execute("qnn-compile", DIGITS, "-o", tmp_path / "net.o").stderr == ""
    screen, terminal = pty.openpty()
    command = [BIN_DIR / "qnn-compile", DIGITS, "-o", tmp_path / "net.o"]
    subprocess.run(command, stderr=terminal, env={**os.environ, "TERM": "xterm"}, check=True)
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"codegen" in shown
    assert shown.endswith(b"\r\033[K")
