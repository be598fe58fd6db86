"""Spans that are no prose, found by their shape alone."""

import functools
from collections.abc import Iterable

import regex

from stx_jax.text import english, icu
from stx_jax.text.edits import LETTER, Span
from stx_jax.text.views import as_read
from stx_jax.text.words import TextForm, is_link

_PLACEHOLDER = regex.compile(
    r"""[$#%]?\{+[^{}\n]{0,200}\}+ | \[+[\w .:/\-]{1,40}\]+ | <+/?[A-Za-z%][^<>\n]{0,200}>+
    | %(?:\(\w+\)|\d+\$)[\-+#\d.]*[a-z] | (?<!\d)%[\d.]*[sdif]\b | %\w{1,80}% | \*\|\w+\|\*
    | (?<![\w$])\$[A-Za-z_]\w* | (?<!\w):[a-z_+\-]{2,40}(?::|\b) | &\#?\w{1,10};
    | (?<!`)`[^`\n]{1,200}`(?!`) | (?<!\S)(?:--[a-z]|~?/\w|[A-Z]:\\)[\w\-/\\.=]*(?<!\.)""",
    regex.VERBOSE,
)
_QUOTATION = regex.compile(
    rf"""\"[^"]*" | “[^“”]*” | „[^„“”]*[“”] | «[^«»]*» | 「[^「」]*」
    | (?<!\S)['‘](?=\w)(?!(?:{english.CLITIC}|{english.ELISION})\b)[^‘]{{1,300}}?['’](?!\w)""",
    regex.VERBOSE,
)
_NO_LINK = regex.compile(
    r"\d+\.\d+|\p{L}+\.\L<words>", words=[w for w in english.FUNCTION_WORDS if len(w) > 2]
)
QUOTATION_MARKS = '"“”„«»「」'


def placeholders(text: str) -> list[Span]:
    """Of templates and format strings; and tags, code, flags and paths."""
    found = (
        m.span() for prose in icu.prose_spans(text) for m in _PLACEHOLDER.finditer(text, *prose)
    )
    return sorted({*found, *icu.syntax_spans(text)})


def links(text: str) -> list[Span]:
    """Web and mail addresses, handles and hashtags. "7.30" and "late.can you come" have none."""
    words = (word for word in TextForm().split(text) if is_link(word.text))
    return [(word.start, word.end) for word in words if not _NO_LINK.fullmatch(word.text)]


def quotations(text: str) -> list[Span]:
    """What someone is quoted as saying. Of a mere word or a whole sentence, only the marks."""
    spans = [(at, at + 1) for at, mark in enumerate(text) if mark in QUOTATION_MARKS]
    for match in _QUOTATION.finditer(text):
        start, end = match.span()
        is_framed = any(map(str.isalpha, text[:start] + text[end:]))
        is_speech = is_framed and len(match.group().split()) > 2
        spans += [(start, end)] if is_speech else [(start, start + 1), (end - 1, end)]
    return spans


def occurrences(text: str, phrases: Iterable[str]) -> list[Span]:
    """As whole words, in any case and spacing."""
    phrases, folded = map(as_read, phrases), text.casefold().replace("’", "'")
    # A glossary may be long, and a substring is far quicker to look for than a pattern.
    likely = (
        p for p in phrases if p.strip() and p.casefold().replace("’", "'").split()[0] in folded
    )
    return [match.span() for phrase in likely for match in _pattern(phrase).finditer(text)]


@functools.lru_cache(4096)
def _pattern(phrase: str) -> "regex.Pattern[str]":
    body = r"\s+".join(regex.escape(word).replace("’", "'") for word in phrase.split())
    inside_a_word = f"(?<={LETTER}){LETTER}"
    whole = "(?!{0}){1}(?!{0})".format(inside_a_word, body.replace("'", "['’]"))
    return regex.compile(whole, regex.IGNORECASE | regex.V1)
