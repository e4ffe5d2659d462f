"""Uses an installed copy, as other projects do."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from projects import build, configure, run
from tool_runner import run_files

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("QNN_BIN_DIR", ROOT / "build/bin")).resolve().parent
DIGITS = ROOT / "examples/digits"
WALKTHROUGHS = dict(
    section.split("\n", 1)
    for section in [
        *(ROOT / "docs/walkthroughs.md").read_text().split("\n## ")[1:],
        (ROOT / "README.md").read_text().split("\n## ")[1],
    ]
)


@pytest.mark.parametrize("way", ["prefix", "deb"])
def test_package(way):
    if way == "deb" and not shutil.which("dpkg-shlibdeps"):
        pytest.skip("needs Debian's dpkg-dev")
    environment = {**os.environ, "QNN_BUILD_DIR": str(BUILD)}
    assert f"{way}: ok" in run(ROOT / "utils/check-packages", way, env=environment)


@pytest.mark.parametrize("title", WALKTHROUGHS)
def test_walkthrough(title, prefix, tmp_path):
    for name in ("digits.tflite", "sample.npy"):
        shutil.copy(DIGITS / name, tmp_path)
    llvm = re.search(r'llvm_tools_dir = r"(.*)"', (BUILD / "test/lit.site.cfg.py").read_text())[1]
    path = os.pathsep.join(
        [str(prefix / "bin"), llvm, os.path.dirname(sys.executable), os.environ["PATH"]]
    )
    environment = {
        **os.environ,
        "PREFIX": str(prefix),
        "PATH": path,
        "PYTHONPATH": str(BUILD / "python"),
    }
    checked = 0
    for language, text in re.findall(r"```(\w+)\n(.*?)```", WALKTHROUGHS[title], re.S):
        if language == "sh":
            output = run("bash", "-euo", "pipefail", "-c", text, cwd=tmp_path, env=environment)
        elif language == "text":
            assert output.endswith(text)
            checked += 1
        elif language != "console":
            (tmp_path / text.split()[1]).write_text(text)
    assert checked


def test_c_api_with_every_component(prefix, tmp_path):
    body = f"""
        find_package(QNN 0.1 REQUIRED)
        add_executable(api "{ROOT}/test/CAPI/qnn-capi-test.c")
        target_link_libraries(api PRIVATE QNN::CAPI)"""
    configure(tmp_path, prefix, body)
    build(tmp_path)
    assert "qnn.conv2d" in run(
        tmp_path / "build/api",
        "transform",
        DIGITS / "digits.tflite",
        "builtin.module(qnn-fold-qdq)",
    )


def test_component_says_what_it_lacks(prefix, tmp_path):
    def fail(component):
        body = f"find_package(QNN REQUIRED COMPONENTS {component})"
        return configure(
            tmp_path, prefix, body, "-DCMAKE_DISABLE_FIND_PACKAGE_Protobuf=ON", ok=False
        )

    assert "Cannot load Driver: it needs the package Protobuf" in fail("Driver")
    assert "has no component Abacus" in fail("Abacus")


def test_model_is_compiled_again_when_it_changes(prefix, tmp_path):
    def write_model(size):
        tensor = f"tensor<{size}xi8>"
        (tmp_path / "my model.mlir").write_text(
            f"func.func @main(%x: {tensor}) -> {tensor} {{ return %x : {tensor} }}"
        )

    (tmp_path / "app.c").write_text(
        '#include "net.h"\n#include <stdio.h>\n'
        'int main(void) { printf("%d %d", (int)NET_INPUT0_BYTES, NET_MAX_THREADS); }'
    )
    body = """
        find_package(QNN REQUIRED)
        qnn_add_model(net MODEL "my model.mlir" OPTIONS --max-threads=7)
        add_executable(app app.c)
        target_link_libraries(app PRIVATE net)"""
    write_model(3)
    configure(tmp_path, prefix, body, languages="C")
    build(tmp_path)
    assert run(tmp_path / "build/app") == "3 7"
    write_model(5)
    build(tmp_path)
    assert run(tmp_path / "build/app") == "5 7"


def test_cross_build_needs_a_target(prefix, tmp_path):
    body = f"""
        find_package(QNN REQUIRED COMPONENTS Tools)
        qnn_add_model(net MODEL "{DIGITS}/digits.tflite" ${{choice}})"""
    cross = "-DCMAKE_SYSTEM_NAME=Linux"
    assert "needs a TARGET" in configure(tmp_path, prefix, body, cross, languages="C", ok=False)
    configure(tmp_path, prefix, body, cross, "-Dchoice=TARGET;aarch64", languages="C")
    build(tmp_path)
    machine = (tmp_path / "build/net.model/net.o").read_bytes()[18]
    assert machine == 183, "ELF's EM_AARCH64"


@pytest.fixture(scope="module")
def examples(prefix, tmp_path_factory):
    """The programs that add an accelerator or a target, which share one configuration."""
    folder = tmp_path_factory.mktemp("examples")
    names = ["custom-accelerator", "custom-target"]
    body = "\n".join(f'add_subdirectory("{ROOT}/examples/{name}" {name})' for name in names)
    configure(folder, prefix, body)
    build(folder)
    return {name: folder / "build" / name / name for name in names}


@pytest.fixture
def scores(tmp_path):
    """The interpreter's result for the sample, as the examples print it."""
    options = ["--engine=reference", f"--input={DIGITS}/sample.npy"]
    (values,) = run_files(tmp_path, DIGITS / "digits.tflite", *options)
    assert values.argmax() == 7
    return " ".join(map(str, values.ravel()))


def test_custom_accelerator(examples, scores):
    command = [examples["custom-accelerator"], DIGITS / "digits.tflite", DIGITS / "sample.npy"]
    output = run(*command)
    assert "main_matrix_unit_0: multiply by tensor<10x" in output
    assert "matrix-unit: 1 region" in output
    assert scores in output
    assert "does not fit the unit's memory" in run(*command, "memory-bytes=9")
    assert "error: 'qnn.softmax' stays on the host" in run(*command, "strict", ok=False)
    assert "no such option beads" in run(*command, "beads=3", ok=False)


def test_custom_target(examples, scores):
    command = [examples["custom-target"], DIGITS / "digits.tflite"]
    assert "vqrdmulh" in run(*command)
    assert scores in run(*command, DIGITS / "sample.npy")
