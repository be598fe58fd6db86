"""Puts an export's files in place, so that a failed or killed try is never in the next one's way.

All that is unfinished lies in one hidden folder, whose name the next try knows.
"""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from etils import epath

from stx_jax import storage
from stx_jax.errors import UsageError
from stx_jax.lock import locked
from stx_jax.run import archive
from stx_jax.run.contents import Content, write_content

_WORK = storage.PARTIAL
_BEGUN = "begun.json"  # the names that an unfinished export has claimed in its folder


def write_export(destination: epath.PathLike, files: Mapping[str, Content]) -> None:
    """To a new or empty folder or, by the end of its name, an archive."""
    path = epath.Path(destination)
    is_archive = archive.is_archive(path)
    work = path.parent / f".{path.name}{_WORK}"
    try:
        if work.exists():
            with _working_in(work):  # which clears a killed try away
                pass
        # An empty folder may be a mount or someone's working directory, so it is not replaced.
        if not is_archive and (path.is_dir() or not storage.is_local(path)):
            _fill(path, files)
        elif storage.is_local(path):
            _make(path, work, files)
        else:
            _refuse_taken(path)
            with tempfile.TemporaryDirectory(prefix="stx-") as folder:
                _pack(path.name, files, packed := Path(folder, "packed"))
                write_content(path, packed)
    except OSError as error:
        if not error.errno:
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error


def _make(path: epath.Path, work: epath.Path, files: Mapping[str, Content]) -> None:
    """Appears whole, by one rename."""
    with _working_in(work):
        _refuse_taken(path)
        _remove(made := work / "made")
        if archive.is_archive(path):
            _pack(path.name, files, Path(made))
        else:
            for name, content in files.items():
                write_content(made / name, content)
        made.replace(path)


def _pack(name: str, files: Mapping[str, Content], target: Path) -> None:
    with target.open("wb") as stream:
        archive.pack(name, files, stream)
        stream.flush()
        os.fsync(stream.fileno())


def _fill(folder: epath.Path, files: Mapping[str, Content]) -> None:
    """File by file, after a note of their names by which a killed try is undone."""
    work, names = folder / _WORK, sorted({name.split("/")[0] for name in files})
    with _working_in(work):
        begun = storage.read_json(work / _BEGUN) if (work / _BEGUN).exists() else []
        _refuse_taken(folder, *begun)
        _undo(folder, begun)
        storage.write_json(work / _BEGUN, names)
        try:
            for name, content in files.items():
                write_content(folder / name, content)
        except BaseException:
            _undo(folder, names)
            raise
        (work / _BEGUN).unlink()


def _undo(folder: epath.Path, names: list[str]) -> None:
    for entry in _entries(folder):
        if entry.name in names or _is_unfinished(entry):
            _remove(entry)
    (folder / _WORK / _BEGUN).unlink(missing_ok=True)


def _refuse_taken(path: epath.Path, *begun: str) -> None:
    others = [e for e in _entries(path) if e.name not in begun and not _is_unfinished(e)]
    if others or (path.exists() and not path.is_dir()):
        raise UsageError(f"{path} already exists. Export to a new or empty folder.")


def _entries(folder: epath.Path) -> list[epath.Path]:
    return [entry for entry in folder.iterdir() if entry.name != _WORK] if folder.is_dir() else []


def _is_unfinished(entry: epath.Path) -> bool:
    return entry.name.startswith(".") and entry.name.endswith(storage.PARTIAL)


def _remove(path: epath.Path) -> None:
    path.rmtree() if path.is_dir() else path.unlink(missing_ok=True)


@contextlib.contextmanager
def _working_in(work: epath.Path) -> Iterator[None]:
    """Waits for a live export to the same place. A bucket has no lock."""
    if not storage.is_local(work):
        yield
        return
    work.mkdir(parents=True, exist_ok=True)
    with locked(Path(work, "lock")):
        try:
            yield
        finally:
            if not (work / _BEGUN).exists():
                shutil.rmtree(work, ignore_errors=True)
