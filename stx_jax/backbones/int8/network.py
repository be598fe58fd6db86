"""The graphs of `transformer` and `block`. Embeddings, masks and caches stay with the caller."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from onnx import TensorProto

from stx_jax.backbones.config import TransformerConfig
from stx_jax.backbones.int8.graph import Graph
from stx_jax.backbones.linear import Weights


class _Memory(NamedTuple):
    """Keys and values by head, as [rows, heads, keys, head_width], and the bias of their logits."""

    keys: str
    values: str
    bias: str


class Network:
    """Makes one graph."""

    def __init__(self, config: TransformerConfig) -> None:
        self.config, self.graph = config, Graph()
        self._head_width = config.attention_width // config.num_heads

    def encoder_block(self, block: Weights, embedding_norm: Weights | None) -> Graph:
        """Takes "states", of rows that have no padding."""
        op = self.graph
        self._head_width = len(block["self_attention"]["query"]["kernel"]) // self.config.num_heads
        states = self._norm(embedding_norm, op.input("states"))
        inputs = self._before(block["self_attention_norm"], states)
        queries, keys, values = map(self._by_head, self._projected(block, inputs))
        weights = op("Softmax", self._logits(queries, keys), axis=-1)
        change = self._merged(block["self_attention"], op("MatMul", weights, values))
        return op.giving(
            self._mlp(block, self._after(block["self_attention_norm"], states, change))
        )

    def cross_projections(self, stack: Weights) -> Graph:
        """From the encoder's "states" to each block's keys and values, side by side."""
        layers = [b["cross_attention"][name] for b in stack["blocks"] for name in ("key", "value")]
        fused = {name: np.concatenate([layer[name] for layer in layers]) for name in layers[0]}
        return self.graph.giving(*self.graph.linear([fused], self.graph.input("states")))

    def decoder(self, stack: Weights) -> Graph:
        """Gives the last states, and each block's new keys and values, side by side.

        The memories "own" and "source" are rows of a cache, which an index picks for each head.
        """
        op, config, written = self.graph, self.config, list[str]()
        states = self._norm(stack.get("embedding_norm"), op.input("states"))
        states = op("Add", states, op.input("steering"))
        for depth, block in enumerate(stack["blocks"]):
            inputs = self._before(block["self_attention_norm"], states)
            queries, *new = self._projected(block, inputs)
            written += [op("Reshape", each, [0, 0, -1]) for each in new]
            *cached, bias = self._gathered("own", depth)
            keys, values = (
                op("Concat", old, self._by_query(each), axis=2)
                for old, each in zip(cached, new, strict=True)
            )
            memories, source = [_Memory(keys, values, bias)], self._gathered("source", depth)
            if not config.encoder_layers:
                names = f"preamble_{2 * depth}", f"preamble_{2 * depth + 1}", "preamble_bias"
                memories += [source, _Memory(*map(op.input, names))]
            change = self._attended(block["self_attention"], queries, memories)
            states = self._after(block["self_attention_norm"], states, change)
            if config.encoder_layers:
                cross, norm = block["cross_attention"], block["cross_attention_norm"]
                (queries,) = op.linear([cross["query"]], self._before(norm, states))
                change = self._attended(cross, self._heads(queries), [source])
                states = self._after(norm, states, change)
            states = self._mlp(block, states)
        return op.giving(
            self._norm(stack.get("final_norm"), states), op("Concat", *written, axis=-1)
        )

    def best(self, head: Weights, has_shortlist: bool) -> Graph:
        """The "count" best log-probabilities, and their columns."""
        op = self.graph
        logits = self._output(head)
        if has_shortlist:
            rows = op("Gather", op.input("rows"), op.input("own_tokens", np.int32))
            own = op("FusedMatMul", "states", rows, transB=1)
            logits = op("Add", op("Concat", logits, own, axis=-1), op.input("bias"))
        count = op.input("count", np.int64)
        return op.giving(*op.several("TopK", 2, op("LogSoftmax", logits, axis=-1), count))

    def log_probabilities(self, head: Weights) -> Graph:
        """That each of the "states" gives its one of the "tokens"."""
        op = self.graph
        scores = op("LogSoftmax", self._output(head), axis=-1)
        return op.giving(op("GatherElements", scores, op.input("tokens", np.int64), axis=-1))

    def _output(self, head: Weights) -> str:
        states = self.graph.input("states")
        if "transform" in head:
            states = self._activated(*self.graph.linear([head["transform"]], states))
        return self.graph.linear([head], self._norm(head.get("norm"), states))[0]

    def _projected(self, block: Weights, inputs: str) -> list[str]:
        """Queries, keys and values, as [rows, length, heads, head_width]."""
        attention, op = block["self_attention"], self.graph
        layers = [attention[name] for name in ("query", "key", "value")]
        *placed, values = map(self._heads, self.graph.linear(layers, inputs))
        for index, name in enumerate(("query_norm", "key_norm")):
            heads = self._norm(attention.get(name), placed[index])
            if self.config.positions == "rotary":
                first, second = op.several("Split", 2, heads, axis=-1, num_outputs=2)
                turned = op("Mul", op("Concat", second, first, axis=-1), op.input("signed_sines"))
                heads = op("Add", op("Mul", heads, op.input("cosines")), turned)
            placed[index] = heads
        return [*placed, values]

    def _gathered(self, name: str, depth: int) -> _Memory:
        op = self.graph
        index = op.input(f"{name}_index", np.int32)
        keys, values = (op("Gather", op.input(f"{name}_{2 * depth + i}"), index) for i in range(2))
        return _Memory(keys, values, op.input(f"{name}_bias"))

    def _attended(self, attention: Weights, queries: str, memories: Sequence[_Memory]) -> str:
        """One softmax spans the memories. Its total is in float64, so padding never shows in it."""
        op, queries = self.graph, self._by_head(queries)
        logits = [op("Add", self._logits(queries, keys), bias) for keys, _, bias in memories]
        peak = op("Max", *(op("ReduceMax", each, [-1]) for each in logits))
        weights = [op("Exp", op("Sub", each, peak)) for each in logits]
        exact = op("Cast", op("Concat", *weights, axis=-1), to=TensorProto.DOUBLE)
        total = op("Cast", op("ReduceSum", exact, [-1]), to=TensorProto.FLOAT)
        mixed = (
            op("MatMul", w, memory.values) for w, memory in zip(weights, memories, strict=True)
        )
        return self._merged(attention, op("Div", op("Sum", *mixed), total))

    def _logits(self, queries: str, keys: str) -> str:
        scale = self._head_width**-0.5 if self.config.scale_attention else 1.0
        return self.graph("FusedMatMul", queries, keys, transB=1, alpha=scale)

    def _merged(self, attention: Weights, mixed: str) -> str:
        flat = self.graph("Reshape", self._by_head(mixed), [0, 0, -1])
        return self.graph.linear([attention["out"]], flat)[0]

    def _mlp(self, block: Weights, states: str) -> str:
        mlp, inputs = block["mlp"], self._before(block["mlp_norm"], states)
        if self.config.gated_mlp:
            up, gate = self.graph.linear([mlp["up"], mlp["gate"]], inputs)
            hidden = self.graph("Mul", up, self._activated(gate))
        else:
            hidden = self._activated(*self.graph.linear([mlp["up"]], inputs))
        return self._after(block["mlp_norm"], states, *self.graph.linear([mlp["down"]], hidden))

    def _activated(self, values: str) -> str:
        op, name = self.graph, self.config.activation
        if name == "silu":
            return op("Mul", values, op("Sigmoid", values))
        if name.startswith("gelu"):
            return op("Gelu", values, approximate="none" if name == "gelu" else "tanh")
        return op(name.title(), values)

    def _heads(self, flat: str) -> str:
        return self.graph("Reshape", flat, [0, 0, -1, self._head_width])

    def _by_head(self, heads: str) -> str:
        return self.graph("Transpose", heads, perm=[0, 2, 1, 3])

    def _by_query(self, heads: str) -> str:
        if self.config.key_value_width < self.config.attention_width:
            heads = self.graph("Gather", heads, self.config.serving_heads, axis=2)
        return self._by_head(heads)

    def _before(self, norm: Weights, states: str) -> str:
        return self._norm(norm, states) if self.config.pre_norm else states

    def _after(self, norm: Weights, states: str, change: str) -> str:
        states = self.graph("Add", states, change)
        return states if self.config.pre_norm else self._norm(norm, states)

    def _norm(self, norm: Weights | None, states: str) -> str:
        if not norm:
            return states
        operator = {"layer": "LayerNormalization", "rms": "RMSNormalization"}[self.config.norm]
        parameters = (norm[name] for name in ("scale", "bias") if name in norm)
        return self.graph(operator, states, *parameters, epsilon=self.config.norm_epsilon)
