"""The scores that count shared n-grams, all through sacrebleu: BLEU, chrF and diversity."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float
from sacrebleu.metrics import BLEU, CHRF

from stx_jax.evaluation.bootstrap import Measure, Sums
from stx_jax.text.words import TextForm

ORDER = 4
_STATISTICS = 2 + 2 * ORDER  # both lengths, then the matches and the totals of each order


def bleu_rows(
    outputs: Sequence[str], references: Sequence[Sequence[str]], form: TextForm
) -> Float[np.ndarray, "lines statistics"]:
    """BLEU's counts for each output. `references` has one list per set, as long as `outputs`."""
    is_split = form.tokenised or form.unspaced  # so sacrebleu's tokenizer is not needed
    metric = _bleu_metric("none" if is_split else "13a", form.lowercase)
    rows = np.zeros((len(outputs), _STATISTICS))
    for row, *texts in zip(rows, outputs, *references, strict=True):
        output, *others = map(form.normalise, texts) if is_split else texts
        # A blank reference is a missing one; its length would switch the brevity penalty off.
        if others := [other for other in others if other.strip()]:
            score = metric.sentence_score(output, others)
            row[:] = [score.sys_len, score.ref_len, *score.counts, *score.totals]
    return rows


def bleu(rows: Float[np.ndarray, "lines statistics"]) -> Measure:
    return Measure(rows, _corpus_bleu)


def chrf(outputs: Sequence[str], sources: Sequence[str]) -> Float[np.ndarray, " lines"]:
    """The character F-score of each output against its source, from 0 to 1."""
    metric = CHRF()
    return np.array(
        [
            float(bool(output)) if output == source
            else metric.sentence_score(output, [source]).score / 100
            for output, source in zip(outputs, sources, strict=True)
        ]
    )  # fmt: skip


def diversity_measures(
    rewrites_per_line: Sequence[Sequence[str]], form: TextForm
) -> dict[str, Measure]:
    wanted = max(map(len, rewrites_per_line), default=0)
    rows = np.zeros((len(rewrites_per_line), _STATISTICS))
    for row, rewrites in zip(rows, rewrites_per_line, strict=True):
        # Missing and empty rewrites count as repeats, so that giving fewer never looks diverse.
        given = itertools.cycle(rewrite for rewrite in rewrites if rewrite.strip())
        pairs = list(itertools.combinations(itertools.islice(given, wanted), 2))
        if pairs:
            firsts, seconds = zip(*pairs, strict=True)
            row[:] = bleu_rows(firsts, [seconds], form).sum(axis=0)
    return {
        f"diversity_{order}": Measure(rows, functools.partial(_diversity, order=order))
        for order in (2, 3, 4)
    }


def diversity(rewrites_per_line: Sequence[Sequence[str]], form: TextForm) -> dict[str, float]:
    """Lin et al.'s diversity_2, _3 and _4: 100 less BLEU-K, pooled over each line's pairs."""
    measures = diversity_measures(rewrites_per_line, form)
    return {name: measure.value() or 0.0 for name, measure in measures.items()}


@functools.cache
def _bleu_metric(tokenize: str, lowercase: bool) -> BLEU:
    # Only the counts are used; effective_order just keeps sentence_score from warning.
    return BLEU(tokenize=tokenize, lowercase=lowercase, effective_order=True, force=True)


def _corpus_bleu(sums: Sums, order: int = ORDER, effective_order: bool = False) -> float:
    output_length, reference_length, *counts = map(round, sums.tolist())
    score = BLEU.compute_bleu(
        counts[:order],
        counts[ORDER : ORDER + order],
        output_length,
        reference_length,
        smooth_method="exp",
        effective_order=effective_order,
        max_ngram_order=order,
    )
    return round(score.score, 10)  # identical texts give 100.00000000000004


def _diversity(sums: Sums, order: int) -> float:
    return 100 - _corpus_bleu(sums, order, effective_order=True)
