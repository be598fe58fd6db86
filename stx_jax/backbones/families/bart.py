"""BART."""

from stx_jax.backbones.config import TransformerConfig
from stx_jax.backbones.linear import Weights
from stx_jax.backbones.tensors import Settings, Tensors, attention

MODEL_TYPES = ("bart",)
_ENCODER_BLOCK = {
    "self_attention": attention("self_attn.{}_proj", "q", "k", "v", "out"),
    "self_attention_norm": "self_attn_layer_norm",
    "mlp": {"up": "fc1", "down": "fc2"},
    "mlp_norm": "final_layer_norm",
}
_DECODER_BLOCK = _ENCODER_BLOCK | {
    "cross_attention": attention("encoder_attn.{}_proj", "q", "k", "v", "out"),
    "cross_attention_norm": "encoder_attn_layer_norm",
}


def config(settings: Settings) -> TransformerConfig:
    return TransformerConfig(
        width=settings["d_model"],
        mlp_width=settings["decoder_ffn_dim"],
        num_heads=settings["decoder_attention_heads"],
        encoder_layers=settings["encoder_layers"],
        decoder_layers=settings["decoder_layers"],
        activation=settings.get("activation_function", "gelu"),
        max_positions=settings["max_position_embeddings"],
    )


def weights(settings: Settings, tensors: Tensors) -> Weights:
    def stack(name: str, block: Weights) -> Weights:
        return {
            "positions": tensors[f"{name}.embed_positions.weight"][2:],  # two rows are never used
            "embedding_norm": tensors.read(f"{name}.layernorm_embedding"),
            "blocks": tensors.blocks(block, f"{name}.layers", settings[f"{name}_layers"]),
        }

    table = tensors.tied("shared", "encoder.embed_tokens", "decoder.embed_tokens", "lm_head")
    return {
        "embedding": table * table.shape[1] ** 0.5 if settings.get("scale_embedding") else table,
        "encoder": stack("encoder", _ENCODER_BLOCK),
        "decoder": stack("decoder", _DECODER_BLOCK),
        "output": tensors.output(tensors.get("lm_head.weight", table), "final_logits_bias"),
    }
