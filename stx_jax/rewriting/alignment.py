"""Finds what a candidate changed, and undoes the changes to what is protected."""

from stx_jax.contracts import Candidate, Request
from stx_jax.text.edits import apply_edits, edits_between, touches

_UNDONE = 3.0  # nats, since what is left may not fit together


def aligned(request: Request, candidate: Candidate) -> Candidate:
    is_copy = candidate.text == request.text
    found = () if is_copy else candidate.edits or edits_between(request.text, candidate.text)
    edits = tuple(edit for edit in found if not touches(edit.start, edit.end, request.protected))
    score = candidate.score - _UNDONE * (len(found) - len(edits))
    return Candidate(apply_edits(request.text, edits), score, edits)


def changed_words(source: str, candidate: Candidate) -> int:
    """Those removed and those added."""
    return sum(len(f"{source[e.start : e.end]} {e.replacement}".split()) for e in candidate.edits)
