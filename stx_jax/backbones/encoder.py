"""A pretrained model of one stack, such as BERT or GPT-2, that reads texts of any lengths."""

import dataclasses
import functools
from collections.abc import Sequence

import jax
import numpy as np
import tokenizers
from jaxtyping import Float, Int

from stx_jax.backbones import int8, transformer
from stx_jax.backbones.config import ACTIVATIONS
from stx_jax.backbones.hub import Pretrained
from stx_jax.backbones.linear import Weights, linear
from stx_jax.backbones.loading import Unread, load_config
from stx_jax.backbones.packing import Sequences, batches, per_sequence
from stx_jax.errors import UsageError
from stx_jax.mesh import full_precision

ROW_LENGTH, _BATCH_SIZE = 128, 4
_HEAD_TOKENS = (32, 128)  # in one call; logits take 200 kB a token
_ADVICE = "Give a model of one stack, such as a BERT, RoBERTa, DistilBERT or GPT-2."
TokenStates = Float[np.ndarray, "tokens width"]  # of all sequences, end to end

_log_probabilities = transformer.jit_with_config(transformer.log_probabilities)


class Encoder:
    """Nothing changes after loading, so threads may share one."""

    def __init__(self, files: Pretrained, adapters: Weights | None = None) -> None:
        self.config = dataclasses.replace(load_config(files, _ADVICE), sum_in_order=True)
        self.causal = self.config.decoder_layers > 0
        if self.causal and self.config.encoder_layers:
            raise UsageError(f"{files.name} is an encoder-decoder. {_ADVICE}")
        self._stack = "decoder" if self.causal else "encoder"
        self._weights = self._load(Unread(files, adapters or {}))
        self.output, self.classifier = (self._weights.get(n, {}) for n in ("output", "classifier"))
        self.vocabulary_size, self.width = self._weights["embedding"].shape
        self.tokenizer = files.tokenizer()
        longest = self.config.max_positions
        if self.config.positions == "learned":
            longest = min(longest, len(self._weights[self._stack]["positions"]))
        self.tokenizer.enable_truncation(longest - self.causal)

    def _load(self, source: Unread) -> Weights:
        """Embeddings stay on the host, and are looked up there."""
        weights = source.load()
        weights[self._stack]["blocks"] = jax.device_put(weights[self._stack]["blocks"])
        return weights | {"output": jax.device_put(weights.get("output", {}))}

    def tokenize(self, texts: Sequence[str]) -> list[tokenizers.Encoding]:
        """Cut to fit. Only a masked model's get special tokens."""
        valid = [text.encode(errors="replace").decode() for text in texts]  # lone surrogates
        return self.tokenizer.encode_batch(valid, add_special_tokens=not self.causal)

    @full_precision
    def states(self, sequences: Sequences, depth: int | None = None) -> TokenStates:
        """After so many blocks, or all of them."""
        stack = self._weights[self._stack]
        weights = self._weights | {self._stack: stack | {"blocks": stack["blocks"][:depth]}}
        # Not jitted as a whole: one small program, the block's, then serves every depth.
        run = transformer.decode if self.causal else transformer.encode
        packed = batches(sequences, ROW_LENGTH, _BATCH_SIZE)
        found = per_sequence(functools.partial(run, self.config, weights), packed)
        return np.concatenate([np.empty((0, self.width), np.float32), *found])

    @full_precision
    def surprisal(
        self, states: TokenStates, tokens: Int[np.ndarray, " tokens"]
    ) -> Float[np.ndarray, " tokens"]:
        """The negative log-probability that each last state gives its token."""
        found = np.empty(len(tokens), np.float32)
        for start in range(0, len(tokens), _HEAD_TOKENS[-1]):
            rows = np.arange(start, min(start + _HEAD_TOKENS[-1], len(tokens)))
            padded = np.resize(rows, min(size for size in _HEAD_TOKENS if size >= len(rows)))
            scores = _log_probabilities(self.config, self.output, states[padded], tokens[padded])
            found[rows] = -np.asarray(scores)[: len(rows)]
        return found

    @full_precision
    def class_logits(self, sequences: Sequences) -> Float[np.ndarray, "sequences classes"]:
        firsts = self.states(sequences)[np.cumsum([0, *map(len, sequences)])[:-1]]
        pooled = linear(self.classifier["pooler"], jax.device_put(firsts))
        pooled = ACTIVATIONS[self.config.pooler_activation](pooled)
        return np.asarray(linear(self.classifier["classes"], pooled))


def quick_encoder(files: Pretrained, adapters: Weights | None = None) -> Encoder:
    """In 8 bits where that is possible. A judge is never, so that scores are the same anywhere."""
    config = load_config(files, _ADVICE)
    if config.decoder_layers or not int8.is_used(config):
        return Encoder(files, adapters)
    from stx_jax.backbones.int8.encoder import Int8Encoder

    return Int8Encoder(files, adapters)
