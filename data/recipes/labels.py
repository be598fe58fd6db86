"""Keeps blind labels of rewritten messages, and tabulates them.

A row names its source by file and line, and holds its rewrite as edits, so no outside text is kept.
"""

import argparse
import dataclasses
import functools
import hashlib
import json
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

import stx_jax
from stx_jax import storage
from stx_jax.api.model import load_rewriter
from stx_jax.cli.console import command, keep_compiled_code, keep_freed_memory, split_overrides
from stx_jax.errors import UsageError
from stx_jax.evaluation.tables.files import markdown_grid
from stx_jax.rewriting.options import Options
from stx_jax.text.edits import Edit, Span, apply_edits

ROOT = Path(__file__).parents[2]
QUESTIONS = ("grammar", "meaning", "style", "invents")
_SURE = 0.8


@dataclasses.dataclass
class Row:
    file: str  # in this repository, or else under --data
    line: int  # from 1
    to: str
    system: str
    edits: list[tuple[int, int, str]]
    confidence: float | None = None
    answers: list[int] | None = None  # to QUESTIONS, 1 for yes
    added: Span | None = None  # the words of the rewrite that its source does not bear out
    lost: Span | None = None  # and the other way round

    @classmethod
    def of(cls, file: str, line: int, to: str, system: str, rewrite: stx_jax.Rewrite) -> "Row":
        edits = [(edit.start, edit.end, edit.replacement) for edit in rewrite.edits]
        return cls(file, line, to, system, edits, rewrite.confidence)

    def texts(self, data: Path) -> tuple[str, str]:
        source = lines_of(self.file, data)[self.line - 1]
        return source, apply_edits(source, (Edit(*edit) for edit in self.edits))

    def key(self, data: Path) -> str:
        return hashlib.sha256(repr((self.to, self.texts(data))).encode()).hexdigest()[:8]


@functools.cache
def lines_of(file: str, data: Path) -> list[str]:
    return (ROOT / file if (ROOT / file).exists() else data / file).read_text("utf-8").split("\n")


def read_rows(path: Path) -> list[Row]:
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    return [Row(**json.loads(line)) for line in lines]


def critics_rows(for_fitting: bool) -> list[Row]:
    """One line in four fits the critic's confidence, and the rest train networks."""
    rows = read_rows(ROOT / "data" / "tone_critic" / "labels.jsonl")
    return [row for row in rows if (row.line % 4 == 0) == for_fitting]


def write_rows(path: Path, rows: Sequence[Row]) -> None:
    fields = ({k: v for k, v in vars(row).items() if v is not None} for row in rows)
    storage.write_text(path, "".join(json.dumps(row) + "\n" for row in fields))


def line_numbers(given: str) -> list[int]:
    if ":" in given:
        return list(range(*map(int, given.split(":"))))
    return list(map(int, Path(given).read_text().split()))


def add(args: argparse.Namespace) -> None:
    """Adds a model's rewrites of some lines, not yet labelled."""
    numbers = line_numbers(args.lines)
    lines = [lines_of(args.file, args.data)[number - 1] for number in numbers]
    if args.raw:
        rewriter, _ = load_rewriter(args.run, {"rewrite.reviews": 0} | args.config, raw=True)
        options = Options(args.to, rewriter.styles[0], args.strength)
        rewrite = functools.partial(rewriter.rewrite, options=options)
    else:
        rewrite = functools.partial(
            stx_jax.load(args.run, args.config).transfer,
            to=args.to,
            source=args.source,
            strength=args.strength,
        )
    started, results = time.monotonic(), rewrite(lines)
    print(f"{len(lines)} lines in {time.monotonic() - started:.0f} s, with loading and compiling")
    rows = read_rows(args.labels)
    for number, result in zip(numbers, results, strict=True):
        rows.append(Row.of(args.file, number, args.to, args.system, result.rewrites[0]))
    write_rows(args.labels, rows)


