"""A run's JSON-lines logs."""

import contextlib
import json
import logging
from typing import Any

from etils import epath

from stx_jax import storage

_log = logging.getLogger(__name__)
METRICS, VALIDATION = "metrics.jsonl", "validation.jsonl"


def read_records(path: epath.Path) -> list[dict[str, Any]]:
    """Every line that can be read. A log is worth no refusal, so damage is only reported."""
    return _read(path)[0]


def _read(path: epath.Path) -> tuple[list[dict[str, Any]], int]:
    """The records, and the number of lines that are none."""
    lines = path.read_bytes().splitlines() if path.exists() else []
    records = []
    for line in lines:
        with contextlib.suppress(ValueError, TypeError, KeyError):
            if isinstance((record := json.loads(line))["step"], int):
                records.append(record)
    if damaged := len(lines) - len(records):
        _log.warning("%s is damaged. Skipped %d of its lines.", path, damaged)
    return records, damaged


class RecordFile:
    """Starts by dropping the steps that a resumed run is about to repeat."""

    def __init__(self, path: epath.Path, step: int) -> None:
        self._path = path
        records, damaged = _read(path)
        if damaged:
            storage.write_bytes(path.with_name(f"{path.name}.damaged"), path.read_bytes())
        self._lines = [json.dumps(record) + "\n" for record in records if record["step"] <= step]
        self._written = -1
        self.flush()

    def append(self, record: dict[str, Any], flush: bool = True) -> None:
        self._lines.append(json.dumps(record) + "\n")
        if flush:
            self.flush()

    def flush(self) -> None:
        """Writes the whole file again, since an object in a bucket cannot be appended to."""
        if self._written != len(self._lines):
            storage.write_text(self._path, "".join(self._lines))
            self._written = len(self._lines)
