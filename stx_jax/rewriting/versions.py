"""Further rewrites of a sentence, a draw at a time, so that the first k never depend on n."""

import dataclasses
from collections.abc import Sequence

from stx_jax.checks.protocol import Tier
from stx_jax.contracts import Request
from stx_jax.rewriting.ranking import Scored
from stx_jax.rewriting.search import Search

_MISSES = 4  # versions asked for in vain, after which a sentence has no more
_LEAST_CONFIDENCE, _SHARE_OF_FIRST = 0.4, 0.6  # a further version must reach one of these


@dataclasses.dataclass(eq=False)
class _Versions:
    request: Request
    kept: list[Scored]
    tried: list[str]
    misses: int = 0

    @property
    def wants_more(self) -> bool:
        is_rewritten = bool(self.kept and self.kept[0].candidate.edits)
        return is_rewritten and len(self.kept) < self.request.count and self.misses < _MISSES


def versions(
    search: Search, drawing: Search, size: int, requests: Sequence[Request], levels: Sequence[float]
) -> list[list[Scored]]:
    """The first is the whole search's. Others come in draws of `size`, and pass as they are."""
    firsts = search([dataclasses.replace(request, count=1) for request in requests], levels)
    sentences = [
        _Versions(request, kept, [scored.candidate.text for scored in kept])
        for request, kept in zip(requests, firsts, strict=True)
    ]
    once = dataclasses.replace(
        drawing, config=dataclasses.replace(drawing.config, reviews=1, retry_below=0.0)
    )
    draw = 0
    while waiting := [sentence for sentence in sentences if sentence.wants_more]:
        draw += 1
        for attempt, level in enumerate(levels):
            some = [sentence for sentence in waiting if sentence.kept[0].attempt == attempt]
            asked = [
                dataclasses.replace(
                    s.request, count=size, draw=draw, others=tuple(s.tried), misses=s.misses
                )
                for s in some
            ]
            for sentence, found in zip(some, once(asked, [level]), strict=True):
                sentence.misses += size
                for scored in found:
                    if _passes(scored, sentence, search):
                        sentence.kept.append(scored)
                        sentence.misses = 0
                sentence.tried += [s.candidate.text for s in found if s.candidate.edits]
    return [sentence.kept[: sentence.request.count] for sentence in sentences]


def _passes(scored: Scored, sentence: _Versions, search: Search) -> bool:
    def words(text: str) -> list[str]:
        return [word for word in search.form.words(text.lower()) if any(map(str.isalnum, word))]

    earlier = [sentence.request.text, *(each.candidate.text for each in sentence.kept)]
    first = sentence.kept[0]
    least = min(_LEAST_CONFIDENCE, _SHARE_OF_FIRST * first.measures.get("confidence", 0.0))
    return (
        scored.tier <= max(first.tier, Tier.LEANING)
        and scored.measures.get("confidence", 0.0) >= least
        and words(scored.candidate.text) not in map(words, earlier)
    )
