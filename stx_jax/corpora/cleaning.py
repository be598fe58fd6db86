"""Cuts a user's line or cell into sentences, and says which are of no use for training."""

import collections

import regex

from stx_jax.errors import UsageError
from stx_jax.text.sentences import WORD_CHARACTER, sentence_spans, valid_unicode

MAX_LINE_CHARACTERS = 1_000_000  # a longer line or cell is refused
MAX_SENTENCE_CHARACTERS = 1_000  # a longer sentence is skipped
MAX_WORDS = 120  # in a sentence, marks included; longer ones are neither learnt nor rewritten

_PARAGRAPH_BREAK = regex.compile(r"\n[^\S\n]*\n")
_CONTROL = regex.compile(r"\x1b\[[\d;]*[A-Za-z]|[\x00-\x08\x0e-\x1b\x7f\ufeff]")

Skipped = collections.Counter[str]


def within_limit(text: str, name: object, line: int) -> str:
    if len(text) > MAX_LINE_CHARACTERS:
        raise UsageError(
            f"{name}, line {line}: {len(text):,} characters, over the limit of "
            f"{MAX_LINE_CHARACTERS:,}. Put a sentence or a paragraph on each line."
        )
    return text


def usable_sentences(text: str, skipped: Skipped) -> list[str]:
    if not text.strip():
        skipped["blank"] += 1
    kept = []
    for raw in _PARAGRAPH_BREAK.split(text) if "\n" in text else [text]:
        paragraph = tidy(raw)
        for start, end in sentence_spans(paragraph):
            if reason := flaw(paragraph[start:end]):
                skipped[reason] += 1
            else:
                kept.append(paragraph[start:end])
    return kept


def tidy(text: str) -> str:
    """Single spaces, and none of the colour codes and control characters that exports leave."""
    return " ".join((text if text.isprintable() else _CONTROL.sub("", text)).split())


def flaw(sentence: str) -> str | None:
    """The reason to skip a sentence, if there is one."""
    if not sentence:
        return "blank"
    if len(sentence) > MAX_SENTENCE_CHARACTERS:
        return f"sentence over {MAX_SENTENCE_CHARACTERS:,} characters"
    if not WORD_CHARACTER.search(sentence):
        return "no words"
    if not sentence.isascii() and valid_unicode(sentence) != sentence:
        return "invalid Unicode"
    return None
