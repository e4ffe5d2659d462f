"""A whole 4-bit decoder with its cache as state, through the example's class."""

import sys

import numpy as np
import onnx
import pytest
import qnn_mlir
from onnx_harness import ENGINES, ROOT, count_kernels, onnx_oracle

sys.path.append(str(ROOT / "examples" / "text-generation"))
import random_decoder
from decoder import Decoder

SHAPE = random_decoder.Geometry(2, heads=6, groups=2, head_size=16, hidden=160, words=70)
TOKENS = np.random.default_rng(0).integers(0, SHAPE.words, 45).tolist()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("decoder")
    random_decoder.write(path, SHAPE)
    return path


def load(folder, **options):
    return Decoder(folder, "model.onnx", len(TOKENS), len(TOKENS), **options)


@pytest.fixture(scope="module")
def logits(folder):
    return load(folder, engine="reference").feed(TOKENS)


def test_logits_are_those_of_onnx_runtime(folder):
    """In float, since a rounding to 8 bits that goes the other way grows."""
    model = onnx.load(folder / "model.onnx")
    for attribute in (a for node in model.graph.node for a in node.attribute):
        if attribute.name == "accuracy_level":
            attribute.i = 0
    feeds = {x.name: np.zeros((1, 2, 0, 16), np.float32) for x in model.graph.input}
    feeds |= {"input_ids": np.array([TOKENS]), "attention_mask": np.ones((1, 45), np.int64)}
    actual = load(folder, ignore_accuracy_level=True).feed(TOKENS)
    np.testing.assert_allclose(actual, onnx_oracle.run_literally(model, feeds)[0][0], atol=1e-4)


@pytest.mark.parametrize("engine", ENGINES)
def test_logits_depend_on_no_chunk(folder, logits, engine):
    decoder = load(folder, engine=engine, threads=2)
    for decoder.chunk in (45, 13, 2, 1):
        decoder.reset()
        np.testing.assert_array_equal(decoder.feed(TOKENS), logits)


@pytest.mark.filterwarnings("ignore:.*simulation")
@pytest.mark.parametrize(
    "target", ["x86-64", "x86-64-any", "aarch64", "aarch64-dotprod", "cuda-sm80"]
)
def test_logits_depend_on_no_target(folder, logits, target):
    decoder = load(folder, target=target)
    decoder.chunk = 22
    np.testing.assert_array_equal(decoder.feed(TOKENS), logits)


def test_last_position(folder, logits):
    decoder = load(folder, last_position="logits")
    decoder.chunk = 22
    np.testing.assert_array_equal(decoder.feed(TOKENS), logits[[21, 43, 44]])
    assert count_kernels(decoder.model, "blocks 1x") == 5
    with pytest.raises(qnn_mlir.CompileError, match="no output named 'logit'"):
        load(folder, last_position="logit")


def test_a_mask_that_does_not_fit_leaves_the_cache(folder, logits):
    decoder = load(folder)
    decoder.feed(TOKENS[:3])
    for mask in ([1, 1, 1], [1, 1, 0, 1]):
        with pytest.raises(ValueError, match="shape"):
            decoder.model(np.array([[5]]), np.array([mask]))
    np.testing.assert_array_equal(decoder.feed(TOKENS[3:]), logits[3:])
