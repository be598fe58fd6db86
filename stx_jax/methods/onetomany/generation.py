"""Rewrites a sentence under several style codes."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int

from stx_jax.config import Settings
from stx_jax.contracts import Params, Tables
from stx_jax.decoding import search
from stx_jax.decoding.fixed_shapes import map_rows
from stx_jax.methods.onetomany.codes import CodeBank
from stx_jax.methods.onetomany.network import Network, of_style
from stx_jax.methods.words.adapter import WordCandidates, WordRequest
from stx_jax.methods.words.vocabulary import TokenVocabulary
from stx_jax.nn.adain import adain
from stx_jax.nn.conv import KERNEL
from stx_jax.nn.masked import among
from stx_jax.style.vocabulary import STYLE_WORD_EVIDENCE
from stx_jax.style.word_ids import END, MASK, PAD

# The dial: words whose leaning to the source style exceeds the threshold are hidden.
THRESHOLDS = (5.0, 4.0, 3.0, 2.5, 2.0, 1.5, 1.0, 0.6, 0.3)
ALWAYS_HIDE_ONE = 2.0  # from this threshold on, so is the strongest word, however weak
_LIKED = 8
_ROOM = 5  # tokens by which a rewrite may outgrow its source


class Generator:
    def __init__(self, network: Network, settings: Settings, vocabulary: TokenVocabulary) -> None:
        self.network, self.vocabulary, self.config = network, vocabulary, settings.decode
        self.bank = CodeBank(network, settings, vocabulary)
        self.hides = settings.model.hide_style > 0
        self._rank = settings.rewrite.rank
        self._batch_size = max(1, settings.rewrite.batch_size // self.config.code_count)
        self._search = jax.jit(self._search_batch)

    def generate(
        self, params: Params, tables: Tables, requests: Sequence[WordRequest]
    ) -> list[WordCandidates]:
        results: list[WordCandidates] = [[] for _ in requests]
        by_direction: dict[tuple[int, int], dict[int, dict[str, Any]]] = {}
        for index, request in enumerate(requests):
            tokens = self._hide(request)
            if MASK in tokens or not self.hides:
                codes = self.bank.choose(params, tables, request)
                mean = self.bank.mean(tables, request.target)
                by_direction.setdefault((request.source, request.target), {})[index] = {
                    "tokens": tokens,
                    "limit": len(self.vocabulary.tokenizer.encode(request.words)) + 1 + _ROOM,
                    "codes": codes,
                    "judging_code": codes[0] if request.like else mean,
                    "liked": self._liked(request),
                    "seed": np.uint32(request.seed),
                }
        for direction, rows in by_direction.items():
            search_batch = jax.tree_util.Partial(self._search, params["generator"], *direction)
            found = map_rows(search_batch, list(rows.values()), self._batch_size, room=_ROOM)
            for index, hypotheses in zip(rows, found, strict=True):
                results[index] = search.candidates(hypotheses, self.vocabulary.tokenizer.decode)
        return results

    def _liked(self, request: WordRequest) -> Int[np.ndarray, " _LIKED"]:
        """Tokens of the example's style words, for a model whose codes say little of them."""
        evidence = self.vocabulary.evidence[request.target, self.vocabulary.ids(request.like)]
        words = [w for w, e in zip(request.like, evidence, strict=True) if e >= STYLE_WORD_EVIDENCE]
        tokens = list(dict.fromkeys(self.vocabulary.tokenizer.encode(words)))[:_LIKED]
        return np.array(tokens + [PAD] * (_LIKED - len(tokens)), np.int32)

    def _hide(self, request: WordRequest) -> list[int]:
        vocabulary = self.vocabulary
        leaning = vocabulary.leaning(vocabulary.ids(request.words), request.source, request.target)
        leaning = np.where(request.protected, -np.inf, leaning)
        hidden = (leaning > request.level) & self.hides
        if self.hides and request.level <= ALWAYS_HIDE_ONE and np.isfinite(leaning.max()):
            hidden[leaning.argmax()] = True
        tokens: list[int] = []
        for word, is_hidden in zip(request.words, hidden, strict=True):
            if not is_hidden:
                tokens += vocabulary.tokenizer.encode_word(word)
            elif not (self.network.config.loose_masks and tokens[-1:] == [MASK]):
                tokens.append(MASK)
        return [*tokens, END]

    def _search_batch(
        self, stacked: Params, source_style: Array, target_style: Array, batch: dict[str, Array]
    ) -> search.Hypotheses:
        network, source = self.network, batch["tokens"]
        (rows, length), code_count = source.shape, batch["codes"].shape[1]
        encoder, decoder = of_style(stacked, source_style), of_style(stacked, target_style)
        content = network.upper_content(encoder, network.lower_content(encoder, source), source)

        def styled(codes: Array, times: int) -> tuple[Array, Array]:
            tokens = source.repeat(times, axis=0)
            mean, scale = jnp.split(codes.reshape(rows * times, -1), 2, axis=-1)
            return adain(content.repeat(times, axis=0), tokens != PAD, mean, scale), tokens

        keys = jax.vmap(lambda x: jax.random.split(jax.random.key(x), code_count))(batch["seed"])
        liked = jax.nn.one_hot(batch["liked"], network.vocab_size).max(axis=1).at[:, PAD].set(0)
        limits = batch["limit"].repeat(code_count, axis=0)
        bonus = (self.config.like_bonus * liked).repeat(code_count, axis=0)
        z, sources = styled(batch["codes"], code_count)
        tokens, scores = self.decode(decoder, z, sources, limits, keys.reshape(-1), bonus)
        tokens, scores = tokens.reshape(rows, -1, length), scores.reshape(rows, -1)
        if not self._rank:
            return search.Hypotheses(tokens, scores)
        # Each code favours its own words, so all candidates are compared under one.
        found = tokens.shape[1]
        flat = tokens.reshape(-1, length)
        z, sources = styled(batch["judging_code"].repeat(found, axis=0), found)
        likelihood = network.log_likelihood(decoder, z, sources, flat)
        rescored = jnp.where(flat != PAD, likelihood, 0).sum(axis=-1).reshape(rows, found)
        used = among(batch["liked"][:, None], tokens)  # repeats count once
        rescored += self.config.like_bonus * (used & (batch["liked"] != PAD)[:, None]).sum(axis=-1)
        return search.Hypotheses(tokens, jnp.where(search.is_real(scores), rescored, scores))

    def decode(
        self, params: Params, z: Array, source: Array, limits: Array, keys: Array, bonus: Array
    ) -> search.Hypotheses:
        network, config = self.network, self.config

        def step(history: Array, last: Array, position: Array) -> tuple[Array, Any]:
            decoded = network.decode(params, last, z, source, position, history)
            return network.next_token(params, decoded, source) + bonus[:, None], decoded.history

        rows, length, width = z.shape
        history = jnp.zeros((rows, network.config.decoder_layers, KERNEL - 1, width), z.dtype)
        return search.decode(config, step, history, limits, length, keys)
