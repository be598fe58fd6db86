"""Reads pairs, sentences that say the same thing in two styles, and joins them to a corpus."""

import collections
import dataclasses
import itertools
import logging
from collections.abc import Iterable, Sequence

from etils import epath

from stx_jax.corpora.cleaning import (
    MAX_SENTENCE_CHARACTERS,
    MAX_WORDS,
    Skipped,
    flaw,
    tidy,
    within_limit,
)
from stx_jax.corpora.corpus import Corpus, Lines
from stx_jax.corpora.pairing import aligned_sentences
from stx_jax.corpora.splits import HELD_OUT_COPY, sentence_key
from stx_jax.errors import UsageError
from stx_jax.formats.tables import open_table
from stx_jax.text.style_names import check_style_names, fold
from stx_jax.text.words import TextForm, detect_form

_log = logging.getLogger(__name__)
_LONGEST_NAME = 4  # words; a longer header is the first pair of a table that has none
_LONG_ROWS_NAMED = 100


def read_pairs(
    path: epath.PathLike,
    encoding: str,
    skipped: Skipped,
    styles: Sequence[str] = (),
    form: TextForm | None = None,
) -> dict[str, list[str]]:
    """A table's two columns by their styles. Given `styles`, other columns may stand beside."""
    table = open_table(path, None, encoding)
    styles = _styles(table.header, styles, table.name)
    names, rows = list(map(fold, styles)), []
    for row, cells in table.records():
        texts = (table.text(row, name, cells.get(name)) for name in names)
        pair = [tidy(within_limit(text, table.name, row.line)) for text in texts]
        if not all(pair) and any(tidy(str(cell or "")) for cell in cells.values()):
            skipped["pair with an empty side"] += 1
        elif list(map(fold, pair)) == names:
            skipped["repeated header"] += 1
        else:
            rows.append((row.line, pair))
    return usable_pairs(rows, styles, table.name, skipped, form)


def usable_pairs(
    rows: Sequence[tuple[int, Sequence[str]]],
    styles: Sequence[str],
    name: str,
    skipped: Skipped,
    form: TextForm | None = None,
) -> dict[str, list[str]]:
    """Numbered rows as each style's lines. One that is too long gives its sentences instead."""
    sample = [text for _, row in rows[:: len(rows) // 2000 + 1] for text in row]
    words = (form or detect_form(sample)).words

    def fits(row: Sequence[str]) -> bool:
        return all(len(t) <= MAX_SENTENCE_CHARACTERS and len(words(t)) <= MAX_WORDS for t in row)

    kept, too_long = [], []
    for number, row in rows:
        for part in [row] if fits(row) else aligned_sentences(row) or [row]:
            if not fits(part):
                skipped["pair that is too long"] += 1
                too_long.append(str(number))
            elif reason := next(filter(None, map(flaw, part)), None):
                skipped[reason] += 1
            else:
                kept.append(part)
    if too_long:
        _log.warning(
            "%s, line %s: skipped a pair of over %d words and marks, or %s characters, that does "
            "not part into shorter sentences which align. Give each sentence its own row.",
            name,
            ", line ".join(too_long[:_LONG_ROWS_NAMED]),
            MAX_WORDS,
            f"{MAX_SENTENCE_CHARACTERS:,}",
        )
    if len(styles) > 1:
        _check_pairs(kept, name)
    return {style: [row[at] for row in kept] for at, style in enumerate(styles)}


def _styles(header: Sequence[str], styles: Sequence[str], name: str) -> list[str]:
    known = {fold(style): style for style in styles}
    named = [cell.strip() for cell in header if cell.strip()]
    chosen = [known[fold(cell)] for cell in named if fold(cell) in known] if styles else named
    is_text = any(len(cell.split()) > _LONGEST_NAME or cell[-1] in ".!?" for cell in chosen)
    if len(chosen) != 2 or is_text:
        listed = ", ".join(repr(cell[:40]) for cell in named[:6])
        wanted = f"two of the styles {', '.join(styles)}" if styles else "the two styles"
        raise UsageError(
            f"{name} has the headers {listed}.\n"
            f"A table of pairs needs two columns, with a header row that names {wanted}."
        )
    check_style_names(chosen)
    return chosen


def _check_pairs(rows: Sequence[Sequence[str]], name: str) -> None:
    same = sum(len(set(row)) == 1 for row in rows)
    if not rows:
        raise UsageError(f"There is no pair in {name} with a sentence on each side.")
    if same == len(rows):
        raise UsageError(
            f"Every pair in {name} has the same text on both sides, so there is nothing to learn. "
            "Put a sentence on one side and its rewrite on the other."
        )
    if same:
        _log.warning(
            "%s of the %s pairs have the same text on both sides. They teach the model to leave "
            "such sentences alone.",
            f"{same:,}",
            f"{len(rows):,}",
        )


def with_added_pairs(corpus: Corpus, lines: Lines, skipped: Skipped) -> Corpus:
    """At the end of the training lines, but for those that would leak a held-out sentence."""
    first, second = sorted(lines)
    held = set(map(sentence_key, itertools.chain(*corpus.dev.values(), *corpus.test.values())))
    rows = list(zip(lines[first], lines[second], strict=True))
    kept = [row for row in rows if held.isdisjoint(map(sentence_key, row))]
    skipped[HELD_OUT_COPY] += len(rows) - len(kept)
    train = {style: list(corpus.train[style]) for style in corpus.train}
    pairs = list(corpus.pairs.get((first, second), ()))
    for one, other in kept:
        pairs.append((len(train[first]), len(train[second])))
        train[first].append(one)
        train[second].append(other)
    return dataclasses.replace(corpus, train=train, pairs={**corpus.pairs, (first, second): pairs})


def with_found_pairs(corpus: Corpus, aligned: Lines) -> Corpus:
    """Notes where the rows of `aligned` now stand among the training lines."""
    places = {style: list(_places(corpus.train[style], aligned[style])) for style in corpus.styles}
    pairs = {
        (a, b): [row for row in zip(places[a], places[b], strict=True) if min(row) >= 0]
        for at, b in enumerate(corpus.styles)
        for a in corpus.styles[:at]
    }
    return dataclasses.replace(corpus, pairs=pairs)


def _places(lines: Sequence[str], sought: Iterable[str]) -> Iterable[int]:
    """-1 for a line that is gone. Equal lines take their places in turn."""
    free = collections.defaultdict(list)
    for place in reversed(range(len(lines))):
        free[lines[place]].append(place)
    return (free[line].pop() if free[line] else -1 for line in sought)
