"""A run directory: whose it is, and where each thing in it lies."""

import contextlib
import importlib.util
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock
import numpy as np
from etils import epath

from stx_jax import storage
from stx_jax.config import flatten
from stx_jax.errors import DamageError, UsageError, option
from stx_jax.lock import locked
from stx_jax.run import manifest
from stx_jax.run.hashes import HashedFolder
from stx_jax.run.model import load_prepared
from stx_jax.run.model_folder import DESCRIPTION, WEIGHTS, hashed
from stx_jax.run.seeds import scores_folder
from stx_jax.style.encoded import EncodedText, spelt_out, without_unknown

# Fields that make a run what it is. The others may change when it resumes.
_IDENTITY = (
    *("method", "recipe", "seed", "model.", "optimizer."),
    *("data.vocab_size", "data.min_sentences", "train.batch_size"),
)
_TEXT_ARRAYS = ("words", "offsets", "style_offsets")
_RAW_ARRAYS = ("raw", "raw_offsets", "pairs")  # format 1 lacks these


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
        self.evaluation = self.scores("test")

    def scores(self, split: str, raw: bool = False) -> epath.Path:
        return scores_folder(self.path, split, raw)

    def manifest(self) -> dict[str, Any] | None:
        return manifest.read(self.manifest_file)

    def refuse_strangers(self) -> None:
        """Before a first run: nothing that we would write may be there already."""
        if self.path.exists() and not self.path.is_dir():
            raise UsageError(f"{self.name} is a file. Give a folder as {option('workdir')}.")
        if (self.path / DESCRIPTION).exists() or (self.path / WEIGHTS).exists():
            raise UsageError(
                f"{self.name} is an exported model, which cannot be trained further. "
                f"Choose another {option('workdir')}."
            )
        for ours in (self.model, self.checkpoints, self.encoded, self.corpus, self.logs):
            if ours.exists():
                raise UsageError(
                    f"{self.name} holds {ours.name}/ but is no stx_jax run, or has lost its "
                    f"{self.manifest_file.name}. Restore that file, or choose another "
                    f"{option('workdir')}."
                )

    def refuse_another_run(self, held: Mapping[str, Any], asked: Mapping[str, Any]) -> None:
        """Each side has a `config` and a `corpus` fingerprint."""
        old, new = flatten(held["config"]), flatten(asked["config"])
        names = ["method"] if old["method"] != new["method"] else list(new)
        differences = [
            f"{name} is {old[name]}, not {new[name]}"
            for name in names
            if name.startswith(_IDENTITY) and old[name] != new[name]
        ]
        if held["corpus"] != asked["corpus"]:
            differences.insert(0, "its corpus has other training text")
        if differences:
            more = f"; and {len(differences) - 3} more" if len(differences) > 3 else ""
            raise UsageError(
                f"{self.name} holds another run: {'; '.join(differences[:3])}{more}. "
                f"Choose another {option('workdir')}, or give the same settings to resume."
            )

    def write_manifest(self, fields: Mapping[str, Any]) -> None:
        if self._is_unhashed():
            if self.has_text():
                self._check_unhashed_text()
                self.text_files().seal()
            if storage.files_in(self.corpus):
                self.corpus_files().seal()
        manifest.write(self.manifest_file, fields)

    def _check_unhashed_text(self) -> None:
        """Before it is vouched for."""
        words, offsets, styles = self._text_arrays(_TEXT_ARRAYS)
        for name, starts, end in (
            ("offsets", offsets, len(words)),
            ("style_offsets", styles, len(offsets) - 1),
        ):
            if starts[0] != 0 or starts[-1] != end or (np.diff(starts) <= 0).any():
                raise self.text_files().damage(f"{name}.npy", "is damaged: it is out of order")
        if (self.model / DESCRIPTION).exists():
            self.check_text_against_model()

    def check_text_against_model(self) -> None:
        """The model knows how often each style has each word."""
        words, offsets, styles = self._text_arrays(_TEXT_ARRAYS)
        known = load_prepared(self.model).vocabulary.counts
        size = known.shape[1]
        found = [
            np.bincount(without_unknown(of_style).clip(0, size), minlength=size).tolist()
            for of_style in np.split(words, offsets[styles[1:-1]])
        ]
        if found != known.tolist():
            raise DamageError(
                f"{self.encoded / 'words.npy'} has other words than {self.model} knows, so one is "
                "damaged or another run's. Move that folder away, and run the same command again."
            )

    def _is_unhashed(self) -> bool:
        return (self.manifest() or {}).get("format_version") == 1

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps a second writer out of a local directory."""
        with contextlib.ExitStack() as stack:
            try:
                if self.is_local:
                    self.path.mkdir(parents=True, exist_ok=True)
                    stack.enter_context(locked(Path(self.path, ".lock"), wait=False))
            except filelock.Timeout as error:
                raise UsageError(
                    f"Another process is training in {self.name}, and holds {error.lock_file}. "
                    f"Stop it, or choose another {option('workdir')}."
                ) from None
            yield

    def tidy(self) -> None:
        """Ends or undoes the writes of a killed process. Only the lock's holder may do this."""
        hashed(self.model).settle()
        self.text_files().settle()
        if self.is_local:
            for folder in (self.path, self.model, self.encoded, self.corpus, self.logs):
                for file in Path(folder).glob(f".*{storage.PARTIAL}"):
                    file.unlink()

    def text_files(self) -> HashedFolder:
        remedy = "Move encoded/ away, and run the training command again to rebuild it."
        old = [f"{name}.npy" for name in _TEXT_ARRAYS] if self._is_unhashed() else []
        return HashedFolder(self.encoded, remedy, old)

    def corpus_files(self) -> HashedFolder:
        remedy = "Move corpus/ away, and run the training command again to rebuild it."
        old = storage.files_in(self.corpus) if self._is_unhashed() else []
        return HashedFolder(self.corpus, remedy, old)

    def save_text(self, text: EncodedText) -> None:
        arrays = {f"{name}.npy": storage.array_bytes(array) for name, array in vars(text).items()}
        self.text_files().write(arrays)

    def has_text(self) -> bool:
        files = self.text_files()
        return all(files.has(f"{name}.npy") for name in _TEXT_ARRAYS)

    def load_text(self) -> EncodedText:
        words = self._text_arrays(_TEXT_ARRAYS)
        if self.text_files().has("raw.npy"):
            return EncodedText(*words, *self._text_arrays(_RAW_ARRAYS))
        return spelt_out(load_prepared(self.model).vocabulary, *words)

    def _text_arrays(self, names: tuple[str, ...]) -> list[np.ndarray]:
        return [self.text_files().read_array(f"{name}.npy") for name in names]


def _require_bucket_support(name: str) -> None:
    if not name.startswith("gs://"):
        raise UsageError(f"{name} is neither a local folder nor a gs:// path.")
    if importlib.util.find_spec("gcsfs") is None:
        raise UsageError(f"{name} needs the package gcsfs: pip install 'stx_jax[gcs]'.")
