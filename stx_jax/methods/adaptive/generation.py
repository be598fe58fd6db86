"""Decodes `z + w · S` for the target style's embedding `S`."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from stx_jax.config import Settings
from stx_jax.contracts import Params, Tables
from stx_jax.decoding import search
from stx_jax.decoding.fixed_shapes import FINE_LENGTHS, LENGTHS, map_rows
from stx_jax.methods.adaptive.losses import style_embeddings
from stx_jax.methods.adaptive.modules import Autoencoder
from stx_jax.methods.words.adapter import WordRequest
from stx_jax.methods.words.tokenizer import Tokenizer
from stx_jax.nn.pooled import claim_slots
from stx_jax.style.word_ids import END, PAD

_ROOM = 5  # tokens by which a rewrite may outgrow its source
_ENCODER_LENGTHS = sorted({10, 14, *FINE_LENGTHS})
_SEARCH_LENGTHS = (16, *LENGTHS)


def style_of(request: WordRequest) -> int:
    """A level below 0 is a weight on the source's own embedding, so -1 is plain reconstruction.

    The dial starts there: a decoder that takes its style from `S` is already undecided at 0.
    """
    return request.source if request.level < 0 else request.target


class Generator:
    def __init__(self, autoencoder: Autoencoder, settings: Settings, tokenizer: Tokenizer) -> None:
        self.autoencoder, self.tokenizer, self.config = autoencoder, tokenizer, settings.decode
        self._batch_size = settings.rewrite.batch_size
        # A pool is not split by rows, so several devices would have to exchange it.
        self.pooled = jax.default_backend() == "cpu" and jax.local_device_count() == 1
        self._search = jax.jit(self.search_batch)
        self._encode = jax.jit(
            lambda params, batch: autoencoder.apply(params, batch["tokens"], method="encode")
        )

    def encode(self, params: Params, sentences: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """Each sentence's `z`."""
        encode = functools.partial(self._encode, params["autoencoder"])
        rows = [{"tokens": [*self.tokenizer.encode(words), END]} for words in sentences]
        return map_rows(encode, rows, self._batch_size, _ENCODER_LENGTHS)

    def hypotheses(
        self, params: Params, tables: Tables, requests: Sequence[WordRequest], room: int = _ROOM
    ) -> list[search.Hypotheses]:
        latents = self.encode(params, [request.words for request in requests])
        rows = [
            {
                "tokens": [*self.tokenizer.encode(request.words), END],
                "z": z,
                "target": np.int32(style_of(request)),
                "weight": np.float32(abs(request.level)),
                "seed": np.uint32(request.seed),
            }
            for request, z in zip(requests, latents, strict=True)
        ]
        function = functools.partial(self._search, params, tables["moments"], room=room)
        return map_rows(function, rows, self._batch_size, _SEARCH_LENGTHS, room)

    def search_batch(
        self, params: Params, moments: Array, batch: dict[str, Array], room: int = _ROOM
    ) -> search.Hypotheses:
        network, tokens = self.autoencoder, batch["tokens"]
        rows, length = tokens.shape

        def call(method: str, *inputs: Any) -> Any:
            return network.apply(params["autoencoder"], *inputs, method=method)

        z, embeddings = batch["z"], style_embeddings(params)[batch["target"]]

        def step(cache: search.Cache, last: Array, position: Array) -> tuple[Array, search.Cache]:
            memory = call("fuse", z, embeddings, batch["weight"], position[None], moments)
            if self.pooled:
                slots, (pools,) = cache
                slots = claim_slots(slots, position, pools[0])
                logits, pools = call("decode_step_pooled", last, position, memory, slots, pools)
                return logits, (slots, search.Shared(pools))
            return call("decode_step", last, position, memory, cache)

        limits = (tokens != PAD).sum(axis=-1) + room
        keys = jax.vmap(jax.random.key)(batch["seed"])
        cache = self._empty_cache(rows, length)
        return search.decode(
            self.config, step, cache, limits, length, keys, narrow_start=True, normalise=True
        )

    def _empty_cache(self, rows: int, length: int) -> search.Cache:
        model, dtype = self.autoencoder.config, self.autoencoder.dtype
        depth = model.width // model.heads
        if not self.pooled:
            empty = jnp.zeros((rows, model.heads, length, depth), dtype)
            return [(empty.mT, empty)] * model.layers
        empty = jnp.zeros((length * rows * search.width(self.config), model.heads, depth), dtype)
        return jnp.zeros((rows, length), jnp.int32), search.Shared([(empty, empty)] * model.layers)
