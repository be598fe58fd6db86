"""A model on its way to others: an export with its card, and a model from the hub."""

import dataclasses
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import jax
import numpy as np
from etils import epath

from stx_jax.api.card import CARD, model_card
from stx_jax.api.weights import check_weights
from stx_jax.backbones.hub import PIN, Pin, fetch
from stx_jax.checks.critic.store import load_fitted
from stx_jax.checks.entailment import reader
from stx_jax.config import MIN_SENTENCES
from stx_jax.contracts import Params, Tables
from stx_jax.errors import UsageError
from stx_jax.methods import METHODS
from stx_jax.methods.protocol import Trainable
from stx_jax.methods.settings import freeze, with_fields
from stx_jax.rewriting.rewriter import Rewriter
from stx_jax.run import model_folder
from stx_jax.run.bases import base_files
from stx_jax.run.directory import RunDirectory
from stx_jax.run.export import write_export
from stx_jax.run.hashes import SUMS
from stx_jax.run.model import Prepared, Trained, load_model, prepared_files, trained_files
from stx_jax.style.classifier import NgramClassifier
from stx_jax.style.privacy import without_rare_words
from stx_jax.text.style_names import fold

# As in the hub's own addresses, a slash in a revision is %2F unless it starts with refs/.
_REVISION = r"refs/\w+/[\w.+-]+|[\w.+%-]+"
_HUB = re.compile(rf"hf://([\w.-]+/[\w.-]+)(?:@({_REVISION}))?((?:/[\w-][\w.-]*)*)/?")
_UNLISTED = (model_folder.TOKENIZER, model_folder.TABLES, model_folder.WEIGHTS)  # format 1


def export(path: epath.PathLike, destination: epath.PathLike, with_bases: bool = False) -> None:
    """The card has no hash, so that its owner may edit it. One that is there is kept."""
    check_destination(destination)
    path = fetched(path)
    prepared, trained = load_model(path)
    check_weights(folder := model_folder.find_model(path))
    if prepared.classifier:
        prepared, trained = _shareable(RunDirectory(folder.parent), prepared, trained)
    else:
        settings = freeze(prepared.config)
        METHODS[settings.method].load(settings, prepared).check_shareable()
    bases = _bases(folder, prepared) if with_bases else {}
    files = model_folder.exported_files(
        folder, {**prepared_files(prepared), **trained_files(trained), **bases}
    )
    if CARD not in files:
        files[CARD] = model_card(path, prepared, trained, files).encode()
    write_export(destination, files)


def check_destination(destination: epath.PathLike) -> None:
    if os.fspath(destination).startswith("hf://"):
        raise UsageError("Export to a folder, then send it with `hf upload OWNER/NAME FOLDER`.")


def _bases(folder: epath.Path, prepared: Prepared) -> dict[str, Path]:
    """The files of every pretrained model that the writer and its critics read."""
    files: dict[str, Path] = {}
    if PIN in prepared.tables:
        chats = prepared.config["method"] == "prompted"
        files |= base_files(Pin.from_bytes(prepared.tables[PIN]), chats)
    if fitted := load_fitted(folder):
        files |= base_files(fitted.base)
    if freeze(prepared.config).rewrite.entailment:
        files |= base_files(Pin(**reader.shipped().description["base"]))
    return files


def save_model(
    destination: epath.PathLike,
    method: str,
    styles: Sequence[str],
    config: Mapping[str, Any] = {},
    params: Params | None = None,
    tables: Tables | None = None,
) -> None:
    """Stores a model that has no corpus and no run, of a writer that is registered as `method`."""
    if len(styles) < 2 or len(set(map(fold, styles))) < len(styles):
        raise UsageError(f"A model needs two or more different styles, not {list(styles)}.")
    if method in METHODS and issubclass(METHODS[method], Trainable):
        raise UsageError(f"The {method} method needs a corpus. Train it.")
    settings = with_fields(freeze({"method": method}), config)
    prepared = Prepared(settings.to_dict(), tuple(styles), tables or {})
    for name, table in prepared.tables.items():
        if not isinstance(table, bytes | np.ndarray | jax.Array):
            raise UsageError(
                f"The table {name!r} is {type(table).__name__}. Give bytes or an array."
            )
    trained = Trained(0, params or {})
    Rewriter(
        METHODS[method].load(settings, prepared), settings.rewrite, prepared, trained
    )  # opens?
    files = prepared_files(prepared) | trained_files(trained)
    write_export(destination, model_folder.with_hashes(files))


def _shareable(run: RunDirectory, prepared: Prepared, trained: Trained) -> tuple[Prepared, Trained]:
    """With no path, and no word or phrase that few of the training sentences have."""
    vocabulary, classifier, config = prepared.vocabulary, prepared.scorer, prepared.config
    text, new_ids = None, np.arange(len(vocabulary.words))
    min_sentences = config["data"].get("min_sentences", 1)
    if min_sentences < MIN_SENTENCES:
        if not (run.manifest_file.exists() and run.has_text()):
            raise UsageError(
                "This model holds words that few of its training sentences have, and only that "
                "text can tell which. Export it from its run directory."
            )
        min_sentences = MIN_SENTENCES
        vocabulary, text, new_ids = without_rare_words(vocabulary, run.load_text(), min_sentences)
        classifier = NgramClassifier.train(vocabulary, text, min_sentences)
    shareable = METHODS[config["method"]].shareable
    tables = shareable(prepared.tables | trained.tables, vocabulary, text, new_ids)
    config = config | {"data": config["data"] | {"path": "", "min_sentences": min_sentences}}
    return (
        Prepared(config, prepared.styles, tables, classifier),
        dataclasses.replace(trained, tables={}),
    )


def fetched(path: epath.PathLike) -> epath.PathLike:
    """The cached copy of `hf://OWNER/NAME[@REVISION][/FOLDER]`. Any other path is itself.

    Only the model's own files are fetched, all from one commit, and loading checks their hashes.
    """
    address = os.fspath(path)
    if not address.startswith("hf://"):
        return path
    if not (match := _HUB.fullmatch(address)):
        raise UsageError(
            f"{address} is not of the form hf://OWNER/NAME or hf://OWNER/NAME@REVISION."
        )
    repository, revision, inside = match[1], match[2] or "main", PurePosixPath(match[3].strip("/"))

    def needed(name: str) -> Path:
        if file := fetch(repository, revision, str(inside / name)):
            return file
        raise UsageError(f"{address} has no {name}. It must hold what `stx export` wrote.")

    folder = needed(model_folder.DESCRIPTION).parent
    revision = folder.parts[-1 - len(inside.parts)]
    for name in (SUMS, CARD):
        fetch(repository, revision, str(inside / name))
    for name in model_folder.hashed(epath.Path(folder)).listed() or _UNLISTED:
        needed(name)
    return folder
