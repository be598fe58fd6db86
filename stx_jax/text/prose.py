"""Writes a benchmark's sentences as ordinary text, for raters and for pretrained judges."""

import re

from stx_jax.text.words import TextForm


def as_prose(text: str, form: TextForm) -> str:
    """Undoes tokenising and lower-casing, which a reader would take for errors."""
    if form.tokenised:
        text = form.normalise(text)
        if form.number_token:
            text = text.replace(form.number_token, "2")
        if form.apostrophes == "dropped":
            text = re.sub(r"(?<=\w) (t|s|m|d|re|ve|ll)\b", r"'\1", text)
        text = re.sub(r" (?=[.,!?;:%)]|n't\b|'(?:s|m|d|re|ve|ll)\b)|(?<=[($]) ", "", text)
    text = text.strip()
    if form.lowercase:
        text = re.sub(r"\bi\b", "I", text)
        text = text[:1].upper() + text[1:]
    return text
