"""Is an intensified sentence stronger than its source? Tacking words on does not make it so."""

import regex

from stx_jax.contracts import Candidate, Request
from stx_jax.style.vocabulary import Vocabulary
from stx_jax.text.english import FUNCTION_WORDS
from stx_jax.text.opinions import intensifiers, intensity

_WORD = regex.compile(r"\p{L}+")
_NOTICEABLE = 0.2  # of valence


def is_no_stronger(vocabulary: Vocabulary, request: Request, candidate: Candidate) -> bool:
    if request.source != request.target:
        return False
    old, new = (_WORD.findall(text.lower()) for text in (request.text, candidate.text))
    if not vocabulary.styles_are_opinions:
        return {*old} == {*new}  # a word is only doubled or moved
    if {*old} <= {*new} and {*new} - {*old} - intensifiers() - FUNCTION_WORDS:
        return True
    polarity = vocabulary.polarities[vocabulary.styles.index(request.target)]
    return intensity(candidate.text, polarity) < intensity(request.text, polarity) + _NOTICEABLE
