"""Teaches the style head within a time limit."""

import itertools
import logging
import time
from collections.abc import Iterator

import numpy as np

from stx_jax.backbones.encoder import ROW_LENGTH
from stx_jax.backbones.linear import Weights
from stx_jax.checks.critic.examples import Example
from stx_jax.checks.critic.reading import Reader, Scale
from stx_jax.checks.critic.style_head import train_head

_READING = 0.75  # of the time; training takes the rest
_MOST_VALUES = 400_000_000  # of states held in memory, at two bytes each
_CHUNK = 128

_log = logging.getLogger(__name__)


def learn_styles(
    reader: Reader, examples: Iterator[Example], styles: int, seconds: float, seed: int
) -> tuple[Scale, Weights]:
    """From as many examples as the base model has time to read."""
    deadline = time.monotonic() + _READING * seconds
    texts, held, values, scale = [], [], 0, None
    while chunk := list(itertools.islice(examples, _CHUNK)):
        readings = reader.read([example.text for example in chunk])
        scale = scale or Scale.of(readings)
        for example, reading in zip(chunk, readings, strict=True):
            texts.append(scale.applied(reading).states[:ROW_LENGTH].astype(np.float16))
            held.append(np.isin(np.arange(styles), example.styles))
            values += texts[-1].size
        if time.monotonic() > deadline or values > _MOST_VALUES:
            break
    assert scale is not None
    _log.info("Learning the styles from %s sentences", f"{len(texts):,}")
    return scale, train_head(texts, np.array(held, np.float32), seed)
