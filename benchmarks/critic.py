"""Measures a run's critic against blind labels, times it, or fits the coefficients that ship."""

import argparse
import csv
import io
import json
import random
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

import stx_jax
from stx_jax import storage
from stx_jax.checks import soundness
from stx_jax.checks.critic.coefficients import COEFFICIENTS
from stx_jax.checks.critic.critic import load_critic
from stx_jax.checks.critic.labels import read_labels
from stx_jax.cli.console import keep_compiled_code, keep_freed_memory
from stx_jax.corpora.layouts import read_folder
from stx_jax.errors import UsageError
from stx_jax.run.model import load_model
from stx_jax.run.model_folder import find_model
from stx_jax.text.prose import as_prose

SYSTEMS = ("plain", "reranked")
_PULL = 3.0


def sheet(args: argparse.Namespace) -> dict[str, float]:
    """Rewrites dev lines with and without the critic, and writes them out to label."""
    corpus, lines = read_folder(args.data), []
    models = stx_jax.load(args.run, {"rewrite.reviews": 0}), stx_jax.load(args.run)
    seconds = dict.fromkeys([*SYSTEMS, "review"], 0.0)
    for model in models:
        model.warmup()
    for source, target in corpus.directions:
        lines_of_style = corpus.dev[source][args.skip :: args.every]
        texts, found = lines_of_style[: args.lines // len(corpus.directions)], {}
        for name, model in zip(SYSTEMS, models, strict=True):
            start = time.perf_counter()
            found[name] = [r.rewrites[0].text for r in model.transfer(texts, target, source=source)]
            seconds[name] += time.perf_counter() - start
        start = time.perf_counter()
        reviews = {"plain": models[1].review(texts, found["plain"], target)}
        seconds["review"] += time.perf_counter() - start
        reviews["reranked"] = models[1].review(texts, found["reranked"], target)
        lines += [
            {"system": name, "confidence": review.confidence}
            | {"row": (target, as_prose(text, corpus.form), as_prose(rewrite, corpus.form))}
            for name in SYSTEMS
            for text, rewrite, review in zip(texts, found[name], reviews[name], strict=True)
        ]
    rows: list[Any] = sorted({line["row"] for line in lines})  # type: ignore[type-var]
    random.Random(0).shuffle(rows)
    table = io.StringIO()
    csv.writer(table).writerows([("to", "source", "rewrite", *soundness.QUESTIONS), *rows])
    storage.write_text(args.folder / "sheet.csv", table.getvalue())
    storage.write_json(args.folder / "key.json", {"styles": corpus.styles, "lines": lines})
    return {f"{name} a second": len(lines) / 2 / spent for name, spent in seconds.items()}


def score(args: argparse.Namespace) -> dict[str, Any]:
    """Reads the labelled sheet. Intervals are 95% bootstraps over the sources."""
    key = storage.read_json(args.folder / "key.json")
    pairs, labels = read_labels(args.folder / "sheet.csv", key["styles"])
    rows = [(key["styles"][pair.target], *pair[:2]) for pair in pairs]
    verdicts = dict(zip(rows, labels[:, -1], strict=True))
    columns = []
    for name in SYSTEMS:
        own = [line for line in key["lines"] if line["system"] == name]
        columns.append([line["confidence"] for line in own])
        columns.append([verdicts.get(tuple(line["row"]), np.nan) for line in own])
    if np.isnan(columns).any():
        raise UsageError("Some rows of the sheet have no verdict, or their text was changed.")

    def figures(*values: np.ndarray) -> dict[str, float]:
        found = {"lift": values[3].mean() - values[1].mean()}
        for name, confidence, sound in zip(SYSTEMS, values[::2], values[1::2], strict=True):
            found[f"{name}: sound"] = sound.mean()
            found[f"{name}: AUC"] = soundness.area_under_curve(confidence, sound)
            for third, part in enumerate(np.array_split(np.argsort(-confidence), 3), 1):
                found[f"{name}, third {third}: sound"] = sound[part].mean()
                found[f"{name}, third {third}: confidence"] = confidence[part].mean()
        return found

    found = figures(*np.array(columns))
    low, high = stats.bootstrap(
        columns,
        lambda *values: list(figures(*values).values()),
        paired=True,
        vectorized=False,
        n_resamples=2000,
        method="percentile",
        random_state=0,
    ).confidence_interval
    return {
        name: f"{value:.3f} ({low[row]:.2f} to {high[row]:.2f})"
        for row, (name, value) in enumerate(found.items())
    }


def fit(args: argparse.Namespace) -> soundness.Coefficients:
    """One set of coefficients for several runs, each with a critic and a table of labels."""
    signals, labels = [], []
    for run, path in args.labelled:
        prepared, _ = load_model(run)
        if not (critic := load_critic(find_model(run), prepared)):
            raise UsageError(f"{run} has no critic. Add one with `stx critic`.")
        pairs, answers = read_labels(path, prepared.styles)
        signals.append(critic.signals(pairs))
        labels.append(answers)
    joined = {name: np.concatenate([own[name] for own in signals]) for name in signals[0]}
    prior = {question: dict.fromkeys(own, 0.0) for question, own in COEFFICIENTS.items()}
    return soundness.fit(prior, joined, np.concatenate(labels), _PULL)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    add = {}
    for command in sheet, score, fit:
        own = commands.add_parser(command.__name__, help=(command.__doc__ or "").replace("%", "%%"))
        own.set_defaults(command=command)
        add[command] = own.add_argument
    for command in sheet, score:
        add[command]("folder", type=Path, help="for sheet.csv and key.json")
    add[sheet]("--run", required=True, help="with a critic")
    add[sheet]("--data", required=True, help="its corpus's folder")
    add[sheet]("--lines", type=int, default=200)
    add[sheet]("--skip", type=int, default=0, help="the first lines of each style")
    add[sheet]("--every", type=int, default=1, help="take one line in so many")
    add[fit]("--labelled", nargs=2, action="append", required=True, metavar=("RUN", "LABELS"))
    args = parser.parse_args(arguments)
    keep_compiled_code()
    keep_freed_memory()
    try:
        print(json.dumps(args.command(args), indent=2))
    except UsageError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
