"""Does it keep what must be kept, and add nothing that must not be?"""

import dataclasses
from collections.abc import Sequence

import regex

from stx_jax.checks.protocol import Tier, Trial, Verdict
from stx_jax.contracts import Candidate, Request
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE, Vocabulary
from stx_jax.text.edits import Edit, touches
from stx_jax.text.english import CLAUSE_WORDS, NEGATING_WORDS
from stx_jax.text.opinions import states_an_opinion
from stx_jax.text.protection import occurrences
from stx_jax.text.structure import is_fragment

_FACT = regex.compile(r"\d+|https?://|www\.|\w@\w")
_WORD = regex.compile(r"\p{L}+")
_LAST_WORD = regex.compile(r"(?r)(\p{L}[\p{L}\-]*)\s*$")
_NEXT_WORD = regex.compile(r"\s*(\p{L}[\p{L}\-]*)")


@dataclasses.dataclass(frozen=True)
class FactsCheck:
    vocabulary: Vocabulary

    def __call__(self, trials: Sequence[Trial]) -> list[Verdict]:
        return [
            Verdict(Tier.BARRED)
            if _has_avoided(request, candidate.text)
            or _completes_a_fragment(request.text, candidate.text)
            or self._tacks_on(request, candidate)
            or any(self._spoils(request, edit) for edit in candidate.edits)
            else Verdict()
            for request, candidate in trials
        ]

    def _tacks_on(self, request: Request, candidate: Candidate) -> bool:
        """An opinion is put in, and none was there to be changed."""
        if not self.vocabulary.styles_are_opinions or states_an_opinion(request.text):
            return False
        old, new = (set(_WORD.findall(text.lower())) for text in (request.text, candidate.text))
        return old <= new and not new & {*NEGATING_WORDS, "t"}

    def _spoils(self, request: Request, edit: Edit) -> bool:
        return (
            touches(edit.start, edit.end, request.protected)
            or not set(_FACT.findall(edit.replacement)) <= set(_FACT.findall(request.text))
            or self._contradicts_a_neighbour(request, edit)
        )

    def _contradicts_a_neighbour(self, request: Request, edit: Edit) -> bool:
        """As "great terrible" and "a great let-down" do, beside a word that cannot change."""
        text, vocabulary, styles = request.text, self.vocabulary, (request.source, request.target)
        beside = _LAST_WORD.match(text, 0, edit.start), _NEXT_WORD.match(text, edit.end)
        for match in filter(None, beside):
            word = match.group(1).lower()
            is_name = match.start(1) > 0 and match.group(1).istitle()
            is_kept = touches(match.start(1), match.end(1), request.protected) and not is_name
            if is_kept or ("-" in word and word not in vocabulary.index):
                parts = vocabulary.ids([word.replace("-", ""), *word.split("-")])
                added = set(vocabulary.form.words(edit.replacement.lower())) - NEGATING_WORDS
                new = vocabulary.leaning(vocabulary.ids(added), *styles).min(initial=0)
                if min(vocabulary.leaning(parts, *styles).max(), -new) >= STYLE_WORD_EVIDENCE:
                    return True
        return False


def _completes_a_fragment(source: str, text: str) -> bool:
    if not is_fragment(source):
        return False
    old, new = (_WORD.findall(each.lower()) for each in (source, text))
    adds_a_stop = text.rstrip().endswith((".", "!")) and not source.rstrip().endswith((".", "!"))
    return adds_a_stop or len(new) > len(old) + 2 or not CLAUSE_WORDS.isdisjoint(new)


def _has_avoided(request: Request, text: str) -> bool:
    """Beyond those that the source has where nothing may change."""
    stuck = [
        at for at in occurrences(request.text, request.avoid) if touches(*at, request.protected)
    ]
    return len(occurrences(text, request.avoid)) > len(stuck)
