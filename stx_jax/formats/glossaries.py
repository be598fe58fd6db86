"""A glossary is a table of two columns, a phrase and what it must become, or one JSON object."""

import logging
from collections.abc import Iterator, Sequence

from etils import epath

from stx_jax.errors import UsageError
from stx_jax.formats.rows import Row, Table
from stx_jax.formats.tables import open_table
from stx_jax.text.english import PHRASE_HEADINGS, WORDING_HEADINGS
from stx_jax.text.style_names import fold

Entry = tuple[Row, Sequence[object]]  # the row, and its phrase and wording if it is sound

_log = logging.getLogger(__name__)


def read_glossary(path: epath.PathLike, encoding: str = "utf-8") -> dict[str, str]:
    table = open_table(path, None, encoding, headless=True)
    rows = [row for row in table.rows if any(row.cells)]
    glossary: dict[str, str] = {}
    becomes: dict[str, str] = {}
    for row, cells in (_delimited_entries if table.dialect else _named_entries)(table, rows):
        texts = [table.text(row, str(cells[0]), cell).strip() for cell in cells]
        if row.ragged or len(texts) < 2 or not texts[0] or any(texts[2:]):
            raise UsageError(
                f"Line {row.line} of {path} is not a phrase and what it must become. "
                "Give two cells, and quote any that holds a comma."
            )
        phrase, wanted = texts[:2]
        if becomes.setdefault(fold(phrase), wanted) != wanted:
            raise UsageError(
                f"Line {row.line} of {path} gives {phrase!r} a second wording. Keep one."
            )
        glossary[phrase] = wanted
    if not glossary:
        raise UsageError(f"{path} is empty of entries. Give a phrase and its wording on each line.")
    return glossary


def _delimited_entries(table: Table, rows: list[Row]) -> Iterator[Entry]:
    rows = [row for row in rows if "".join(row.cells).strip()]
    names = [[name for name in map(fold, row.cells) if name] for row in rows]
    wide = [at for at, filled in enumerate(names) if len(filled) > 1]
    headed = [at for at in wide[:1] if names[at][0] in PHRASE_HEADINGS - {"find"}]
    # Under a title with a comma, or in another order, it must not be an entry such as "new,old".
    headed += [
        at
        for at in wide[:2]
        if _is_header(names[at])
        and (len(names[at]) > 2 or {"phrase", "term", "find"} & {*names[at]})
    ]
    if headed:
        header = list(rows[headed[0]].cells)
        columns = _columns(header) + [c for c, name in enumerate(header) if not name.strip()]
        for row in rows[headed[0] + 1 :]:
            yield row, [list(row.cells)[column] for column in columns if column < len(row.cells)]
        return
    for at, row in enumerate(rows):
        if wide and at < wide[0] and len(row.cells) == 1:
            _log.warning(
                "%s, line %d has one cell, and is taken for a title.", table.name, row.line
            )
        else:
            yield row, list(row.cells)


def _named_entries(table: Table, rows: list[Row]) -> Iterator[Entry]:
    """An object's keys are its phrases, unless they are the names of columns."""
    records = [{fold(name): cell for name, cell in table.fields(row).items()} for row in rows]
    is_repeated = len(records) > 1 and records[0].keys() & records[1].keys()
    is_headed = _is_header(table.header) and (table.closing or len(table.header) == 2)
    names = [fold(table.header[column]) for column in _columns(table.header)]
    for row, record in zip(rows, records, strict=True):
        if is_repeated or is_headed or table.schema is not None:
            yield row, [record[name] for name in names if name in record]
        else:
            yield from ((row, item) for item in table.fields(row).items())


def _is_header(cells: Sequence[str]) -> bool:
    return all(
        known.intersection(map(fold, cells)) for known in (PHRASE_HEADINGS, WORDING_HEADINGS)
    )


def _columns(header: Sequence[str]) -> list[int]:
    """Those of the phrase and its wording: the ones with the usual headings, or else the first."""
    free = [column for column, name in enumerate(header) if name.strip()]
    chosen = []
    for known in (PHRASE_HEADINGS, WORDING_HEADINGS)[: len(free)]:
        chosen.append(next((c for c in free if fold(header[c]) in known), free[0]))
        free.remove(chosen[-1])
    return chosen
