"""BERT. RoBERTa and DistilBERT are the same network under other names."""

from typing import NamedTuple

from stx_jax.backbones.config import TransformerConfig
from stx_jax.backbones.linear import Weights
from stx_jax.backbones.tensors import Settings, Tensors, attention

MODEL_TYPES = ("bert",)
ASSUMED = {"position_embedding_type": "absolute", "is_decoder": False}
_BLOCK = {
    "self_attention": attention(
        "attention.{}", "self.query", "self.key", "self.value", "output.dense"
    ),
    "self_attention_norm": "attention.output.LayerNorm",
    "mlp": {"up": "intermediate.dense", "down": "output.dense"},
    "mlp_norm": "output.LayerNorm",
}


class Names(NamedTuple):
    blocks: str = "encoder.layer"
    block: Weights = _BLOCK
    transform: str = "cls.predictions.transform.dense"
    output_norm: str = "cls.predictions.transform.LayerNorm"
    output: str = "cls.predictions.decoder"
    output_bias: str = "cls.predictions.bias"
    pooler: str = "pooler.dense"
    classes: str = "classifier"


def config(settings: Settings) -> TransformerConfig:
    return TransformerConfig(
        width=settings.get("hidden_size", 768),
        mlp_width=settings.get("intermediate_size", 3072),
        num_heads=settings.get("num_attention_heads", 12),
        encoder_layers=settings.get("num_hidden_layers", 12),
        activation=settings.get("hidden_act", "gelu"),
        norm_epsilon=settings.get("layer_norm_eps", 1e-12),
    )


def weights(settings: Settings, tensors: Tensors) -> Weights:
    return named_weights(tensors, Names(), config(settings).encoder_layers)


def named_weights(tensors: Tensors, names: Names, layers: int, first_position: int = 0) -> Weights:
    table = tensors["embeddings.word_embeddings.weight"]
    positions = tensors["embeddings.position_embeddings.weight"][first_position:]
    first_type = tensors.get("embeddings.token_type_embeddings.weight", [0])[0]
    encoder = {
        "positions": positions + first_type,
        "embedding_norm": tensors.read("embeddings.LayerNorm"),
        "blocks": tensors.blocks(names.block, names.blocks, layers),
    }
    found = {"embedding": table, "encoder": encoder}
    if f"{names.output_norm}.weight" in tensors:
        output = tensors.output(tensors.get(f"{names.output}.weight", table), names.output_bias)
        found["output"] = output | tensors.read(
            {"transform": names.transform, "norm": names.output_norm}
        )
    if f"{names.pooler}.weight" in tensors and f"{names.classes}.weight" in tensors:
        found["classifier"] = tensors.read({"pooler": names.pooler, "classes": names.classes})
    return found
