"""Parts a text into its prose and its structure: list markers, greetings and sign-offs."""

import itertools
from collections.abc import Iterator

import regex

from stx_jax.text import english, icu
from stx_jax.text.edits import Span
from stx_jax.text.sentences import sentence_spans

_NUMBER = r"(?:\d{1,3}(?:\.\d{1,3})*|[A-Za-z]|[ivx]{2,4}|[IVX]{2,4})"
_MARKER = rf"""(?:{_NUMBER}[.)] | \({_NUMBER}\) | \[(?:[ xX]|\d{{1,3}})\] | \d{{1,3}}(?:\.\d{{1,3}})+(?=\ \p{{Lu}})
    | \#{{1,6}}(?=\ \p{{Lu}}) | >+ | [-+*–—]{{1,2}} | (?i:p\.?s\.?:?|re:|fwd?:|(?:step|item)\ \d{{1,3}}[:.]))\ +
    | [•◦▪▫‣⁃●○■□☐☑✓✔➤→·]\ *"""  # noqa: E501
_NAME = r"(?:\p{Lu}[\p{L}\p{M}'’\-]*\.?|\{+[^{}\n]{1,40}\}+|@\w+)"
_NAMES = rf"{_NAME}(?:\ (?:(?:{english.BETWEEN_NAMES})\ )?{_NAME}){{0,4}}"
_PLEASANTRY, _COPULA, _GREETING, _ADDRESSEE, _SIGN_OFF = (
    f"(?i:{pattern})".replace(" ", r"\ ")
    for pattern in (
        english.PLEASANTRY,
        english.COPULA,
        english.GREETING,
        english.ADDRESSEE,
        english.SIGN_OFF,
    )
)
_STRUCTURE = regex.compile(
    rf"""^\ *(?:{_MARKER})+
    | (?<=[.!?:]\ )(?:\(?(?:\d{{1,2}}|[A-Za-z]|[ivx]{{2,4}})\)\ |
      \d{{1,2}}\.\ (?=\p{{L}}) | [•◦▪‣●]\ *)
    # Those whom a post is sent to.
    | ^\ *(?:\.?@\w{{1,30}}[,:]?\ +)+(?!(?:and|{_COPULA}|has)\b)
    # A greeting on a line of its own, or one with a name before the first sentence.
    | ^\ *{_GREETING}(?:,?\ [\p{{L}}.'’\-]+){{0,2}}\ *[,:]\ *\r?$
    | ^\ *{_GREETING}(?:,?\ (?:{_NAMES}|{_ADDRESSEE}))?[!.,:]*\ *\r?$
    | ^\ *{_GREETING},?\ (?:{_NAMES}|{_ADDRESSEE})\ ?[,:!.\-–—]+(?!\S)
    | ^\ *{_GREETING}\ (?!(?:{english.NO_ADDRESSEE})\b)\p{{Ll}}+,(?!\S)
    | (?:^\ *|(?<=[.!?,]\ )){_PLEASANTRY}[.!]
    # Any few words that end a line with a comma and a name, and that make no statement.
    | (?:^\ *|(?<=[.!?]\ ))(?:(?!{_COPULA}\b)[\p{{L}}'’]+\ ?){{1,4}}+,\ {_NAMES}(?<!\.)\ *\r?$
    # A sign-off, with the name and the short lines under it.
    | (?:^\ *|(?<=[.!?]\ )){_SIGN_OFF}
      (?:,\ *\r?$ | (?:[,.!]|(?<=\w\w\w\w\w))\ +{_NAMES}\ *\r?$
      | ,\ \p{{Ll}}+\ *\Z | [.!]?\ *\r?(?=\n+\ *{_NAMES}\ *\r?$))
      (?:\s*\n[^\n]{{0,60}}(?<![.!?]\s*)$)*
    | (?<=[.!?]\ )[-–—~]\ ?{_NAMES}\ *\r?$
    | (?<=\n)\ *{_NAMES}\s*\Z""",
    regex.VERBOSE | regex.MULTILINE | regex.V1,
)
_WORD = regex.compile(r"\p{L}+")
_FRAGMENT_WORDS, _SCRAP_WORDS = 5, 2


def prose_sentences(text: str) -> list[Span]:
    """Each sentence, less the structure before and after it."""
    return [
        (first + start, first + end)
        for first, last in _prose(text)
        for start, end in sentence_spans(text[first:last])
    ]


def _prose(text: str) -> Iterator[Span]:
    for first, last in icu.prose_spans(text):
        edges = (first + at for m in _STRUCTURE.finditer(text[first:last]) for at in m.span())
        yield from itertools.islice(itertools.pairwise([first, *edges, last]), None, None, 2)


def is_fragment(text: str) -> bool:
    """A heading, a label or a lone word: a few words that make no clause."""
    words = _WORD.findall(text)
    is_short = len(words) <= _FRAGMENT_WORDS and not text.rstrip().endswith((".", "!", "?"))
    return (is_short or len(words) == 1) and english.CLAUSE_WORDS.isdisjoint(map(str.lower, words))


def with_scraps_joined(text: str, sentences: list[Span]) -> list[Span]:
    """A word or two, such as "No." or "Lol", goes with the sentence beside it."""
    joined: list[Span] = []
    for start, end in sentences:
        if joined and text[joined[-1][1] : start] == " ":
            sizes = (len(text[a:b].split()) for a, b in (joined[-1], (start, end)))
            if min(sizes) <= _SCRAP_WORDS:
                start = joined.pop()[0]
        joined.append((start, end))
    return joined
