"""Judges a model by rewriting dev sentences, with the run's own classifier and no outside judge."""

import collections
from collections.abc import Sequence

import numpy as np
import sacrebleu
from jaxtyping import Float

from stx_jax.contracts import Request, Validation
from stx_jax.corpora.corpus import Lines
from stx_jax.rewriting.rewriter import Rewriter
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE

_COPYING = 0.7  # share of sentences left as they were
_LOST = 40.0  # percent of content words kept


def dev_requests(rewriter: Rewriter, dev: Lines, count: int) -> list[Request]:
    """About `count` sentences from all over dev, in every direction."""
    requests, styles = [], len(rewriter.styles)
    for source, style in enumerate(rewriter.styles):
        lines, wanted = dev[style], max(count // styles, styles - 1)
        for index, line in enumerate(lines[:: max(1, len(lines) // wanted)][:wanted]):
            if line.strip() and rewriter.writer.fits(line):
                target = rewriter.styles[(source + 1 + index % (styles - 1)) % styles]
                protected = tuple(rewriter.guards.protected(line))
                requests.append(Request(line, protected, style, target))
    return requests


def _best(rewriter: Rewriter, requests: list[Request], levels: Sequence[float]) -> list[str]:
    found = zip(requests, rewriter.search(requests, levels), strict=True)
    return [best[0].candidate.text if best else request.text for request, best in found]


def validate(rewriter: Rewriter, dev: Lines, count: int) -> Validation:
    vocabulary, requests = rewriter.guards.vocabulary, dev_requests(rewriter, dev, count)
    texts = _best(rewriter, requests, rewriter.dial.levels[rewriter.dial.first :])
    sources, outputs, kept, rewrites = [], [], [], []
    for request, text in zip(requests, texts, strict=True):
        sources.append(vocabulary.form.words(request.text.lower()))
        outputs.append(vocabulary.form.words(text.lower()))
        leaning = vocabulary.leaning(
            vocabulary.ids(sources[-1]), *request.direction(rewriter.styles)
        )
        content = collections.Counter(np.array(sources[-1])[leaning < STYLE_WORD_EVIDENCE])
        shared = content & collections.Counter(outputs[-1])
        kept.append(shared.total() / content.total() if content else 1.0)
        direction = {"from": request.source, "to": request.target}
        rewrites.append({"source": request.text, "text": text, **direction})
    targets = [rewriter.styles.index(request.target) for request in requests]
    reached = rewriter.scorer.logits(texts).argmax(axis=1) == targets
    self_bleu = sacrebleu.corpus_bleu(
        list(map(" ".join, outputs)), [list(map(" ".join, sources))], tokenize="none", force=True
    )
    style, content_kept = 100 * float(reached.mean()), 100 * float(np.mean(kept))
    copied = np.mean([output == source for output, source in zip(outputs, sources, strict=True)])
    warning = ""
    if copied > _COPYING:
        warning = f"The model only copies: {copied:.0%} of dev sentences came back unchanged."
    elif content_kept < _LOST:
        warning = f"The model has lost the content: rewrites keep {content_kept:.0f}% of its words."
    return Validation(
        score=100 * float(np.mean(reached * np.array(kept))),
        scores={"on_style": style, "content_kept": content_kept, "self_bleu": self_bleu.score},
        balanced=content_kept >= style and not warning,
        warning=warning,
        rewrites=rewrites,
    )


def gains_by_level(
    rewriter: Rewriter, dev: Lines, count: int
) -> Float[np.ndarray, "styles levels"]:
    """The mean gain in each target style's probability at each level of the method's dial."""
    requests = dev_requests(rewriter, dev, count)
    rows = np.arange(len(requests))
    targets = np.array([rewriter.styles.index(request.target) for request in requests])
    before = rewriter.scorer.probabilities([request.text for request in requests])
    moved = np.zeros((len(rewriter.styles), len(rewriter.dial.strengths)))
    for column, level in enumerate(rewriter.dial.strengths):
        gains = rewriter.scorer.probabilities(_best(rewriter, requests, [level])) - before
        moved[:, column] = np.bincount(targets, gains[rows, targets], len(moved))
    return moved / np.maximum(np.bincount(targets, minlength=len(moved)), 1)[:, None]
