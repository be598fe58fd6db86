"""The `model/` folder: all that rewriting needs, and nothing else."""

import dataclasses
import zipfile
from typing import Any

import numpy as np
from etils import epath
from flax import traverse_util

from stx_jax import storage
from stx_jax.contracts import Params, Tables
from stx_jax.errors import UsageError
from stx_jax.style.classifier import StyleClassifier
from stx_jax.style.tokenizer import Tokenizer
from stx_jax.style.vocabulary import Vocabulary
from stx_jax.text.words import TextForm

FORMAT_VERSION = 1
DESCRIPTION, TOKENIZER, TABLES, WEIGHTS = (
    "model.json",
    "tokenizer.model",
    "tables.npz",
    "weights.npz",
)


@dataclasses.dataclass(frozen=True)
class Prepared:
    """What is learnt from the text before training."""

    config: dict[str, Any]
    styles: tuple[str, ...]
    vocabulary: Vocabulary
    classifier: StyleClassifier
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


def check_format(description: dict[str, Any], where: epath.Path) -> None:
    version = description["format_version"]
    if version > FORMAT_VERSION:
        raise UsageError(
            f"{where} has format version {version}, and this stx_jax reads up to "
            f"{FORMAT_VERSION}. Upgrade stx_jax to open it."
        )


def save_prepared(folder: epath.Path, prepared: Prepared) -> None:
    vocabulary, classifier = prepared.vocabulary, prepared.classifier
    storage.write_bytes(folder / TOKENIZER, vocabulary.tokenizer.model)
    arrays = {
        "word_counts": vocabulary.counts,
        "classifier": {"features": classifier.features, "weights": classifier.weights},
        "method": prepared.tables,
    }
    storage.write_arrays(folder / TABLES, traverse_util.flatten_dict(arrays, sep="/"))
    # Last, since its presence says that the rest is there.
    description = {
        "format_version": FORMAT_VERSION,
        "styles": prepared.styles,
        "config": prepared.config,
        "form": vocabulary.form._asdict(),
        "spellings": vocabulary.spellings,
    }
    storage.write_json(folder / DESCRIPTION, description)


def save_trained(folder: epath.Path, trained: Trained) -> None:
    arrays = traverse_util.flatten_dict(vars(trained), sep="/")
    storage.write_arrays(folder / WEIGHTS, {name: np.asarray(a) for name, a in arrays.items()})


def load_prepared(folder: epath.Path) -> Prepared:
    description = storage.read_json(folder / DESCRIPTION)
    check_format(description, folder)
    arrays = traverse_util.unflatten_dict(storage.read_arrays(folder / TABLES), sep="/")
    vocabulary = Vocabulary(
        TextForm(**description["form"]),
        description["spellings"],
        arrays["word_counts"],
        Tokenizer((folder / TOKENIZER).read_bytes()),
    )
    classifier = StyleClassifier(**arrays["classifier"])
    styles = tuple(description["styles"])
    return Prepared(description["config"], styles, vocabulary, classifier, arrays.get("method", {}))


def load_trained(folder: epath.Path) -> Trained:
    arrays = traverse_util.unflatten_dict(storage.read_arrays(folder / WEIGHTS), sep="/")
    return Trained(**{"tables": {}, **arrays, "step": int(arrays["step"])})


def find_model(path: epath.PathLike) -> epath.Path:
    """The model folder of a run directory, or an exported one itself."""
    path = epath.Path(path)
    for folder in (path / "model", path):
        if (folder / DESCRIPTION).exists():
            return folder
    cause = "holds no model" if path.exists() else "does not exist"
    raise UsageError(
        f"{path} {cause}. Give the --workdir of a training run, or an exported folder."
    )


def load_model(path: epath.PathLike) -> tuple[Prepared, Trained]:
    folder = find_model(path)
    try:
        prepared = load_prepared(folder)
        if not (folder / WEIGHTS).exists():
            raise UsageError(f"{path} has no weights yet. Run its training command to go on.")
        return prepared, load_trained(folder)
    except UsageError:
        raise
    except (OSError, EOFError, ValueError, KeyError, RuntimeError, zipfile.BadZipFile) as error:
        raise UsageError(
            f"The model in {folder} is damaged ({error}). Copy it again, or delete that folder "
            "and run the training command again to rebuild it from the checkpoints."
        ) from error


def export_model(path: epath.PathLike, destination: epath.PathLike) -> None:
    load_model(path)
    folder, destination = find_model(path), epath.Path(destination)
    if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
        raise UsageError(f"{destination} already exists. Export to a new or empty folder.")
    for name in (TOKENIZER, TABLES, WEIGHTS, DESCRIPTION):
        storage.write_bytes(destination / name, (folder / name).read_bytes())
