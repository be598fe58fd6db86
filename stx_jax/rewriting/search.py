"""Asks a method for candidates, at rising levels, until each sentence reaches its style."""

import dataclasses
import math
import zlib
from collections.abc import Callable, Sequence

from stx_jax.config import RewriteConfig
from stx_jax.contracts import Candidate, Request
from stx_jax.rewriting.alignment import Change, allowed_changes, changed_words
from stx_jax.rewriting.ranking import LEANING, MISSED, REACHED, Scored, choose
from stx_jax.rewriting.sentence import Sentence
from stx_jax.style.classifier import StyleClassifier, log_odds
from stx_jax.style.vocabulary import Vocabulary

_MORE_SO = 1.0  # nats by which an intensified sentence must outdo its source
_CHOICE = 3  # candidates wanted for each further rewrite


@dataclasses.dataclass
class Job:
    sentence: Sentence
    source: int
    target: int
    levels: Sequence[float]
    found: dict[tuple[str, ...], Scored] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass(frozen=True)
class Searcher:
    generate: Callable[[Sequence[Request]], list[list[Candidate]]]
    vocabulary: Vocabulary
    classifier: StyleClassifier
    config: RewriteConfig

    def search(
        self, jobs: Sequence[Job], count: int = 1, seed: int = 0, like: tuple[str, ...] = ()
    ) -> list[list[Scored]]:
        """Up to `count` distinct rewrites of each sentence, best first."""
        wanted = 1 + (count - 1) * (_CHOICE if self.config.rank else 1)
        for rung in range(max((len(job.levels) for job in jobs), default=0)):
            open_jobs = [
                job
                for job in jobs
                if rung < len(job.levels)
                and sum(found.tier == REACHED for found in job.found.values()) < wanted
            ]
            requests = [
                Request(
                    job.sentence.words,
                    job.sentence.protected,
                    job.source,
                    job.target,
                    seed=zlib.crc32(" ".join([str(seed), *job.sentence.words]).encode()),
                    level=job.levels[rung],
                    count=count,
                    like=like,
                )
                for job in open_jobs
            ]
            for job, candidates in zip(open_jobs, self.generate(requests), strict=True):
                self._score(job, candidates if self.config.rank else candidates[:count], rung)
        variety = self.config.variety if self.config.rank else 0
        return [choose(list(job.found.values()), count, variety) for job in jobs]

    def _score(self, job: Job, candidates: Sequence[Candidate], rung: int) -> None:
        config, sentence, direction = self.config, job.sentence, (job.source, job.target)
        spliced: dict[tuple[str, ...], tuple[list[Change], float]] = {}
        seen = set()
        for words, score in candidates:
            if words in seen or words in job.found:
                continue
            seen.add(words)
            changes = allowed_changes(sentence, words, self.vocabulary, direction, config.prune)
            result = changed_words(sentence.words, changes)
            if result == sentence.words and len(seen) == len(job.levels) == 1:
                return  # at a set strength, the method's choice to leave a sentence alone stands
            if result != sentence.words and result not in job.found:
                spliced.setdefault(result, (changes, score))
        logits = self.classifier.logits([sentence.ids, *map(self.vocabulary.ids, spliced)])
        source_odds, *all_odds = log_odds(logits, job.target).tolist()
        goal = math.log(config.confidence / (1 - config.confidence))
        floor = -math.inf
        if job.source == job.target:
            goal, floor = max(goal, source_odds + _MORE_SO), source_odds
        for (words, (changes, score)), odds, winner in zip(
            spliced.items(), all_odds, logits[1:].argmax(axis=1), strict=True
        ):
            if odds <= floor:
                continue
            tier = REACHED if odds >= goal else LEANING if winner == job.target else MISSED
            if tier == MISSED and odds <= source_odds and config.rank and len(job.levels) == 1:
                continue  # a set strength never moves a sentence away from its target
            size = sum(change.end - change.start + len(change.words) for change in changes)
            if config.rank:
                score += config.style_weight * min(odds, goal + 1) - config.change_cost * size
            probability = 0.5 + 0.5 * math.tanh(odds / 2)
            job.found[words] = Scored(words, changes, probability, tier, rung, score)
