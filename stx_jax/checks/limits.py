"""Does a rewrite go beyond what was asked for?"""

import regex

from stx_jax.contracts import Candidate, Request
from stx_jax.text.edits import touches
from stx_jax.text.english import CLAUSE_WORDS
from stx_jax.text.protection import occurrences
from stx_jax.text.structure import is_fragment

_WORD = regex.compile(r"\p{L}+")
_STUTTER = regex.compile(r"(?i)\b(?!had\b|that\b)(\p{L}+(?: \p{L}+)?)(?: ?,| and)? \1\b(?!')")


def oversteps(rewords: bool, request: Request, candidate: Candidate) -> bool:
    source, text = request.text, candidate.text
    # "fair enough" is a whole message to reword, where "Order history" is a heading.
    is_message = rewords and " " in source and (source[0].islower() or source.isupper())
    if rewords and _STUTTER.search(text) and not _STUTTER.search(source):
        return True
    return _has_avoided(request, text) or (not is_message and _completes_a_fragment(source, text))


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
