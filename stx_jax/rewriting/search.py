"""The one stage that decides: it asks a writer, aligns, checks, asks again and ranks."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence

from stx_jax.checks.facts import names_a_fact
from stx_jax.checks.protocol import Check, Tier
from stx_jax.config import RewriteConfig
from stx_jax.contracts import Candidate, Request
from stx_jax.rewriting.alignment import aligned, changed_words
from stx_jax.rewriting.ranking import Scored, choose, surest_first
from stx_jax.text.words import TextForm

Generate = Callable[[Sequence[Request]], list[list[Candidate]]]
_CHOICE = 3  # candidates wanted for each further rewrite
# Above this, a surer candidate is more often one that fools the critic than a better one.
_SURE = 0.55


@dataclasses.dataclass(eq=False)
class _Sentence:
    request: Request  # as it was last asked for
    seen: set[str] = dataclasses.field(default_factory=set)  # at the present level
    found: dict[str, Scored] = dataclasses.field(default_factory=dict)
    reviewed: dict[str, Scored] = dataclasses.field(default_factory=dict)
    objections: tuple[str, ...] = ()  # to the first candidate that was barred for a reason

    @property
    def confidence(self) -> float:
        return max((s.measures["confidence"] for s in self.reviewed.values()), default=0.0)


_Entries = list[tuple[_Sentence, Scored]]


@dataclasses.dataclass(frozen=True)
class Search:
    generate: Generate
    checks: Sequence[Check]  # the cheapest first; each sees what the last one left
    critic: Check | None  # the costliest, which sees only the best
    config: RewriteConfig
    form: TextForm

    def __call__(self, requests: Sequence[Request], levels: Sequence[float]) -> list[list[Scored]]:
        """Each request's rewrites, best first.

        A sentence is asked for again from its best rewrite if that is half done, and then at the
        next level if too few have reached the style. A writer whose candidates are costly gives
        more only where the critic is in doubt. A sentence whose every rewrite changed a fact comes
        back as it is, barred, with the flags that say so.
        """
        may_retry = self._critic_decides and self.config.rank
        sentences = [_Sentence(dataclasses.replace(r, may_retry=may_retry)) for r in requests]
        for attempt, level in enumerate(levels):
            lacking = [sentence for sentence in sentences if not self._has_enough(sentence)]
            for sentence in lacking:
                sentence.request = dataclasses.replace(sentence.request, level=level)
                sentence.seen = {*sentence.found, *sentence.request.others}
            # With one level there is no climbing, so a writer's choice to do nothing stands.
            self._try(lacking, attempt, may_abstain=len(levels) == 1)
            if self.critic and may_retry and not attempt:  # sooner than a bolder level
                self._review(self.critic, sentences)
                doubtful = [s for s in sentences if s.confidence < self.config.retry_below]
                for sentence in doubtful:
                    sentence.request = dataclasses.replace(sentence.request, is_retry=True)
                self._try(doubtful, attempt, may_abstain=len(levels) == 1)
        if self.critic is None:
            ranked = [self._best(sentence, sentence.request.count) for sentence in sentences]
        else:
            self._review(self.critic, sentences)
            order = functools.partial(surest_first, misses_last=not self._critic_decides)
            ranked = [sorted(s.reviewed.values(), key=order) for s in sentences]
        return [
            best[: request.count] or _refusal(sentence)
            for request, sentence, best in zip(requests, sentences, ranked, strict=True)
        ]

    @property
    def _critic_decides(self) -> bool:
        """A critic that can ask again also judges style, so a scorer's doubt forces no more."""
        return self.critic is not None and self.config.retry_below > 0

    def _has_enough(self, sentence: _Sentence) -> bool:
        if self._critic_decides:
            return len(sentence.found) >= sentence.request.count or bool(sentence.objections)
        wanted = 1 + (sentence.request.count - 1) * (_CHOICE if self.config.rank else 1)
        return sum(scored.tier == Tier.REACHED for scored in sentence.found.values()) >= wanted

    def _try(self, sentences: Sequence[_Sentence], attempt: int, may_abstain: bool) -> None:
        """Asks, and asks again from a new best rewrite that is half done."""
        known = {sentence: {*sentence.found} for sentence in sentences}
        self._ask(dict.fromkeys(sentences), attempt, may_abstain)
        best = {s: max(s.found.values(), key=lambda c: c.value) for s in sentences if s.found}
        drafts = {s: c.candidate for s, c in best.items() if c.is_half_done}
        self._ask({s: draft for s, draft in drafts.items() if draft.text not in known[s]}, attempt)

    def _ask(
        self, drafts: Mapping[_Sentence, Candidate | None], attempt: int, may_abstain: bool = False
    ) -> None:
        starts = [draft or Candidate("") for draft in drafts.values()]
        asked = [
            dataclasses.replace(sentence.request, draft=start.text)
            for sentence, start in zip(drafts, starts, strict=True)
        ]
        entries: _Entries = []
        proposals = self.generate(asked) if asked else []
        for sentence, start, proposed in zip(drafts, starts, proposals, strict=True):
            request = sentence.request
            for place, proposal in enumerate(
                proposed[: None if self.config.rank else request.count]
            ):
                candidate = aligned(request, proposal._replace(score=start.score + proposal.score))
                if may_abstain and not (place or candidate.edits):
                    break
                if candidate.edits and candidate.text not in sentence.seen:
                    sentence.seen.add(candidate.text)
                    cost = self.config.change_cost * changed_words(request.text, candidate)
                    entries.append((sentence, Scored(candidate, attempt, candidate.score - cost)))
        for check in self.checks:
            entries = _checked(check, entries)
        for sentence, scored in entries:
            value = scored.value if self.config.rank else scored.candidate.score
            sentence.found[scored.candidate.text] = scored._replace(value=value)

    def _best(self, sentence: _Sentence, count: int) -> list[Scored]:
        variety = self.config.variety if self.config.rank else 0
        return choose(list(sentence.found.values()), count, variety, self.form)

    def _review(self, critic: Check, sentences: Sequence[_Sentence]) -> None:
        """A review costs more than a candidate, so only a doubtful sentence gets further ones."""
        most = self.config.reviews if self.config.rank else 1

        def review(counts: Mapping[_Sentence, int]) -> None:
            best = ((s, scored) for s, count in counts.items() for scored in self._best(s, count))
            fresh = [(s, scored) for s, scored in best if scored.candidate.text not in s.reviewed]
            for sentence, scored in _checked(critic, fresh):
                sentence.reviewed[scored.candidate.text] = scored

        review({sentence: sentence.request.count for sentence in sentences})
        sure = max(_SURE, self.config.retry_below)
        for count in range(2, most + 1):
            review({s: count for s in sentences if s.request.count < count and s.confidence < sure})


def _checked(check: Check, entries: _Entries) -> _Entries:
    """Those that it does not bar, with its verdicts."""
    trials, passed = [(sentence.request, scored.candidate) for sentence, scored in entries], []
    for (sentence, scored), verdict in zip(entries, check(trials) if trials else [], strict=True):
        if verdict.tier == Tier.BARRED:
            sentence.found.pop(scored.candidate.text, None)
            facts = tuple(flag for flag in verdict.flags if names_a_fact([flag]))
            sentence.objections = sentence.objections or facts
        else:
            passed.append((sentence, scored.judged(verdict)))
    return passed


def _refusal(sentence: _Sentence) -> list[Scored]:
    copy = Candidate(sentence.request.text)
    return [Scored(copy, 0, 0.0, Tier.BARRED, sentence.objections)] if sentence.objections else []
