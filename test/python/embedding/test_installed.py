"""Uses an installed copy, as other projects do."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("QNN_BIN_DIR", ROOT / "build/bin")).resolve().parent
DIGITS = ROOT / "examples/digits"
WALKTHROUGHS = dict(
    section.split("\n", 1)
    for section in (ROOT / "docs/walkthroughs.md").read_text().split("\n## ")[1:]
)


def run(*command, ok=True, **options):
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    assert (result.returncode == 0) == ok, result.stdout
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def configure(folder, prefix, body, *options, languages="C CXX", ok=True):
    (folder / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.20)\nproject(user LANGUAGES {languages})\n{body}\n"
    )
    command = ["cmake", "-GNinja", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}", *options]
    return " ".join(run(*command, cwd=folder, ok=ok).split())


def build(folder):
    return run("cmake", "--build", folder / "build")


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
    path = os.pathsep.join([str(prefix / "bin"), llvm, os.environ["PATH"]])
    environment = {**os.environ, "PREFIX": str(prefix), "PATH": path}
    checked = 0
    for language, text in re.findall(r"```(\w+)\n(.*?)```", WALKTHROUGHS[title], re.S):
        if language == "sh":
            output = run("bash", "-euo", "pipefail", "-c", text, cwd=tmp_path, env=environment)
        elif language == "text":
            assert output.endswith(text)
            checked += 1
        else:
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
