"""The commands that the package installs, and the linker that a wheel holds."""

import os
import signal
import sys
from functools import partial

from . import _core


def run(name: str) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.tools[name]([os.fsencode(word) for word in (name, *sys.argv[1:])])


qnn_compile = partial(run, "qnn-compile")
qnn_opt = partial(run, "qnn-opt")
qnn_run = partial(run, "qnn-run")
qnn_translate = partial(run, "qnn-translate")


def use_own_linker() -> None:
    """lld resets LLVM's options, and so gets a process of its own."""
    if "ld.lld" not in _core.tools:
        return
    paths = [os.path.abspath(path) for path in sys.path]
    script = (
        f"import sys; sys.path[:] = {paths!a}; from {__name__} import run;"
        "sys.exit(run(sys.argv.pop(1)))"
    )
    command = (sys.executable, "-I", "-c", script, "ld.lld")
    _core.set_linker_command([os.fsencode(word) for word in command])
