"""Finds what a candidate changed, and keeps only the changes that may be made."""

import difflib
from collections.abc import Sequence
from typing import NamedTuple

from stx_jax.methods.words.sentence import Sentence
from stx_jax.style.vocabulary import Vocabulary
from stx_jax.text.english import STEMS_BEFORE_NT, TAKE_NT

_TELLING = 0.7  # nats: a word this much likelier in one style has something to do with style
_WHOLE = {stem: word for word, stem in STEMS_BEFORE_NT.items()} | {"ai": "is"}


class Change(NamedTuple):
    """Source words `start` to `end` become `words`."""

    start: int
    end: int
    words: tuple[str, ...]


def allowed_changes(
    sentence: Sentence,
    candidate: Sequence[str],
    vocabulary: Vocabulary,
    direction: tuple[int, int],
    prune: bool,
) -> list[Change]:
    """Never removes a protected word, nor adds a name, a number or a word that the corpus lacks.

    With `prune`, changes that have nothing to do with style go too.
    """
    source_leaning = vocabulary.leaning(sentence.ids, *direction)

    def may_be_made(change: Change) -> bool:
        adds_fixed = vocabulary.fixed[vocabulary.ids(change.words)].any()
        return sentence.may_change(change.start, change.end) and not adds_fixed

    def moves_style(change: Change) -> bool:
        added = vocabulary.leaning(vocabulary.ids(change.words), *direction[::-1])
        return max([*source_leaning[change.start : change.end], *added]) >= _TELLING

    changes, proposed = [], differences(sentence.words, candidate)
    for change in proposed:
        if may_be_made(change):
            changes += [change] if not prune or moves_style(change) else []
        elif change.end - change.start == len(change.words):
            parts = [Change(i, i + 1, (word,)) for i, word in enumerate(change.words, change.start)]
            changes += [part for part in parts if may_be_made(part) and moves_style(part)]
    words = changed_words(sentence.words, changes)
    if not words:
        return []
    if vocabulary.form.apostrophes == "clitic" and changes:
        whole = _mend_negations(words, sentence.words)
        mended = proposed if whole == list(candidate) else differences(sentence.words, whole)
        return mended if all(map(may_be_made, mended)) else changes
    return changes


def changed_words(words: Sequence[str], changes: Sequence[Change]) -> tuple[str, ...]:
    result = list(words)
    for change in reversed(changes):
        result[change.start : change.end] = change.words
    return tuple(result)


def differences(source: Sequence[str], candidate: Sequence[str]) -> list[Change]:
    matcher = difflib.SequenceMatcher(None, source, candidate, autojunk=False)
    return [
        Change(start, end, tuple(candidate[first:last]))
        for kind, start, end, first, last in matcher.get_opcodes()
        if kind != "equal"
    ]


def _mend_negations(words: Sequence[str], source: Sequence[str]) -> list[str]:
    """Makes "ca go" into "can go", "will n't" into "wo n't" and "very n't" into "very not"."""
    pairs = set(zip(source, [*source[1:], ""], strict=True))
    mended = list(words)
    for index, (word, following) in enumerate(zip(words, [*words[1:], ""], strict=True)):
        if (word, following) in pairs:
            continue
        if following != "n't":
            is_stem = word in _WHOLE and (word not in source or (word, "n't") in pairs)
            mended[index] = _WHOLE[word] if is_stem else mended[index]
        elif word in STEMS_BEFORE_NT:
            mended[index] = STEMS_BEFORE_NT[word]
        elif word not in TAKE_NT and word not in _WHOLE:
            mended[index + 1] = "not"
    return ["not", *mended[1:]] if mended[0] == "n't" else mended
