#!/usr/bin/env python3
"""Makes the TFLite benchmark models with TensorFlow's converter, from the tests' environment.

Weights are seeded and random, so the models suit timing and comparing bits.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter, OpResolverType

layers = tf.keras.layers


def fit_statistics(model: Any) -> Any:
    """Untrained statistics would let the activations die out."""
    random = np.random.default_rng(0)
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
            layer.beta.assign(random.normal(0.2, 0.2, layer.beta.shape))
    model(random.normal(0, 1, (2, *get_image_shape(model))).astype(np.float32), training=True)
    return model


def get_image_shape(model: Any) -> list[int]:
    return [size or 224 for size in model.input_shape[1:]]


def mobilenet_v2(batch: int | None, side: int | None) -> Any:
    image = tf.keras.Input((side, side, 3), batch_size=batch)
    return fit_statistics(tf.keras.applications.MobileNetV2(input_tensor=image, weights=None))


def normalized(layer: Any, x: Any, limit: float | None = 6) -> Any:
    return layers.ReLU(limit)(layers.BatchNormalization()(layer(x)))


def efficientnet_lite0() -> Any:
    image = tf.keras.Input((224, 224, 3), batch_size=1)
    x = normalized(layers.Conv2D(32, 3, 2, "same"), image)
    # Expansion, window, first stride, channels and blocks.
    for expansion, window, stride, channels, blocks in [
        (1, 3, 1, 16, 1),
        (6, 3, 2, 24, 2),
        (6, 5, 2, 40, 2),
        (6, 3, 2, 80, 3),
        (6, 5, 1, 112, 3),
        (6, 5, 2, 192, 4),
        (6, 3, 1, 320, 1),
    ]:
        for block in range(blocks):
            y = normalized(layers.Conv2D(expansion * x.shape[-1], 1), x) if expansion > 1 else x
            y = normalized(layers.DepthwiseConv2D(window, 1 if block else stride, "same"), y)
            y = layers.BatchNormalization()(layers.Conv2D(channels, 1)(y))
            x = layers.Add()([x, y]) if block else y
    x = layers.AveragePooling2D(7)(normalized(layers.Conv2D(1280, 1), x))
    classes = layers.Dense(1000, "softmax")(layers.Flatten()(x))
    return fit_statistics(tf.keras.Model(image, classes))


def unet() -> Any:
    def convolve_twice(x: Any, channels: int) -> Any:
        for _ in range(2):
            x = normalized(layers.Conv2D(channels, 3, padding="same"), x, None)
        return x

    x = image = tf.keras.Input((256, 256, 3), batch_size=1)
    skips = []
    for channels in (32, 64, 128, 256):
        skips.append(convolve_twice(x, channels))
        x = layers.MaxPooling2D()(skips[-1])
    x = convolve_twice(x, 512)
    for skip in reversed(skips):
        x = layers.Conv2DTranspose(skip.shape[-1], 2, 2)(x)
        x = convolve_twice(layers.Concatenate()([skip, x]), skip.shape[-1])
    return fit_statistics(tf.keras.Model(image, layers.Conv2D(2, 1)(x)))


def lstm() -> Any:
    frames = tf.keras.Input((49, 40), batch_size=1)
    hidden = layers.LSTM(256, return_sequences=True)(frames)
    return tf.keras.Model(frames, layers.Dense(12)(layers.LSTM(256)(hidden)))


def convert_dynamic_range(model: Any) -> bytes:
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    return bytes(converter.convert())


def convert_int8(model: Any) -> bytes:
    random = np.random.default_rng(0)
    images = random.normal(0, 1, (4, 1, 1, *get_image_shape(model))).astype(np.float32)
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: map(list, images)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


MODELS: dict[str, Callable[[], bytes]] = {
    "mobilenet_v2-dynamic-range": lambda: convert_dynamic_range(mobilenet_v2(1, 224)),
    "lstm-dynamic-range": lambda: convert_dynamic_range(lstm()),
    "mobilenet_v2-open": lambda: convert_int8(mobilenet_v2(None, None)),
    "efficientnet_lite0-int8": lambda: convert_int8(efficientnet_lite0()),
    "unet-int8": lambda: convert_int8(unet()),
}


def store_reference(path: Path) -> None:
    """Writes an input, and what LiteRT's reference kernels make of it, beside the model."""
    runtime = Interpreter(str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    runtime.allocate_tensors()
    (image,), (result,) = runtime.get_input_details(), runtime.get_output_details()
    values = np.random.default_rng(0).normal(0, 30, image["shape"]).clip(-128, 127).astype(np.int8)
    runtime.set_tensor(image["index"], values)
    runtime.invoke()
    np.save(path.with_name("input0.npy"), values)
    np.save(path.with_name("output0.npy"), runtime.get_tensor(result["index"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the models that are not there")
    args = parser.parse_args()
    for name, make in MODELS.items():
        path = args.folder / name / "model.tflite"
        if not path.exists():
            tf.keras.utils.set_random_seed(0)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(make())
            if name.endswith("int8"):
                store_reference(path)
        print(path)


if __name__ == "__main__":
    main()
