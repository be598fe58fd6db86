"""Keeps a second writer out of a run directory."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from stx_jax.errors import UsageError
from stx_jax.lock import locked


@contextlib.contextmanager
def held(folder: Path, name: str) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(locked(folder / ".lock", wait=False))
        except filelock.Timeout as error:
            raise UsageError(
                f"Another process is training in {name}, and holds {error.lock_file}. Stop it, "
                "or choose another --workdir."
            ) from None
        yield
