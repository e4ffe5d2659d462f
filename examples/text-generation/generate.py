#!/usr/bin/env python3
"""Compiles a downloaded language model, and streams its answer to a prompt."""

import argparse
import sys
import time
from pathlib import Path

import qnn_mlir
from decoder import Decoder
from transformers import AutoTokenizer, TextStreamer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with the model, its config and its tokenizer")
    parser.add_argument("prompt")
    parser.add_argument("--file", default="model.onnx", help="within the folder")
    parser.add_argument("--tokens", type=int, default=256, help="the most to generate")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    if not (args.folder / args.file).is_file():
        parser.error(f"there is no file {args.folder / args.file}")

    tokenizer = AutoTokenizer.from_pretrained(args.folder)
    if tokenizer.chat_template:
        chat = [{"role": "user", "content": args.prompt}]
        tokens = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=False)
    else:
        tokens = tokenizer.encode(args.prompt)
    if not tokens or args.tokens < 1:
        parser.error("the prompt is empty, or --tokens is below 1")

    print("Compiling", args.folder / args.file, file=sys.stderr)
    context = len(tokens) + args.tokens
    try:
        decoder = Decoder(
            args.folder, args.file, context, threads=args.threads, last_position="logits"
        )
    except qnn_mlir.CompileError as error:
        sys.exit(str(error))

    streamer = TextStreamer(tokenizer, skip_special_tokens=True)
    start, count = time.perf_counter(), 0
    while count < args.tokens and (count == 0 or tokens[0] != tokenizer.eos_token_id):
        best = decoder.feed(tokens)[-1:].argmax(axis=1)
        streamer.put(best)
        tokens, count = best.tolist(), count + 1
    streamer.end()
    print(f"{count} tokens in {time.perf_counter() - start:.1f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
