"""DistilBERT."""

from stx_jax.backbones.config import TransformerConfig
from stx_jax.backbones.families import bert
from stx_jax.backbones.linear import Weights
from stx_jax.backbones.tensors import Settings, Tensors, attention

MODEL_TYPES = ("distilbert",)
_NAMES = bert.Names(
    blocks="layer",
    block={
        "self_attention": attention("attention.{}_lin", "q", "k", "v", "out"),
        "self_attention_norm": "sa_layer_norm",
        "mlp": {"up": "ffn.lin1", "down": "ffn.lin2"},
        "mlp_norm": "output_layer_norm",
    },
    transform="vocab_transform",
    output_norm="vocab_layer_norm",
    output="vocab_projector",
    output_bias="vocab_projector.bias",
    pooler="pre_classifier",
)


def config(settings: Settings) -> TransformerConfig:
    return TransformerConfig(
        width=settings["dim"],
        mlp_width=settings["hidden_dim"],
        num_heads=settings["n_heads"],
        encoder_layers=settings["n_layers"],
        activation=settings.get("activation", "gelu"),
        norm_epsilon=1e-12,
        pooler_activation="relu",
    )


def weights(settings: Settings, tensors: Tensors) -> Weights:
    return bert.named_weights(tensors, _NAMES, settings["n_layers"])
