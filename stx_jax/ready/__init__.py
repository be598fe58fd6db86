"""The ready-made models, each in a folder here. `python -m data.recipes` builds them."""

import os
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent
GUARD = FOLDER / "guard"  # the entailment check's adapters, which they share


class ReadyMade(NamedTuple):
    styles: tuple[str, ...]
    purpose: str
    bases: tuple[str, ...] = ("facebook/bart-base", "cross-encoder/nli-MiniLM2-L6-H768")
    download_bytes: int = 889_000_000


MODELS = {
    "tone": ReadyMade(("casual", "plain", "formal"), "Changes how formal and courteous a text is."),
    "civil": ReadyMade(("toxic", "neutral"), "Takes insults and swearing out, and no more."),
    "sentiment": ReadyMade(
        ("negative", "positive"),
        "Turns a review's complaints into praise, and back.",
        ("facebook/bart-base",),
        560_000_000,
    ),
}


def folder_of(name: str | os.PathLike[str]) -> Path | None:
    """If that is the name of a ready-made model, and not of a folder, which wins."""
    return FOLDER / name if os.fspath(name) in MODELS and not Path(name).is_dir() else None
