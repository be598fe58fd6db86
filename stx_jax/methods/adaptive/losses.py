"""Kim and Sohn's two losses. Neither sends a gradient to the other's parameters."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from stx_jax.contracts import Batch, Metrics, Params, SharingLoss
from stx_jax.methods.adaptive.config import ModelConfig
from stx_jax.methods.adaptive.fusion import moments
from stx_jax.methods.adaptive.modules import Autoencoder, StyleModule
from stx_jax.nn.losses import token_log_likelihood
from stx_jax.nn.masked import token_mean
from stx_jax.nn.rows import merge_styles
from stx_jax.style.word_ids import PAD

Scalar = Float[Array, ""]


def reconstruction_loss(
    logits: Float[Array, "rows length vocab"], target: Int[Array, "rows length"], smoothing: float
) -> Scalar:
    """Equation 1: smoothed cross-entropy, per token."""
    return -token_mean(token_log_likelihood(logits, target, smoothing), target != PAD)


def style_embedding_loss(
    logits: Float[Array, "rows styles"],
    styles: Int[Array, " rows"],
    counted: Bool[Array, " rows"] | None = None,
) -> Scalar:
    """Equation 2: cross-entropy."""
    likelihood = token_log_likelihood(logits, styles)
    return -(likelihood.mean() if counted is None else token_mean(likelihood, counted))


def style_embeddings(params: Params) -> Float[Array, "styles latent"]:
    return params["style"]["params"]["embeddings"]


class Objective:
    def __init__(self, autoencoder: Autoencoder, style: StyleModule, config: ModelConfig) -> None:
        self.autoencoder, self.style, self.config = autoencoder, style, config
        self.reconstruction = SharingLoss(self._reconstruction)

    def _reconstruction(
        self, params: Params, batch: Batch, key: PRNGKeyArray
    ) -> tuple[Scalar, tuple[Metrics, Batch]]:
        z, styles, rows = encoded = self._encode(params, batch, key)
        target = rows["target"]
        embeddings = jax.lax.stop_gradient(style_embeddings(params))[styles]
        weight = rows.get("weight", jnp.ones(len(z))).ravel() * self.config.style_in_training
        model = self.autoencoder.bind(
            params["autoencoder"], rngs={"dropout": jax.random.fold_in(key, 1)}
        )
        memory = model.fuse(z, embeddings, weight, jnp.arange(target.shape[-1]), moments(z))
        loss = reconstruction_loss(
            model.decode(target, memory), target, self.config.label_smoothing
        )
        return loss, ({}, {"encoded": encoded})

    def classification(
        self, params: Params, batch: Batch, key: PRNGKeyArray
    ) -> tuple[Scalar, Metrics]:
        z, styles, rows = batch.get("encoded") or self._encode(params, batch, key)
        logits: Any = self.style.apply(params["style"], jax.lax.stop_gradient(z))
        counted = rows.get("in_style", jnp.ones(len(z), bool)).ravel()
        accuracy = token_mean(logits.argmax(axis=-1) == styles, counted)
        return style_embedding_loss(logits, styles, counted), {"style_accuracy": accuracy}

    def _encode(self, params: Params, batch: Batch, key: PRNGKeyArray) -> tuple[Any, Array, Batch]:
        rows, styles = merge_styles(batch)
        z = self.autoencoder.apply(
            params["autoencoder"], rows["source"], method="encode", rngs={"dropout": key}
        )
        return z, styles, rows
