"""Finds the prose of an ICU message, as in `{n, plural, one {# guest} other {# guests}}`."""

from collections.abc import Iterator

import regex

from stx_jax.text.edits import Span

_OPENING = regex.compile(r"\{\s*[^\s{},]+\s*,\s*(?:plural|selectordinal|select)\s*,[^{}]*\{")
_SYNTAX = regex.compile(
    rf"""(?P<opening>{_OPENING.pattern})
    | (?P<next>\}}\s*[^\s{{}}]+\s*\{{) | (?P<closing>\}}(?:\s*\}})?)
    | (?P<argument>\{{(?:[^{{}}]|\{{[^{{}}]*\}})*+\}} | '[{{}}\#](?:[^']|'')*+' | \#)
    | ''""",
    regex.VERBOSE,
)


def is_message(text: str) -> bool:
    """Whether it has a plural or a select. Other messages are prose with placeholders."""
    return bool(_OPENING.search(text))


def prose_spans(text: str) -> list[Span]:
    """Each branch, and the text around the branches. Any other text is one span."""
    edges = [0, *(at for m in _syntax(text) if m.lastgroup != "argument" for at in m.span())]
    spans = zip(edges[::2], [*edges[1::2], len(text)], strict=True)
    return [(start, end) for start, end in spans if text[start:end].strip()]


def syntax_spans(text: str) -> list[Span]:
    """What must stay: all between the branches and, in them, `#`, arguments and quoted braces."""
    return [match.span() for match in _syntax(text)]


def _syntax(text: str) -> Iterator["regex.Match[str]"]:
    if is_message(text):
        yield from (match for match in _SYNTAX.finditer(text) if match.lastgroup)
