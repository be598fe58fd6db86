"""Gathers a user's own files, table, folder or TFDS dataset into a corpus."""

import dataclasses
import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from etils import epath

from stx_jax.corpora import splits
from stx_jax.corpora.cleaning import (
    MAX_SENTENCE_CHARACTERS,
    Skipped,
    tidy,
    usable_sentences,
    within_limit,
)
from stx_jax.corpora.corpus import Corpus
from stx_jax.corpora.labels import Labels
from stx_jax.corpora.layouts import read_folder
from stx_jax.corpora.pairs import read_pairs, usable_pairs, with_added_pairs
from stx_jax.errors import UsageError, option
from stx_jax.formats.rows import too_many_cells
from stx_jax.formats.spreadsheets import without_guard
from stx_jax.formats.tables import open_table, prose_lines
from stx_jax.text.style_names import check_style_names, fold

_log = logging.getLogger(__name__)
_RAGGED = "more cells than the header"
_RAGGED_ROWS_NAMED = 10


@dataclasses.dataclass(frozen=True)
class Source:
    """Where the text is: one of `styles`, `table`, `data` and `tfds`, or `pairs`, or both."""

    styles: Mapping[str, epath.PathLike] | None = None  # one text file for each style
    table: epath.PathLike | None = None
    text_column: str | None = None
    style_column: str | None = None
    labels: Mapping[str, Sequence[str]] | None = None  # each style's values of the style column
    data: epath.PathLike | None = None  # a folder with its own splits
    tfds: str | None = None
    aligned: bool = False  # line i of each file in `styles` says the same thing
    encoding: str = "utf-8"
    pairs: epath.PathLike | None = None  # a table of two columns, whose headers name styles

    @property
    def has_styles(self) -> bool:
        """Whether it has text beside the pairs."""
        return any(_ways(self))


class Gathered(NamedTuple):
    corpus: Corpus
    skipped: Mapping[str, int]  # rows or sentences left out, by reason


def gather(source: Source, seed: int = 0) -> Gathered:
    """Reads and splits the text. `check_trainable` then says whether there is enough of it."""
    _check_options(source)
    skipped = Skipped()
    corpus = _split(source, seed, skipped)
    if source.pairs and source.has_styles:
        pairs = read_pairs(source.pairs, source.encoding, skipped, corpus.styles, corpus.form)
        corpus = with_added_pairs(corpus, pairs, skipped)
    return Gathered(corpus, dict(+skipped))


def _split(source: Source, seed: int, skipped: Skipped) -> Corpus:
    aligned, encoding = source.aligned, source.encoding
    if source.data:
        return read_folder(source.data, encoding, seed=seed, skipped=skipped, aligned=aligned)
    if source.styles:
        lines = (_aligned_files if aligned else style_files)(source.styles, encoding, skipped)
    elif source.pairs and not source.has_styles:
        lines, aligned = read_pairs(source.pairs, encoding, skipped), True
    else:
        lines = _labelled_rows(source, skipped)
    corpus = (splits.split_aligned if aligned else splits.split_styles)(lines, seed)
    skipped[splits.HELD_OUT_COPY] += splits.count_left_out(lines, corpus)
    return corpus


def _ways(source: Source) -> list[bool]:
    return list(map(bool, (source.styles, source.table, source.data, source.tfds)))


def _check_options(source: Source) -> None:
    styles, table, data, tfds, pairs = map(option, ("styles", "table", "data", "tfds", "pairs"))
    columns = f"{option('text_column')} and {option('style_column')}"
    if sum(_ways(source)) > 1 or not (source.has_styles or source.pairs):
        raise UsageError(
            f"Give the text in exactly one way: {styles} with a file for each style, {table}, "
            f"{data} or {tfds}. {pairs} may stand alone, or beside one of those."
        )
    if source.aligned and not (source.styles or source.data):
        raise UsageError(f"{option('aligned')} is for parallel files, given with {styles}.")
    if source.table or source.tfds:
        if not (source.text_column and source.style_column):
            raise UsageError(f"A table or dataset needs both {columns}.")
    elif source.text_column or source.style_column or source.labels:
        raise UsageError(f"{option('labels')}, {columns} need {table} or {tfds}.")
    check_style_names(source.styles or ())


def _lines(path: epath.PathLike, encoding: str) -> Iterator[str]:
    return (within_limit(line, path, n) for n, line in enumerate(prose_lines(path, encoding), 1))


def style_files(
    files: Mapping[str, epath.PathLike], encoding: str, skipped: Skipped
) -> dict[str, list[str]]:
    lines: dict[str, list[str]] = {}
    for style, stream in {style: _lines(path, encoding) for style, path in files.items()}.items():
        lines[style] = [sentence for line in stream for sentence in usable_sentences(line, skipped)]
        if not lines[style]:
            raise UsageError(
                f"{files[style]} is empty, or has no sentence of up to {MAX_SENTENCE_CHARACTERS:,} "
                "characters. Put a sentence or a paragraph on each line."
            )
    return lines


def _aligned_files(
    files: Mapping[str, epath.PathLike], encoding: str, skipped: Skipped
) -> dict[str, list[str]]:
    columns = [list(map(tidy, _lines(path, encoding))) for path in files.values()]
    counts = {str(path): len(lines) for path, lines in zip(files.values(), columns, strict=True)}
    if any(any(column[min(counts.values()) :]) for column in columns):
        raise splits.unaligned(counts)
    rows = list(enumerate(zip(*columns, strict=False), 1))
    return usable_pairs(rows, list(files), " and ".join(map(str, files.values())), skipped)


def _labelled_rows(source: Source, skipped: Skipped) -> dict[str, list[str]]:
    name, labels = str(source.table or source.tfds), Labels(source.labels)
    lines: dict[str, list[str]] = {}
    for number, text, label, alias in _rows(source, skipped):
        within_limit(text, name, number)
        if not label.strip():
            skipped["no label" if text.strip() else "blank"] += 1
        elif (style := labels.style(label, alias)) is None:
            skipped["label given to no style"] += 1
        elif sentences := usable_sentences(text, skipped):
            lines.setdefault(style, []).extend(sentences)
    labels.check_all_used(name)
    if not lines:
        raise UsageError(f"{name} has no row with both a sentence and a label. Check the columns.")
    return {style: [] for style in source.labels or ()} | lines


def _rows(source: Source, skipped: Skipped) -> Iterator[tuple[int, str, str, str]]:
    """Each row's number, text, label and other name for the label."""
    assert source.text_column and source.style_column
    if not source.table:
        from stx_jax.corpora.tfds_rows import labelled_rows

        yield from labelled_rows(str(source.tfds), source.text_column, source.style_column)
        return
    header = fold(source.text_column), fold(source.style_column)
    table = open_table(source.table, source.text_column, source.encoding, source.style_column)
    for row in table.rows:
        if row.ragged:
            skipped[_RAGGED] += 1
            if skipped[_RAGGED] <= _RAGGED_ROWS_NAMED:
                _log.warning("%s It is skipped.", too_many_cells(str(source.table), row))
        elif fold(row.style) == header[1] and fold(row.text) == header[0]:
            skipped["repeated header"] += 1
        else:
            yield row.line, without_guard(row.text), row.style, ""
