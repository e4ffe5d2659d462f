#!/usr/bin/env python3
"""Trains the example digit classifier on strokes that it draws, and quantizes it to int8.

Writes digits.tflite, sample.npy and labels.txt. Needs TensorFlow.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

SIZE = 28
SAMPLE_DIGIT = 7
LABELS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]

# Each digit is one line through points (x, y) of a grid that is 4 wide and 8 high.
STROKES = [
    [(2, 0), (0, 2), (0, 6), (2, 8), (4, 6), (4, 2), (2, 0)],
    [(1, 2), (2, 0), (2, 8)],
    [(0, 2), (2, 0), (4, 2), (0, 8), (4, 8)],
    [(0, 1), (2, 0), (4, 2), (2, 4), (4, 6), (2, 8), (0, 7)],
    [(4, 5), (0, 5), (3, 0), (3, 8)],
    [(4, 0), (0, 0), (0, 3), (3, 4), (4, 6), (2, 8), (0, 7)],
    [(3, 0), (0, 4), (0, 7), (2, 8), (4, 6), (3, 4), (0, 5)],
    [(0, 0), (4, 0), (1, 8)],
    [(2, 0), (0, 2), (4, 6), (2, 8), (0, 6), (4, 2), (2, 0)],
    [(4, 3), (1, 4), (0, 2), (2, 0), (4, 1), (4, 4), (1, 8)],
]

Images = NDArray[np.float32]


def draw(digit: int, rng: np.random.Generator) -> Images:
    """A digit with a random slant, size, position, pen and noise, in [0, 1]."""
    points = np.array(STROKES[digit]) - (2, 4)
    points = points + rng.normal(0, 0.25, points.shape)
    warp = np.diag(rng.uniform((2.0, 1.8), (3.0, 2.5))) + rng.normal(0, 0.25, (2, 2))
    points = points @ warp + SIZE / 2 + rng.normal(0, 1.2, 2)
    starts, steps = points[:-1], np.diff(points, axis=0)
    offsets = np.stack(np.meshgrid(range(SIZE), range(SIZE)), -1)[:, :, None] - starts
    along = np.clip((offsets * steps).sum(-1) / (steps * steps).sum(-1), 0, 1)
    distance = np.linalg.norm(offsets - along[..., None] * steps, axis=-1).min(-1)
    ink = np.clip(rng.uniform(1.2, 2.0) - distance, 0, 1) + rng.normal(0, 0.08, distance.shape)
    return np.asarray(np.clip(ink, 0, 1)[..., None], np.float32)


def make_data(count: int, rng: np.random.Generator) -> tuple[Images, NDArray[np.int64]]:
    digits = rng.integers(len(LABELS), size=count)
    return np.stack([draw(digit, rng) for digit in digits]), digits


def train(images: Images, digits: NDArray[np.int64]) -> Any:
    layers = tf.keras.layers
    model = tf.keras.Sequential(
        [
            layers.Input((SIZE, SIZE, 1), name="image"),
            layers.Conv2D(16, 3, strides=2, padding="same", activation="relu"),
            layers.DepthwiseConv2D(3, padding="same", activation="relu"),
            layers.Conv2D(32, 1, activation="relu"),
            layers.MaxPooling2D(),
            layers.Conv2D(32, 3, strides=2, activation="relu"),
            layers.Flatten(),
            layers.Dense(len(LABELS), activation="softmax"),
        ]
    )
    model.compile(tf.keras.optimizers.Adam(3e-3), "sparse_categorical_crossentropy")
    model.fit(images, digits, epochs=3, verbose=2)
    return model


def quantize(model: Any, calibration: Images) -> bytes:
    def samples() -> Iterator[list[Images]]:
        return ([image[None]] for image in calibration)

    fixed = tf.keras.Input((SIZE, SIZE, 1), batch_size=1, name="image")
    converter = tf.lite.TFLiteConverter.from_keras_model(tf.keras.Model(fixed, model(fixed)))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = samples
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


class Classifier:
    """The quantized model on TensorFlow's reference kernels."""

    def __init__(self, model: bytes) -> None:
        self.interpreter = tf.lite.Interpreter(
            model_content=model,
            experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF,
        )
        self.interpreter.allocate_tensors()
        self.input = self.interpreter.get_input_details()[0]
        self.output = self.interpreter.get_output_details()[0]

    def encode(self, image: Images) -> NDArray[np.int8]:
        scale, zero_point = self.input["quantization"]
        return np.asarray(np.clip(np.round(image[None] / scale) + zero_point, -128, 127), np.int8)

    def classify(self, image: Images) -> int:
        self.interpreter.set_tensor(self.input["index"], self.encode(image))
        self.interpreter.invoke()
        return int(self.interpreter.get_tensor(self.output["index"]).argmax())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output-dir", type=Path, default=Path(__file__).parent)
    folder = parser.parse_args().output_dir
    tf.keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)

    images, digits = make_data(5000, rng)
    model = quantize(train(images, digits), images[:200])
    classifier = Classifier(model)
    images, digits = make_data(500, rng)
    correct = np.sum(digits == [classifier.classify(image) for image in images])
    print(f"int8 model: {correct} of {len(digits)} new images right")

    (folder / "digits.tflite").write_bytes(model)
    np.save(folder / "sample.npy", classifier.encode(draw(SAMPLE_DIGIT, rng)))
    (folder / "labels.txt").write_text("".join(f"{label}\n" for label in LABELS))


if __name__ == "__main__":
    main()
