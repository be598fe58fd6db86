"""Our side of the race: the real trainer and the real search, at the paper's size."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jaxtyping import Float, Int

from stx_jax import mesh
from stx_jax.batches.batching import Sampler
from stx_jax.config import Settings
from stx_jax.contracts import Params
from stx_jax.methods.adaptive.losses import style_embeddings
from stx_jax.methods.adaptive.method import Adaptive
from stx_jax.methods.settings import defaults, resolve
from stx_jax.methods.words.adapter import WordRequest
from stx_jax.nn.rows import merge_styles
from stx_jax.style.encoded import EncodedText
from stx_jax.style.word_ids import END
from stx_jax.training.trainer import Trainer

TARGET, WEIGHT = 1, 2.0


def paper_settings(fields: dict[str, Any]) -> Settings:
    return resolve(defaults("adaptive", "full"), {"recipe": "paper", **fields})


def untrained_weights(method: Adaptive) -> Params:
    """With END out of reach, so that every racer writes until it is stopped at the same place."""
    params = mesh.to_host(jax.jit(method.init)(jax.random.key(0)))
    own = params["autoencoder"]["params"]
    # Without this noise, untrained tied embeddings only repeat one token, and agree too easily.
    own["decoder_norm"]["scale"] = np.random.default_rng(0).normal(size=method.settings.model.width)
    own["output_bias"][END] = -30
    return jax.tree.map(lambda leaf: leaf.astype(np.float32), params)


class Training:
    def __init__(self, method: Adaptive, text: EncodedText, dispatches: int) -> None:
        settings, vocabulary, config = method.settings, method.vocabulary, method.settings.train
        rows, self._group = config.batch_size // vocabulary.style_count, config.steps_per_dispatch
        sampler = Sampler(
            text, method.lengths(text), rows, 0, self._group, config.buckets, config.bucket_saving
        )
        self._make_batch = functools.partial(method.make_batch, text=text)
        self._trainer = Trainer(settings, method.init, method.updates(), self._make_batch, sampler)
        self._live = self._trainer.initial_state().live
        self._steps = representative_steps(sampler, self._group, dispatches)

    def batches(self) -> list[tuple[Int[np.ndarray, "rows length"], Int[np.ndarray, " rows"]]]:
        """The tokens and styles of the steps that a lap takes."""
        steps = [first + offset for first in self._steps for offset in range(self._group)]
        merged = [merge_styles(self._make_batch(self._trainer.sampler.sample(s))) for s in steps]
        return [(np.array(rows["target"]), np.array(styles)) for rows, styles in merged]

    def lap(self) -> float:
        for step in self._steps:
            self._live, _ = self._trainer.advance(self._live, step, self._group)
        jax.block_until_ready(self._live)
        return len(self._steps) * self._group * self._trainer.config.batch_size


def representative_steps(sampler: Sampler, group: int, count: int) -> list[int]:
    """The first steps of `count` dispatches, with the length buckets in their usual shares."""
    cycle = sorted(range(0, sampler.cycle * group, group), key=sampler.bucket)
    return [cycle[int((index + 0.5) * len(cycle) / count)] for index in range(count)]


class Decoding:
    def __init__(self, method: Adaptive, params: Params) -> None:
        self._generator = method.generator
        self._params = jax.device_put(params)
        self._tables = {"moments": np.ones((2, method.settings.model.width), np.float32)}

    def __call__(self, sentences: Sequence[tuple[str, ...]]) -> list[list[int]]:
        requests = [WordRequest(words, (), 0, TARGET, 0, WEIGHT) for words in sentences]
        found = self._generator.hypotheses(self._params, self._tables, requests, room=0)
        best = [hypotheses.tokens[0].tolist() for hypotheses in found]
        return [tokens[: tokens.index(END) + 1] for tokens in best]


def logits(
    method: Adaptive, params: Params, tokens: Int[np.ndarray, "rows length"], styles: np.ndarray
) -> Float[np.ndarray, "rows length vocab"]:
    def reconstruct(params: Params) -> Any:
        model: Any = method.autoencoder.bind(params["autoencoder"])
        z, positions = model.encode(tokens), np.arange(tokens.shape[1])
        memory = model.fuse(z, style_embeddings(params)[styles], np.ones(len(z)), positions, None)
        return model.decode(tokens, memory)

    with jax.default_matmul_precision("highest"):
        return np.array(jax.jit(reconstruct)(params))
