"""Turns each .onnxtxt file of a folder, in ONNX's text syntax, into an .onnx file beside it."""

import sys
from pathlib import Path

import onnx

DEFAULT_HEADER = '<ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>\n'

for source in Path(sys.argv[1]).glob("*.onnxtxt"):
    text = source.read_text()
    model = onnx.parser.parse_model(text if text.startswith("<") else DEFAULT_HEADER + text)
    onnx.save(model, source.with_suffix(".onnx"))
