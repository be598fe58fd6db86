"""Atomic files, local or in a bucket, and the place of the shared caches."""

import contextlib
import io
import json
import os
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from etils import epath

PARTIAL = ".partial"  # ends the name of a file that is still being written


def is_local(path: epath.PathLike) -> bool:
    return "://" not in os.fspath(path)


def cache_directory(name: str) -> Path:
    """A cache shared between runs. `STX_CACHE` moves them all."""
    root = os.environ.get("STX_CACHE") or Path.home() / ".cache" / "stx_jax"
    return Path(root).expanduser().absolute() / name


def write_bytes(path: epath.PathLike, content: bytes | memoryview) -> None:
    """Writes a whole file or, if interrupted, leaves what was there."""
    path = epath.Path(path)
    if not is_local(path):  # an object in a bucket appears whole or not at all
        path.write_bytes(bytes(content))
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = Path(path).with_name(f".{path.name}.{uuid.uuid4().hex}{PARTIAL}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def write_text(path: epath.PathLike, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: epath.PathLike, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def read_json(path: epath.PathLike) -> Any:
    return json.loads(epath.Path(path).read_bytes())


def write_arrays(path: epath.PathLike, arrays: Mapping[str, np.ndarray]) -> None:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    write_bytes(path, buffer.getbuffer())


def read_arrays(path: epath.PathLike) -> dict[str, np.ndarray]:
    with np.load(io.BytesIO(epath.Path(path).read_bytes()), allow_pickle=False) as archive:
        return dict(archive)
