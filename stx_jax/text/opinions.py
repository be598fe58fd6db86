"""English words of praise and blame, from the lexicon of VADER (Hutto and Gilbert, 2014)."""

import functools
from collections.abc import Mapping

import regex

from stx_jax.text.english import COURTESIES, NEGATIONS

_WORD = regex.compile(r"n't|\p{L}+?(?=n't)|\p{L}+")
_ENDING = regex.compile(r"(?<=\w{4})(?:s|ed|ing)$")
_OPINION = 1.0  # words of a smaller valence, such as "number" and "card", state none


@functools.cache
def valences() -> Mapping[str, float]:
    """From -4 for the worst to 4 for the best."""
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    lexicon = SentimentIntensityAnalyzer().lexicon
    return {w: v for w, v in lexicon.items() if abs(v) >= _OPINION and w not in COURTESIES}


def states_an_opinion(text: str, polarity: int = 0) -> bool:
    """Of praise for a `polarity` of 1, of blame for -1, and of either for 0.

    A denial counts as either, unless it is a notice's, as in "Please do not park here".
    """
    words = _WORD.findall(text.lower().replace("’", "'"))
    stems = (_ENDING.sub("", word) for word in words)  # the lexicon has "lack" and not "lacked"
    if any(valences()[word] * polarity >= 0 for word in (*words, *stems) if word in valences()):
        return True
    return not NEGATIONS.isdisjoint(words) and "please" not in words
