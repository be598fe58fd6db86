"""The whole model as functions of one style's parameters, and the stacking of all styles'."""

from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray

from stx_jax.contracts import IMPOSSIBLE, Params
from stx_jax.methods.onetomany import modules
from stx_jax.methods.onetomany.config import ModelConfig
from stx_jax.methods.onetomany.modules import Decoded, Sequences, StyleCode
from stx_jax.nn.dense import project
from stx_jax.nn.losses import token_log_likelihood
from stx_jax.nn.masked import after_start, sinusoids
from stx_jax.style.word_ids import MASK, PAD

Tokens = Int[Array, "rows length"]


def of_style(stacked: Params, style: Any) -> Params:
    """One style's parameters. A network that all styles share is a stack of one."""
    return jax.tree.map(lambda leaf: leaf[0 if len(leaf) == 1 else style], stacked)


def for_each_style(function: Callable[..., Any], stacked: Params, *inputs: Any) -> Any:
    """Maps `function(parameters of a style, its inputs)` over the styles."""
    axes = jax.tree.map(lambda leaf: None if len(leaf) == 1 else 0, stacked)
    params = jax.tree.map(lambda leaf: leaf[0] if len(leaf) == 1 else leaf, stacked)
    return jax.vmap(function, (axes, *[0] * len(inputs)))(params, *inputs)


