"""Races the adaptive model against two PyTorch twins, and times all three methods."""

import argparse
import concurrent.futures
import importlib.metadata
import importlib.util
import json
import logging
import multiprocessing
import os
from collections.abc import Callable
from typing import Any

from stx_jax.cli.console import Parser, at_least, command, keep_freed_memory
from stx_jax.corpora.layouts import read_folder
from stx_jax.errors import UsageError, unknown

_log = logging.getLogger("stx_jax.speed")
_TASKS = {"train": "Train", "greedy": "Greedy", "beam10": "Beam 10"}
_COLUMNS = {
    "train_sentences_per_second": ("Training, sentences a second", ".0f"),
    "matmul_share": ("Share of the matmul rate", ".0%"),
    "first_step_seconds": ("First step done, s", ".0f"),
    "compile_seconds": ("Compiling training, s", ".0f"),
    "rewrites_per_second": ("Rewrites a second", ".1f"),
    "rewrite_compile_seconds": ("Compiling rewriting, s", ".0f"),
    "peak_gigabytes": ("Peak memory, GB", ".1f"),
    "trained_steps": ("Steps behind the rewrites", ","),
}


def race(data: str, rounds: int) -> dict[str, Any]:
    from timing.race import Race

    with command():
        keep_freed_memory()
        return Race(read_folder(data), rounds).run()


def time_method(method: str, data: str, run: str | None) -> dict[str, Any]:
    from timing.methods import measure

    return measure(method, data, run)


def hardware() -> dict[str, Any]:
    import jax

    return {"device": jax.devices()[0].device_kind, "cores": os.cpu_count(), "jax": jax.__version__}


def apart(function: Callable[..., dict[str, Any]], *arguments: Any) -> dict[str, Any]:
    """In a process of its own, for its own peak memory, its own compiling and a free device."""
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def given_runs(pairs: list[str]) -> dict[str, str | None]:
    from stx_jax.methods import METHODS
    from stx_jax.methods.protocol import Trainable
    from stx_jax.run.model import load_model

    trained = (name for name, kind in METHODS.items() if issubclass(kind, Trainable))
    runs: dict[str, str | None] = dict.fromkeys(trained)
    del runs["pretrained"]  # race.py times it
    for method, _, folder in (pair.partition("=") for pair in pairs):
        if method not in runs:
            raise unknown("method in --run", method, runs)
        if (held := load_model(folder)[0].config["method"]) != method:
            raise UsageError(f"{folder} holds a run of {held}, not of {method}.")
        runs[method] = folder
    return runs


def tables(found: dict[str, Any]) -> str:
    def table(head: list[str], rows: list[list[str]]) -> str:
        lines = [head, ["---"] + ["--:"] * (len(head) - 1), *rows]
        return "".join(f"| {' | '.join(line)} |\n" for line in lines)

    parts = [", ".join(f"{name} {value}" for name, value in found["machine"].items()) + "\n"]
    if "rates" in found:
        named = found["rates"] | {f"ours over {name}": r for name, r in found["ratios"].items()}
        rows = [
            [name, *(f"{rates[task]:.2f}" if task in rates else "" for task in _TASKS)]
            for name, rates in named.items()
        ]
        parts += [table(["Sentences a second", *_TASKS.values()], rows), f"{found['checks']}\n"]
    if "methods" in found:
        rows = [
            [method, *(format(figures[name], form) for name, (_, form) in _COLUMNS.items())]
            for method, figures in found["methods"].items()
        ]
        parts.append(table(["Method", *(title for title, _ in _COLUMNS.values())], rows))
    return "\n".join(parts)


def run(args: argparse.Namespace) -> None:
    read_folder(args.data)  # refuses a bad folder at once
    runs = given_runs(args.run)
    found: dict[str, Any] = {}
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # leaves PyTorch some GPU
    os.environ.setdefault("CUDA_VISIBLE_DEVICES", "0")
    machine = apart(hardware)
    if args.only != "methods":
        if importlib.util.find_spec("torch") is None:
            raise UsageError("The twins need PyTorch: pip install torch==2.13.0")
        machine["torch"] = importlib.metadata.version("torch")
        found |= apart(race, args.data, args.rounds)
    if args.only != "race":
        found["methods"] = {}
        for method, folder in runs.items():
            _log.info("Timing %s", method)
            found["methods"][method] = apart(time_method, method, args.data, folder)
    found["machine"] = machine
    print(json.dumps(found, indent=2) if args.json else tables(found))


if __name__ == "__main__":
    parser = Parser(description=__doc__)
    parser.add_argument("--data", required=True, metavar="DIR", help="a corpus's folder")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--only", choices=("race", "methods"), help="one half of the benchmark")
    parser.add_argument("--rounds", type=at_least(1), default=3, help="of the race (default: 3)")
    parser.add_argument(
        "--run",
        action="append",
        default=[],
        metavar="METHOD=RUN_DIR",
        help="a trained run to time rewriting with; otherwise one is trained for 200 steps",
    )
    with command():
        run(parser.parse_args())
