"""`qnn_mlir.backend`, under ONNX's own test runner."""

import re

import numpy as np
import onnx.backend.test
import pytest
from onnx import helper
from onnx_harness import Graph
from qnn_mlir import CompileError, backend

# Here ONNX Runtime, which we follow, disagrees with the expected values.
DISPUTED = re.compile(r"resize_downsample_scales_linear_align_corners")
# These spell out other ops in primitives, and are many and large.
EXPANDED = re.compile(r"_expanded")
QUANTIZATION = re.compile(r"quantizelinear|qlinear|convinteger|matmulinteger")
NARROW_TYPES = re.compile(r"float16|float4|e4m3|e5m2|int4|int2")


class ReferenceBackend(backend.Backend):
    @classmethod
    def prepare(cls, model, device="CPU", **kwargs):
        return super().prepare(model, device, engine="reference", **kwargs)


@pytest.mark.filterwarnings("ignore")
def test_every_node_case_is_right_or_refused():
    cases = onnx.backend.test.BackendTest(ReferenceBackend).test_cases["OnnxBackendNodeModelTest"]
    passed, faults = [], []
    for name in vars(cases):
        if not name.endswith("_cpu") or DISPUTED.search(name) or EXPANDED.search(name):
            continue
        try:
            getattr(cases(name), name)()
            passed.append(name)
        except CompileError as error:
            if QUANTIZATION.search(name) and not NARROW_TYPES.search(name):
                faults.append(f"{name}: {error}")
        except AssertionError as error:
            faults.append(f"{name}: {error}")
    assert not faults, "\n".join(faults)
    assert len(passed) >= 700


def test_an_input_that_sets_a_shape_is_compiled_in():
    g = Graph()
    data, shape = g.input((2, 6)), g.feed(np.array([3, 4]))
    result = g.case("Reshape", data, shape)
    prepared = backend.prepare(g.model())
    for wanted in ([3, 4], [12, 1], [3, 4]):
        outputs = prepared.run({shape: np.array(wanted), data: g.feeds[data]})
        np.testing.assert_array_equal(outputs[result], g.feeds[data].reshape(wanted))


def test_run_node():
    a, b = np.array([[200, 3]], np.uint8), np.array([[-128], [5]], np.int8)
    [product] = backend.run_node(helper.make_node("MatMulInteger", ["a", "b"], ["y"]), [a, b])
    assert product.tolist() == [[-25585]]
