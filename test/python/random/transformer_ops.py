"""Random block-quantized ops and attention."""

import numpy as np
from case_builder import Case, Tensor, attributes


def with_flags(text: str, **flags: bool) -> str:
    """Adds unit attributes to a dictionary of others."""
    return text[:-1] + "".join(f", {name}" for name, is_set in flags.items() if is_set) + "}"


def block_op(case: Case, name: str, x: Tensor, shape: tuple[int, ...], **extra: object) -> Tensor:
    """`shape` is that of the result."""
    is_gather = name == "block_gather"
    rows, depth = (case.between(1, 40), shape[-1]) if is_gather else (shape[-1], x.shape[-1])
    bits, size = case.pick(2, 4, 4, 8), case.pick(16, 32, 32, 64, 128, case.between(1, 100))
    grid = (rows, -(-depth // size))
    packed = case.integers((rows, -(-depth * bits // 8) + case.pick(0, 0, 3)), "ui8")
    weights, scales = case.parameter(packed, "ui8"), case.floats(grid)
    if case.chance(0.3):
        scales = (scales.view(np.uint32) & 0xFFFF0000).view(np.float32)
    text = f"qnn.{name} {x.name}, {weights.name} scales({case.parameter(scales, 'f32').typed})"
    rounds = x.element == "f32" and case.chance(0.6)
    if case.chance(0.2) and not rounds and x.element != "i8":
        text += f" zero_points({case.parameter(case.floats(grid), 'f32').typed})"
    elif case.chance(0.4):
        zero_points = case.integers(grid, "ui8") >> case.pick(8 - bits, 8 - bits, 0)
        text += f" zero_points({case.parameter(zero_points, 'ui8').typed})"
    settings = with_flags(attributes(bits=bits, block_size=size, **extra), round_input=rounds)
    return case.op(f"{text} {settings} : {x.type}, {weights.type} -> RESULT", shape, "f32")


def block_dense(case: Case) -> Tensor:
    rows = case.shape(case.between(1, 3))[:-1]
    shape = (*rows, case.pick(case.channels(), 64, 96, case.between(100, 400)))
    if case.chance(0.2):
        x = case.input(case.integers(shape, "i8"), "i8", shape)
    else:
        x = case.input(case.floats(shape), "f32", shape)
    return block_op(case, "block_dense", x, (*rows, case.channels()))


def block_gather(case: Case) -> Tensor:
    shape, element = case.shape(case.between(1, 3))[:-1], case.pick("i32", "i64")
    indices = case.input(case.integers(shape, element, limit=25), element, shape)
    depth = case.channels()
    return block_op(case, "block_gather", indices, (*shape, depth), depth=depth)


def attention(case: Case) -> Tensor:
    batch, groups = case.size(case.pick(1, 1, 2, 3), 0.4), case.between(1, 2)
    heads = groups * case.pick(1, 1, 2, 3, 4, 7, 18)
    steps = case.size(case.pick(1, 1, 2, case.between(3, 40)))
    count = case.pick(steps, case.size(case.between(1, 150)))
    depth, width = (case.pick(1, 3, 8, 16, 40, 64, 75) for _ in range(2))

    def floats(*shape: int) -> Tensor:
        return case.input(case.floats(shape), "f32", shape)

    parts = [floats(batch, heads, steps, depth)]
    parts += [floats(batch, groups, count, size) for size in (depth, width)]
    text = "qnn.attention " + ", ".join(part.name for part in parts)
    for name, hidden in (("keep", 0.0), ("mask", -np.inf)):
        if case.chance(0.3):
            shape = tuple(case.pick(size, size, 1) for size in (batch, heads, steps, count))
            data = np.where(case.numpy.random(shape) < 0.3, hidden, case.floats(shape))
            text += f" {name}({case.parameter(data, 'f32', shape).typed})"
    for name in ("positions", "lengths"):
        if case.chance(0.3):
            data = case.numpy.integers(-3, int(count) + 3, int(batch))
            text += f" {name}({case.parameter(data, 'i32', (batch,)).typed})"
    settings = attributes(
        before=case.pick(None, None, 0, case.between(1, 70)),
        after=case.pick(None, 0, 0, case.between(1, 20)),
        scale=case.pick(1.0, 0.3, 0.125),
        divisor=case.pick(None, None, 1.7),
        softcap=case.pick(None, None, 3.0),
        fill=case.pick(None, -1e4, -np.inf),
    )
    settings = with_flags(settings, zero_if_masked=case.chance(0.3), zero_if_nan=case.chance(0.2))
    types = ", ".join(part.type for part in parts)
    return case.op(f"{text} {settings} : {types} -> RESULT", (batch, heads, steps, width), "f32")
