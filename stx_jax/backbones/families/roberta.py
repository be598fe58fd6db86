"""RoBERTa and XLM-R."""

from stx_jax.backbones.families import bert
from stx_jax.backbones.linear import Weights
from stx_jax.backbones.tensors import Settings, Tensors

MODEL_TYPES = ("roberta", "xlm-roberta")
ASSUMED, config = bert.ASSUMED, bert.config
_NAMES = bert.Names(
    transform="lm_head.dense",
    output_norm="lm_head.layer_norm",
    output="lm_head.decoder",
    output_bias="lm_head.bias",
    pooler="classifier.dense",
    classes="classifier.out_proj",
)


def weights(settings: Settings, tensors: Tensors) -> Weights:
    first_position = settings.get("pad_token_id", 1) + 1
    return bert.named_weights(tensors, _NAMES, config(settings).encoder_layers, first_position)
