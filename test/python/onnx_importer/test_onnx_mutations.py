"""Valid nodes with one thing changed give a module or a located error, and never a crash.

Random bytes seldom get past Protobuf, so this changes the parsed model instead.
"""

import os
import random

import numpy as np
import onnx
import test_onnx_float_ops
import test_onnx_integer_ops
from onnx import AttributeProto, numpy_helper
from onnx_harness import Graph
from tool_runner import run_tool

COUNT = int(os.environ.get("QNN_MUTATIONS", "100"))
SEED = int(os.environ.get("QNN_SEED", "0"))

NUMBERS = [0, 1, -1, 2, 3, -5, 7, 2**28, 2**31, 2**62, 2**63 - 1, -(2**63)]
TYPES = [np.float32, np.float64, np.int8, np.uint8, np.int16, np.int32, np.int64, np.bool_]


def collect_models(monkeypatch):
    """The models that the other tests build."""
    models = []
    monkeypatch.setattr(Graph, "check", lambda g, *_, **__: models.append(g.model()))
    for module in (test_onnx_float_ops, test_onnx_integer_ops):
        for name, test in vars(module).items():
            if name.startswith("test_"):
                test(*[None, None, np.uint8][: test.__code__.co_argcount])
    return models


def change_list(rng, values, choices):
    values = list(values)
    position = rng.randrange(len(values) + 1)
    values[position : position + rng.randrange(2)] = rng.choices(choices, k=rng.randrange(2))
    return values


def change_attribute(rng, attribute):
    if attribute.type == AttributeProto.INTS:
        attribute.ints[:] = change_list(rng, attribute.ints, NUMBERS)
    elif attribute.type == AttributeProto.STRING:
        attribute.s = bytes(change_list(rng, attribute.s, b"abq.,->"))
    else:
        attribute.i, attribute.f = rng.choice(NUMBERS), rng.choice([0, -1, np.inf, np.nan])


def change_constant(rng, tensor):
    values = numpy_helper.to_array(tensor).copy()
    if values.size and rng.random() < 0.4:
        values.flat[rng.randrange(values.size)] = np.array(rng.choice(NUMBERS)).astype(values.dtype)
    elif rng.random() < 0.7:
        values = np.resize(values, change_list(rng, values.shape, [0, 1, 2, 5]))
    else:
        values = values.astype(rng.choice(TYPES))
    tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))


def change_input(rng, value):
    shape = value.type.tensor_type.shape
    sizes = change_list(rng, [size.dim_value for size in shape.dim], [0, 0, 1, 2, 5, 2**20])
    del shape.dim[:]
    for size in sizes[: rng.choice([0, 1, 9, 9, 9, 9])]:
        shape.dim.add(dim_value=size)


def mutate(rng, graph):
    node = rng.choice(graph.node)
    changes = [(change_attribute, attribute) for attribute in node.attribute]
    changes += [(change_constant, t) for t in graph.initializer if t.name in node.input]
    changes += [(change_input, value) for value in graph.input if value.name in node.input] * 2
    if changes and rng.random() < 0.9:
        change, part = rng.choice(changes)
        change(rng, part)
    else:
        node.input[:] = change_list(rng, node.input, ["", *node.input])
    # Earlier nodes that share the changed tensor would otherwise fail first.
    needed = set(node.output)
    for other in reversed(list(graph.node)):
        if needed.intersection(other.output):
            needed.update(other.input)
        else:
            graph.node.remove(other)
    del graph.output[:]
    graph.output.add(name=node.output[0])


def test_mutated_nodes(tmp_path, monkeypatch):
    models = collect_models(monkeypatch)
    faults, refused = [], 0
    for index in range(COUNT):
        rng = random.Random(f"{SEED} {index}")
        model, path = onnx.ModelProto(), tmp_path / f"{index}.onnx"
        model.CopyFrom(rng.choice(models))
        mutate(rng, model.graph)
        onnx.save(model, path)
        result = run_tool("qnn-translate", "--import-onnx", path, "-o", tmp_path / "out.mlir")
        if result.returncode == 1 and result.stderr.startswith(str(path)):
            refused += 1
        elif result.returncode != 0:
            faults.append(f"{path}, {model.graph.node[-1].op_type}: {result.stderr[:300]}")
    assert not faults, "\n".join(faults)
    assert 0 < refused < COUNT
