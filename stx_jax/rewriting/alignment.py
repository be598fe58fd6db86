"""Finds what a candidate changed, and undoes the changes to what is protected."""

from stx_jax.contracts import Candidate, Request
from stx_jax.text.edits import apply_edits, edits_between, touches
from stx_jax.text.english import COURTESIES, FUNCTION_WORDS

_UNDONE = 3.0  # nats, since what is left may not fit together


def aligned(request: Request, candidate: Candidate) -> Candidate:
    if request.runs_on and request.text[:1].islower() and not candidate.edits:
        candidate = candidate._replace(text=_without_capital(candidate.text))
    is_copy = candidate.text == request.text
    found = () if is_copy else candidate.edits or edits_between(request.text, candidate.text)
    edits = tuple(edit for edit in found if not touches(edit.start, edit.end, request.protected))
    score = candidate.score - _UNDONE * (len(found) - len(edits))
    return Candidate(apply_edits(request.text, edits), score, edits)


def _without_capital(text: str) -> str:
    """Unless its first word may be a name."""
    first = text.partition(" ")[0].lower()
    is_ordinary = first in FUNCTION_WORDS | COURTESIES and first.partition("'")[0] != "i"
    return text[:1].lower() + text[1:] if is_ordinary else text


def changed_words(source: str, candidate: Candidate) -> int:
    """Those removed and those added."""
    return sum(len(f"{source[e.start : e.end]} {e.replacement}".split()) for e in candidate.edits)
