"""Decodes `z + w · S` for the target style's embedding `S`."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from stx_jax.config import Settings
from stx_jax.contracts import END, PAD, Candidate, Params, Request, Tables
from stx_jax.data.tokenizer import Tokenizer
from stx_jax.decoding import search
from stx_jax.decoding.fixed_shapes import map_rows
from stx_jax.methods.adaptive.losses import style_embeddings
from stx_jax.methods.adaptive.modules import Autoencoder, Cache

_ROOM = 5  # tokens by which a rewrite may outgrow its source


def style_of(request: Request) -> int:
    """A level below 0 is a weight on the source's own embedding, so -1 is plain reconstruction.

    The dial starts there: a decoder that takes its style from `S` is already undecided at 0.
    """
    return request.source if request.level < 0 else request.target


class Generator:
    def __init__(self, autoencoder: Autoencoder, settings: Settings, tokenizer: Tokenizer) -> None:
        self.autoencoder, self.tokenizer, self.config = autoencoder, tokenizer, settings.decode
        self._batch_size = settings.rewrite.batch_size
        self._search = jax.jit(self.search_batch)
        self._encode = jax.jit(
            lambda params, batch: autoencoder.apply(params, batch["tokens"], method="encode")
        )

    def encode(
        self, params: Params, sentences: Sequence[Sequence[str]]
    ) -> Float[np.ndarray, "sentences latent"]:
        rows = [{"tokens": [*self.tokenizer.encode(words), END]} for words in sentences]
        encode = jax.tree_util.Partial(self._encode, params["autoencoder"])
        return np.stack(map_rows(encode, rows, self._batch_size))

    def generate(
        self, params: Params, tables: Tables, requests: Sequence[Request]
    ) -> list[list[Candidate]]:
        rows = [
            {
                "tokens": [*self.tokenizer.encode(request.words), END],
                "target": np.int32(style_of(request)),
                "weight": np.float32(abs(request.level)),
                "seed": np.uint32(request.seed),
            }
            for request in requests
        ]
        function = jax.tree_util.Partial(self._search, params, tables["moments"])
        return [
            search.candidates(found, self.tokenizer.decode)
            for found in map_rows(function, rows, self._batch_size, room=_ROOM)
        ]

    def search_batch(
        self, params: Params, moments: Array, batch: dict[str, Array]
    ) -> search.Hypotheses:
        network, tokens = self.autoencoder, batch["tokens"]
        rows, length = tokens.shape

        def call(method: str, *inputs: Any) -> Any:
            return network.apply(params["autoencoder"], *inputs, method=method)

        z, embeddings = call("encode", tokens), style_embeddings(params)[batch["target"]]

        def step(cache: Cache, last: Array, position: Array) -> tuple[Array, Cache]:
            memory = call("fuse", z, embeddings, batch["weight"], position[None], moments)
            logits, cache = call("decode_step", last, position, memory, cache)
            return jax.nn.log_softmax(logits), cache

        empty = jnp.zeros(
            (rows, length, network.heads, network.width // network.heads), network.dtype
        )
        limits = (tokens != PAD).sum(axis=-1) + _ROOM
        keys = jax.vmap(jax.random.key)(batch["seed"])
        return search.decode(
            self.config, step, [(empty, empty)] * network.layers, limits, length, keys
        )
