"""Measures the dial, the many versions and `--like`, with blind labels.

`add` keeps rewrites in a file of `data.recipes.labels`, which has their soundness labelled. `sheet`
and `merge` here do the same for choices between two sentences, and `table` prints the figures.
"""

import argparse
import collections
import hashlib
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import stx_jax
from data.recipes import labels
from data.recipes.labels import Row
from stx_jax import storage
from stx_jax.errors import UsageError
from stx_jax.evaluation.overlap import diversity
from stx_jax.evaluation.tables.files import markdown_grid
from stx_jax.formats.readers import read_lines
from stx_jax.text.words import TextForm

_EXAMPLES = Path(__file__).parent / "texts" / "examples.tsv"
_STRENGTHS, _VERSIONS = (0.25, 0.5, 0.75, 1.0), 5
_COPY_BONUSES = (4.5, 3.0, 1.5, 0.0)  # nats, which stand in for those strengths
_FORM = TextForm(lowercase=True, tokenised=True, apostrophes="clitic")
Lines = Mapping[tuple[str, int], Sequence[Row]]  # a system's rewrites of each line, in order


class Choice(NamedTuple):
    """`shown` is the wanted style, or a rewrite that is to be matched to its example."""

    kind: str
    shown: str
    right: str
    wrong: str

    @property
    def options(self) -> list[str]:
        return sorted((self.right, self.wrong), key=lambda text: _hash(self.shown, text))

    @property
    def key(self) -> str:
        return _hash(self.kind, self.shown, *self.options)


def _hash(*texts: str) -> str:
    return hashlib.sha256(repr(texts).encode()).hexdigest()[:8]


def _examples(style: str, line: int) -> list[str]:
    """The one to be like, and another."""
    rows = (row.split("\t") for row in read_lines(_EXAMPLES))
    own = [sentence for name, sentence in rows if name == style]
    return [own[index] for index in np.random.default_rng(line).permutation(len(own))[:2]]


def add(args: argparse.Namespace) -> None:
    """Adds a model's rewrites of some lines, not yet labelled."""
    numbers = labels.line_numbers(args.lines)
    lines = [labels.lines_of(args.file, args.data)[number - 1] for number in numbers]

    def transfer(config: Mapping[str, Any]) -> Callable[..., list[Sequence[stx_jax.Rewrite]]]:
        model = stx_jax.load(args.run, args.config | config)
        return lambda texts, **options: [
            result.rewrites
            for result in model.transfer(texts, args.to, source=args.source, **options)
        ]

    found: list[Sequence[stx_jax.Rewrite]]
    if args.part == "copy":
        each = (transfer({"decode.hold": hold})(lines, strength=1.0) for hold in _COPY_BONUSES)
    rewrite = transfer({})
    if args.part == "dial":
        each = (rewrite(lines, strength=strength) for strength in _STRENGTHS)
    if args.part == "versions":
        found = rewrite(lines, n=_VERSIONS)
    elif args.part == "like":
        liked = (_examples(args.to, number)[0] for number in numbers)
        found = [rewrite([line], like=like)[0] for line, like in zip(lines, liked, strict=True)]
    else:
        found = [[first for first, *_ in line] for line in zip(*each, strict=True)]
    system = f"{args.part.replace('copy', 'dial')}: {args.system}"
    rows = [
        Row.of(args.file, number, args.to, system, one)
        for number, rewrites in zip(numbers, found, strict=True)
        for one in rewrites
    ]
    labels.write_rows(args.labels, labels.read_rows(args.labels) + rows)


def _systems(path: Path, part: str) -> dict[str, Lines]:
    found: dict[str, Any] = collections.defaultdict(lambda: collections.defaultdict(list))
    for row in labels.read_rows(path):
        if row.system.startswith(f"{part}: "):
            found[row.system.partition(": ")[2]][row.file, row.line].append(row)
    return found


def _steps(rows: Sequence[Row], data: Path) -> list[Choice]:
    """From the source to the weakest, each to the next, and the weakest to the strongest."""
    texts = [rows[0].texts(data)[0], *(row.texts(data)[1] for row in rows)]
    steps = [*itertools.pairwise(map(_FORM.normalise, texts))]
    return [Choice("more", rows[0].to, b, a) for a, b in [*steps, (steps[0][1], steps[-1][1])]]


