"""Which styles a text holds anywhere in it: a small network over the base model's states.

It learns from the corpus alone, so the styles' names need mean nothing.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, Int

from stx_jax.backbones.block import Block, States, mask_bias
from stx_jax.backbones.config import TransformerConfig
from stx_jax.backbones.encoder import ROW_LENGTH
from stx_jax.backbones.linear import Linear, Weights
from stx_jax.backbones.packing import PADDING, batches, fill_rows, pack, per_sequence

_STEPS, _EPOCHS = 300, (4, 12)  # the steps wanted, and the fewest and most passes over the texts
_BLOCK = TransformerConfig(
    width=128, mlp_width=256, num_heads=4, activation="gelu_new", sum_in_order=True
)
_ROWS, _RATE, _DECAY, _DROPOUT, _SMOOTHING = 8, 2e-3, 0.1, 0.15, 0.02
Sentence = Float[np.ndarray, "tokens width"]


class StyleHead(nn.Module):
    styles: int

    @nn.compact
    def __call__(
        self, states: States, segments: Int[Array, "rows tokens"]
    ) -> Float[Array, "rows tokens styles"]:
        """Each token gets the logits of its whole text: those of the most telling place in it."""
        states = nn.LayerNorm(name="norm")(Linear(_BLOCK.width, name="narrow")(states))
        together = segments[:, :, None] == segments[:, None]
        states, _ = Block(_BLOCK, name="block")(states, mask_bias(together))
        logits = Linear(self.styles, name="styles")(states)
        return jnp.where(together[..., None], logits[:, None], -jnp.inf).max(axis=2)


def style_logits(params: Weights, texts: Sequence[Sentence]) -> Float[np.ndarray, "texts styles"]:
    states, rows = np.concatenate(texts), batches(_numbered(texts), ROW_LENGTH)
    found = per_sequence(lambda row: _apply(params, states[row.tokens], row.segments), rows)
    return np.array([logits[0] for logits in found])


def train_head(
    texts: Sequence[Sentence], held: Float[np.ndarray, "texts styles"], seed: int
) -> Weights:
    """`held` is 1 for each style that a text holds. No text is longer than a row."""
    epoch = sum(map(len, texts)) / (_ROWS * ROW_LENGTH)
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
        def loss(params: Weights) -> Array:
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
    count, width = max(1, int(_ROWS * ROW_LENGTH / lengths.mean())), texts[0].shape[1]
    while True:
        order = generator.permutation(len(texts))
        for start in range(0, len(order), count):
            chosen = order[start : start + count]
            some = [texts[index] for index in chosen]
            rows = fill_rows(lengths[chosen].tolist(), ROW_LENGTH) + [[]] * _ROWS
            tokens, positions, segments = pack(_numbered(some), rows[:_ROWS], ROW_LENGTH)
            kept = (generator.random((_ROWS, 1, width)) > _DROPOUT) / np.float32(1 - _DROPOUT)
            states = np.concatenate(some)[tokens] * kept
            firsts = (positions == 0) & (segments != PADDING)
            yield states, segments, wanted[chosen[segments]], firsts / np.float32(firsts.sum())


def _numbered(texts: Sequence[Sentence]) -> list[range]:
    """Where each text's states lie among all the texts', end to end."""
    return list(itertools.starmap(range, itertools.pairwise(np.cumsum([0, *map(len, texts)]))))


@jax.jit
def _apply(params: Weights, states: States, segments: Int[Array, "rows tokens"]) -> Any:
    return StyleHead(len(params["styles"]["bias"])).apply({"params": params}, states, segments)
