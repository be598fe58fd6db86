"""A pretrained stack, ready to run on sequences of any lengths."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import tokenizers
from jaxtyping import Array, Float, Int

from stx_jax.backbones.hub import Pretrained
from stx_jax.backbones.stack import weights
from stx_jax.backbones.stack.modules import Architecture, Layer, States, WordHead
from stx_jax.backbones.stack.packing import pack
from stx_jax.errors import UsageError
from stx_jax.mesh import full_precision

MAX_TOKENS = 512
_HEAD_TOKENS = (32, 128)  # in one call; logits take 200 kB a token
Tokens = Float[np.ndarray, "tokens width"]  # of all sequences, end to end


class Network:
    """`dtype` is that of the kernels. Nothing changes after loading, so threads may share one."""

    def __init__(self, model: Pretrained, dtype: Any = jnp.float32) -> None:
        self.name, self.family = model.name, model.config.get("model_type")
        if not weights.is_supported(model.config):
            raise UsageError(
                f"{model.name} is a {self.family} model of a kind that stx_jax cannot run here. "
                f"Give a plain one of: {', '.join(weights.FAMILIES)}."
            )
        try:
            converted = weights.convert(model.config, model.weights())
        except KeyError as error:
            raise UsageError(f"The weights of {model.name} lack {error}.") from None
        self.architecture = converted.architecture
        self._embedding = converted.embedding  # looked up on the host
        self._class_head = converted.class_head
        self.layers = [with_kernels(layer, dtype) for layer in converted.layers]
        self._word_head = converted.word_head and with_kernels(converted.word_head, dtype)
        self.max_tokens = min(MAX_TOKENS, len(self._embedding["positions"]))
        self.words, self.width = self._embedding["words"].shape
        self.tokenizer = model.tokenizer()
        self.tokenizer.enable_truncation(self.max_tokens - self.architecture.causal)

    @property
    def predicts_words(self) -> bool:
        return self._word_head is not None

    @property
    def classifies(self) -> bool:
        return self._class_head is not None

    def encode(self, texts: Sequence[str]) -> list[tokenizers.Encoding]:
        """Cut to fit. Only a masked model's get special tokens."""
        valid = [text.encode(errors="replace").decode() for text in texts]  # lone surrogates
        return self.tokenizer.encode_batch(valid, add_special_tokens=not self.architecture.causal)

    @full_precision
    def states(self, sequences: Sequence[Sequence[int]], *depths: int) -> list[Tokens]:
        """After so many layers, for each of `depths`."""
        ids = np.fromiter(itertools.chain.from_iterable(sequences), np.int32)
        found = [np.empty((len(ids), self.width), np.float32) for _ in depths]
        embedding = self._embedding
        for tokens, positions, segments in pack(list(map(len, sequences))):
            summed = embedding["words"][ids[tokens]] + embedding["positions"][positions]
            states = [_normalise(self.architecture, embedding.get("norm"), summed)]
            for layer in self.layers[: max(depths)]:
                states.append(apply_layer(self.architecture, layer, states[-1], segments))
            real = segments >= 0
            for result, depth in zip(found, depths, strict=True):
                result[tokens[real]] = np.asarray(states[depth])[real]
        return found

    def last_states(self, sequences: Sequence[Sequence[int]]) -> Tokens:
        return self.states(sequences, len(self.layers))[0]

    def word_logits(self, states: Tokens) -> Float[Array, "tokens words"]:
        return _word_logits(self.architecture, self._word_head, states)

    @full_precision
    def surprisal(
        self, states: Tokens, words: Int[np.ndarray, " tokens"]
    ) -> Float[np.ndarray, " tokens"]:
        """The negative log-probability that each last state gives its word."""
        found = np.empty(len(words), np.float32)
        for start in range(0, len(words), _HEAD_TOKENS[-1]):
            rows = np.arange(start, min(start + _HEAD_TOKENS[-1], len(words)))
            padded = np.resize(rows, min(size for size in _HEAD_TOKENS if size >= len(rows)))
            nats = _surprisal(self.architecture, self._word_head, states[padded], words[padded])
            found[rows] = np.asarray(nats)[: len(rows)]
        return found

    def class_logits(self, sequences: Sequence[Sequence[int]]) -> Float[np.ndarray, "rows classes"]:
        assert self._class_head is not None
        pooling, classes = self._class_head["pooling"], self._class_head["classes"]
        firsts = self.last_states(sequences)[np.cumsum([0, *map(len, sequences)])[:-1]]
        pooled = firsts @ pooling["kernel"].T + pooling["bias"]
        is_tanh = weights.FAMILIES[str(self.family)].class_head[1] == "tanh"
        pooled = np.tanh(pooled) if is_tanh else np.maximum(pooled, 0)
        return pooled @ classes["kernel"].T + classes["bias"]


def with_kernels(params: weights.Params, dtype: Any) -> weights.Params:
    """On the device, with the matrices in `dtype`."""
    return jax.tree.map(
        lambda array: jnp.asarray(array.astype(dtype if array.ndim == 2 else np.float32)), params
    )


# A layer at a time: one small program serves every depth, and no weights are copied.
@functools.partial(jax.jit, static_argnums=0)
def apply_layer(
    architecture: Architecture,
    params: weights.Params,
    states: States,
    segments: Int[Array, "rows tokens"],
) -> States:
    return Layer(architecture).apply({"params": params}, states, segments)  # type: ignore[return-value]


@functools.partial(jax.jit, static_argnums=0)
def _normalise(architecture: Architecture, params: weights.Params | None, states: States) -> Any:
    norm = nn.LayerNorm(architecture.epsilon)
    return states if params is None else norm.apply({"params": params}, states)


def _word_logits(architecture: Architecture, params: Any, states: Any) -> Any:
    return WordHead(architecture, len(params["words"]["bias"])).apply({"params": params}, states)


@functools.partial(jax.jit, static_argnums=0)
def _surprisal(
    architecture: Architecture,
    params: weights.Params,
    states: Float[Array, "tokens width"],
    words: Int[Array, " tokens"],
) -> Float[Array, " tokens"]:
    logits = _word_logits(architecture, params, states)
    return nn.logsumexp(logits, axis=1) - logits[jnp.arange(len(words)), words]
