"""Writes a benchmark's sentences as ordinary text, for raters and for pretrained models."""

import re

from stx_jax.text.english import CLITIC
from stx_jax.text.words import TextForm


def as_prose(text: str, form: TextForm, number: str = "2") -> str:
    """Undoes tokenising and lower-casing, which a reader would take for errors."""
    if form.tokenised:
        text = form.normalise(text)
        if form.number_token:
            text = text.replace(form.number_token, number)
        if form.apostrophes == "dropped":
            text = re.sub(rf"(?<=\w) (t|{CLITIC})\b", r"'\1", text)
        text = attach_marks(text)
    text = text.strip()
    if form.lowercase:
        text = re.sub(r"\bi\b", "I", text)
        text = text[:1].upper() + text[1:]
    return text


def attach_marks(text: str) -> str:
    return re.sub(rf" (?=[.,!?;:%)]|n't\b|'(?:{CLITIC})\b)|(?<=[($]) ", "", text)
