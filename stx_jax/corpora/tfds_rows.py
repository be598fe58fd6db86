"""Reads labelled text from any TFDS dataset, without TensorFlow."""

import contextlib
import logging
import sys
from collections.abc import Iterator
from typing import Any

import tensorflow_datasets as tfds

from stx_jax.errors import UsageError, first_line, option
from stx_jax.formats.columns import find_column

_ROWS_PER_READ = 10_000


@contextlib.contextmanager
def quiet_tfds() -> Iterator[None]:
    """Keeps TFDS's progress off standard output, and hides its warnings about an empty cache."""
    logger = logging.getLogger("absl")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        logger.setLevel(level)


def iter_records(source: Any) -> Iterator[Any]:
    """A data source's records, read in bulk, which is far faster than one by one."""
    for start in range(0, len(source), _ROWS_PER_READ):
        yield from source.__getitems__(range(start, min(len(source), start + _ROWS_PER_READ)))


def labelled_rows(
    name: str, text_column: str, style_column: str
) -> Iterator[tuple[int, str, str, str]]:
    """The number, text, label and class number of each row, over all the dataset's splits."""
    with _reported(name):
        builder = tfds.builder(name, file_format="array_record")
        features = builder.info.features
        keys = list(features.keys())
    text_key, style_key = (keys[find_column(keys, c, name)] for c in (text_column, style_column))
    for key in (text_key, style_key):
        if features[key].shape != ():
            raise UsageError(f"The column {key!r} of {name} holds no single value. Name another.")
    with _reported(name):
        builder.download_and_prepare()
        sources = builder.as_data_source()
    names = getattr(features[style_key], "names", None)
    records = (record for split in sorted(sources) for record in iter_records(sources[split]))
    for number, record in enumerate(records, 1):
        try:
            text, label = _string(record[text_key]), _string(record[style_key])
        except UnicodeDecodeError:
            raise UsageError(f"{name}, row {number}: not UTF-8 text. Check the columns.") from None
        if names:  # a ClassLabel, where -1 marks a row with no label
            yield number, text, names[int(label)] if int(label) >= 0 else "", label
        else:
            yield number, text, label, ""


def _string(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


@contextlib.contextmanager
def _reported(name: str) -> Iterator[None]:
    try:
        with quiet_tfds():
            yield
    except tfds.core.registered.DatasetNotFoundError:
        raise UsageError(f"TFDS has no dataset {name!r}. Check the name in its catalog.") from None
    except Exception as error:  # a dataset's own code may raise anything
        raise UsageError(
            f"TFDS could not prepare {name!r}: {type(error).__name__}: {first_line(error)}\n"
            f"Check the network, or export the dataset to CSV and use {option('table')}."
        ) from error
