"""Trains and scores every ablation on dev, and writes one table. Run it again to resume."""

import argparse
import dataclasses
import random
from pathlib import Path
from typing import Any

import jax

from stx_jax import storage
from stx_jax.api.model import load_rewriter
from stx_jax.api.stages import run_experiment
from stx_jax.cli.console import at_least, command, keep_compiled_code, keep_freed_memory
from stx_jax.config import Settings
from stx_jax.corpora.corpus import Corpus
from stx_jax.corpora.layouts import read_folder
from stx_jax.errors import TrainingError, UsageError
from stx_jax.evaluation.scoring import Scorer, diversity
from stx_jax.methods.onetomany.config import ONE_DRAW
from stx_jax.methods.settings import defaults, resolve
from stx_jax.rewriting.options import Options
from stx_jax.run.directory import RunDirectory

from ablation_rows import FULL, REDUCED, REDUCED_SENTENCES, ROWS, Row

COLUMNS = {
    "accuracy": "Accuracy",
    "worse_direction": "Worse direction",
    "self_bleu": "Self-BLEU",
    "perplexity": "Perplexity",
    "content": "Content",
    "joint": "Joint",
    "diversity_4": "Diversity-4 of draws",
}
_DRAWS, _DRAWN_LINES = 5, 32


def settings_of(row: Row, reduced: bool) -> Settings:
    preset, budget = ("small", REDUCED[row.method]) if reduced else ("full", FULL)
    config = defaults(row.method, preset) | budget
    paper = resolve(defaults(row.method, preset), {"recipe": "paper"}).optimizer
    own = {f"optimizer.{name}": value for name, value in vars(paper).items()}
    return resolve(config, (own if row.training.get("recipe") == "paper" else {}) | row.training)


def measure(row: Row, run: Path, scorer: Scorer, corpus: Corpus) -> dict[str, float]:
    rewriter, _ = load_rewriter(run, row.inference)
    outputs = {
        (source, target): [
            [result.rewrites[0].text]
            for result in rewriter.rewrite(scorer.sources[source], Options(target, source))
        ]
        for source, target in corpus.directions
    }
    scores = scorer.score(outputs)
    scores["worse_direction"] = min(d["accuracy"] for d in scores["directions"].values())
    if row.draws:
        scores |= drawn_diversity(row, run, scorer, corpus)
    return {name: scores[name] for name in COLUMNS if name in scores}


def drawn_diversity(row: Row, run: Path, scorer: Scorer, corpus: Corpus) -> dict[str, float]:
    """Between unranked draws. With several `draws`, each rewrite is by one of them at random."""
    rewriters = [load_rewriter(run, row.inference | ONE_DRAW | draw)[0] for draw in row.draws]
    level, choose = rewriters[0].dial.levels[rewriters[0].dial.first], random.Random(0).choice
    lines = []
    for source, target in corpus.directions:
        sources = scorer.sources[source][:_DRAWN_LINES]
        drawn = [
            [
                r.rewrite(sources, Options(target, source, seed=seed, weight=level))
                for r in rewriters
            ]
            for seed in range(_DRAWS)
        ]
        lines += [[choose(d)[i].rewrites[0].text for d in drawn] for i in range(len(sources))]
    return diversity(lines, corpus.form)


def table(scores: dict[str, Any]) -> str:
    lines = [["Method", "Ablation", *COLUMNS.values()], ["---"] * 2 + ["--:"] * len(COLUMNS)]
    for row in ROWS:
        if (found := scores.get(row.key)) is not None:
            cells = [f"{found[name]:.1f}" if name in found else "" for name in COLUMNS]
            lines.append([row.method, row.title + ("" if found else " (diverged)"), *cells])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def chosen_rows(parts: list[str]) -> list[Row]:
    for part in parts:
        if not any(part in row.key for row in ROWS):
            names = "".join(f"\n  {row.key}" for row in ROWS)
            raise UsageError(f"--only {part!r} is part of no row's name. The rows are:{names}")
    return [row for row in ROWS if any(part in row.key for part in parts)]


def run(args: argparse.Namespace) -> None:
    rows = chosen_rows(args.only)
    corpus = trained_on = read_folder(args.data)
    if args.reduced:
        train = {s: x[:: -(-len(x) // REDUCED_SENTENCES)] for s, x in corpus.train.items()}
        trained_on = dataclasses.replace(corpus, train=train)
    spread = {style: x[:: max(1, len(x) // args.lines)] for style, x in corpus.dev.items()}
    scorer = Scorer(dataclasses.replace(corpus, dev=spread), "dev", limit=args.lines)
    saved = args.workdir / "scores.json"
    asked = {"corpus": corpus.fingerprint, "reduced": args.reduced, "lines": args.lines}
    held = storage.read_json(saved) if saved.exists() else {**asked, "rows": {}}
    if any(held[name] != value for name, value in asked.items()):
        raise UsageError(f"{args.workdir} holds other ablations. Choose another --workdir.")
    for row in rows:
        if row.key in held["rows"]:
            continue
        print(row.key, flush=True)
        folder = args.workdir / row.run_name
        try:
            run_experiment(settings_of(row, args.reduced), trained_on, RunDirectory(folder))
            held["rows"][row.key] = measure(row, folder, scorer, corpus)
        except TrainingError as error:
            if "not finite" not in str(error):
                raise
            held["rows"][row.key] = {}
        storage.write_json(saved, held)
        storage.write_text(args.workdir / "table.md", table(held["rows"]))
        jax.clear_caches()
    print(table(held["rows"]), end="")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", required=True, metavar="DIR", help="a corpus's folder")
    add("--workdir", type=Path, default="runs/ablations", help="for runs (default: %(default)s)")
    add("--reduced", action="store_true", help="a small, equal budget for a CPU")
    add("--lines", type=at_least(1), default=100, help="dev lines of each style (default: 100)")
    add("--only", nargs="+", default=[""], metavar="NAME", help="rows whose name holds one")
    with command():
        keep_freed_memory()
        keep_compiled_code()
        run(parser.parse_args())
