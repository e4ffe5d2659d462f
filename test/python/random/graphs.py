"""Puts random ops together into cases."""

import math
from collections.abc import Callable

import tensor_ops
import transformer_ops
import window_ops
from case_builder import Case, Tensor
from open_sizes import is_open

Step = Callable[[Case, Tensor], Tensor]

# Ops by the inputs that they take, each with its relative frequency.
ANY_RANK: dict[Step, int] = {
    tensor_ops.binary: 6,
    tensor_ops.activation: 6,
    tensor_ops.clamp: 3,
    tensor_ops.requantize: 2,
    tensor_ops.lookup: 1,
}
SOME_AXIS: dict[Step, int] = {
    window_ops.matrix_layer: 5,
    tensor_ops.concatenate: 2,
    tensor_ops.pad: 2,
    tensor_ops.mean: 2,
    tensor_ops.softmax: 2,
}
IMAGE: dict[Step, int] = {
    window_ops.convolution_layer: 12,
    window_ops.avg_pool: 4,
    window_ops.max_pool: 3,
    window_ops.resize: 3,
}
STREAMED: dict[Step, int] = {
    window_ops.convolution_layer: 12,
    window_ops.avg_pool: 1,
    window_ops.max_pool: 2,
    tensor_ops.activation: 2,
}
MAX_ELEMENTS = 40_000


def grow(case: Case, x: Tensor, length: int) -> Tensor:
    """Adds a chain of ops, in which some use an earlier result again."""
    earlier = [x]
    for _ in range(length):
        if math.prod(x.shape) > MAX_ELEMENTS:
            break
        steps = ANY_RANK | (SOME_AXIS if x.shape else {})
        if len(x.shape) == 4 and not is_open(window_ops.image_sizes(case, x)["C"]):
            steps |= IMAGE
        alike = [tensor for tensor in earlier if tensor.shape == x.shape]
        if case.chance(0.25 if len(alike) > 1 else 0.03):
            x = tensor_ops.binary(case, x, case.pick(*alike))
        else:
            x = case.weighted(steps)(case, x)
        earlier.append(x)
    if len(earlier) > 2 and case.chance(0.25):
        case.outputs.append(case.pick(*earlier[1:-1]))
    return x


def chain(case: Case) -> Tensor:
    shape = window_ops.image_shape(case) if case.chance(0.5) else case.shape()
    return grow(case, case.quantized_input(shape), case.weighted({1: 5, 2: 2, 3: 2, 5: 1}))


def fused_layer(case: Case) -> Tensor:
    """A contraction with the elementwise ops that a kernel's epilogue takes."""
    if case.chance(0.7):
        x = case.quantized_input(window_ops.image_shape(case))
        x = window_ops.convolution_layer(case, tensor_ops.pad(case, x) if case.chance(0.1) else x)
    else:
        shape = case.shape(case.between(1, 3))
        shape = (*shape[:-1], case.pick(shape[-1], shape[-1], 3, 13, case.between(150, 1100)))
        x = window_ops.matrix_layer(case, case.quantized_input(shape))
    for step in (tensor_ops.clamp, tensor_ops.binary, tensor_ops.activation):
        if case.chance(0.4):
            x = step(case, x)
    return x


def float_op(case: Case) -> Tensor:
    shape = window_ops.image_shape(case)
    x = case.input(case.floats(shape), "f32", shape)
    others = [window_ops.matrix_layer, window_ops.sum_pool, tensor_ops.mean]
    others += [tensor_ops.activation, tensor_ops.softmax]
    for _ in range(case.between(1, 3)):
        if math.prod(x.shape) <= MAX_ELEMENTS and not is_open(window_ops.image_sizes(case, x)["C"]):
            x = case.pick(*IMAGE, window_ops.convolution_layer, *others)(case, x)
    return x


def transformer_op(case: Case) -> Tensor:
    ops = {transformer_ops.block_dense: 4, transformer_ops.block_gather: 1}
    x = case.weighted(ops | {transformer_ops.attention: 4})(case)
    return tensor_ops.activation(case, x) if case.chance(0.2) else x


def row_chain(case: Case) -> Tensor:
    """Softmaxes of enough rows for a kernel."""
    shape = (case.size(case.between(1, 4)), case.size(case.between(9, 40)), case.shape(1)[0])
    if case.chance(0.4):
        return tensor_ops.softmax(case, case.quantized_input(shape))
    x = case.input(case.floats(shape), "f32", shape)
    for step in (tensor_ops.activation, tensor_ops.softmax, tensor_ops.activation):
        if step is tensor_ops.softmax or case.chance(0.4):
            x = step(case, x)
    return x


def image_chain(case: Case) -> Tensor:
    """Layers on one image that is large enough to stream."""
    sizes = {"H": case.between(2, 30), "W": case.between(4, 24), "C": case.pick(16, 17, 24, 40)}
    x = case.quantized_input(window_ops.arrange(case.layout, N=1, **sizes))
    for _ in range(case.between(1, 3)):
        if math.prod(x.shape) > MAX_ELEMENTS:
            break
        y = x
        for _ in range(case.between(1, 2)):
            y = case.weighted(STREAMED)(case, y)
        x = tensor_ops.binary(case, y, x) if y.shape == x.shape else y
    return x


def sum_pool(case: Case) -> Tensor:
    return window_ops.sum_pool(case, case.quantized_input(window_ops.image_shape(case)))


FAMILIES: dict[Callable[[Case], Tensor], int] = {
    chain: 45,
    fused_layer: 30,
    float_op: 6,
    transformer_op: 6,
    row_chain: 3,
    image_chain: 3,
    tensor_ops.casts: 6,
    tensor_ops.rescale: 4,
    tensor_ops.channel_requantize: 3,
    tensor_ops.dynamic_dense: 2,
    tensor_ops.narrow: 2,
    tensor_ops.simulated: 1,
    sum_pool: 1,
}


def generate(seed: int, family: str | None = None, has_ranges: bool = False) -> Case:
    case = Case(seed, has_ranges)
    families = {make: share for make, share in FAMILIES.items() if family in (None, make.__name__)}
    case.outputs.append(case.weighted(families)(case))
    return case
