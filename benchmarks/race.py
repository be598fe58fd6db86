"""Races the command against an earlier release, and its parts against other libraries."""

import argparse
import importlib.metadata
from collections.abc import Callable, Iterator
from pathlib import Path

from stx_jax.cli.console import Parser, at_least, command, keep_compiled_code, keep_freed_memory
from stx_jax.evaluation.tables.files import markdown_grid

from rivals import Heat, commands, decoding, prompting, training

_PARTS: dict[str, Callable[[argparse.Namespace], Iterator[Heat]]] = {
    "release": commands.against_release,
    "memory": commands.memory,
    "decoding": decoding.race,
    "training": training.race,
    "prompted": prompting.race,
}


def main() -> None:
    parser = Parser(description=__doc__)
    add = parser.add_argument
    add("--run", required=True, type=Path, help="of `pretrained` on Yelp, with its critic")
    add("--release", required=True, type=Path, help="a checkout of the release that made the run")
    add("--data", required=True, type=Path, help="the Yelp corpus's folder")
    add("--messages", type=Path, default=Path("data/tone_critic/messages.txt"))
    add("--sentences", type=at_least(100), default=1000, help="(default: 1000)")
    add("--only", action="append", choices=_PARTS)
    with command():
        args = parser.parse_args()
        keep_freed_memory()
        keep_compiled_code()
        packages = "jax", "onnxruntime", "torch", "transformers", "peft", "ctranslate2"
        print(", ".join(f"{name} {importlib.metadata.version(name)}" for name in packages))
        print(markdown_grid(["What", "Against", "Ours", "Theirs", "Ratio"], []), end="")
        for part in args.only or _PARTS:
            for what, against, ours, theirs in _PARTS[part](args):
                cells = what, against, f"{ours:.3g}", f"{theirs:.3g}", f"{ours / theirs:.2f}"
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
