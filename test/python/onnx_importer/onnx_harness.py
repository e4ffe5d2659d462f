"""Builds small ONNX models, runs them, and compares them with ONNX Runtime."""

import os
import sys

import numpy as np
import onnx
from onnx import helper, numpy_helper
from tool_runner import ROOT, run_tool

ENGINES = os.environ.get("QNN_ENGINES", "reference,linalg,tuned").split(",")
DOMAINS = {"": "", "ms": "com.microsoft", "ml": "ai.onnx.ml"}

sys.path.append(str(ROOT / "benchmarks"))
import onnx_oracle  # noqa: E402


def run_files(model, inputs, count, folder, *options):
    flags = [f"--input={path}" for path in inputs]
    result = run_tool("qnn-run", model, *flags, f"--output-dir={folder}", *options)
    assert result.returncode == 0, result.stderr
    return [np.load(folder / f"output{index}.npy") for index in range(count)]


def run_model(model, feeds, folder, *options):
    onnx.save(model, folder / "model.onnx")
    paths = [folder / f"input{index}.npy" for index in range(len(feeds))]
    for path, name in zip(paths, onnx_oracle.input_names(model), strict=True):
        np.save(path, feeds[name])
    return run_files(folder / "model.onnx", paths, len(model.graph.output), folder, *options)


def assert_outputs(model, actual, expected, tolerance=0.0):
    """Integers must be equal, and floats within `tolerance`, absolute and relative."""
    faults = []
    for output, got, want in zip(model.graph.output, actual, expected, strict=True):
        slack = tolerance if want.dtype.kind == "f" else 0
        if (got.dtype, got.shape) != (want.dtype, want.shape):
            faults.append(f"{output.name}: {got.dtype}{got.shape}, not {want.dtype}{want.shape}")
        elif (wrong := ~np.isclose(got, want, slack, slack, equal_nan=True)).any():
            faults.append(
                f"{output.name}: {wrong.sum()} of {wrong.size} values differ, "
                f"first {got[wrong][0]} instead of {want[wrong][0]}"
            )
    assert not faults, "\n".join(faults)


def assert_stays_in_integers(path):
    module = run_tool("qnn-translate", "--import-onnx", path, "-o", path.with_suffix(".mlir"))
    assert module.returncode == 0, module.stderr
    folded = run_tool("qnn-opt", path.with_suffix(".mlir"), "--qnn-fold-qdq=strict=true")
    assert folded.returncode == 0, folded.stderr


def count_kernels(compiled, name):
    """The kernels of a `qnn_mlir.Model` whose descriptions start with `name`."""
    return str(compiled.summary()).count(f" {name}")


class Graph:
    """A seeded model under construction. One holds many cases, since each run starts a compiler."""

    def __init__(self, opset=21, seed=0):
        self.opset = opset
        self.random = np.random.default_rng(seed)
        self.nodes, self.initializers, self.outputs, self.feeds = [], [], [], {}

    def values(self, shape, dtype=np.float32):
        """Normal floats, or integers over their type's whole range."""
        if dtype == np.float32:
            return np.asarray(self.random.normal(size=shape), dtype)
        info = np.iinfo(dtype)
        return np.asarray(self.random.integers(info.min, info.max, shape, dtype, endpoint=True))

    def scale(self, about, shape=()):
        return np.asarray(about * self.random.uniform(0.7, 1.4, shape), np.float32)

    def zero_point(self, dtype, shape=()):
        """Near the middle of the range, so that few results saturate."""
        middle = (np.iinfo(dtype).min + np.iinfo(dtype).max) // 2
        return np.asarray(middle + self.random.integers(-20, 20, shape), dtype)

    def feed(self, values):
        name = f"input_{len(self.feeds)}"
        self.feeds[name] = values
        return name

    def input(self, shape, dtype=np.float32):
        return self.feed(self.values(shape, dtype))

    def _operand(self, operand):
        if operand is None or isinstance(operand, str):
            return operand or ""
        values = np.asarray(operand)
        if values.dtype == np.float64:
            values = values.astype(np.float32)
        name = f"constant_{len(self.initializers)}"
        self.initializers.append(numpy_helper.from_array(values, name))
        return name

    def node(self, op, *operands, outputs=1, **attributes):
        """Operands are names, None, or constants. An op may start with a key of `DOMAINS`."""
        prefix, _, op = op.rpartition(".")
        domain = DOMAINS[prefix]
        names = [f"{op}_{len(self.nodes)}_{index}" for index in range(outputs)]
        inputs = [self._operand(operand) for operand in operands]
        self.nodes.append(helper.make_node(op, inputs, names, domain=domain, **attributes))
        return names[0] if outputs == 1 else names

    def case(self, *arguments, **attributes):
        """A node whose outputs are the model's."""
        names = self.node(*arguments, **attributes)
        self.outputs += [names] if isinstance(names, str) else names
        return names

    def model(self):
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in self.feeds.items()
        ]
        outputs = [onnx.ValueInfoProto(name=name) for name in self.outputs]
        graph = helper.make_graph(self.nodes, "test", inputs, outputs, self.initializers)
        opsets = [helper.make_opsetid(name, 1 if name else self.opset) for name in DOMAINS.values()]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def run(self, folder, engine):
        return run_model(self.model(), self.feeds, folder, f"--engine={engine}")

    def check(self, folder, engine, tolerance=0.0, expected=None):
        model = self.model()
        expected = expected or onnx_oracle.run_literally(model, self.feeds)
        assert_outputs(model, self.run(folder, engine), expected, tolerance)
