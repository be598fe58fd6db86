"""Streams the rows of a CSV or TSV table, and keeps how each was written."""

import collections
import csv
import io
import itertools
import logging
import re
from collections.abc import Iterable, Iterator, Sequence

from stx_jax.errors import UsageError
from stx_jax.formats.columns import Dialect, Header, find_column, find_header, is_spaced
from stx_jax.formats.rows import Row, Table

MAX_CELL_CHARACTERS = 10_000_000
HEADER_WITHIN_LINES = 50
_MAX_WARNINGS = 10

_log = logging.getLogger(__name__)


def open_delimited(
    lines: Iterator[str], wanted: Sequence[str], name: str, piped: bool, headless: bool
) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    head: list[str] = []
    bare: list[str] = []
    for line in itertools.islice(lines, HEADER_WITHIN_LINES):
        head.append(line)
        bare.append(line.rstrip("\r\n"))
        # A program may wait for the answer to its first row before it writes the next.
        if piped and sum(map(bool, bare)) > 1 and _is_settled(bare, wanted, name):
            break
    if len(head) == 1 and "\r" in bare[0]:
        raise UsageError(f"{name} ends its lines with CR alone. Save it again as CSV UTF-8.")
    header = find_header(bare, wanted, name)
    if headless:
        dialect = Dialect(header.dialect.delimiter, True)
        header = header._replace(dialect=dialect, first_line=0)
        return Table(name, [], _rows(itertools.chain(head, lines), header, [], name), dialect)
    columns = [find_column(header.cells, column, name) for column in wanted]
    below = itertools.chain(head[header.first_line :], lines)
    rows = _rows(below, header, columns, name)
    before, after = next(rows).around or ("", "")
    opening = "".join(head[: header.first_line]) + before, after
    return Table(name, header.cells, rows, header.dialect, opening)


def joined(cells: Sequence[str], dialect: Dialect) -> str:
    buffer = io.StringIO()  # csv quotes a carriage return only if its own line end has one
    csv.writer(buffer, delimiter=dialect.delimiter).writerow(cells)
    return buffer.getvalue().removesuffix("\r\n")


def _is_settled(lines: list[str], wanted: Sequence[str], name: str) -> bool:
    return any(map(str.isalnum, "".join(lines))) and find_header(lines, wanted, name).settled


def _rows(lines: Iterable[str], header: Header, columns: list[int], name: str) -> Iterator[Row]:
    """The header's own row, then the others."""
    width, dialect = len(header.cells), header.dialect
    doubts: set[object] = set()
    widths = collections.Counter({width: 0})

    def count(cells: list[str]) -> None:
        """Rows that may have been cut at a comma of their own say nothing of the usual width."""
        is_whole = len(cells) == width or not (is_spaced(cells) or "".join(cells[width:]).strip())
        if len(cells) >= width and is_whole and any(cells):
            widths[len(cells)] += 1

    def is_ragged(cells: list[str]) -> bool:
        """Empty cells beyond the header are harmless only if the other rows end in them too."""
        if len(cells) <= width or not "".join(cells).strip():
            return False
        usual = max(sorted(widths), key=widths.__getitem__)
        return len(cells) > usual or bool("".join(cells[width:]).strip())

    def doubt(kind: object, line: int, message: str) -> None:
        if line > header.last_line and kind not in doubts and len(doubts) < _MAX_WARNINGS:
            doubts.add(kind)
            _log.warning("%s, line %d: %s", name, line, message)

    for cells in header.below:
        count(cells)
    for line, cells, written in _records(lines, header, name):
        raw = "".join(written)
        body = raw.rstrip("\r\n")
        end = raw[len(body) :] or "\n"
        if width == 1 and len(cells) > 1:  # with one column, a comma separates nothing
            cells = [body]
            body = joined(cells, dialect)
        values = [cells[column] if column < len(cells) else "" for column in columns]
        row = Row(line, "".join(values[:1]), "".join(values[1:]), cells, is_ragged(cells))
        if line > header.last_line + len(header.below):
            count(cells)
        if not body.strip(" ") and width > 1:
            yield row._replace(raw=raw)
            continue
        if len(cells) < width and "".join(cells).strip():
            counts = f"{len(cells)} cell{'s' * (len(cells) != 1)} under {width} headers"
            doubt(len(cells), line, f"{counts}. Check that rows like it have not shifted.")
        if len(written) > 1 < width and _look_like_rows(written, dialect, width):
            doubt(
                "quote",
                line,
                f"a quoted cell runs on to line {line + len(written) - 1}, over lines that look "
                'like whole rows. If its quote is stray, remove it or write "".',
            )
        yield row._replace(around=_around(body, end, max(len(cells), 1) - width, dialect))


def _records(
    lines: Iterable[str], header: Header, name: str
) -> Iterator[tuple[int, list[str], list[str]]]:
    """Each row's first line number, its cells, and its lines as they were written."""
    written: list[str] = []

    def feed() -> Iterator[str]:
        for line in lines:
            written.append(line)
            yield line

    reader = csv.reader(feed(), strict=True, **header.dialect._asdict())
    while True:
        written.clear()
        start = header.first_line + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            # Most programs write TSV with no quoting, where a cell may open with a quotation.
            cells = written[0].rstrip("\r\n").split("\t")
            quotation = "expected after" in str(error) and len(written) == 1
            tabs = header.dialect.delimiter == "\t"
            if not (quotation and tabs and len(cells) == len(header.cells)):
                raise _malformed(error, name, start) from None
        yield start, cells, written


def _look_like_rows(lines: list[str], dialect: Dialect, width: int) -> bool:
    """Whether they have a row's delimiters if quotes are ignored. Prose has a space after each."""
    mark = re.escape(dialect.delimiter) + ("" if dialect.skipinitialspace else "(?! )")
    return all(len(re.findall(mark, line)) == width - 1 for line in lines if line.strip())


def _around(body: str, end: str, extra: int, dialect: Dialect) -> tuple[str, str]:
    """Cuts a row after the header's last column, so that added cells stay under their names."""
    if extra <= 0:
        return body + dialect.delimiter * -extra, end
    kept = body.rsplit(dialect.delimiter, extra)[0]
    return kept, body[len(kept) :] + end


def _malformed(error: csv.Error, name: str, line: int) -> UsageError:
    if "new-line" in str(error):
        problem = "a carriage return outside quotes. Quote the cell, or save the file as CSV UTF-8."
    elif "field limit" in str(error):
        problem = f"a cell of over {MAX_CELL_CHARACTERS:,} characters. Look for an unclosed quote."
    else:
        problem = 'an unclosed quote. End the cell with ", and write "" for a quote inside it.'
    return UsageError(f"{name}, line {line}: {problem}")
