"""Float ONNX graphs of the benchmark networks, as PyTorch's exporter would write them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Floats = NDArray[np.float32]

OPSET = 17
IR_VERSION = 8
BATCH_NORM_EPSILON = 1e-5


class GraphBuilder:
    """Collects nodes and initializers, and names each result after its op."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: list[TensorProto] = []

    def constant(self, value: NDArray[Any]) -> str:
        name = f"constant_{len(self.initializers)}"
        self.initializers.append(numpy_helper.from_array(value, name))
        return name

    def node(self, op: str, *inputs: str, **attributes: Any) -> str:
        name = f"{op}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], name=name, **attributes))
        return name

    def conv(self, x: str, weights: Floats, bias: Floats, stride: int = 1) -> str:
        size = weights.shape[-1]
        return self.node(
            "Conv",
            x,
            self.constant(weights),
            self.constant(bias),
            kernel_shape=[size] * 2,
            strides=[stride] * 2,
            pads=[(size - 1) // 2] * 4,
        )

    def model(self, name: str, image_size: int, outputs: Sequence[str]) -> onnx.ModelProto:
        shape = [1, 3, image_size, image_size]
        graph = helper.make_graph(
            self.nodes,
            name,
            [helper.make_tensor_value_info("image", TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None) for output in outputs],
            self.initializers,
        )
        model = helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION
        )
        return onnx.shape_inference.infer_shapes(model)


def resnet50(state: Mapping[str, Floats]) -> onnx.ModelProto:
    """ResNet-50 from a timm state dictionary, with batch normalization folded."""
    graph = GraphBuilder()

    def conv(x: str, name: str, norm: str, stride: int = 1) -> str:
        factor = state[f"{norm}.weight"] / np.sqrt(
            state[f"{norm}.running_var"] + BATCH_NORM_EPSILON
        )
        weights = state[f"{name}.weight"] * factor[:, None, None, None]
        bias = state[f"{norm}.bias"] - state[f"{norm}.running_mean"] * factor
        return graph.conv(x, weights, bias, stride)

    def bottleneck(x: str, name: str, stride: int) -> str:
        y = graph.node("Relu", conv(x, f"{name}.conv1", f"{name}.bn1"))
        y = graph.node("Relu", conv(y, f"{name}.conv2", f"{name}.bn2", stride))
        y = conv(y, f"{name}.conv3", f"{name}.bn3")
        if f"{name}.downsample.0.weight" in state:
            x = conv(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return graph.node("Relu", graph.node("Add", y, x))

    x = graph.node("Relu", conv("image", "conv1", "bn1", stride=2))
    x = graph.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, blocks in enumerate([3, 4, 6, 3], start=1):
        for block in range(blocks):
            x = bottleneck(x, f"layer{stage}.{block}", 2 if stage > 1 and block == 0 else 1)
    x = graph.node("Flatten", graph.node("GlobalAveragePool", x))
    weights, bias = graph.constant(state["fc.weight"]), graph.constant(state["fc.bias"])
    return graph.model("resnet50", 224, [graph.node("Gemm", x, weights, bias, transB=1)])


class _Yolo:
    """The blocks of YOLOv5, with random weights."""

    def __init__(self, activations: bool) -> None:
        self.graph = GraphBuilder()
        self.activations = activations
        self.random = np.random.default_rng(0)
        self.channels = {"image": 3}

    def linear(self, x: str, channels: int, size: int = 1, stride: int = 1) -> str:
        shape = (channels, self.channels[x], size, size)
        # Keeps the activations' spread about the same from layer to layer.
        gain = 2.2 if self.activations else 0.9
        weights = self.random.normal(0, np.sqrt(gain / np.prod(shape[1:])), shape)
        bias = self.random.normal(0, 0.3, channels)
        y = self.graph.conv(x, weights.astype(np.float32), bias.astype(np.float32), stride)
        self.channels[y] = channels
        return y

    def same_channels(self, op: str, x: str, *others: str, **attributes: Any) -> str:
        y = self.graph.node(op, x, *others, **attributes)
        self.channels[y] = self.channels[x]
        return y

    def conv(self, x: str, channels: int, size: int = 1, stride: int = 1) -> str:
        y = self.linear(x, channels, size, stride)
        return self.same_channels("HardSwish", y) if self.activations else y

    def concat(self, *inputs: str) -> str:
        y = self.graph.node("Concat", *inputs, axis=1)
        self.channels[y] = sum(self.channels[x] for x in inputs)
        return y

    def c3(self, x: str, channels: int, depth: int = 1, shortcut: bool = False) -> str:
        half = channels // 2
        y = self.conv(x, half)
        for _ in range(depth):
            z = self.conv(self.conv(y, half), half, 3)
            y = self.same_channels("Add", y, z) if shortcut else z
        return self.conv(self.concat(y, self.conv(x, half)), channels)

    def sppf(self, x: str) -> str:
        pools = [self.conv(x, self.channels[x] // 2)]
        for _ in range(3):
            pools.append(
                self.same_channels("MaxPool", pools[-1], kernel_shape=[5, 5], pads=[2] * 4)
            )
        return self.conv(self.concat(*pools), self.channels[x])

    def upsample(self, x: str) -> str:
        scales = self.graph.constant(np.array([1, 1, 2, 2], np.float32))
        return self.same_channels(
            "Resize",
            x,
            "",
            scales,
            coordinate_transformation_mode="asymmetric",
            nearest_mode="floor",
        )


def yolov5s(activations: bool = True) -> onnx.ModelProto:
    """YOLOv5s at 640x640 with hardswish, up to its three heads' convolutions."""
    net = _Yolo(activations)
    x = net.conv("image", 32, 6, 2)
    features = []
    for channels, depth in [(64, 1), (128, 2), (256, 3), (512, 1)]:
        x = net.c3(net.conv(x, channels, 3, 2), channels, depth, shortcut=True)
        features.append(x)
    coarse = net.conv(net.sppf(x), 256)
    middle = net.conv(net.c3(net.concat(net.upsample(coarse), features[2]), 256), 128)
    small = net.c3(net.concat(net.upsample(middle), features[1]), 128)
    medium = net.c3(net.concat(net.conv(small, 128, 3, 2), middle), 256)
    large = net.c3(net.concat(net.conv(medium, 256, 3, 2), coarse), 512)
    return net.graph.model("yolov5s", 640, [net.linear(y, 255) for y in (small, medium, large)])
