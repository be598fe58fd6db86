"""Adaptive instance normalisation over the tokens of a sentence."""

import jax
from jaxtyping import Array, Bool, Float

from stx_jax.nn.masked import sentence_mean

EPSILON = 1e-5  # a one-word sentence has no deviation


def adain(
    content: Float[Array, "*rows length width"],
    real: Bool[Array, "*rows length"],
    mean: Float[Array, "*rows width"],
    scale: Float[Array, "*rows width"],
) -> Float[Array, "*rows length width"]:
    """Lin et al., equation 1: gives the content code the style code's mean and deviation."""
    centred = content - sentence_mean(content, real)[..., None, :]
    variance = sentence_mean(centred**2, real)[..., None, :]
    styled = scale[..., None, :] * centred * jax.lax.rsqrt(variance + EPSILON) + mean[..., None, :]
    return (styled * real[..., None]).astype(content.dtype)
