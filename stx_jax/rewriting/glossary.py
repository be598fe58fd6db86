"""A glossary is applied before the method sees a text, and what it wrote is then protected."""

import itertools
from collections.abc import Iterable, Mapping, Sequence

from etils import epath

from stx_jax.errors import UsageError
from stx_jax.formats.glossaries import read_glossary
from stx_jax.text.edits import Edit, Span, touches
from stx_jax.text.protection import occurrences

Glossary = Mapping[str, str]  # a phrase, and what it must become


def as_glossary(given: Glossary | epath.PathLike | None) -> Glossary:
    if given is None or isinstance(given, Mapping):
        if not all(isinstance(part, str) for entry in (given or {}).items() for part in entry):
            raise UsageError("A glossary maps each phrase to what it must become, both as text.")
        return given or {}
    return read_glossary(given)


def glossary_edits(text: str, glossary: Glossary, protected: Sequence[Span]) -> list[Edit]:
    """Of phrases that overlap, the longest wins. One that is already right replaces itself."""
    edits: list[Edit] = []
    present = [phrase for phrase in glossary if occurrences(text, [phrase])]
    for phrase in sorted([*present, *map(glossary.__getitem__, present)], key=len, reverse=True):
        for start, end in occurrences(text, [phrase]):
            if not touches(start, end, [*protected, *((e.start, e.end) for e in edits)]):
                wanted = glossary.get(phrase, text[start:end])
                if text[start].isupper() and not phrase[0].isupper() and wanted.islower():
                    wanted = wanted[0].upper() + wanted[1:]
                edits.append(Edit(start, end + (not wanted and text[end : end + 1] == " "), wanted))
    return sorted(edits, key=lambda edit: edit.start)


def spans_after(edits: Sequence[Edit], spans: Iterable[Span]) -> list[Span]:
    """Where `spans` and the edits' own text lie once the edits are made."""
    moved = [tuple(at + _growth(e for e in edits if e.end <= at) for at in span) for span in spans]
    return [(start, end) for start, end in moved] + _written(edits)


def merged(source: str, first: Sequence[Edit], then: Iterable[Edit]) -> tuple[Edit, ...]:
    """As edits of the source, `first` and the edits that were made around them afterwards."""
    written = list(zip(first, _written(first), strict=True))
    back = [e.shifted(-_growth(f for f, (_, end) in written if end <= e.start)) for e in then]
    real = [edit for edit in first if source[edit.start : edit.end] != edit.replacement]
    return tuple(sorted([*real, *back], key=lambda edit: (edit.start, edit.end)))


def _growth(edits: Iterable[Edit]) -> int:
    return sum(len(edit.replacement) - (edit.end - edit.start) for edit in edits)


def _written(edits: Sequence[Edit]) -> list[Span]:
    shifts = itertools.accumulate((_growth([edit]) for edit in edits), initial=0)
    return [
        (edit.start + shift, edit.start + shift + len(edit.replacement))
        for edit, shift in zip(edits, shifts, strict=False)
    ]
