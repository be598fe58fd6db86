"""Streams the rows of a Parquet file, and writes them back with columns added."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
from etils import epath

from stx_jax.errors import UsageError, first_line
from stx_jax.formats.columns import find_column, unused_names
from stx_jax.formats.readers import existing_file
from stx_jax.formats.rows import Row, Table, cell_text

_BATCH_ROWS = 16_384
_ARROW_TYPES = {str: pa.string(), float: pa.float64()}


@dataclasses.dataclass(frozen=True, eq=False)
class _Cells(Mapping[str, Any]):
    """One row of a batch. Its cells stay Arrow's own unless they are asked for."""

    batch: pa.RecordBatch
    index: int

    def __getitem__(self, name: str) -> Any:
        return self.batch[name][self.index].as_py()

    def __iter__(self) -> Iterator[str]:
        return iter(self.batch.schema.names)

    def __len__(self) -> int:
        return self.batch.num_columns


def open_parquet(path: epath.PathLike, wanted: Sequence[str]) -> Table:
    name, found = str(path), existing_file(path)
    with _readable(name), found.open("rb") as stream:
        schema = pq.ParquetFile(stream).schema_arrow
    columns = [find_column(schema.names, column, name) for column in wanted]
    for field in map(schema.field, columns):
        if pa.types.is_nested(field.type):
            raise UsageError(f"{name}: {field.name!r} holds {field.type}. Name a column of text.")
    return Table(name, schema.names, _rows(found, columns, name), [], None, schema=schema)


class ParquetWriter:
    """Writes each batch once all of its rows have been given."""

    def __init__(self, table: Table, stream: BinaryIO, added: Mapping[str, type]) -> None:
        names = unused_names(list(added), table.header)
        types = [_ARROW_TYPES[kind] for kind in added.values()]
        self._added = [pa.field(*pair) for pair in zip(names, types, strict=True)]
        self._schema = pa.schema([*table.schema, *self._added], table.schema.metadata)
        self._writer = pq.ParquetWriter(stream, self._schema)
        self._waiting: list[Sequence[Any]] = []

    def write(self, row: Row, values: Sequence[Any]) -> None:
        assert isinstance(row.cells, _Cells)
        self._waiting.append(values)
        if len(self._waiting) == row.cells.batch.num_rows:
            columns = zip(zip(*self._waiting, strict=True), self._added, strict=True)
            added = [pa.array(column, field.type) for column, field in columns]
            self._writer.write(pa.record_batch([*row.cells.batch.columns, *added], self._schema))
            self._waiting.clear()

    def close(self) -> None:
        self._writer.close()


def _rows(path: epath.Path, columns: list[int], name: str) -> Iterator[Row]:
    number = 0
    with _readable(name), path.open("rb") as stream:
        for batch in pq.ParquetFile(stream).iter_batches(_BATCH_ROWS):
            texts = [map(_text, batch[column].to_pylist()) for column in columns]
            for index, *values in zip(range(batch.num_rows), *texts, strict=True):
                number += 1
                yield Row(number, "".join(values[:1]), "".join(values[1:]), _Cells(batch, index))


def _text(value: object) -> str:
    return value.decode() if isinstance(value, bytes) else cell_text(value)


@contextlib.contextmanager
def _readable(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise UsageError(f"Cannot read {name} as Parquet: {first_line(error)}") from None
