"""A critic's files in the `model/` folder. Its base model is named there, and not stored."""

import dataclasses
import json

import numpy as np
from etils import epath
from flax import traverse_util

from stx_jax import storage
from stx_jax.backbones.hub import Pin
from stx_jax.backbones.linear import Weights
from stx_jax.backbones.tensors import split_fused
from stx_jax.checks.critic.reading import Scale
from stx_jax.checks.soundness import Coefficients
from stx_jax.errors import UsageError
from stx_jax.run.model_folder import has_file, hashed, save_files

VERSION = 1  # of the signals: raise it when one changes, since coefficients then mean otherwise
_DESCRIPTION, _HEAD = "critic.json", "critic.npz"


@dataclasses.dataclass(frozen=True)
class Fitted:
    base: Pin
    scale: Scale
    head: Weights
    coefficients: Coefficients


def save_fitted(folder: epath.Path, fitted: Fitted) -> None:
    base, coefficients = dataclasses.asdict(fitted.base), fitted.coefficients
    description = {"version": VERSION, "base": base, "coefficients": coefficients}
    arrays = traverse_util.flatten_dict(
        {"scale": fitted.scale._asdict(), "head": fitted.head}, sep="/"
    )
    head = storage.arrays_bytes({name: np.asarray(array) for name, array in arrays.items()})
    save_files(folder, {_DESCRIPTION: storage.json_bytes(description), _HEAD: head})


def load_fitted(folder: epath.Path) -> Fitted | None:
    if not has_file(folder, _DESCRIPTION):
        return None
    files = hashed(folder)
    content = files.read_all([_DESCRIPTION, _HEAD])
    with files.parsing(_HEAD):
        arrays = traverse_util.unflatten_dict(storage.parse_arrays(content[_HEAD]), sep="/")
        scale, head = Scale(**arrays["scale"]), _upgraded(arrays["head"])
    with files.parsing(_DESCRIPTION):
        description = json.loads(content[_DESCRIPTION])
        if description["version"] == VERSION:
            return Fitted(Pin(**description["base"]), scale, head, description["coefficients"])
    raise UsageError(
        f"The critic in {folder} is from another version of stx_jax. Upgrade stx_jax, or run "
        "`stx critic` again."
    )


def _upgraded(head: Weights) -> Weights:
    """The first critics stored their block as "layer", with one fused attention projection."""
    if old := head.pop("layer", None):
        head["block"] = {
            "self_attention": split_fused(old["attention_in"]) | {"out": old["attention_out"]},
            "self_attention_norm": old["attention_norm"],
            "mlp": {"up": old["hidden_in"], "down": old["hidden_out"]},
            "mlp_norm": old["hidden_norm"],
        }
    return head
