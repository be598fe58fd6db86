"""The pretrained models that an export carries, so that it loads with no network."""

from pathlib import Path

from etils import epath

from stx_jax import storage
from stx_jax.backbones.hub import Pin, Pretrained, offer_copy
from stx_jax.run.model_folder import BASES, hashed


def base_files(pin: Pin, chats: bool = False) -> dict[str, Path]:
    """By their names in an export."""
    files = Pretrained.from_pin(pin).needed_files(chats)
    return {f"{BASES}{pin.label}/{name}": path for name, path in files.items()}


def offer_bases(folder: epath.Path) -> None:
    """Has the model's pins read from its own folder, if that carries them and is on a disk."""
    stored = hashed(folder)
    names = [name for name in stored.listed() or () if name.startswith(BASES)]
    if not names or not storage.is_local(folder):
        return
    # Weights are large, and their pin checks them when they are opened.
    stored.verify(n for n in names if not (n.endswith(".safetensors") and (folder / n).exists()))
    for base in {Path(folder, name).parent for name in names}:
        offer_copy(base.absolute())
