"""Keeps converted networks on disk, from where a later start maps them."""

import contextlib
import functools
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from flax import traverse_util

from stx_jax import mesh, storage
from stx_jax.backbones.int8.sessions import Session, open_session
from stx_jax.backbones.linear import Weights

_MOST_KEPT = 8  # networks; those that were used longest ago go first
_SIZES = "sizes.json"
# Gives its graphs by name, one at a time, and trees of the arrays that stay on the host.
Convert = Callable[[], Iterator[tuple[str, Any]]]


class Converted(NamedTuple):
    sessions: dict[str, Session]
    host: Weights


def kept(identity: str, convert: Convert) -> Converted:
    """`identity` determines the weights. With no cache, nothing is kept."""
    root = storage.cache_directory("int8")
    folder = root / hashlib.sha256(f"{identity} {_environment()}".encode()).hexdigest()[:32]
    with contextlib.suppress(OSError):  # a read-only or a full cache only costs time
        if not _is_whole(folder):
            _add(folder, convert)
        os.utime(folder)
        return _opened(folder)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        _write(Path(scratch), convert)
        return _opened(Path(scratch))


def _add(folder: Path, convert: Convert) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    older = sorted(folder.parent.iterdir(), key=lambda each: -each.stat().st_mtime)
    for unwanted in folder, *older[_MOST_KEPT - 1 :]:
        shutil.rmtree(unwanted, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as partial:
        _write(Path(partial), convert)
        if not folder.exists():  # or another process was sooner
            Path(partial).rename(folder)


def _write(folder: Path, convert: Convert) -> None:
    for name, part in convert():
        if isinstance(part, dict):
            for path, array in traverse_util.flatten_dict(part, sep=".").items():
                np.save(folder / f"{path}.npy", array, allow_pickle=False)
        else:
            part.save(folder / f"{name}.onnx")
    for file in folder.iterdir():  # or a power cut could leave files of the right size, unwritten
        with file.open("r+b") as opened:
            os.fsync(opened.fileno())
    storage.write_bytes(folder / _SIZES, _sizes(folder))


def _sizes(folder: Path) -> bytes:
    files = (file for file in sorted(folder.iterdir()) if file.name != _SIZES)
    return storage.json_bytes({file.name: file.stat().st_size for file in files})


def _is_whole(folder: Path) -> bool:
    return (folder / _SIZES).exists() and (folder / _SIZES).read_bytes() == _sizes(folder)


def _opened(folder: Path) -> Converted:
    arrays = {file.stem: np.asarray(np.load(file, "r")) for file in folder.glob("*.npy")}
    sessions = {file.stem: open_session(file) for file in folder.glob("*.onnx")}
    return Converted(sessions, traverse_util.unflatten_dict(arrays, sep="."))


@functools.cache
def _environment() -> str:
    """Weights are laid out for one processor, by one runtime, as this package's code says."""
    runtime = f"{onnxruntime.__version__} {mesh.cpu_features()}"
    return storage.code_digest(Path(__file__).parents[1], runtime)
