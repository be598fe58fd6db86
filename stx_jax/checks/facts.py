"""Does a rewrite add what must not be added?"""

import regex

from stx_jax.contracts import Candidate, Request
from stx_jax.text.edits import touches
from stx_jax.text.english import CLAUSE_WORDS
from stx_jax.text.protection import occurrences
from stx_jax.text.structure import is_fragment

_FACT = regex.compile(r"\d+|https?://|www\.|\w@\w")
_WORD = regex.compile(r"\p{L}+")


def oversteps(request: Request, candidate: Candidate) -> bool:
    added = {fact for edit in candidate.edits for fact in _FACT.findall(edit.replacement)}
    return (
        not added <= set(_FACT.findall(request.text))
        or _has_avoided(request, candidate.text)
        or _completes_a_fragment(request.text, candidate.text)
    )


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
