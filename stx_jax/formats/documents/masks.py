"""Hides code from the parsers of markup, under masks of its own length, so that offsets hold."""

import dataclasses
from collections.abc import Callable

import regex

from stx_jax.formats.documents.passages import STATEMENT, VALUE, Passage

# From what a pattern found, the text that stands in for the source from the start of it on.
Masker = Callable[["regex.Match[str]"], str]

RAW_ELEMENTS = ("iframe", "noembed", "noframes", "script", "style", "textarea", "title", "xmp")
_MAX_VALUE_CHARACTERS = 200
_FRONT_MATTER = regex.compile(
    r"\ufeff?(?:(---|\+\+\+)[ \t]*(?=[\r\n]+\S).*?[\r\n](?:\1|\.\.\.)[ \t]*(?:\r\n?|\n|\Z))?",
    regex.S,
)
# No search goes past another opening, so that time stays linear when nothing closes.
_RAW_TEXT = rf"""(?<=<!--)(?!-?>)(?:(?!<!--).)+?(?=--!?>)
    | (?<=<(?P<raw>(?i:pre|{"|".join(RAW_ELEMENTS)}))(?:[\s/][^<>]{{0,500}})?>)
      (?:(?!</?(?i:(?P=raw))\b).)++(?=</)"""
_MARKDOWN_CODE = r"""\\.
    | ^[ \t>]*+(?:(?:[-*+]|\d++[.)])[ \t]++)?(?P<fence>`{3,}+(?=[^`\n]*+$)|~{3,}+)
      .*?(?:^[ \t>]*+(?P=fence)[`~]*+[ \t\r]*+$|\Z)
    | (?P<ticks>`++|\$\$)(?:(?:(?!\n[ \t\r]*\n).){1,2000}?(?<!`)(?P=ticks)(?!`))?
    | \$(?![\s{\d])[^$\n`]{1,300}+(?<!\s)\$(?![\d{])"""


def masked(source: str, pattern: str, masker: Masker, is_markdown: bool) -> str:
    """In Markdown, what is in code or maths is only an example, and is passed over."""
    example = f"(?P<example>{_MARKDOWN_CODE}) | " * is_markdown
    search = regex.compile(example + pattern, regex.VERBOSE | regex.S | regex.M).search
    pieces, at = [], 0
    while found := search(source, at):
        text = found[0] if found.lastgroup == "example" else masker(found)
        pieces += [source[at : found.start()], text]
        at = found.start() + len(text)
    return "".join([*pieces, source[at:]])


def mask_of(code: str, is_statement: bool) -> str:
    """A value is read as a word of its sentence, unless it is too long to be one."""
    return (STATEMENT if is_statement or len(code) > _MAX_VALUE_CHARACTERS else VALUE) * len(code)


def mask_raw_text(source: str, is_markdown: bool) -> str:
    """Front matter, and what comments and scripts hold, which a blank line does not end."""
    body = _FRONT_MATTER.match(source).end()  # type: ignore[union-attr]
    text = "\n" * body + source[body:]
    return masked(text, _RAW_TEXT, lambda found: mask_of(found[0], True), is_markdown)


def unmasked(passages: list[Passage], source: str) -> list[Passage]:
    """With the code of `source` in the place of each mask."""

    def restored(passage: Passage) -> Passage:
        pieces, gaps = [], []
        for segment in passage.segments:
            text = passage.text[segment.start : segment.end]
            if text.startswith(STATEMENT):
                gaps.append((segment.start, segment.end))
            if text.startswith((STATEMENT, VALUE)):
                text = regex.sub(r"\s", " ", source[segment.places[0] : segment.places[-1]])
            pieces.append(text)
        return dataclasses.replace(passage, text="".join(pieces), gaps=gaps)

    return list(map(restored, passages))
