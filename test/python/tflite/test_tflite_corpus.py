"""Public models, layer by layer: a saturated softmax can hide errors in the layers before it."""

import csv
import os
import zlib
from collections import Counter

import numpy as np
import pytest
from tflite_tools import run_model
from tool_runner import CORPUS

ENGINES = os.environ.get("QNN_CORPUS_ENGINES", "tuned").split(",")
FOLDERS = sorted(path.parent for path in CORPUS.glob("tflite-*/*/layers.tsv"))
MISSING = pytest.param(None, marks=pytest.mark.skip(reason="no corpus: set QNN_CORPUS"))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("folder", FOLDERS or [MISSING], ids=lambda path: path and path.name)
def test_layers(folder, engine, tmp_path):
    with (folder / "layers.tsv").open() as table:
        layers = list(csv.DictReader(table, delimiter="\t"))
    cases = sorted(folder.glob("case*"))
    assert layers and cases
    for case in cases:
        dump = tmp_path / f"{case.name}-layers"
        inputs = [case / f"input{i}.npy" for i in range(len(list(case.glob("input*.npy"))))]
        flags = [f"--engine={engine}", f"--dump-layers={dump}"]
        outputs = run_model(folder / "model.tflite", inputs, tmp_path / case.name, *flags)
        seen = Counter()
        for layer in layers:
            op = layer["op_index"]
            values = np.load(dump / f"layer{op}_{seen[op]}.npy")
            seen[op] += 1
            got = (values.dtype.name, f"{zlib.crc32(values.tobytes()):08x}")
            want = (layer["dtype"], layer[f"crc32_{case.name}"])
            assert got == want, f"{case.name}: op {op}, {layer['op']}"
        assert len(outputs) == len(list(case.glob("output*.npy")))
        for i, output in enumerate(outputs):
            np.testing.assert_array_equal(output, np.load(case / f"output{i}.npy"), strict=True)
