"""T5 and Flan-T5."""

from stx_jax.backbones.config import TransformerConfig
from stx_jax.backbones.linear import Weights
from stx_jax.backbones.tensors import Settings, Tensors, attention

MODEL_TYPES = ("t5",)
_SELF_ATTENTION = {
    "self_attention": attention("layer.0.SelfAttention.{}", "q", "k", "v", "o"),
    "self_attention_norm": "layer.0.layer_norm",
}
_CROSS_ATTENTION = {
    "cross_attention": attention("layer.1.EncDecAttention.{}", "q", "k", "v", "o"),
    "cross_attention_norm": "layer.1.layer_norm",
}
_MLP, _GATED_MLP = {"up": "wi", "down": "wo"}, {"gate": "wi_0", "up": "wi_1", "down": "wo"}


def config(settings: Settings) -> TransformerConfig:
    mlp = settings.get("feed_forward_proj", "relu")
    return TransformerConfig(
        width=settings["d_model"],
        mlp_width=settings["d_ff"],
        num_heads=settings["num_heads"],
        encoder_layers=settings["num_layers"],
        decoder_layers=settings.get("num_decoder_layers") or settings["num_layers"],
        head_width=settings["d_kv"],
        activation="gelu_new" if mlp == "gated-gelu" else mlp.removeprefix("gated-"),
        gated_mlp=mlp.startswith("gated-"),
        norm="rms",
        pre_norm=True,
        norm_epsilon=settings.get("layer_norm_epsilon", 1e-6),
        scale_attention=False,
        positions="relative",
        max_distance=settings.get("relative_attention_max_distance", 128),
        steering_scale=60.0,
    )


def weights(settings: Settings, tensors: Tensors) -> Weights:
    t5 = config(settings)

    def stack(name: str, count: int, block: Weights, mlp_at: str) -> Weights:
        mlp = (_GATED_MLP if t5.gated_mlp else _MLP).items()
        block = block | {
            "mlp": {ours: f"{mlp_at}.DenseReluDense.{theirs}" for ours, theirs in mlp},
            "mlp_norm": f"{mlp_at}.layer_norm",
        }
        first = f"{name}.block.0.layer.0.SelfAttention"
        return {
            "positions": tensors[f"{first}.relative_attention_bias.weight"],
            "blocks": tensors.blocks(block, f"{name}.block", count, bias=False),
            "final_norm": tensors.read(f"{name}.final_layer_norm", bias=False),
        }

    table = tensors.tied("shared", "encoder.embed_tokens", "decoder.embed_tokens", "lm_head")
    scaled = settings.get("scale_decoder_outputs", settings.get("tie_word_embeddings", True))
    output = tensors.get("lm_head.weight", table) * (t5.width**-0.5 if scaled else 1)
    return {
        "embedding": table,
        "encoder": stack("encoder", t5.encoder_layers, _SELF_ATTENTION, "layer.1"),
        "decoder": stack(
            "decoder", t5.decoder_layers, _SELF_ATTENTION | _CROSS_ATTENTION, "layer.2"
        ),
        "output": tensors.output(output),
    }
