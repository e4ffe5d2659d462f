"""Compares every engine with TensorFlow's reference kernels."""

import subprocess
import sys

import numpy as np
import tensorflow as tf
from tflite_tools import ENGINES, run_model

# The two runtimes register the same native types, so LiteRT runs in its own process.
LITERT_SCRIPT = """
import sys
import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
kernels, result, model, *inputs = sys.argv[1:]
runtime = Interpreter(model, experimental_op_resolver_type=OpResolverType[kernels])
runtime.allocate_tensors()
for x, path in zip(runtime.get_input_details(), inputs):
    runtime.set_tensor(x["index"], np.load(path))
runtime.invoke()
np.savez(result, *[runtime.get_tensor(y["index"]) for y in runtime.get_output_details()])
"""


def run_litert(model, folder, resolver="BUILTIN_REF"):
    path, inputs = save(model, folder)
    result = folder / "litert.npz"
    subprocess.run(
        [sys.executable, "-c", LITERT_SCRIPT, resolver, result, path, *inputs], check=True
    )
    return list(np.load(result).values())


def run_tensorflow(model, steps=1, resolver="BUILTIN_REF"):
    interpreter = tf.lite.Interpreter(
        model_content=model.serialize(),
        num_threads=1,
        experimental_op_resolver_type=tf.lite.experimental.OpResolverType[resolver],
    )
    for index, values in zip(model.main.inputs, model.inputs, strict=True):
        interpreter.resize_tensor_input(index, values.shape)
    interpreter.allocate_tensors()
    for _ in range(steps):
        for index, values in zip(model.main.inputs, model.inputs, strict=True):
            interpreter.set_tensor(index, values)
        interpreter.invoke()
    return [interpreter.get_tensor(index) for index in model.main.outputs]


def save(model, folder):
    (folder / "model.tflite").write_bytes(model.serialize())
    inputs = [folder / f"input{i}.npy" for i in range(len(model.inputs))]
    for path, values in zip(inputs, model.inputs, strict=True):
        np.save(path, values)
    return folder / "model.tflite", inputs


def describe_difference(got, want, tolerance):
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"{got.dtype}{got.shape} instead of {want.dtype}{want.shape}"
    wrong = got != want
    if got.dtype == np.float32:
        wrong &= ~np.isclose(got, want, tolerance, tolerance, equal_nan=True)
    if wrong.any():
        return f"{wrong.sum()} of {wrong.size} differ: {got[wrong][:3]} for {want[wrong][:3]}"
    return None


def check(model, folder, *flags, expected=None, steps=1, tolerance=0.0):
    """Floats may differ by `tolerance`, for ops that reorder sums or call a math library."""
    expected = expected or run_tensorflow(model, steps)
    path, inputs = save(model, folder)
    names = [model.main.tensors[index].name for index in model.main.outputs]
    faults = []
    for engine in ENGINES:
        outputs = run_model(
            path, inputs, folder / engine, f"--engine={engine}", f"--steps={steps}", *flags
        )
        for name, got, want in zip(names, outputs, expected, strict=True):
            if difference := describe_difference(got, want, tolerance):
                faults.append(f"{engine}: {name}: {difference}")
    assert not faults, "\n".join(faults)
