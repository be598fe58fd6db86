"""Looks for damage in a checkpoint of format 1, which has no hashes, by reading all of it."""

import json

import numpy as np
import tensorstore
from etils import epath

from stx_jax import storage
from stx_jax.errors import first_line
from stx_jax.run.hashes import HashedFolder

# What TensorStore says of bad or lost bytes. A network, a permission or memory has other codes.
_DAMAGE = ("DATA_LOSS", "FAILED_PRECONDITION", "OUT_OF_RANGE", "NOT_FOUND", "INVALID_ARGUMENT")


def is_one(folder: epath.Path) -> bool:
    """Orbax's manager wrote these beside the arrays. Later formats do not use it."""
    return any((folder / name).exists() for name in ("_CHECKPOINT_METADATA", "commit_success.txt"))


def verify(folder: epath.Path) -> None:
    present = storage.files_in(folder)
    files = HashedFolder(folder, "", present)
    if "manifest.ocdbt" not in present:
        raise files.damage("manifest.ocdbt", "is missing")
    for name in [*(name for name in present if name.startswith("array_metadatas/")), "_METADATA"]:
        content = files.read(name)
        with files.parsing(name):
            metadata = json.loads(content)
    with files.parsing("_METADATA"):
        arrays = [entry["key_metadata"][0]["key"] for entry in metadata["tree_metadata"].values()]

    base = {"driver": "file", "path": f"{folder}/"} if storage.is_local(folder) else f"{folder}/"
    context = tensorstore.Context()
    for array in arrays:
        store = {"driver": "ocdbt", "base": base, "path": array}
        try:
            opened = tensorstore.open({"driver": "zarr", "kvstore": store}, context=context)
            values = opened.result().read().result()
        except ValueError as error:
            if not str(error).startswith(_DAMAGE):
                raise
            raise files.damage("", f"is damaged ({first_line(error)})") from error
        if not np.isfinite(values).all():
            raise files.damage("", f"is damaged ({array} is not finite)")
