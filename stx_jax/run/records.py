"""A run's JSON-lines logs."""

import json
from typing import Any

from etils import epath

from stx_jax import storage

METRICS, VALIDATION = "metrics.jsonl", "validation.jsonl"


def read_records(path: epath.Path) -> list[dict[str, Any]]:
    """Every whole line. A killed run may have left half of a last one."""
    if not path.exists():
        return []
    return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]]


class RecordFile:
    """Starts by dropping the steps that a resumed run is about to repeat."""

    def __init__(self, path: epath.Path, step: int) -> None:
        self._path = path
        self._lines = [json.dumps(r) + "\n" for r in read_records(path) if r["step"] <= step]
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
