"""Learns which phrases stand in for each other between styles, from text alone.

Where two styles have the same two words on either side of different phrases, that is a vote that
the phrases mean the same. Common surroundings say little, so only rare ones vote.
"""

import itertools
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int, UInt64

from stx_jax.contracts import Tables
from stx_jax.style.encoded import EncodedText
from stx_jax.style.privacy import sentence_counts
from stx_jax.style.word_ids import END, START

PHRASE_WORDS = 4
_CONTEXT = 2
_WORDS = 4_000_000  # read in all
_COMMON = 6  # surroundings seen more often than this in a style do not vote
_LEAST_VOTES, _LEAST_SHARE, _LEAST_SURPLUS = 1.0, 0.04, 1.3
_MIX = np.uint64(0x9E3779B97F4A7C15)


class _Phrases(NamedTuple):
    """Every phrase of one style's text whose surroundings are rare, sorted by them."""

    stream: Int[np.ndarray, " words"]
    surroundings: UInt64[np.ndarray, " phrases"]
    keys: UInt64[np.ndarray, " phrases"]
    places: Int[np.ndarray, " phrases"]
    sizes: Int[np.ndarray, " phrases"]
    known: UInt64[np.ndarray, " distinct"]
    frequency: Float[np.ndarray, " distinct"]
    is_common: Bool[np.ndarray, " distinct"]  # enough sentences have it


def learn_phrases(text: EncodedText, min_sentences: int) -> Tables:
    """Rows of (source style, target style), the two phrases, and three shares of the votes."""
    styles = len(text.style_offsets) - 1
    phrases = [_phrases_of(text, style, _WORDS // styles, min_sentences) for style in range(styles)]
    parts = []
    for first, second in itertools.combinations(range(styles), 2):
        left, right, votes = _matches(phrases[first].surroundings, phrases[second].surroundings)
        for source, target, old, new in (
            (first, second, left, right),
            (second, first, right, left),
        ):
            columns = _tally(phrases[source], phrases[target], old, new, votes)
            parts.append((np.tile([source, target], (len(columns[0]), 1)), *columns))
    names = ("phrase_styles", "phrase_from", "phrase_to", "phrase_shares")
    return dict(zip(names, map(np.concatenate, zip(*parts, strict=True)), strict=True))


def _phrases_of(text: EncodedText, style: int, budget: int, min_sentences: int) -> _Phrases:
    first, last = text.style_offsets[style : style + 2]
    words = text.offsets[last] - text.offsets[first]
    sentences = text.spread(style, max(1, int((last - first) * budget / words)))
    # One more marker than the surroundings need, so that a phrase can hold a sentence's edge.
    opening, closing = [START] * (_CONTEXT + 1), [END] * (_CONTEXT + 1)
    distinct = dict.fromkeys(tuple(text.sentence(index).tolist()) for index in sentences)
    stream = np.fromiter((w for ids in distinct for w in (*opening, *ids, *closing)), np.int32)
    sentence_of = np.cumsum(np.r_[False, (stream[:-1] == END) & (stream[1:] == START)])
    columns = []
    for size in range(PHRASE_WORDS + 1):
        places = np.arange(_CONTEXT, len(stream) - size - _CONTEXT + 1)
        places = places[sentence_of[places - _CONTEXT] == sentence_of[places + size + _CONTEXT - 1]]
        around = [*range(-_CONTEXT, 0), *range(size, size + _CONTEXT)]
        keys = _hash(stream, places, list(range(size)))
        columns.append((_hash(stream, places, around), keys, places, np.full(len(places), size)))
    surroundings, keys, places, sizes = map(np.concatenate, zip(*columns, strict=True))
    known, counts = np.unique(keys, return_counts=True)
    order = np.argsort(surroundings, kind="stable")
    repeats = np.unique(surroundings[order], return_counts=True)[1]
    rare = order[np.repeat(repeats <= _COMMON, repeats)]
    frequency = counts / len(stream)
    is_common = sentence_counts(keys, sentence_of[places])[1] >= min_sentences
    columns_of_rare = surroundings[rare], keys[rare], places[rare], sizes[rare]
    return _Phrases(stream, *columns_of_rare, known, frequency, is_common)


def _hash(stream: np.ndarray, places: np.ndarray, offsets: list[int]) -> UInt64[np.ndarray, " _"]:
    key = np.zeros(len(places), np.uint64)
    for offset in offsets:
        key = (key ^ key >> np.uint64(29) ^ stream[places + offset].astype(np.uint64)) * _MIX
    return key


def _matches(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every pair with equal surroundings. The pairs of one surrounding share one vote."""
    low = np.searchsorted(second, first, "left")
    count = np.searchsorted(second, first, "right") - low
    left = np.repeat(np.arange(len(first)), count)
    right = low[left] + np.arange(len(left)) - np.repeat(np.cumsum(count) - count, count)
    pairs = np.unique(first[left], return_counts=True)[1]
    return left, right, np.repeat(1 / pairs, pairs)


def _tally(
    source: _Phrases, target: _Phrases, old: np.ndarray, new: np.ndarray, votes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    old_keys, old_ids = np.unique(source.keys[old], return_inverse=True)
    new_keys, new_ids = np.unique(target.keys[new], return_inverse=True)
    _, example, pair_ids, seen = np.unique(
        old_ids * len(new_keys) + new_ids,
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    together = np.bincount(pair_ids, votes)
    a, b = old_ids[example], new_ids[example]
    old_total, new_total = np.bincount(old_ids, votes)[a] + 1, np.bincount(new_ids, votes)[b] + 1
    same = old_keys[a] == new_keys[b]
    stays = np.bincount(a[same], together[same], minlength=len(old_keys))[a]
    kept = (
        ~same
        & (seen > 1)
        & source.is_common[np.searchsorted(source.known, old_keys[a])]
        & target.is_common[np.searchsorted(target.known, new_keys[b])]
        & (together >= np.maximum(_LEAST_VOTES, _LEAST_SHARE * old_total))
        & (source.sizes[old[example]] > 0)
        & (_frequency(source, old_keys[a]) > _LEAST_SURPLUS * _frequency(target, old_keys[a]))
    )
    shares = np.stack([together / old_total, together / new_total, (stays + 0.5) / old_total], 1)
    spelt = _spelt(source, old[example[kept]]), _spelt(target, new[example[kept]])
    return *spelt, shares[kept].astype(np.float32)


def _frequency(phrases: _Phrases, keys: np.ndarray) -> Float[np.ndarray, " keys"]:
    places = np.minimum(np.searchsorted(phrases.known, keys), len(phrases.known) - 1)
    return np.where(phrases.known[places] == keys, phrases.frequency[places], 0)


def _spelt(phrases: _Phrases, rows: np.ndarray) -> Int[np.ndarray, "rows PHRASE_WORDS"]:
    offsets = np.arange(PHRASE_WORDS)
    words = phrases.stream.take(phrases.places[rows, None] + offsets, mode="clip")
    return words * (offsets < phrases.sizes[rows, None])
