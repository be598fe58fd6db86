"""Llama, SmolLM2 and Qwen."""

import numpy as np

from stx_jax.backbones.config import TransformerConfig
from stx_jax.backbones.linear import Weights
from stx_jax.backbones.tensors import Settings, Tensors, attention
from stx_jax.errors import UsageError

MODEL_TYPES = ("llama", "qwen2", "qwen3")
ASSUMED = {"use_sliding_window": False, "quantization_config": None}
_ATTENTION = attention("self_attn.{}_proj", "q", "k", "v", "o")
_HEAD_NORMS = {"query_norm": "self_attn.q_norm", "key_norm": "self_attn.k_norm"}
_BLOCK = {
    "self_attention_norm": "input_layernorm",
    "mlp": {name: f"mlp.{name}_proj" for name in ("gate", "up", "down")},
    "mlp_norm": "post_attention_layernorm",
}


def config(settings: Settings) -> TransformerConfig:
    width, heads = settings["hidden_size"], settings["num_attention_heads"]
    head_width = settings.get("head_dim") or width // heads
    return TransformerConfig(
        width=width,
        mlp_width=settings["intermediate_size"],
        num_heads=heads,
        decoder_layers=settings["num_hidden_layers"],
        head_width=head_width,
        key_value_heads=settings.get("num_key_value_heads"),
        head_norm=settings["model_type"] == "qwen3",
        activation=settings.get("hidden_act", "silu"),
        gated_mlp=True,
        norm="rms",
        pre_norm=True,
        norm_epsilon=settings.get("rms_norm_eps", 1e-6),
        positions="rotary",
        rotary_frequencies=_frequencies(settings, head_width),
        max_positions=settings.get("max_position_embeddings", 2048),
        steering_scale=0.5,
    )


def _frequencies(settings: Settings, head_width: int) -> tuple[float, ...]:
    rope = settings.get("rope_parameters") or settings.get("rope_scaling") or {}
    theta = rope.get("rope_theta") or settings.get("rope_theta", 10_000.0)
    frequencies = float(theta) ** (-np.arange(0, head_width, 2) / head_width)
    kind = rope.get("rope_type", rope.get("type", "default"))
    if kind == "llama3":  # slows the features that turn only a few times in the first context
        turns = rope["original_max_position_embeddings"] * frequencies / (2 * np.pi)
        kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
        frequencies *= kept + (1 - kept) / rope["factor"]
    elif kind != "default":
        raise UsageError(f"Rotary positions of the type {kind!r} are not supported.")
    return tuple(frequencies.tolist())


def weights(settings: Settings, tensors: Tensors) -> Weights:
    llama = config(settings)
    block = _BLOCK | {"self_attention": _ATTENTION | (_HEAD_NORMS if llama.head_norm else {})}
    return {
        "embedding": tensors.tied("embed_tokens", "lm_head"),
        "decoder": {
            "blocks": tensors.blocks(block, "layers", llama.decoder_layers, bias=False),
            "final_norm": tensors.read("norm", bias=False),
        },
        "output": tensors.output(tensors.tied("lm_head", "embed_tokens")),
    }