def sheet(args: argparse.Namespace) -> None:
    """Writes the unlabelled rewrites: each once, in the order of their hashes, with no system."""
    rows = (row for row in read_rows(args.labels) if not row.answers)
    lines = {"\t".join([row.key(args.data), row.to, *row.texts(args.data)]) for row in rows}
    storage.write_text(args.sheet, "".join(f"{line}\n" for line in sorted(lines)))


def merge(args: argparse.Namespace) -> None:
    """Takes lines of a hash, four digits, and perhaps the added and the lost words, with tabs."""
    cells = (f"{line}\t\t\t".split("\t") for line in args.sheet.read_text("utf-8").splitlines())
    given, rows = {key: rest for key, *rest in cells}, read_rows(args.labels)
    for row in (row for row in rows if not row.answers):
        digits, added, lost, *_ = given.get(row.key(args.data), [""] * 3)
        if len(digits) != len(QUESTIONS) or not set(digits) <= {"0", "1"}:
            raise UsageError(f"{args.sheet} lacks four answers for {row.key(args.data)}.")
        source, rewrite = row.texts(args.data)
        row.answers, row.added, row.lost = (
            [*map(int, digits)],
            _span(added, rewrite),
            _span(lost, source),
        )
    write_rows(args.labels, rows)


def _span(words: str, text: str) -> Span | None:
    start = text.find(words)
    return (start, start + len(words)) if words and start >= 0 else None


def table(args: argparse.Namespace) -> None:
    """Prints each system's shares as Markdown."""
    rows, body = read_rows(args.labels), []
    for system in dict.fromkeys(row.system for row in rows):
        own = [row for row in rows if row.system == system]
        *answers, invents = np.array([row.answers for row in own]).T
        sound, kept = (
            np.prod(answers, axis=0),
            np.array([(r.confidence or 0) >= _SURE for r in own]),
        )
        low, high = stats.binomtest(int(sound.sum()), len(own)).proportion_ci(method="wilson")
        cells = [f"{100 * sound.mean():.1f} <sub>{100 * low:.0f}–{100 * high:.0f}</sub>"]
        cells += [
            f"{100 * np.mean(x):.1f}" for x in (*answers, invents, [not r.edits for r in own])
        ]
        cells += [f"{kept.sum()}, {sound[kept].sum()}, {invents[kept].sum()}"]
        body.append([system, str(len(own)), *cells])
    headings = ["System", "Lines", "Sound", *map(str.title, QUESTIONS), "Unchanged"]
    print(markdown_grid([*headings, f"At {_SURE}: kept, sound, invent"], body), end="")


def parser_of(
    description: str | None, steps: Sequence[Callable[[argparse.Namespace], None]]
) -> tuple[argparse.ArgumentParser, dict[str, Any]]:
    """With the steps add, sheet, merge and table, and by their names a way to add options."""
    parser = argparse.ArgumentParser(description=description)
    commands, options = parser.add_subparsers(required=True), {}
    for step in steps:
        subparser = commands.add_parser(step.__name__, help=step.__doc__)
        subparser.set_defaults(step=step)
        option = options[step.__name__] = subparser.add_argument
        option("labels", type=Path, help="such as benchmarks/labelled/messages.jsonl")
        option("--data", type=Path, default=Path(), help="holds the outside files")
    for name in "sheet", "merge":
        options[name]("sheet", type=Path)
    for name in "--run", "--system", "--file", "--to":
        options["add"](name, required=True)
    options["add"]("--lines", required=True, help="FIRST:END[:STEP], or a file of line numbers")
    options["add"]("--from", dest="source")
    return parser, options


def run_step(parser: argparse.ArgumentParser) -> None:
    flags, config = split_overrides(sys.argv[1:])
    args = parser.parse_args(flags, argparse.Namespace(config=config))
    with command():
        keep_compiled_code()
        keep_freed_memory()
        args.step(args)


def main() -> None:
    parser, options = parser_of(__doc__, (add, sheet, merge, table))
    options["add"]("--strength", type=float)
    options["add"]("--raw", action="store_true", help="the writer's own decode, with no checks")
    run_step(parser)


if __name__ == "__main__":
    main()
