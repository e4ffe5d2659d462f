"""Loads the extension. Import this before anything that imports `_core`."""

import ctypes
import importlib
import os
import sys

# llvm::errs() and mlir::MLIRContext's destructor.
PROBES = ("_ZN4llvm4errsEv", "_ZN4mlir11MLIRContextD1Ev")


def load_core() -> None:
    """TensorFlow makes its own LLVM and MLIR global, where they would take the place of ours.

    Deep binding prevents that. It also bypasses a preloaded malloc, so it is not the default.
    """
    flags = sys.getdlopenflags()
    if any(hasattr(ctypes.CDLL(None), symbol) for symbol in PROBES):
        sys.setdlopenflags(flags | getattr(os, "RTLD_DEEPBIND", 0))
    try:
        importlib.import_module("._core", __package__)
    except ImportError as error:
        error.add_note("built from source, qnn_mlir needs libMLIR, libLLVM, Protobuf and ONNX")
        raise
    finally:
        sys.setdlopenflags(flags)


load_core()
