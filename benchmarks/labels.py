"""Keeps blind labels of dev rewrites, refits the shipped coefficients, and writes their table.

A row names its source by line number, and holds its rewrite as edits, so no outside text is kept.
"""

import argparse
import csv
import dataclasses
import functools
import json
import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Float
from scipy import stats

import stx_jax
from stx_jax import storage
from stx_jax.checks import soundness
from stx_jax.checks.critic.critic import Critic, load_critic
from stx_jax.checks.protocol import Pair
from stx_jax.checks.soundness import QUESTIONS
from stx_jax.cli.console import command, keep_compiled_code, keep_freed_memory
from stx_jax.corpora.corpus import Corpus
from stx_jax.corpora.layouts import read_folder
from stx_jax.errors import UsageError
from stx_jax.evaluation.judges.panel import Panel
from stx_jax.evaluation.outside import OutsideJudges
from stx_jax.evaluation.sound import SoundJudge
from stx_jax.evaluation.tables.files import markdown_grid
from stx_jax.run.model import load_model
from stx_jax.run.model_folder import find_model
from stx_jax.text.edits import Edit, apply_edits, edits_between
from stx_jax.text.prose import as_prose

from results import PAGE, replace_section

REFERENCE = "reference"  # the system whose rewrite is the same line of the target style's file
_PULL = 3.0  # of the coefficients towards 0
_SURE = 0.7
_corpus_in = functools.cache(read_folder)


@dataclasses.dataclass
class Row:
    corpus: str
    source: str
    target: str
    line: int  # of the source style's dev file, from 1
    system: str
    edits: list[tuple[int, int, str]]
    answers: list[int] | None = None  # to QUESTIONS, 1 for yes

    def texts(self, data: Path) -> tuple[str, str]:
        dev = _corpus_in(data / self.corpus).dev
        source = dev[self.source][self.line - 1]
        if self.system == REFERENCE:
            return source, dev[self.target][self.line - 1]
        return source, apply_edits(source, (Edit(*edit) for edit in self.edits))

    def shown(self, data: Path) -> tuple[str, ...]:
        form = _corpus_in(data / self.corpus).form
        return self.source, self.target, *(as_prose(text, form) for text in self.texts(data))


def read_rows(path: Path) -> list[Row]:
    return [Row(**json.loads(line)) for line in path.read_text("utf-8").splitlines()]


def write_rows(path: Path, rows: Sequence[Row]) -> None:
    storage.write_text(path, "".join(json.dumps(vars(row)) + "\n" for row in rows))


def add(args: argparse.Namespace) -> None:
    """Adds a system's rewrites of dev lines, not yet labelled."""
    corpus: Corpus = _corpus_in(args.data / args.corpus)
    rows = read_rows(args.labels) if args.labels.exists() else []
    model = args.run and stx_jax.load(args.run, {"rewrite.reviews": 0} if args.no_critic else {})
    directions = [(s, t) for s, t in corpus.directions if args.to in (None, t)]
    for source, target in directions:
        numbers = range(args.skip, len(corpus.dev[source]), args.every)
        numbers = numbers[: args.lines // len(directions)]
        lines = [corpus.dev[source][number] for number in numbers]
        rewrites = [[line] for line in lines]
        if model:
            results = model.transfer(lines, target, source=source, n=args.n)
            rewrites = [[rewrite.text for rewrite in result.rewrites] for result in results]
        for number, line, texts in zip(numbers, lines, rewrites, strict=True):
            for text in texts:
                edits = [(e.start, e.end, e.replacement) for e in edits_between(line, text)]
                rows.append(Row(args.corpus, source, target, number + 1, args.system, edits))
    write_rows(args.labels, rows)


def sheet(args: argparse.Namespace) -> None:
    """Writes the unlabelled rewrites to label: shuffled, each once, and with no system's name."""
    shown = sorted({row.shown(args.data) for row in read_rows(args.labels) if not row.answers})
    random.Random(0).shuffle(shown)
    with args.sheet.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("from", "to", "source", "rewrite", *QUESTIONS), *shown])


def merge(args: argparse.Namespace) -> None:
    """Takes the answers of a labelled sheet, which are 1 or 0."""
    with args.sheet.open(encoding="utf-8", newline="") as file:
        answers = {tuple(cells[:4]): cells[4:] for cells in csv.reader(file)}
    rows = read_rows(args.labels)
    for row in (row for row in rows if not row.answers):
        given = answers.get(row.shown(args.data), [])
        if len(given) != len(QUESTIONS) or not set(given) <= {"0", "1"}:
            raise UsageError(f"{args.sheet} lacks three answers for {row.shown(args.data)}.")
        row.answers = list(map(int, given))
    write_rows(args.labels, rows)


