"""Reads a sentence's voice and its strength off the adapted encoder, by a ridge regression."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from stx_jax.contracts import Tables
from stx_jax.methods.adapter.steering import Controls, Way

Pooled = Float[np.ndarray, "texts width+1"]
_RIDGE, _EACH_WAY = 1e-3, 300  # the second is in sentences


def pooled(states: Sequence[Float[np.ndarray, "_ width"]]) -> Pooled:
    """Unit vectors, and a constant for the bias."""
    means = np.stack([each.mean(axis=0) for each in states])
    return np.column_stack([means / np.linalg.norm(means, axis=1)[:, None], np.ones(len(means))])


class StyleEncoder(NamedTuple):
    voices: Float[np.ndarray, "width+1 voices+1"]
    strengths: Float[np.ndarray, "width+1 styles"]
    learnt_strengths: Float[np.ndarray, "styles 2"]  # the least and the most; NaN if none

    @classmethod
    def of(cls, tables: Tables) -> "StyleEncoder":
        return cls(*(tables[name] for name in cls._fields))

    @classmethod
    def fit(
        cls,
        targets: Sequence[tuple[str, Way]],
        controls: Controls,
        read: Callable[[Sequence[str]], Pooled],
    ) -> "StyleEncoder":
        """On as many sentences of each way, so that a rare one counts as much as the usual."""
        groups: dict[str, dict[str, Way]] = {}
        for index in np.random.default_rng(0).permutation(len(targets)):
            text, way = targets[index]
            if len(group := groups.setdefault(way.name, {})) < _EACH_WAY:
                group[text] = way
        texts, ways = zip(*(row for group in groups.values() for row in group.items()), strict=True)
        states, (style, strength, voice) = read(texts), np.transpose(ways)
        is_voice = voice[:, None] == np.arange(controls.voices + 1)
        shares = (is_voice / np.maximum(is_voice.sum(axis=0), 1)).sum(axis=1)
        own = [(style == each) & (voice == 0) for each in range(controls.styles)]
        spans = [np.percentile(strength[x], (0, 100)) if x.any() else [np.nan] * 2 for x in own]
        return cls(
            _ridge(states, is_voice, shares * len(shares) / is_voice.shape[1]),
            np.hstack([_ridge(states, strength[:, None], rows) for rows in own]),
            np.array(spans, np.float32),
        )


def _ridge(
    states: Pooled, wanted: Float[np.ndarray, "texts outputs"], weights: Float[np.ndarray, " texts"]
) -> Float[np.ndarray, "width+1 outputs"]:
    weighted = states.T * weights
    pull = _RIDGE * np.sqrt(1 + weights.sum()) * np.eye(states.shape[1])
    return np.linalg.solve(weighted @ states + pull, weighted @ wanted).astype(np.float32)
