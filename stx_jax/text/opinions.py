"""English words of praise and blame, from the lexicon of VADER (Hutto and Gilbert, 2014)."""

import functools
from collections.abc import Mapping

import regex

from stx_jax.text.english import COURTESIES, NEGATIONS

_WORD = regex.compile(r"n't|\p{L}+?(?=n't)|\p{L}+")
_ENDING = regex.compile(r"(?<=\w{4})(?:s|ed|ing)$")
_OPINION = 1.0  # words of a smaller valence, such as "number" and "card", state none
_BOOST = 0.3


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


@functools.cache
def intensifiers() -> frozenset[str]:
    from vaderSentiment.vaderSentiment import BOOSTER_DICT

    return frozenset(word for word, boost in BOOSTER_DICT.items() if boost > 0)


def intensity(text: str, polarity: int) -> float:
    """The valence of its strongest praise or blame, and a little for each intensifier."""
    words = set(_WORD.findall(text.lower()))
    strongest = max([0.0, *(polarity * valences().get(word, 0.0) for word in words)])
    return strongest + _BOOST * len(words & intensifiers())
