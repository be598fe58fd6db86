"""Raw text in, ranked rewrites and a status out: the path that every method shares."""

import dataclasses
import functools
from collections.abc import Sequence

import jax
import numpy as np
from jaxtyping import Float

from stx_jax import mesh
from stx_jax.config import RewriteConfig
from stx_jax.decoding.fixed_shapes import MAX_TOKENS
from stx_jax.methods.protocol import Method
from stx_jax.rewriting.dial import level_at
from stx_jax.rewriting.options import Options
from stx_jax.rewriting.ranking import MISSED, Scored
from stx_jax.rewriting.results import Edit, Result, Rewrite, Status, apply_edits
from stx_jax.rewriting.search import Job, Searcher
from stx_jax.rewriting.sentence import Sentence, read_sentence
from stx_jax.rewriting.splice import splice
from stx_jax.run.model import Prepared, Trained
from stx_jax.style.encoded import MAX_WORDS
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE
from stx_jax.text.sentences import sentence_spans

MAX_CHARACTERS = 10_000  # in one input
_STRONG_SIGN = 0.85  # how surely a paragraph's sentence must be in another style to be rewritten


@dataclasses.dataclass
class _Plan:
    text: str
    status: Status = "unchanged"  # if it comes back as it is
    probability: float = 0.0
    jobs: list[tuple[int, Job]] = dataclasses.field(default_factory=list)  # with their offsets


class Rewriter:
    def __init__(
        self, method: Method, config: RewriteConfig, prepared: Prepared, trained: Trained
    ) -> None:
        self.method, self.styles, self.vocabulary = method, prepared.styles, prepared.vocabulary
        self.classifier, self._calibration = prepared.classifier, trained.calibration
        self._calibrated_levels = trained.levels.tolist()
        self.params = jax.device_put(trained.params, mesh.replicated(mesh.local_mesh()))
        self.tables = prepared.tables | trained.tables
        self.dial = method.dial(self.tables)
        generate = functools.partial(method.generate, self.params, self.tables)
        self.searcher = Searcher(generate, self.vocabulary, self.classifier, config)

    def probabilities(self, texts: Sequence[str]) -> Float[np.ndarray, "texts styles"]:
        form, ids = self.vocabulary.form, self.vocabulary.ids
        return self.classifier.probabilities([ids(form.words(text.lower())) for text in texts])

    def levels(self, options: Options) -> Sequence[float]:
        """The method's own levels to try, in order."""
        if options.weight is not None:
            return [options.weight]
        if options.strength is None:
            return self.dial.levels[self.dial.first :]
        if options.strength == 0:
            return []
        if not self._calibration.size:
            return [level_at(options.strength, self.dial.levels, None)]
        moved = self._calibration[self.styles.index(options.to)]
        return [level_at(options.strength, self._calibrated_levels, moved)]

    def rewrite(self, texts: Sequence[str], options: Options) -> list[Result]:
        levels = self.levels(options)
        plans = [self._plan(text, options, levels) for text in texts]
        jobs = [job for plan in plans for _, job in plan.jobs]
        like = read_sentence(options.like or "", self.vocabulary).words
        found = iter(self.searcher.search(jobs, options.n, options.seed, like))
        return [self._assemble(plan, [next(found) for _ in plan.jobs]) for plan in plans]

    def fits(self, sentence: Sentence) -> bool:
        tokens = self.vocabulary.tokenizer.encode(sentence.words)
        return len(sentence.words) <= MAX_WORDS and len(tokens) <= MAX_TOKENS

    def _plan(self, text: str, options: Options, levels: Sequence[float]) -> _Plan:
        if not text.strip():
            return _Plan(text, "empty")
        if len(text) > MAX_CHARACTERS:
            return _Plan(text, "too_long")
        target = self.styles.index(options.to)
        whole = self.probabilities([text])[0]
        plan = _Plan(text, probability=float(whole[target]))
        spans = sentence_spans(text)
        sentences = {
            start: sentence
            for start, end in spans
            if not (
                sentence := read_sentence(text[start:end], self.vocabulary, options.keep)
            ).is_foreign
        }
        if not all(map(self.fits, sentences.values())):
            return dataclasses.replace(plan, status="too_long")
        each = self.classifier.probabilities([sentence.ids for sentence in sentences.values()])
        for (start, sentence), probabilities in zip(sentences.items(), each, strict=True):
            if options.source is not None:
                source = self.styles.index(options.source)
            elif (source := int(probabilities.argmax())) == target:
                continue
            if len(spans) == 1 or self._has_strong_sign(sentence, probabilities, source, target):
                plan.jobs.append((start, Job(sentence, source, target, levels)))
        if options.source is None and sentences and not plan.jobs and whole.argmax() == target:
            plan.status = "already_in_style"
        return plan

    def _has_strong_sign(
        self, sentence: Sentence, probabilities: np.ndarray, source: int, target: int
    ) -> bool:
        sure = probabilities[source] if source == target else 1 - probabilities[target]
        leaning = self.vocabulary.leaning(sentence.ids, source, target)
        strongest = np.where(sentence.protected, 0, leaning).max()
        needed = STYLE_WORD_EVIDENCE if sure >= _STRONG_SIGN else 2 * STYLE_WORD_EVIDENCE
        return bool(sure >= 0.5 and strongest >= needed)

    def _assemble(self, plan: _Plan, found: list[list[Scored]]) -> Result:
        if not any(found):
            return Result(plan.text, (Rewrite(plan.text, plan.probability),), plan.status)
        rewrites: dict[str, Rewrite] = {}
        for rank in range(max(map(len, found))):
            edits, probabilities = [], []
            for (offset, job), ranked in zip(plan.jobs, found, strict=True):
                if ranked:
                    scored = ranked[rank % len(ranked)]
                    probabilities.append(scored.probability)
                    edits += [
                        Edit(offset + edit.start, offset + edit.end, edit.replacement)
                        for edit in splice(job.sentence, scored.changes, self.vocabulary)
                    ]
            text = apply_edits(plan.text, edits)
            rewrites.setdefault(text, Rewrite(text, min(probabilities), tuple(edits)))
        missed = any(not ranked or ranked[0].tier == MISSED for ranked in found)
        return Result(plan.text, tuple(rewrites.values()), "missed_style" if missed else "ok")
