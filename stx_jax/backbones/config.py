"""What tells one family's transformer from another's. Each feature is independent of the rest."""

import dataclasses
from collections.abc import Callable
from typing import Literal

import jax
from jaxtyping import Array

# By the names that the hub's configs give them.
ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "gelu": lambda x: x * (1 + jax.lax.erf(x * 0.5**0.5)) / 2,  # jax.nn takes the slower erfc
    "gelu_new": jax.nn.gelu,
    "relu": jax.nn.relu,
    "silu": jax.nn.silu,
    "tanh": jax.nn.tanh,
}


@dataclasses.dataclass(frozen=True)
class TransformerConfig:
    """A bias, and a norm at either end of a stack, are applied wherever the weights have one."""

    width: int
    mlp_width: int
    num_heads: int
    encoder_layers: int = 0
    decoder_layers: int = 0  # these are causal
    head_width: int | None = None  # by default the heads share out the width
    key_value_heads: int | None = None  # if fewer, each serves a group of queries
    head_norm: bool = False  # of each head's queries and keys
    activation: str = "gelu"
    gated_mlp: bool = False
    norm: Literal["layer", "rms"] = "layer"
    pre_norm: bool = False  # before each sublayer, and not after its residual sum
    norm_epsilon: float = 1e-5
    scale_attention: bool = True  # by the inverse root of a head's width
    positions: Literal["learned", "relative", "rotary"] = "learned"
    rotary_frequencies: tuple[float, ...] = ()  # in radians a token, for each pair of features
    max_positions: int = 512
    max_distance: int = 128  # beyond which all relative positions look alike
    pooler_activation: str = "tanh"  # of a classifier
    steering_scale: float = 3.0  # sizes a learnt vector to the embeddings that it is added to
    # How the same function is computed, which is the caller's choice and not the family's.
    stream_kernels: bool = False  # faster for few tokens
    sum_in_order: bool = False  # rounding then depends less on a sequence's place in its row

    @property
    def serving_heads(self) -> list[int]:
        """Which head of keys and values serves each head of queries."""
        return [h * self.key_value_width // self.attention_width for h in range(self.num_heads)]

    @property
    def attention_width(self) -> int:
        return self.num_heads * self.head_width if self.head_width else self.width

    @property
    def key_value_width(self) -> int:
        return self.attention_width // self.num_heads * (self.key_value_heads or self.num_heads)
