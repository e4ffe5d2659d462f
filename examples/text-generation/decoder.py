"""A decoder in ONNX, compiled with its cache as state."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import qnn_mlir
from numpy.typing import NDArray


def read_heads(folder: Path) -> tuple[int, int]:
    """The number of heads of keys, and their size."""
    if (folder / "genai_config.json").exists():
        config = json.loads((folder / "genai_config.json").read_text())["model"]["decoder"]
        return config["num_key_value_heads"], config["head_size"]
    config = json.loads((folder / "config.json").read_text())
    heads = config["num_attention_heads"]
    size = config.get("head_dim") or config["hidden_size"] // heads
    return config.get("num_key_value_heads", heads), size


def list_shapes(folder: Path, context: int, chunk: int) -> dict[str, str]:
    heads, size = read_heads(folder)
    return {
        "*_ids": f"1x1..{chunk}",
        "attention_mask": f"1x1..{context}",
        "past_key_values.*": f"1x{heads}x0..{context}x{size}",
    }


class Decoder:
    """Takes up to `context` tokens in all, and runs at most `chunk` at once."""

    def __init__(
        self, folder: Path, file: str, context: int, chunk: int = 128, **options: Any
    ) -> None:
        self.model = qnn_mlir.compile(
            folder / file,
            input_shapes=list_shapes(folder, context, chunk),
            state={"past_key_values.*": "present.*"},
            **options,
        )
        self.chunk, self.length = chunk, 0

    def reset(self) -> None:
        self.model.reset()
        self.length = 0

    def feed(self, tokens: Sequence[int]) -> NDArray[np.float32]:
        """Appends `tokens` to the text, and gives the rows of logits that the model computes."""
        rows = []
        for start in range(0, len(tokens), self.chunk):
            part = tokens[start : start + self.chunk]
            end = self.length + len(part)
            known = {
                "input_ids": np.array([part], np.int64),
                "position_ids": np.arange(self.length, end, dtype=np.int64)[None],
                "attention_mask": np.ones((1, end), np.int64),
            }
            rows.append(self.model(*(known[x.name] for x in self.model.inputs))[0][0])
            self.length = end
        return rows[0] if len(rows) == 1 else np.concatenate(rows)
