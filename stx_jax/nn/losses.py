"""Token-level likelihoods."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int


def token_log_likelihood(
    logits: Float[Array, "*rows vocab"], targets: Int[Array, "*rows"], smoothing: float = 0.0
) -> Float[Array, "*rows"]:
    """Minus the cross-entropy with the targets, `smoothing` of which is spread over all tokens."""
    logits = logits.astype(jnp.float32)
    chosen = jnp.take_along_axis(logits, targets[..., None], axis=-1)[..., 0]
    if smoothing:
        chosen = (1 - smoothing) * chosen + smoothing * logits.mean(axis=-1)
    return chosen - jax.nn.logsumexp(logits, axis=-1)
