"""The files of a `model/` folder, whatever they hold: finding, checking and exporting them."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from etils import epath

from stx_jax import ready, storage
from stx_jax.errors import UsageError
from stx_jax.run import archive
from stx_jax.run.contents import Content, sha256_of
from stx_jax.run.hashes import SUMS, HashedFolder, listing

FORMAT_VERSION = 3
DESCRIPTION, TOKENIZER, TABLES, WEIGHTS = _FORMAT_1_FILES = (
    "model.json",
    "tokenizer.model",
    "tables.npz",
    "weights.npz",
)
BASES = "bases/"  # holds a folder for each pretrained model that an export carries
_REMEDY = (
    "Copy it again or, in a run, move model/ away and run the training command again to rebuild "
    "it from the checkpoints."
)


def check_format(description: dict[str, Any], where: epath.Path) -> None:
    version = description["format_version"]
    if version > FORMAT_VERSION:
        raise UsageError(
            f"{where} has format version {version}, and this stx_jax reads up to "
            f"{FORMAT_VERSION}. Upgrade stx_jax to open it."
        )


def hashed(folder: epath.Path) -> HashedFolder:
    """The version comes first, since a newer format may keep its hashes in another way."""
    files = HashedFolder(folder, _REMEDY)
    if not (folder / DESCRIPTION).exists():
        return files
    content = (folder / DESCRIPTION).read_bytes()
    with files.parsing(DESCRIPTION):
        check_format(description := json.loads(content), folder / DESCRIPTION)
    # Format 1 had no hashes. It gains them with the first file that is added to it.
    is_old = description["format_version"] == 1
    return HashedFolder(folder, _REMEDY, _FORMAT_1_FILES) if is_old else files


def save_files(folder: epath.Path, files: Mapping[str, bytes | memoryview]) -> None:
    """Adds or replaces all of these files in one step. In a run, hold its lock."""
    if archive.is_unpacked(folder):
        raise UsageError("An archive cannot be changed. Unpack it, and give its folder.")
    stored = hashed(folder)
    if stored.listed() is None:  # what is there is about to be vouched for
        stored.verify(filter(stored.has, _FORMAT_1_FILES))
    stored.write(files)


def has_file(folder: epath.Path, name: str) -> bool:
    """Whether it was ever saved. A lost one counts, so that reading it reports the loss."""
    return hashed(folder).has(name)


def find_model(path: epath.PathLike) -> epath.Path:
    """The model folder of a ready-made model, a run directory, an archive or an export."""
    path = ready.folder_of(path) or path
    path = epath.Path(path).expanduser() if storage.is_local(path) else epath.Path(path)
    folders = [path / "model", path]
    if path.exists() and archive.is_archive(path):
        copy = archive.unpacked(path)
        holding = (copy / name for name in storage.files_in(copy))
        folders = [file.parent for file in holding if file.name in (DESCRIPTION, WEIGHTS)]
        if len(set(folders)) > 1:
            raise UsageError(f"{path} holds several models. Unpack it, and give the folder of one.")
    for folder in folders:
        if any((folder / name).exists() for name in (DESCRIPTION, TABLES, WEIGHTS)):
            return folder
    cause = "holds no model" if path.exists() else "does not exist"
    raise UsageError(
        f"{path} {cause}. Give the folder of a training run, or an export: a folder, a .zip, "
        f"a .tar or a .tgz. The ready-made models are {' and '.join(ready.MODELS)}."
    )


def exported_files(
    folder: epath.Path, changed: Mapping[str, bytes | memoryview | Path]
) -> dict[str, Content]:
    """All of the folder but its bases, checked, with these files changed and new hashes."""
    stored = hashed(folder)
    names = stored.listed() or filter(stored.has, _FORMAT_1_FILES)
    files = stored.read_all(name for name in names if not name.startswith(BASES))
    others = (name for name in stored.others({*files, *changed}) if not name.startswith(BASES))
    unlisted = {name: (folder / name).read_bytes() for name in others}
    return with_hashes({**files, **changed}, unlisted)


def with_hashes(
    files: Mapping[str, bytes | memoryview | Path], unlisted: Mapping[str, bytes] = {}
) -> dict[str, Content]:
    contents = {
        name: file if isinstance(file, Path) else bytes(file) for name, file in files.items()
    }
    hashes = {name: sha256_of(content) for name, content in contents.items()}
    return {SUMS: listing(hashes), **unlisted, **contents}
