"""Streams the rows of a Parquet file, and writes them back with columns added."""

import contextlib
import dataclasses
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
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
# Spark and Avro trust their own copy of the schema, and hide a column that it lacks.
_SCHEMA_COPIES: dict[bytes, Callable[[str], dict[str, Any]]] = {
    b"org.apache.spark.sql.parquet.row.metadata": lambda kind: {
        "type": kind,
        "nullable": True,
        "metadata": {},
    },
    **dict.fromkeys(
        (b"parquet.avro.schema", b"avro.schema"),
        lambda kind: {"type": ["null", kind], "default": None},
    ),
}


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
        schema = _opened(stream).schema_arrow
    columns = [find_column(schema.names, column, name) for column in wanted]
    for field in map(schema.field, columns):
        if pa.types.is_nested(field.type):
            raise UsageError(f"{name}: {field.name!r} holds {field.type}. Name a column of text.")
    return Table(name, schema.names, _rows(found, columns, name), None, schema=schema)


class ParquetWriter:
    """Writes each batch once all of its rows have been given."""

    def __init__(self, table: Table, stream: BinaryIO, added: Mapping[str, type]) -> None:
        names = unused_names(list(added), table.header)
        self._added = list(map(pa.field, names, (_ARROW_TYPES[kind] for kind in added.values())))
        metadata = _declaring(table.schema.metadata, self._added)
        self._schema = pa.schema([*table.schema, *self._added], metadata)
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


def _opened(stream: Any) -> pq.ParquetFile:
    # Spark's INT96 times are microseconds. As nanoseconds they would wrap round after 2262.
    return pq.ParquetFile(stream, coerce_int96_timestamp_unit="us")


def _declaring(found: Mapping[bytes, bytes] | None, added: list[pa.Field]) -> dict[bytes, bytes]:
    metadata = dict(found or {})
    for key, declared in _SCHEMA_COPIES.items():
        with contextlib.suppress(KeyError, TypeError, ValueError):  # absent, or no schema in JSON
            schema = json.loads(metadata[key])
            schema["fields"] += [{"name": f.name, **declared(str(f.type))} for f in added]
            metadata[key] = json.dumps(schema).encode()
    return metadata


def _rows(path: epath.Path, columns: list[int], name: str) -> Iterator[Row]:
    number = 0
    with _readable(name), path.open("rb") as stream:
        for batch in _opened(stream).iter_batches(_BATCH_ROWS):
            texts = [map(cell_text, batch[column].to_pylist()) for column in columns]
            for index, *values in zip(range(batch.num_rows), *texts, strict=True):
                number += 1
                yield Row(number, "".join(values[:1]), "".join(values[1:]), _Cells(batch, index))


@contextlib.contextmanager
def _readable(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise UsageError(f"Cannot read {name} as Parquet: {first_line(error)}") from None
