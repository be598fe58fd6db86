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
    """What is learnt from the text before training."""

    config: dict[str, Any]
    styles: tuple[str, ...]
    vocabulary: Vocabulary
    classifier: NgramClassifier
    tables: Tables


@dataclasses.dataclass(frozen=True)
class Trained:
    """What training adds. One file, so that it is replaced in one step."""

    step: int
    params: Params
    tables: Tables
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
    vocabulary, classifier = prepared.vocabulary, prepared.classifier
    own = {name: table for name, table in prepared.tables.items() if isinstance(table, bytes)}
    arrays = {
        "word_counts": vocabulary.counts,
        "classifier": {n: a for n, a in vars(classifier).items() if n != "vocabulary"},
        "method": {name: table for name, table in prepared.tables.items() if name not in own},
    }
    description = {
        "format_version": FORMAT_VERSION,
        "styles": prepared.styles,
        "config": prepared.config,
        "form": vocabulary.form._asdict(),
        "files": list(own),
        "spellings": vocabulary.spellings,
    }
    return {
        **own,
        TABLES: storage.arrays_bytes(traverse_util.flatten_dict(arrays, sep="/")),
        DESCRIPTION: storage.json_bytes(description),
    }


def trained_files(trained: Trained) -> dict[str, bytes | memoryview]:
    flat = traverse_util.flatten_dict(vars(trained), sep="/")
    arrays = {name: np.asarray(array) for name, array in flat.items()}
    return {WEIGHTS: storage.arrays_bytes(arrays)}


def load_prepared(folder: epath.Path) -> Prepared:
    held = hashed(folder)
    files = held.read_all([DESCRIPTION, TABLES])
    with held.parsing(TABLES):
        arrays = traverse_util.unflatten_dict(storage.parse_arrays(files[TABLES]), sep="/")
        classifier, counts = arrays["classifier"], arrays["word_counts"]
    with held.parsing(DESCRIPTION):
        description = json.loads(files[DESCRIPTION])
        form = TextForm(**description["form"])
        config, styles = description["config"], tuple(description["styles"])
        if counts.shape != (len(styles), len(description["spellings"])):
            raise held.damage(TABLES, f"and {DESCRIPTION} are not of one model")
        vocabulary = Vocabulary(form, description["spellings"], counts)
    own = held.read_all(description.get("files", [TOKENIZER]))  # format 1 had only that one
    tables = arrays.get("method", {}) | own
    return Prepared(config, styles, vocabulary, NgramClassifier(vocabulary, **classifier), tables)


def load_trained(folder: epath.Path) -> Trained:
    held = hashed(folder)
    content = held.read(WEIGHTS)
    with held.parsing(WEIGHTS):
        arrays = traverse_util.unflatten_dict(storage.parse_arrays(content), sep="/")
        return Trained(**{"tables": {}, **arrays, "step": int(arrays["step"])})


def kept_weights(folder: epath.Path) -> Trained | None:
    """For the trainer, which makes lost weights again from its checkpoints."""
    return load_trained(folder) if (folder / WEIGHTS).exists() else None


def load_model(path: epath.PathLike) -> tuple[Prepared, Trained]:
    folder = find_model(path)
    prepared = load_prepared(folder)
    if not has_file(folder, WEIGHTS):
        raise UsageError(f"{path} has no {WEIGHTS} yet. Run its training command to go on.")
    return prepared, load_trained(folder)
