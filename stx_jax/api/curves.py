"""What a report shows beyond one table: training, the dial, the latents and random draws."""

import itertools
from collections.abc import Sequence
from typing import Any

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
        raise UsageError(f"{directory.name} is no run directory. Give the folder of a run.")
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
        if not all(_was_trained(rewriter, target, strength) for _, target in directions):
            continue
        scores = scorer.score(_outputs(rewriter, scorer, directions, strength=strength))
        shown = (scores[name] for name in ("accuracy", "bleu", "self_bleu", "lines"))
        points.append(StrengthPoint(strength, *shown))
    return points


def _was_trained(rewriter: Rewriter, style: str, strength: float) -> bool:
    try:
        rewriter.check(Options(style, strength=strength))
    except UsageError:
        return False
    return True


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
        outputs = _outputs(rewriter, scorer, directions, n=_DRAWS, seed=seed)
        lines = list(itertools.chain(*outputs.values()))
        scores.append(diversity(lines, rewriter.form))
    means = {name: float(np.mean([of_seed[name] for of_seed in scores])) for name in scores[0]}
    return means | {"lines": len(lines)}


def _outputs(
    rewriter: Rewriter, scorer: Scorer, directions: Sequence[Direction], **options: Any
) -> dict[Direction, list[list[str]]]:
    outputs = {}
    for source, target in directions:
        results = rewriter.rewrite(scorer.sources[source], Options(target, source, **options))
        outputs[source, target] = [[r.text for r in result.rewrites] for result in results]
    return outputs
