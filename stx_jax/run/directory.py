"""A run directory: whose it is, and where each thing in it lies."""

import contextlib
import importlib.util
import io
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock
import numpy as np
from etils import epath

from stx_jax import storage
from stx_jax.config import flatten
from stx_jax.errors import UsageError
from stx_jax.run.model import FORMAT_VERSION, check_format
from stx_jax.style.encoded import EncodedText

# Fields that make a run what it is. The others may change when it resumes.
_IDENTITY = ("method", "recipe", "seed", "data.vocab_size", "model.", "optimizer.", "train.batch_")
_ONLY_SPEED = "model.sampled_tokens"
_TEXT_ARRAYS = ("words", "offsets", "style_offsets")


class RunDirectory:
    def __init__(self, path: epath.PathLike) -> None:
        self.name = os.fspath(path)
        self.is_local = storage.is_local(path)
        if not self.is_local:
            _require_bucket_support(self.name)
        # Orbax needs an absolute path.
        self.path = epath.Path(path).expanduser().resolve() if self.is_local else epath.Path(path)
        self.manifest_file = self.path / "run.json"
        self.model = self.path / "model"
        self.checkpoints = self.path / "checkpoints"
        self.encoded = self.path / "encoded"
        self.corpus = self.path / "corpus"
        self.logs = self.path / "logs"
        self.evaluation = self.path / "eval"

    def manifest(self) -> dict[str, Any] | None:
        if not self.manifest_file.exists():
            return None
        try:
            manifest: dict[str, Any] = storage.read_json(self.manifest_file)
            check_format(manifest, self.path)
        except UsageError:
            raise
        except (ValueError, KeyError, TypeError) as error:
            raise UsageError(
                f"{self.manifest_file} is damaged or not ours. Choose another --workdir."
            ) from error
        return manifest

    def refuse_strangers(self) -> None:
        """Before a first run: nothing that we would write may be there already."""
        if self.path.exists() and not self.path.is_dir():
            raise UsageError(f"{self.name} is a file. Give a folder as --workdir.")
        for ours in (self.model, self.checkpoints, self.encoded, self.corpus, self.logs):
            if ours.exists():
                raise UsageError(
                    f"{self.name} holds {ours.name}/ but is no stx_jax run. "
                    "Choose another --workdir."
                )

    def refuse_another_run(self, held: Mapping[str, Any], asked: Mapping[str, Any]) -> None:
        """Each side has a `config` and a `corpus` fingerprint."""
        old, new = flatten(held["config"]), flatten(asked["config"])
        names = ["method"] if old["method"] != new["method"] else list(new)
        differences = [
            f"{name} is {old[name]}, not {new[name]}"
            for name in names
            if name.startswith(_IDENTITY) and name != _ONLY_SPEED and old[name] != new[name]
        ]
        if held["corpus"] != asked["corpus"]:
            differences.insert(0, "its corpus has other training text")
        if differences:
            more = f"; and {len(differences) - 3} more" if len(differences) > 3 else ""
            raise UsageError(
                f"{self.name} holds another run: {'; '.join(differences[:3])}{more}. "
                "Choose another --workdir, or give the same settings to resume."
            )

    def write_manifest(self, manifest: Mapping[str, Any]) -> None:
        storage.write_json(self.manifest_file, {**manifest, "format_version": FORMAT_VERSION})

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps a second trainer out of a local directory. The lock dies with its process."""
        if not self.is_local:
            yield
            return
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout:
            raise UsageError(
                f"Another process is training in {self.name}. Stop it, or choose another --workdir."
            ) from None
        with lock:
            yield

    def remove_partial_files(self) -> None:
        """Those that a killed process left. Only the holder of the lock may do this."""
        if self.is_local:
            for folder in (self.path, self.model, self.encoded, self.corpus, self.logs):
                for file in Path(folder).glob(f".*{storage.PARTIAL}"):
                    file.unlink()

    def save_text(self, text: EncodedText) -> None:
        for name in _TEXT_ARRAYS:
            buffer = io.BytesIO()
            np.save(buffer, getattr(text, name), allow_pickle=False)
            storage.write_bytes(self.encoded / f"{name}.npy", buffer.getbuffer())

    def has_text(self) -> bool:
        return all((self.encoded / f"{name}.npy").exists() for name in _TEXT_ARRAYS)

    def load_text(self) -> EncodedText:
        """Memory-mapped where local, so that a host reads only the rows that it samples."""
        files = [self.encoded / f"{name}.npy" for name in _TEXT_ARRAYS]
        if self.is_local:
            return EncodedText(*(np.asarray(np.load(file, mmap_mode="r")) for file in files))
        return EncodedText(*(np.load(io.BytesIO(file.read_bytes())) for file in files))


def _require_bucket_support(name: str) -> None:
    if not name.startswith("gs://"):
        raise UsageError(f"{name} is neither a local folder nor a gs:// path.")
    if importlib.util.find_spec("gcsfs") is None:
        raise UsageError(f"{name} needs the package gcsfs: pip install 'stx_jax[gcs]'.")
