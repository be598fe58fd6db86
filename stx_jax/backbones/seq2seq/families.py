"""PyTorch's names for the tensors of BART and T5, mapped to the network's."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from stx_jax.backbones.seq2seq.layers import Architecture
from stx_jax.backbones.seq2seq.network import Weights

Config = Mapping[str, Any]
Tensors = Mapping[str, np.ndarray]
_PROJECTIONS = ("query", "key", "value", "out")


class Family(NamedTuple):
    architecture: Callable[[Config], Architecture]
    weights: Callable[[Config, Tensors], Weights]


def _linear(tensors: Tensors, name: str) -> Weights:
    return _with_bias({"kernel": tensors[f"{name}.weight"].T}, tensors, name)


def _norm(tensors: Tensors, name: str) -> Weights:
    return _with_bias({"scale": tensors[f"{name}.weight"]}, tensors, name)


def _with_bias(weights: Weights, tensors: Tensors, name: str) -> Weights:
    return weights | ({"bias": tensors[f"{name}.bias"]} if f"{name}.bias" in tensors else {})


def _attention(tensors: Tensors, pattern: str, names: str) -> Weights:
    pairs = zip(_PROJECTIONS, names.split(), strict=True)
    return {ours: _linear(tensors, pattern.format(theirs)) for ours, theirs in pairs}


def _embedding(tensors: Tensors) -> np.ndarray:
    """Of tied tensors, a file keeps any one."""
    tied = ("encoder.embed_tokens.weight", "decoder.embed_tokens.weight", "lm_head.weight")
    return tensors[next((name for name in ("shared.weight", *tied) if name in tensors), tied[0])]


def _bart_architecture(config: Config) -> Architecture:
    heads = config["decoder_attention_heads"]
    return Architecture(
        width=config["d_model"],
        hidden_width=config["decoder_ffn_dim"],
        depths=(config["encoder_layers"], config["decoder_layers"]),
        heads=heads,
        head_width=config["d_model"] // heads,
        activation=config.get("activation_function", "gelu"),
        gated=False,
        is_t5=False,
        epsilon=1e-5,
        max_tokens=config["max_position_embeddings"],
    )


def _bart_weights(config: Config, named: Tensors) -> Weights:
    tensors = {name.removeprefix("model."): tensor for name, tensor in named.items()}

    def layer(at: str, blocks: Mapping[str, str]) -> Weights:
        feed = {"widen": _linear(tensors, f"{at}.fc1"), "narrow": _linear(tensors, f"{at}.fc2")}
        params = {"feed": feed, "feed_norm": _norm(tensors, f"{at}.final_layer_norm")}
        for ours, theirs in blocks.items():
            params[ours] = _attention(tensors, f"{at}.{theirs}.{{}}_proj", "q k v out")
            params[f"{ours}_norm"] = _norm(tensors, f"{at}.{theirs}_layer_norm")
        return {"params": params}

    def stack(name: str, **blocks: str) -> Weights:
        return {
            "positions": tensors[f"{name}.embed_positions.weight"][2:],  # two rows are never used
            "norm": _norm(tensors, f"{name}.layernorm_embedding"),
            "layers": [
                layer(f"{name}.layers.{i}", blocks) for i in range(config[f"{name}_layers"])
            ],
        }

    table = _embedding(tensors)
    bias = tensors.get("final_logits_bias", np.zeros(len(table), np.float32))
    return {
        "embedding": table * config["d_model"] ** 0.5 if config.get("scale_embedding") else table,
        "encoder": stack("encoder", own="self_attn"),
        "decoder": stack("decoder", own="self_attn", cross="encoder_attn"),
        "output": {"kernel": tensors.get("lm_head.weight", table).T, "bias": bias.ravel()},
    }


def _t5_architecture(config: Config) -> Architecture:
    feed = config.get("feed_forward_proj", "relu")
    return Architecture(
        width=config["d_model"],
        hidden_width=config["d_ff"],
        depths=(config["num_layers"], config.get("num_decoder_layers") or config["num_layers"]),
        heads=config["num_heads"],
        head_width=config["d_kv"],
        activation="gelu_new" if feed == "gated-gelu" else feed.removeprefix("gated-"),
        gated=feed.startswith("gated-"),
        is_t5=True,
        epsilon=config.get("layer_norm_epsilon", 1e-6),
        max_tokens=config.get("relative_attention_max_distance", 128),
    )


def _t5_weights(config: Config, tensors: Tensors) -> Weights:
    feed = {"widen": "wi_0", "gate": "wi_1"} if _t5_architecture(config).gated else {"widen": "wi"}

    def layer(at: str, blocks: Mapping[str, str]) -> Weights:
        params = {}
        for index, ours in enumerate([*blocks, "feed"]):
            params[f"{ours}_norm"] = _norm(tensors, f"{at}.{index}.layer_norm")
        for index, (ours, theirs) in enumerate(blocks.items()):
            params[ours] = _attention(tensors, f"{at}.{index}.{theirs}.{{}}", "q k v o")
        params["feed"] = {
            ours: _linear(tensors, f"{at}.{len(blocks)}.DenseReluDense.{theirs}")
            for ours, theirs in (feed | {"narrow": "wo"}).items()
        }
        return {"params": params}

    def stack(name: str, count: int, **blocks: str) -> Weights:
        first = f"{name}.block.0.layer.0.SelfAttention"
        return {
            "positions": tensors[f"{first}.relative_attention_bias.weight"],
            "norm": _norm(tensors, f"{name}.final_layer_norm"),
            "layers": [layer(f"{name}.block.{i}.layer", blocks) for i in range(count)],
        }

    table, (depth, decoder_depth) = _embedding(tensors), _t5_architecture(config).depths
    is_scaled = config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True))
    output = tensors.get("lm_head.weight", table).T * config["d_model"] ** (-0.5 * is_scaled)
    return {
        "embedding": table,
        "encoder": stack("encoder", depth, own="SelfAttention"),
        "decoder": stack("decoder", decoder_depth, own="SelfAttention", cross="EncDecAttention"),
        "output": {"kernel": output, "bias": np.zeros(len(table), np.float32)},
    }


FAMILIES = {
    "bart": Family(_bart_architecture, _bart_weights),
    "t5": Family(_t5_architecture, _t5_weights),
}
