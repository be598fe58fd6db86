"""Raw text in, ranked rewrites and a status out: the path that every method shares."""

import dataclasses
import functools
from collections.abc import Sequence

import jax
import numpy as np
from jaxtyping import Float

from stx_jax import mesh
from stx_jax.checks.facts import keeps_facts
from stx_jax.checks.protocol import Tier
from stx_jax.checks.style import StyleCheck
from stx_jax.config import RewriteConfig
from stx_jax.contracts import Request
from stx_jax.methods.protocol import Method
from stx_jax.rewriting.dial import level_at
from stx_jax.rewriting.guards import protected_spans
from stx_jax.rewriting.options import Options
from stx_jax.rewriting.ranking import Scored, choose
from stx_jax.rewriting.results import Result, Rewrite, Status
from stx_jax.rewriting.search import Generate, may_abstain, search
from stx_jax.run.model import Prepared, Trained
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE
from stx_jax.text.edits import Span, apply_edits, touches
from stx_jax.text.sentences import sentence_spans

MAX_CHARACTERS = 10_000  # in one input
_STRONG_SIGN = 0.85  # how surely a paragraph's sentence must be in another style to be rewritten


@dataclasses.dataclass
class _Plan:
    text: str
    status: Status = "unchanged"  # if it comes back as it is
    probability: float = 0.0
    requests: dict[int, Request] = dataclasses.field(default_factory=dict)  # by their offsets


class Rewriter:
    def __init__(
        self, method: Method, config: RewriteConfig, prepared: Prepared, trained: Trained
    ) -> None:
        self.method, self.styles, self.vocabulary = method, prepared.styles, prepared.vocabulary
        self.classifier, self.config = prepared.classifier, config
        self._calibration, self._calibrated_levels = trained.calibration, trained.levels.tolist()
        self.params = jax.device_put(trained.params, mesh.replicated(mesh.local_mesh()))
        self.tables = prepared.tables | trained.tables
        self.dial = method.dial(self.tables)
        self.generate: Generate = functools.partial(method.generate, self.params, self.tables)

    def rewrite(
        self,
        texts: Sequence[str],
        options: Options,
        protected: Sequence[Sequence[Span]] | None = None,
    ) -> list[Result]:
        """A rewrite's whole way: sentences, candidates, checks, rank and edits."""
        spans = protected or [()] * len(texts)
        plans = [self._plan(text, options, own) for text, own in zip(texts, spans, strict=True)]
        requests = [request for plan in plans for request in plan.requests.values()]
        found = self.checked_candidates(requests, self.levels(options))
        ranked = iter(self.rank(found, options.n))
        return [_assemble(plan, [next(ranked) for _ in plan.requests]) for plan in plans]

    def checked_candidates(
        self, requests: Sequence[Request], levels: Sequence[float]
    ) -> list[list[Scored]]:
        # With one level there is no climbing to be done, so its choice to do little stands.
        is_set = len(levels) == 1
        generate = may_abstain(self.generate) if is_set else self.generate
        style = StyleCheck(
            self.vocabulary, self.classifier, self.config, is_set and self.config.rank
        )
        return search(generate, [keeps_facts, style], self.config, requests, levels)

    def rank(self, found: Sequence[Sequence[Scored]], count: int = 1) -> list[list[Scored]]:
        variety = self.config.variety if self.config.rank else 0
        return [choose(own, count, variety, self.vocabulary.form) for own in found]

    def probabilities(self, texts: Sequence[str]) -> Float[np.ndarray, "texts styles"]:
        return self.classifier.probabilities(list(map(self.vocabulary.read, texts)))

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

    def _plan(self, text: str, options: Options, protected: Sequence[Span]) -> _Plan:
        if not text.strip():
            return _Plan(text, "empty")
        if len(text) > MAX_CHARACTERS:
            return _Plan(text, "too_long")
        target, spans = self.styles.index(options.to), sentence_spans(text)
        known = {a: text[a:b] for a, b in spans if not self._is_foreign(text[a:b])}
        whole, *each = self.probabilities([text, *known.values()])
        plan = _Plan(text, probability=float(whole[target]))
        if not all(map(self.method.fits, known.values())):
            return dataclasses.replace(plan, status="too_long")
        for (start, sentence), probabilities in zip(known.items(), each, strict=True):
            if options.source is not None:
                source = self.styles.index(options.source)
            elif (source := int(probabilities.argmax())) == target:
                continue
            kept = protected_spans(sentence, self.vocabulary, options.keep)
            kept += [(first - start, last - start) for first, last in protected]
            request = Request(sentence, tuple(kept), source, target, options.seed, count=options.n)
            if len(spans) == 1 or self._has_strong_sign(request, probabilities):
                plan.requests[start] = dataclasses.replace(request, like=options.like or "")
        if options.source is None and known and not plan.requests and whole.argmax() == target:
            plan.status = "already_in_style"
        return plan

    def _is_foreign(self, sentence: str) -> bool:
        words = self.vocabulary.form.split(sentence)
        spelt = [w.text for w in words if any(map(str.isalpha, sentence[w.start : w.end]))]
        return self.vocabulary.index.keys().isdisjoint(map(str.lower, spelt))

    def _has_strong_sign(self, request: Request, probabilities: np.ndarray) -> bool:
        source, target = request.source, request.target
        sure = probabilities[source] if source == target else 1 - probabilities[target]
        ids = self.vocabulary.read(request.text)
        kept = [
            touches(*w[1:], request.protected) for w in self.vocabulary.form.split(request.text)
        ]
        leaning = self.vocabulary.leaning(ids, source, target)
        strongest = np.where(kept | self.vocabulary.fixed[ids], 0, leaning).max()
        needed = STYLE_WORD_EVIDENCE if sure >= _STRONG_SIGN else 2 * STYLE_WORD_EVIDENCE
        return bool(sure >= 0.5 and strongest >= needed)


def _assemble(plan: _Plan, ranked: list[list[Scored]]) -> Result:
    """An input's rewrites, from its sentences'. Each is as good as its worst sentence."""
    changed = {offset: own for offset, own in zip(plan.requests, ranked, strict=True) if own}
    if not changed:
        return Result(plan.text, (Rewrite(plan.text, plan.probability),), plan.status)
    rewrites: dict[str, Rewrite] = {}
    for rank in range(max(map(len, ranked))):
        parts = {offset: own[rank % len(own)] for offset, own in changed.items()}
        edits = tuple(e.shifted(at) for at, part in parts.items() for e in part.candidate.edits)
        flags = tuple(dict.fromkeys(flag for part in parts.values() for flag in part.flags))
        measured = [part.measures for part in parts.values()]
        worst = {name: min(own[name] for own in measured) for name in measured[0]}
        text = apply_edits(plan.text, edits)
        rewrites.setdefault(text, Rewrite(text, edits=edits, flags=flags, **worst))
    missed = any(not own or own[0].tier == Tier.MISSED for own in ranked)
    return Result(plan.text, tuple(rewrites.values()), "missed_style" if missed else "ok")
