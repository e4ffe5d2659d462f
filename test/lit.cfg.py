# ruff: noqa: F821
import os
import sys

import lit.formats

config.name = "qnn-mlir"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.qnn_binary_dir, "test")
config.environment["PATH"] = os.pathsep.join(
    [
        os.path.join(config.qnn_binary_dir, "bin"),
        config.llvm_tools_dir,
        os.environ["PATH"],
    ]
)
config.substitutions.append(("%python", sys.executable))
config.substitutions.append(("%llvm_lib", config.llvm_library_dir))
config.substitutions.append(("%source_root", config.qnn_source_dir))
config.substitutions.append(("%plugin", os.path.join(config.qnn_binary_dir, "lib/QNNPlugin.so")))
config.substitutions.append(
    ("%tflite_schema", os.path.join(config.qnn_source_dir, "lib/Target/TFLite/Schema.fbs"))
)
for importer, setting in config.importers.items():
    if setting.upper() in ("1", "ON", "TRUE", "YES"):
        config.available_features.add(importer)
if config.ethosn_root:
    config.available_features.add("ethosn-library")
