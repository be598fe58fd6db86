"""A run's JSON-lines logs."""

import contextlib
import json
import logging
import zlib
from typing import Any

from etils import epath

from stx_jax import storage

_log = logging.getLogger(__name__)
METRICS, VALIDATION = "metrics.jsonl", "validation.jsonl"
_CHECK = "crc32"


def read_records(path: epath.Path) -> list[dict[str, Any]]:
    """Every line that can be read. A log is worth no refusal, so damage is only reported."""
    return _read(path)[0]


def _read(path: epath.Path) -> tuple[list[dict[str, Any]], int]:
    """The records, and the number of lines that are none."""
    lines = path.read_bytes().splitlines() if path.exists() else []
    records = []
    for line in lines:
        with contextlib.suppress(ValueError, TypeError, KeyError):
            record = json.loads(line)
            if isinstance(record["step"], int) and record.pop(_CHECK, None) in (None, _crc(record)):
                records.append(record)
    if damaged := len(lines) - len(records):
        _log.warning("%s is damaged. Skipped %d of its lines.", path, damaged)
    return records, damaged


def _line(record: dict[str, Any]) -> str:
    """Rewrites are read back and scored, so a record of them carries a checksum."""
    return json.dumps(record | {_CHECK: _crc(record)} if "rewrites" in record else record) + "\n"


def _crc(record: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(record).encode())


class RecordFile:
    """Starts by dropping the steps that a resumed run is about to repeat."""

    def __init__(self, path: epath.Path, step: int) -> None:
        self._path = path
        records, damaged = _read(path)
        if damaged:
            storage.write_bytes(path.with_name(f"{path.name}.damaged"), path.read_bytes())
        self._lines = [_line(record) for record in records if record["step"] <= step]
        self._written = -1
        self.flush()

    def append(self, record: dict[str, Any], flush: bool = True) -> None:
        self._lines.append(_line(record))
        if flush:
            self.flush()

    def flush(self) -> None:
        """Writes the whole file again, since an object in a bucket cannot be appended to."""
        if self._written != len(self._lines):
            storage.write_text(self._path, "".join(self._lines))
            self._written = len(self._lines)
