"""Distils the critic's masked passes into a probe, on model-written text with random faults."""

import json

import numpy as np

from data.recipes import sentiment, tone
from stx_jax import storage
from stx_jax.api.critic import BASE
from stx_jax.backbones.hub import Pretrained
from stx_jax.checks.critic import seams
from stx_jax.checks.critic.probe import SHIPPED, Probe
from stx_jax.checks.critic.reading import Reader, Side
from stx_jax.cli.console import command, keep_freed_memory
from stx_jax.text.words import TextForm

_SENTENCES, _CHUNK = 4096, 128
_SPOILT, _LOWER = 0.6, 0.5  # chances


def _texts(random: np.random.Generator) -> list[str]:
    """A fault puts up to two words of another sentence in the place of up to two."""
    pools = [
        [row[style] for row in sentiment.rows() for style in sentiment.STYLES if style in row],
        [row[side] for row in tone.rows() for side in ("source", "formal") if side in row],
    ]
    texts = []
    for number in range(_SENTENCES):
        pool = pools[number % len(pools)]
        words, other = (pool[random.integers(len(pool))].split() for _ in range(2))
        if random.random() < _SPOILT:
            at, start, gone, come = random.integers([len(words), len(other), 3, 3])
            words[at : at + gone] = other[start : start + come]
        text = " ".join(words or other)
        texts.append(text.lower() if random.random() < _LOWER else text)
    return texts


def main() -> None:
    base, texts = Pretrained(BASE), _texts(np.random.default_rng(0))
    reader, states, nats = Reader(base, TextForm()), [], []
    for start in range(0, len(texts), _CHUNK):
        readings = reader.read(texts[start : start + _CHUNK])
        wholes = [Side(**vars(each), distance=np.zeros(len(each.words), int)) for each in readings]
        for reading, found in zip(readings, seams.surprisals(reader, wholes), strict=True):
            states.append(reading.states[reading.word_of >= 0])
            nats.append(found[reading.word_of >= 0])
    probe = Probe.fit(np.concatenate(states), np.concatenate(nats))
    rounded = {name: np.round(value, 4).tolist() for name, value in probe._asdict().items()}
    storage.write_text(SHIPPED, json.dumps({base.pin.sha256: rounded}) + "\n")
    share = 1 - probe.variance / np.sqrt(np.concatenate(nats).clip(0)).var()
    print(f"It explains {share:.0%} of the variance over {sum(map(len, nats)):,} tokens.")


if __name__ == "__main__":
    with command():
        keep_freed_memory()
        main()
