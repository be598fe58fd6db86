"""Marks of how a text was gathered, which tell styles apart though they are no style."""

import html
from collections.abc import Callable

import numpy as np
import regex

from stx_jax.corpora.corpus import Lines
from stx_jax.text.prose import attach_marks
from stx_jax.text.words import looks_tokenised

_SAMPLE = 2000
_GAP = 0.4  # between two styles' shares of sentences
_MARKUP = regex.compile(r"</?\w[^<>]{0,80}>|&#?\w{2,8};")
_SIGNS: dict[str, Callable[[str], object]] = {
    "end with a full stop": lambda line: line.rstrip().endswith("."),
    "have capital letters": lambda line: line != line.lower(),
    "are all in capitals": str.isupper,
    "have a space before punctuation": looks_tokenised,
    "have curly quotes or apostrophes": regex.compile("[‘’“”]").search,
    "start with a quote, a bullet or a number": regex.compile(r"\s*[\"'“‘*•\-\d]").match,
    "have HTML tags or entities": _MARKUP.search,
}


_OPENING = regex.compile(r"^\W*(?:\d{1,3}[.)]\s)?\W*")
_MARKS = regex.compile(r"""["“”„«»]|``|''|(?<!\w)['‘](?![smd]\b|re\b|ve\b|ll\b)|['’](?!\w)""")
_FULL_STOP = regex.compile(r"(?<!\.)[.。]\s*$")


def without_artefacts(text: str) -> str:
    """Less its markup, its bullet, its quotation marks and its final full stop."""
    text = _OPENING.sub("", _MARKS.sub(" ", _MARKUP.sub(" ", html.unescape(text))))
    return attach_marks(_FULL_STOP.sub("", " ".join(text.split())).rstrip())


def with_random_artefacts(text: str, random: np.random.Generator) -> str:
    """For a network to learn from, so that these marks say nothing of the style."""
    text = attach_marks(_FULL_STOP.sub("", _MARKUP.sub("", text).rstrip(' "”')).lstrip(' "“*•-'))
    text = text.rstrip() + "." * (text.rstrip()[-1:].isalnum() and random.random() < 0.5)
    return text.replace("’", "'")


def artefact_warnings(lines: Lines) -> list[str]:
    samples = {style: text[:: max(1, len(text) // _SAMPLE)] for style, text in lines.items()}
    found = []
    for what, has in _SIGNS.items():
        shares = {style: np.mean([bool(has(x)) for x in text]) for style, text in samples.items()}
        most, *_, least = sorted(shares, key=lambda style: -shares[style])
        if shares[most] - shares[least] >= _GAP:
            found.append(
                f"Warning: {shares[most]:.0%} of {most} sentences {what}, and "
                f"{shares[least]:.0%} of {least}."
            )
    advice = "Rewrites may copy that habit. If it is no part of the style, write all styles alike."
    return [*found, advice] if found else []