class Network:
    def __init__(self, config: ModelConfig, vocab_size: int, styles: int, dtype: Any) -> None:
        self.config, self.vocab_size, self.styles, self.dtype = config, vocab_size, styles, dtype
        encoder = (config.encoder_layers, config.normalise, dtype)
        self.content_encoder = modules.ContentEncoder(*encoder)
        self.style_encoder = modules.StyleEncoder(*encoder)
        self.decoder = modules.Decoder(
            config.decoder_layers, config.normalise, config.relative_positions, config.copy, dtype
        )
        self.bridge = modules.Perceptron(config.width, dtype)
        self.classifier = nn.Dense(styles)
        self.discriminator = modules.Discriminator(dtype)

    def init(self, key: PRNGKeyArray) -> Params:
        config = self.config
        values, real = jnp.zeros((1, 2, config.width)), jnp.ones((1, 2), bool)
        keys = iter(jax.random.split(key, 12))

        def stack(make: Callable[..., Any], *inputs: Any, shared: bool = False) -> Any:
            copies = 1 if shared else self.styles
            key = next(keys)
            each = jnp.stack([key] * copies) if config.same_start else jax.random.split(key, copies)
            return jax.vmap(lambda key: make(key, *inputs))(each)

        def table(key: PRNGKeyArray) -> Float[Array, "vocab width"]:
            return jax.random.normal(key, (self.vocab_size, config.width)) * config.width**-0.5

        encoders, decoder = config.share_encoders, config.share_decoder
        owners = {"content": encoders, "style": encoders, "decoder": decoder, "output": decoder}
        tables = {"tied": True} if config.tie_embeddings else owners
        generator = {
            "embeddings": {name: stack(table, shared=shared) for name, shared in tables.items()},
            "output_bias": stack(lambda _: jnp.zeros(self.vocab_size), shared=decoder),
            "content_encoder": stack(self.content_encoder.init, values, real, shared=encoders),
            "style_encoder": stack(self.style_encoder.init, values, real, shared=encoders),
            "decoder": stack(
                self.decoder.init, values, values, real, jnp.arange(2), shared=decoder
            ),
            "bridge": stack(self.bridge.init, values),
            "classifier": stack(self.classifier.init, jnp.zeros(2 * config.width), shared=True),
        }
        discriminator = stack(self.discriminator.init, values, real)
        return {"generator": generator, "discriminator": discriminator}

    def _table(self, params: Params, owner: str) -> Float[Array, "vocab width"]:
        return params["embeddings"]["tied" if self.config.tie_embeddings else owner]

    def embed(self, params: Params, owner: str, tokens: Tokens, positions: Any = None) -> Sequences:
        embedded = self._table(params, owner)[tokens] * self.config.width**0.5
        if not self.config.relative_positions:
            positions = jnp.arange(tokens.shape[-1]) if positions is None else positions
            embedded += sinusoids(positions, self.config.width)
        return embedded.astype(self.dtype)

    def lower_content(self, params: Params, tokens: Tokens) -> Sequences:
        embedded = self.embed(params, "content", tokens)
        return self._content_half(params, embedded, tokens, "lower")

    def upper_content(self, params: Params, lower: Sequences, tokens: Tokens) -> Sequences:
        return self._content_half(params, lower, tokens, "upper")

    def _content_half(self, params: Params, values: Sequences, tokens: Tokens, half: str) -> Any:
        encoder = params["content_encoder"]
        return self.content_encoder.apply(encoder, values, tokens != PAD, method=half)

    def style_code(self, params: Params, tokens: Tokens) -> StyleCode:
        embedded = self.embed(params, "style", tokens)
        code: Any = self.style_encoder.apply(params["style_encoder"], embedded, tokens != PAD)
        return code

    def named_tokens(self, params: Params, code: StyleCode) -> Float[Array, "rows vocab"]:
        """Log-probabilities of the token that a code stands for, with no decoder."""
        return jax.nn.log_softmax(self._similarities(params, code.mean.astype(self.dtype)))

    def _similarities(
        self, params: Params, values: Float[Array, "*rows width"]
    ) -> Float[Array, "*rows vocab"]:
        table = self._table(params, "output").astype(self.dtype)
        return project(values, table.T).astype(jnp.float32)

    def decode(
        self,
        params: Params,
        fed: Int[Array, "rows queries"],
        z: Sequences,
        source: Tokens,
        position: Int[Array, ""] | None = None,
        history: Array | None = None,
    ) -> Decoded:
        """Over whole sentences or, with a position and a history, one step of several beams."""
        queries = fed.shape[-1]
        positions = jnp.arange(queries) if position is None else jnp.full(queries, position)
        embedded = self.embed(params, "decoder", fed, positions)
        decoded: Any = self.decoder.apply(
            params["decoder"], embedded, z, source != PAD, positions, history
        )
        if decoded.pointer is None:
            return decoded
        pointer = jnp.where((source == MASK)[:, None], IMPOSSIBLE, decoded.pointer)
        return decoded._replace(pointer=pointer)

    def _logits(self, params: Params, decoded: Decoded) -> Float[Array, "rows queries vocab"]:
        return self._similarities(params, decoded.hidden) + params["output_bias"]

    def log_likelihood(
        self, params: Params, z: Sequences, source: Tokens, target: Int[Array, "rows queries"]
    ) -> Float[Array, "rows queries"]:
        """Equation 3, token by token. Writing a token and copying it share one softmax."""
        decoded = self.decode(params, after_start(target), z, source)
        logits = self._logits(params, decoded)
        if decoded.pointer is None:
            return token_log_likelihood(logits, target)
        written = jnp.take_along_axis(logits, target[..., None], axis=-1)
        copied = jnp.where(target[..., None] == source[:, None], decoded.pointer, IMPOSSIBLE)
        any_written = jax.nn.logsumexp(logits, axis=-1, keepdims=True)
        right = jax.nn.logsumexp(jnp.concatenate([written, copied], axis=-1), axis=-1)
        return right - jax.nn.logsumexp(jnp.concatenate([any_written, decoded.pointer], -1), -1)

    def next_token(
        self, params: Params, decoded: Decoded, source: Tokens
    ) -> Float[Array, "rows queries vocab"]:
        """Log-probabilities of every token."""
        logits = self._logits(params, decoded)
        if decoded.pointer is None:
            return jax.nn.log_softmax(logits)
        top = jnp.maximum(logits.max(-1), decoded.pointer.max(-1))[..., None]
        mass = jax.vmap(lambda written, tokens, copied: written.at[:, tokens].add(copied))(
            jnp.exp(logits - top), source, jnp.exp(decoded.pointer - top)
        )
        return jnp.log(mass / mass.sum(axis=-1, keepdims=True) + 1e-30)
