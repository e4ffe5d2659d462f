import re

import numpy as np
import pytest
from case_builder import list_inputs
from compare_engines import ENGINES, ORACLE, compare, describe_difference, run_once, save
from graphs import generate
from guard_pages import build_guarded, call_guarded
from open_sizes import RUNS


@pytest.mark.parametrize("engine", ENGINES)
def test_engine_equals_the_interpreter(engine):
    reports = list(compare(range(150), [[f"--engine={engine}"]]))
    assert not reports, "\n".join(reports)


@pytest.mark.parametrize("family", ["float_op", "transformer_op", "row_chain"])
def test_float_graphs_give_the_same_bits(family):
    reports = list(compare(range(50), [[f"--engine={e}"] for e in ENGINES], family=family))
    assert not reports, "\n".join(reports)


@pytest.mark.parametrize("rows", [1, 3])
def test_streams_equal_the_interpreter(rows):
    options = [f"--force-kernel=stream:rows={rows}", "--threads=3"]
    reports = list(compare(range(20 * rows, 20 * rows + 30), [options], family="image_chain"))
    assert not reports, "\n".join(reports)


def test_a_case_depends_only_on_its_seed():
    first, second = generate(7), generate(7)
    assert first.lines == second.lines != generate(8).lines
    for (_, a), (_, b) in zip(first.inputs, second.inputs, strict=True):
        np.testing.assert_array_equal(a, b)


def test_one_wrong_element_is_found():
    expected = np.array([[1, np.nan], [3, 4]], np.float32)
    actual = expected.copy()
    assert describe_difference(expected, actual) is None
    actual[1, 0] = np.nextafter(actual[1, 0], 4)
    assert "1 of 4 differ; at (1, 0)" in describe_difference(expected, actual)
    assert describe_difference(np.array([0.0]), np.array([-0.0]))


def test_every_op_is_generated(pytestconfig):
    reference = (pytestconfig.rootpath / "docs" / "ops.md").read_text()
    documented = set(re.findall(r"^### `(qnn\.\w+)`", reference, re.MULTILINE))
    text = "\n".join(line for seed in range(1000) for line in generate(seed).lines)
    assert documented - set(re.findall(r"qnn\.\w+", text)) == {"qnn.fused", "qnn.yield"}


@pytest.mark.parametrize("engine", ENGINES)
def test_ranges_equal_the_interpreter_at_fixed_sizes(engine):
    options = [f"--engine={engine}", "--threads=2"]
    reports = list(compare(range(50), [options], has_ranges=True))
    assert not reports, "\n".join(reports)


def test_ranges_under_guard(tmp_path):
    cases = [generate(seed, has_ranges=True) for seed in range(50, 100)]
    cases = [case for case in cases if all(x.element != "f32" for x in case.outputs)]  # No NaNs.
    build_guarded(tmp_path, save(cases, tmp_path)[0])
    for run in RUNS:
        call_guarded(tmp_path, list_inputs(cases, run), run_once(cases, ORACLE, run))
