"""A folder whose files are listed in a `SHA256SUMS`, which `sha256sum -c` can read too.

New files are written beside the old ones, the list is replaced, and then they are moved into
place. The list alone says which are current, so any number of files change in one step, whenever
the writer is killed and whoever reads meanwhile. There may be one writer at a time.
"""

import contextlib
import hashlib
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from etils import epath

from stx_jax import storage
from stx_jax.errors import DamageError, UsageError, first_line

SUMS = "SHA256SUMS"
_ENTRY = re.compile(r"([0-9a-f]{32,64}) [ *](?:\./)?([^\x00-\x1f]+)")
_COUNT = re.compile(r"# (\d+) files")  # shows a list that was cut between two lines
_STAGED = re.compile(r".+\.[0-9a-f]{16}\.new")
T = TypeVar("T")


class HashedFolder:
    sums = SUMS
    new_hash: Callable[..., Any] = staticmethod(hashlib.sha256)

    def __init__(self, path: epath.Path, remedy: str, unhashed: Iterable[str] = ()) -> None:
        """`remedy` ends each refusal. `unhashed` are the files that may be there with no list."""
        self.path, self._remedy, self._unhashed = path, remedy, tuple(unhashed)

    def damage(self, name: str, fault: str) -> DamageError:
        return DamageError(f"{self.path / name} {fault}. {self._remedy}")

    @contextlib.contextmanager
    def parsing(self, name: str) -> Iterator[None]:
        """Around code that makes sense of a file's bytes, where damage raises almost any type."""
        try:
            yield
        except (UsageError, MemoryError):
            raise
        except Exception as error:
            raise self.damage(name, f"is damaged ({first_line(error)})") from error

    def listed(self) -> dict[str, str] | None:
        """The hash of each file, or None where there is no list."""
        if not (self.path / self.sums).exists():
            return None
        lines = (self.path / self.sums).read_bytes().decode(errors="replace").splitlines()
        count = _COUNT.fullmatch(lines[0]) if lines else None
        entries = [_ENTRY.fullmatch(line) for line in lines[bool(count) :]]
        hashes = {entry[2]: entry[1] for entry in entries if entry and is_plain(entry[2])}
        if not 0 < len(hashes) == len(entries) == (int(count[1]) if count else len(entries)):
            raise self.damage(self.sums, "is damaged")
        return hashes

    def has(self, name: str) -> bool:
        """Whether the file should be there. A lost one counts, so that reading reports it."""
        return name in (self.listed() or {}) or (self.path / name).exists()

    def others(self, names: Iterable[str]) -> list[str]:
        """The files here that are neither among `names` nor part of the bookkeeping."""
        known = {self.sums, *names}
        return [
            n for n in storage.files_in(self.path) if n not in known and not _STAGED.fullmatch(n)
        ]

    def read(self, name: str) -> bytes:
        return self.read_all([name])[name]

    def read_all(self, names: Iterable[str]) -> dict[str, bytes]:
        """The files as they all were at one moment."""
        return self._checked(list(names), self._read)

    def verify(self, names: Iterable[str] | None = None) -> None:
        """These files or all that are listed, without holding any in memory."""
        if names is None:
            names = self.listed() or [n for n in self._unhashed if (self.path / n).exists()]
            if not names:
                raise self.damage(self.sums, "is missing")
        self._checked(list(names), self._hash)

    def read_array(self, name: str) -> np.ndarray:
        """Of a `.npy` file, memory-mapped where that can be done."""
        if not storage.is_local(self.path):
            content = self.read(name)
            with self.parsing(name):
                return np.load(io.BytesIO(content))
        file = self._checked([name], self._hash)[name]
        with self.parsing(name):
            return np.asarray(np.load(file, mmap_mode="r"))

    def write(self, files: Mapping[str, bytes | memoryview]) -> None:
        """Adds or replaces all of these files or, if interrupted, none."""
        if strange := [name for name in files if not is_plain(name) or name == self.sums]:
            raise ValueError(f"{strange[0]!r} cannot name a file in {self.path}.")
        self.settle()
        present = (name for name in self._unhashed if (self.path / name).exists())
        hashes = self.listed() or self._hashes_of(name for name in present if name not in files)
        try:
            for name, content in files.items():
                hashes[name] = self.new_hash(content).hexdigest()
                storage.write_bytes(self._staged(name, hashes[name]), content)
            storage.write_bytes(self.path / self.sums, listing(hashes))
        finally:
            self.settle()

    def seal(self) -> None:
        """Lists all the files that another writer has just put here."""
        storage.write_bytes(self.path / self.sums, listing(self._hashes_of(self.others(()))))

    def settle(self) -> None:
        """Moves the new files that the list names into place, and drops those of a failed write."""
        current = {self._staged(n, digest): n for n, digest in (self.listed() or {}).items()}
        for name in filter(_STAGED.fullmatch, storage.files_in(self.path)):
            if (staged := self.path / name) in current:
                staged.replace(self.path / current[staged])
            else:
                staged.unlink()

    def _staged(self, name: str, digest: str) -> epath.Path:
        return self.path / f"{name}.{digest[:16]}.new"

    def _hashes_of(self, names: Iterable[str]) -> dict[str, str]:
        with ThreadPoolExecutor() as pool:
            return dict(pool.map(lambda name: (name, self._hash(self.path / name)[1]), names))

    def _checked(
        self, names: list[str], load: Callable[[epath.Path], tuple[T, str]]
    ) -> dict[str, T]:
        while True:
            hashes = self.listed()
            try:
                return {name: self._load(name, hashes, load) for name in names}
            except DamageError:
                if self.listed() == hashes:  # or else a writer came between
                    raise

    def _load(
        self, name: str, hashes: dict[str, str] | None, load: Callable[[epath.Path], tuple[T, str]]
    ) -> T:
        file = self.path / name
        if hashes is None or name not in hashes:
            if not file.exists():
                raise self.damage(name, "is missing")
            if hashes is not None:
                raise self.damage(name, f"is not listed in {self.sums}")
            if name not in self._unhashed:
                raise self.damage(self.sums, "is missing")
            value, digest = load(file)
            if digest == self.new_hash().hexdigest():
                raise self.damage(name, "is empty")
            return value
        # The file again, since a writer may move the new one into place between the first two.
        for place in filter(lambda p: p.exists(), (file, self._staged(name, hashes[name]), file)):
            with contextlib.suppress(FileNotFoundError, IsADirectoryError):
                value, digest = load(place)
                if digest == hashes[name]:
                    return value
        fault = (
            f"is damaged: it differs from its hash in {self.sums}"
            if file.exists()
            else "is missing"
        )
        raise self.damage(name, fault)

    def _read(self, file: epath.Path) -> tuple[bytes, str]:
        content = file.read_bytes()
        return content, self.new_hash(content).hexdigest()

    def _hash(self, file: epath.Path) -> tuple[epath.Path, str]:
        digest = self.new_hash()
        with file.open("rb") as stream:
            while block := stream.read(1 << 18):
                digest.update(block)
        return file, digest.hexdigest()


def listing(hashes: Mapping[str, str]) -> bytes:
    lines = [f"# {len(hashes)} files", *(f"{hashes[name]}  {name}" for name in sorted(hashes))]
    return "".join(f"{line}\n" for line in lines).encode()


def is_plain(name: str) -> bool:
    """Whether a relative path stays inside its folder."""
    return not re.search(r"[\x00-\x1f\\]|^\w:", name) and not {"", ".", ".."} & set(name.split("/"))
