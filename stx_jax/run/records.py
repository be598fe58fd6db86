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
        kept = [record for record in read_records(path) if record["step"] <= step]
        storage.write_text(path, "".join(json.dumps(record) + "\n" for record in kept))

    def append(self, record: dict[str, Any]) -> None:
        with self._path.open("a") as file:
            file.write(json.dumps(record) + "\n")
