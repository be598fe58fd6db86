"""Hard negatives: a good rewrite with one thing changed."""

import collections
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import regex

from stx_jax.text.edits import Span
from stx_jax.text.english import FUNCTION_WORDS

_ALTERNATIVES = """I/you/he/she/they we/they/you me/him/her/them/you
    my/your/his/her/their our/your/their next/last
    before/after from/to with/without more/less early/late on/off in/out up/down here/there will/may
    today/tomorrow/yesterday/tonight morning/evening/afternoon Monday/Tuesday/Friday/Sunday
    minutes/hours/days/weeks/months dollars/cents/pounds sent/received buy/sell open/closed all/some
    arrived/left delayed/cancelled/early when/where/why/who/how was/is can/must still/already
    mother/father/sister/brother/friend/wife lend/borrow come/go always/never call/email/visit"""
_GROUPS = [group.split("/") for group in _ALTERNATIVES.split()]
_SWAPS = {word: [other for other in group if other != word] for group in _GROUPS for word in group}
_WORD = regex.compile(r"\p{L}+|\d+")
_AUXILIARY = regex.compile(
    r"\b(?:is|are|am|was|were|will|have|has|do|did|does|would|should)\b(?! not)"
)
_PHRASE = regex.compile(
    r",? (?:and|but|because|so|as|if|when|at|on|in|for|with|by|from|until|after|before) [^,.;?]+"
)
_REQUEST = regex.compile(r"^(?:Could you please|Could you|Would you please|Please|May I)\b")
_STATEMENTS = ("I will", "We will", "I shall", "They will", "I did not")


class Fault(NamedTuple):
    text: str
    span: Span  # of what was put in
    gone: str  # what was taken out
    adds: bool | None  # None where it is not known
    loses: bool | None
    is_awkward: bool | None = None


class Faults:
    def __init__(self, sentences: Sequence[str]) -> None:
        """New words and phrases come from these, so that they fit their place."""
        self._after, self._phrases = collections.defaultdict(list), list[str]()
        for sentence in sentences:
            for first, second in itertools.pairwise(_WORD.findall(sentence)):
                if second.lower() not in FUNCTION_WORDS:
                    self._after[first, second.istitle(), second.isdigit()].append(second)
            self._phrases += _PHRASE.findall(sentence)

    def __call__(self, text: str, random: np.random.Generator) -> Fault:
        kinds: list[Callable[[str, np.random.Generator], Fault | None]] = [
            *(self._replace, self._replace, self._replace, _swap, _swap, _deny),
            *(_drop, _drop, self._add, _assert, _exchange, _garble, _garble),
        ]
        found = (kinds[index](text, random) for index in random.permutation(len(kinds)))
        return next(fault for fault in found if fault and fault.text != text)

    def _replace(self, text: str, random: np.random.Generator) -> Fault | None:
        words = itertools.pairwise(_WORD.finditer(text))
        slots = [
            (word, self._after[first[0], word[0].istitle(), word[0].isdigit()])
            for first, word in words
            if word[0].lower() not in FUNCTION_WORDS | {"please", "very"}
        ]
        if not (slots := [(word, others) for word, others in slots if len(set(others)) > 8]):
            return None
        word, others = slots[random.integers(len(slots))]
        return _edited(text, word.span(), others[random.integers(len(others))], True, True)

    def _add(self, text: str, random: np.random.Generator) -> Fault:
        end, phrase = len(text.rstrip(".?! ")), self._phrases[random.integers(len(self._phrases))]
        return _edited(text, (end, end), phrase, True, False)


def _edited(text: str, at: Span, new: str, *labels: bool | None) -> Fault:
    start, end = at
    return Fault(
        text[:start] + new + text[end:], (start, start + len(new)), text[start:end], *labels
    )  # type: ignore[arg-type]


def _any(
    pattern: "regex.Pattern[str]",
    text: str,
    random: np.random.Generator,
    among: Callable[[str], bool] = bool,
) -> "regex.Match[str] | None":
    matches = [match for match in pattern.finditer(text) if among(match[0])]
    return matches[random.integers(len(matches))] if matches else None


def _swap(text: str, random: np.random.Generator) -> Fault | None:
    if not (word := _any(_WORD, text, random, _SWAPS.__contains__)):
        return None
    return _edited(text, word.span(), str(random.choice(_SWAPS[word[0]])), True, True)


def _deny(text: str, random: np.random.Generator) -> Fault | None:
    if denial := regex.search(r"(\w+) not\b|\b(can)not\b", text):
        return _edited(text, denial.span(), denial[1] or denial[2], True, True)
    verb = _any(_AUXILIARY, text, random)
    return _edited(text, (verb.end(), verb.end()), " not", True, True) if verb else None


def _drop(text: str, random: np.random.Generator) -> Fault | None:
    phrase = _any(_PHRASE, text, random, lambda words: len(words.split()) > 2)
    return _edited(text, phrase.span(), "", False, True) if phrase else None


def _assert(text: str, random: np.random.Generator) -> Fault | None:
    """A request becomes a statement, or the other way round."""
    if request := _REQUEST.match(text):
        return _edited(
            text.replace("?", "."), request.span(), str(random.choice(_STATEMENTS)), True, True
        )
    promise = regex.match(r"(?:I|We) will\b", text)
    return _edited(text, promise.span(), "Please", True, True) if promise else None


def _exchange(text: str, random: np.random.Generator) -> Fault | None:
    """Two names or two numbers change places."""
    for pattern in r"(?<=\w )\p{Lu}\p{Ll}+", r"\d+":
        found = list(regex.finditer(pattern, text))
        if len(found) > 1 and text[found[0].end() : found[-1].start()].strip() not in (
            "",
            "and",
            ":",
        ):
            first, last = found[0], found[-1]
            exchanged = text[: last.start()] + first[0] + text[last.end() :]
            return _edited(exchanged, first.span(), last[0], True, True)
    return None


def _garble(text: str, random: np.random.Generator) -> Fault | None:
    pattern = regex.compile(r"(?<= )(\p{Ll}+) (?=(\p{Ll}+))")
    if not (word := _any(pattern, text, random, lambda found: found.strip() in FUNCTION_WORDS)):
        return None
    first, second = word[1], word[2]
    new = str(random.choice([second, f"{second} {first}", f"{first} {second} {first} {second}"]))
    return _edited(text, (word.start(), word.end() + len(second)), new, None, None, True)
