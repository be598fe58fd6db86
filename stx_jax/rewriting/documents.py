"""Rewrites the prose of whole documents, and leaves every other character as it is."""

import bisect
import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from stx_jax.checks.protocol import OFF_STYLE
from stx_jax.formats.documents.markups import parts_of
from stx_jax.formats.documents.parts import Part
from stx_jax.formats.documents.passages import Passage
from stx_jax.rewriting.document_sentences import Located, spliced
from stx_jax.rewriting.results import Result, Rewrite, Sentence, Status
from stx_jax.text.edits import Edit, Span, apply_edits
from stx_jax.text.sentences import sentence_spans

# Takes texts and the protected spans of each.
RewriteTexts = Callable[[Sequence[str], Sequence[Sequence[Span]]], list[Result]]

# A document's flags, for the prose in it that should have changed and did not.
LEFT = {
    "markup": "a rewrite did not fit its markup or charset",
    "too_long": "a sentence was too long",
    "withheld": "a rewrite was withheld",
}
_EXCERPT_CHARACTERS = 2000
_CHUNK = 512
# A document has the first of these that any of its passages has.
_STATUSES = ("missed_style", "ok", "withheld", "too_long", "already_in_style")


class Excerpt(NamedTuple):
    """A passage, or some sentences of a long one."""

    passage: int
    start: int
    text: str
    protected: tuple[Span, ...]


def rewrite_documents(texts: Sequence[str], markup: str, rewrite: RewriteTexts) -> list[Result]:
    """One result for each document. Its edits and sentences count characters of the document."""
    documents = [
        [(part, list(excerpts_of(part.passages))) for part in parts_of(text, markup)]
        for text in texts
    ]
    asked = list(
        dict.fromkeys(e[2:] for parts in documents for _, excerpts in parts for e in excerpts)
    )
    answers: dict[tuple, Result] = {}
    for start in range(0, len(asked), _CHUNK):
        chunk = asked[start : start + _CHUNK]
        answers.update(zip(chunk, rewrite(*map(list, zip(*chunk, strict=True))), strict=True))
    return [
        _document(text, [(part, {e: answers[e[2:]] for e in excerpts}) for part, excerpts in parts])
        for text, parts in zip(texts, documents, strict=True)
    ]


def excerpts_of(passages: Sequence[Passage]) -> Iterator[Excerpt]:
    for index, passage in enumerate(passages):
        if not passage.is_prose:
            continue
        text = passage.text
        pieces = [piece for stretch in passage.stretches for piece in _pieces(text, *stretch)]
        starts, ends = [start for start, _ in pieces], [end for _, end in pieces]
        inside: list[list[Span]] = [[] for _ in pieces]
        for first, last in passage.protected:
            for i in range(bisect.bisect_right(ends, first), bisect.bisect_left(starts, last)):
                inside[i].append((max(first - starts[i], 0), min(last, ends[i]) - starts[i]))
        for (start, end), spans in zip(pieces, inside, strict=True):
            yield Excerpt(index, start, text[start:end], tuple(spans))


def _pieces(text: str, first: int, last: int) -> Iterator[Span]:
    """A long stretch is cut between sentences."""
    cuts, is_long = [first], last - first > _EXCERPT_CHARACTERS
    for start, end in sentence_spans(text[first:last])[1:] if is_long else ():
        if first + end - cuts[-1] > _EXCERPT_CHARACTERS:
            cuts.append(first + start)
    return itertools.pairwise([*cuts, last])


_Answered = Sequence[tuple[Part, dict[Excerpt, Result]]]


def _document(text: str, parts: _Answered) -> Result:
    results = [result for _, answers in parts for result in answers.values()]
    if not results:
        return Result(text, (Rewrite(text, 0.0),), "unchanged" if text.strip() else "empty")
    rewrites: dict[str, Rewrite] = {}
    for rank in range(max(len(result.rewrites) for result in results)):
        rewrite = _rewrite(text, parts, rank)
        if rewrite.edits or not rank:
            rewrites.setdefault(rewrite.text, rewrite)
    best, found = next(iter(rewrites.values())), {result.status for result in results}
    if not best.edits:
        return Result(text, (best,), _first_of(found - {"ok", "missed_style"}))
    if set(LEFT.values()) & set(best.flags) or any(map(_was_left, results)):
        found.add("missed_style")
    return Result(text, tuple(rewrites.values()), _first_of(found))


def _was_left(result: Result) -> bool:
    """It needed a change, and none passed the checks."""
    best = result.rewrites[0]
    return result.status == "unchanged" and any(OFF_STYLE in s.flags for s in best.sentences)


def _first_of(found: set[Status]) -> Status:
    return next((s for s in _STATUSES if s in found), "unchanged")  # type: ignore[return-value]


def _rewrite(text: str, parts: _Answered, rank: int) -> Rewrite:
    edits: list[Edit] = []
    used: list[Rewrite] = []
    left: list[Rewrite] = []
    located: list[Located] = []
    scores, flags = [], list[str]()
    for part, answers in parts:
        chosen = {e: result.rewrites[rank % len(result.rewrites)] for e, result in answers.items()}
        wanted: dict[int, list[Edit]] = {}
        for excerpt, rewrite in chosen.items():
            for edit in rewrite.edits:
                wanted.setdefault(excerpt.passage, []).append(edit.shifted(excerpt.start))
        written, refused = part.write(wanted)
        edits += written
        for excerpt, rewrite in chosen.items():
            located += (_located(part, excerpt, s, refused) for s in rewrite.sentences)
        used += [r for excerpt, r in chosen.items() if r.edits and excerpt.passage not in refused]
        left += [result.rewrites[0] for result in answers.values() if _was_left(result)]
        scores += [rewrite.style_score for rewrite in chosen.values()]
        flags += part.flags if written else ()
        flags += [LEFT["markup"]] * bool(refused)
        flags += [LEFT[result.status] for result in answers.values() if result.status in LEFT]
    flags += [flag for rewrite in used for flag in rewrite.flags]
    flags += [flag for rewrite in left for flag in rewrite.flags]
    confidences = [r.confidence for r in used + left if r.confidence is not None]
    known = [score for score in scores if score is not None]
    changed = (rewrite.style_score for rewrite in used if rewrite.style_score is not None)
    return Rewrite(
        apply_edits(text, edits),
        min(changed, default=sum(known) / len(known) if known else None),
        tuple(edits),
        min(confidences, default=None),
        tuple(dict.fromkeys(flags)),
        spliced(text, located, edits),
    )


def _located(part: Part, excerpt: Excerpt, sentence: Sentence, refused: set[int]) -> Located:
    if excerpt.passage in refused and sentence.text != excerpt.text[sentence.start : sentence.end]:
        confidence = None if sentence.confidence is None else 0.0
        sentence = dataclasses.replace(sentence, confidence=confidence, flags=(LEFT["markup"],))
    place = excerpt.passage, excerpt.start + sentence.start, excerpt.start + sentence.end
    return Located(part.span(*place), part.span(*place, with_markup=True), sentence)
