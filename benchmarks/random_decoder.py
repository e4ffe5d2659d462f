"""A 4-bit decoder with random weights, in the ops that ONNX Runtime's model builder writes."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from networks import GraphBuilder
from onnx import TensorProto, helper

BLOCK_SIZE = 32
RUNTIME = "com.microsoft"


@dataclass(frozen=True)
class Geometry:
    layers: int = 16
    heads: int = 8
    groups: int = 2
    head_size: int = 96
    hidden: int = 2048
    words: int = 32000
    positions: int = 4096

    @property
    def width(self) -> int:
        return self.heads * self.head_size


class DecoderBuilder(GraphBuilder):
    def __init__(self, shape: Geometry) -> None:
        super().__init__()
        self.shape, self.random = shape, np.random.default_rng(0)
        pairs = shape.head_size // 2
        angles = np.outer(np.arange(shape.positions), 1e4 ** (-np.arange(pairs) / pairs))
        self.tables = [self.constant(f(angles).astype(np.float32)) for f in (np.cos, np.sin)]

    def add(self, op: str, inputs: list[str], outputs: list[str], **attributes: Any) -> None:
        self.nodes.append(helper.make_node(op, inputs, outputs, domain=RUNTIME, **attributes))

    def weights(self, depth: int, rows: int) -> list[str]:
        grid = (rows, depth // BLOCK_SIZE)
        packed = self.random.integers(0, 256, (*grid, BLOCK_SIZE // 2), np.uint8)
        scales = self.random.normal(0, 0.2 / depth**0.5, grid).astype(np.float32)
        return [self.constant(packed), self.constant(scales)]

    def dense(self, x: str, depth: int, rows: int, weights: list[str] | None = None) -> str:
        sizes = {"K": depth, "N": rows, "bits": 4, "block_size": BLOCK_SIZE}
        operands = weights or self.weights(depth, rows)
        return self.node("MatMulNBits", x, *operands, domain=RUNTIME, accuracy_level=4, **sizes)

    def gain(self) -> str:
        return self.constant(self.random.uniform(0.5, 1.5, self.shape.width).astype(np.float32))

    def add_and_normalize(self, x: str, y: str) -> tuple[str, str]:
        """The sum, and its normal form."""
        outputs = [f"{y}_normal", "", "", f"{y}_sum"]
        self.add("SkipSimplifiedLayerNormalization", [x, y, self.gain()], outputs, epsilon=1e-5)
        return outputs[3], outputs[0]

    def layer(self, index: int, x: str, normal: str, lengths: list[str]) -> tuple[str, str]:
        s = self.shape
        packed = self.dense(normal, s.width, (s.heads + 2 * s.groups) * s.head_size)
        past, present = (list_cache(stem, index) for stem in ("past_key_values", "present"))
        self.add(
            "GroupQueryAttention",
            [packed, "", "", *past, *lengths, *self.tables],
            [f"mixed_{index}", *present],
            num_heads=s.heads,
            kv_num_heads=s.groups,
            do_rotary=1,
        )
        x, normal = self.add_and_normalize(x, self.dense(f"mixed_{index}", s.width, s.width))
        gate, up = (self.dense(normal, s.width, s.hidden) for _ in range(2))
        gated = self.node("Mul", self.node("Mul", gate, self.node("Sigmoid", gate)), up)
        return self.add_and_normalize(x, self.dense(gated, s.hidden, s.width))

    def decoder(self) -> onnx.ModelProto:
        s, one = self.shape, self.constant(np.array([1]))
        last = self.node("Sub", self.node("ReduceSum", "attention_mask", one, keepdims=0), one)
        total = self.node(
            "Gather", self.node("Shape", "attention_mask"), self.constant(np.array(1))
        )
        lengths = [self.node("Cast", x, to=TensorProto.INT32) for x in (last, total)]
        table, scales = self.weights(s.width, s.words)
        rows = self.node("Reshape", table, self.constant(np.array([s.words, -1])))
        self.add("GatherBlockQuantized", [rows, "input_ids", scales], ["x"], block_size=BLOCK_SIZE)
        x, normal = "x", self.node("SimplifiedLayerNormalization", "x", self.gain(), epsilon=1e-5)
        for index in range(s.layers):
            x, normal = self.layer(index, x, normal, lengths)
        self.dense(normal, s.width, s.words, [table, scales])
        self.nodes[-1].output[0] = "logits"

        def declare_cache(stem: str, length: str) -> list[onnx.ValueInfoProto]:
            shape: list[str | int] = ["batch", s.groups, length, s.head_size]
            names = [name for i in range(s.layers) for name in list_cache(stem, i)]
            return [helper.make_tensor_value_info(x, TensorProto.FLOAT, shape) for x in names]

        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", length])
            for name, length in (("input_ids", "sequence"), ("attention_mask", "total"))
        ]
        graph = helper.make_graph(
            self.nodes,
            "decoder",
            inputs + declare_cache("past_key_values", "past"),
            [
                helper.make_tensor_value_info("logits", TensorProto.FLOAT, None),
                *declare_cache("present", "total"),
            ],
            self.initializers,
        )
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def list_cache(stem: str, layer: int) -> list[str]:
    return [f"{stem}.{layer}.key", f"{stem}.{layer}.value"]


def write(folder: Path, shape: Geometry) -> None:
    onnx.save(DecoderBuilder(shape).decoder(), folder / "model.onnx")
    config = {"num_attention_heads": shape.heads, "num_key_value_heads": shape.groups}
    config |= {"head_dim": shape.head_size, "vocab_size": shape.words}
    (folder / "config.json").write_text(json.dumps(config))
