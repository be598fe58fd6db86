"""Keeps a second writer out of a run directory."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from stx_jax.errors import UsageError


@contextlib.contextmanager
def held(folder: Path, name: str) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise UsageError(
            f"Another process is training in {name}. Stop it, or choose another --workdir."
        ) from None
    with lock:
        yield
