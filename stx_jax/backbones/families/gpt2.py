"""GPT-2."""

import jax
import numpy as np

from stx_jax.backbones.config import TransformerConfig
from stx_jax.backbones.linear import Weights
from stx_jax.backbones.tensors import Settings, Tensors, split_fused

MODEL_TYPES = ("gpt2",)
ASSUMED = {"scale_attn_weights": True, "scale_attn_by_inverse_layer_idx": False}
_BLOCK = {
    "self_attention": {"fused": "attn.c_attn", "out": "attn.c_proj"},
    "self_attention_norm": "ln_1",
    "mlp": {"up": "mlp.c_fc", "down": "mlp.c_proj"},
    "mlp_norm": "ln_2",
}


def config(settings: Settings) -> TransformerConfig:
    return TransformerConfig(
        width=settings["n_embd"],
        mlp_width=settings.get("n_inner") or 4 * settings["n_embd"],
        num_heads=settings["n_head"],
        decoder_layers=settings["n_layer"],
        activation=settings.get("activation_function", "gelu_new"),
        pre_norm=True,
        norm_epsilon=settings.get("layer_norm_epsilon", 1e-5),
    )


def weights(settings: Settings, tensors: Tensors) -> Weights:
    # Its kernels are stored with their inputs first.
    blocks = jax.tree.map(np.transpose, tensors.blocks(_BLOCK, "h", settings["n_layer"]))
    for block in blocks:
        block["self_attention"] |= split_fused(block["self_attention"].pop("fused"))
    decoder = {"positions": tensors["wpe.weight"], "blocks": blocks}
    return {
        "embedding": tensors["wte.weight"],
        "decoder": decoder | {"final_norm": tensors.read("ln_f")},
        "output": tensors.output(tensors.tied("lm_head", "wte"), "lm_head.bias"),
    }
