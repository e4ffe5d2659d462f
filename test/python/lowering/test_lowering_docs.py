"""Runs the command in the first line of each example of the lowering's pages."""

import re
from pathlib import Path

import pytest
from programs import qnn_opt

DOCS = Path(__file__).parents[3] / "docs"
EXAMPLE = re.compile(r"```mlir\n// qnn-opt ([^\n]*)\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize("page", ["lowering.md", "tosa.md"])
def test_examples(page):
    text = (DOCS / page).read_text()
    examples = EXAMPLE.findall(text)
    assert len(examples) == text.count("```mlir") > 0
    for passes, source in examples:
        dialect = re.match(r"--convert-(\w+)-to", passes)[1]
        assert not re.search(rf"= {dialect}\.", qnn_opt(source, *passes.split()))
