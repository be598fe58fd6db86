"""Finds the sentences of a text that are outside a style, and rewrites only those."""

import bisect
import dataclasses
import numbers
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stx_jax.errors import UsageError, option
from stx_jax.formats.documents.lines import read_plain
from stx_jax.formats.documents.markups import parts_of
from stx_jax.formats.documents.parts import Part
from stx_jax.formats.readers import BOM
from stx_jax.rewriting.documents import Excerpt, excerpts_of
from stx_jax.rewriting.options import Options
from stx_jax.rewriting.planning import MAX_CHARACTERS
from stx_jax.rewriting.results import Result
from stx_jax.rewriting.rewriter import Rewriter
from stx_jax.text.edits import Edit, Span, touches
from stx_jax.text.structure import is_fragment, prose_sentences
from stx_jax.text.views import as_read, reading_view

THRESHOLD = 0.1  # the probability of the style under which a sentence is a finding
_CHUNK = 512
_WORD = re.compile(r"[^\W\d_]+")


@dataclasses.dataclass(frozen=True)
class Finding:
    """Lines and columns count from 1, and offsets from 0. An end is past the last character."""

    line: int
    column: int
    end_line: int
    end_column: int
    start: int
    end: int
    sentence: str  # as a reader sees it, with no markup
    probability: float  # of the style
    suggestion: str | None = None
    confidence: float | None = None  # the critic's, in the suggestion
    flags: tuple[str, ...] = ()


class Checked(NamedTuple):
    span: Span  # in the document
    text: str
    protected: tuple[Span, ...]


def lint(
    rewriter: Rewriter, text: str, style: str, markup: str | None, threshold: float
) -> list[Finding]:
    if not (isinstance(threshold, numbers.Real) and 0 <= threshold <= 1):
        raise UsageError(f"{option('threshold')} must be from 0 to 1, not {threshold!r}.")
    scorer, target = rewriter.scorer, rewriter.styles.index(style)
    sentences = checked_sentences(text, markup)
    sentences = [each for each in sentences if not rewriter.guards.is_foreign(each.text)]
    starts = [int(text.startswith(BOM)), *(match.end() for match in re.finditer("\n", text))]
    findings = []
    for first in range(0, len(sentences), _CHUNK):
        chunk = sentences[first : first + _CHUNK]
        read = [as_read(each.text[:MAX_CHARACTERS]) for each in chunk]
        chances = scorer.probabilities(read)[:, target].tolist()
        if found := [(each, p) for each, p in zip(chunk, chances, strict=True) if p < threshold]:
            texts, protected = zip(*((each.text, each.protected) for each, _ in found), strict=True)
            results = rewriter.rewrite(texts, Options(style), protected)
            for (each, chance), result in zip(found, results, strict=True):
                findings.append(_finding(each, chance, result, starts))
    return findings


def checked_sentences(text: str, markup: str | None) -> list[Checked]:
    """The sentences of a text's prose, less headings and fragments. Plain text is read by line."""
    parts = [Part(text, read_plain)] if markup in (None, "none") else parts_of(text, str(markup))
    return [
        sentence
        for part in parts
        for excerpt in excerpts_of(part.passages)
        if not part.passages[excerpt.passage].is_heading
        for sentence in _sentences(part, excerpt)
    ]


def _sentences(part: Part, excerpt: Excerpt) -> Iterator[Checked]:
    view = reading_view(excerpt.text)
    for first, last in prose_sentences(view.text):
        whole = view.source_edit(Edit(first, last, ""))
        start, end = whole.start, whole.end
        text = excerpt.text[start:end]
        inside = [(a, b) for a, b in excerpt.protected if a < end and start < b]
        protected = tuple((max(a, start) - start, min(b, end) - start) for a, b in inside)
        has_prose = any(not touches(*word.span(), protected) for word in _WORD.finditer(text))
        if has_prose and not is_fragment(view.text[first:last]):
            span = part.span(excerpt.passage, excerpt.start + start, excerpt.start + end)
            yield Checked(span, text, protected)


def _finding(sentence: Checked, chance: float, result: Result, starts: Sequence[int]) -> Finding:
    start, end = sentence.span
    places = *_place(start, starts), *_place(end, starts), start, end
    if result.status != "ok":
        return Finding(*places, sentence.text, chance)
    best = result.rewrites[0]
    return Finding(*places, sentence.text, chance, best.text, best.confidence, best.flags)


def _place(offset: int, line_starts: Sequence[int]) -> tuple[int, int]:
    line = max(bisect.bisect_right(line_starts, offset), 1)
    return line, max(offset - line_starts[line - 1], 0) + 1
