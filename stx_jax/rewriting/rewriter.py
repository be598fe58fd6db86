"""Raw text in, ranked rewrites and a status out: the path that every method shares."""

import dataclasses
import functools
from collections.abc import Sequence

import jax
import numpy as np
from jaxtyping import Float

from stx_jax import mesh
from stx_jax.checks.critic.critic import Critic
from stx_jax.checks.facts import FactsCheck
from stx_jax.checks.protocol import NO_STYLE
from stx_jax.checks.style import StyleCheck
from stx_jax.config import RewriteConfig
from stx_jax.contracts import Request
from stx_jax.methods.protocol import Method
from stx_jax.rewriting.assembly import Plan, assemble
from stx_jax.rewriting.dial import level_at
from stx_jax.rewriting.glossary import glossary_edits, spans_after
from stx_jax.rewriting.guards import Guards
from stx_jax.rewriting.options import Options
from stx_jax.rewriting.ranking import Scored, choose
from stx_jax.rewriting.results import Result, Rewrite
from stx_jax.rewriting.reviewing import ranked_by_critic, with_confidence
from stx_jax.rewriting.search import Generate, may_abstain, search
from stx_jax.run.model import Prepared, Trained
from stx_jax.text.edits import Span, apply_edits
from stx_jax.text.protection import links, occurrences, placeholders
from stx_jax.text.structure import prose_sentences
from stx_jax.text.views import reading_view

MAX_CHARACTERS = 10_000  # in one input
UNKNOWN_LANGUAGE = "not in the language of the corpus"


class Rewriter:
    def __init__(
        self,
        method: Method,
        config: RewriteConfig,
        prepared: Prepared,
        trained: Trained,
        critic: Critic | None = None,
    ) -> None:
        self.critic = critic
        self.method, self.styles, self.vocabulary = method, prepared.styles, prepared.vocabulary
        self.classifier, self.config = prepared.classifier, config
        self._calibration, self._calibrated_levels = trained.calibration, trained.levels.tolist()
        self.params = jax.device_put(trained.params, mesh.replicated(mesh.local_mesh()))
        self.tables = prepared.tables | trained.tables
        self.dial = method.dial(self.tables)
        self.guards = Guards(self.vocabulary, self.classifier, method.knows_more_words)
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
        ranked = iter(self._best_candidates(requests, options))
        results = [assemble(plan, [next(ranked) for _ in plan.requests]) for plan in plans]
        if self.critic:
            results = with_confidence(self.critic, results, self.styles.index(options.to))
        return [self._if_sure(result, options) for result in results]

    def _best_candidates(self, requests: Sequence[Request], options: Options) -> list[list[Scored]]:
        found = self.checked_candidates(requests, self.levels(options))
        if self.critic is None:
            return self.rank(found, options.n)
        most = self.config.reviews if self.config.rank else 1
        return ranked_by_critic(self.critic, requests, found, self.rank, most)

    def checked_candidates(
        self, requests: Sequence[Request], levels: Sequence[float]
    ) -> list[list[Scored]]:
        # With one level there is no climbing to be done, so its choice to do little stands.
        is_set = len(levels) == 1
        generate = may_abstain(self.generate) if is_set else self.generate
        style = StyleCheck(self.classifier, self.config, is_set and self.config.rank)
        return search(generate, [FactsCheck(self.vocabulary), style], self.config, requests, levels)

    def rank(self, found: Sequence[Sequence[Scored]], count: int = 1) -> list[list[Scored]]:
        variety = self.config.variety if self.config.rank else 0
        return [choose(own, count, variety, self.vocabulary.form) for own in found]

    def probabilities(self, texts: Sequence[str]) -> Float[np.ndarray, "texts styles"]:
        return self.classifier.probabilities(texts)

    def levels(self, options: Options) -> Sequence[float]:
        """The method's own levels to try, in order."""
        if options.weight is not None:
            return [options.weight]
        if options.strength is None:
            intense = self.dial.intense if options.source == options.to else ()
            return intense or self.dial.levels[self.dial.first :]
        if options.strength == 0:
            return []
        if not self._calibration.size:
            return [level_at(options.strength, self.dial.strengths, None)]
        moved = self._calibration[self.styles.index(options.to)]
        return [level_at(options.strength, self._calibrated_levels, moved)]

    def _plan(self, source: str, options: Options, protected: Sequence[Span]) -> Plan:
        """Applies the glossary, and asks for the sentences that have a style to change."""
        if len(source) > MAX_CHARACTERS:
            return Plan(source, "too_long" if source.strip() else "empty")
        view = reading_view(source)
        if not (text := view.text).strip():
            return Plan(source, "empty")
        untouchable = [*map(view.span, protected), *placeholders(text), *links(text)]
        fixed = glossary_edits(
            text, options.glossary, untouchable + occurrences(text, options.keep)
        )
        text, kept = apply_edits(text, fixed), spans_after(fixed, untouchable)
        target, spans = self.styles.index(options.to), prose_sentences(text)
        known = {a: text[a:b] for a, b in spans if not self.guards.is_foreign(text[a:b])}
        whole, *each = self.probabilities([text, *known.values()])
        if not all(map(self.method.fits, known.values())):
            return Plan(source, "too_long", float(whole[target]))
        is_named, is_there = options.source is not None, whole.argmax() == target
        plan = Plan(source, "unchanged", float(whole[target]), fixed, bool(is_there))
        for (start, sentence), probabilities in zip(known.items(), each, strict=True):
            style = self.styles.index(options.source) if options.source else probabilities.argmax()
            own = [
                (a - start, b - start) for a, b in kept if start <= b and a <= start + len(sentence)
            ]
            own += self.guards.protected(sentence, options.keep)
            request = options.request(sentence, own, int(style), target)
            if (is_named or style != target) and self.guards.has_style(
                request, probabilities, is_named
            ):
                plan.requests[start] = request
        if not plan.requests:
            is_in_style = is_there and known and not is_named
            plan.status = "already_in_style" if is_in_style else "unchanged"
            plan.flags = (
                () if is_in_style else (NO_STYLE if known or not spans else UNKNOWN_LANGUAGE,)
            )
        return plan

    def _if_sure(self, result: Result, options: Options) -> Result:
        least = options.min_confidence
        if least is None or not result.rewrites[0].edits:
            return result
        if sure := tuple(r for r in result.rewrites if (r.confidence or 0) >= least):
            return dataclasses.replace(result, rewrites=sure)
        score = float(self.probabilities([result.source])[0, self.styles.index(options.to)])
        source = Rewrite(result.source, score, confidence=0.0, flags=result.rewrites[0].flags)
        return Result(result.source, (source,), "withheld")