def _match(row: Row, data: Path) -> Choice:
    return Choice("like", row.texts(data)[1], *_examples(row.to, row.line))


def _choices(args: argparse.Namespace) -> Iterator[Choice]:
    for lines in _systems(args.labels, "dial").values():
        yield from (step for rows in lines.values() for step in _steps(rows, args.data))
    for lines in _systems(args.labels, "like").values():
        yield from (_match(row, args.data) for (row,) in lines.values())


def _answers(args: argparse.Namespace) -> dict[str, str]:
    path = args.labels.with_suffix(".choices.json")
    return dict(storage.read_json(path)) if path.exists() else {}


def sheet(args: argparse.Namespace) -> None:
    """Writes the open choices: each once, in the order of their hashes, with no system."""
    known = _answers(args)
    open_ = (c for c in _choices(args) if c.key not in known and c.right != c.wrong)
    lines = {"\t".join([c.key, c.kind, c.shown, *c.options]) for c in open_}
    storage.write_text(args.sheet, "".join(f"{line}\n" for line in sorted(lines)))


def merge(args: argparse.Namespace) -> None:
    """Takes lines of a hash, a tab, and A, B or N for neither."""
    given = dict(line.split("\t")[:2] for line in read_lines(args.sheet))
    if not {*given.values()} <= {*"ABN"}:
        raise UsageError(f"Every answer in {args.sheet} must be A, B or N.")
    storage.write_json(args.labels.with_suffix(".choices.json"), _answers(args) | given)


def table(args: argparse.Namespace) -> None:
    """Prints the three tables as Markdown."""
    answers = _answers(args)

    def is_right(choice: Choice) -> bool:
        return choice.right != choice.wrong and (
            answers[choice.key] == "AB"[choice.options.index(choice.right)]
        )

    def sound(row: Row, questions: int = 3) -> bool:
        assert row.answers
        return all(row.answers[:questions])

    dials, many, liked = [], [], []
    for name, lines in _systems(args.labels, "dial").items():
        steps = [(rows, _steps(rows, args.data)) for rows in lines.values()]
        shares = [
            [len({step.right for step in own}) >= 3 for _, own in steps],
            [is_right(own[-1]) for _, own in steps],
            [is_right(step) for _, own in steps for step in own[1:-1] if step.right != step.wrong],
            [sound(rows[0]) or (sound(rows[0], 2) and is_right(own[0])) for rows, own in steps],
            *([sound(rows[at]) for rows, _ in steps] for at in range(1, len(_STRENGTHS))),
        ]
        dials.append([name, *map(_percent, shares)])
    for name, lines in _systems(args.labels, "versions").items():
        texts = [[row.texts(args.data)[1] for row in rows] for rows in lines.values()]
        spread = diversity(texts, _FORM)["diversity_4"]
        cells = f"{spread:.1f}", f"{np.mean(list(map(len, texts))):.2f}"
        every = _percent([sound(row) for rows in lines.values() for row in rows])
        many.append([name, *cells, every, _percent([sound(rows[0]) for rows in lines.values()])])
    for name, lines in _systems(args.labels, "like").items():
        rows = [row for (row,) in lines.values()]
        matched = _percent([is_right(_match(row, args.data)) for row in rows])
        liked.append([name, matched, _percent(list(map(sound, rows)))])
    ordered = ["Three distinct", "0.25 under 1", "Neighbours in order"]
    print(markdown_grid(["Dial", *ordered, *(f"Sound at {s:g}" for s in _STRENGTHS)], dials))
    print(markdown_grid(["`-n 5`", "Diversity-4", "Rewrites", "Sound", "First sound"], many))
    print(markdown_grid(["`--like`", "Matched", "Sound"], liked), end="")


def _percent(marks: Sequence[bool]) -> str:
    return f"{100 * np.mean(marks):.0f}"


def main() -> None:
    parser, options = labels.parser_of(__doc__, (add, sheet, merge, table))
    options["add"]("--part", required=True, choices=("dial", "copy", "versions", "like"))
    labels.run_step(parser)


if __name__ == "__main__":
    main()
