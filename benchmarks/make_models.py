#!/usr/bin/env python3
"""Makes the ONNX benchmark models with ONNX Runtime's quantizer.

Each model gets a folder with model.onnx and input0.npy, input1.npy, ... The weights of ResNet-50
and MiniLM come from the Hugging Face Hub. Calibration images are seeded and synthetic, so the
models suit timing and comparing bits, not measuring accuracy.
"""

import argparse
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import networks
import numpy as np
import onnx
import random_decoder
from huggingface_hub import hf_hub_download
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType
from safetensors.numpy import load_file

CALIBRATION_IMAGES = 4
SEQUENCE_LENGTH = 128
MINILM_TEXT = (
    "a compiler turns the trained network into code for one machine . the answers should not "
    "depend on which machine that is , or on how many threads share the work ."
)


def synthetic_image(size: int, seed: int) -> networks.Floats:
    """Noise with detail at several scales, and about a normalized photograph's spread."""
    random = np.random.default_rng(seed)
    layers = [
        random.normal(0, 0.5, (1, 3, size // step, size // step)).repeat(step, 2).repeat(step, 3)
        for step in (2, 8, 16, 32)
    ]
    return np.asarray(sum(layers), np.float32)


class Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, size: int) -> None:
        self.feeds: Iterator[dict[str, networks.Floats]] = (
            {"image": synthetic_image(size, seed)} for seed in range(CALIBRATION_IMAGES)
        )

    def get_next(self) -> dict[str, networks.Floats] | None:
        return next(self.feeds, None)


def quantize_static(model: onnx.ModelProto, form: QuantFormat, folder: Path) -> None:
    size = model.graph.input[0].type.tensor_type.shape.dim[-1].dim_value
    quantization.quantize_static(
        model,
        folder / "model.onnx",
        Calibration(size),
        quant_format=form,
        per_channel=True,
        activation_type=QuantType.QUInt8,
        weight_type=QuantType.QInt8,
    )
    np.save(folder / "input0.npy", synthetic_image(size, CALIBRATION_IMAGES))


def make_resnet50(form: QuantFormat, folder: Path) -> None:
    state = load_file(hf_hub_download("timm/resnet50.a1_in1k", "model.safetensors"))
    quantize_static(networks.resnet50(state), form, folder)


def make_yolov5s(activations: bool, folder: Path) -> None:
    """Also writes open.onnx, which takes any height and width."""
    quantize_static(networks.yolov5s(activations), QuantFormat.QDQ, folder)
    model = onnx.load(folder / "model.onnx")
    del model.graph.value_info[:]
    for port in (*model.graph.input, *model.graph.output):
        for size, name in zip(port.type.tensor_type.shape.dim[2:], "hw", strict=True):
            size.dim_param = f"{port.name}_{name}"
    onnx.save(model, folder / "open.onnx")


def make_minilm(folder: Path) -> None:
    """Also keeps float.onnx, against which the quantized model's error is measured."""
    repository = "Xenova/all-MiniLM-L6-v2"
    shutil.copyfile(hf_hub_download(repository, "onnx/model.onnx"), folder / "float.onnx")
    quantization.quantize_dynamic(
        folder / "float.onnx", folder / "model.onnx", weight_type=QuantType.QInt8
    )
    vocabulary = Path(hf_hub_download(repository, "vocab.txt")).read_text("utf-8").split("\n")
    words = (MINILM_TEXT.split() * SEQUENCE_LENGTH)[: SEQUENCE_LENGTH - 2]
    ids = np.array([[vocabulary.index(word) for word in ["[CLS]", *words, "[SEP]"]]], np.int64)
    for index, values in enumerate([ids, np.ones_like(ids), np.zeros_like(ids)]):
        np.save(folder / f"input{index}.npy", values)


MODELS: dict[str, Callable[[Path], None]] = {
    "resnet50-qoperator": partial(make_resnet50, QuantFormat.QOperator),
    "resnet50-qdq": partial(make_resnet50, QuantFormat.QDQ),
    "minilm-dynamic": make_minilm,
    "yolov5s-qdq": partial(make_yolov5s, True),
    "yolov5s-qdq-no-activations": partial(make_yolov5s, False),
    "random-decoder": partial(random_decoder.write, shape=random_decoder.Geometry()),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the models")
    parser.add_argument("--only", action="append", choices=MODELS, help="make just this model")
    args = parser.parse_args()
    for name in args.only or MODELS:
        folder = args.folder / name
        folder.mkdir(parents=True, exist_ok=True)
        MODELS[name](folder)
        print(folder / "model.onnx")


if __name__ == "__main__":
    main()
