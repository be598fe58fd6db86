"""The engine's runner in 8 bits. Shapes are free here, so all padding is cut off."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from jaxtyping import Bool, Float, Int

from stx_jax.backbones.config import TransformerConfig
from stx_jax.backbones.int8.kept import kept
from stx_jax.backbones.int8.stack import Stack, of_one_length, stack_parts
from stx_jax.backbones.linear import Weights
from stx_jax.backbones.packing import Sequences
from stx_jax.backbones.runner import Best, Steering
from stx_jax.backbones.transformer import Lanes
from stx_jax.contracts import IMPOSSIBLE

Cache = Float[np.ndarray, "2*blocks rows slots inner"]  # a block's keys, and then its values
Feed = dict[str, np.ndarray]
_REMEMBERED = 1024  # sources; a judge of style reads the same ones as the decoder


def _parts(config: TransformerConfig, weights: Weights) -> Iterator[tuple[str, Any]]:
    from stx_jax.backbones.int8.network import Network  # only converting needs onnx

    stack, whole = weights["decoder"], weights.get("whole_output", {})
    untied = {name: array for name, array in whole.items() if array is not weights["embedding"]}
    yield "host", {"positions": stack.get("positions", {}), "whole_output": untied}
    yield "best", Network(config).best(weights["output"], bool(whole))
    if config.encoder_layers:
        yield from stack_parts(config, weights)
        yield "cross", Network(config).cross_projections(stack)
    else:
        yield "host", {"embedding": weights["embedding"]}
    graph = Network(config).decoder(stack)
    del weights, stack  # saving takes two more copies
    yield "decoder", graph


class Int8Runner:
    compiles: ClassVar[bool] = False

    def __init__(
        self, config: TransformerConfig, load: Callable[[], Weights], identity: str
    ) -> None:
        sessions, host = converted = kept(identity, lambda: _parts(config, load()))
        self._config, self._embedding = config, host["embedding"]
        self._positions, self._whole_output = host.get("positions"), host.get("whole_output", {})
        self._head_width = config.attention_width // config.num_heads
        self._decoder, self._best = sessions["decoder"], sessions["best"]
        if config.encoder_layers:
            self._encoder, self._cross = Stack(config, converted), sessions["cross"]
        self._encoded: dict[tuple[int, ...], np.ndarray] = {}

    def encode(self, sources: Sequences) -> list[Float[np.ndarray, "length width"]]:
        if not self._config.encoder_layers:
            read = {
                index: states for index, states, _ in self._read(sources, self.read_preamble(()))
            }
            return [read[index] for index in sorted(read)]
        known = self._encoded = self._encoded if len(self._encoded) < _REMEMBERED else {}
        new = [source for source in dict.fromkeys(map(tuple, sources)) if source not in known]
        known.update(zip(new, self._encoder(new), strict=True))
        return [known[tuple(source)] for source in sources]

    def read_preamble(self, tokens: Sequence[int]) -> Feed:
        if self._config.encoder_layers:
            return {}
        blocks = self.empty_cache(1, 1)[:, 0]
        if tokens:
            ((_, _, blocks),) = self._read([tokens], self.read_preamble(()))
        heads = blocks.reshape(*blocks.shape[:2], -1, self._head_width).swapaxes(1, 2)
        by_query = np.ascontiguousarray(heads[:, self._config.serving_heads])
        bias = np.full(blocks.shape[1], 0 if tokens else IMPOSSIBLE, np.float32)
        return {"preamble_bias": bias} | {f"preamble_{i}": x for i, x in enumerate(by_query)}

    def empty_cache(self, rows: int, length: int) -> Cache:
        config = self._config
        return np.zeros((2 * config.decoder_layers, rows, length, config.key_value_width), "f4")

    def store(self, cache: Cache, rows: Sequence[int], sources: Sequences, before: Feed) -> Cache:
        if not self._config.encoder_layers:
            for index, _, blocks in self._read(sources, before):
                cache[:, rows[index], : blocks.shape[1]] = blocks
            return cache
        (projected,) = self._cross({"states": np.concatenate(self.encode(sources))})
        ends = np.cumsum(list(map(len, sources)))
        for row, each in zip(rows, np.split(projected, ends[:-1]), strict=True):
            cache[:, row, : len(each)] = self._by_block(each)
        return cache

    def extend(
        self,
        lanes: Lanes,
        steering: Steering,
        count: int,
        before: Feed,
        sources: Cache,
        cache: Cache,
    ) -> tuple[Best, Cache]:
        tokens, positions, rows, slots, mask, slot_positions, lengths = map(np.asarray, lanes)
        size = cache.shape[2]
        width = max(2, (slots < size).sum(axis=1).max())  # one row's products round otherwise
        tokens, positions, slots, mask = (x[:, :width] for x in (tokens, positions, slots, mask))
        is_new, lane, is_old = slots < size, np.indices(slots.shape)[0], np.max(mask, axis=1)
        is_old[lane[is_new], slots[is_new]] = False
        # In the order of their positions, so that sums do not depend on the slots.
        order = np.argsort(np.where(is_old, slot_positions, size), axis=1, kind="stable")
        old = order[:, : max(1, is_old.sum(axis=1).max())]
        keys = np.concatenate([old, np.minimum(slots, size - 1)], axis=1)
        is_key = np.concatenate([np.take_along_axis(is_old, old, 1), is_new], axis=1)
        sees = np.take_along_axis(mask, keys[:, None], 2) & is_key[:, None]
        places = np.arange(lengths.max())
        feed = self._memory("own", cache, rows, old, sees)
        feed |= self._memory("source", sources, rows, places[None], places < lengths[:, None, None])
        if not self._config.encoder_layers:
            positions = positions + lengths[:, None]
        states, new = self._decoder(
            feed | self._inputs(tokens, positions, steering.vectors, before)
        )
        cache[:, rows[lane[is_new]], slots[is_new]] = self._by_block(new[is_new])
        return self._best_after(states, steering, count), cache

    def _best_after(self, states: np.ndarray, steering: Steering, count: int) -> Best:
        feed: dict[str, Any] = {"states": states, "count": np.array([count])}
        if steering.bias is not None and steering.own_tokens is not None:
            idle = (steering.bias[:, 0, ::-1] > IMPOSSIBLE / 2).any(axis=0).argmax()
            own = max(16, steering.own_tokens.shape[1] - idle)
            common = steering.bias.shape[2] - steering.own_tokens.shape[1]
            tokens, bias = steering.own_tokens[:, :own], steering.bias[..., : common + own].copy()
            bias[:, 0, common:] += self._whole_output["bias"][tokens]
            rows = self._whole_output.get("kernel", self._embedding)
            feed |= {"rows": rows, "own_tokens": tokens, "bias": bias}
        scores, columns = self._best(feed)
        return scores, columns

    def _read(self, sources: Sequences, before: Feed) -> Iterator[tuple[int, Any, Any]]:
        """With no encoder: each source's index, its last states, and its keys and values."""
        nothing, steering = self.empty_cache(1, 1), np.zeros(1, np.float32)
        for indices, tokens in of_one_length(sources):
            rows, length = np.zeros(len(tokens), int), tokens.shape[1]
            causal = np.tri(length, length + 1, 1, bool) & (np.arange(length + 1) > 0)
            feed = self._memory("own", nothing, rows, rows[:, None], causal[None])
            feed |= self._memory("source", nothing, rows, rows[:, None], causal[None, :, :1])
            feed |= self._inputs(tokens, np.arange(length)[None], steering, before)
            states, new = self._decoder(feed)
            yield from zip(indices, states, map(self._by_block, new), strict=True)

    def _inputs(
        self,
        tokens: Int[np.ndarray, "rows length"],
        positions: Int[np.ndarray, "#rows length"],
        steering: np.ndarray,
        before: Feed,
    ) -> Feed:
        feed = before | {"states": self._embedding[tokens], "steering": steering}
        positions = positions + ((before["preamble_bias"] == 0).sum() if before else 0)
        if self._positions is not None:
            return feed | {"states": feed["states"] + self._positions[positions]}
        angles = positions[..., None, None] * np.array(self._config.rotary_frequencies)
        cos, sin = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
        return feed | {"cosines": np.tile(cos, 2), "signed_sines": np.concatenate([-sin, sin], -1)}

    def _memory(
        self,
        name: str,
        cache: Cache,
        rows: Int[np.ndarray, " lanes"],
        slots: Int[np.ndarray, "#lanes slots"],
        sees: Bool[np.ndarray, "#lanes #length keys"],
    ) -> Feed:
        heads, places = cache.shape[3] // self._head_width, rows[:, None] * cache.shape[2] + slots
        index = places[:, None] * heads + np.array(self._config.serving_heads)[:, None]
        feed = {f"{name}_{i}": part.reshape(-1, self._head_width) for i, part in enumerate(cache)}
        bias = np.where(sees, np.float32(0), np.float32(IMPOSSIBLE))[:, None]
        return feed | {f"{name}_index": index.astype(np.int32), f"{name}_bias": bias}

    def _by_block(
        self, side_by_side: Float[np.ndarray, "tokens all"]
    ) -> Float[np.ndarray, "2*blocks tokens inner"]:
        shape = len(side_by_side), -1, self._config.key_value_width
        return side_by_side.reshape(shape).swapaxes(0, 1)
