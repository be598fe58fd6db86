"""Raw text in, ranked rewrites and a status out: the path that every method shares."""

import functools
from collections.abc import Sequence

import jax

from stx_jax import mesh
from stx_jax.checks.coherence import is_incoherent
from stx_jax.checks.critic.critic import Critic
from stx_jax.checks.facts import oversteps
from stx_jax.checks.protocol import NO_STYLE, Check, barring
from stx_jax.checks.style import PurityCheck, StyleCheck
from stx_jax.config import RewriteConfig
from stx_jax.contracts import Request
from stx_jax.errors import UsageError
from stx_jax.methods.protocol import Writer
from stx_jax.rewriting.assembly import Plan, assemble
from stx_jax.rewriting.confidence import if_sure, with_confidence
from stx_jax.rewriting.dial import level_at
from stx_jax.rewriting.glossary import glossary_edits
from stx_jax.rewriting.guards import CorpusGuards, Guards
from stx_jax.rewriting.options import Options
from stx_jax.rewriting.ranking import Scored
from stx_jax.rewriting.results import Result
from stx_jax.rewriting.search import Generate, Search
from stx_jax.rewriting.stopping import in_steps
from stx_jax.run.model import Prepared, Trained
from stx_jax.style.scorer import Judge, StyleScorer
from stx_jax.text.edits import Span
from stx_jax.text.protection import links, occurrences, placeholders
from stx_jax.text.structure import prose_sentences
from stx_jax.text.views import View, reading_view

MAX_CHARACTERS = 10_000  # in one input
UNKNOWN_LANGUAGE = "not in the language of the corpus"
_WARMED_WORDS = (3, 9, 13, 16, 24, 36, 48, 64, 100)


class Rewriter:
    """A writer, its styles and its checks."""

    def __init__(
        self,
        writer: Writer,
        config: RewriteConfig,
        prepared: Prepared,
        trained: Trained,
        critic: Critic | None = None,
    ) -> None:
        self.writer, self.styles, self.config, self.critic = writer, prepared.styles, config, critic
        self._calibration, self._calibrated_levels = trained.calibration, trained.levels.tolist()
        self.params = jax.device_put(trained.params, mesh.replicated(mesh.local_mesh()))
        self.tables = prepared.tables | trained.tables
        self.dial, self._judge = writer.dial(self.tables), writer.judge(self.params)
        self.generate: Generate = functools.partial(writer.generate, self.params, self.tables)
        if not isinstance(self._judge, Judge | None):
            raise UsageError("A writer's `judge` must return `Judge(scorer)`, or None.")
        self._rules = [barring(oversteps)]
        if classifier := prepared.classifier:
            self.scorer: StyleScorer = classifier
            self.guards: Guards = CorpusGuards(classifier, writer.knows_more_words)
            self._rules.append(barring(functools.partial(is_incoherent, classifier.vocabulary)))
        elif self._judge:
            self.scorer, self.guards = self._judge.scorer, Guards()
        else:
            raise UsageError("A model with no corpus needs a writer with a `judge` of style.")
        self.form = self.guards.vocabulary.form

    def rewrite(
        self,
        texts: Sequence[str],
        options: Options,
        protected: Sequence[Sequence[Span]] | None = None,
    ) -> list[Result]:
        """A rewrite's whole way: sentences, candidates, checks, rank and edits."""
        spans = protected or [()] * len(texts)
        plans = [self._plan(text, options, kept) for text, kept in zip(texts, spans, strict=True)]
        requests = [request for plan in plans for request in plan.requests.values()]
        ranked = iter(in_steps(lambda some: self.search(some, self.levels(options)), requests))
        results = [assemble(plan, [next(ranked) for _ in plan.requests]) for plan in plans]
        if self.critic:
            results = with_confidence(self.critic, results, self.styles.index(options.to))
        return [
            if_sure(result, options.min_confidence, plan.style_score)
            for result, plan in zip(results, plans, strict=True)
        ]

    def search(self, requests: Sequence[Request], levels: Sequence[float]) -> list[list[Scored]]:
        only_towards = len(levels) == 1 and self.config.rank
        checks: list[Check] = [
            *self._rules,
            StyleCheck(self.scorer, self.styles, self.config, only_towards),
        ]
        if self._judge:
            checks.append(PurityCheck(self._judge, self.styles))
        return Search(self.generate, checks, self.critic, self.config, self.form)(requests, levels)

    def levels(self, options: Options) -> Sequence[float]:
        """The writer's own levels to try, in order."""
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

    def warmup(self) -> list[str]:
        """Compiles the writer's programs, and gives the texts of every length that it used."""
        writer, word, (source, target, *_) = self.writer, self.guards.style_word(), self.styles
        texts = [" ".join([word] * length) for length in _WARMED_WORDS]
        level, like = self.dial.levels[self.dial.first], word * ("like" in writer.options)
        requests = [
            Request(text, (), source, target, 0, level, count, like)
            for count in writer.warmed_counts
            for text in filter(writer.fits, texts)
        ]
        writer.warmup(self.params, self.tables, requests)
        return texts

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
        glossed = View(text, fixed)
        text, kept = glossed.text, [*map(glossed.span, untouchable), *glossed.written]
        target, spans = self.styles.index(options.to), prose_sentences(text)
        known = {a: text[a:b] for a, b in spans if not self.guards.is_foreign(text[a:b])}
        whole, *each = self.scorer.probabilities([text, *known.values()])
        if not all(map(self.writer.fits, known.values())):
            return Plan(source, "too_long", float(whole[target]))
        is_named, is_there = options.source is not None, whole.argmax() == target
        plan = Plan(source, "unchanged", float(whole[target]), fixed, bool(is_there))
        for (start, sentence), probabilities in zip(known.items(), each, strict=True):
            style, end = (
                options.source or self.styles[probabilities.argmax()],
                start + len(sentence),
            )
            inside = [(a - start, b - start) for a, b in kept if start <= b and a <= end]
            inside += self.guards.protected(sentence, options.keep)
            inside += self.writer.unwritable(sentence)
            request = options.request(sentence, inside, style)
            is_wanted = is_named or style != options.to
            insists = options.every_line and len(spans) == 1
            if insists or (is_wanted and self.guards.has_style(request, probabilities, is_named)):
                plan.requests[start] = request
        if not plan.requests:
            is_in_style = is_there and known and not is_named
            plan.status = "already_in_style" if is_in_style else "unchanged"
            plan.flags = (
                () if is_in_style else (NO_STYLE if known or not spans else UNKNOWN_LANGUAGE,)
            )
        return plan
