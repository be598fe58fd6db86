"""A model on its way to others: an export with its card, and a model from the hub."""

import os
import re
from pathlib import Path

import huggingface_hub
from etils import epath

from stx_jax.api.card import CARD, model_card
from stx_jax.errors import UsageError, first_line
from stx_jax.run import model_folder
from stx_jax.run.hashes import SUMS
from stx_jax.run.model import load_model

_HUB = re.compile(r"hf://([\w.-]+/[\w.-]+)(?:@([\w.-]+))?((?:/[\w-][\w.-]*)*)/?")
_UNLISTED = (model_folder.TOKENIZER, model_folder.TABLES, model_folder.WEIGHTS)  # format 1


def export(path: epath.PathLike, destination: epath.PathLike) -> None:
    """The card has no hash, so that its owner may edit it. One that is there is kept."""
    if os.fspath(destination).startswith("hf://"):
        raise UsageError("Export to a folder, then send it with `hf upload OWNER/NAME FOLDER`.")
    path = fetched(path)
    prepared, trained = load_model(path)
    files = model_folder.exported_files(model_folder.find_model(path))
    if CARD not in files:
        files[CARD] = model_card(path, prepared, trained, files).encode()
    model_folder.write_export(destination, files)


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
    repository, revision, inside = match[1], match[2], match[3].strip("/")

    def fetch(name: str, needed: bool = True) -> Path:
        try:
            return Path(
                huggingface_hub.hf_hub_download(
                    repository, name, subfolder=inside, revision=revision
                )
            )
        except Exception as error:  # the hub's errors and its HTTP client's share no base
            if not needed and isinstance(error, huggingface_hub.errors.EntryNotFoundError):
                return Path()
            raise UsageError(
                f"Cannot fetch {name} of {address}: {first_line(error.__cause__ or error)}\n"  # type: ignore[arg-type]
                "Check the name and the connection. It must hold what `stx export` wrote, and a "
                "private one needs `hf auth login`."
            ) from error

    folder = fetch(model_folder.DESCRIPTION).parent
    revision = folder.parts[-1 - len(Path(inside).parts)]
    for name in (SUMS, CARD):
        fetch(name, needed=False)
    for name in model_folder.hashed(epath.Path(folder)).listed() or _UNLISTED:
        fetch(name)
    return folder
