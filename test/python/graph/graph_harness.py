"""Runs the tools and ONNX Runtime for the tests of the graph passes."""

import numpy as np
from tool_runner import execute, run_arrays


def tool(name, *arguments, stdin=None):
    return execute(name, *arguments, input=stdin and stdin.encode())


def run_model(model, inputs, *options):
    return run_arrays(model.parent, model, inputs, "--engine=reference", *options)


def run_onnxruntime(model, inputs):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(str(model), options)
    return session.run(None, {i.name: x for i, x in zip(session.get_inputs(), inputs, strict=True)})


def assert_equal(got, expected):
    assert len(got) == len(expected) > 0
    for ours, theirs in zip(got, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


class Graph:
    """An ONNX graph with one float input, `x`."""

    def __init__(self, shape):
        self.shape = list(shape)
        self.nodes = []
        self.constants = []

    def node(self, op, *inputs, **attributes):
        from onnx import helper, numpy_helper

        names = []
        for value in inputs:
            if isinstance(value, str):
                names.append(value)
            else:
                names.append(f"c{len(self.constants)}")
                self.constants.append(numpy_helper.from_array(np.asarray(value), names[-1]))
        name = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, names, [name], name=name, **attributes))
        return name

    def save(self, path, outputs, opset=17):
        import onnx
        from onnx import TensorProto, helper

        graph = helper.make_graph(
            self.nodes,
            "test",
            [helper.make_tensor_value_info("x", TensorProto.FLOAT, self.shape)],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self.constants,
        )
        model = helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10
        )
        onnx.save(onnx.shape_inference.infer_shapes(model), path)
        return path
