"""An exported model as one file: `.tgz`, `.tar.gz`, `.tar` or `.zip`."""

import atexit
import errno
import functools
import gzip
import hashlib
import io
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from etils import epath

from stx_jax.errors import DamageError, UsageError, first_line
from stx_jax.run.contents import Content, reading, size_of
from stx_jax.run.hashes import is_plain

_SUFFIXES = (".tgz", ".tar.gz", ".tar", ".zip")
_MOST_FILES = 10_000
_MOST_GROWTH = 100  # weights hardly compress, so more than this is no model
_copies: dict[tuple[str, bytes], Path] = {}


def is_archive(path: epath.Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES) and not path.is_dir()


def pack(name: str, files: Mapping[str, Content], stream: IO[bytes]) -> None:
    """The files in one folder, in the format that `name` ends in. The same files pack the same."""
    suffix = next(suffix for suffix in _SUFFIXES if name.lower().endswith(suffix))
    folder = name[: -len(suffix)] or "model"
    members = {f"{folder}/{file}": content for file, content in files.items()}
    if suffix == ".zip":
        _zip(members, stream)
    elif suffix == ".tar":
        _tar(members, stream)
    else:
        with gzip.GzipFile("", "wb", 1, stream, mtime=0) as compressed:
            _tar(members, compressed)


def _zip(files: Mapping[str, Content], stream: IO[bytes]) -> None:
    with zipfile.ZipFile(stream, "w") as zipped:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.compress_type, member.file_size = zipfile.ZIP_DEFLATED, size_of(content)
            with reading(content) as source, zipped.open(member, "w") as target:
                shutil.copyfileobj(source, target)


def _tar(files: Mapping[str, Content], stream: IO[bytes] | gzip.GzipFile) -> None:
    with tarfile.open(fileobj=stream, mode="w") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = size_of(content)
            with reading(content) as source:
                tar.addfile(member, source)


def unpacked(path: epath.Path) -> epath.Path:
    """A copy of the archive's plain files that lasts as long as this process."""
    content = path.read_bytes()
    key = path.name, hashlib.sha256(content).digest()
    if key not in _copies:
        temporary = tempfile.mkdtemp(prefix="stx-")
        atexit.register(shutil.rmtree, temporary, ignore_errors=True)
        folder = Path(temporary, path.name)  # so that a refusal names the archive
        _unpack(path, content, folder)
        _copies[key] = folder
    return epath.Path(_copies[key])


def is_unpacked(folder: epath.Path) -> bool:
    return any(Path(folder).is_relative_to(copy) for copy in _copies.values())


def _unpack(path: epath.Path, content: bytes, folder: Path) -> None:
    room = _MOST_GROWTH * len(content)
    try:
        for count, (name, size, opened) in enumerate(_members(io.BytesIO(content))):
            if count >= _MOST_FILES or (room := room - size) < 0:
                raise UsageError(f"{path} unpacks to far more than a model. Export it again.")
            if not is_plain(name):
                raise UsageError(f"{path} holds {name!r}, which points outside it.")
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with opened() as source, (folder / name).open("wb") as target:
                shutil.copyfileobj(source, target)
    except (UsageError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        cause = "not a whole archive" if isinstance(error, tarfile.ReadError) else first_line(error)
        raise DamageError(f"{path} is damaged ({cause}). Copy it again.") from error


def _members(stream: IO[bytes]) -> Iterator[tuple[str, int, Callable[[], Any]]]:
    """The name, size and opener of each plain file. Links and devices are left out."""
    is_zip = stream.read(2) == b"PK"
    stream.seek(0)
    if is_zip:
        with zipfile.ZipFile(stream) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    yield entry.filename, entry.file_size, functools.partial(zipped.open, entry)
        return
    with tarfile.open(fileobj=stream) as tar:
        for member in tar:
            if member.isfile():
                name = member.name.removeprefix("./")
                yield name, member.size, functools.partial(tar.extractfile, member)