def refit(args: argparse.Namespace) -> None:
    """Fits the coefficients of the critic and of the score `sound`, and writes them."""
    rows = [row for row in _labelled(args.labels) if len(set(row.texts(args.data))) > 1]
    outside, groups = OutsideJudges(), {}
    for name in dict.fromkeys(row.corpus for row in rows):
        corpus, chosen = _corpus_in(args.data / name), [row for row in rows if row.corpus == name]
        sources, outputs = zip(*(row.texts(args.data) for row in chosen), strict=True)
        judge = SoundJudge(corpus, Panel(corpus), outside)
        groups[name] = judge.signals(sources, outputs, [row.target for row in chosen]), chosen
    # The critic must see copies too, which `sound` counts as 0 by rule.
    reviewed = [row for row in _labelled(args.labels) if row.corpus == args.corpus]
    critic, pairs = _critic_and_pairs(args, reviewed)
    examples = {
        "critic": [(critic.signals(pairs), reviewed)],
        "sound_known_styles": [group for group in groups.values() if "outside_style" in group[0]],
        "sound_any_styles": list(groups.values()),
    }
    fitted = {}
    for name, parts in examples.items():
        prior = {q: dict.fromkeys(names, 0.0) for q, names in soundness.shipped(name).items()}
        used = {signal for names in prior.values() for signal in names} - {soundness.BIAS}
        signals = {signal: np.concatenate([part[signal] for part, _ in parts]) for signal in used}
        answers = _answers([row for _, chosen in parts for row in chosen])
        unasked = np.full(len(answers), np.nan)  # soundness follows from the three answers
        fitted[name] = soundness.fit(prior, signals, np.column_stack([answers, unasked]), _PULL)
        print(f"{name}: fitted to {len(answers)} rewrites")
    storage.write_json(args.out, fitted)


def table(args: argparse.Namespace) -> None:
    """Writes each system's share of sound rewrites, and how well the critic tells them."""
    rows, body = _labelled(args.labels), []
    critic, pairs = _critic_and_pairs(args, rows)
    confidences = np.array([review.confidence for review in critic.review(pairs)])
    confidences *= [bool(row.edits) for row in rows]  # as `transfer` has it for a line left alone
    for system in dict.fromkeys(row.system for row in rows):
        is_its = np.array([row.system == system for row in rows])
        answers, confidence = _answers(rows)[is_its], confidences[is_its]
        sound, kept = answers.prod(axis=1), confidence >= _SURE
        low, high = stats.binomtest(int(sound.sum()), len(sound)).proportion_ci(method="wilson")
        body.append(
            [
                system,
                f"{100 * sound.mean():.1f} <sub>{100 * low:.0f}–{100 * high:.0f}</sub>",
                *(f"{100 * share:.1f}" for share in answers.mean(axis=0)),
                f"{soundness.area_under_curve(confidence, sound):.2f}",
                f"{100 * kept.mean():.0f}",
                f"{100 * sound[kept].mean():.0f}" if kept.any() else "",
            ]
        )
    headings = ["System", "Sound", *map(str.title, QUESTIONS), "Critic's AUC"]
    grid = markdown_grid([*headings, f"Kept at {_SURE}", "Sound of those"], body)
    storage.write_text(args.page, replace_section(args.page.read_text("utf-8"), "labels", grid))


def _labelled(path: Path) -> list[Row]:
    if not all(row.answers for row in read_rows(path)):
        raise UsageError(f"{path} has unlabelled rows. Label its sheet, and merge that first.")
    return read_rows(path)


def _answers(rows: Sequence[Row]) -> Float[np.ndarray, "rows questions"]:
    return np.array([row.answers for row in rows], float)


def _critic_and_pairs(args: argparse.Namespace, rows: Sequence[Row]) -> tuple[Critic, list[Pair]]:
    prepared, _ = load_model(args.run)
    if not (critic := load_critic(find_model(args.run), prepared)):
        raise UsageError(f"{args.run} has no critic. Add one with `stx critic`.")
    return critic, [Pair(*row.texts(args.data), prepared.styles.index(row.target)) for row in rows]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands, options = parser.add_subparsers(required=True), {}
    for step in add, sheet, merge, refit, table:
        subparser = commands.add_parser(step.__name__, help=step.__doc__)
        subparser.set_defaults(step=step)
        option = options[step] = subparser.add_argument
        option("labels", type=Path, help="such as benchmarks/labelled/fit.jsonl")
        option("--data", type=Path, required=True, help="holds a folder for each corpus")
    for step in sheet, merge:
        options[step]("sheet", type=Path, help="a CSV file")
    for step in refit, table:
        options[step]("--run", required=True, help="a run on that corpus, with a critic")
    for step in add, refit:
        options[step]("--corpus", default="yelp")
    options[refit]("--out", type=Path, default=soundness.SHIPPED)
    options[table]("--page", type=Path, default=PAGE)
    options[add]("--system", default=REFERENCE, help="its name (default: the parallel line)")
    options[add]("--run")
    options[add]("--no-critic", action="store_true")
    options[add]("--to", help="only into this style")
    options[add]("-n", type=int, default=1)
    options[add]("--lines", type=int, default=200)
    options[add]("--skip", type=int, default=100, help="the first lines of each style")
    options[add]("--every", type=int, default=19, help="take one line in so many")
    args = parser.parse_args(arguments)
    with command():
        if args.step is add and (args.system == REFERENCE) == bool(args.run):
            raise UsageError("Give --system and --run together.")
        keep_compiled_code()
        keep_freed_memory()
        args.step(args)


if __name__ == "__main__":
    main()
