"""How closely each score follows people's ratings of single outputs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from etils import epath
from scipy import stats

from stx_jax.corpora.corpus import Corpus
from stx_jax.errors import UsageError
from stx_jax.evaluation import overlap
from stx_jax.evaluation.measures import Protocol
from stx_jax.evaluation.outside import OutsideJudges
from stx_jax.formats.readers import read_lines

ASPECTS = ("style", "content", "grammar")
_COLUMNS = ("source", "output", "target", *ASPECTS)


class Rating(NamedTuple):
    source: str
    output: str
    target: str
    marks: tuple[float, ...]  # one for each of ASPECTS


def read_ratings(path: epath.PathLike) -> list[Rating]:
    """A tab-separated file with a header."""
    try:
        header, *lines = (line.split("\t") for line in read_lines(path) if line)
        rows = [[line[header.index(column)] for column in _COLUMNS] for line in lines]
        return [Rating(row[0], row[1], row[2], tuple(map(float, row[3:]))) for row in rows]
    except UsageError:
        raise
    except (ValueError, IndexError):
        raise UsageError(
            f"{path} is not a table of ratings. Give it the columns {', '.join(_COLUMNS)}."
        ) from None


def correlations(
    corpus: Corpus, ratings: Sequence[Rating], outside: OutsideJudges | None = None
) -> dict[str, dict[str, float]]:
    """Spearman's rho of each score with each aspect, and with the lowest of an output's marks."""
    protocol = Protocol(corpus, outside)
    sources, outputs, targets, marks = zip(*ratings, strict=True)
    measures = protocol.best_rewrite(sources, outputs, targets)
    scores = {
        name: np.array([measure.reduce(row) if row.any() else 0.0 for row in measure.rows])
        for name, measure in measures.items()
    }
    normalised = protocol.normalise(outputs)
    probabilities = protocol.panel.classifier.probabilities(normalised)
    indices = [corpus.styles.index(target) for target in targets]
    scores["style_probability"] = probabilities[np.arange(len(indices)), indices]
    scores["chrf"] = overlap.chrf(normalised, protocol.normalise(sources))
    scores["style_and_chrf"] = scores["accuracy"] * scores["chrf"]

    references = {
        (corpus.form.normalise(line), target): line_references
        for (source, target), sets in corpus.references.items()
        for line, *line_references in zip(corpus.test[source], *sets, strict=True)
    }
    found = [references.get(key) for key in zip(protocol.normalise(sources), targets, strict=True)]
    if any(found):  # only the outputs whose sources have references take part
        scores["bleu"] = np.array(
            [
                overlap.bleu(overlap.bleu_rows([output], [[r] for r in texts], corpus.form)).value()
                if texts
                else None
                for output, texts in zip(outputs, found, strict=True)
            ],
            float,
        )
    aspects = dict(zip(ASPECTS, np.transpose(marks), strict=True)) | {"lowest": np.min(marks, 1)}
    return {
        name: {
            aspect: float(stats.spearmanr(values, rated, nan_policy="omit").statistic)
            for aspect, rated in aspects.items()
        }
        for name, values in scores.items()
    }
