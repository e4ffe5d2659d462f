"""Runs the examples of docs/ops.md, whose results were worked out by hand."""

import json
import re

import pytest
from run_mlir import run_mlir
from tool_runner import ROOT

SECTIONS = re.findall(
    r"^### `qnn\.(\w+)`$(.*?)(?=^#|\Z)", (ROOT / "docs" / "ops.md").read_text(), re.M | re.S
)
EXAMPLES = {name: text for name, text in SECTIONS if name != "yield"}


@pytest.mark.parametrize("op", EXAMPLES)
def test_example(op):
    body, expected = re.search(r"```mlir\n(.*)// %y is (.*)\n```", EXAMPLES[op], re.S).groups()
    assert f"qnn.{op} " in body
    expected = json.loads(expected)
    # Where a result's type is not the last one written, it is the first.
    types = re.findall(r"tensor<[^>]+>", body[body.index("%y") :])
    result_type = types[{"bias_add": 0, "dynamic_quantize": 1}.get(op, -1)]
    [result] = run_mlir(body, {"%y": result_type}, "interpreter")
    assert result.tolist() == expected
