"""Splits raw text into words with their offsets, and brings them into a corpus's form."""

import functools
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

import regex

from stx_jax.text import english

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_LETTER = rf"[\w--[{_UNSPACED}]]"
_LINK = r"""(?:https?://|www\.)[!-~]*[\w/=#&%+~\-&&\p{ASCII}]|[\w.+\-&&\p{ASCII}]{1,64}@[a-z\d\-]+(?:\.[a-z\d\-]+)+"""
_CLITIC = rf"(?:n['’]t|['’](?:{english.CLITIC}))"
_WORD = regex.compile(
    rf"""{_LINK}
    | (?<!\S){_CLITIC}(?!\w)
    | (?:\p{{L}}\.){{2,}}(?!\w) | (?:{english.ABBREVIATION})\.$
    | [@\#]?{_LETTER}+(?:(?:[\-'’/&]|(?<=\d)[.,:](?=\d)|\.(?=(?-i:[a-z]))){_LETTER}+)*
    | \.{{2,}} | -{{2,}} | `` | '' | [:;]-?[()](?!\S)
    | \X""",
    regex.VERBOSE | regex.IGNORECASE | regex.V1,
)
_ENDS_IN_CLITIC = regex.compile(rf"(?<=\w){_CLITIC}$", regex.IGNORECASE)
_NO_APOSTROPHE = regex.compile(r"[^'’]+")
_IS_CLITIC = regex.compile(_CLITIC, regex.IGNORECASE)
_IS_LINK = regex.compile(rf"{_LINK}|[@#]\w.*|\w+(?:\.\w{{2,}})+(?:/.*)?", regex.I | regex.V1)
_NUMBER = regex.compile(r"\d+(?:[.,:]\d+)*")
_UNSPACED_CHARACTER = regex.compile(rf"[{_UNSPACED}\u3000-\u303f\uff00-\uff65]")
_DETACHED = regex.compile(rf"\w (?:[.,!?]+|{_CLITIC})(?!\S)")
_ATTACHED = regex.compile(r"\w[.,!?](?!\S)")
_NUMBER_TOKENS = ("_num_", "num_num")
# "don't" is one word (joined), "do n't" (clitic) or "don t" (dropped).
Apostrophes = Literal["joined", "clitic", "dropped"]


class Word(NamedTuple):
    text: str  # in the corpus's form
    start: int  # offsets in the raw text, in characters
    end: int


class TextForm(NamedTuple):
    """How a corpus is written. The defaults are those of raw text."""

    lowercase: bool = False
    tokenised: bool = False
    apostrophes: Apostrophes = "joined"
    number_token: str = ""  # what stands for every number, if anything does
    unspaced: bool = False  # mostly in a script with no spaces between words

    def split(self, text: str) -> list[Word]:
        """Words, marks and, in scripts without spaces, characters."""
        words, position = [], 0
        for chunk in text.split():
            position = text.index(chunk, position)
            words += [
                Word(word, position + start, position + end)
                for word, start, end in _split_chunk(self, chunk)
            ]
            position += len(chunk)
        return words

    def words(self, text: str) -> list[str]:
        return [word.text for chunk in text.split() for word in _split_chunk(self, chunk)]

    def normalise(self, text: str) -> str:
        return " ".join(self.words(text))


@functools.lru_cache(maxsize=1 << 17)
def _split_chunk(form: TextForm, chunk: str) -> tuple[Word, ...]:
    spans: list[tuple[int, int]] = []
    for match in _WORD.finditer(chunk):
        start, end = match.span()
        if form.apostrophes == "clitic" and (clitic := _ENDS_IN_CLITIC.search(match.group())):
            spans += [(start, start + clitic.start()), (start + clitic.start(), end)]
        elif form.apostrophes == "dropped":
            spans += [part.span() for part in _NO_APOSTROPHE.finditer(chunk, start, end)]
        else:
            spans.append((start, end))
    return tuple(Word(_spell(form, chunk[start:end]), start, end) for start, end in spans)


def _spell(form: TextForm, raw: str) -> str:
    if form.number_token and _NUMBER.fullmatch(raw):
        return form.number_token
    word = unicodedata.normalize("NFC", raw).replace("’", "'")
    return word.lower() if form.lowercase else word


def detect_form(lines: Sequence[str]) -> TextForm:
    """The form that a sample of a corpus is written in."""
    text = "\n".join(lines)
    lowercase = sum(line != line.lower() for line in lines) <= 0.01 * len(lines)
    tokenised = len(_DETACHED.findall(text)) > 4 * len(_ATTACHED.findall(text))
    chunks = text.split()
    apostrophes: Apostrophes = "joined"
    if tokenised:
        counts: dict[Apostrophes, int] = {
            "joined": len(regex.findall(r"\w\wn['’]t\b|\w['’]s\b", text)),
            "clitic": sum(map(is_clitic, chunks)),
            "dropped": len(regex.findall(r"n t\b|\bit s\b", text)),
        }
        apostrophes = max(counts, key=counts.__getitem__)
    return TextForm(
        lowercase=lowercase,
        tokenised=tokenised,
        apostrophes=apostrophes,
        number_token=next((token for token in _NUMBER_TOKENS if token in chunks), ""),
        unspaced=len(_UNSPACED_CHARACTER.findall(text)) > len(chunks),
    )


def is_clitic(word: str) -> bool:
    return bool(_IS_CLITIC.fullmatch(word))


def is_link(word: str) -> bool:
    """A web or mail address, a handle or a hashtag."""
    return bool(_IS_LINK.fullmatch(word))


def is_symbol(text: str, word: Word) -> bool:
    """An emoji, or a sign such as $ or ©, unless it stands for a letter as in "ca$h"."""
    around = text[max(0, word.start - 1) : word.start], text[word.end : word.end + 1]
    return unicodedata.category(text[word.start])[0] == "S" and not all(map(str.isalpha, around))


def is_unspaced(word: str) -> bool:
    return bool(_UNSPACED_CHARACTER.match(word))


def looks_tokenised(text: str) -> bool:
    """Whether one sentence has spaces before its marks, as the benchmarks do."""
    return len(_DETACHED.findall(text)) > len(_ATTACHED.findall(text))
