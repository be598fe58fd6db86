"""Raw text in, ranked rewrites and a status out: the path that every method shares."""

import dataclasses
import functools
from collections.abc import Sequence

import jax

from stx_jax import mesh
from stx_jax.checks.coherence import is_incoherent
from stx_jax.checks.critic.critic import Critic
from stx_jax.checks.entailment import reader
from stx_jax.checks.entailment.critic import EntailmentCritic
from stx_jax.checks.facts import FactCheck
from stx_jax.checks.intensity import is_no_stronger
from stx_jax.checks.limits import oversteps
from stx_jax.checks.protocol import Check, barring
from stx_jax.checks.review import AnyCritic, Reviewer
from stx_jax.checks.style import PurityCheck, StyleCheck
from stx_jax.config import RewriteConfig
from stx_jax.contracts import Request
from stx_jax.errors import UsageError, option
from stx_jax.methods.protocol import Writer
from stx_jax.rewriting.assembly import assemble
from stx_jax.rewriting.confidence import if_sure, with_confidence
from stx_jax.rewriting.dial import level_at
from stx_jax.rewriting.guards import CorpusGuards, Guards, RewordingGuards
from stx_jax.rewriting.options import Options
from stx_jax.rewriting.planning import MAX_CHARACTERS, Planner
from stx_jax.rewriting.ranking import Scored
from stx_jax.rewriting.results import Result
from stx_jax.rewriting.search import Generate, Search
from stx_jax.rewriting.stopping import in_steps
from stx_jax.rewriting.versions import versions
from stx_jax.run.model import Prepared, Trained
from stx_jax.style.scorer import Judge, StyleScorer
from stx_jax.text.edits import Span
from stx_jax.text.views import as_read

_WARMED_WORDS = (3, 9, 13, 16, 24, 36, 48, 64, 100)
_DOUBT = 0.05  # an example is refused only if the scorer is surer than this, since it errs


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
        self.writer, self.styles, self.config = writer, prepared.styles, config
        self._calibration, self._calibrated_levels = trained.calibration, trained.levels.tolist()
        self.params = jax.device_put(trained.params, mesh.replicated(mesh.local_mesh()))
        self.tables = prepared.tables | trained.tables
        self.dial, self._judge = writer.dial(self.tables), writer.judge(self.params)
        self.generate: Generate = functools.partial(writer.generate, self.params, self.tables)
        if not isinstance(self._judge, Judge | None):
            raise UsageError("A writer's `judge` must return `Judge(scorer)`, or None.")
        self._rules: list[Check] = [barring(functools.partial(oversteps, writer.rewords))]
        self.style_scorer: StyleScorer | None = self._judge.scorer if self._judge else None
        self.guards, keeps_claims = (
            RewordingGuards(self.styles) if writer.rewords else Guards(),
            config.entailment,
        )
        if classifier := prepared.classifier:
            self.style_scorer = classifier
            self.guards = CorpusGuards(classifier, writer.knows_more_words)
            for rule in is_incoherent, is_no_stronger:
                self._rules.append(barring(functools.partial(rule, classifier.vocabulary)))
            keeps_claims = not classifier.vocabulary.styles_are_opinions
        self.form = self.guards.vocabulary.form
        self._rules.append(facts := FactCheck(self.guards.vocabulary, keeps_claims))
        critics: list[AnyCritic] = [critic] if critic else []
        if config.entailment and config.reviews:
            critics.append(
                EntailmentCritic(reader.shipped(), self.style_scorer, config.least_meaning)
            )
        self.critic = Reviewer(self.styles, facts, critics) if critics else None
        self._plan = Planner(writer, self.guards, self.style_scorer, bool(critics))

    @property
    def scorer(self) -> StyleScorer:
        if self.style_scorer is None:
            raise UsageError(
                "This model cannot tell a text's style, since it has only a description. Its "
                f"student can, which {option('text')} and {option('minutes')} train."
            )
        return self.style_scorer

    def sentences(self, text: str) -> list[Span]:
        return self._plan.sentences(text)

    def rewrite(
        self,
        texts: Sequence[str],
        options: Options,
        protected: Sequence[Sequence[Span]] | None = None,
    ) -> list[Result]:
        """A rewrite's whole way: sentences, candidates, checks, rank and edits."""
        self.check(options)
        plans = self._plan(texts, protected or [()] * len(texts), options)
        requests = [request for plan in plans for request in plan.requests.values()]
        ranked = iter(in_steps(lambda some: self.search(some, self.levels(options)), requests))
        results = [assemble(plan, [next(ranked) for _ in plan.requests]) for plan in plans]
        if self.critic:
            results = with_confidence(self.critic, results, self.styles.index(options.to))
        return [
            if_sure(result, options.min_confidence, plan.style_score)
            for result, plan in zip(results, plans, strict=True)
        ]

    def check(self, options: Options) -> None:
        """What `Options.check` cannot know without the model."""
        if options.strength:
            self.writer.check_strength(self.tables, options.to, options.strength)
        if not options.like:
            return
        like, example = option("like"), as_read(options.like)
        if len(example) > MAX_CHARACTERS or not self.writer.fits(example):
            raise UsageError(f"{like} is too long. Give one sentence in the wanted style.")
        (chances,) = self.scorer.probabilities([example])
        if max(chances[self.styles.index(options.to)], 1 - chances.max()) < _DOUBT:
            raise UsageError(
                f"{like} does not read as {options.to}. Give a sentence in the wanted style."
            )

    def search(self, requests: Sequence[Request], levels: Sequence[float]) -> list[list[Scored]]:
        only_towards = len(levels) == 1 and self.config.rank
        checks = list(self._rules)
        if self.style_scorer:
            degrees = functools.partial(self.writer.degrees, self.params, self.tables)
            checks.append(
                StyleCheck(self.style_scorer, self.styles, self.config, only_towards, degrees)
            )
        purity = [PurityCheck(self._judge, self.styles)] if self._judge else []
        search = Search(self.generate, [*checks, *purity], self.critic, self.config, self.form)
        if not self.writer.draws:
            return search(requests, levels)
        # A judge that is not the scorer reads each draw anew, for what the critic will see too.
        is_spared = self.critic and self._judge and self._judge.scorer is not self.style_scorer
        drawing = dataclasses.replace(search, checks=checks) if is_spared else search
        return versions(search, drawing, self.writer.draws, requests, levels)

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
