"""Reads pairs, sentences that say the same thing in two styles, and joins them to a corpus."""

import collections
import dataclasses
import logging
from collections.abc import Iterable, Mapping, Sequence

from etils import epath

from stx_jax.corpora.cleaning import Skipped, check_length, flaw, tidy
from stx_jax.corpora.corpus import Corpus, Lines
from stx_jax.corpora.splits import HELD_OUT_COPY, sentence_key
from stx_jax.errors import UsageError
from stx_jax.formats.delimited import too_many_cells
from stx_jax.formats.rows import cell_text
from stx_jax.formats.spreadsheets import without_guard
from stx_jax.formats.tables import open_table
from stx_jax.text.style_names import check_style_names, fold

_log = logging.getLogger(__name__)
_LONGEST_NAME = 4  # words; a longer header is the first pair of a table that has none


def read_pairs(
    path: epath.PathLike, encoding: str, skipped: Skipped, styles: Sequence[str] = ()
) -> dict[str, list[str]]:
    """A table's two columns by their styles. Given `styles`, other columns may stand beside."""
    table = open_table(path, None, encoding)
    columns = _columns(table.header, styles, table.name)
    lines: dict[str, list[str]] = {style: [] for style in columns}
    for row in table.rows:
        if row.ragged:
            raise UsageError(too_many_cells(table.name, row))
        if isinstance(row.cells, Mapping):
            cells = [row.cells.get(table.header[column]) for column in columns.values()]
        else:
            cells = ["".join(row.cells[column : column + 1]) for column in columns.values()]
        if any(isinstance(cell, list | dict) for cell in cells):
            raise UsageError(f"{table.name}, line {row.line}: a pair must be two strings.")
        for cell in cells:
            check_length(cell_text(cell), table.name, row.line)
        pair = [tidy(without_guard(cell_text(cell))) for cell in cells]
        if any(pair) and not all(pair):
            skipped["pair with an empty side"] += 1
        elif list(map(fold, pair)) == list(map(fold, columns)):
            skipped["repeated header"] += 1
        elif reason := next(filter(None, map(flaw, pair)), None):
            skipped[reason] += 1
        else:
            for style, line in zip(columns, pair, strict=True):
                lines[style].append(line)
    check_pairs(lines, table.name)
    return lines


def _columns(header: Sequence[str], styles: Sequence[str], name: str) -> dict[str, int]:
    known = {fold(style): style for style in styles}
    named = [(column, cell.strip()) for column, cell in enumerate(header) if cell.strip()]
    chosen = [(column, known[fold(cell)]) for column, cell in named if fold(cell) in known]
    chosen = chosen if styles else named
    is_text = any(len(c.split()) > _LONGEST_NAME or c[-1] in ".!?" for _, c in chosen)
    if len(chosen) != 2 or is_text:
        listed = ", ".join(repr(cell[:40]) for _, cell in named[:6])
        wanted = f"two of the styles {', '.join(styles)}" if styles else "the two styles"
        raise UsageError(
            f"{name} has the headers {listed}.\n"
            f"A table of pairs needs two columns, with a header row that names {wanted}."
        )
    check_style_names([style for _, style in chosen])
    return {style: column for column, style in chosen}


def check_pairs(lines: Lines, name: str) -> None:
    rows = list(zip(*lines.values(), strict=True))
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
    held = {
        sentence_key(line)
        for split in (corpus.dev, corpus.test)
        for own in split.values()
        for line in own
    }
    rows = list(zip(lines[first], lines[second], strict=True))
    kept = [row for row in rows if held.isdisjoint(map(sentence_key, row))]
    skipped[HELD_OUT_COPY] += len(rows) - len(kept)
    train = {style: list(own) for style, own in corpus.train.items()}
    pairs = list(corpus.pairs.get((first, second), ()))
    for one, other in kept:
        pairs.append((len(train[first]), len(train[second])))
        train[first].append(one)
        train[second].append(other)
    return dataclasses.replace(corpus, train=train, pairs={**corpus.pairs, (first, second): pairs})


def with_found_pairs(corpus: Corpus, aligned: Lines) -> Corpus:
    """Notes where the rows of `aligned` now stand among the training lines."""
    places = [list(_places(corpus.train[style], aligned[style])) for style in corpus.styles]
    pairs = {
        (corpus.styles[a], corpus.styles[b]): [
            row for row in zip(places[a], places[b], strict=True) if min(row) >= 0
        ]
        for b in range(len(places))
        for a in range(b)
    }
    return dataclasses.replace(corpus, pairs=pairs)


def _places(lines: Sequence[str], sought: Iterable[str]) -> Iterable[int]:
    """-1 for a line that is gone. Equal lines take their places in turn."""
    free = collections.defaultdict(list)
    for place in reversed(range(len(lines))):
        free[lines[place]].append(place)
    return (free[line].pop() if free[line] else -1 for line in sought)
