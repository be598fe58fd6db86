"""Holds out dev and test sentences, and checks that a corpus can be trained on."""

import collections
import dataclasses
import itertools
import random
import unicodedata
from collections.abc import Collection, Mapping, Sequence

import regex

from stx_jax.corpora.corpus import Corpus, Lines
from stx_jax.errors import UsageError, option
from stx_jax.text.style_names import check_style_names

MAX_HELD_OUT = 500  # lines of one style in dev, and again in test
HELD_OUT_SHARE = 0.05
MIN_TRAIN_LINES = 20  # different lines of each style
HELD_OUT_COPY = "copy of a dev or test sentence"
_NOT_A_WORD = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_ASCII_NOT_A_WORD = bytes(code for code in range(128) if not chr(code).isalnum())


def sentence_key(text: str) -> str:
    """Equal for sentences that differ only in case, spacing and punctuation."""
    if text.isascii():  # several times faster
        key = text.encode().translate(None, _ASCII_NOT_A_WORD).lower().decode()
    else:
        key = _NOT_A_WORD.sub("", unicodedata.normalize("NFKC", text).casefold())
    return key or "".join(text.split())


def split_styles(lines: Lines, seed: int = 0) -> Corpus:
    """Splits unrelated lines of each style. Repeated sentences stay in training where they can."""
    styles = tuple(sorted(lines))
    # Hashes take far less memory than the keys themselves.
    keys = {style: [hash(sentence_key(line)) for line in lines[style]] for style in styles}
    copies = collections.Counter(itertools.chain.from_iterable(keys.values()))
    held: set[int] = set()
    dev, test = {}, {}
    for style in styles:
        chosen = _hold_out([(key,) for key in keys[style]], copies, held, seed)
        dev[style] = [lines[style][index] for index in chosen[::2]]
        test[style] = [lines[style][index] for index in chosen[1::2]]
    train = {
        style: [
            line for line, key in zip(lines[style], keys[style], strict=True) if key not in held
        ]
        for style in styles
    }
    return Corpus(styles, train, dev, test)


def split_aligned(lines: Lines, seed: int = 0) -> Corpus:
    """Splits parallel lines together. Each style's test lines are the others' references."""
    styles = tuple(sorted(lines))
    rows = [
        frozenset(hash(sentence_key(line)) for line in row)
        for row in zip(*(lines[style] for style in styles), strict=True)
    ]
    copies = collections.Counter(itertools.chain.from_iterable(rows))
    held: set[int] = set()
    chosen = _hold_out(rows, copies, held, seed)
    kept = [index for index, keys in enumerate(rows) if held.isdisjoint(keys)]
    train, dev, test = (
        {style: [lines[style][index] for index in indices] for style in styles}
        for indices in (kept, chosen[::2], chosen[1::2])
    )
    pairs = {two: [(i, i) for i in range(len(kept))] for two in itertools.combinations(styles, 2)}
    return with_parallel_references(Corpus(styles, train, dev, test, pairs=pairs))


def fill_splits(corpus: Corpus, seed: int, skipped: collections.Counter[str]) -> Corpus:
    """Holds out of the training lines whichever of dev and test the corpus lacks."""
    has_dev, has_test = any(corpus.dev.values()), any(corpus.test.values())
    if has_dev and has_test:
        return corpus
    held = split_styles(corpus.train, seed)
    train = {
        style: [
            *held.train[style],
            *(held.dev[style] if has_dev else ()),
            *(held.test[style] if has_test else ()),
        ]
        for style in corpus.styles
    }
    if copies := count_left_out(corpus.train, held):
        skipped[HELD_OUT_COPY] += copies
    dev, test = corpus.dev if has_dev else held.dev, corpus.test if has_test else held.test
    return dataclasses.replace(corpus, train=train, dev=dev, test=test)


def unaligned(counts: Mapping[str, int]) -> UsageError:
    listed = ", ".join(f"{name} has {count}" for name, count in counts.items())
    return UsageError(
        f"{option('aligned')} needs files with the same number of lines, but {listed}."
    )


def count_left_out(lines: Lines, corpus: Corpus) -> int:
    """How many of `lines` a split dropped, as copies of its dev and test sentences."""
    splits = (corpus.train, corpus.dev, corpus.test)
    return sum(len(lines[style]) - sum(len(split[style]) for split in splits) for style in lines)


def with_parallel_references(corpus: Corpus) -> Corpus:
    references = {pair: [list(corpus.test[pair[1]])] for pair in corpus.directions}
    return dataclasses.replace(corpus, references=references)


def check_trainable(corpus: Corpus) -> None:
    """Refuses a corpus from which no model could learn a difference of style."""
    if len(corpus.styles) < 2:
        found = f"only one style, {corpus.styles[0]!r}" if corpus.styles else "no styles"
        raise UsageError(f"The text has {found}. Training needs text in two styles or more.")
    check_style_names(corpus.styles)
    for style in corpus.styles:
        if (count := len(set(corpus.train.get(style, ())))) < MIN_TRAIN_LINES:
            raise UsageError(
                f"Too little text: {style!r} has {count} different training sentences. Each style "
                f"needs at least {MIN_TRAIN_LINES}, and a few thousand for good rewrites.\n"
                f"Add text, or leave the style out (in a table, choose with {option('labels')})."
            )
    # Case and punctuation count here: they may be the very style.
    keys = {style: set(map(str.strip, corpus.train[style])) for style in corpus.styles}
    for first, second in itertools.combinations(corpus.styles, 2):
        if len(keys[first] & keys[second]) >= 0.98 * max(len(keys[first]), len(keys[second])):
            raise UsageError(
                f"The styles {first!r} and {second!r} have the same text, so there is no "
                "difference to learn. Give each style its own sentences."
            )


def _hold_out(
    rows: Sequence[Collection[int]], copies: Mapping[int, int], held: set[int], seed: int
) -> list[int]:
    """The indices of the rows for dev and test, in turn. Their keys are added to `held`."""
    distinct = len(set(rows))
    size = min(MAX_HELD_OUT, max(int(distinct * HELD_OUT_SHARE), distinct >= 3))
    # A bounded sample, so that sorting it keeps the time linear.
    candidates = random.Random(seed).sample(range(len(rows)), min(len(rows), 100_000))
    chosen: list[int] = []
    # Holding out a sentence costs training all its copies, so the rarest go first.
    for index in sorted(candidates, key=lambda i: max(copies[key] for key in rows[i])):
        if len(chosen) == 2 * size:
            break
        if held.isdisjoint(rows[index]):
            held.update(rows[index])
            chosen.append(index)
    return chosen
