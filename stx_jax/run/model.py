"""The `model/` folder: all that rewriting needs, and nothing else."""

import dataclasses
import json
from typing import Any

import numpy as np
from etils import epath
from flax import traverse_util

from stx_jax import storage
from stx_jax.contracts import Params, Tables
from stx_jax.errors import UsageError
from stx_jax.run.bases import offer_bases
from stx_jax.run.model_folder import (
    DESCRIPTION,
    FORMAT_VERSION,
    TABLES,
    TOKENIZER,
    WEIGHTS,
    find_model,
    has_file,
    hashed,
    save_files,
)
from stx_jax.style.classifier import NgramClassifier
from stx_jax.style.vocabulary import Vocabulary
from stx_jax.text.words import TextForm


@dataclasses.dataclass(frozen=True)
class Prepared:
    """A model but for its weights. One that had a corpus has a classifier of that corpus."""

    config: dict[str, Any]
    styles: tuple[str, ...]
    tables: Tables = dataclasses.field(default_factory=dict)
    classifier: NgramClassifier | None = None

    @property
    def vocabulary(self) -> Vocabulary:
        return self.scorer.vocabulary

    @property
    def scorer(self) -> NgramClassifier:
        if self.classifier is None:
            raise UsageError("That needs a model that was trained on a corpus, and this had none.")
        return self.classifier


@dataclasses.dataclass(frozen=True)
class Trained:
    """What training adds. One file, so that it is replaced in one step."""

    step: int = 0
    params: Params = dataclasses.field(default_factory=dict)
    tables: Tables = dataclasses.field(default_factory=dict)
    # How far dev sentences move towards each style at each of `levels`; empty until the end.
    calibration: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros((0, 0)))
    levels: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(0))

    @property
    def is_finished(self) -> bool:
        return self.calibration.size > 0


def save_prepared(folder: epath.Path, prepared: Prepared) -> None:
    save_files(folder, prepared_files(prepared))


def save_trained(folder: epath.Path, trained: Trained) -> None:
    save_files(folder, trained_files(trained))


def prepared_files(prepared: Prepared) -> dict[str, bytes | memoryview]:
    files = {name: table for name, table in prepared.tables.items() if isinstance(table, bytes)}
    arrays: Tables = {"method": {n: t for n, t in prepared.tables.items() if n not in files}}
    description = {
        "format_version": FORMAT_VERSION,
        "styles": prepared.styles,
        "config": prepared.config,
        "files": list(files),
    }
    if classifier := prepared.classifier:
        vocabulary = classifier.vocabulary
        arrays["word_counts"] = vocabulary.counts
        arrays["classifier"] = {n: a for n, a in vars(classifier).items() if n != "vocabulary"}
        description |= {"form": vocabulary.form._asdict(), "spellings": vocabulary.spellings}
    return {
        **files,
        TABLES: storage.arrays_bytes(traverse_util.flatten_dict(arrays, sep="/")),
        DESCRIPTION: storage.json_bytes(description),
    }


def trained_files(trained: Trained) -> dict[str, bytes | memoryview]:
    flat = traverse_util.flatten_dict(vars(trained), sep="/")
    arrays = {name: np.asarray(array) for name, array in flat.items()}
    return {WEIGHTS: storage.arrays_bytes(arrays)}


def load_prepared(folder: epath.Path) -> Prepared:
    stored = hashed(folder)
    files = stored.read_all([DESCRIPTION, TABLES])
    with stored.parsing(TABLES):
        arrays = traverse_util.unflatten_dict(storage.parse_arrays(files[TABLES]), sep="/")
    with stored.parsing(DESCRIPTION):
        description, classifier = json.loads(files[DESCRIPTION]), None
        config, styles = description["config"], tuple(description["styles"])
        if "spellings" in description or "word_counts" in arrays:
            spellings, counts = description["spellings"], arrays.get("word_counts", np.zeros(0))
            if counts.shape != (len(styles), len(spellings)) or "classifier" not in arrays:
                raise stored.damage(TABLES, f"and {DESCRIPTION} are not of one model")
            vocabulary = Vocabulary(styles, TextForm(**description["form"]), spellings, counts)
            classifier = NgramClassifier(vocabulary, **arrays["classifier"])
    listed = stored.read_all(description.get("files", [TOKENIZER]))  # format 1 had only that one
    return Prepared(config, styles, arrays.get("method", {}) | listed, classifier)


def load_trained(folder: epath.Path) -> Trained:
    stored = hashed(folder)
    content = stored.read(WEIGHTS)
    with stored.parsing(WEIGHTS):
        arrays = traverse_util.unflatten_dict(storage.parse_arrays(content), sep="/")
        return Trained(**arrays | {"step": int(arrays["step"])})


def kept_weights(folder: epath.Path) -> Trained | None:
    """For the trainer, which makes lost weights again from its checkpoints."""
    return load_trained(folder) if (folder / WEIGHTS).exists() else None


def load_model(path: epath.PathLike) -> tuple[Prepared, Trained]:
    folder = find_model(path)
    prepared = load_prepared(folder)
    if not has_file(folder, WEIGHTS):
        raise UsageError(f"{path} has no {WEIGHTS} yet. Run its training command to go on.")
    offer_bases(folder)
    return prepared, load_trained(folder)
