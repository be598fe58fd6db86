"""Atomic files, local or in a bucket, and the place of the shared caches."""

import contextlib
import hashlib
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


def code_digest(folder: Path, versions: str) -> str:
    """For a cache's keys: it changes with the Python files below a folder, and with `versions`."""
    digest = hashlib.sha256(versions.encode())
    for path in sorted(folder.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def write_bytes(path: epath.PathLike, content: bytes | memoryview) -> None:
    """Writes a whole file or, if interrupted, leaves what was there."""
    path = epath.Path(path)
    if not is_local(path):  # an object in a bucket appears whole or not at all
        path.write_bytes(bytes(content))
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = Path(path).with_name(f".{path.name}.{uuid.uuid4().hex}{PARTIAL}")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the new name on no bytes
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def files_in(folder: epath.Path) -> list[str]:
    """The relative paths of all files below a folder, but for hidden ones."""
    names: list[str] = []
    for entry in folder.iterdir() if folder.is_dir() else ():
        if entry.name.startswith("."):
            continue
        inside = [f"{entry.name}/{name}" for name in files_in(entry)]
        names += inside if inside or entry.is_dir() else [entry.name]
    return sorted(names)


def write_text(path: epath.PathLike, text: str) -> None:
    write_bytes(path, text.encode())


def json_bytes(value: Any) -> bytes:
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode()


def write_json(path: epath.PathLike, value: Any) -> None:
    write_bytes(path, json_bytes(value))


def read_json(path: epath.PathLike) -> Any:
    return json.loads(epath.Path(path).read_bytes())


def array_bytes(array: np.ndarray) -> memoryview:
    """As a `.npy` file."""
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getbuffer()


def arrays_bytes(arrays: Mapping[str, np.ndarray]) -> memoryview:
    """As a `.npz` file."""
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getbuffer()


def parse_arrays(content: bytes) -> dict[str, np.ndarray]:
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        return dict(archive)
