"""Times `stx transfer` in a process of its own, from the command to the last answer."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from stx_jax.corpora.layouts import read_folder

from rivals import Heat

OURS = Path(__file__).parents[2]
_MAIN = "from stx_jax.cli.main import main; main()"
_ONE_BY_ONE = """
import statistics, sys, time, stx_jax
from stx_jax.cli.console import keep_compiled_code, keep_freed_memory
keep_freed_memory(), keep_compiled_code()
model, seconds = stx_jax.load(sys.argv[1]), []
model.warmup()
for line in sys.stdin.read().splitlines():
    start = time.perf_counter()
    model.transfer(line, "positive", source="negative")
    seconds.append(time.perf_counter() - start)
print(statistics.mean(seconds))
"""


class Ran(NamedTuple):
    seconds: float
    gigabytes: float
    output: str

    @property
    def rewrites(self) -> float:
        """For each line that was changed."""
        results = map(json.loads, self.output.splitlines())
        return statistics.mean(len(r["rewrites"]) for r in results if r["rewrites"][0]["edits"])


def transfer(checkout: Path, arguments: Sequence[object], lines: Sequence[str]) -> Ran:
    ran = _python(checkout, [_MAIN, "transfer", *arguments, "--format=jsonl"], lines)
    if (
        ran.output.count("\n") != len(lines)
        or '"confidence": null' in ran.output.partition("\n")[0]
    ):
        raise RuntimeError(f"{checkout} did not give a confidence for each line.")
    return ran


def against_release(args: argparse.Namespace) -> Iterator[Heat]:
    lines, checkouts = _sentences(args, "dev", args.sentences), (OURS, args.release)
    asked = [args.run.resolve(), "--from=negative", "--to=positive"]
    for checkout in checkouts:
        transfer(checkout, asked, lines[:40])  # fills its caches
    starts = ([transfer(c, asked, [line]).seconds for line in lines[:3]] for c in checkouts)
    yield Heat("A second start, in seconds", "The release", *map(statistics.median, starts))
    warm = (_python(c, [_ONE_BY_ONE, asked[0]], lines[:30]).output for c in checkouts)
    yield Heat("One warm sentence, in seconds", "The release", *map(float, warm))
    for count, some in (1, lines), (5, lines[::4]):
        runs = [transfer(checkout, [*asked, f"-n{count}"], some) for checkout in checkouts]
        rates = (len(some) / ran.seconds for ran in runs)
        yield Heat(f"`-n {count}` on {len(some):,} sentences, a second", "The release", *rates)
    yield Heat("Their rewrites, for each sentence", "The release", *(ran.rewrites for ran in runs))


def memory(args: argparse.Namespace) -> Iterator[Heat]:
    asked = [args.run.resolve(), "--from=negative", "--to=positive"]
    counts = 10 * args.sentences, args.sentences
    peaks = (transfer(OURS, asked, _sentences(args, "train", n)).gigabytes for n in counts)
    yield Heat(f"Peak memory on {counts[0]:,} lines, in GB", f"{counts[1]:,} lines", *peaks)


def _sentences(args: argparse.Namespace, split: str, count: int) -> Sequence[str]:
    lines: Sequence[str] = getattr(read_folder(args.data), split)["negative"]
    return lines[:: max(1, len(lines) // count)][:count]


def _python(checkout: Path, arguments: Sequence[object], lines: Sequence[str]) -> Ran:
    """The checkout is the working folder, so its package is the one that is imported."""
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as output:
        given.write("".join(f"{line}\n" for line in lines))
        given.seek(0)
        call, start = [sys.executable, "-c", *map(str, arguments)], time.perf_counter()
        process = subprocess.Popen(call, cwd=checkout, stdin=given, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        if status:
            raise RuntimeError(f"The command failed in {checkout}.")
        output.seek(0)
        return Ran(seconds, usage.ru_maxrss * 1024 / 1e9, output.read())
