"""WebAssembly modules, under Node.js and in a browser."""

import functools
import json
import re
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright
from tool_runner import DIGITS, ROOT, execute, find_program, refusal

INSPECT = """
const module = new WebAssembly.Module(require("fs").readFileSync(process.argv[1]));
const [section] = WebAssembly.Module.customSections(module, "qnn.model");
console.log(JSON.stringify([
  WebAssembly.Module.imports(module),
  WebAssembly.Module.exports(module).map(entry => entry.name),
  JSON.parse(Buffer.from(section)),
]));
"""
# In pixels of the page's canvas.
STROKES = {
    7: [(90, 55), (190, 55), (115, 225)],
    4: [(190, 160), (90, 160), (165, 55), (165, 225)],
    0: [(140, 55), (90, 100), (90, 180), (140, 225), (190, 180), (190, 100), (140, 55)],
}


def test_a_module_has_no_imports_and_describes_itself(tmp_path):
    assert not execute("qnn-compile", DIGITS, "-o", tmp_path / "net.wasm").stderr
    report = execute(find_program("node"), "-e", INSPECT, tmp_path / "net.wasm").stdout
    imports, exports, description = json.loads(report)
    assert imports == []
    assert set(exports) == {
        "memory",
        "__heap_base",
        "net_arena_size",
        "net_can_run",
        "net_init",
        "net_run",
    }
    [image] = description["inputs"]
    assert (image["shape"], image["bytes"], image["zeroPoint"]) == ([1, 28, 28, 1], 784, -128)
    assert image["scale"] == pytest.approx(1 / 255)


def test_a_module_for_a_processor_is_refused(tmp_path):
    message = refusal("qnn-compile", DIGITS, "--target=aarch64", "-o", tmp_path / "net.wasm")
    assert "needs a target such as wasm32-simd, not 'aarch64'" in message
    assert not list(tmp_path.iterdir())


def test_the_time_under_node_is_that_of_the_layers():
    options = ["--target=wasm32-simd", "--profile", "--benchmark", "--runs=1"]
    report = execute("qnn-run", DIGITS, *options).stdout
    microseconds = float(re.search(r"all +([\d.]+)", report)[1])
    assert microseconds > 0
    assert float(re.search(r"([\d.]+) ms", report)[1]) == pytest.approx(
        microseconds / 1e3, abs=1e-4
    )


@pytest.fixture
def site(tmp_path):
    shutil.copytree(ROOT / "examples/browser", tmp_path, dirs_exist_ok=True)
    execute("qnn-compile", DIGITS, "-o", tmp_path / "digits.wasm")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_the_page_recognizes_drawn_digits(site):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_program("chromium")).new_page()
        page.goto(site)
        for digit, (start, *rest) in STROKES.items():
            expect(page.locator("output")).to_have_text("Ready", timeout=60_000)
            box = page.locator("canvas").bounding_box()
            page.mouse.move(box["x"] + start[0], box["y"] + start[1])
            page.mouse.down()
            for x, y in rest:
                page.mouse.move(box["x"] + x, box["y"] + y)
            page.mouse.up()
            expect(page.locator("output")).to_have_text(f"It is a {digit}", timeout=60_000)
            page.get_by_role("button").click()
