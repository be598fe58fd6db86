"""What a report shows beyond one table: training, the dial, the latents and random draws."""

import itertools
from collections.abc import Sequence

import numpy as np

from stx_jax.contracts import Request
from stx_jax.corpora.corpus import Direction
from stx_jax.errors import UsageError
from stx_jax.evaluation.overlap import diversity
from stx_jax.evaluation.report.contents import Latents, StrengthPoint, TrainingCurve, TrainingPoint
from stx_jax.evaluation.scoring import Scorer
from stx_jax.rewriting.options import Options
from stx_jax.rewriting.rewriter import Rewriter
from stx_jax.run.directory import RunDirectory
from stx_jax.run.records import METRICS, VALIDATION, read_records

STRENGTHS = (0.0, 0.25, 0.5, 0.75, 1.0)
_DRAWS = _SEEDS = 5


def training_curve(directory: RunDirectory, scorer: Scorer) -> TrainingCurve:
    """The judges' scores of the dev rewrites that validation logged."""
    if directory.manifest() is None:
        raise UsageError(f"{directory.name} is no run directory. Give the --workdir of a run.")
    points, lines = [], 0
    for record in read_records(directory.logs / VALIDATION):
        columns = ([row[name] for row in record["rewrites"]] for name in ("source", "text", "to"))
        points.append(TrainingPoint(record["step"], **scorer.quick(*columns)))
        lines = len(record["rewrites"])
    rates = [
        record for record in read_records(directory.logs / METRICS) if "learning_rate" in record
    ]
    falls = [
        before["step"]
        for before, after in itertools.pairwise(rates)
        if after["learning_rate"] < 0.4 * before["learning_rate"]
    ]
    return TrainingCurve(directory.path.name, points, falls, lines)


def strength_curve(
    rewriter: Rewriter, scorer: Scorer, directions: Sequence[Direction]
) -> list[StrengthPoint]:
    points = []
    for strength in STRENGTHS:
        outputs = {
            (source, target): [
                [result.rewrites[0].text]
                for result in rewriter.rewrite(
                    scorer.sources[source], Options(target, source, strength, every_line=True)
                )
            ]
            for source, target in directions
        }
        scores = scorer.score(outputs)
        shown = (scores[name] for name in ("accuracy", "bleu", "self_bleu", "lines"))
        points.append(StrengthPoint(strength, *shown))
    return points


def latents(rewriter: Rewriter, scorer: Scorer, directions: Sequence[Direction]) -> list[Latents]:
    """Kim and Sohn's Figure 3, for a method that has one vector a sentence."""
    rows = [
        (line, source, target)
        for source, target in dict(directions).items()
        for line in scorer.sources[source]
        if rewriter.writer.fits(line)
    ]
    found = []
    for strength in STRENGTHS[::2]:
        requests = [
            Request(line, (), source, target, level=level)
            for line, source, target in rows
            for level in rewriter.levels(Options(target, strength=strength)) or [0.0]
        ]
        if (vectors := rewriter.writer.latents(rewriter.params, requests)) is None:
            return []
        found.append(Latents(strength, vectors, [source for _, source, _ in rows]))
    return found


def unranked_diversity(
    rewriter: Rewriter, scorer: Scorer, directions: Sequence[Direction]
) -> dict[str, float]:
    """Lin et al.'s diversity: five unranked draws of each line, as the mean of five seeds."""
    scores = []
    for seed in range(0, _SEEDS * _DRAWS, _DRAWS):
        lines = [
            [rewrite.text for rewrite in result.rewrites]
            for source, target in directions
            for result in rewriter.rewrite(
                scorer.sources[source], Options(target, source, n=_DRAWS, seed=seed)
            )
        ]
        scores.append(diversity(lines, rewriter.form))
    return {name: float(np.mean([s[name] for s in scores])) for name in scores[0]} | {
        "lines": len(lines)
    }
