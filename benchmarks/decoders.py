#!/usr/bin/env python3
"""Races a 4-bit decoder against ONNX Runtime and llama.cpp, and checks its logits.

The folder is one that ONNX Runtime's model builder wrote, or that make_models.py did. It fails
if the logits depend on the target, the threads or the way in which a prompt is cut.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import contenders
import numpy as np
import onnxruntime
import race
import report
from contenders import Tensor

sys.path += [str(race.ROOT / "build" / "python"), str(race.ROOT / "examples" / "text-generation")]
from decoder import Decoder, list_shapes, read_heads

PROMPT, LONG_TEXT, TOKENS_PER_TURN = 128, 2048, 8
CONTEXT = LONG_TEXT + 256
CHECKED_TOKENS = 24
Turn = Callable[[], float]


class RuntimeDecoder:
    """ONNX Runtime with one buffer for past and present, as its own generator runs it."""

    def __init__(self, folder: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        self.session = onnxruntime.InferenceSession(str(folder / "model.onnx"), options)
        self.binding, self.length = self.session.io_binding(), 0
        self.binding.bind_output("logits")
        heads, size = read_heads(folder)
        self.cache = {
            x.name: onnxruntime.OrtValue.ortvalue_from_numpy(
                np.zeros((1, heads, CONTEXT, size), np.float32)
            )
            for x in self.session.get_inputs()
            if x.name.startswith("past")
        }
        for name, buffer in self.cache.items():
            self.binding.bind_ortvalue_input(name, buffer)
            self.binding.bind_ortvalue_output(name.replace("past_key_values", "present"), buffer)

    def reset(self) -> None:
        self.length = 0

    def feed(self, tokens: Sequence[int]) -> Tensor:
        self.length += len(tokens)
        self.binding.bind_cpu_input("input_ids", np.array([tokens], np.int64))
        self.binding.bind_cpu_input("attention_mask", np.ones((1, self.length), np.int64))
        self.binding.bind_output("logits")
        self.session.run_with_iobinding(self.binding)
        return np.asarray(self.binding.get_outputs()[0].numpy()[0])


def time_prompt(decoder: Decoder | RuntimeDecoder, tokens: list[int]) -> float:
    decoder.reset()
    start = time.perf_counter()
    decoder.feed(tokens[:PROMPT])
    return time.perf_counter() - start


def time_token(decoder: Decoder | RuntimeDecoder, tokens: list[int]) -> float:
    start = time.perf_counter()
    for token in tokens[:TOKENS_PER_TURN]:
        decoder.feed([token])
    return (time.perf_counter() - start) / TOKENS_PER_TURN


def time_llama(command: list[str], prompt: int, tokens: int, depth: int) -> float:
    sizes = ["-p", str(prompt), "-n", str(tokens), "-d", str(depth), "-r", "1", "-o", "json"]
    output = subprocess.run([*command, *sizes], check=True, capture_output=True).stdout
    return float(json.loads(output)[0]["avg_ns"]) / 1e9 / max(tokens, 1)


def run_race(task: str, turns: dict[str, Turn], rounds: int) -> str:
    """A row of the table, from the turns of those who take part."""
    times: dict[str, list[float]] = {name: [] for name in turns}
    for _ in range(rounds):
        for name, turn in turns.items():
            time.sleep(race.THREAD_PAUSE_SECONDS)
            times[name].append(turn())
    cells = [task, f"{statistics.median(times['ours']) * 1e3:.3g}"]
    for peer in ("runtime", "llama"):
        ratio = race.paired_ratio(times["ours"], times[peer]) if peer in times else None
        cells.append(f"{ratio:.2f}" if ratio else "")
    print(cells, file=sys.stderr)
    return f"| {' | '.join(cells)} |"


def measure(args: argparse.Namespace, threads: int, tokens: list[int]) -> list[str]:
    compile_model = partial(Decoder, args.folder, "model.onnx", CONTEXT, threads=threads)
    every, last = compile_model(), compile_model(last_position="logits")
    runtime = RuntimeDecoder(args.folder, threads)
    llama = [str(args.llama_bench), "-m", str(args.gguf), "-t", str(threads)]
    races: dict[str, dict[str, Turn]] = {
        f"A prompt of {PROMPT}": {
            "ours": partial(time_prompt, every, tokens),
            "runtime": partial(time_prompt, runtime, tokens),
        }
    }
    if args.gguf:
        races["The same, last logits alone"] = {
            "ours": partial(time_prompt, last, tokens),
            "llama": partial(time_llama, llama, PROMPT, 0, 0),
        }
    rows = [run_race(f"{task} | {threads}", turns, args.rounds) for task, turns in races.items()]
    for length in (PROMPT, LONG_TEXT):
        for decoder in (last, runtime):
            decoder.reset()
            for start in range(0, length, PROMPT):
                decoder.feed(tokens[start : start + PROMPT])
        turns: dict[str, Turn] = {
            "ours": partial(time_token, last, tokens),
            "runtime": partial(time_token, runtime, tokens),
        }
        if args.gguf and length == PROMPT:
            turns["llama"] = partial(time_llama, llama, 0, args.rounds * TOKENS_PER_TURN, length)
        rows.append(run_race(f"A token after {length:,} | {threads}", turns, args.rounds))
    return rows


def describe_compiling(args: argparse.Namespace) -> str:
    shapes = list_shapes(args.folder, CONTEXT, PROMPT)
    command = [str(args.bin / "qnn-compile"), str(args.folder / "model.onnx")]
    command += [f"--input-shape={name}={shape}" for name, shape in shapes.items()]
    with tempfile.TemporaryDirectory() as name:
        command += ["--state=past_key_values.*=present.*"]
        seconds, _ = contenders.compile_model(command, Path(name))
        size = (Path(name) / "model.so").stat().st_size
    memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    files = sum(path.stat().st_size for path in args.folder.glob("model.onnx*"))
    return (
        f"It compiles in {seconds:.1f} s and {memory:.0f} MiB, to {size / files:.2f} of its files."
    )


def check_bits(args: argparse.Namespace, tokens: list[int]) -> str:
    tokens = tokens[:CHECKED_TOKENS]
    compile_model = partial(Decoder, args.folder, "model.onnx", CHECKED_TOKENS, CHECKED_TOKENS)
    expected = compile_model().feed(tokens)
    for target, threads in [("host", 2), *((target, 1) for target in args.target)]:
        decoder = compile_model(target=target, threads=threads)
        for decoder.chunk in (CHECKED_TOKENS, 7, 2, 1):
            decoder.reset()
            if decoder.feed(tokens).tobytes() != expected.tobytes():
                sys.exit(f"the logits differ on {target}, in chunks of {decoder.chunk}")
    targets = "".join(f", on `{target}`" for target in args.target)
    return (
        f"The logits of {len(tokens)} tokens are equal on two threads{targets}, and in any chunks."
    )


def compare_logits(args: argparse.Namespace, tokens: list[int]) -> str:
    tokens = tokens[:LONG_TEXT]
    ours = Decoder(args.folder, "model.onnx", CONTEXT).feed(tokens)
    theirs = RuntimeDecoder(args.folder, 1).feed(tokens)

    def find_perplexity(logits: Tensor) -> float:
        totals = np.logaddexp.reduce(logits[:-1], axis=1, dtype=np.float64)
        return float(np.exp(np.mean(totals - logits[np.arange(len(totals)), tokens[1:]])))

    return (
        f"Over {len(tokens):,} tokens they differ from ONNX Runtime's by "
        f"{np.std(ours - theirs) / np.std(theirs):.1%} of their spread, and the perplexity is "
        f"{find_perplexity(ours):.5g} to its {find_perplexity(theirs):.5g}."
    )


def read_tokens(args: argparse.Namespace) -> list[int]:
    if not args.text:
        return list(map(int, np.random.default_rng(0).integers(0, 1000, LONG_TEXT)))
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(args.folder / "tokenizer.json"))
    tokens = list(tokenizer.encode(args.text.read_text("utf-8")).ids)
    if len(tokens) < LONG_TEXT:
        sys.exit(f"{args.text} has fewer than {LONG_TEXT} tokens")
    return tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--bin", type=Path, default=race.ROOT / "build" / "bin", help="the tools")
    parser.add_argument("--text", type=Path, help="default: random tokens")
    parser.add_argument("--gguf", type=Path, help="the same model for llama.cpp")
    parser.add_argument("--llama-bench", type=Path, default="llama-bench")
    parser.add_argument("--target", action="append", default=[], help="also compare its logits")
    parser.add_argument("--rounds", type=int, default=7, choices=range(1, 32), metavar="N")
    parser.add_argument("--write", metavar="SECTION", help="of docs/performance.md")
    args = parser.parse_args()
    tokens = read_tokens(args)
    lines = [f"Target `host`, on {race.processor_name()}.", describe_compiling(args)]
    lines += [check_bits(args, tokens), compare_logits(args, tokens), ""]
    lines += ["| | Threads | ms | To ONNX Runtime | To llama.cpp |", "| ---" + " | ---:" * 4 + " |"]
    for threads in (1, 2):
        lines += measure(args, threads, tokens)
    print("\n".join(lines))
    if args.write:
        report.fill_section(args.write, "\n".join(lines))


if __name__ == "__main__":
    main()
