"""Trains and scores every ablation on dev, and writes their tables. Run it again to resume."""

import argparse
import dataclasses
import functools
from collections.abc import Mapping, Sequence
from pathlib import Path

from stx_jax import storage
from stx_jax.api.model import load_rewriter
from stx_jax.api.stages import run_experiment
from stx_jax.cli.console import at_least, command
from stx_jax.config import Settings
from stx_jax.corpora.layouts import read_folder
from stx_jax.errors import TrainingError, UsageError
from stx_jax.evaluation.tables.files import markdown_grid
from stx_jax.methods.settings import defaults, resolve
from stx_jax.run.directory import RunDirectory

from ablation_rows import BUDGETS, REDUCED_SENTENCES, ROWS, Row
from mechanisms import DRAWS, Dev
from tasks import Figures, measured

COLUMNS = {
    "accuracy": "Accuracy",
    "worse_direction": "Worse direction",
    "self_bleu": "Self-BLEU",
    "perplexity": "Perplexity",
    "content": "Content",
    "joint": "Joint",
    "diversity_4": "Diversity-4",
    "weight": "`w`",
}
_ACCURACY = 87.0  # at which adaptive's raw decodes are compared


def settings_of(row: Row, budget: str) -> Settings:
    preset = "full" if budget == "full" else "small"
    config = defaults(row.method, preset) | BUDGETS[budget][row.method]
    paper = resolve(defaults(row.method, preset), {"recipe": "paper"}).optimizer
    own = {f"optimizer.{name}": value for name, value in vars(paper).items()}
    return resolve(config, (own if row.training.get("recipe") == "paper" else {}) | row.training)


def measure(row: Row, run: Path, dev: Dev) -> Figures:
    raws = [load_rewriter(run, row.inference | draw, raw=True)[0] for draw in row.draws or [{}]]
    if row.method == "adaptive":
        (weight,) = dev.weights_for(raws[0], [_ACCURACY])
        raw = dev.scores(*raws, weight=weight) | {"weight": weight}
    else:
        raw = dev.scores(*raws, n=DRAWS)
    return {"raw": raw, "default": dev.scores(load_rewriter(run, row.inference)[0])}


def train_and_measure(
    rows: Sequence[Row], data: Path, folder: Path, budget: str, lines: int
) -> Figures:
    """Rows that train alike. Those of a run that diverged have no scores."""
    corpus = trained_on = read_folder(data)
    if budget == "reduced":
        train = {s: x[:: -(-len(x) // REDUCED_SENTENCES)] for s, x in corpus.train.items()}
        trained_on = dataclasses.replace(corpus, train=train)
    try:
        run_experiment(settings_of(rows[0], budget), trained_on, RunDirectory(folder))
    except TrainingError as error:
        if "not finite" not in str(error):
            raise
        return {row.key: {} for row in rows}
    dev = Dev(corpus, lines)
    return {row.key: measure(row, folder, dev) for row in rows}


def ablate(
    rows: Sequence[Row], data: Path, workdir: Path, budget: str, lines: int, jobs: int
) -> Figures:
    """Each row's scores by its key, and the `hardware`."""
    tasks = {
        name: functools.partial(
            train_and_measure,
            [row for row in ROWS if row.run_name == name],
            *(data, workdir / name, budget, lines),
        )
        for name in dict.fromkeys(row.run_name for row in rows)
    }
    asked = {"corpus": read_folder(data).fingerprint, "budget": budget, "lines": lines}
    runs = measured(tasks, workdir / "scores.json", asked, jobs)
    return {key: scores for run in runs.values() for key, scores in run.items()}


def table(scores: Mapping[str, Figures], method: str) -> str:
    rows = [row for row in ROWS if row.method == method and row.key in scores]
    shown = [name for name in COLUMNS if any(name in scores[r.key].get("raw", ()) for r in rows)]
    body = []
    for row in rows:
        for decode, found in (scores[row.key] or {"diverged": {}}).items():
            cells = [f"{found[name]:.1f}" if name in found else "" for name in shown]
            body.append([row.title * (decode != "default"), decode, *cells])
    headings = [f"`{method}`", "Decode", *(COLUMNS[name] for name in shown)]
    return markdown_grid(headings, body) * bool(rows)


def chosen_rows(parts: list[str]) -> list[Row]:
    for part in parts:
        if not any(part in row.key for row in ROWS):
            names = "".join(f"\n  {row.key}" for row in ROWS)
            raise UsageError(f"--only {part!r} is part of no row's name. The rows are:{names}")
    return [row for row in ROWS if any(part in row.key for part in parts)]


def run(args: argparse.Namespace) -> None:
    scores = ablate(
        chosen_rows(args.only), args.data, args.workdir, args.budget, args.lines, args.jobs
    )
    tables = "\n".join(table(scores, method) for method in ("onetomany", "adaptive"))
    storage.write_text(args.workdir / "table.md", tables)
    print(tables, end="")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True, metavar="DIR", help="a corpus's folder")
    add("--workdir", type=Path, default="runs/ablations", help="for runs (default: %(default)s)")
    add("--budget", choices=BUDGETS, default="full", help="of each run (default: %(default)s)")
    add("--reduced", dest="budget", action="store_const", const="reduced", help="that budget")
    add("--lines", type=at_least(1), default=100, help="dev lines of each style (default: 100)")
    add("--only", nargs="+", default=[""], metavar="NAME", help="rows whose name holds one")
    add("--jobs", type=at_least(1), default=1, help="runs at once, for a GPU (default: 1)")
    with command():
        run(parser.parse_args())
