"""Which styles a text holds anywhere in it: a small network over the base model's states.

It learns from the corpus alone, so the styles' names need mean nothing.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, Int

from stx_jax.backbones.stack.modules import Architecture, Layer, Linear, States
from stx_jax.backbones.stack.packing import ROW, pack
from stx_jax.backbones.stack.weights import Params

_WIDTH = 128
_STEPS, _EPOCHS = 300, (4, 12)  # the steps wanted, and the fewest and most passes over the texts
_LAYER = Architecture(heads=4, hidden_width=256, activation="gelu_new", epsilon=1e-5, causal=False)
_ROWS, _RATE, _DECAY, _DROPOUT, _SMOOTHING = 8, 2e-3, 0.1, 0.15, 0.02
Sentence = Float[np.ndarray, "tokens width"]


class StyleHead(nn.Module):
    styles: int

    @nn.compact
    def __call__(
        self, states: States, segments: Int[Array, "rows tokens"]
    ) -> Float[Array, "rows tokens styles"]:
        """Each token gets the logits of its whole text: those of the most telling place in it."""
        states = nn.LayerNorm(name="norm")(Linear(_WIDTH, name="narrow")(states))
        states = Layer(_LAYER, name="layer")(states, segments)
        logits = Linear(self.styles, name="styles")(states)
        together = segments[:, :, None, None] == segments[:, None, :, None]
        return jnp.where(together, logits[:, None], -jnp.inf).max(axis=2)


def style_logits(params: Params, texts: Sequence[Sentence]) -> Float[np.ndarray, "texts styles"]:
    found = np.zeros((len(texts), len(params["styles"]["bias"])), np.float32)
    states = np.concatenate(texts)
    for tokens, _, segments in pack(list(map(len, texts)), rows=1):
        logits = np.asarray(_apply(params, states[tokens], segments))
        found[segments[segments >= 0]] = logits[segments >= 0]
    return found


def train_head(
    texts: Sequence[Sentence], held: Float[np.ndarray, "texts styles"], seed: int
) -> Params:
    """`held` is 1 for each style that a text holds. No text is longer than a row."""
    epoch = sum(map(len, texts)) / (_ROWS * ROW)
    steps = 10 + int(np.clip(_STEPS, *np.multiply(_EPOCHS, epoch)))
    schedule = optax.warmup_cosine_decay_schedule(0, _RATE, steps // 10, steps)
    optimizer = optax.chain(
        optax.clip_by_global_norm(1.0), optax.adamw(schedule, weight_decay=_DECAY)
    )
    head, key = StyleHead(held.shape[1]), jax.random.key(seed)

    @jax.jit
    def start(states: States, segments: Array) -> Any:
        params = head.init(key, states, segments)["params"]
        return params, optimizer.init(params)

    @functools.partial(jax.jit, donate_argnums=0)
    def update(carried: Any, states: States, segments: Array, wanted: Array, weight: Array) -> Any:
        def loss(params: Params) -> Array:
            logits = head.apply({"params": params}, states, segments)
            return jnp.sum(weight[..., None] * optax.sigmoid_binary_cross_entropy(logits, wanted))

        params, moments = carried
        changes, moments = optimizer.update(jax.grad(loss)(params), moments, params)
        return optax.apply_updates(params, changes), moments

    carried = None
    wanted = np.abs(held - _SMOOTHING).astype(np.float32)
    for _, batch in zip(range(steps), _batches(texts, wanted, seed), strict=False):
        carried = update(carried or start(*batch[:2]), *batch)
        jax.block_until_ready(carried)  # or batches pile up in memory
    return jax.device_get(carried[0])  # type: ignore[index]


def _batches(
    texts: Sequence[Sentence], wanted: Float[np.ndarray, "texts styles"], seed: int
) -> Iterator[tuple[np.ndarray, ...]]:
    generator, lengths = np.random.default_rng(seed), np.array([len(text) for text in texts])
    count, width = max(1, int(_ROWS * ROW / lengths.mean())), texts[0].shape[1]
    while True:
        order = generator.permutation(len(texts))
        for start in range(0, len(order), count):
            chosen = order[start : start + count]
            tokens, positions, segments = next(pack(lengths[chosen].tolist(), _ROWS, whole=True))
            kept = (generator.random((_ROWS, 1, width)) > _DROPOUT) / np.float32(1 - _DROPOUT)
            states = np.concatenate([texts[i] for i in chosen])[tokens] * kept
            firsts = (positions == 0) & (segments >= 0)
            yield states, segments, wanted[chosen[segments]], firsts / np.float32(firsts.sum())


@jax.jit
def _apply(params: Params, states: States, segments: Int[Array, "rows tokens"]) -> Any:
    return StyleHead(len(params["styles"]["bias"])).apply({"params": params}, states, segments)
