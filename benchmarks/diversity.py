"""Traces one-to-many's diversity against its content on dev, beside the noise stand-in's.

Run it again to resume.
"""

import argparse
import functools
import itertools
from pathlib import Path

from matplotlib.figure import Figure

from stx_jax.api.model import load_rewriter
from stx_jax.api.stages import run_experiment
from stx_jax.cli.console import at_least, command
from stx_jax.corpora.layouts import read_folder
from stx_jax.evaluation.tables.files import markdown_grid
from stx_jax.run.directory import RunDirectory

from ablation_rows import BUDGETS, NOISE_STAND_IN, Row
from ablations import settings_of
from mechanisms import DRAWS, Dev
from tasks import Figures, measured

CURVES = [Row("onetomany", "codes"), NOISE_STAND_IN]
_THRESHOLDS, _CODE_STRENGTHS = (2.0, 1.0, 0.6, 0.3, 0.1), (1.0, 2.0, 3.0)
_LIN = {"self_bleu_all": 24.5, "diversity_4": 58.3, "share_on_style": 82.6}
_COLUMNS = {
    "threshold": "`decode.threshold`",
    "code_strength": "`decode.code_strength`",
    "diversity_4": "Diversity-4",
    "share_on_style": "Accuracy",
    "self_bleu_all": "Self-BLEU",
    "perplexity": "Perplexity",
}


def traced(row: Row, data: Path, run: Path, budget: str, lines: int) -> Figures:
    corpus = read_folder(data)
    run_experiment(settings_of(row, budget), corpus, RunDirectory(run))
    dev, points = Dev(corpus, lines), []
    for strength in _CODE_STRENGTHS:
        raw, _ = load_rewriter(run, row.inference | {"decode.code_strength": strength}, raw=True)
        points += [
            dev.scores(raw, n=DRAWS, weight=level) | {"threshold": level, "code_strength": strength}
            for level in _THRESHOLDS
        ]
    return {"points": points}


def draw(curves: dict[str, Figures], path: Path) -> None:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    scores = ("diversity_4", "share_on_style")
    for axes, score in zip(figure.subplots(1, 2), scores, strict=True):
        for index, (title, curve) in enumerate(curves.items()):
            lines = itertools.groupby(curve["points"], lambda point: point["code_strength"])
            for (strength, line), dashes in zip(lines, (":", "-", "--"), strict=True):
                x, y = zip(*((p["self_bleu_all"], p[score]) for p in line), strict=True)
                axes.plot(x, y, f"C{index}.{dashes}", label=f"{title}, times {strength:g}")
        axes.plot(_LIN["self_bleu_all"], _LIN[score], "k*", markersize=11, label="Lin et al.")
        axes.set(xlabel="Self-BLEU", ylabel=_COLUMNS[score])
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", fontsize=8)
    figure.savefig(path, dpi=100)


def run(args: argparse.Namespace) -> None:
    tasks = {
        row.title: functools.partial(
            traced, row, args.data, args.workdir / row.run_name, args.budget, args.lines
        )
        for row in CURVES
    }
    corpus = read_folder(args.data).fingerprint
    asked = {"corpus": corpus, "budget": args.budget, "lines": args.lines}
    found = measured(tasks, args.workdir / "scores.json", asked, args.jobs)
    curves = {title: found[title] for title in tasks}
    draw(curves, args.workdir / "diversity.png")
    body = [
        [title, *(f"{point[name]:.1f}" for name in _COLUMNS)]
        for title, curve in curves.items()
        for point in curve["points"]
    ]
    print(markdown_grid(["Model", *_COLUMNS.values()], body), end="")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True, metavar="DIR", help="the Yelp corpus's folder")
    add("--workdir", type=Path, default="runs/diversity", help="for runs (default: %(default)s)")
    add("--budget", choices=BUDGETS, default="small", help="of each run (default: %(default)s)")
    add("--lines", type=at_least(1), default=100, help="dev lines of each style (default: 100)")
    add("--jobs", type=at_least(1), default=1, help="runs at once, for a GPU (default: 1)")
    with command():
        run(parser.parse_args())
