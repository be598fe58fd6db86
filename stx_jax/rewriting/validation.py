"""Judges a model by rewriting dev sentences, with the run's own classifier and no outside judge."""

import collections

import numpy as np
import sacrebleu
from jaxtyping import Float

from stx_jax.contracts import Validation
from stx_jax.corpora.corpus import Lines
from stx_jax.rewriting.alignment import Change
from stx_jax.rewriting.results import apply_edits
from stx_jax.rewriting.rewriter import Rewriter
from stx_jax.rewriting.search import Job
from stx_jax.rewriting.sentence import read_sentence
from stx_jax.rewriting.splice import splice
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE

_COPYING = 0.7  # share of sentences left as they were
_LOST = 40.0  # percent of content words kept


def dev_jobs(rewriter: Rewriter, dev: Lines, count: int) -> list[Job]:
    """About `count` sentences from all over dev, in every direction, with the default levels."""
    jobs, styles = [], len(rewriter.styles)
    levels = rewriter.dial.levels[rewriter.dial.first :]
    for source, style in enumerate(rewriter.styles):
        lines, wanted = dev[style], max(count // styles, styles - 1)
        for index, line in enumerate(lines[:: max(1, len(lines) // wanted)][:wanted]):
            sentence = read_sentence(line, rewriter.vocabulary)
            if sentence.words and rewriter.fits(sentence):
                target = (source + 1 + index % (styles - 1)) % styles
                jobs.append(Job(sentence, source, target, levels))
    return jobs


def validate(rewriter: Rewriter, dev: Lines, count: int) -> Validation:
    vocabulary, jobs = rewriter.vocabulary, dev_jobs(rewriter, dev, count)
    outputs, kept, rewrites = [], [], []
    for job, ranked in zip(jobs, rewriter.searcher.search(jobs), strict=True):
        sentence = job.sentence
        changes: list[Change] = list(ranked[0].changes) if ranked else []
        outputs.append(ranked[0].words if ranked else sentence.words)
        leaning = vocabulary.leaning(sentence.ids, job.source, job.target)
        content = collections.Counter(np.array(sentence.words)[leaning < STYLE_WORD_EVIDENCE])
        shared = content & collections.Counter(outputs[-1])
        kept.append(shared.total() / content.total() if content else 1.0)
        rewrites.append(
            {
                "source": sentence.text,
                "text": apply_edits(sentence.text, splice(sentence, changes, vocabulary)),
                "from": rewriter.styles[job.source],
                "to": rewriter.styles[job.target],
            }
        )
    logits = rewriter.classifier.logits([vocabulary.ids(words) for words in outputs])
    reached = logits.argmax(axis=1) == [job.target for job in jobs]
    sources = [job.sentence.words for job in jobs]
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


def calibrate(rewriter: Rewriter, dev: Lines, count: int) -> Float[np.ndarray, "styles levels"]:
    """The mean gain in each target style's probability at each level of the method's dial."""
    jobs = dev_jobs(rewriter, dev, count)
    targets = np.array([job.target for job in jobs])
    before = rewriter.classifier.probabilities([job.sentence.ids for job in jobs])
    moved = np.zeros((len(rewriter.styles), len(rewriter.dial.levels)))
    for column, level in enumerate(rewriter.dial.levels):
        at_level = [Job(job.sentence, job.source, job.target, [level]) for job in jobs]
        for row, ranked in enumerate(rewriter.searcher.search(at_level)):
            if ranked:
                moved[targets[row], column] += ranked[0].probability - before[row, targets[row]]
    return moved / np.maximum(np.bincount(targets, minlength=len(moved)), 1)[:, None]
