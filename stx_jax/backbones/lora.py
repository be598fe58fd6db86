"""Low-rank adapters (Hu et al., 2021) on a frozen network's linear layers."""

from collections.abc import Iterator

import jax
import jax.numpy as jnp
from flax import traverse_util
from jaxtyping import Array, PRNGKeyArray

from stx_jax.backbones.config import TransformerConfig
from stx_jax.backbones.linear import Weights

# From the names that adapters are stored under, in runs and their checkpoints, to the block's.
_SUBLAYERS = {"own": "self_attention", "cross": "cross_attention", "feed": "mlp"}


def init(config: TransformerConfig, rank: int, key: PRNGKeyArray) -> Weights:
    """They change nothing yet."""
    width, depths = (
        config.width,
        {"encoder": config.encoder_layers, "decoder": config.decoder_layers},
    )
    attention = {"query": (width, config.attention_width), "value": (width, config.key_value_width)}
    mlp = {"widen": (width, config.mlp_width), "narrow": (config.mlp_width, width)}
    cross = {"cross": attention} if config.encoder_layers else {}
    adapted = {
        "encoder": {"own": attention, "feed": mlp},
        "decoder": {"own": attention, **cross, "feed": mlp},
    }
    flat = {}
    for index, (path, (inputs, outputs)) in enumerate(traverse_util.flatten_dict(adapted).items()):
        if depth := depths[path[0]]:
            down = jax.random.normal(jax.random.fold_in(key, index), (depth, inputs, rank))
            flat[*path, "down", "kernel"] = down / inputs**0.5
            flat[*path, "up", "kernel"] = jnp.zeros((depth, rank, outputs))
    return traverse_util.unflatten_dict(flat)


def attached(frozen: Weights, adapters: Weights) -> Weights:
    """With the adapters beside the kernels, as training needs them."""
    weights = jax.tree.map(lambda array: array, frozen)  # a copy of the containers
    for linear, down, up in _adapted(weights, adapters):
        linear["adapter"] = down, up
    return weights


def merged(weights: Weights, adapters: Weights) -> Weights:
    """Adds the adapters into the weights, in place."""
    for linear, down, up in _adapted(weights, jax.device_get(adapters)):
        linear["kernel"] += up.T.astype("float32") @ down.T.astype("float32")
    return weights


def _adapted(weights: Weights, adapters: Weights) -> Iterator[tuple[Weights, Array, Array]]:
    """Each linear layer that has an adapter, with the adapter's two matrices."""
    pairs = traverse_util.flatten_dict(adapters, is_leaf=lambda _, node: "down" in node)
    for (stack, sublayer, name), pair in pairs.items():
        downs, ups = pair["down"]["kernel"], pair["up"]["kernel"]
        for block, down, up in zip(weights[stack]["blocks"], downs, ups, strict=True):
            linears = block[_SUBLAYERS[sublayer]]
            activated = "gate" if "gate" in linears else "up"
            yield linears[{"widen": activated, "narrow": "down"}.get(name, name)], down, up
