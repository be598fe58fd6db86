"""What each next token would make a hypothesis score, and the best of them all."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from stx_jax.contracts import IMPOSSIBLE
from stx_jax.decoding.best import in_blocks
from stx_jax.style.word_ids import END, PAD, SPECIAL_COUNT


class Beams(NamedTuple):
    scores: Float[Array, "rows beams"]
    finished: Bool[Array, "rows beams"]  # only PAD may follow, at no cost
    has_room: Bool[Array, "rows beams"]  # for another word; END always fits

    def totals(
        self, log_p: Float[Array, "rows beams some"], tokens: Int[Array, "*#places some"]
    ) -> Float[Array, "rows beams some"]:
        allowed = (tokens == END) | ((tokens >= SPECIAL_COUNT) & self.has_room[..., None])
        log_p = jnp.where(allowed, log_p, IMPOSSIBLE)
        log_p = jnp.where(self.finished[..., None], (tokens != PAD) * IMPOSSIBLE, log_p)
        return self.scores[..., None] + log_p


def best_continuations(
    beams: Beams, logits: Float[Array, "rows beams vocab"], count: int, normalise: bool
) -> tuple[Float[Array, "rows count"], Int[Array, "rows count"], Int[Array, "rows count"]]:
    """The best totals, with their tokens and beams. Only the most promising blocks get totals."""
    rows, _, vocab = logits.shape
    filler = ((0, 0), (0, 0), (0, max(0, count - vocab)))
    blocks = in_blocks(jnp.pad(logits, filler, constant_values=-jnp.inf))
    peaks, within = blocks.max(axis=-1), jnp.arange(blocks.shape[-1])
    top = peaks.max(axis=-1, keepdims=True)
    offset = jnp.zeros_like(top)
    if normalise:
        offset = top + jnp.log(jnp.exp(blocks - top[..., None]).sum(axis=(-2, -1))[..., None])

    # The special tokens all lie in the first block, so any other's best is its peak.
    promise = beams.totals(peaks - offset, jnp.array([SPECIAL_COUNT]))
    promise = promise.at[..., 0].set(beams.totals(blocks[:, :, 0] - offset, within).max(axis=-1))
    promise = promise.reshape(rows, -1)
    chosen = jnp.sort(jax.lax.top_k(promise, min(count, promise.shape[1]))[1])
    row, (parents, block) = jnp.arange(rows)[:, None], jnp.divmod(chosen, peaks.shape[-1])

    tokens = block[..., None] * len(within) + within
    log_p = blocks[row, parents, block] - offset[row, parents]
    totals = Beams(*(part[row, parents] for part in beams)).totals(log_p, tokens)
    scores, best = jax.lax.top_k(totals.reshape(rows, -1), count)
    tokens = jnp.minimum(tokens.reshape(rows, -1)[row, best], vocab - 1)
    return jnp.maximum(scores, IMPOSSIBLE), tokens, parents[row, best // len(within)]
