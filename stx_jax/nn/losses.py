"""Token-level likelihoods."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray

from stx_jax.nn.dense import project


def token_log_likelihood(
    logits: Float[Array, "*rows vocab"], targets: Int[Array, "*rows"], smoothing: float = 0.0
) -> Float[Array, "*rows"]:
    """Minus the cross-entropy with the targets, `smoothing` of which is spread over all tokens."""
    logits = logits.astype(jnp.float32)
    chosen = jnp.take_along_axis(logits, targets[..., None], axis=-1)[..., 0]
    if smoothing:
        chosen = (1 - smoothing) * chosen + smoothing * logits.mean(axis=-1)
    return chosen - jax.nn.logsumexp(logits, axis=-1)


def sampled_log_likelihood(
    state: Float[Array, "*rows width"],
    embeddings: Float[Array, "vocab width"],
    bias: Float[Array, " vocab"],
    targets: Int[Array, "*rows"],
    smoothing: float,
    count: int,
    key: PRNGKeyArray,
) -> Float[Array, "*rows"]:
    """`token_log_likelihood` of `state @ embeddings.T + bias`, from only `count` of the tokens.

    They are the batch's own, and a random draw that is weighted to stand for all the others.
    """
    present = jnp.zeros(len(bias), bool).at[targets].set(True)
    _, tokens = jax.lax.top_k(present + jax.random.uniform(key, bias.shape) / 2, count)
    own = present[tokens]
    stands_for = (len(bias) - own.sum()) / jnp.maximum(count - own.sum(), 1)
    logits = project(state, embeddings[tokens].T).astype(jnp.float32)
    total = jax.nn.logsumexp(logits + bias[tokens] + jnp.log(stands_for) * ~own, axis=-1)
    chosen = jnp.sum(state * embeddings[targets], axis=-1) + bias[targets]
    # A batch may hold more than `count` distinct tokens.
    is_counted = jnp.zeros_like(present).at[tokens].set(True)[targets]
    total = jnp.where(is_counted, total, jnp.logaddexp(total, chosen))
    mean = jnp.sum(state * embeddings.mean(axis=0), axis=-1) + bias.mean()
    return (1 - smoothing) * chosen + smoothing * mean - total
