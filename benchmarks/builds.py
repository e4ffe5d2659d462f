"""Races compilations of one model against each other, on one thread."""

import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import contenders
import race

ROUNDS = 101


class Build(NamedTuple):
    """Sizes are in bytes, and the time is the median ratio to the first build's."""

    name: str
    arena: int
    size: int
    time: float


def race_builds(tools: Path, model: Path, options: dict[str, str]) -> list[Build]:
    """Each build has one option, and must give the outputs that are stored beside the model."""
    inputs, expected = race.stored(model, "input"), race.stored(model, "output")
    if not expected:
        sys.exit(f"there are no stored outputs beside {model}")
    field, sizes = [], []
    with tempfile.TemporaryDirectory() as temporary:
        for number, (name, option) in enumerate(options.items()):
            folder = Path(temporary) / str(number)
            folder.mkdir()
            command = [str(tools / "qnn-compile"), str(model), "--max-threads=1", option]
            contenders.compile_model(command, folder)
            contender, arena = contenders.load_compiled(name, folder, inputs, None)
            if not race.is_equal(contender, expected):
                sys.exit(f"the outputs differ with {option}")
            field.append(contender)
            sizes.append((arena, next(folder.glob("*.so")).stat().st_size))
    times = list(race.take_turns(field, ROUNDS, 0).values())
    return [
        Build(name, arena, size, race.paired_ratio(own, times[0]))
        for name, (arena, size), own in zip(options, sizes, times, strict=True)
    ]
