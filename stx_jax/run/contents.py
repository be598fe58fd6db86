"""What goes into an export: bytes, or a file that is copied without being held in memory."""

import hashlib
import io
import os
import shutil
from pathlib import Path

from etils import epath

from stx_jax import storage

Content = bytes | Path


def reading(content: Content) -> io.BufferedReader | io.BytesIO:
    return content.open("rb") if isinstance(content, Path) else io.BytesIO(content)


def size_of(content: Content) -> int:
    return content.stat().st_size if isinstance(content, Path) else len(content)


def sha256_of(content: Content) -> str:
    with reading(content) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def write_content(path: epath.Path, content: Content) -> None:
    """A copy that is interrupted is left in part, for the export to clear away."""
    if not isinstance(content, Path):
        storage.write_bytes(path, content)
    elif storage.is_local(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with Path(shutil.copyfile(content, os.fspath(path))).open("rb+") as copy:
            os.fsync(copy.fileno())
    else:
        epath.Path(content).copy(path, overwrite=True)
